/*
 * What differs between architectures. Each header gives:
 *
 *   ARCH_CLOCKSOURCE        the kernel's name for the cycle counter
 *   arch_ticks()            that counter
 *   arch_ticks_readable()   whether reading it is allowed in this thread
 *   arch_ticks_invariant()  whether the hardware promises a constant rate
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#include "lib/arch/x86_64.h"
#elif defined(__aarch64__)
#include "lib/arch/arm64.h"
#else
#include "lib/arch/generic.h"
#endif

/* Keeps the compiler from moving memory accesses across it. The kernel and signal handlers write
 * our data only from this same CPU, so no fence instruction is needed. */
#define COMPILER_BARRIER() __asm__ volatile("" ::: "memory")

#define TAKT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TAKT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* One instruction to reach, and never allocated on first use, which a signal handler must avoid. */
#define TAKT_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
