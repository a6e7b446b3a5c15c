/* What the fuzz targets share. They run in the folder `machine`, which seeds.py lays out. */
#pragma once

#include <string.h>

#include "base/error.h"

struct input {
	const uint8_t *bytes;
	size_t size;
};

/* Removes the first part from `rest`. A line of "%%%%" ends a part. */
struct input input_take_part(struct input *rest);
/* Files in memory. The links in `machine` lead to them. */
enum {
	INPUT_FILES = 3,
	FIRST_INPUT_FD = 100
};
#define FIRST_INPUT_PATH "/proc/self/fd/100"
void input_store(struct input input, int file);

/* Frees the error, whose message must say something. */
bool succeeds(struct error *error);
/* These read every byte, so that the sanitizers check the pointer. Each takes NULL. */
void touch_text(const char *text);
void touch_bytes(const void *bytes, size_t size);

/* Crashes, so that libFuzzer keeps the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

/* From now on no binary, JIT map or kernel symbol of this machine is found. */
void hide_binaries(void);

void fuzz_counter_csv(struct input input);
void fuzz_elf(struct input input);
void fuzz_events(struct input input);
void fuzz_jit_follower(struct input input);
void fuzz_jit_map(struct input input);
void fuzz_kallsyms(struct input input);
void fuzz_perfdata(struct input input);
void fuzz_regions(struct input input);
void fuzz_tracepoint(struct input input);
void fuzz_unwind(struct input input);
