#include "lib/counters_plan.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/arch.h"
#include "lib/counters_error.h"
#include "lib/pmu.h"
#include "lib/refusal.h"

enum {
	INTEL_SLOTS = 0x0400,
	INTEL_FIRST_FRACTION = 0x8000,
	INTEL_FRACTION_BITS = 0x0700
};

/* A member, with what decides its place. */
struct candidate {
	struct counters_member member;
	uint32_t pmu;
	size_t turn; /* members share a group if they share this and the PMU */
	enum {
		RANK_SLOTS,
		RANK_CORE,
		RANK_OTHER
	} rank;
};

struct arrangement {
	struct counters_plan *plan;
	const struct counters_cpu *cpu;
	struct candidate *items;
	size_t count;
};

static bool is_core(const struct counters_cpu *cpu, const struct perf_event_attr *attr)
{
	for (size_t i = 0; i < cpu->kind_count; i++)
		if (attr->type == cpu->kinds[i])
			return true;
	return takt_event_is_generic(attr) || attr->type == PERF_TYPE_RAW;
}

static bool is_fraction(const struct counters_cpu *cpu, const struct perf_event_attr *attr)
{
	return cpu->has_slots && attr->type == PERF_TYPE_RAW &&
	       (attr->config & ~(uint64_t)INTEL_FRACTION_BITS) == INTEL_FIRST_FRACTION;
}

static bool is_slots(const struct counters_cpu *cpu, const struct perf_event_attr *attr)
{
	return cpu->has_slots && attr->type == PERF_TYPE_RAW && attr->config == INTEL_SLOTS;
}

static void add(struct arrangement *all, size_t event, struct perf_event_attr attr)
{
	const struct counters_plan *plan = all->plan;
	bool core = is_core(all->cpu, &attr);
	struct candidate *added = &all->items[all->count++];
	*added = (struct candidate){
		.member = { .attr = attr, .event = event, .is_core = core },
		.pmu = takt_event_is_generic(&attr) ? attr.config >> PERF_PMU_TYPE_SHIFT
						    : attr.type,
		.turn = plan->is_multiplexed ? plan->events[event].leader : 0,
		.rank = core ? RANK_CORE : RANK_OTHER,
	};
	/* A software event in a hardware group would stop on the other kind of core. */
	if (!plan->is_hybrid && (core || !takt_event_needs_pmu(&attr)))
		added->pmu = PERF_TYPE_RAW;
	else if (!takt_event_needs_pmu(&attr))
		added->pmu = PERF_TYPE_SOFTWARE;
	if (is_slots(all->cpu, &attr))
		added->rank = RANK_SLOTS;
	if (is_slots(all->cpu, &attr) || is_fraction(all->cpu, &attr))
		added->turn = 0;
}

static void add_for_each_kind(struct arrangement *all, size_t event)
{
	for (size_t i = 0; i < all->cpu->kind_count; i++) {
		struct perf_event_attr attr = all->plan->events[event].attr;
		takt_event_address_to_core(&attr, all->cpu->kinds[i]);
		add(all, event, attr);
	}
}

/* The kernel takes top-down fractions only in a group that `slots` leads. */
static void lead_fractions(struct arrangement *all)
{
	const struct counters_member *fraction = NULL;
	bool has_slots = false;
	for (size_t i = 0; i < all->count; i++) {
		if (is_fraction(all->cpu, &all->items[i].member.attr))
			fraction = &all->items[i].member;
		has_slots |= all->items[i].rank == RANK_SLOTS;
	}
	if (!fraction)
		return;
	all->plan->way = TAKT_COUNTERS_TOP_DOWN;
	if (has_slots)
		return;
	struct perf_event_attr slots = fraction->attr;
	slots.config = INTEL_SLOTS;
	add(all, fraction->event, slots);
	all->items[all->count - 1].member.is_hidden = true;
}

static int compare_groups(const struct candidate *a, const struct candidate *b)
{
	if (a->pmu != b->pmu)
		return a->pmu < b->pmu ? -1 : 1;
	return (a->turn > b->turn) - (a->turn < b->turn);
}

static int compare_places(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;
	int order = compare_groups(a, b);
	if (!order)
		order = (int)a->rank - (int)b->rank;
	return order ? order : (int)a->member.event - (int)b->member.event;
}

static void form_groups(struct arrangement *all)
{
	struct counters_plan *plan = all->plan;
	qsort(all->items, all->count, sizeof(*all->items), compare_places);
	size_t leader = 0;
	for (size_t i = 0; i < all->count; i++) {
		if (compare_groups(&all->items[leader], &all->items[i]))
			leader = i;
		plan->members[i] = all->items[i].member;
		plan->members[i].leader = leader;
		if (!plan->members[i].is_core)
			plan->way = TAKT_COUNTERS_NOT_IN_CORE;
	}
	plan->member_count = all->count;
}

