#include "capture/launch.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/monotonic.h"

enum {
	GRACE_MS = 1000,
	EXIT_NOT_RUN = 127
};

static struct error *take_over(struct launch *launch)
{
	/* With SIGPIPE and SIGXFSZ blocked, a write fails with an error that can be explained. */
	static const int heard[] = { SIGINT, SIGTERM, SIGCHLD, SIGPIPE, SIGXFSZ };
	sigset_t mask;
	sigemptyset(&mask);
	for (size_t i = 0; i < COUNT_OF(heard); i++)
		sigaddset(&mask, heard[i]);
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
		sigaddset(&mask, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &mask, &launch->old_mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &launch->old_child_action);

	getrlimit(RLIMIT_NOFILE, &launch->old_descriptor_limit);
	rlim_t most = launch->old_descriptor_limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ most, most });

	launch->signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
	return launch->signals < 0 ? error_errno("cannot listen for signals") : NULL;
}

static void give_back(const struct launch *launch)
{
	setrlimit(RLIMIT_NOFILE, &launch->old_descriptor_limit);
	sigaction(SIGCHLD, &launch->old_child_action, NULL);
	pthread_sigmask(SIG_SETMASK, &launch->old_mask, NULL);
}

static _Noreturn void run_child(const struct launch *launch, int gate, char **argv)
{
	/* If takt is killed outright, its program ends as it would on any other stop. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	char go;
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
		give_back(launch);
		execvp(argv[0], argv);
		int code = errno;
		send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(EXIT_NOT_RUN);
}

struct error *launch_prepare(struct launch *launch, char **argv, bool stdout_to_stderr)
{
	*launch = (struct launch){ .is_prepared = true, .program = argv[0], .gate = -1 };
	TRY(take_over(launch));
	if (!argv[0])
		return NULL;
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno("cannot start %s", argv[0]);
	AUTO_CLOSE int child_end = ends[1];
	launch->gate = ends[0];
	pid_t pid = fork();
	if (pid < 0)
		return error_errno("cannot start %s", argv[0]);
	if (pid == 0) {
		close(ends[0]);
		if (stdout_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		run_child(launch, child_end, argv);
	}
	launch->pid = pid;
	return NULL;
}

struct error *launch_start(struct launch *launch)
{
	if (!launch->pid)
		return NULL;
	int code = 0;
	if (send(launch->gate, "", 1, MSG_NOSIGNAL) != 1 ||
	    TEMP_FAILURE_RETRY(read(launch->gate, &code, sizeof(code))) < 0)
		code = errno;
	if (code) {
		errno = code;
		return error_errno("cannot run %s", launch->program);
	}
	close_descriptor_at(&launch->gate);
	return NULL;
}

static int shell_status(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void reap(struct launch *launch, int flags)
{
	int status;
	if (!launch->pid || launch->has_ended || waitpid(launch->pid, &status, flags) <= 0)
		return;
	launch->has_ended = true;
	launch->exit_status = shell_status(status);
}

bool launch_check(struct launch *launch)
{
	struct signalfd_siginfo info;
	while (read(launch->signals, &info, sizeof(info)) == sizeof(info)) {
		int number = (int)info.ssi_signo;
		if (number != SIGINT && number != SIGTERM && number != SIGHUP)
			continue;
		/* Ctrl-C reaches the whole foreground group, and must not arrive twice. */
		bool has_it = number == SIGINT && info.ssi_code == SI_KERNEL &&
			      getpgid(launch->pid) == getpgrp();
		if (launch->pid && !launch->has_ended && !has_it && !launch->is_handed_over)
			kill(launch->pid, number);
		launch->stop_signal = number;
	}
	reap(launch, WNOHANG);
	return launch->has_ended || launch->stop_signal;
}

static void await_news(struct launch *launch, int timeout_ms)
{
	poll(&(struct pollfd){ launch->signals, POLLIN, 0 }, 1, timeout_ms);
	launch_check(launch);
}

/* First the signal that it already has, then SIGTERM, and SIGKILL if the user asks again. */
static void end_program(struct launch *launch)
{
	uint64_t deadline = monotonic_ms() + (launch->stop_signal ? GRACE_MS : 0);
	for (uint64_t now; !launch->has_ended && (now = monotonic_ms()) < deadline;)
		await_news(launch, (int)(deadline - now));
	for (int number = SIGTERM; !launch->has_ended; number = SIGKILL) {
		kill(launch->pid, number);
		launch->stop_signal = 0;
		while (!launch->has_ended && !launch->stop_signal)
			await_news(launch, -1);
	}
}

void launch_close(struct launch *launch)
{
	if (!launch->is_prepared)
		return;
	if (launch->is_handed_over) {
		close_descriptor_at(&launch->gate);
		close_descriptor_at(&launch->signals);
		return;
	}
	if (launch->gate >= 0) {
		close_descriptor_at(&launch->gate);
		reap(launch, 0);
	} else if (launch->pid) {
		end_program(launch);
	}
	launch_check(launch); /* so that no pending signal strikes once it is unblocked */
	close_descriptor_at(&launch->signals);
	give_back(launch);
}

static _Noreturn void stand_by(struct launch *launch, pid_t successor)
{
	int status = 0;
	close_descriptor_at(&launch->gate);
	while (waitpid(successor, &status, WNOHANG) == 0) {
		await_news(launch, -1);
		if (launch->has_ended || launch->stop_signal)
			kill(successor, SIGTERM);
	}
	launch_close(launch);
	if (WIFSIGNALED(status))
		raise(WTERMSIG(status));
	_exit(status ? shell_status(status) : launch->exit_status);
}

void launch_hand_over(struct launch *launch)
{
	pid_t first = getpid();
	pid_t successor = fork();
	if (successor < 0)
		return;
	if (successor)
		stand_by(launch, successor);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != first)
		_exit(EXIT_FAILURE);
	setsid();
	launch->is_handed_over = true;
}
