#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* Waking a sleeping thread takes longer than many a turn. */
enum {
	YIELDS_BEFORE_SLEEP = 400
};

struct run {
	size_t count;
	parallel_step *work, *commit;
	void *context;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t turn_passed;
	size_t started;
	atomic_size_t committed; /* also read without the lock */
	unsigned workers;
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

static void *take_jobs(void *argument)
{
	struct run *run = argument;
	pthread_mutex_lock(&run->lock);
	unsigned worker = run->workers++;
	while (!run->error && run->started < run->count) {
		size_t job = run->started++;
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
	return NULL;
}

struct error *parallel_run(size_t count, parallel_step *work, parallel_step *commit, void *context)
{
	struct run run = { count,
			   work,
			   commit,
			   context,
			   PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
			   PTHREAD_COND_INITIALIZER };
	size_t wanted = MIN(parallel_workers(), count);
	pthread_t threads[MAX_WORKERS];
	size_t extra = 0;
	/* The caller works too, so the jobs get done even if no thread can be made. */
	while (extra + 1 < wanted && pthread_create(&threads[extra], NULL, take_jobs, &run) == 0)
		extra++;
	take_jobs(&run);
	while (extra)
		pthread_join(threads[--extra], NULL);
	return run.error;
}
