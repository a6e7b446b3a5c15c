/* Trials of libtakt, of the CPU, and of the files that takt needs. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "binary/cache.h"
#include "binary/kallsyms.h"
#include "capture/probes.h"
#include "capture/refusal.h"
#include "lib/clock.h"
#include "lib/model.h"

enum {
	THREADS_OF_A_LARGE_PROGRAM = 256,
	SPINS = 100000,
};

/* libtakt's texts are one line: a sentence with the cause, and perhaps more with the fix. */
static void conclude_from_sentences(struct finding *out, bool works, const char *text)
{
	AUTO_FREE char *lines = xstrdup(text);
	char *stop = strstr(lines, ". ");
	if (stop)
		stop[1] = '\n';
	conclude(out, works ? VERDICT_WORKS : VERDICT_LIMITED, "%s", lines);
}

void probe_kernel_symbols(struct finding *out)
{
	if (kallsyms_shows_addresses())
		conclude(out, VERDICT_WORKS, "/proc/kallsyms shows addresses");
	else if (access("/proc/kallsyms", F_OK) != 0)
		conclude(out, VERDICT_FAILS,
			 "there is no /proc/kallsyms\nGive reports the kernel's image: --vmlinux");
	else
		conclude(out, VERDICT_FAILS, KALLSYMS_HIDDEN);
}

static struct error *count_some_work(struct takt_counters **counters)
{
	uint64_t before = 0;
	uint64_t after = 0;
	if (takt_counters_open(counters, "instructions:u", NULL) != 0 ||
	    takt_counters_read(*counters, &before) != 0)
		return error_new("%s", takt_last_error());
	for (volatile int spin = 0; spin < SPINS; spin++)
		continue;
	if (takt_counters_read(*counters, &after) != 0)
		return error_new("%s", takt_last_error());
	return after > before ? NULL : error_new("a counter opens, but counts nothing");
}

void probe_counters(struct finding *out)
{
	struct takt_counters *counters = NULL;
	struct takt_pmu cores[TAKT_MAX_CORE_PMUS];
	struct error *error = count_some_work(&counters);
	takt_counters_close(counters);
	/* Whatever the kernel said, no permission would help then. */
	if (error && !takt_core_pmus(NULL, cores)) {
		error_free(error);
		error = error_new(TAKT_NO_PMU "\nA virtual machine gets them from its host. "
					      "In QEMU: -cpu host,pmu=on");
	}
	if (!conclude_on_error(out, VERDICT_FAILS, error))
		conclude(out, VERDICT_WORKS, "counted instructions");
}

void probe_user_reads(struct finding *out)
{
	struct takt_counters *counters = NULL;
	if (!conclude_on_error(out, VERDICT_FAILS, count_some_work(&counters))) {
		int way = takt_counters_way(counters);
		conclude_from_sentences(out, way == TAKT_COUNTERS_REGISTER,
					takt_counters_way_text(way));
	}
	takt_counters_close(counters);
}

void probe_cpu_model(struct finding *out)
{
	struct takt_pmu cores[TAKT_MAX_CORE_PMUS];
	size_t count = takt_core_pmus(NULL, cores);
	AUTO(buffer_free) struct buffer text = { 0 };
	bool all_known = true;
	for (size_t i = 0; i < MAX(count, 1); i++) {
		const struct takt_pmu *pmu = count ? &cores[i] : NULL;
		const struct takt_model *model = takt_running_model(pmu);
		struct takt_cpu_id id = takt_running_cpu(pmu);
		buffer_add_text(&text, i ? ", " : "");
		if (model)
			buffer_format(&text, "%s (%s)", model->title, model->name);
		else
			buffer_format(&text, "unknown to takt (family %#x, model %#x)", id.family,
				      id.model);
		all_known &= model != NULL;
	}
	if (!all_known)
		buffer_add_text(&text, "\nGeneric and sysfs events need no model. See: takt list");
	conclude(out, all_known ? VERDICT_WORKS : VERDICT_LIMITED, "%s", buffer_string(&text));
}

void probe_fast_clock(struct finding *out)
{
	takt_clock_watch_now();
	enum takt_clock_state state = takt_thread_clock_state();
	conclude_from_sentences(out, state == TAKT_CLOCK_FAST, takt_clock_state_text(state));
}

void probe_descriptors(struct finding *out)
{
	/* A recording raises the limit in the same way. */
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	getrlimit(RLIMIT_NOFILE, &limit);
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	AUTO_CLOSE int any = open("/", O_PATH | O_CLOEXEC);
	AUTO_CLOSE int high = fcntl(any, F_DUPFD_CLOEXEC, cpus * THREADS_OF_A_LARGE_PROGRAM);
	const struct takt_event wanted = { .name = "events for hundreds of threads" };
	if (high < 0)
		conclude_on_error(out, VERDICT_LIMITED, explain_open_failure(&wanted, 0, EMFILE));
	else
		conclude(out, VERDICT_WORKS, "up to %llu", (unsigned long long)limit.rlim_cur);
}

void probe_cache(struct finding *out)
{
	AUTO_FREE char *path = NULL;
	if (!conclude_on_error(out, VERDICT_FAILS, cache_check(&path)))
		conclude(out, VERDICT_WORKS, "%s", path);
}
