#include "capture/doctor.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "capture/probes.h"
#include "lib/refusal.h"

enum {
	PATIENCE_SECONDS = 20
};

static const struct trial {
	const char *name, *title;
	probe *run;
	enum check needs; /* an earlier check that must not have failed, or CHECK_COUNT */
} trials[CHECK_COUNT] = {
	{ "sampling", "sampling your programs", probe_sampling, CHECK_COUNT },
	{ "kernel_sampling", "sampling the kernel", probe_kernel_sampling, CHECK_SAMPLING },
	{ "system_sampling", "sampling the system", probe_system_sampling, CHECK_SAMPLING },
	{ "kernel_symbols", "kernel symbols", probe_kernel_symbols, CHECK_COUNT },
	{ "counters", "hardware counters", probe_counters, CHECK_COUNT },
	{ "cpu_model", "CPU model", probe_cpu_model, CHECK_COUNT },
	{ "user_reads", "user-space reads", probe_user_reads, CHECK_COUNTERS },
	{ "fast_clock", "fast clock", probe_fast_clock, CHECK_COUNT },
	{ "tracepoints", "tracepoints", probe_tracepoints, CHECK_SAMPLING },
	{ "locked_memory", "locked memory", probe_locked_memory, CHECK_SAMPLING },
	{ "descriptors", "descriptors", probe_descriptors, CHECK_COUNT },
	{ "sample_rate", "sample rate", probe_sample_rate, CHECK_SAMPLING },
	{ "stack_depth", "stack depth", probe_stack_depth, CHECK_SAMPLING },
	{ "cache", "cache folder", probe_cache, CHECK_COUNT },
};

void conclude(struct finding *out, enum verdict verdict, const char *format, ...)
{
	AUTO(buffer_free) struct buffer message = { 0 };
	BUFFER_FORMAT_ARGUMENTS(&message, format);
	const char *text = buffer_string(&message);
	const char *end = strchrnul(text, '\n');
	out->verdict = verdict;
	snprintf(out->detail, sizeof(out->detail), "%.*s", (int)(end - text), text);
	snprintf(out->fix, sizeof(out->fix), "%s", *end ? end + 1 : "");
}

bool conclude_on_error(struct finding *out, enum verdict verdict, struct error *error)
{
	if (!error)
		return false;
	conclude(out, verdict, "%s", error->message);
	error_free(error);
	return true;
}

static void explain_death(struct finding *out, int status)
{
	if (WIFEXITED(status))
		conclude(out, VERDICT_UNTESTED, "the trial ended with status %d",
			 WEXITSTATUS(status));
	else if (WTERMSIG(status) == SIGSYS)
		conclude(out, VERDICT_FAILS,
			 "a seccomp filter kills the program that tries it\n"
			 "Allow perf_event_open. Under systemd: SystemCallFilter=perf_event_open\n"
			 "%s",
			 TAKT_CONTAINER_HINT);
	else
		conclude(out, VERDICT_UNTESTED, "the trial was ended by a signal: %s",
			 strsignal(WTERMSIG(status)));
}

/* In a child, so that a seccomp filter that kills takes only that. `shared` is seen by both. */
static void run_apart(probe *run, struct finding *shared)
{
	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0); /* a kill leaves no core file */
		alarm(PATIENCE_SECONDS);
		run(shared);
		_exit(0);
	}
	int status = 0;
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		conclude_on_error(shared, VERDICT_UNTESTED, error_errno("cannot start a process"));
	else if (status)
		explain_death(shared, status);
}

void doctor_examine(struct checkup *out)
{
	struct finding *findings =
		mmap(NULL, sizeof(*out), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (findings == MAP_FAILED)
		out_of_memory();
	/* If the signal is ignored, a child leaves no status. */
	sighandler_t old_handler = signal(SIGCHLD, SIG_DFL);
	for (enum check check = 0; check < CHECK_COUNT; check++) {
		const struct trial *trial = &trials[check];
		findings[check] = (struct finding){ trial->name, trial->title };
		if (trial->needs < check && findings[trial->needs].verdict == VERDICT_FAILS)
			conclude(&findings[check], VERDICT_UNTESTED, "needs %s",
				 trials[trial->needs].title);
		else
			run_apart(trial->run, &findings[check]);
	}
	signal(SIGCHLD, old_handler);
	memcpy(out->findings, findings, sizeof(*out));
	munmap(findings, sizeof(*out));
}
