/*
 * What takt knows of a kind of CPU core. Each family is one file of data in lib/models/, listed in
 * lib/models/all.c. Every list ends with a row of zeros.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum takt_vendor {
	TAKT_VENDOR_NONE,
	TAKT_VENDOR_INTEL,
	TAKT_VENDOR_AMD,
	TAKT_VENDOR_ARM,
	TAKT_VENDOR_IBM,
};

/*
 * x86: CPUID's family, model and stepping. Arm: MIDR's implementer, part number, and variant << 4 |
 * revision. POWER: 0, the PVR's version, and its revision.
 */
struct takt_cpu_id {
	enum takt_vendor vendor;
	uint32_t family, model, revision;
};

struct takt_cpu_range {
	enum takt_vendor vendor;
	uint32_t family, first_model, last_model;
	uint32_t first_revision, end_revision; /* an end of 0 means no limit */
};

enum takt_counter_kind {
	TAKT_COUNTER_GENERAL,
	TAKT_COUNTER_FIXED,  /* has a counter of its own, so it fits any group */
	TAKT_COUNTER_SLOTS,  /* Intel's fixed slots counter, which must lead its group */
	TAKT_COUNTER_METRIC, /* a share of the slots, which needs them as its leader */
};

struct takt_model_event {
	const char *name;  /* the vendor's */
	uint64_t config;   /* as the kernel's core PMU takes it */
	uint32_t counters; /* a bit for each general counter that can count it; 0 for all */
	enum takt_counter_kind kind;
	const char *alias; /* perf's name for it, such as topdown-retiring; or NULL */
};

/* What a portable name, such as stalled-cycles-load-store, means on this core. */
struct takt_portable_event {
	const char *name;
	const char *event;   /* one of the model's, or NULL if it has no honest equivalent */
	const char *nearest; /* in that case: the model's event that comes closest, or NULL */
	const char *note;    /* what `event` counts, or how `nearest` differs; one sentence */
};

/*
 * A node of the stall tree. `formula` gives its fraction of all slots or cycles, from numbers, the
 * model's events, earlier nodes and `smt` (1 if the core runs two threads, else 0), with
 * + - * / ( ), min(a, b), max(a, b) and if(condition, a, b).
 *
 * Top level: frontend_bound, backend_bound, bad_speculation, retiring; also smt_contention, and
 * not_stalled where the last two cannot be told apart. Below them, where the core can tell:
 * fetch_latency, fetch_bandwidth, memory_bound, core_bound, resource_bound, branch_mispredicts,
 * machine_clears, light_operations and heavy_operations. A name that starts with _ is a step, and
 * is not shown.
 */
struct takt_stall_node {
	const char *name, *parent, *formula;
};

struct takt_model {
	const char *name;    /* for --cpu: "sapphirerapids", "zen4", "neoverse-v2", "power7" */
	const char *title;   /* "Intel Sapphire Rapids" */
	const char *aliases; /* other names for --cpu, separated by commas; or NULL */
	const char *pmu;     /* on a hybrid CPU, "cpu_core" or "cpu_atom"; otherwise NULL */
	const struct takt_cpu_range *cpus;
	unsigned general_counters; /* for each hardware thread, with SMT on */
	bool counts_slots;	   /* shares are of issue slots; otherwise of cycles */
	const struct takt_model_event *events;
	const struct takt_portable_event *portable;
	const struct takt_stall_node *stalls;
};

/* Ends with NULL. */
extern const struct takt_model *const takt_models[];

/* By name or alias, in any letter case; or NULL. */
const struct takt_model *takt_model_named(const char *name);
/* `pmu` is the core PMU's name, which tells the kinds of a hybrid CPU apart. NULL if unknown. */
const struct takt_model *takt_model_of(struct takt_cpu_id id, const char *pmu);

struct takt_pmu;

/* Of this machine's cores that belong to `pmu`, or of its first CPU if that is NULL. */
struct takt_cpu_id takt_running_cpu(const struct takt_pmu *pmu);
const struct takt_model *takt_running_model(const struct takt_pmu *pmu);

/* By name or alias, in any letter case; or NULL. */
const struct takt_model_event *takt_model_event_named(const struct takt_model *model,
						      const char *name);
