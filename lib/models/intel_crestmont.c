/* Crestmont, the core of Sierra Forest. */
#include "lib/models/intel_atom.h"

static const struct takt_model_event events[] = {
	SMALL_CORE_EVENTS,
	{ "TOPDOWN_FE_BOUND.ALL_P", CODE(0x71, 0), .alias = "topdown-fe-bound" },
	{ "TOPDOWN_RETIRING.ALL_P", CODE(0x72, 0), .alias = "topdown-retiring" },
	{ "TOPDOWN_BAD_SPECULATION.ALL_P", CODE(0x73, 0), .alias = "topdown-bad-spec" },
	{ "TOPDOWN_BE_BOUND.ALL_P", CODE(0x74, 0), .alias = "topdown-be-bound" },
	{ "MEM_BOUND_STALLS_IFETCH.ALL", CODE(0x35, 0x7f) },
	{ 0 },
};

static const struct takt_portable_event portable[] = {
	SMALL_CORE_PORTABLE("TOPDOWN_FE_BOUND.ALL_P", "TOPDOWN_BE_BOUND.ALL_P",
			    "MEM_BOUND_STALLS_IFETCH.ALL"),
	{ 0 },
};

static const struct takt_stall_node stalls[] = {
	{ "_slots", NULL, "6 * CPU_CLK_UNHALTED.CORE" },
	{ "frontend_bound", NULL, "TOPDOWN_FE_BOUND.ALL_P / _slots" },
	{ "backend_bound", NULL, "TOPDOWN_BE_BOUND.ALL_P / _slots" },
	{ "bad_speculation", NULL, "TOPDOWN_BAD_SPECULATION.ALL_P / _slots" },
	{ "retiring", NULL, "TOPDOWN_RETIRING.ALL_P / _slots" },
	SMALL_CORE_SECOND_LEVEL,
	{ 0 },
};

const struct takt_model takt_model_sierraforest = {
	.name = "sierraforest",
	.title = "Intel Sierra Forest",
	.aliases = "crestmont,srf",
	.cpus = CPUS(INTEL_CPU(0xaf)),
	INTEL_CORE(8),
};
