# Meson does the building; docs/development.md explains the targets and their variables.
PREFIX ?= /usr/local
export PYTHONDONTWRITEBYTECODE = 1

.PHONY: all takt libtakt demo test fuzz lint format bench install deb dist distcheck clean
.NOTPARALLEL:

all: takt

takt:
ifdef CROSS
	@scripts/install-packages cross $(filter aarch64-linux-gnu,$(CROSS))
	@scripts/build-cross $(CROSS)
else
	@scripts/install-packages build
	@scripts/build release
endif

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
	@scripts/install-packages build bench aarch64-linux-gnu
	@scripts/build release >&2
	@python3 -m bench $(if $(MARKDOWN),--markdown) $(if $(QUICK),--quick) $(ONLY)

install:
	@scripts/install-packages build
	@scripts/install "$(PREFIX)" "$(DESTDIR)"

deb:
	@scripts/install-packages build deb
	@scripts/build-deb

dist:
	@scripts/install-packages build dist
	@scripts/build release --configure-only
	@meson dist -C build/release --no-tests

distcheck:
	@scripts/install-packages build deb dist cross aarch64-linux-gnu distcheck
	@cd tests/cli && python3 -m unittest --verbose test_packaging

clean:
	rm -rf build
