/* Runs the named checks of libtakt's counters, and prints "NAME: ok" for each. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dirent.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <takt.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define INSTRUCTIONS "instructions:u"

enum {
	THREADS = 4,
	MANY = 40,	 /* more counters than any core has */
	READ_COST = 2000 /* the most instructions that a read takes after a context switch */
};

static struct takt_counters *shared;
static pthread_barrier_t barrier;

static void check(int holds, const char *text, int line)
{
	if (holds)
		return;
	fprintf(stderr, "line %d: %s (%s)\n", line, text, takt_last_error());
	_exit(1);
}

static struct takt_counters *open_set(const char *events, uint64_t flags)
{
	struct takt_counters *set;
	CHECK(takt_counters_open(&set, events,
				 &(struct takt_counters_opts){ sizeof(struct takt_counters_opts),
							       flags }) == 0);
	return set;
}

static const char *repeated(int count)
{
	static char text[MANY * sizeof(INSTRUCTIONS)];
	char *end = text;
	for (int i = 0; i < count; i++)
		end = stpcpy(stpcpy(end, i ? "," : ""), INSTRUCTIONS);
	return text;
}

static void in_threads(void *(*body)(void *), void (*meanwhile)(void))
{
	pthread_t threads[THREADS];
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, body, NULL) == 0);
	if (meanwhile)
		meanwhile();
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

/* Open descriptors and mapped events. */
static int held(void)
{
	int count = 0;
	DIR *folder = opendir("/proc/self/fd");
	FILE *maps = fopen("/proc/self/maps", "r");
	CHECK(folder && maps);
	while (readdir(folder))
		count++;
	for (char line[512]; fgets(line, sizeof(line), maps);)
		count += strstr(line, "perf_event") != NULL;
	closedir(folder);
	fclose(maps);
	return count;
}

/* Exactly two instructions a turn. */
static void spin(uint64_t turns)
{
#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, 1\nb.ne 1b" : "+r"(turns) : : "cc");
#elif defined(__x86_64__)
	__asm__ volatile("1: dec %0\njnz 1b" : "+r"(turns) : : "cc");
#else
	while (turns--)
		__asm__ volatile("");
#endif
}

/* A sanitizer's shadow of the pages would fault too. */
__attribute__((no_sanitize("address", "thread"))) static void fault(uint64_t pages)
{
	size_t size = pages * getpagesize();
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size; i += getpagesize())
		memory[i] = 1;
	munmap((void *)memory, size);
}

/* How much the set's last event grows. */
__attribute__((noinline)) static uint64_t growth(struct takt_counters *set, void (*work)(uint64_t),
						 uint64_t amount)
{
	uint64_t before[MANY];
	uint64_t after[MANY];
	int failed = takt_counters_read(set, before);
	work(amount);
	failed |= takt_counters_read(set, after);
	CHECK(!failed);
	size_t last = takt_counters_count(set) - 1;
	return after[last] - before[last];
}

static void check_faults(struct takt_counters *set)
{
	uint64_t counted = growth(set, fault, 300);
	CHECK(counted >= 300 && counted < 500); /* a sanitizer's shadow faults too */
}

static void check_spin(struct takt_counters *set, uint64_t turns)
{
	uint64_t counted = growth(set, spin, turns);
	/* On x86, each interrupt may count as an instruction. */
	CHECK(counted >= 2 * turns && counted <= 2 * turns + READ_COST + turns / 1000000);
}

static void software(void)
{
	struct takt_counters *sets[MANY];
	for (int i = 0; i < MANY; i++)
		sets[i] = open_set(i % 2 ? "task-clock,page-faults" : "page-faults", 0);
	for (int i = 0; i < MANY; i++) {
		check_faults(sets[i]);
		CHECK(takt_counters_way(sets[i]) == TAKT_COUNTERS_NOT_IN_CORE);
		CHECK(takt_counters_count(sets[i]) == 1U + i % 2);
		CHECK(!takt_counters_name(sets[i], 2));
		takt_counters_close(sets[i]);
	}
}

static void *outlive_set(__attribute__((unused)) void *unused)
{
	check_faults(shared);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	check_faults(shared); /* another set, likely at the same address */
	pthread_barrier_wait(&barrier);
	return NULL;
}

static void close_under_threads(void)
{
	pthread_barrier_wait(&barrier);
	int before = held();
	takt_counters_close(shared);
	CHECK(held() == before - (THREADS + 1));
	shared = open_set("task-clock,page-faults", 0);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	takt_counters_close(shared); /* as they exit */
}

static void closing(void)
{
	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	for (int round = 0; round < 5; round++) {
		shared = open_set("page-faults", 0);
		in_threads(outlive_set, close_under_threads);
	}
}

static pthread_key_t late_key;

static void read_late(void *round)
{
	uint64_t value = 0;
	int result = takt_counters_read(shared, &value);
	if (round == &late_key) {
		CHECK(result == 0 && value >= 300);
		pthread_setspecific(late_key, &shared);
	} else {
		CHECK(result == -ESRCH || (result == 0 && value >= 300));
	}
}

