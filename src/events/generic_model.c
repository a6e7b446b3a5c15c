#include "events/generic_model.h"

#include "lib/pmu.h"

#define GENERIC_MODEL(its_events, its_stalls, of_slots)                                    \
	{                                                                                  \
		.name = "generic", .title = "an unknown CPU", .cpus = no_cpus,             \
		.general_counters = 5, .counts_slots = (of_slots), .events = (its_events), \
		.portable = no_names, .stalls = (its_stalls)                               \
	}

static const struct takt_cpu_range no_cpus[] = { { 0 } };
static const struct takt_portable_event no_names[] = { { 0 } };

static const struct takt_model_event slot_events[] = {
	{ "SLOTS", 0, 0, TAKT_COUNTER_SLOTS, "slots" },
	{ "FRONT", 0, 0, TAKT_COUNTER_METRIC, "topdown-fe-bound" },
	{ "BACK", 0, 0, TAKT_COUNTER_METRIC, "topdown-be-bound" },
	{ "WASTED", 0, 0, TAKT_COUNTER_METRIC, "topdown-bad-spec" },
	{ "RETIRED", 0, 0, TAKT_COUNTER_METRIC, "topdown-retiring" },
	{ 0 },
};

static const struct takt_stall_node slot_stalls[] = {
	{ "_all", NULL, "FRONT + BACK + WASTED + RETIRED" },
	{ "frontend_bound", NULL, "FRONT / _all" },
	{ "backend_bound", NULL, "BACK / _all" },
	{ "bad_speculation", NULL, "WASTED / _all" },
	{ "retiring", NULL, "RETIRED / _all" },
	{ 0 },
};

static const struct takt_model_event cycle_events[] = {
	{ "CYCLES", 0, 0, TAKT_COUNTER_GENERAL, "cycles" },
	{ "FRONT", 0, 0, TAKT_COUNTER_GENERAL, "stalled-cycles-frontend" },
	{ "BACK", 0, 0, TAKT_COUNTER_GENERAL, "stalled-cycles-backend" },
	{ 0 },
};

/* The two may overlap on an unknown CPU, so what is left of the cycles cannot be told. */
static const struct takt_stall_node cycle_stalls[] = {
	{ "frontend_bound", NULL, "FRONT / CYCLES" },
	{ "backend_bound", NULL, "BACK / CYCLES" },
	{ 0 },
};

static const struct takt_model by_slots = GENERIC_MODEL(slot_events, slot_stalls, true);
static const struct takt_model by_shares = GENERIC_MODEL(slot_events + 1, slot_stalls, true);
static const struct takt_model by_cycles = GENERIC_MODEL(cycle_events, cycle_stalls, false);

const struct takt_model *const generic_models[] = { &by_shares, &by_cycles, NULL };

const struct takt_model *generic_model_of(const char *pmu)
{
	if (!takt_pmu_publishes(NULL, pmu, "topdown-retiring"))
		return &by_cycles;
	return takt_pmu_publishes(NULL, pmu, "slots") ? &by_slots : &by_shares;
}
