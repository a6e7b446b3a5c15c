/*
 * AMD Zen 4 and Zen 5. Bits 8 to 11 of an event's number go in bits 32 to 35 of its config. AMD has
 * no name for the cycles in which the front end fills none of the N slots; ours ends in :cN.
 */
#include "lib/model.h"

/* clang-format off */
#define COMMON_EVENTS \
	{ .name = "ls_not_halted_cyc", .config = 0x76 }, \
	{ .name = "ex_ret_brn_misp", .config = 0xc3 }, \
	{ .name = "ex_div_busy", .config = 0xd3 }, \
	{ .name = "de_op_queue_empty", .config = 0xa9 }, \
	{ .name = "de_src_op_disp.all", .config = 0x7aa }, \
	{ .name = "de_no_dispatch_per_slot.no_ops_from_frontend", .config = 0x1000001a0 }, \
	{ .name = "de_no_dispatch_per_slot.backend_stalls", .config = 0x100001ea0 }, \
	{ .name = "de_no_dispatch_per_slot.smt_contention", .config = 0x1000060a0 }, \
	{ .name = "ex_ret_ops", .config = 0xc1 }, \
	{ .name = "ex_ret_ucode_ops", .config = 0x1000000c2 }, \
	{ .name = "ex_no_retire.not_complete", .config = 0x2d6 }, \
	{ .name = "ex_no_retire.load_not_complete", .config = 0xa2d6 }
/* clang-format on */

/* clang-format off */
#define STALLS(width, restarts) \
	{ "_slots", NULL, width " * ls_not_halted_cyc" }, \
	{ "frontend_bound", NULL, "de_no_dispatch_per_slot.no_ops_from_frontend / _slots" }, \
	{ "fetch_latency", "frontend_bound", \
	  "de_no_dispatch_per_slot.no_ops_from_frontend:c" width " / ls_not_halted_cyc" }, \
	{ "fetch_bandwidth", "frontend_bound", "frontend_bound - fetch_latency" }, \
	{ "backend_bound", NULL, "de_no_dispatch_per_slot.backend_stalls / _slots" }, \
	{ "memory_bound", "backend_bound", \
	  "backend_bound * ex_no_retire.load_not_complete / ex_no_retire.not_complete" }, \
	{ "core_bound", "backend_bound", "backend_bound - memory_bound" }, \
	{ "bad_speculation", NULL, "(de_src_op_disp.all - ex_ret_ops) / _slots" }, \
	{ "branch_mispredicts", "bad_speculation", \
	  "bad_speculation * ex_ret_brn_misp / (ex_ret_brn_misp + " restarts ")" }, \
	{ "machine_clears", "bad_speculation", "bad_speculation - branch_mispredicts" }, \
	{ "retiring", NULL, "ex_ret_ops / _slots" }, \
	{ "heavy_operations", "retiring", "ex_ret_ucode_ops / _slots" }, \
	{ "light_operations", "retiring", "retiring - heavy_operations" }, \
	{ "smt_contention", NULL, "de_no_dispatch_per_slot.smt_contention / _slots" }
/* clang-format on */

static const struct takt_portable_event portable[] = {
	{ "stalled-cycles-frontend", "de_op_queue_empty", NULL,
	  "Cycles in which the queue of decoded operations was empty." },
	{ "stalled-cycles-backend", "ex_no_retire.not_complete", NULL,
	  "Cycles in which nothing retired because the oldest operation was unfinished." },
	{ "stalled-cycles-load-store", "ex_no_retire.load_not_complete", NULL,
	  "Cycles in which nothing retired because a load was unfinished; stores are left out." },
	{ "stalled-cycles-fixed-point", NULL, "ex_div_busy",
	  "It counts the cycles in which the divider works, whether or not anything waits." },
	{ "stalled-cycles-instruction-fetch", NULL, "de_op_queue_empty",
	  "It counts an empty queue of operations, whatever the cause." },
	{ "stalled-cycles-branch", NULL, "ex_ret_brn_misp",
	  "It counts mispredicted branches, not the cycles that they cost." },
	{ 0 },
};

static const struct takt_model_event zen4_events[] = {
	COMMON_EVENTS,
	{ .name = "resyncs_or_nc_redirects", .config = 0x96 },
	{ .name = "de_no_dispatch_per_slot.no_ops_from_frontend:c6", .config = 0x1060001a0 },
	{ 0 },
};

static const struct takt_stall_node zen4_stalls[] = {
	STALLS("6", "resyncs_or_nc_redirects"),
	{ 0 },
};

static const struct takt_cpu_range zen4_cpus[] = {
	{ TAKT_VENDOR_AMD, 0x19, 0x10, 0x1f, 0, 0 },
	{ TAKT_VENDOR_AMD, 0x19, 0x60, 0xaf, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_zen4 = {
	.name = "zen4",
	.title = "AMD Zen 4",
	.aliases = "amdzen4,znver4,genoa,bergamo",
	.cpus = zen4_cpus,
	.general_counters = 6,
	.counts_slots = true,
	.events = zen4_events,
	.portable = portable,
	.stalls = zen4_stalls,
};

static const struct takt_model_event zen5_events[] = {
	COMMON_EVENTS,
	{ .name = "bp_redirects.resync", .config = 0x19f },
	{ .name = "de_no_dispatch_per_slot.no_ops_from_frontend:c8", .config = 0x1080001a0 },
	{ 0 },
};

static const struct takt_stall_node zen5_stalls[] = {
	STALLS("8", "bp_redirects.resync"),
	{ 0 },
};

static const struct takt_cpu_range zen5_cpus[] = {
	{ TAKT_VENDOR_AMD, 0x1a, 0, 0x2f, 0, 0 },
	{ TAKT_VENDOR_AMD, 0x1a, 0x40, 0x4f, 0, 0 },
	{ TAKT_VENDOR_AMD, 0x1a, 0x60, 0x7f, 0, 0 },
	{ TAKT_VENDOR_AMD, 0x1a, 0xd0, 0xd7, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_zen5 = {
	.name = "zen5",
	.title = "AMD Zen 5",
	.aliases = "amdzen5,znver5,turin",
	.cpus = zen5_cpus,
	.general_counters = 6,
	.counts_slots = true,
	.events = zen5_events,
	.portable = portable,
	.stalls = zen5_stalls,
};
