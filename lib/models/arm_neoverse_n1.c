/* Arm Neoverse N1, which counts stalled cycles but no slots. */
#include "lib/model.h"

static const struct takt_model_event events[] = {
	{ .name = "CPU_CYCLES", .config = 0x11, .kind = TAKT_COUNTER_FIXED },
	{ .name = "BR_MIS_PRED", .config = 0x10 },
	{ .name = "STALL_FRONTEND", .config = 0x23 },
	{ .name = "STALL_BACKEND", .config = 0x24 },
	{ 0 },
};

static const struct takt_portable_event portable[] = {
	{ "stalled-cycles-frontend", "STALL_FRONTEND", NULL,
	  "Cycles in which the front end had no operation to hand on." },
	{ "stalled-cycles-backend", "STALL_BACKEND", NULL,
	  "Cycles in which the back end could take no operation." },
	{ "stalled-cycles-load-store", NULL, "STALL_BACKEND",
	  "It counts every back-end stall, whatever the cause." },
	{ "stalled-cycles-fixed-point", NULL, "STALL_BACKEND",
	  "It counts every back-end stall, whatever the cause." },
	{ "stalled-cycles-instruction-fetch", NULL, "STALL_FRONTEND",
	  "It counts every front-end stall, whatever the cause." },
	{ "stalled-cycles-branch", NULL, "BR_MIS_PRED",
	  "It counts mispredicted branches, not the cycles that they cost." },
	{ 0 },
};

static const struct takt_stall_node stalls[] = {
	{ "frontend_bound", NULL, "STALL_FRONTEND / CPU_CYCLES" },
	{ "backend_bound", NULL, "STALL_BACKEND / CPU_CYCLES" },
	{ "not_stalled", NULL, "1 - frontend_bound - backend_bound" },
	{ 0 },
};

static const struct takt_cpu_range neoverse_n1_cpus[] = {
	{ TAKT_VENDOR_ARM, 0x41, 0xd0c, 0xd0c, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_neoverse_n1 = {
	.name = "neoverse-n1",
	.title = "Arm Neoverse N1",
	.aliases = "graviton2,altra",
	.cpus = neoverse_n1_cpus,
	.general_counters = 6,
	.events = events,
	.portable = portable,
	.stalls = stalls,
};
