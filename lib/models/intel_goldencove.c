/* Golden Cove, Raptor Cove and Redwood Cove: six slots a cycle, and two levels in a register. */
#include "lib/models/intel.h"

static const struct takt_model_event events[] = {
	TOP_LEVEL_METRICS,
	METRIC("HEAVY_OPERATIONS", 4, "topdown-heavy-ops"),
	METRIC("BRANCH_MISPREDICTS", 5, "topdown-br-mispredict"),
	METRIC("FETCH_LATENCY", 6, "topdown-fetch-lat"),
	METRIC("MEMORY_BOUND", 7, "topdown-mem-bound"),
	FIXED_EVENTS("CPU_CLK_UNHALTED.THREAD"),
	{ "INT_MISC.UOP_DROPPING", CODE(0xad, 0x10) },
	{ "INT_MISC.CLEAR_RESTEER_CYCLES", CODE(0xad, 0x80) },
	{ "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", CODE(0x9c, 0x01) | AT_LEAST(6) },
	{ "CYCLE_ACTIVITY.STALLS_TOTAL", CODE(0xa3, 0x04) | AT_LEAST(4) },
	{ "EXE_ACTIVITY.BOUND_ON_LOADS", CODE(0xa6, 0x21) | AT_LEAST(5) },
	{ "ICACHE_DATA.STALLS", CODE(0x80, 0x04), FIRST_FOUR_COUNTERS },
	{ "ARITH.IDIV_ACTIVE", CODE(0xb0, 0x08) | AT_LEAST(1) },
	{ 0 },
};

static const struct takt_portable_event portable[] = {
	LARGE_CORE_PORTABLE("EXE_ACTIVITY.BOUND_ON_LOADS", "ICACHE_DATA.STALLS",
			    "ARITH.IDIV_ACTIVE"),
	{ 0 },
};

static const struct takt_stall_node stalls[] = {
	TOP_LEVEL_FROM_METRICS(""),
	{ "fetch_latency", "frontend_bound", "PERF_METRICS.FETCH_LATENCY / _total - _dropped" },
	{ "memory_bound", "backend_bound", "PERF_METRICS.MEMORY_BOUND / _total" },
	{ "branch_mispredicts", "bad_speculation", "PERF_METRICS.BRANCH_MISPREDICTS / _total" },
	{ "heavy_operations", "retiring", "PERF_METRICS.HEAVY_OPERATIONS / _total" },
	REMAINDERS,
	{ 0 },
};

const struct takt_model takt_model_sapphirerapids = {
	.name = "sapphirerapids",
	.title = "Intel Sapphire Rapids",
	.aliases = "spr",
	.cpus = CPUS(INTEL_CPU(0x8f)),
	INTEL_CORE(8),
};

const struct takt_model takt_model_emeraldrapids = {
	.name = "emeraldrapids",
	.title = "Intel Emerald Rapids",
	.aliases = "emr",
	.cpus = CPUS(INTEL_CPU(0xcf)),
	INTEL_CORE(8),
};

const struct takt_model takt_model_graniterapids = {
	.name = "graniterapids",
	.title = "Intel Granite Rapids",
	.aliases = "gnr",
	.cpus = CPUS(INTEL_CPU(0xad), INTEL_CPU(0xae)),
	INTEL_CORE(8),
};

const struct takt_model takt_model_alderlake = {
	.name = "alderlake",
	.title = "Intel Alder Lake and Raptor Lake P-core",
	.aliases = "goldencove,alderlake-p,alderlake-core,alderlake_goldencove,raptorlake,"
		   "raptorcove,adl",
	.pmu = "cpu_core",
	.cpus = ALDER_LAKE_CPUS,
	INTEL_CORE(8),
};
