/* One program holds all targets: fuzz --TARGET [libFuzzer's flags] [FILE or FOLDER...] */
#include <libgen.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "fuzz.h"

#define SEPARATOR "\n%%%%\n"

static const struct target {
	const char *flag;
	void (*run)(struct input input);
} targets[] = {
	{ "--counter_csv", fuzz_counter_csv }, { "--elf", fuzz_elf },
	{ "--events", fuzz_events },	       { "--jit_follower", fuzz_jit_follower },
	{ "--jit_map", fuzz_jit_map },	       { "--kallsyms", fuzz_kallsyms },
	{ "--perfdata", fuzz_perfdata },       { "--regions", fuzz_regions },
	{ "--tracepoint", fuzz_tracepoint },   { "--unwind", fuzz_unwind },
};

static const struct target *chosen;
static volatile uint8_t sink;

struct input input_take_part(struct input *rest)
{
	const uint8_t *end = memmem(rest->bytes, rest->size, SEPARATOR, strlen(SEPARATOR));
	struct input part = { rest->bytes, end ? (size_t)(end - rest->bytes) : rest->size };
	size_t taken = part.size + (end ? strlen(SEPARATOR) : 0);
	*rest = (struct input){ rest->bytes + taken, rest->size - taken };
	return part;
}

void input_store(struct input input, int file)
{
	int fd = FIRST_INPUT_FD + file;
	REQUIRE(pwrite(fd, input.bytes, input.size, 0) == (ssize_t)input.size);
	REQUIRE(ftruncate(fd, (off_t)input.size) == 0);
	/* Readers compare dates, which must not depend on when this runs. */
	REQUIRE(futimens(fd, (struct timespec[]){ { 1 }, { 1 } }) == 0);
}

bool succeeds(struct error *error)
{
	if (!error)
		return true;
	REQUIRE(strlen(error->message) > 0);
	error_free(error);
	return false;
}

void touch_text(const char *text)
{
	sink = text ? strlen(text) : 0;
}

void touch_bytes(const void *bytes, size_t size)
{
	sink = bytes && memchr(bytes, 0, size) == memrchr(bytes, 0, size);
	if (bytes && size)
		sink = ((const uint8_t *)bytes)[size - 1];
}

static void enter_machine(void)
{
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *machine = xasprintf("%s/machine", dirname(program));
	if (chdir(machine) != 0) {
		perror(machine);
		exit(2);
	}
	setenv("HOME", machine, 1);
	setenv("XDG_CACHE_HOME", machine, 1);
	setenv("TAKT_THREADS", "1", 1);
	setenv("TAKT_CPU_ID", "GenuineIntel-6-8F-8", 1);
	unsetenv("DEBUGINFOD_URLS");
	for (int i = 0; i < INPUT_FILES; i++) {
		AUTO_CLOSE int fd = memfd_create("input", 0);
		REQUIRE(dup2(fd, FIRST_INPUT_FD + i) >= 0);
	}
}

/* NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer's */
int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
	for (size_t i = 0; i < COUNT_OF(targets); i++)
		if (*count > 1 && strcmp((*arguments)[1], targets[i].flag) == 0)
			chosen = &targets[i];
	if (!chosen) {
		fputs("The first argument must name a target, such as --perfdata.\n", stderr);
		exit(2);
	}
	enter_machine();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	chosen->run((struct input){ bytes, size });
	return 0;
}
/* NOLINTEND(readability-identifier-naming,readability-non-const-parameter) */
