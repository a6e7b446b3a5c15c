/*
 * The PMUs that sysfs lists. `sysfs` is its root: NULL means $SYSFS_PATH, as in perf, or else /sys.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	TAKT_PMU_NAME_SIZE = 64,
	TAKT_MAX_CPUS = 8192,
	TAKT_MAX_CORE_PMUS = 8,
};

struct takt_pmu {
	char name[TAKT_PMU_NAME_SIZE];
	uint32_t type;
	bool is_core;
	bool has_cpumask; /* it counts a whole chip or device, and is opened on `cpus` alone */
	uint64_t cpus[TAKT_MAX_CPUS / 64]; /* all of them, unless sysfs names some */
};

/* False if there is no such PMU. */
bool takt_pmu_load(const char *sysfs, const char *name, struct takt_pmu *pmu);
bool takt_pmu_has_cpu(const struct takt_pmu *pmu, int cpu);

/*
 * The PMUs of the cores, in the order of their types. Returns how many: 0 without hardware
 * counters, and one for each kind of core on hybrid Intel and big.LITTLE Arm. A kind whose cores
 * are all offline has no CPUs.
 */
size_t takt_core_pmus(const char *sysfs, struct takt_pmu pmus[TAKT_MAX_CORE_PMUS]);

/* Reads PMU/FOLDER/FILE without its line end. False if it is absent or does not fit. */
bool takt_pmu_read(const char *sysfs, const char *pmu, const char *folder, const char *file,
		   char *text, size_t size);

/* Whether sysfs names `event` for the PMU. */
bool takt_pmu_publishes(const char *sysfs, const char *pmu, const char *event);

/* Sorted names. */
struct takt_names {
	struct dirent **entries;
	size_t count;
};

struct takt_names takt_pmu_names(const char *sysfs);
/* `folder` is "events" or "format". Files that describe an event, as NAME.unit, are left out. */
struct takt_names takt_pmu_files(const char *sysfs, const char *pmu, const char *folder);
const char *takt_names_at(const struct takt_names *names, size_t index);
/* The spelling of `name` in `names`, where an exact match beats one in another case; or NULL. */
const char *takt_names_find(const struct takt_names *names, const char *name);
void takt_names_free(struct takt_names *names);
