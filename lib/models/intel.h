/* What Intel's families share. */
#pragma once

#include "lib/model.h"

/* The fields of IA32_PERFEVTSELx. A threshold makes an event count the cycles that reach it. */
#define CODE(event, umask) ((event) | (umask) << 8)
#define EDGE (1U << 18)
#define ANY_THREAD (1U << 21)
#define AT_LEAST(threshold) ((uint64_t)(threshold) << 24)

#define FIRST_FOUR_COUNTERS 0xf

/* clang-format off */
#define INTEL_CPU(model) { TAKT_VENDOR_INTEL, 6, (model), (model) }
#define CPUS(...) (const struct takt_cpu_range[]){ __VA_ARGS__, { 0 } }
#define ALDER_LAKE_CPUS \
	CPUS(INTEL_CPU(0x97), INTEL_CPU(0x9a), INTEL_CPU(0xb7), INTEL_CPU(0xba), INTEL_CPU(0xbf))

/* Gives a model the three tables of its file. */
#define INTEL_CORE(counters) \
	.general_counters = (counters), .counts_slots = true, \
	.events = events, .portable = portable, .stalls = stalls

/* The kernel knows these two fixed counters by the codes of their general twins. */
#define FIXED_EVENTS(cycles) \
	{ "INST_RETIRED.ANY", CODE(0xc0, 0), 0, TAKT_COUNTER_FIXED, "instructions" }, \
	{ (cycles), CODE(0x3c, 0), 0, TAKT_COUNTER_FIXED, "cycles" }

/* From Ice Lake on. The kernel gives byte N of the PERF_METRICS register the umask 0x80 + N. */
#define METRIC(name, byte, alias) \
	{ "PERF_METRICS." name, CODE(0, 0x80 + (byte)), 0, TAKT_COUNTER_METRIC, (alias) }

#define TOP_LEVEL_METRICS \
	{ "TOPDOWN.SLOTS", CODE(0, 0x04), 0, TAKT_COUNTER_SLOTS, "slots" }, \
	METRIC("RETIRING", 0, "topdown-retiring"), \
	METRIC("BAD_SPECULATION", 1, "topdown-bad-spec"), \
	METRIC("FRONTEND_BOUND", 2, "topdown-fe-bound"), \
	METRIC("BACKEND_BOUND", 3, "topdown-be-bound")

/* The register books dropped operations to the front end; they belong to bad speculation. */
#define TOP_LEVEL_FROM_METRICS(backend_correction) \
	{ "_total", NULL, "PERF_METRICS.FRONTEND_BOUND + PERF_METRICS.BAD_SPECULATION + " \
			  "PERF_METRICS.RETIRING + PERF_METRICS.BACKEND_BOUND" }, \
	{ "_dropped", NULL, "INT_MISC.UOP_DROPPING / TOPDOWN.SLOTS" }, \
	{ "_retiring", NULL, "PERF_METRICS.RETIRING / _total" }, \
	{ "frontend_bound", NULL, "PERF_METRICS.FRONTEND_BOUND / _total - _dropped" }, \
	{ "backend_bound", NULL, "PERF_METRICS.BACKEND_BOUND / _total" backend_correction }, \
	{ "bad_speculation", NULL, "max(0, 1 - frontend_bound - backend_bound - _retiring)" }, \
	{ "retiring", NULL, "_retiring" }

/* On the large cores, the second of each pair is what the first leaves of their parent. */
#define REMAINDERS \
	{ "fetch_bandwidth", "frontend_bound", "max(0, frontend_bound - fetch_latency)" }, \
	{ "core_bound", "backend_bound", "max(0, backend_bound - memory_bound)" }, \
	{ "machine_clears", "bad_speculation", "max(0, bad_speculation - branch_mispredicts)" }, \
	{ "light_operations", "retiring", "max(0, retiring - heavy_operations)" }

/* Skylake and Ice Lake do not count slots for these two, so they divide the parent by a ratio. */
#define ESTIMATE_EVENTS \
	{ "EXE_ACTIVITY.1_PORTS_UTIL", CODE(0xa6, 0x02) }, \
	{ "EXE_ACTIVITY.2_PORTS_UTIL", CODE(0xa6, 0x04) }, \
	{ "BR_MISP_RETIRED.ALL_BRANCHES", CODE(0xc5, 0) }, \
	{ "MACHINE_CLEARS.COUNT", CODE(0xc3, 0x01) | AT_LEAST(1) | EDGE }

#define ESTIMATES \
	{ "memory_bound", "backend_bound", \
	  "backend_bound * (CYCLE_ACTIVITY.STALLS_MEM_ANY + EXE_ACTIVITY.BOUND_ON_STORES) / " \
	  "(CYCLE_ACTIVITY.STALLS_TOTAL + EXE_ACTIVITY.1_PORTS_UTIL + " \
	  "retiring * EXE_ACTIVITY.2_PORTS_UTIL + EXE_ACTIVITY.BOUND_ON_STORES)" }, \
	{ "branch_mispredicts", "bad_speculation", \
	  "bad_speculation * BR_MISP_RETIRED.ALL_BRANCHES / " \
	  "(BR_MISP_RETIRED.ALL_BRANCHES + MACHINE_CLEARS.COUNT)" }

/* The back end's event is the one that the kernel chose for Intel cores while it had the name. */
#define LARGE_CORE_PORTABLE(loads, fetch, divider) \
	{ "stalled-cycles-frontend", "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", NULL, \
	  "Cycles in which the back end was ready and the front end gave it nothing." }, \
	{ "stalled-cycles-backend", "CYCLE_ACTIVITY.STALLS_TOTAL", NULL, \
	  "Cycles in which nothing executed, even if that was for lack of instructions." }, \
	{ "stalled-cycles-load-store", (loads), NULL, \
	  "Cycles in which nothing executed while a load was pending; stores are left out." }, \
	{ "stalled-cycles-instruction-fetch", (fetch), NULL, \
	  "Cycles in which fetching waited for a miss in the instruction cache." }, \
	{ "stalled-cycles-branch", "INT_MISC.CLEAR_RESTEER_CYCLES", NULL, \
	  "Cycles spent waiting for the right path after a misprediction or a machine clear." }, \
	{ "stalled-cycles-fixed-point", NULL, (divider), \
	  "It counts the cycles in which a divider was busy, whether or not anything waited." }
/* clang-format on */
