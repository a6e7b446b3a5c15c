#include "analysis/diff.h"

#include <math.h>

#include "analysis/grouping.h"
#include "base/parallel.h"

/* A throttled event sleeps until the next timer tick, which is at most this far off. */
static const double longest_tick_ns = 1e7;

/* The length of an event's name without modifiers such as ":ppp" or the "u" of "cpu/cycles/u". */
static size_t plain_length(const char *name)
{
	size_t end = strlen(name);
	while (end && strchr("ukhpPGHSDIWebR", name[end - 1]))
		end--;
	if (end && name[end - 1] == ':')
		return end - 1;
	return end && name[end - 1] == '/' ? end : strlen(name);
}

static bool have_one_name(const char *a, const char *b)
{
	return plain_length(a) == plain_length(b) && memcmp(a, b, plain_length(a)) == 0;
}

static bool count_the_same(const struct event *a, const struct event *b)
{
	/* The numbers of tracepoints and of PMUs change from boot to boot. */
	if (a->attr.type == PERF_TYPE_TRACEPOINT || a->attr.type >= PERF_TYPE_MAX)
		return have_one_name(a->name, b->name);
	return a->attr.type == b->attr.type && a->attr.config == b->attr.config &&
	       a->attr.config1 == b->attr.config1;
}

static bool cover_the_same(const struct event *a, const struct event *b)
{
	return a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel;
}

static const char *name_of(const struct profile *profile)
{
	return profile->replay->recording->name;
}

static void add_event_names(struct buffer *out, const struct profile *profile)
{
	buffer_format(out, "%s has %s", name_of(profile), profile->events.count ? "" : "none");
	VEC_FOR_EACH(source, &profile->events)
		buffer_format(out, "%s%s", source == profile->events.items ? "" : ", ",
			      source->event->name);
}

static struct error *refuse_events(const struct diff *diff)
{
	AUTO(buffer_free) struct buffer have = { 0 };
	add_event_names(&have, diff->profile[SIDE_BEFORE]);
	buffer_add_text(&have, ", and ");
	add_event_names(&have, diff->profile[SIDE_AFTER]);
	if (diff->options.event)
		return error_new("the recordings do not share the event %s: %s",
				 diff->options.event, buffer_string(&have));
	const char *why = "Their counts measure different things. Record both with the same -e.";
	VEC_FOR_EACH(before, &diff->profile[SIDE_BEFORE]->events)
		VEC_FOR_EACH(after, &diff->profile[SIDE_AFTER]->events)
			if (count_the_same(before->event, after->event))
				why = "One leaves out the kernel or user code, which the other "
				      "counts.\nRecord both as the same user, with the same -e.";
	return error_new("cannot compare different events: %s\n%s", buffer_string(&have), why);
}

/* For each side, which of its events are in a table. */
typedef bool *event_marks[SIDES];

static bool *mark_of(const struct diff *diff, event_marks compared, int side,
		     const struct event_profile *source)
{
	return &compared[side][source - diff->profile[side]->events.items];
}

static bool is_wanted(const char *wanted, const struct event *event)
{
	return !wanted || strcmp(wanted, event->name) == 0 ||
	       (!wanted[plain_length(wanted)] && have_one_name(wanted, event->name));
}

static void pair_event(struct diff *diff, event_marks compared, const struct event_profile *before,
		       bool with_samples)
{
	VEC_FOR_EACH(after, &diff->profile[SIDE_AFTER]->events) {
		if (!*mark_of(diff, compared, SIDE_AFTER, after) &&
		    (before->samples || after->samples) == with_samples &&
		    count_the_same(before->event, after->event) &&
		    cover_the_same(before->event, after->event) &&
		    (is_wanted(diff->options.event, before->event) ||
		     is_wanted(diff->options.event, after->event))) {
			VEC_PUSH(&diff->tables, (struct diff_table){ { before, after } });
			*mark_of(diff, compared, SIDE_BEFORE, before) = true;
			*mark_of(diff, compared, SIDE_AFTER, after) = true;
			return;
		}
	}
}

static void warn_of_lone_events(const struct diff *diff, event_marks compared, int side)
{
	const struct profile *profile = diff->profile[side];
	VEC_FOR_EACH(source, &profile->events)
		if (source->samples && !*mark_of(diff, compared, side, source))
			warnings_add(profile->replay->warnings,
				     "only %s has %s, so that event is left out", name_of(profile),
				     source->event->name);
}

static double missing_period(const struct profile *profile, const struct event_profile *source)
{
	const struct quality *quality = &profile->quality;
	if (!quality->complete || (quality->lost_samples && !source->unfiltered_samples) ||
	    (quality->throttles && source->time_basis == TIME_UNKNOWN))
		return INFINITY;
	double missing = 0;
	if (quality->lost_samples)
		missing += (double)quality->lost_samples * (double)source->unfiltered_period /
			   (double)source->unfiltered_samples;
	if (quality->throttles)
		missing += (double)quality->throttles * longest_tick_ns / source->ns_per_period;
	return missing;
}

struct ranking {
	const struct diff *diff;
	const struct diff_table *table;
};

static double size_of_change(const struct ranking *ranking, const struct diff_row *row)
{
	if (!ranking->diff->options.as_shares)
		return fabs((double)diff_delta(row->amounts[SIDE_BEFORE].period,
					       row->amounts[SIDE_AFTER].period));
	return fabs(fmax(diff_share(ranking->table, row, SIDE_AFTER), 0) -
		    fmax(diff_share(ranking->table, row, SIDE_BEFORE), 0));
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	const struct matching *matching = &ranking->diff->matching;
	const struct diff_row *a = left;
	const struct diff_row *b = right;
	double a_size = size_of_change(ranking, a);
	double b_size = size_of_change(ranking, b);
	int order = COMPARE(b_size, a_size);
	if (!order)
		order = COMPARE(b->amounts[SIDE_AFTER].period, a->amounts[SIDE_AFTER].period);
	if (!order)
		order = compare_names(matching->functions.items[a->function].symbol,
				      matching->functions.items[b->function].symbol);
	return order ? order
		     : frame_compare(matching_frame(matching, a->function, SIDE_AFTER),
				     matching_frame(matching, b->function, SIDE_AFTER));
}

