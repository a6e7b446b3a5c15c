# Meson does the building; docs/development.md explains the targets and their variables.
PREFIX ?= /usr/local
export PYTHONDONTWRITEBYTECODE = 1

.PHONY: all libtakt demo test fuzz lint format bench install clean
.NOTPARALLEL:

all:
	@scripts/install-packages build
	@scripts/build release

libtakt:
	@scripts/install-packages libtakt $(filter aarch64-linux-gnu,$(CROSS))
	@scripts/build-libtakt $(CROSS)

demo:
	@scripts/install-packages build demo
	@scripts/build release
	@scripts/demo $(ONLY)

test:
	@scripts/install-packages build test aarch64-linux-gnu
	@python3 -m tests.runner $(addprefix --build=,$(BUILDS)) $(ONLY)

fuzz:
	@scripts/install-packages build fuzz
	@scripts/build fuzz
	@python3 -m fuzz $(addprefix --seconds=,$(SECONDS)) $(if $(QUICK),--quick) $(ONLY)

lint:
	@scripts/install-packages build test lint
	@scripts/lint $(FILES)

format:
	@scripts/install-packages lint
	@scripts/lint --format $(FILES)

bench:
	@scripts/install-packages build bench
	@scripts/build release >&2
	@python3 -m bench $(if $(MARKDOWN),--markdown) $(if $(QUICK),--quick) $(ONLY)

install:
	@scripts/install-packages build
	@scripts/install "$(PREFIX)" "$(DESTDIR)"

clean:
	rm -rf build
