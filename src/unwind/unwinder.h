/* Turns a sample's user registers and stack copy into a call chain. Each thread has its own. */
#pragma once

#include "perfdata/sample.h"
#include "timeline/spaces.h"

enum unwind_arch {
	UNWIND_UNSUPPORTED,
	UNWIND_X86_64,
	UNWIND_ARM64
};

/* `name` is as uname gives it; NULL means this machine's. */
enum unwind_arch unwind_arch_named(const char *name);
/* The registers worth sampling, for `attr.sample_regs_user`. */
uint64_t unwind_register_mask(enum unwind_arch arch);

struct unwinder;

/* `spaces` must outlive it, and may grow meanwhile. */
struct unwinder *unwinder_new(enum unwind_arch arch, const struct spaces *spaces);
void unwinder_free(struct unwinder *unwinder);

/* The user-space address at which the sample stopped the thread. False if it has no registers. */
bool unwinder_find_ip(const struct unwinder *unwinder, const struct sample *sample, uint64_t *out);

/*
 * Sets `out` to a chain as the kernel writes them, valid until the next call. PERF_CONTEXT_USER
 * stands before each address that is exact and not a return address: the first, and those around a
 * signal. Returns true if the chain reaches the thread's start and lacks no frame.
 */
bool unwinder_walk(struct unwinder *unwinder, const struct sample *sample, epoch_id epoch,
		   struct words *out);
