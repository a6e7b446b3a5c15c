/* What the Neoverse cores that count slots have in common. */
#pragma once

/* clang-format off */
#define NEOVERSE_EVENTS \
	{ .name = "CPU_CYCLES", .config = 0x11, .kind = TAKT_COUNTER_FIXED }, \
	{ .name = "BR_MIS_PRED", .config = 0x10 }, \
	{ .name = "STALL_FRONTEND", .config = 0x23 }, \
	{ .name = "STALL_BACKEND", .config = 0x24 }, \
	{ .name = "OP_RETIRED", .config = 0x3a }, \
	{ .name = "OP_SPEC", .config = 0x3b }, \
	{ .name = "STALL_SLOT_BACKEND", .config = 0x3d }, \
	{ .name = "STALL_SLOT_FRONTEND", .config = 0x3e }, \
	{ .name = "STALL_SLOT", .config = 0x3f }
/* clang-format on */

/* clang-format off */
#define NEOVERSE_PORTABLE \
	{ "stalled-cycles-frontend", "STALL_FRONTEND", NULL, \
	  "Cycles in which the front end had no operation to hand on." }, \
	{ "stalled-cycles-backend", "STALL_BACKEND", NULL, \
	  "Cycles in which the back end could take no operation." }
/* clang-format on */