static void add_rows(const struct diff *diff, struct diff_table *table)
{
	const struct matching *matching = &diff->matching;
	AUTO_FREE uint32_t *row_of = xcalloc(matching->functions.count + 1, sizeof(*row_of));
	VEC_RESERVE(&table->rows, 1);
	FOR_EACH_SIDE(side) {
		table->noise[side].missing =
			missing_period(diff->profile[side], table->source[side]);
		VEC_FOR_EACH(entry, &table->source[side]->entries) {
			uint32_t function = matching->function_of[side][entry->self];
			if (!row_of[function]) {
				VEC_PUSH(&table->rows, (struct diff_row){ .function = function });
				row_of[function] = table->rows.count;
			}
			diff_amount_add(&table->rows.items[row_of[function] - 1].amounts[side],
					diff_amount_of(entry));
			diff_amount_add(&table->noise[side].total, diff_amount_of(entry));
		}
	}
}

static void judge(const struct diff *diff, struct diff_table *table)
{
	size_t events = diff->tables.count;
	const struct diff_amount totals[SIDES] = { table->noise[SIDE_BEFORE].total,
						   table->noise[SIDE_AFTER].total };
	table->verdict = diff_judge(table->noise, totals, events, false);
	VEC_FOR_EACH(row, &table->rows) {
		row->verdict = diff_judge(table->noise, row->amounts, table->rows.count * events,
					  diff->options.as_shares);
		if (diff->matching.functions.items[row->function].may_be_hidden)
			row->verdict = MIN(row->verdict, VERDICT_UNSURE);
	}
}

struct reading {
	struct profile *profiles;
	const struct replay *replays[SIDES];
	const struct profile_options *options;
	struct error *errors[SIDES]; /* kept apart, so that the same one is told every time */
};

static struct error *build_profile(void *context, UNUSED unsigned worker, size_t side)
{
	struct reading *reading = context;
	reading->errors[side] =
		profile_build(&reading->profiles[side], reading->replays[side], reading->options);
	if (!reading->errors[side] && !reading->profiles[side].is_abandoned)
		frame_table_read_names(reading->replays[side]->frames);
	return NULL;
}

struct error *diff_build_profiles(struct profile out[SIDES], const struct replay *before,
				  const struct replay *after, const struct profile_options *options)
{
	struct reading reading = { out, { before, after }, options };
	TRY(parallel_run(SIDES, build_profile, NULL, &reading));
	if (reading.errors[SIDE_BEFORE])
		error_free(reading.errors[SIDE_AFTER]);
	return reading.errors[SIDE_BEFORE] ?: reading.errors[SIDE_AFTER];
}

struct error *diff_build(struct diff *out, const struct profile *before,
			 const struct profile *after, const struct diff_options *options)
{
	*out = (struct diff){ { before, after }, *options };
	AUTO_FREE bool *marks = xcalloc(before->events.count + after->events.count, sizeof(*marks));
	event_marks compared = { marks, marks + before->events.count };
	VEC_FOR_EACH(source, &before->events)
		pair_event(out, compared, source, true);
	VEC_FOR_EACH(source, &before->events)
		if (!out->tables.count)
			pair_event(out, compared, source, false);
	if (!out->tables.count)
		return refuse_events(out);
	FOR_EACH_SIDE(side)
		if (!options->event)
			warn_of_lone_events(out, compared, side);

	matching_build(&out->matching, before->replay->frames, after->replay->frames);
	FOR_EACH_SIDE(side)
		entry_index_build(&out->entries[side], out->profile[side]);
	VEC_FOR_EACH(table, &out->tables) {
		add_rows(out, table);
		judge(out, table);
		qsort_r(table->rows.items, table->rows.count, sizeof(struct diff_row), compare_rows,
			&(struct ranking){ out, table });
	}
	return NULL;
}

void diff_free(struct diff *diff)
{
	VEC_FOR_EACH(table, &diff->tables)
		VEC_FREE(&table->rows);
	VEC_FREE(&diff->tables);
	matching_free(&diff->matching);
	FOR_EACH_SIDE(side)
		entry_index_free(&diff->entries[side]);
}

int64_t diff_delta(uint64_t before, uint64_t after)
{
	return after >= before ? (int64_t)MIN(after - before, INT64_MAX)
			       : -(int64_t)MIN(before - after, INT64_MAX);
}

double diff_share(const struct diff_table *table, const struct diff_row *row, enum diff_side side)
{
	uint64_t total = table->source[side]->period;
	return total ? (double)row->amounts[side].period / (double)total : NAN;
}

static double percent_above(double before, double after)
{
	if (before == 0)
		return after == 0 ? 0 : INFINITY;
	return (after - before) * 100 / before;
}

double diff_growth(const struct diff_table *table)
{
	return percent_above((double)table->source[SIDE_BEFORE]->period,
			     (double)table->source[SIDE_AFTER]->period);
}

bool diff_grew_above(const struct diff_table *table, double percent)
{
	double most =
		(double)table->source[SIDE_BEFORE]->period + table->noise[SIDE_BEFORE].missing;
	return table->verdict == VERDICT_SIGNIFICANT &&
	       percent_above(most, (double)table->source[SIDE_AFTER]->period) > percent;
}
