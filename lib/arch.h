/*
 * What differs between architectures. Each header gives:
 *
 *   ARCH_CLOCKSOURCE        the kernel's name for the cycle counter
 *   arch_ticks()            that counter
 *   arch_ticks_readable()   whether reading it is allowed in this thread
 *   arch_ticks_invariant()  whether the hardware promises a constant rate
 *
 * and for the PMU, where `number` is a mapped page's index less one:
 *
 *   ARCH_HAS_COUNTERS               whether programs can read its registers at all
 *   ARCH_COUNTERS_SYSCTL            the kernel setting that is 0 when they may not, or ""
 *   ARCH_COUNTERS_HINT              how to allow it
 *   ARCH_CONFIG1_USER, _LONG        the bits that ask for that access, and for a wide counter
 *   arch_counter_select()           prepares to read a register; false if it cannot be read
 *   arch_counter_add()              a base plus that register, sign-extended
 *   arch_counter_on_every_core()    whether each kind of core in a hybrid CPU has the register
 *   arch_has_slots()                whether Intel's top-down encodings apply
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
