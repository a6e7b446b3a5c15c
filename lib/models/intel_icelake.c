/* Ice Lake and the cores built on it: five slots a cycle, and the top level in a register. */
#include "lib/models/intel.h"

static const struct takt_model_event events[] = {
	TOP_LEVEL_METRICS,
	FIXED_EVENTS("CPU_CLK_UNHALTED.THREAD"),
	{ "INT_MISC.UOP_DROPPING", CODE(0x0d, 0x10) },
	{ "INT_MISC.CLEARS_COUNT", CODE(0x0d, 0x01) | AT_LEAST(1) | EDGE },
	{ "INT_MISC.CLEAR_RESTEER_CYCLES", CODE(0x0d, 0x80) },
	{ "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", CODE(0x9c, 0x01) | AT_LEAST(5) },
	{ "CYCLE_ACTIVITY.STALLS_TOTAL", CODE(0xa3, 0x04) | AT_LEAST(4) },
	{ "CYCLE_ACTIVITY.STALLS_MEM_ANY", CODE(0xa3, 0x14) | AT_LEAST(20) },
	{ "EXE_ACTIVITY.BOUND_ON_STORES", CODE(0xa6, 0x40) | AT_LEAST(2) },
	{ "UOPS_ISSUED.ANY", CODE(0x0e, 0x01) },
	{ "UOPS_RETIRED.SLOTS", CODE(0xc2, 0x02) },
	{ "UOPS_DECODED.DEC0", CODE(0x56, 0x01), FIRST_FOUR_COUNTERS },
	{ "UOPS_DECODED.DEC0:c1", CODE(0x56, 0x01) | AT_LEAST(1), FIRST_FOUR_COUNTERS },
	{ "IDQ.MITE_UOPS", CODE(0x79, 0x04), FIRST_FOUR_COUNTERS },
	{ "IDQ.MS_UOPS", CODE(0x79, 0x30), FIRST_FOUR_COUNTERS },
	{ "ICACHE_DATA.STALLS", CODE(0x80, 0x04), FIRST_FOUR_COUNTERS },
	{ "ARITH.DIVIDER_ACTIVE", CODE(0x14, 0x09) | AT_LEAST(1) },
	ESTIMATE_EVENTS,
	{ 0 },
};

static const struct takt_portable_event portable[] = {
	LARGE_CORE_PORTABLE("CYCLE_ACTIVITY.STALLS_MEM_ANY", "ICACHE_DATA.STALLS",
			    "ARITH.DIVIDER_ACTIVE"),
	{ 0 },
};

static const struct takt_stall_node stalls[] = {
	TOP_LEVEL_FROM_METRICS(" + 5 * INT_MISC.CLEARS_COUNT / TOPDOWN.SLOTS"),
	{ "fetch_latency", "frontend_bound",
	  "5 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE / TOPDOWN.SLOTS - _dropped" },
	ESTIMATES,
	{ "_microcode", NULL,
	  "UOPS_RETIRED.SLOTS / UOPS_ISSUED.ANY * IDQ.MS_UOPS / TOPDOWN.SLOTS" },
	{ "heavy_operations", "retiring",
	  "_microcode + retiring * (UOPS_DECODED.DEC0 - UOPS_DECODED.DEC0:c1) / IDQ.MITE_UOPS" },
	REMAINDERS,
	{ 0 },
};

const struct takt_model takt_model_icelake = {
	.name = "icelake",
	.title = "Intel Ice Lake, Tiger Lake and Rocket Lake",
	.aliases = "tigerlake,rocketlake,icl",
	.cpus = CPUS(INTEL_CPU(0x7d), INTEL_CPU(0x7e), INTEL_CPU(0x8c), INTEL_CPU(0x8d),
		     INTEL_CPU(0xa7)),
	INTEL_CORE(8),
};

const struct takt_model takt_model_icelakex = {
	.name = "icelakex",
	.title = "Intel Ice Lake server",
	.aliases = "icelake-server,icelake-sp,icx",
	.cpus = CPUS(INTEL_CPU(0x6a), INTEL_CPU(0x6c)),
	INTEL_CORE(8),
};
