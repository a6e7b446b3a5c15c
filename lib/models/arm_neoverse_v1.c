/* Arm Neoverse V1, N2 and V2. No event of theirs splits the top level of the tree. */
#include "lib/model.h"
#include "lib/models/arm_neoverse.h"

static const struct takt_model_event events[] = {
	NEOVERSE_EVENTS,
	{ .name = "STALL_BACKEND_MEM", .config = 0x4005 },
	{ 0 },
};

static const struct takt_portable_event portable[] = {
	NEOVERSE_PORTABLE,
	{ "stalled-cycles-load-store", NULL, "STALL_BACKEND_MEM",
	  "It counts only the stalls on data that missed the core's last cache." },
	{ "stalled-cycles-fixed-point", NULL, "STALL_BACKEND",
	  "It counts every back-end stall, whatever the cause." },
	{ "stalled-cycles-instruction-fetch", NULL, "STALL_FRONTEND",
	  "It counts every front-end stall, whatever the cause." },
	{ "stalled-cycles-branch", NULL, "BR_MIS_PRED",
	  "It counts mispredicted branches, not the cycles that they cost." },
	{ 0 },
};

/*
 * A mispredicted branch is taken to cost four cycles, which the core books as stalls: `front` of
 * them in the front end and `back` in the back end. `excess` is the number of front-end slots that
 * it counts too many in each cycle.
 */
/* clang-format off */
#define STALLS(width, front, back, excess) \
	{ "_slots", NULL, width " * CPU_CYCLES" }, \
	{ "_mispredicts", NULL, "BR_MIS_PRED / CPU_CYCLES" }, \
	{ "_used", NULL, "1 - (STALL_SLOT - " excess " * CPU_CYCLES) / _slots" }, \
	{ "frontend_bound", NULL, \
	  "(STALL_SLOT_FRONTEND - " excess " * CPU_CYCLES) / _slots - " front " * _mispredicts" }, \
	{ "backend_bound", NULL, "STALL_SLOT_BACKEND / _slots - " back " * _mispredicts" }, \
	{ "bad_speculation", NULL, "_used * (1 - OP_RETIRED / OP_SPEC) + 4 * _mispredicts" }, \
	{ "retiring", NULL, "_used * OP_RETIRED / OP_SPEC" }
/* clang-format on */

static const struct takt_stall_node v1_stalls[] = {
	STALLS("8", "4", "0", "0"),
	{ 0 },
};

static const struct takt_cpu_range neoverse_v1_cpus[] = {
	{ TAKT_VENDOR_ARM, 0x41, 0xd40, 0xd40, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_neoverse_v1 = {
	.name = "neoverse-v1",
	.title = "Arm Neoverse V1",
	.aliases = "graviton3",
	.cpus = neoverse_v1_cpus,
	.general_counters = 6,
	.counts_slots = true,
	.events = events,
	.portable = portable,
	.stalls = v1_stalls,
};

static const struct takt_stall_node n2_stalls[] = {
	STALLS("5", "1", "3", "1"),
	{ 0 },
};

static const struct takt_cpu_range neoverse_n2_cpus[] = {
	{ TAKT_VENDOR_ARM, 0x41, 0xd49, 0xd49, 0, 3 },
	{ TAKT_VENDOR_ARM, 0x6d, 0xd49, 0xd49, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_neoverse_n2 = {
	.name = "neoverse-n2",
	.title = "Arm Neoverse N2 before r0p3",
	.aliases = "cobalt100",
	.cpus = neoverse_n2_cpus,
	.general_counters = 6,
	.counts_slots = true,
	.events = events,
	.portable = portable,
	.stalls = n2_stalls,
};

static const struct takt_stall_node n2_r0p3_stalls[] = {
	STALLS("5", "1", "3", "0"),
	{ 0 },
};

static const struct takt_cpu_range neoverse_n2_r0p3_cpus[] = {
	{ TAKT_VENDOR_ARM, 0x41, 0xd49, 0xd49, 3, 0 },
	{ 0 },
};

const struct takt_model takt_model_neoverse_n2_r0p3 = {
	.name = "neoverse-n2-r0p3",
	.title = "Arm Neoverse N2 from r0p3",
	.cpus = neoverse_n2_r0p3_cpus,
	.general_counters = 6,
	.counts_slots = true,
	.events = events,
	.portable = portable,
	.stalls = n2_r0p3_stalls,
};

static const struct takt_stall_node v2_stalls[] = {
	STALLS("8", "1", "3", "0"),
	{ 0 },
};

static const struct takt_cpu_range neoverse_v2_cpus[] = {
	{ TAKT_VENDOR_ARM, 0x41, 0xd4f, 0xd4f, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_neoverse_v2 = {
	.name = "neoverse-v2",
	.title = "Arm Neoverse V2",
	.aliases = "graviton4,grace",
	.cpus = neoverse_v2_cpus,
	.general_counters = 6,
	.counts_slots = true,
	.events = events,
	.portable = portable,
	.stalls = v2_stalls,
};