static void *exit_with_key(__attribute__((unused)) void *unused)
{
	check_faults(shared);
	pthread_setspecific(late_key, &late_key);
	return NULL;
}

static void destructors(void)
{
	shared = open_set("page-faults", 0);
	CHECK(pthread_key_create(&late_key, read_late) == 0);
	in_threads(exit_with_key, NULL);
	takt_counters_close(shared);
}

static void tracepoints(void)
{
	struct takt_counters *set = open_set("syscalls:sys_*_getppid:u , page-faults", 0);
	CHECK(takt_counters_count(set) == 2);
	CHECK(strcmp(takt_counters_name(set, 0), "syscalls:sys_*_getppid:u") == 0);
	for (int i = 0; i < 7; i++)
		syscall(SYS_getppid);
	struct takt_reading readings[2];
	CHECK(takt_counters_read_timed(set, readings) == 0);
	CHECK(readings[0].value == 14 && readings[0].running_ns == readings[1].running_ns);
	takt_counters_close(set);
	CHECK(takt_counters_open(&set, "sched:sched_switch:u", NULL) == -EINVAL);
}

static void in_child(pid_t child, void (*body)(void))
{
	if (child == 0) {
		body();
		_exit(0);
	}
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void fault_and_close(void)
{
	check_faults(shared);
	takt_counters_close(shared);
}

static void forks(void)
{
	shared = open_set("page-faults", 0);
	in_child(fork(), fault_and_close);
	fault_and_close();
}

static void mistakes(void)
{
	struct takt_counters *set;
	CHECK(takt_counters_open(&set, "page-fualts", NULL) == -ENOENT && !set);
	CHECK(strstr(takt_last_error(), "page-faults") != NULL);
	CHECK(takt_counters_open(&set, "", NULL) == -EINVAL);
	CHECK(takt_counters_open(&set, "context-switches:u", NULL) == -EINVAL);
	struct takt_counters_opts unknown = { sizeof(unknown), 64 };
	CHECK(takt_counters_open(&set, "page-faults", &unknown) == -EINVAL);
}

/* For an ordinary user, with kernel.perf_event_paranoid at 2. */
static void unprivileged(void)
{
	struct takt_counters *set;
	CHECK(takt_counters_open(&set, "context-switches", NULL) == -EACCES);
	CHECK(strstr(takt_last_error(), "perf_event_paranoid") != NULL);
	if (access("/sys/bus/event_source/devices/msr/events/tsc", F_OK) == 0)
		CHECK(takt_counters_open(&set, "msr/tsc/", NULL) == -EACCES);
	set = open_set("task-clock,page-faults", 0);
	CHECK(takt_counters_user_only(set));
	CHECK(strcmp(takt_counters_name(set, 0), "task-clock") == 0);
	CHECK(strcmp(takt_counters_name(set, 1), "page-faults:u") == 0);
	check_faults(set);
	takt_counters_close(set);
	set = open_set("page-faults/name=mine/", 0);
	CHECK(takt_counters_user_only(set) && strcmp(takt_counters_name(set, 0), "mine") == 0);
	takt_counters_close(set);
}

static void registers(void)
{
	shared = open_set(INSTRUCTIONS, 0);
	CHECK(takt_counters_way(shared) == TAKT_COUNTERS_REGISTER);
	takt_counters_close(shared);
}

static uint64_t least(struct takt_counters *set, uint64_t turns)
{
	uint64_t best = UINT64_MAX;
	for (int i = 0; i < 20; i++) {
		uint64_t counted = growth(set, spin, turns);
		best = counted < best ? counted : best;
	}
	return best;
}

static void exact(void)
{
	for (int count = 1; count <= 3; count++) {
		struct takt_counters *set = open_set(repeated(count), 0);
		CHECK(least(set, 5001) - least(set, 1) == 10000);
		takt_counters_close(set);
	}
}

static void *compete(__attribute__((unused)) void *unused)
{
	for (int i = 0; i < 5; i++)
		check_spin(shared, 3000000);
	return NULL;
}

static void competing(void)
{
	shared = open_set(repeated(2), 0);
	int before = held();
	in_threads(compete, NULL);
	CHECK(held() == before);
	takt_counters_close(shared);
}

static volatile sig_atomic_t interruptions;

static void read_in_handler(__attribute__((unused)) int signal)
{
	struct takt_reading readings[2];
	CHECK(takt_counters_read_timed(shared, readings) == 0 && readings[1].value > 0);
	interruptions++;
}

/* The handler refills the cache under the read that it interrupts. */
static void signals(void)
{
	shared = open_set(repeated(2), 0);
	CHECK(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = read_in_handler }, NULL) == 0);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	uint64_t before[2];
	uint64_t after[2];
	CHECK(takt_counters_read(shared, before) == 0);
	while (interruptions < 100) {
		CHECK(takt_counters_read(shared, after) == 0);
		for (int i = 0; i < 2; i++) {
			CHECK(after[i] > before[i] && after[i] - before[i] < 100000000);
			before[i] = after[i];
		}
	}
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	takt_counters_close(shared);
}

