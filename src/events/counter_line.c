#include "events/counter_line.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "lib/events.h"

enum {
	MAX_FIELDS = 16,
	EXACT_DIGITS = 6
};

#define DIGITS "0123456789"

static char *trim(char *text)
{
	text += strspn(text, " \t");
	for (size_t length = strlen(text); length && isblank((unsigned char)text[length - 1]);)
		text[--length] = '\0';
	return text;
}

/* perf does not quote, so a separator may stand inside pmu/a=1,b=2/ or <not counted>. */
static char *end_of_field(char *field, char separator)
{
	char *end = strchrnul(field, separator);
	const char *slash = isalpha((unsigned char)*field) ? memchr(field, '/', end - field) : NULL;
	char *close = *field == '<' ? strchr(field, '>') : slash ? strchr(slash + 1, '/') : NULL;
	return close && close > end ? strchrnul(close, separator) : end;
}

static size_t split(char *text, char separator, char **fields)
{
	size_t count = 0;
	while (text && count < MAX_FIELDS) {
		if (separator != ' ' || !count)
			text += strspn(text, " ");
		char *quote = *text == '"' ? strchr(text + 1, '"') : NULL;
		char *end = quote ? strchrnul(quote, separator) : end_of_field(text, separator);
		char *next = *end ? end + 1 : NULL;
		*(quote ? quote : end) = '\0';
		fields[count++] = trim(quote ? text + 1 : text);
		text = next;
	}
	return count;
}

static bool is_whole(const char *text)
{
	return *text && !text[strspn(text, DIGITS)];
}

/* How much of `text` is like 1,234,567, with any one mark between the groups. */
static size_t grouped_length(const char *text)
{
	size_t lead = strspn(text, DIGITS);
	size_t length = lead;
	if (!lead || lead > 3 || *text == '0' || !text[lead] || !strchr(",.' ", text[lead]))
		return 0;
	while (text[length] == text[lead] && strspn(text + length + 1, DIGITS) == 3)
		length += 4;
	return length > lead ? length : 0;
}

/* Copies `text`, with a plain space for each of the marks that French or Swiss groups have. */
static void narrow_marks(const char *text, char *out)
{
	static const char *const marks[] = { "\u00a0", "\u2009", "\u202f", "\u2019" };
	while (*text) {
		size_t length = 0;
		for (size_t i = 0; i < COUNT_OF(marks); i++)
			if (strncmp(text, marks[i], strlen(marks[i])) == 0)
				length = strlen(marks[i]);
		*out++ = (char)(length ? ' ' : *text);
		text += length ? length : 1;
	}
	*out = '\0';
}

/* perf prints two decimals or none, so three digits after a mark are a group. NaN if no number. */
static double read_number(const char *field, bool may_be_rounded)
{
	char text[64] = "";
	char plain[sizeof(text)];
	if (!isdigit((unsigned char)*field) || strlen(field) >= sizeof(text) ||
	    strpbrk(field, "xX"))
		return NAN;
	narrow_marks(field, text);
	size_t size = 0;
	size_t grouped = grouped_length(text);
	bool has_exponent = strpbrk(text, "eE");
	for (size_t at = 0; text[at]; at++)
		if (has_exponent || at >= grouped || isdigit((unsigned char)text[at]))
			plain[size++] = text[at] == ',' ? '.' : text[at];
	plain[size] = '\0';
	char *end;
	double value = strtod(plain, &end);
	/* A spreadsheet that saved 1.23E+10 has thrown the count away. */
	bool was_rounded = has_exponent && strcspn(plain, "eE") <= EXACT_DIGITS;
	return *end || (was_rounded && !may_be_rounded) || !isfinite(value) ? NAN : value;
}

static void split_name(char *text, struct csv_count *out)
{
	out->pmu = out->modifiers = "";
	char *bracket = strstr(text, " ["); /* NAME [cpu_core] */
	char *slash = strchr(text, '/');
	if (bracket) {
		*bracket = '\0';
		out->pmu = bracket + 2;
		*strchrnul(bracket + 2, ']') = '\0';
	} else if (slash && strchr(slash + 1, '/')) {
		char *close = strrchr(slash, '/');
		*slash = *close = '\0';
		out->pmu = text;
		out->modifiers = close + 1 + (close[1] == ':');
		text = slash + 1;
	}
	char *colon = strrchr(text, ':');
	if (colon && !colon[1 + strspn(colon + 1, TAKT_MODIFIERS "UK")]) {
		*colon = '\0';
		out->modifiers = colon + 1;
	}
	/* Intel's files of formulas mark the slots that lead the metrics; it is the same event. */
	colon = strrchr(text, ':');
	if (colon && strcasecmp(colon, ":perf_metrics") == 0)
		*colon = '\0';
	out->name = text;
}

static bool looks_like_value(const char *text)
{
	return isdigit((unsigned char)*text) || *text == '<';
}

static bool looks_like_unit(const char *text)
{
	return !*text || (isalpha((unsigned char)*text) && !strpbrk(text, DIGITS));
}

/* After the event: perhaps a cgroup and a spread, then the running time and its percentage. */
static double read_running_share(char **fields, size_t count)
{
	for (size_t at = 0; at + 1 < count && at < 4; at++) {
		double percent = read_number(fields[at + 1], true);
		if (!isnan(read_number(fields[at], true)) && percent <= 100)
			return percent / 100;
	}
	return 1;
}

static void read_prefix(char **fields, size_t count, struct counter_line *out)
{
	out->interval = out->place = "";
	if (count && strpbrk(fields[0], ".,") && !isnan(read_number(fields[0], false))) {
		out->interval = *fields++;
		count--;
	}
	if (count)
		out->place = fields[0];
}

enum line_kind counter_line_parse(char *text, char separator, struct counter_line *out)
{
	char *fields[MAX_FIELDS];
	size_t count = split(text, separator, fields);
	size_t at = 0;
	while (at + 2 < count &&
	       !(looks_like_value(fields[at]) && looks_like_unit(fields[at + 1]) &&
		 isalpha((unsigned char)*fields[at + 2])))
		at++;
	if (at + 2 >= count || *fields[0] == '#')
		return LINE_OTHER;

	*out = (struct counter_line){ .value_text = fields[at], .count.unit = fields[at + 1] };
	/* Some locales write 0,76 msec even between commas. */
	if (separator == ',' && at && *out->count.unit && is_whole(fields[at]) &&
	    is_whole(fields[at - 1]) && fields[at - 1] + strlen(fields[at - 1]) + 1 == fields[at]) {
		fields[at][-1] = '.';
		out->value_text = fields[at - 1];
	}
	read_prefix(fields, at - (out->value_text != fields[at]), out);
	split_name(fields[at + 2], &out->count);
	out->count.running_share = read_running_share(fields + at + 3, count - at - 3);
	out->is_incomplete = strcasecmp(fields[count - 1], "incomplete") == 0;
	if (strcasecmp(out->value_text, "<not supported>") == 0)
		return LINE_COUNT;
	out->count.state =
		strcasecmp(out->value_text, "<not counted>") == 0 ? CSV_NOT_COUNTED : CSV_COUNTED;
	if (out->count.state == CSV_COUNTED)
		out->count.value = read_number(out->value_text, false);
	if (!isnan(out->count.value))
		return LINE_COUNT;
	/* Without the running time after it, this is just prose that has a number in it. */
	return at + 3 < count && looks_like_value(fields[at + 3]) ? LINE_DAMAGED : LINE_OTHER;
}
