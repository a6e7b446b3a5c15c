/* clock_cases NAME...: runs each case in a process of its own, and prints its verdict. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "clock_check.h"

static pthread_barrier_t barrier;

static void check_reads(int reads)
{
	check_reads_of(takt_thread_cpu_ns, reads);
}

static bool is_undecided(void)
{
	enum takt_clock_state state = takt_thread_clock_state();
	return state == TAKT_CLOCK_FEW_READS || state == TAKT_CLOCK_MANY_SWITCHES;
}

/* Reads until the thread has tried to open its event. */
static enum takt_clock_state settle(void)
{
	errno = EDOM;
	for (int reads = 0; reads < PLENTY_OF_READS && is_undecided(); reads++)
		takt_thread_cpu_ns();
	CHECK(errno == EDOM);
	return takt_thread_clock_state();
}

static void become_fast(void)
{
	CHECK(settle() == TAKT_CLOCK_FAST);
	check_reads(20);
}

static void nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 30000 }, NULL);
}

static bool succeeds(pid_t child)
{
	int status;
	return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static int count_descriptors(void)
{
	int count = 0;
	for (int fd = 0; fd < 256; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static void pin_to(int cpu)
{
	cpu_set_t set;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	CHECK(sched_setaffinity(0, sizeof(set), &set) == 0);
}

/* With `meanwhile`, the threads wait for it at the barrier, twice. */
static void run_threads(int count, void *(*body)(void *), void (*meanwhile)(void))
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_barrier_init(&barrier, NULL, count + 1);
	for (int i = 0; i < count; i++)
		threads[i] = start_thread(body);
	if (meanwhile) {
		pthread_barrier_wait(&barrier);
		meanwhile();
		pthread_barrier_wait(&barrier);
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&barrier);
	free(threads);
}

static void *stay_until_counted(void)
{
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	check_reads(2);
	return NULL;
}

static void *read_busily(void *unused)
{
	become_fast();
	uint64_t last = 0;
	for (int round = 0; round < 200; round++) {
		for (int i = 0; i < 1000; i++) {
			uint64_t ns = takt_thread_cpu_ns();
			CHECK(ns >= last);
			last = ns;
		}
		check_reads(10);
		if (round % 20 == 0)
			sched_yield();
	}
	return unused;
}

static void contention(void)
{
	pin_to(sched_getcpu());
	run_threads(8, read_busily, NULL);
}

/* A pause shorter than the allowed lead would hide in it, so most leads must be far smaller. */
static void check_pauses(void (*pause_thread)(void))
{
	const int rounds = 200;
	int leads = 0;
	for (int round = 0; round < rounds; round++) {
		become_fast();
		pause_thread();
		uint64_t ns = takt_thread_cpu_ns();
		leads += ns > kernel_ns() + 5000;
		check_reads(20);
	}
	CHECK(leads < rounds / 4);
}

static void sleeping(void)
{
	check_pauses(nap);
}

static cpu_set_t allowed_cpus;

static void move_on(void)
{
	int cpu = sched_getcpu();
	do
		cpu = (cpu + 1) % CPU_SETSIZE;
	while (!CPU_ISSET(cpu, &allowed_cpus));
	pin_to(cpu);
}

static void migration(void)
{
	CHECK(sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus) == 0);
	check_pauses(move_on);
}

static pid_t clone_plainly(void)
{
	return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

static void check_descendants(pid_t (*split)(void), int generations)
{
	become_fast();
	CHECK(count_event_pages() == 1);
	if (!generations)
		return;
	pid_t child = split();
	if (child == 0) {
		CHECK(takt_thread_clock_state() == TAKT_CLOCK_FEW_READS);
		check_reads(2);
		check_descendants(split, generations - 1);
		_exit(EXIT_SUCCESS);
	}
	CHECK(succeeds(child));
	check_reads(100);
}

static void forks(void)
{
	check_descendants(fork, 2);
	check_descendants(clone_plainly, 2);
#if __GLIBC_PREREQ(2, 34)
	check_descendants(_Fork, 2);
#endif
}

static pthread_key_t late_key;

static void read_late(void *unused)
{
	(void)unused;
	check_reads(2000);
}

static void *come_and_go(void *unused)
{
	pthread_setspecific(late_key, &late_key);
	become_fast();
	return unused;
}

static void thread_exit(void)
{
	int descriptors = count_descriptors();
	pthread_key_create(&late_key, read_late);
	for (int round = 0; round < 5; round++)
		run_threads(4, come_and_go, NULL);
	CHECK(count_event_pages() == 0);
	CHECK(count_descriptors() == descriptors);
}

static atomic_int arrivals;

/* Opening 10,000 events would take seconds. */
static void *join_crowd(void *unused)
{
	(void)unused;
	check_reads(2);
	if (arrivals++ % 50 == 0)
		become_fast();
	return stay_until_counted();
}

static void check_some_are_fast(void)
{
	CHECK(count_event_pages() > 0);
}

static void crowd(void)
{
	run_threads(10000, join_crowd, check_some_are_fast);
	CHECK(count_event_pages() == 0);
}

static _Atomic uint64_t handler_ns, main_ns;

static void read_in_handler(int signal_number)
{
	(void)signal_number;
	int saved_errno = errno;
	uint64_t ns = takt_thread_cpu_ns();
	CHECK(ns >= handler_ns && ns >= main_ns);
	check_reads(1);
	handler_ns = ns;
	arrivals++;
	errno = saved_errno;
}

static void signals(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = read_in_handler }, NULL);
	struct timeval period = { .tv_usec = 200 };
	setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
	become_fast();
	for (arrivals = 0; arrivals < 300;) {
		uint64_t earlier = handler_ns;
		uint64_t ns = takt_thread_cpu_ns();
		CHECK(ns >= earlier && ns >= main_ns);
		main_ns = ns;
	}
}

