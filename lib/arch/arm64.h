#pragma once

#define ARCH_CLOCKSOURCE "arch_sys_counter"

/* No ISB before it: a context switch synchronises, and callers keep their results in order. */
static inline uint64_t arch_ticks(void)
{
	uint64_t ticks;
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	return ticks;
}

/* On cores with a faulty counter the kernel traps the read and answers it. */
static inline bool arch_ticks_readable(void)
{
	return true;
}

static inline bool arch_ticks_invariant(void)
{
	return true;
}

#define ARCH_HAS_COUNTERS true
#define ARCH_COUNTERS_SYSCTL "perf_user_access"
#define ARCH_COUNTERS_HINT "sudo sysctl kernel.perf_user_access=1"
#define ARCH_CONFIG1_USER 2U
#define ARCH_CONFIG1_LONG 1U

#ifdef __ARM_FEATURE_BTI_DEFAULT
#define ARCH_LANDING "hint 36\n" /* bti j */
#else
#define ARCH_LANDING ""
#endif

/* A register's number is part of the instruction, so each has a stub for each width. */
struct arch_counter {
	uintptr_t stub;
};

static inline bool arch_counter_select(struct arch_counter *out, uint32_t number, unsigned width)
{
	const uint32_t registers = 33; /* the last two count cycles and instructions */
	const uintptr_t stub_size = 16;
	uintptr_t stubs;
	/* clang-format off */
	__asm__("adr %0, 1f\n"
		"b 2f\n"
		".balign 16\n"
		"1:\n"
		".irp name, s3_3_c14_c8_0, s3_3_c14_c8_1, s3_3_c14_c8_2, s3_3_c14_c8_3,"
		"s3_3_c14_c8_4, s3_3_c14_c8_5, s3_3_c14_c8_6, s3_3_c14_c8_7,"
		"s3_3_c14_c9_0, s3_3_c14_c9_1, s3_3_c14_c9_2, s3_3_c14_c9_3,"
		"s3_3_c14_c9_4, s3_3_c14_c9_5, s3_3_c14_c9_6, s3_3_c14_c9_7,"
		"s3_3_c14_c10_0, s3_3_c14_c10_1, s3_3_c14_c10_2, s3_3_c14_c10_3,"
		"s3_3_c14_c10_4, s3_3_c14_c10_5, s3_3_c14_c10_6, s3_3_c14_c10_7,"
		"s3_3_c14_c11_0, s3_3_c14_c11_1, s3_3_c14_c11_2, s3_3_c14_c11_3,"
		"s3_3_c14_c11_4, s3_3_c14_c11_5, s3_3_c14_c11_6, pmccntr_el0, s3_3_c9_c4_0\n"
		ARCH_LANDING "mrs x13, \\name\n" "add x14, x14, w13, sxtw\n" "br x15\n" ".balign 16\n"
		ARCH_LANDING "mrs x13, \\name\n" "add x14, x14, x13\n" "br x15\n" ".balign 16\n"
		".endr\n"
		"2:"
		: "=r"(stubs));
	/* clang-format on */
	out->stub = stubs + (2 * (uintptr_t)number + (width == 64)) * stub_size;
	return number < registers && (width == 32 || width == 64);
}

/* Not a call, so that the caller needs no stack frame. */
static inline uint64_t arch_counter_add(struct arch_counter counter, uint64_t base)
{
	register uint64_t total __asm__("x14") = base;
	__asm__ volatile("adr x15, 1f\nbr %1\n1:\n" ARCH_LANDING
			 : "+r"(total)
			 : "r"(counter.stub)
			 : "x13", "x15", "memory");
	return total;
}

/* Cores that are paired with another kind have at least six counters, and the one for cycles. */
static inline bool arch_counter_on_every_core(uint32_t number)
{
	return number < 6 || number == 31;
}

static inline bool arch_has_slots(void)
{
	return false;
}