int takt_plan_arrange(struct counters_plan *plan, const struct counters_cpu *cpu)
{
	plan->is_hybrid = cpu->kind_count > 1;
	plan->way = ARCH_HAS_COUNTERS ? TAKT_COUNTERS_REGISTER : TAKT_COUNTERS_ARCHITECTURE;
	size_t most = plan->event_count * (plan->is_hybrid ? cpu->kind_count : 1) + 1;
	plan->members = calloc(most, sizeof(*plan->members));
	struct arrangement all = { plan, cpu, calloc(most, sizeof(*all.items)), 0 };
	if (!plan->members || !all.items) {
		free(all.items);
		return takt_fail_for_memory();
	}
	size_t values = 0;
	for (size_t i = 0; i < plan->event_count; i++) {
		if (!plan->events[i].continues)
			memmove(&plan->events[values++], &plan->events[i], sizeof(*plan->events));
		if (plan->is_hybrid && takt_event_is_for_any_core(&plan->events[i]))
			add_for_each_kind(&all, values - 1);
		else
			add(&all, values - 1, plan->events[i].attr);
	}
	plan->event_count = values;
	lead_fractions(&all);
	form_groups(&all);
	free(all.items);
	return 0;
}

static int open_event(struct perf_event_attr attr, bool is_pinned, int leader_fd)
{
	attr.size = sizeof(attr);
	attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED |
			   PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.inherit = 0;
	attr.precise_ip = 0;
	attr.sample_period = 0;
	attr.freq = 0;
	attr.disabled = leader_fd < 0;
	attr.pinned = is_pinned && leader_fd < 0;
	/* Otherwise arm64 leaves a disabled leader out when it checks that a group fits. */
	attr.enable_on_exec = attr.disabled;
	long fd = syscall(SYS_perf_event_open, &attr, 0, -1, leader_fd, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : (int)fd;
}

static int refuse(const struct takt_event *event, int code)
{
	struct takt_refusal refusal = takt_explain_refusal(event, 0, code);
	return takt_fail(code, "%s", refusal.text);
}

int takt_plan_open(const struct counters_plan *plan, size_t member, int leader_fd)
{
	const struct counters_member *opened = &plan->members[member];
	const struct takt_event *event = &plan->events[opened->event];
	int fd = open_event(opened->attr, !plan->is_multiplexed, leader_fd);
	if (fd >= 0)
		return fd;
	if (leader_fd >= 0 && fd == -E2BIG)
		return takt_fail(ENOSPC,
				 "%s makes too many events for the kernel to read together\n"
				 "Name %zu at most, with all that wildcards match.",
				 event->name, member - opened->leader);
	/* It has been opened on its own before. */
	if (leader_fd >= 0 && takt_event_needs_pmu(&opened->attr) &&
	    (fd == -EINVAL || fd == -ENOSPC))
		return takt_fail(ENOSPC,
				 "%s does not fit on this CPU's counters beside the %zu before it\n"
				 "Name fewer events, or let them take turns, outside braces, with "
				 "TAKT_COUNTERS_MULTIPLEX.",
				 event->name, member - opened->leader);
	return refuse(event, -fd);
}

static int try_alone(const struct perf_event_attr *attr)
{
	int fd = open_event(*attr, false, -1);
	if (fd >= 0)
		close(fd);
	return fd < 0 ? fd : 0;
}

/* Keeps the first form that opens: cores differ in wide counters, and in leaving guests out. */
static int try_forms(struct counters_member *member, const struct takt_event *event, bool direct)
{
	const uint64_t wishes[] = { ARCH_CONFIG1_USER | ARCH_CONFIG1_LONG, ARCH_CONFIG1_USER, 0 };
	int result = 0;
	for (size_t wish = direct && ARCH_CONFIG1_USER ? 0 : 2; wish < 3; wish++) {
		struct perf_event_attr attr = member->attr;
		attr.config1 |= wishes[wish];
		result = try_alone(&attr);
		if ((result == -EINVAL || result == -EOPNOTSUPP) && !event->names_guest) {
			attr.exclude_guest = !attr.exclude_guest;
			result = try_alone(&attr) ? result : 0;
		}
		if (!result)
			member->attr = attr;
		if (result != -EINVAL && result != -EOPNOTSUPP)
			break;
	}
	return result;
}

static void note_user_only(struct counters_plan *plan, struct takt_event *event)
{
	if (event->attr.exclude_kernel || takt_event_is_clock(&event->attr))
		return;
	event->attr.exclude_kernel = 1;
	plan->is_user_only = true;
	takt_event_show_modifiers(event, "u");
}

static int settle(struct counters_plan *plan, struct counters_member *member)
{
	struct takt_event *event = &plan->events[member->event];
	bool direct = plan->way == TAKT_COUNTERS_REGISTER;
	/* It has one form only, and closing a trial would wait for an RCU grace period. */
	if (member->attr.type == PERF_TYPE_TRACEPOINT)
		return 0;
	int result = try_forms(member, event, direct);
	if ((result == -EACCES || result == -EPERM) && !event->names_privilege &&
	    !takt_event_only_in_kernel(&event->attr)) {
		member->attr.exclude_kernel = member->attr.exclude_hv = 1;
		int retried = try_forms(member, event, direct);
		if (!retried)
			note_user_only(plan, event);
		/* Some PMUs cannot leave the kernel out, and then permission is what is missing. */
		if (member->is_core || (retried != -EINVAL && retried != -EOPNOTSUPP))
			result = retried;
	}
	if (result == -ENOENT && plan->is_hybrid && takt_event_is_for_any_core(event))
		return takt_fail(ENOENT,
				 "the kernel cannot count %s on every kind of core in this CPU\n"
				 "To count on one kind, name its PMU, as in cpu_core/EVENT/.",
				 event->name);
	return result ? refuse(event, -result) : 0;
}

static int settle_all(struct counters_plan *plan, const struct counters_cpu *cpu)
{
	for (size_t i = 0; i < plan->member_count; i++) {
		struct counters_member *member = &plan->members[i];
		const struct perf_event_attr *leader = &plan->members[member->leader].attr;
		if (is_fraction(cpu, &member->attr) && is_slots(cpu, leader)) {
			/* It cannot be opened alone, and counts where its leader does. */
			uint64_t config = member->attr.config;
			member->attr = *leader;
			member->attr.config = config;
			if (leader->exclude_kernel && !plan->events[member->event].names_privilege)
				note_user_only(plan, &plan->events[member->event]);
			continue;
		}
		int result = settle(plan, member);
		if (result)
			return result;
	}
	return 0;
}

static int check_events(const struct takt_event *events, size_t count)
{
	for (const struct takt_event *event = events; event < events + count; event++) {
		if (event->has_cpumask)
			return takt_fail(EINVAL,
					 "%s counts a whole chip or device, not a thread\n"
					 "Name an event of the cores, or a software event.",
					 event->name);
		if (takt_event_reads_zero(event))
			return takt_fail(EINVAL,
					 "%s would always read 0: it happens only in the kernel\n"
					 "Name it without the modifier.",
					 event->name);
	}
	return 0;
}

/* Makes one event of the `count` that a name matched. */
static int join_matches(struct takt_event *first, size_t count, const char *typed,
			size_t kind_count)
{
	int length = (int)first->typed_length;
	size_t on_cores = 0;
	for (size_t i = 0; i < count; i++) {
		first[i].continues = i > 0;
		on_cores += first[i].on_core_pmu;
	}
	if (count > 1 && first->pmu[0] && on_cores < count)
		return takt_fail(EINVAL, "%.*s is on several PMUs\nName one, as in %s.", length,
				 typed, first->name);
	if (on_cores && on_cores < kind_count &&
	    strncasecmp(typed, first->pmu, strlen(first->pmu)) != 0)
		return takt_fail(ENOENT,
				 "some kinds of core in this CPU cannot count %.*s\n"
				 "To count on one kind, name its PMU, as in %s/EVENT/.",
				 length, typed, first->pmu);
	if (count > 1 && !first->has_own_name)
		snprintf(first->name, sizeof(first->name), "%.*s", length, typed);
	return 0;
}

int takt_plan_join(struct counters_plan *plan, const char *text, size_t kind_count)
{
	struct takt_event *end = plan->events + plan->event_count;
	int result = 0;
	for (struct takt_event *first = plan->events, *next; !result && first < end; first = next) {
		first->continues = false;
		next = first + 1;
		if (!text)
			continue;
		while (next < end && next->typed_at == first->typed_at)
			next++;
		result = join_matches(first, next - first, text + first->typed_at, kind_count);
	}
	return result;
}

int takt_plan_make(struct counters_plan *plan, const struct takt_event *events, size_t count,
		   const char *text, bool is_multiplexed)
{
	*plan = (struct counters_plan){ .event_count = count, .is_multiplexed = is_multiplexed };
	if (!count || count > TAKT_MAX_EVENTS)
		return takt_fail(EINVAL, "a set takes from 1 to %d events", TAKT_MAX_EVENTS);
	plan->events = calloc(count, sizeof(*events));
	if (!plan->events)
		return takt_fail_for_memory();
	memcpy(plan->events, events, count * sizeof(*events));

	struct takt_pmu pmus[TAKT_MAX_CORE_PMUS];
	uint32_t kinds[TAKT_MAX_CORE_PMUS];
	struct counters_cpu cpu = { kinds, takt_core_pmus(NULL, pmus), arch_has_slots() };
	for (size_t i = 0; i < cpu.kind_count; i++)
		kinds[i] = pmus[i].type;
	int result = check_events(events, count);
	if (!result)
		result = takt_plan_join(plan, text, cpu.kind_count);
	if (!result)
		result = takt_plan_arrange(plan, &cpu);
	return result ? result : settle_all(plan, &cpu);
}

void takt_plan_free(struct counters_plan *plan)
{
	free(plan->events);
	free(plan->members);
}