static void open_in_handler(int signal_number)
{
	(void)signal_number;
	int saved_errno = errno;
	check_reads(1);
	become_fast();
	errno = saved_errno;
}

static void *start_in_handler(void *unused)
{
	raise(SIGUSR1);
	CHECK(count_event_pages() == 1);
	check_reads(100);
	return unused;
}

static void first_call_in_handler(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = open_in_handler }, NULL);
	run_threads(1, start_in_handler, NULL);
	CHECK(count_event_pages() == 0);
}

static void closed_descriptors(void)
{
	become_fast();
	for (int fd = 0; fd < 1024; fd++)
		close(fd);
	sleeping();
	run_threads(1, read_busily, NULL);
	CHECK(count_descriptors() == 0);
}

static void two_reads(void)
{
	check_reads(2);
	CHECK(takt_thread_clock_state() == TAKT_CLOCK_FEW_READS);
	CHECK(count_event_pages() == 0);
}

static void giving_up(void)
{
	become_fast();
	struct rusage start;
	struct rusage now;
	getrusage(RUSAGE_THREAD, &start);
	do {
		nap();
		getrusage(RUSAGE_THREAD, &now);
	} while (now.ru_nvcsw - start.ru_nvcsw < 100);
	check_reads(1);
	CHECK(takt_thread_clock_state() == TAKT_CLOCK_MANY_SWITCHES);
	for (int round = 0; round < 1500; round++) {
		check_reads(1);
		nap();
		CHECK(takt_thread_clock_state() != TAKT_CLOCK_FAST);
	}
	CHECK(count_event_pages() == 0);
	become_fast();
}

static void check_falls_back(enum takt_clock_state reason)
{
	int descriptors = count_descriptors();
	CHECK(settle() == reason);
	check_reads(1000);
	CHECK(count_descriptors() == descriptors);
	CHECK(strstr(takt_clock_state_text(reason), "uses the system call"));
}

static void filter_call(uint32_t call, uint32_t action)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { COUNT(code), code };
	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

