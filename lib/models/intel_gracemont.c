/* Gracemont, the small core of Alder Lake and Raptor Lake. */
#include "lib/models/intel_atom.h"

static const struct takt_model_event events[] = {
	SMALL_CORE_EVENTS,
	{ "TOPDOWN_FE_BOUND.ALL", CODE(0x71, 0), .alias = "topdown-fe-bound" },
	{ "TOPDOWN_BE_BOUND.ALL", CODE(0x74, 0), .alias = "topdown-be-bound" },
	{ "TOPDOWN_RETIRING.ALL", CODE(0xc2, 0), .alias = "topdown-retiring" },
	{ "MEM_BOUND_STALLS.IFETCH", CODE(0x34, 0x38) },
	{ 0 },
};

static const struct takt_portable_event portable[] = {
	SMALL_CORE_PORTABLE("TOPDOWN_FE_BOUND.ALL", "TOPDOWN_BE_BOUND.ALL",
			    "MEM_BOUND_STALLS.IFETCH"),
	{ 0 },
};

static const struct takt_stall_node stalls[] = {
	{ "_slots", NULL, "5 * CPU_CLK_UNHALTED.CORE" },
	{ "_retiring", NULL, "TOPDOWN_RETIRING.ALL / _slots" },
	{ "frontend_bound", NULL, "TOPDOWN_FE_BOUND.ALL / _slots" },
	{ "backend_bound", NULL, "TOPDOWN_BE_BOUND.ALL / _slots" },
	{ "bad_speculation", NULL, "max(0, 1 - frontend_bound - backend_bound - _retiring)" },
	{ "retiring", NULL, "_retiring" },
	SMALL_CORE_SECOND_LEVEL,
	{ 0 },
};

const struct takt_model takt_model_gracemont = {
	.name = "gracemont",
	.title = "Intel Alder Lake and Raptor Lake E-core",
	.aliases = "alderlake-e,alderlake-atom,alderlake_gracemont,raptorlake-e",
	.pmu = "cpu_atom",
	.cpus = ALDER_LAKE_CPUS,
	INTEL_CORE(6),
};

const struct takt_model takt_model_alderlaken = {
	.name = "alderlaken",
	.title = "Intel Alder Lake-N",
	.aliases = "alderlake-n",
	.cpus = CPUS(INTEL_CPU(0xbe)),
	INTEL_CORE(6),
};
