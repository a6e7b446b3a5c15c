/* Skylake and the cores built on it, which issue four operations a cycle. */
#include "lib/models/intel.h"

static const struct takt_model_event events[] = {
	FIXED_EVENTS("CPU_CLK_UNHALTED.THREAD"),
	{ "CPU_CLK_UNHALTED.THREAD_ANY", CODE(0x3c, 0) | ANY_THREAD, 0, TAKT_COUNTER_FIXED },
	{ "IDQ_UOPS_NOT_DELIVERED.CORE", CODE(0x9c, 0x01) },
	{ "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", CODE(0x9c, 0x01) | AT_LEAST(4) },
	{ "UOPS_ISSUED.ANY", CODE(0x0e, 0x01) },
	{ "UOPS_RETIRED.RETIRE_SLOTS", CODE(0xc2, 0x02) },
	{ "UOPS_RETIRED.MACRO_FUSED", CODE(0xc2, 0x04) },
	{ "INT_MISC.RECOVERY_CYCLES", CODE(0x0d, 0x01) },
	{ "INT_MISC.RECOVERY_CYCLES_ANY", CODE(0x0d, 0x01) | ANY_THREAD },
	{ "INT_MISC.CLEAR_RESTEER_CYCLES", CODE(0x0d, 0x80) },
	{ "CYCLE_ACTIVITY.STALLS_TOTAL", CODE(0xa3, 0x04) | AT_LEAST(4) },
	{ "CYCLE_ACTIVITY.STALLS_MEM_ANY", CODE(0xa3, 0x14) | AT_LEAST(20), FIRST_FOUR_COUNTERS },
	{ "EXE_ACTIVITY.BOUND_ON_STORES", CODE(0xa6, 0x40) },
	{ "ICACHE_16B.IFDATA_STALL", CODE(0x80, 0x04) },
	{ "ARITH.DIVIDER_ACTIVE", CODE(0x14, 0x01) | AT_LEAST(1) },
	ESTIMATE_EVENTS,
	{ 0 },
};

static const struct takt_portable_event portable[] = {
	LARGE_CORE_PORTABLE("CYCLE_ACTIVITY.STALLS_MEM_ANY", "ICACHE_16B.IFDATA_STALL",
			    "ARITH.DIVIDER_ACTIVE"),
	{ 0 },
};

static const struct takt_stall_node stalls[] = {
	/* Two threads share a core's slots, so each is given half of what the whole core counts. */
	{ "_slots", NULL, "4 * if(smt, CPU_CLK_UNHALTED.THREAD_ANY / 2, CPU_CLK_UNHALTED.THREAD)" },
	{ "_recovery", NULL,
	  "4 * if(smt, INT_MISC.RECOVERY_CYCLES_ANY / 2, INT_MISC.RECOVERY_CYCLES)" },
	{ "frontend_bound", NULL, "IDQ_UOPS_NOT_DELIVERED.CORE / _slots" },
	{ "backend_bound", NULL, "1 - frontend_bound - (UOPS_ISSUED.ANY + _recovery) / _slots" },
	{ "bad_speculation", NULL,
	  "(UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + _recovery) / _slots" },
	{ "retiring", NULL, "UOPS_RETIRED.RETIRE_SLOTS / _slots" },
	{ "fetch_latency", "frontend_bound",
	  "4 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE / _slots" },
	ESTIMATES,
	{ "heavy_operations", "retiring",
	  "(UOPS_RETIRED.RETIRE_SLOTS + UOPS_RETIRED.MACRO_FUSED - INST_RETIRED.ANY) / _slots" },
	REMAINDERS,
	{ 0 },
};

const struct takt_model takt_model_skylake = {
	.name = "skylake",
	.title = "Intel Skylake to Comet Lake",
	.aliases = "kabylake,coffeelake,whiskeylake,cometlake,skl",
	.cpus = CPUS(INTEL_CPU(0x4e), INTEL_CPU(0x5e), INTEL_CPU(0x8e), INTEL_CPU(0x9e),
		     INTEL_CPU(0xa5), INTEL_CPU(0xa6)),
	INTEL_CORE(4),
};

const struct takt_model takt_model_skylakex = {
	.name = "skylakex",
	.title = "Intel Skylake server",
	.aliases = "skylake-x,skylake-sp,skx",
	.cpus = CPUS({ TAKT_VENDOR_INTEL, 6, 0x55, 0x55, .end_revision = 5 }),
	INTEL_CORE(4),
};

const struct takt_model takt_model_cascadelakex = {
	.name = "cascadelakex",
	.title = "Intel Cascade Lake",
	.aliases = "cascadelake,cooperlake,clx",
	.cpus = CPUS({ TAKT_VENDOR_INTEL, 6, 0x55, 0x55, .first_revision = 5 }),
	INTEL_CORE(4),
};
