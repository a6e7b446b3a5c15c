#include "analysis/diff_details.h"

#include <signal.h>

/* Of each side. Nobody has asked for it yet, so a larger one waits until someone does. */
enum {
	MOST_BYTES_AHEAD = 64 << 20
};

static void forget(struct diff_details *details)
{
	diff_free(&details->diff);
	details->diff = (struct diff){ 0 };
	FOR_EACH_SIDE(side) {
		profile_free(&details->profiles[side]);
		details->profiles[side] = (struct profile){ 0 };
	}
}

static struct error *build(struct diff_details *details, size_t most_bytes)
{
	const struct diff *outline = details->outline;
	struct profile *profiles = details->profiles;
	details->wanted.most_bytes = most_bytes;
	struct error *error =
		diff_build_profiles(profiles, outline->profile[SIDE_BEFORE]->replay,
				    outline->profile[SIDE_AFTER]->replay, &details->wanted);
	if (!error && !profiles[SIDE_BEFORE].is_abandoned && !profiles[SIDE_AFTER].is_abandoned)
		error = diff_build(&details->diff, &profiles[SIDE_BEFORE], &profiles[SIDE_AFTER],
				   &outline->options);
	if (!details->diff.tables.count)
		forget(details);
	return error;
}

/* An error comes again, and is told, when the result is asked for. */
static void *build_ahead(void *details)
{
	error_free(build(details, MOST_BYTES_AHEAD));
	return NULL;
}

void diff_details_start(struct diff_details *out, const struct diff *outline,
			const struct profile_options *built_with)
{
	*out = (struct diff_details){ outline, *built_with };
	out->wanted.by_offset = out->wanted.with_stacks = true;
	out->wanted.is_unwanted = &out->is_unwanted;
	/* A download that nobody asked for could not be broken off. */
	if (binary_set_downloads(outline->profile[SIDE_BEFORE]->replay->binaries))
		return;
	/* The terminal's signals must interrupt the thread that waits for keys. */
	sigset_t blocked;
	sigset_t before;
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	out->has_thread = pthread_create(&out->thread, NULL, build_ahead, out) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void join(struct diff_details *details)
{
	if (details->has_thread)
		pthread_join(details->thread, NULL);
	details->has_thread = false;
}

bool diff_details_is_finished(const struct diff_details *details)
{
	return !details->has_thread && details->diff.tables.count;
}

struct error *diff_details_finish(struct diff_details *details)
{
	join(details);
	return diff_details_is_finished(details) ? NULL : build(details, 0);
}

void diff_details_free(struct diff_details *details)
{
	details->is_unwanted = true;
	join(details);
	forget(details);
}
