/* What Intel's small cores share. They run one thread, and count slots with general counters. */
#pragma once

#include "lib/models/intel.h"

/* clang-format off */
#define SMALL_CORE_EVENTS \
	FIXED_EVENTS("CPU_CLK_UNHALTED.CORE"), \
	{ "TOPDOWN_FE_BOUND.FRONTEND_LATENCY", CODE(0x71, 0x72) }, \
	{ "TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH", CODE(0x71, 0x8d) }, \
	{ "TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS", CODE(0x73, 0x03) }, \
	{ "TOPDOWN_BAD_SPECULATION.MISPREDICT", CODE(0x73, 0x04) }, \
	{ "TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS", CODE(0x74, 0x01) }, \
	{ "LD_HEAD.ANY_AT_RET", CODE(0x05, 0xff) }, \
	{ "ARITH.IDIV_ACTIVE", CODE(0xcd, 0x01) | AT_LEAST(1) }

/* A full queue may wait for memory or for arithmetic, so resource_bound is not memory_bound. */
#define SMALL_CORE_SECOND_LEVEL \
	{ "fetch_latency", "frontend_bound", "TOPDOWN_FE_BOUND.FRONTEND_LATENCY / _slots" }, \
	{ "fetch_bandwidth", "frontend_bound", "TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH / _slots" }, \
	{ "core_bound", "backend_bound", "TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS / _slots" }, \
	{ "resource_bound", "backend_bound", "max(0, backend_bound - core_bound)" }, \
	{ "branch_mispredicts", "bad_speculation", "TOPDOWN_BAD_SPECULATION.MISPREDICT / _slots" }, \
	{ "machine_clears", "bad_speculation", "TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS / _slots" }

#define COUNTS_SLOTS "It counts issue slots, of which each cycle has several."

#define SMALL_CORE_PORTABLE(frontend, backend, fetch) \
	{ "stalled-cycles-frontend", NULL, (frontend), COUNTS_SLOTS }, \
	{ "stalled-cycles-backend", NULL, (backend), COUNTS_SLOTS }, \
	{ "stalled-cycles-load-store", "LD_HEAD.ANY_AT_RET", NULL, \
	  "Cycles in which a stalled load held up retirement; stores are left out." }, \
	{ "stalled-cycles-instruction-fetch", (fetch), NULL, \
	  "Cycles in which the core waited for a miss in the instruction cache or its TLB." }, \
	{ "stalled-cycles-branch", NULL, "TOPDOWN_BAD_SPECULATION.MISPREDICT", COUNTS_SLOTS }, \
	{ "stalled-cycles-fixed-point", NULL, "ARITH.IDIV_ACTIVE", \
	  "It counts the cycles in which a divider was busy, whether or not anything waited." }
/* clang-format on */
