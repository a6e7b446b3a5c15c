#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* Waking a sleeping thread takes longer than many a turn. */
enum {
	YIELDS_BEFORE_SLEEP = 400
};

/* The threads that a run and the runs inside its jobs may still start. */
static _Thread_local atomic_int *spare_threads;

struct run {
	size_t count;
	parallel_step *work, *commit;
	void *context;
	atomic_int *spare_threads;
	unsigned most_helpers;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t turn_passed;
	size_t started;
	atomic_size_t committed; /* also read without the lock */
	unsigned workers, helper_count;
	pthread_t helpers[MAX_WORKERS];
	struct error *error;
};

unsigned parallel_workers(void)
{
	const char *setting = getenv("TAKT_THREADS");
	long count = setting ? strtol(setting, NULL, 10) : 0;
	cpu_set_t allowed;
	if (count < 1)
		count = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed)
									     : MAX_WORKERS;
	return (unsigned)MIN(count, MAX_WORKERS);
}

/* Called with the lock held, which it gives up while the step runs. */
static void run_step(struct run *run, parallel_step *step, unsigned worker, size_t job)
{
	pthread_mutex_unlock(&run->lock);
	struct error *error = step(run->context, worker, job);
	pthread_mutex_lock(&run->lock);
	if (run->error)
		error_free(error);
	else
		run->error = error;
}

/* Called with the lock held. */
static void wait_for_turn(struct run *run, size_t job)
{
	if (job == run->committed + 1) {
		pthread_mutex_unlock(&run->lock);
		for (int yields = 0; yields < YIELDS_BEFORE_SLEEP && run->committed != job;
		     yields++)
			sched_yield();
		pthread_mutex_lock(&run->lock);
	}
	while (!run->error && run->committed != job)
		pthread_cond_wait(&run->turn_passed, &run->lock);
}

static void *help(void *argument);

static bool claim_thread(atomic_int *spare)
{
	int known = *spare;
	while (known > 0 && !atomic_compare_exchange_weak(spare, &known, known - 1))
		continue;
	return known > 0;
}

/* Called with the lock held. The jobs get done even if no thread can be made. */
static void start_helpers(struct run *run)
{
	for (size_t waiting = run->count - run->started;
	     waiting && run->helper_count < run->most_helpers && claim_thread(run->spare_threads);
	     waiting--) {
		if (pthread_create(&run->helpers[run->helper_count], NULL, help, run) == 0)
			run->helper_count++;
		else
			run->most_helpers = 0;
	}
}

static void take_jobs(struct run *run)
{
	spare_threads = run->spare_threads;
	pthread_mutex_lock(&run->lock);
	unsigned worker = run->workers++;
	while (!run->error && run->started < run->count) {
		size_t job = run->started++;
		start_helpers(run);
		run_step(run, run->work, worker, job);
		if (!run->commit)
			continue;
		wait_for_turn(run, job);
		if (!run->error)
			run_step(run, run->commit, worker, job);
		run->committed++;
		pthread_cond_broadcast(&run->turn_passed);
	}
	pthread_mutex_unlock(&run->lock);
	++*run->spare_threads; /* this thread now ends, or only waits */
}

static void *help(void *argument)
{
	take_jobs(argument);
	return NULL;
}

struct error *parallel_run(size_t count, parallel_step *work, parallel_step *commit, void *context)
{
	unsigned workers = parallel_workers();
	atomic_int *outer = spare_threads;
	atomic_int own = (int)workers - 1;
	struct run run = { count,
			   work,
			   commit,
			   context,
			   outer ?: &own,
			   (unsigned)MIN(workers, MAX(count, 1)) - 1,
			   PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
			   PTHREAD_COND_INITIALIZER };
	take_jobs(&run);
	/* No job is left to start, so neither is a helper. */
	for (unsigned i = 0; i < run.helper_count; i++)
		pthread_join(run.helpers[i], NULL);
	--*run.spare_threads; /* it may go below 0, until another thread ends */
	spare_threads = outer;
	return run.error;
}
