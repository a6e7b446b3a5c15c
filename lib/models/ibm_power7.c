/* IBM POWER7. Its stalls are the cycles in which no instruction completes. */
#include "lib/model.h"
#include "lib/models/ibm_power.h"

static const struct takt_model_event events[] = {
	POWER_CYCLES,
	POWER_EVENT("PM_GCT_NOSLOT_CYC", 0x100f8),
	POWER_EVENT("PM_GCT_NOSLOT_IC_MISS", 0x2001a),
	POWER_EVENT("PM_GCT_NOSLOT_BR_MPRED", 0x4001a),
	POWER_EVENT("PM_GCT_NOSLOT_BR_MPRED_IC_MISS", 0x4001c),
	POWER_EVENT("PM_CMPLU_STALL", 0x4000a),
	POWER_EVENT("PM_CMPLU_STALL_LSU", 0x20012),
	POWER_EVENT("PM_GRP_CMPL", 0x30004),
	POWER_EVENT("PM_CMPLU_STALL_BRU", 0x4004e),
	POWER_EVENT("PM_CMPLU_STALL_FXU", 0x20014),
	POWER_EVENT("PM_CMPLU_STALL_IFU", 0x4004c),
	{ 0 },
};

static const struct takt_portable_event portable[] = {
	{ "stalled-cycles-frontend", "PM_GCT_NOSLOT_CYC", NULL,
	  "Cycles in which the thread had no instruction in flight." },
	{ "stalled-cycles-backend", "PM_CMPLU_STALL", NULL,
	  "Cycles in which instructions were in flight but none completed." },
	{ "stalled-cycles-load-store", "PM_CMPLU_STALL_LSU", NULL,
	  "Cycles in which completion waited for the load-store unit." },
	{ "stalled-cycles-fixed-point", "PM_CMPLU_STALL_FXU", NULL,
	  "Cycles in which completion waited for a fixed-point unit." },
	{ "stalled-cycles-instruction-fetch", "PM_CMPLU_STALL_IFU", NULL,
	  "Cycles in which completion waited for the instruction fetch unit." },
	{ "stalled-cycles-branch", "PM_CMPLU_STALL_BRU", NULL,
	  "Cycles in which completion waited for the branch unit." },
	{ 0 },
};

static const struct takt_stall_node stalls[] = {
	POWER_FRONTEND("PM_GCT_NOSLOT_CYC", "PM_GCT_NOSLOT_IC_MISS", "PM_GCT_NOSLOT_BR_MPRED",
		       "PM_GCT_NOSLOT_BR_MPRED_IC_MISS"),
	POWER_BACKEND("PM_CMPLU_STALL", "PM_CMPLU_STALL_LSU"),
	{ "not_stalled", NULL, "PM_GRP_CMPL / PM_RUN_CYC" },
	{ 0 },
};

static const struct takt_cpu_range power7_cpus[] = {
	{ TAKT_VENDOR_IBM, 0, 0x3f, 0x3f, 0, 0 },
	{ TAKT_VENDOR_IBM, 0, 0x4a, 0x4a, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_power7 = {
	.name = "power7",
	.title = "IBM POWER7",
	.aliases = "power7+",
	.cpus = power7_cpus,
	.general_counters = 4,
	.events = events,
	.portable = portable,
	.stalls = stalls,
};
