/* IBM POWER9. Its stalls are the cycles in which no instruction completes. */
#include "lib/model.h"
#include "lib/models/ibm_power.h"

static const struct takt_model_event events[] = {
	POWER_CYCLES,
	POWER_EVENT("PM_ICT_NOSLOT_CYC", 0x100f8),
	POWER_EVENT("PM_ICT_NOSLOT_IC_MISS", 0x2d01a),
	POWER_EVENT("PM_ICT_NOSLOT_BR_MPRED", 0x4d01e),
	POWER_EVENT("PM_ICT_NOSLOT_BR_MPRED_ICMISS", 0x34058),
	POWER_EVENT("PM_CMPLU_STALL", 0x1e054),
	POWER_EVENT("PM_CMPLU_STALL_LSU", 0x2c010),
	POWER_EVENT("PM_1PLUS_PPC_CMPL", 0x100f2),
	POWER_EVENT("PM_CMPLU_STALL_THRD", 0x1001c),
	POWER_EVENT("PM_CMPLU_STALL_BRU", 0x4d018),
	POWER_EVENT("PM_CMPLU_STALL_FXU", 0x2d016),
	{ 0 },
};

static const struct takt_portable_event portable[] = {
	{ "stalled-cycles-frontend", "PM_ICT_NOSLOT_CYC", NULL,
	  "Cycles in which the thread had no instruction in flight." },
	{ "stalled-cycles-backend", "PM_CMPLU_STALL", NULL,
	  "Cycles in which instructions were in flight but none completed." },
	{ "stalled-cycles-load-store", "PM_CMPLU_STALL_LSU", NULL,
	  "Cycles in which completion waited for the load-store unit." },
	{ "stalled-cycles-fixed-point", "PM_CMPLU_STALL_FXU", NULL,
	  "Cycles in which completion waited for a fixed-point unit." },
	{ "stalled-cycles-instruction-fetch", "PM_ICT_NOSLOT_IC_MISS", NULL,
	  "Cycles with nothing in flight after a miss in the instruction cache." },
	{ "stalled-cycles-branch", "PM_CMPLU_STALL_BRU", NULL,
	  "Cycles in which completion waited for the branch unit." },
	{ 0 },
};

static const struct takt_stall_node stalls[] = {
	POWER_FRONTEND("PM_ICT_NOSLOT_CYC", "PM_ICT_NOSLOT_IC_MISS", "PM_ICT_NOSLOT_BR_MPRED",
		       "PM_ICT_NOSLOT_BR_MPRED_ICMISS"),
	POWER_BACKEND("PM_CMPLU_STALL", "PM_CMPLU_STALL_LSU"),
	{ "smt_contention", NULL, "PM_CMPLU_STALL_THRD / PM_RUN_CYC" },
	{ "not_stalled", NULL, "PM_1PLUS_PPC_CMPL / PM_RUN_CYC" },
	{ 0 },
};

static const struct takt_cpu_range power9_cpus[] = {
	{ TAKT_VENDOR_IBM, 0, 0x4e, 0x4e, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_power9 = {
	.name = "power9",
	.title = "IBM POWER9",
	.cpus = power9_cpus,
	.general_counters = 4,
	.events = events,
	.portable = portable,
	.stalls = stalls,
};
