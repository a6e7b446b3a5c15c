/* IBM POWER10. Its stalls are the cycles in which no instruction completes. */
#include "lib/model.h"
#include "lib/models/ibm_power.h"

static const struct takt_model_event events[] = {
	POWER_CYCLES,
	POWER_EVENT("PM_DISP_STALL_CYC", 0x100f8),
	POWER_EVENT("PM_DISP_STALL_IC_MISS", 0x2d01a),
	POWER_EVENT("PM_DISP_STALL_BR_MPRED", 0x4d01e),
	POWER_EVENT("PM_DISP_STALL_BR_MPRED_ICMISS", 0x34058),
	POWER_EVENT("PM_ISSUE_STALL", 0x20004),
	POWER_EVENT("PM_EXEC_STALL", 0x30008),
	POWER_EVENT("PM_CMPL_STALL", 0x4c018),
	POWER_EVENT("PM_EXEC_STALL_LSU", 0x2c010),
	POWER_EVENT("PM_1PLUS_PPC_CMPL", 0x100f2),
	POWER_EVENT("PM_EXEC_STALL_BRU", 0x4d018),
	POWER_EVENT("PM_EXEC_STALL_VSU", 0x2d018),
	{ 0 },
};

static const struct takt_portable_event portable[] = {
	{ "stalled-cycles-frontend", "PM_DISP_STALL_CYC", NULL,
	  "Cycles in which the thread had no instruction in flight." },
	{ "stalled-cycles-backend", NULL, "PM_EXEC_STALL",
	  "It leaves out the waits before issue and after execution." },
	{ "stalled-cycles-load-store", "PM_EXEC_STALL_LSU", NULL,
	  "Cycles in which completion waited for the load-store unit." },
	{ "stalled-cycles-fixed-point", NULL, "PM_EXEC_STALL_VSU",
	  "It also counts vector and floating-point instructions." },
	{ "stalled-cycles-instruction-fetch", "PM_DISP_STALL_IC_MISS", NULL,
	  "Cycles with nothing in flight after a miss in the instruction cache." },
	{ "stalled-cycles-branch", "PM_EXEC_STALL_BRU", NULL,
	  "Cycles in which completion waited for the branch unit." },
	{ 0 },
};

static const struct takt_stall_node stalls[] = {
	POWER_FRONTEND("PM_DISP_STALL_CYC", "PM_DISP_STALL_IC_MISS", "PM_DISP_STALL_BR_MPRED",
		       "PM_DISP_STALL_BR_MPRED_ICMISS"),
	POWER_BACKEND("(PM_ISSUE_STALL + PM_EXEC_STALL + PM_CMPL_STALL)", "PM_EXEC_STALL_LSU"),
	{ "not_stalled", NULL, "PM_1PLUS_PPC_CMPL / PM_RUN_CYC" },
	{ 0 },
};

static const struct takt_cpu_range power10_cpus[] = {
	{ TAKT_VENDOR_IBM, 0, 0x80, 0x80, 0, 0 },
	{ TAKT_VENDOR_IBM, 0, 0x82, 0x82, 0, 0 },
	{ 0 },
};

const struct takt_model takt_model_power10 = {
	.name = "power10",
	.title = "IBM POWER10",
	.aliases = "power11",
	.cpus = power10_cpus,
	.general_counters = 4,
	.events = events,
	.portable = portable,
	.stalls = stalls,
};
