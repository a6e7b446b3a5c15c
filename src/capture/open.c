#include "capture/open.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/refusal.h"

void opener_init(struct opener *opener, const char *sysfs, struct warnings *warnings)
{
	opener->warnings = warnings;
	opener->core_count = takt_core_pmus(sysfs, opener->cores);
}

static const struct takt_pmu *kind_of_core(const struct opener *opener, int cpu)
{
	for (size_t i = 0; opener->core_count > 1 && i < opener->core_count; i++)
		if (takt_pmu_has_cpu(&opener->cores[i], cpu))
			return &opener->cores[i];
	return NULL;
}

struct perf_event_attr opener_attr_for_cpu(const struct opener *opener, struct perf_event_attr attr,
					   int cpu)
{
	const struct takt_pmu *pmu = kind_of_core(opener, cpu);
	if (pmu)
		takt_event_address_to_core(&attr, pmu->type);
	return attr;
}

static int open_exactly(struct perf_event_attr attr, struct event_place place)
{
	long fd = syscall(SYS_perf_event_open, &attr, place.tid, place.cpu, place.group_fd,
			  PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : (int)fd;
}

static int open_on_core(const struct opener *opener, struct perf_event_attr attr,
			struct event_place place)
{
	struct perf_event_attr addressed = opener_attr_for_cpu(opener, attr, place.cpu);
	int fd = open_exactly(addressed, place);
	/* Older arm64 kernels take no PMU in `config`, and find it by the CPU. */
	return fd == -ENOENT && addressed.config != attr.config ? open_exactly(attr, place) : fd;
}

static bool kernel_rejects(struct perf_event_attr probe)
{
	probe.size = sizeof(probe);
	probe.type = PERF_TYPE_SOFTWARE;
	probe.config = PERF_COUNT_SW_DUMMY;
	probe.disabled = probe.exclude_kernel = 1;
	AUTO_CLOSE int fd = open_exactly(probe, (struct event_place){ 0, -1, -1 });
	return fd == -EINVAL;
}

/* EINVAL does not say what was wrong, so each feature is tried on its own. */
static bool drop_unknown_feature(struct perf_event_attr *attr)
{
	if ((attr->read_format & PERF_FORMAT_LOST) &&
	    kernel_rejects((struct perf_event_attr){ .read_format = PERF_FORMAT_LOST }))
		attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST; /* before Linux 6.0 */
	else if (attr->build_id && kernel_rejects((struct perf_event_attr){ .build_id = 1 }))
		attr->build_id = 0; /* before 5.12 */
	else if (attr->inherit_thread &&
		 kernel_rejects((struct perf_event_attr){ .inherit = 1, .inherit_thread = 1 }))
		attr->inherit_thread = 0; /* before 5.13 */
	else
		return false;
	return true;
}

static int open_as_precisely_as_possible(const struct opener *opener, struct takt_event *event,
					 struct event_place place)
{
	for (struct perf_event_attr attr = event->attr;; attr.precise_ip--) {
		struct perf_event_attr tried = attr;
		int fd = open_on_core(opener, tried, place);
		/* Some PMUs cannot leave guests out, and others insist on it. */
		if (takt_refusal_is_lack(-fd) && takt_event_needs_pmu(&attr) &&
		    !event->names_guest) {
			tried.exclude_guest = !tried.exclude_guest;
			fd = open_on_core(opener, tried, place);
		}
		if (fd >= 0)
			event->attr = tried;
		/* AMD's precise sampling may also be denied to one who may sample imprecisely. */
		if (fd >= 0 || !event->most_precise || !attr.precise_ip ||
		    (fd == -EACCES && !attr.exclude_kernel))
			return fd;
	}
}

static void note_user_space_only(const struct opener *opener, struct takt_event *event)
{
	/* A clock that only counts leaves nothing out. */
	if (takt_event_is_clock(&event->attr) && !event->attr.sample_period)
		return;
	warn_of_user_space_only(opener->warnings);
	takt_event_show_modifiers(event, "u");
}

int opener_open(struct opener *opener, struct takt_event *event, struct event_place place,
		bool first)
{
	struct perf_event_attr *attr = &event->attr;
	if (first && event->most_precise)
		attr->precise_ip = takt_event_needs_pmu(attr) ? 3 : 0;
	bool left_kernel_out = false;
	for (;;) {
		/* Newer kernels deny call chains to an ordinary user unless this is set too. */
		attr->exclude_callchain_kernel =
			attr->exclude_kernel && (attr->sample_type & PERF_SAMPLE_CALLCHAIN);
		int fd = open_as_precisely_as_possible(opener, event, place);
		if (fd >= 0 && left_kernel_out)
			note_user_space_only(opener, event);
		if (fd >= 0)
			return fd;
		if ((fd == -EACCES || fd == -EPERM) && first && !attr->exclude_kernel &&
		    !event->names_privilege && !takt_event_only_in_kernel(attr)) {
			attr->exclude_kernel = attr->exclude_hv = 1;
			left_kernel_out = true;
		} else if (fd != -EINVAL || !drop_unknown_feature(attr)) {
			return fd;
		}
	}
}
