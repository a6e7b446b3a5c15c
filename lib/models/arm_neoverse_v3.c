/* Arm Neoverse N3 and V3. */
#include "lib/model.h"
#include "lib/models/arm_neoverse.h"

static const struct takt_model_event events[] = {
	NEOVERSE_EVENTS,
	{ .name = "STALL_FRONTEND_MEMBOUND", .config = 0x8158 },
	{ .name = "STALL_FRONTEND_FLUSH", .config = 0x8162 },
	{ .name = "STALL_BACKEND_MEMBOUND", .config = 0x8164 },
	{ .name = "STALL_BACKEND_CPUBOUND", .config = 0x816a },
	{ 0 },
};

static const struct takt_portable_event portable[] = {
	NEOVERSE_PORTABLE,
	{ "stalled-cycles-load-store", "STALL_BACKEND_MEMBOUND", NULL,
	  "Cycles in which the back end was held up by memory." },
	{ "stalled-cycles-fixed-point", NULL, "STALL_BACKEND_CPUBOUND",
	  "It counts every back-end stall that is not due to memory." },
	{ "stalled-cycles-instruction-fetch", "STALL_FRONTEND_MEMBOUND", NULL,
	  "Cycles in which the front end waited for instructions from memory." },
	{ "stalled-cycles-branch", NULL, "STALL_FRONTEND_FLUSH",
	  "It counts the recovery from every flush, not only from mispredicted branches." },
	{ 0 },
};

/* Arm gives the second level as parts of the back end's stalled cycles; ours is in slots. */
/* clang-format off */
#define STALLS(width) \
	{ "_slots", NULL, width " * CPU_CYCLES" }, \
	{ "_flushes", NULL, "STALL_FRONTEND_FLUSH / CPU_CYCLES" }, \
	{ "_used", NULL, "1 - STALL_SLOT / _slots" }, \
	{ "frontend_bound", NULL, "STALL_SLOT_FRONTEND / _slots - _flushes" }, \
	{ "backend_bound", NULL, "STALL_SLOT_BACKEND / _slots" }, \
	{ "memory_bound", "backend_bound", \
	  "backend_bound * STALL_BACKEND_MEMBOUND / STALL_BACKEND" }, \
	{ "core_bound", "backend_bound", \
	  "backend_bound * STALL_BACKEND_CPUBOUND / STALL_BACKEND" }, \
	{ "bad_speculation", NULL, "_used * (1 - OP_RETIRED / OP_SPEC) + _flushes" }, \
	{ "retiring", NULL, "_used * OP_RETIRED / OP_SPEC" }
/* clang-format on */

static const struct takt_stall_node n3_stalls[] = {
	STALLS("5"),
	{ 0 },
};

static const struct takt_cpu_range neoverse_n3_cpus[] = {
	{ TAKT_VENDOR_ARM, 0x41, 0xd8e, 0xd8e, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_neoverse_n3 = {
	.name = "neoverse-n3",
	.title = "Arm Neoverse N3",
	.cpus = neoverse_n3_cpus,
	.general_counters = 6,
	.counts_slots = true,
	.events = events,
	.portable = portable,
	.stalls = n3_stalls,
};

static const struct takt_stall_node v3_stalls[] = {
	STALLS("10"),
	{ 0 },
};

static const struct takt_cpu_range neoverse_v3_cpus[] = {
	{ TAKT_VENDOR_ARM, 0x41, 0xd84, 0xd84, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_neoverse_v3 = {
	.name = "neoverse-v3",
	.title = "Arm Neoverse V3",
	.cpus = neoverse_v3_cpus,
	.general_counters = 6,
	.counts_slots = true,
	.events = events,
	.portable = portable,
	.stalls = v3_stalls,
};
