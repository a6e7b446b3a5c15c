#include "lib/pmu.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static void make_path(char path[PATH_MAX], const char *sysfs, const char *pmu, const char *folder,
		      const char *file)
{
	if (!sysfs)
		sysfs = secure_getenv("SYSFS_PATH");
	snprintf(path, PATH_MAX, "%s/bus/event_source/devices/%s/%s/%s",
		 sysfs && *sysfs ? sysfs : "/sys", pmu, folder, file);
}

bool takt_pmu_read(const char *sysfs, const char *pmu, const char *folder, const char *file,
		   char *text, size_t size)
{
	char path[PATH_MAX];
	make_path(path, sysfs, pmu, folder, file);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t length = read(fd, text, size);
	close(fd);
	if (length < 0 || (size_t)length == size)
		return false;
	text[length] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return true;
}

bool takt_pmu_publishes(const char *sysfs, const char *pmu, const char *event)
{
	char path[PATH_MAX];
	make_path(path, sysfs, pmu, "events", event);
	return access(path, F_OK) == 0;
}

static bool read_cpus(const char *sysfs, const char *file, struct takt_pmu *pmu)
{
	char text[4097];
	if (!takt_pmu_read(sysfs, pmu->name, "", file, text, sizeof(text)))
		return false;
	for (char *at = text; *at >= '0' && *at <= '9'; at += *at == ',') {
		unsigned long cpu = strtoul(at, &at, 10);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : cpu;
		for (; cpu <= last && cpu < TAKT_MAX_CPUS; cpu++)
			pmu->cpus[cpu / 64] |= 1ULL << cpu % 64;
	}
	return true;
}

bool takt_pmu_load(const char *sysfs, const char *name, struct takt_pmu *pmu)
{
	char type[16];
	if (strlen(name) >= sizeof(pmu->name) ||
	    !takt_pmu_read(sysfs, name, "", "type", type, sizeof(type)))
		return false;
	*pmu = (struct takt_pmu){ .type = strtoul(type, NULL, 10) };
	memcpy(pmu->name, name, strlen(name));
	/* Only the PMUs of cores have this file, and those named `cpu` do without it. */
	bool lists_cores = read_cpus(sysfs, "cpus", pmu);
	pmu->is_core = lists_cores || strcmp(name, "cpu") == 0;
	pmu->has_cpumask = !pmu->is_core && read_cpus(sysfs, "cpumask", pmu);
	if (!lists_cores && !pmu->has_cpumask)
		memset(pmu->cpus, 0xff, sizeof(pmu->cpus));
	return true;
}

bool takt_pmu_has_cpu(const struct takt_pmu *pmu, int cpu)
{
	return cpu >= 0 && cpu < TAKT_MAX_CPUS && (pmu->cpus[cpu / 64] >> cpu % 64 & 1);
}

static int compare_types(const void *left, const void *right)
{
	const struct takt_pmu *a = left;
	const struct takt_pmu *b = right;
	return (a->type > b->type) - (a->type < b->type);
}

size_t takt_core_pmus(const char *sysfs, struct takt_pmu pmus[TAKT_MAX_CORE_PMUS])
{
	/* This spares a walk over the hundreds of PMUs that a server has. */
	if (takt_pmu_load(sysfs, "cpu", pmus))
		return 1;
	struct takt_names names = takt_pmu_names(sysfs);
	size_t count = 0;
	for (size_t i = 0; i < names.count && count < TAKT_MAX_CORE_PMUS; i++)
		if (takt_pmu_load(sysfs, takt_names_at(&names, i), &pmus[count]))
			count += pmus[count].is_core;
	takt_names_free(&names);
	qsort(pmus, count, sizeof(*pmus), compare_types);
	return count;
}

static int is_listed(const struct dirent *entry)
{
	static const char *const suffixes[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };
	const char *dot = strrchr(entry->d_name, '.');
	for (size_t i = 0; dot && i < sizeof(suffixes) / sizeof(*suffixes); i++)
		if (strcmp(dot, suffixes[i]) == 0)
			return false;
	return entry->d_name[0] != '.';
}

struct takt_names takt_pmu_files(const char *sysfs, const char *pmu, const char *folder)
{
	char path[PATH_MAX];
	make_path(path, sysfs, pmu, folder, "");
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_listed, versionsort);
	return (struct takt_names){ entries, count < 0 ? 0 : count };
}

struct takt_names takt_pmu_names(const char *sysfs)
{
	return takt_pmu_files(sysfs, "", "");
}

const char *takt_names_at(const struct takt_names *names, size_t index)
{
	return names->entries[index]->d_name;
}

const char *takt_names_find(const struct takt_names *names, const char *name)
{
	const char *found = NULL;
	for (size_t i = 0; i < names->count; i++) {
		const char *known = takt_names_at(names, i);
		if ((found ? strcmp(known, name) : strcasecmp(known, name)) == 0)
			found = known;
	}
	return found;
}

void takt_names_free(struct takt_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->entries[i]);
	free((void *)names->entries);
	*names = (struct takt_names){ 0 };
}
