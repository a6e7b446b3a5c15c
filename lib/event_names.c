#include "lib/event_names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

const struct takt_named_event takt_named_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Cycles of the core's clock" },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions completed" },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES),
	  "Cache accesses, usually to the last level" },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES), "Cache misses, usually in the last level" },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches completed" },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Mispredicted branches" },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Cycles of the bus clock" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "Stalls in the front end" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "Stalls in the back end" },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles at a fixed reference frequency" },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Time on a CPU, by a timer" },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK), "Time that the task ran" },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES),
	  "Switches from one task to another" },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves to another CPU" },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults that needed no I/O" },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that needed I/O" },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS),
	  "Unaligned accesses that the kernel fixed" },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS),
	  "Instructions that the kernel emulated" },
	{ "dummy", NULL, SOFTWARE(DUMMY), "Counts nothing" },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT), "Output of BPF programs" },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES),
	  "Switches to a task of another cgroup" },
	{ 0 },
};

/* Each row holds the spellings of one value, in the order of the kernel's enum. */
typedef const char *const spellings[5];

static spellings caches[] = {
	{ "L1-dcache", "l1-data", "l1-d", "l1d" },
	{ "L1-icache", "l1-instruction", "l1-i", "l1i" },
	{ "LLC" },
	{ "dTLB", "d-tlb", "data-tlb" },
	{ "iTLB", "i-tlb", "instruction-tlb" },
	{ "branch", "bpu", "btb" },
	{ "node" },
	{ 0 },
};
static spellings operations[] = {
	{ "loads", "load", "read" },
	{ "stores", "store", "write" },
	{ "prefetches", "prefetch" },
	{ 0 },
};
static spellings results[] = {
	{ "refs", "reference", "ops", "access" },
	{ "misses", "miss" },
	{ 0 },
};

/* Steps over one word of `rows` and the dash after it. Returns its row, or -1. */
static int take_word(const char **text, const spellings *rows)
{
	for (int row = 0; rows[row][0]; row++) {
		for (const char *const *word = rows[row]; *word; word++) {
			size_t length = strlen(*word);
			if (strncasecmp(*text, *word, length) != 0)
				continue;
			const char *rest = *text + length;
			if (!*rest || (*rest == '-' && rest[1])) {
				*text = rest + (*rest == '-');
				return row;
			}
		}
	}
	return -1;
}

static bool lookup_cache(const char *name, struct perf_event_attr *attr)
{
	int cache = take_word(&name, caches);
	int operation = take_word(&name, operations);
	int result = take_word(&name, results);
	if (cache < 0 || *name)
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config = cache | MAX(operation, 0) << 8 | MAX(result, 0) << 16;
	return true;
}

static bool lookup_raw(const char *name, struct perf_event_attr *attr)
{
	if (name[0] != 'r' && name[0] != 'R')
		return false;
	const char *digits = name + (strncasecmp(name, "r0x", 3) == 0 ? 3 : 1);
	size_t count = strspn(digits, "0123456789abcdefABCDEF");
	if (!count || count > 16 || digits[count])
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(digits, NULL, 16);
	return true;
}

bool takt_event_lookup(const char *name, struct perf_event_attr *attr)
{
	for (const struct takt_named_event *known = takt_named_events; known->name; known++) {
		if (strcasecmp(name, known->name) == 0 ||
		    (known->alias && strcasecmp(name, known->alias) == 0)) {
			attr->type = known->type;
			attr->config = known->config;
			return true;
		}
	}
	return lookup_cache(name, attr) || lookup_raw(name, attr);
}

enum {
	LONGEST_KNOWN_NAME = 64,
	MOST_SLIPS = 2
};

static size_t edit_distance(const char *typed, const char *known)
{
	size_t row[LONGEST_KNOWN_NAME + 1];
	size_t length = strnlen(known, LONGEST_KNOWN_NAME);
	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *typed; typed++) {
		size_t diagonal = row[0]++;
		for (size_t i = 1; i <= length; i++) {
			size_t replaced = diagonal + (tolower((unsigned char)*typed) !=
						      tolower((unsigned char)known[i - 1]));
			diagonal = row[i];
			row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}

struct takt_guess takt_guess_start(const char *typed)
{
	return (struct takt_guess){ typed, MIN(MOST_SLIPS, strlen(typed) / 2) + 1, "" };
}

void takt_guess_consider(struct takt_guess *guess, const char *known)
{
	size_t slips = edit_distance(guess->typed, known);
	if (slips >= guess->slips)
		return;
	guess->slips = slips;
	snprintf(guess->hint, sizeof(guess->hint), "\nDid you mean %.64s?", known);
}

void takt_guess_generic(struct takt_guess *guess)
{
	for (const struct takt_named_event *known = takt_named_events; known->name; known++) {
		takt_guess_consider(guess, known->name);
		if (known->alias)
			takt_guess_consider(guess, known->alias);
	}
	for (const spellings *cache = caches; **cache; cache++) {
		for (const spellings *operation = operations; **operation; operation++) {
			char name[LONGEST_KNOWN_NAME];
			snprintf(name, sizeof(name), "%s-%s", **cache, **operation);
			takt_guess_consider(guess, name);
			snprintf(name, sizeof(name), "%s-%s-misses", **cache, (*operation)[1]);
			takt_guess_consider(guess, name);
		}
	}
}