/* Needs TAKT_SECCOMP_ALLOWS_PERF=1. */
static void no_perf_events(void)
{
	filter_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | ENOSYS);
	check_falls_back(TAKT_CLOCK_NO_PERF_EVENTS);
}

/* Likewise. */
static void no_ioctl(void)
{
	int descriptors = count_descriptors();
	filter_call(SYS_ioctl, SECCOMP_RET_ERRNO | EPERM);
	settle();
	CHECK(count_descriptors() == descriptors);
	sleeping();
}

static void deadly_seccomp(void)
{
	filter_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	check_falls_back(TAKT_CLOCK_SECCOMP);
}

static void no_descriptors(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max });
	CHECK(settle() != TAKT_CLOCK_FAST && !is_undecided());
	check_reads(1000);
	setrlimit(RLIMIT_NOFILE, &limit);
	for (int reads = 0; takt_thread_clock_state() != TAKT_CLOCK_FAST; reads++) {
		CHECK(reads < PLENTY_OF_READS);
		takt_thread_cpu_ns();
	}
}

static atomic_int verdict;

static void *hold_page(void *unused)
{
	enum takt_clock_state state = settle();
	check_reads(20);
	verdict = state;
	pthread_barrier_wait(&barrier);
	pause();
	return unused;
}

/* The allowance is per user, so this takes an id that no other test has. */
static void locked_memory(void)
{
	const uid_t user = 60000 + getpid() % 4000;
	CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0, 0 }) == 0);
	CHECK(setgroups(0, NULL) == 0 && setgid(user) == 0 && setuid(user) == 0);
	pthread_barrier_init(&barrier, NULL, 2);
	int threads = 0;
	for (; verdict == TAKT_CLOCK_FAST; threads++) {
		start_thread(hold_page);
		pthread_barrier_wait(&barrier);
	}
	CHECK(threads > 1 && verdict == TAKT_CLOCK_LOCKED_MEMORY);
	check_falls_back(TAKT_CLOCK_LOCKED_MEMORY);
}

static void unstable_counter(void)
{
	const char *folder = "/sys/devices/system/clocksource/clocksource0";
	CHECK(unshare(CLONE_NEWNS) == 0 && mount("", "/", "", MS_REC | MS_PRIVATE, NULL) == 0);
	CHECK(mount("none", folder, "tmpfs", 0, NULL) == 0 && chdir(folder) == 0);
	FILE *list = fopen("available_clocksource", "wxe");
	CHECK(list && fputs("tsc-early hpet acpi_pm \n", list) >= 0 && fclose(list) == 0);
	check_falls_back(TAKT_CLOCK_UNSTABLE_COUNTER);
}

static void forbidden_counter(void)
{
	CHECK(prctl(PR_SET_TSC, PR_TSC_SIGSEGV, 0, 0, 0) == 0);
	check_falls_back(TAKT_CLOCK_UNSTABLE_COUNTER);
}

#define CASE(name)          \
	{                   \
#name, name \
	}

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(contention),
	CASE(sleeping),
	CASE(migration),
	CASE(forks),
	CASE(thread_exit),
	CASE(crowd),
	CASE(signals),
	CASE(first_call_in_handler),
	CASE(closed_descriptors),
	CASE(two_reads),
	CASE(giving_up),
	CASE(no_perf_events),
	CASE(no_ioctl),
	CASE(deadly_seccomp),
	CASE(no_descriptors),
	CASE(locked_memory),
	CASE(unstable_counter),
	CASE(forbidden_counter),
};

int main(int argc, char **argv)
{
	for (int word = 1; word < argc; word++) {
		size_t i = 0;
		while (strcmp(cases[i].name, argv[word]) != 0)
			CHECK(++i < COUNT(cases));
		pid_t child = fork();
		if (child == 0) {
			cases[i].run();
			exit(EXIT_SUCCESS);
		}
		dprintf(STDOUT_FILENO, "%s: %s\n", argv[word], succeeds(child) ? "ok" : "FAILED");
	}
	return EXIT_SUCCESS;
}
