/* What the POWER cores have in common. */
#pragma once

/* clang-format off */
/* The fifth hexadecimal digit of a code names the one counter, from 1 to 4, that can count it. */
#define POWER_EVENT(text, code) \
	{ .name = (text), .config = (code), .counters = 1U << (((code) >> 16) - 1) }

/* Counter 6 counts nothing else, so this code fits any group, unlike its twin 0x200f4. */
#define POWER_CYCLES { .name = "PM_RUN_CYC", .config = 0x600f4, .kind = TAKT_COUNTER_FIXED }

/*
 * Cycles without an instruction in flight, and two of their causes. The refill after a mispredicted
 * branch is counted here, by one event if it misses the cache and by another if not.
 */
#define POWER_FRONTEND(empty, cache_miss, mispredict, both) \
	{ "frontend_bound", NULL, empty " / PM_RUN_CYC" }, \
	{ "fetch_latency", "frontend_bound", cache_miss " / PM_RUN_CYC" }, \
	{ "_slow_refill", NULL, both " / PM_RUN_CYC" }, \
	{ "branch_mispredicts", "frontend_bound", mispredict " / PM_RUN_CYC + _slow_refill" }

#define POWER_BACKEND(stalled, load_store) \
	{ "backend_bound", NULL, stalled " / PM_RUN_CYC" }, \
	{ "memory_bound", "backend_bound", load_store " / PM_RUN_CYC" }, \
	{ "core_bound", "backend_bound", "backend_bound - memory_bound" }
/* clang-format on */
