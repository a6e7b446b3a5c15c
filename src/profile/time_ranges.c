/* The syntax of --time. */
#include <ctype.h>

#include "profile/filter.h"

enum {
	NS_PER_SECOND = 1000000000,
};

/* Seconds with up to nine decimals, read exactly. Leaves `ns` alone if there is no number. */
static bool take_seconds(const char **text, uint64_t *ns)
{
	if (!isdigit((unsigned char)**text))
		return true;
	char *end;
	uint64_t seconds = strtoull(*text, &end, 10);
	if (seconds >= UINT64_MAX / NS_PER_SECOND)
		return false;
	*ns = seconds * NS_PER_SECOND;
	if (*end == '.')
		end++;
	for (uint64_t unit = NS_PER_SECOND / 10; unit && isdigit((unsigned char)*end); unit /= 10)
		*ns += unit * (*end++ - '0');
	*text = end;
	return true;
}

static bool take_char(const char **text, char wanted)
{
	bool found = **text == wanted;
	*text += found;
	return found;
}

static bool take_times(const char **text, struct time_range *out)
{
	*out = (struct time_range){ 0, UINT64_MAX };
	if (!take_seconds(text, &out->from) ||
	    (take_char(text, ',') && !take_seconds(text, &out->to)))
		return false;
	return out->from <= out->to && (!**text || **text == ' ');
}

static bool take_percent(const char **text, double *share)
{
	if (!isdigit((unsigned char)**text))
		return false;
	char *end;
	*share = strtod(*text, &end) / 100;
	*text = end;
	return take_char(text, '%');
}

/* "10%" is the first tenth, "10%/3" the third, and "5%-20%" what lies between. */
static bool take_shares(const char **text, const struct recording_totals *totals,
			struct time_range *out)
{
	double from = 0;
	double to = 0;
	if (!take_percent(text, &to))
		return false;
	if (take_char(text, '-')) {
		from = to;
		if (!take_percent(text, &to))
			return false;
	} else if (take_char(text, '/')) {
		char *end;
		double slice = (double)strtoul(*text, &end, 10);
		*text = end;
		from = to * (slice - 1);
		to *= slice;
	}
	const double rounding = 1e-9;
	if (from < 0 || from >= to || from >= 1 || to > 1 + rounding)
		return false;
	double span = (double)MIN(totals->last_sample_time - totals->first_sample_time, INT64_MAX);
	out->from = totals->first_sample_time + (uint64_t)(from * span + 0.5);
	/* Slices that follow each other share no sample. */
	out->to = to > 1 - rounding ? totals->last_sample_time
				    : totals->first_sample_time + (uint64_t)(to * span + 0.5) - 1;
	return true;
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct time_range *)a)->from, ((const struct time_range *)b)->from);
}

static void join_overlaps(time_ranges *ranges)
{
	VEC_SORT(ranges, compare_starts);
	size_t kept = 0;
	VEC_FOR_EACH(range, ranges) {
		if (kept && range->from <= ranges->items[kept - 1].to)
			ranges->items[kept - 1].to = MAX(ranges->items[kept - 1].to, range->to);
		else
			ranges->items[kept++] = *range;
	}
	ranges->count = kept;
}

struct error *parse_time_ranges(const char *text, const struct recording *recording,
				time_ranges *out)
{
	text = text ? text : ",";
	bool in_percent = strchr(text, '%');
	const char *separators = in_percent ? " ," : " ";
	const char *at = text + strspn(text, separators);
	do {
		struct time_range range;
		if (!*at || !(in_percent ? take_shares(&at, &recording->totals, &range)
					 : take_times(&at, &range)))
			return error_usage(
				"--time: cannot read '%s'\nGive START,STOP in seconds, such as "
				"812.5,813 or 812.5, or shares, such as 10%%/2 or 0%%-25%%.",
				text);
		VEC_PUSH(out, range);
		at += strspn(at, separators);
	} while (*at);
	join_overlaps(out);
	return NULL;
}

bool time_ranges_contain(const time_ranges *ranges, uint64_t time)
{
	VEC_FOR_EACH(range, ranges)
		if (time >= range->from && time <= range->to)
			return true;
	return false;
}

uint64_t time_ranges_cover(const time_ranges *ranges, uint64_t start, uint64_t end)
{
	uint64_t inside = 0;
	VEC_FOR_EACH(range, ranges) {
		uint64_t from = MAX(start, range->from);
		uint64_t to = range->to < end ? range->to + 1 : end;
		inside += to > from ? to - from : 0;
	}
	return inside;
}

struct error *time_slices_choose(struct time_slices *out, uint32_t most, const char *time,
				 const struct recording *recording)
{
	time_ranges ranges = { 0 };
	struct error *error = parse_time_ranges(time, recording, &ranges);
	uint64_t start = recording->totals.first_sample_time;
	uint64_t end = recording->totals.last_sample_time;
	if (ranges.count) {
		start = MAX(start, ranges.items[0].from);
		end = MIN(end, VEC_LAST(&ranges)->to);
	}
	VEC_FREE(&ranges);
	uint64_t span = end > start ? end - start : 0;
	uint64_t width = 1;
	for (unsigned step = 0; span / width >= most; step++)
		width = step % 3 == 1 ? width / 2 * 5 : width * 2; /* 1, 2, 5, 10 and so on */
	*out = (struct time_slices){ start, width, (uint32_t)(span / width) + 1 };
	return error;
}
