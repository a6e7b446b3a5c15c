/* Finds out what works on this machine for this user, by trying it. It changes nothing. */
#pragma once

#include <stdbool.h>

enum check {
	CHECK_SAMPLING,
	CHECK_KERNEL_SAMPLING,
	CHECK_SYSTEM_SAMPLING,
	CHECK_KERNEL_SYMBOLS,
	CHECK_COUNTERS,
	CHECK_CPU_MODEL,
	CHECK_USER_READS,
	CHECK_FAST_CLOCK,
	CHECK_TRACEPOINTS,
	CHECK_LOCKED_MEMORY,
	CHECK_DESCRIPTORS,
	CHECK_SAMPLE_RATE,
	CHECK_STACK_DEPTH,
	CHECK_CACHE,
	CHECK_COUNT
};

enum verdict {
	VERDICT_UNTESTED,
	VERDICT_WORKS,
	VERDICT_LIMITED,
	VERDICT_FAILS,
};

struct finding {
	const char *name, *title; /* for programs, and for people */
	enum verdict verdict;
	char detail[1024]; /* what was found, or why it does not work */
	char fix[1024];	   /* lines that say what to do; may be empty */
};

struct checkup {
	struct finding findings[CHECK_COUNT];
};

/* It forks, so call it before starting threads. */
void doctor_examine(struct checkup *out);