/* Past 2^32, with reads on the way. */
static void wrap(void)
{
	const uint64_t turns = 110000000;
	struct takt_counters *set = open_set(INSTRUCTIONS, 0);
	for (int i = 0; i < 20; i++)
		check_spin(set, turns);
	uint64_t total;
	CHECK(takt_counters_read(set, &total) == 0);
	CHECK(total >= 40 * turns && total < 40 * turns + 100000);
	takt_counters_close(set);
}

static void spin_and_close(void)
{
	check_spin(shared, 100000);
	takt_counters_close(shared);
}

static void raw_fork(void)
{
	shared = open_set(INSTRUCTIONS, 0);
	in_child(fork(), spin_and_close);
	in_child((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), spin_and_close);
	spin_and_close();
}

static void mixed(void)
{
	shared = open_set("page-faults," INSTRUCTIONS, 0);
	CHECK(takt_counters_way(shared) == TAKT_COUNTERS_NOT_IN_CORE);
	spin_and_close();
}

static void too_many(void)
{
	CHECK(takt_counters_open(&shared, repeated(MANY), NULL) == -ENOSPC);
	CHECK(strstr(takt_last_error(), "does not fit") != NULL);
}

static void multiplexed(void)
{
	const uint64_t turns = 300000000;
	struct takt_counters *set = open_set(repeated(MANY), TAKT_COUNTERS_MULTIPLEX);
	struct takt_reading readings[MANY];
	uint64_t values[MANY];
	spin(turns);
	CHECK(takt_counters_read(set, values) == -EINVAL);
	CHECK(takt_counters_read_timed(set, readings) == 0);
	for (const struct takt_reading *each = readings; each < readings + MANY; each++) {
		CHECK(each->running_ns > 0 && each->running_ns < each->enabled_ns);
		double scaled =
			(double)each->value * (double)each->enabled_ns / (double)each->running_ns;
		CHECK(scaled > (double)turns && scaled < 4 * (double)turns);
	}
	takt_counters_close(set);

	set = open_set(INSTRUCTIONS, TAKT_COUNTERS_MULTIPLEX);
	CHECK(takt_counters_read_timed(set, readings) == 0);
	spin(100000);
	CHECK(takt_counters_read_timed(set, readings + 1) == 0);
	CHECK(readings[1].value - readings[0].value >= 200000);
	CHECK(readings[1].running_ns > readings[0].running_ns);
	takt_counters_close(set);
}

/* Events pinned to a CPU come before those of a thread. */
static void lost(void)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	CHECK(sched_setaffinity(0, sizeof(cpus), &cpus) == 0);
	struct takt_counters *set = open_set(INSTRUCTIONS, 0);
	check_spin(set, 1000);
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = PERF_COUNT_HW_INSTRUCTIONS,
					.pinned = 1 };
	int rivals[MANY];
	for (int i = 0; i < MANY; i++)
		CHECK((rivals[i] = (int)syscall(SYS_perf_event_open, &attr, -1, sched_getcpu(), -1,
						0)) >= 0);
	uint64_t value;
	CHECK(takt_counters_read(set, &value) == -EBUSY);
	for (int i = 0; i < MANY; i++)
		close(rivals[i]);
	CHECK(takt_counters_read(set, &value) == -EBUSY);
	takt_counters_close(set);
}

/* Changes a sysctl, so it is for the emulated machine alone. */
static void access_off(void)
{
	struct takt_counters *earlier = open_set(INSTRUCTIONS, 0);
	FILE *setting = fopen("/proc/sys/kernel/perf_user_access", "w");
	CHECK(setting && fputs("0", setting) >= 0 && fclose(setting) == 0);
	usleep(1000);
	check_spin(earlier, 1000);
	takt_counters_close(earlier);
	shared = open_set(INSTRUCTIONS, 0);
	CHECK(takt_counters_way(shared) == TAKT_COUNTERS_ACCESS_OFF);
	spin_and_close();
}

#define CASE(name)          \
	{                   \
#name, name \
	}

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = { CASE(software),	  CASE(closing),   CASE(forks),	     CASE(mistakes),
	      CASE(unprivileged), CASE(registers), CASE(exact),	     CASE(competing),
	      CASE(wrap),	  CASE(raw_fork),  CASE(mixed),	     CASE(too_many),
	      CASE(multiplexed),  CASE(lost),	   CASE(access_off), CASE(destructors),
	      CASE(tracepoints),  CASE(signals) };

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IONBF, 0);
	int before = held();
	for (int i = 1; i < argc; i++)
		for (size_t j = 0; j < sizeof(cases) / sizeof(*cases); j++)
			if (strcmp(argv[i], cases[j].name) == 0) {
				cases[j].run();
				CHECK(held() == before);
				printf("%s: ok\n", argv[i]);
			}
	return 0;
}
