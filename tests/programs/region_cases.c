/* Programs of known shape for `takt regions`. The argument names one. */
#define _GNU_SOURCE 1
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <takt.h>
#include <time.h>
#include <unistd.h>

static char **arguments;

static long long clock_ns(clockid_t id)
{
	struct timespec now;
	clock_gettime(id, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void burn(long long ns)
{
	long long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		continue;
}

static void repeat(const char *name, int calls)
{
	for (int i = 0; i < calls; i++) {
		TAKT_REGION(name);
	}
}

static void recurse(int depth) /* NOLINT(misc-no-recursion) */
{
	TAKT_REGION("recursive");
	if (depth > 1)
		recurse(depth - 1);
	else
		burn(5000000);
}

/* Prints the kernel's wall and CPU time around "outer". */
static void shape(void)
{
	takt_region_attach();
	long long wall = clock_ns(CLOCK_MONOTONIC_RAW);
	long long cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	{
		TAKT_REGION("outer");
		for (int i = 0; i < 200; i++) {
			TAKT_REGION("burn");
			burn(100000);
		}
		takt_region_begin("sleep");
		usleep(20000);
		takt_region_end();
		recurse(1000);
	}
	cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
	printf("%lld %lld\n", clock_ns(CLOCK_MONOTONIC_RAW) - wall, cpu);
}

static void names(void)
{
	char name[32];
	for (int i = 0; i < 6000; i++) {
		snprintf(name, sizeof(name), "name %d", i % 2000);
		repeat(name, 1);
	}
	repeat("name 7", 1);
	repeat("\033[2J\"\xff", 1);
}

static void *work(void *unused)
{
	repeat("work", 10);
	return unused;
}

static void threads(void)
{
	for (int i = 0; i < 3000; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, work, NULL);
		pthread_join(thread, NULL);
		if (i % 20 == 0)
			usleep(500);
	}
}

static void killed(void)
{
	TAKT_REGION("open");
	repeat("done", 1000);
	raise(SIGKILL);
}

static void unbalanced(void)
{
	static jmp_buf back;
	takt_region_end();
	TAKT_REGION("outer");
	if (!setjmp(back)) {
		TAKT_REGION("jumped");
		longjmp(back, 1);
	}
	takt_region_begin("forgotten");
}

static void child(void)
{
	repeat("work", 100);
}

static void family(void)
{
	TAKT_REGION("parent");
	repeat("work", 1);
	closefrom(3);
	if (fork() == 0) {
		repeat("work", 10);
		execl(arguments[0], arguments[0], "child", NULL);
	}
	wait(NULL);
	if (fork() == 0)
		return; /* through a region that it did not begin */
	wait(NULL);
}

/* Keeps the command from draining the trace. */
static void flood(void)
{
	kill(getppid(), SIGSTOP);
	repeat("flood", 1500000);
	kill(getppid(), SIGCONT);
}

static void faults(void)
{
	size_t page = (size_t)getpagesize();
	volatile char *memory =
		mmap(NULL, 101 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise((void *)memory, 101 * page, MADV_NOHUGEPAGE);
	takt_region_attach();
	TAKT_REGION("touch");
	for (size_t i = 0; i < 100; i++)
		memory[i * page] = 1;
}

static void lost_counters(void)
{
	repeat("before", 1);
	closefrom(3);
	repeat("after", 1);
}

/* Any system call but these two is fatal. Exits with the number of page faults. */
static void silent(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrusage, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct rusage before = { 0 };
	struct rusage after = { 0 };
	takt_region_attach();
	repeat("maps the code", 2);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 5, code }))
		exit(100);
	getrusage(RUSAGE_THREAD, &before);
	for (char name[] = "a"; name[0] <= 'z'; name[0]++)
		repeat(name, 1000);
	getrusage(RUSAGE_THREAD, &after);
	_exit(after.ru_minflt > before.ru_minflt);
}

static void on_alarm(__attribute__((unused)) int number)
{
	repeat("handler", 1);
	if (write(STDOUT_FILENO, "x", 1) != 1)
		abort();
}

static void signals(void)
{
	takt_region_attach();
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	ualarm(200, 200);
	repeat("work", 500000);
	signal(SIGALRM, SIG_IGN);
}

int main(int argc, char **argv)
{
#define CASE(name)                                   \
	if (argc > 1 && strcmp(argv[1], #name) == 0) \
	name()
	arguments = argv;
	CASE(shape);
	CASE(names);
	CASE(threads);
	CASE(killed);
	CASE(unbalanced);
	CASE(child);
	CASE(family);
	CASE(flood);
	CASE(faults);
	CASE(lost_counters);
	CASE(silent);
	CASE(signals);
	return 0;
}
