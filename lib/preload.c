/* Puts the fast clock behind clock_gettime(), for LD_PRELOAD. */
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/clock.h"

/* The kernel's id for the CPU clock of thread 0, which means the caller. */
#define OWN_THREAD_CLOCK ((clockid_t)-2)

typedef int clock_reader(clockid_t id, struct timespec *time);

/* Serves other libraries' constructors, which may run before ours. dlsym() could re-enter them. */
static int read_by_system_call(clockid_t id, struct timespec *time)
{
	return (int)syscall(SYS_clock_gettime, id, time);
}

static clock_reader *next_reader = read_by_system_call;

__attribute__((constructor)) static void find_next_reader(void)
{
	clock_reader *next = (clock_reader *)dlsym(RTLD_NEXT, "clock_gettime");
	if (next)
		__atomic_store_n(&next_reader, next, __ATOMIC_RELAXED);
}

static int pass_on(clockid_t id, struct timespec *time)
{
	return __atomic_load_n(&next_reader, __ATOMIC_RELAXED)(id, time);
}

static __attribute__((noinline)) int read_own_clock(struct timespec *time)
{
	uint64_t ns = takt_clock_read();
	time->tv_sec = (time_t)(ns / 1000000000);
	time->tv_nsec = (long)(ns % 1000000000);
	return 0;
}

/* Negative ids name the clocks of given threads, processes and devices. */
static __attribute__((noinline)) int read_named_clock(clockid_t id, struct timespec *time)
{
	clockid_t own;
	if (id == OWN_THREAD_CLOCK ||
	    (pthread_getcpuclockid(pthread_self(), &own) == 0 && id == own))
		return read_own_clock(time);
	return pass_on(id, time);
}

/* Under another name, because libc declares that `time` is never NULL, and the kernel checks it. */
TAKT_API int takt_clock_gettime(clockid_t id, struct timespec *time) __asm__("clock_gettime");

int takt_clock_gettime(clockid_t id, struct timespec *time)
{
	if (id == CLOCK_THREAD_CPUTIME_ID && time)
		return read_own_clock(time);
	if (TAKT_UNLIKELY(id < 0) && time)
		return read_named_clock(id, time);
	return pass_on(id, time);
}
