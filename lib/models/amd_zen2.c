/*
 * AMD Zen 2 and Zen 3. They count no dispatch slots, and their back-end stalls are counted for each
 * resource and overlap, so only the front end has a share.
 */
#include "lib/model.h"

/* clang-format off */
#define COMMON_EVENTS \
	{ .name = "ls_not_halted_cyc", .config = 0x76 }, \
	{ .name = "ex_ret_brn_misp", .config = 0xc3 }, \
	{ .name = "ex_div_busy", .config = 0xd3 }, \
	{ .name = "de_dis_uop_queue_empty_di0", .config = 0xa9 }
/* clang-format on */

/* clang-format off */
#define PORTABLE(load_queue_full, retire_queue_full) \
	{ "stalled-cycles-frontend", "de_dis_uop_queue_empty_di0", NULL, \
	  "Cycles in which the queue of decoded operations was empty." }, \
	{ "stalled-cycles-backend", NULL, retire_queue_full, \
	  "It counts only the stalls on a full retire queue." }, \
	{ "stalled-cycles-load-store", NULL, load_queue_full, \
	  "It counts only the stalls on a full load queue." }, \
	{ "stalled-cycles-fixed-point", NULL, "ex_div_busy", \
	  "It counts the cycles in which the divider works, whether or not anything waits." }, \
	{ "stalled-cycles-instruction-fetch", NULL, "de_dis_uop_queue_empty_di0", \
	  "It counts an empty queue of operations, whatever the cause." }, \
	{ "stalled-cycles-branch", NULL, "ex_ret_brn_misp", \
	  "It counts mispredicted branches, not the cycles that they cost." }
/* clang-format on */

static const struct takt_stall_node stalls[] = {
	{ "frontend_bound", NULL, "de_dis_uop_queue_empty_di0 / ls_not_halted_cyc" },
	{ 0 },
};

static const struct takt_model_event zen2_events[] = {
	COMMON_EVENTS,
	{ .name = "de_dis_dispatch_token_stalls1.load_queue_token_stall", .config = 0x2ae },
	{ .name = "de_dis_dispatch_token_stalls0.retire_token_stall", .config = 0x20af },
	{ 0 },
};

static const struct takt_portable_event zen2_portable[] = {
	PORTABLE("de_dis_dispatch_token_stalls1.load_queue_token_stall",
		 "de_dis_dispatch_token_stalls0.retire_token_stall"),
	{ 0 },
};

static const struct takt_cpu_range zen2_cpus[] = {
	{ TAKT_VENDOR_AMD, 0x17, 0x30, 0x4f, 0, 0 },
	{ TAKT_VENDOR_AMD, 0x17, 0x60, 0xaf, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_zen2 = {
	.name = "zen2",
	.title = "AMD Zen 2",
	.aliases = "amdzen2,znver2,rome",
	.cpus = zen2_cpus,
	.general_counters = 6,
	.events = zen2_events,
	.portable = zen2_portable,
	.stalls = stalls,
};

static const struct takt_model_event zen3_events[] = {
	COMMON_EVENTS,
	{ .name = "de_dis_dispatch_token_stalls1.load_queue_rsrc_stall", .config = 0x2ae },
	{ .name = "de_dis_dispatch_token_stalls2.retire_token_stall", .config = 0x20af },
	{ 0 },
};

static const struct takt_portable_event zen3_portable[] = {
	PORTABLE("de_dis_dispatch_token_stalls1.load_queue_rsrc_stall",
		 "de_dis_dispatch_token_stalls2.retire_token_stall"),
	{ 0 },
};

static const struct takt_cpu_range zen3_cpus[] = {
	{ TAKT_VENDOR_AMD, 0x19, 0, 0xf, 0, 0 },
	{ TAKT_VENDOR_AMD, 0x19, 0x20, 0x5f, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_zen3 = {
	.name = "zen3",
	.title = "AMD Zen 3",
	.aliases = "amdzen3,znver3,milan",
	.cpus = zen3_cpus,
	.general_counters = 6,
	.events = zen3_events,
	.portable = zen3_portable,
	.stalls = stalls,
};
