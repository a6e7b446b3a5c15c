#include "base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
	MAX_LISTED_IDS = 1 << 22
}; /* the kernel's largest pid_max */

struct error *parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *out)
{
	char *end;
	errno = 0;
	uint64_t value = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)text[0]) || *end)
		return error_usage("'%s' is not a whole number", text);
	if (errno || value < least || value > most)
		return error_usage("%s is not between %" PRIu64 " and %" PRIu64, text, least, most);
	*out = value;
	return NULL;
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static struct error *add_range(char *range, id_list *out)
{
	char *dash = strchr(range + 1, '-');
	uint64_t first = 0;
	if (dash)
		*dash = '\0';
	TRY(parse_number(range, 0, INT32_MAX, &first));
	uint64_t last = first;
	if (dash)
		TRY(parse_number(dash + 1, first, INT32_MAX, &last));
	if (out->count + (last - first) >= MAX_LISTED_IDS)
		return error_usage("the list has more than %d numbers", MAX_LISTED_IDS);
	for (uint64_t id = first; id <= last; id++)
		VEC_PUSH(out, (uint32_t)id);
	return NULL;
}

struct error *parse_id_list(const char *text, id_list *out)
{
	AUTO(name_list_free) name_list ranges = { 0 };
	parse_name_list(text, &ranges);
	if (!ranges.count)
		return error_usage("expected a list of numbers, such as 0,2,4-7");
	VEC_FOR_EACH(range, &ranges)
		TRY(add_range(*range, out));
	VEC_SORT(out, compare_ids);
	size_t kept = 0;
	VEC_FOR_EACH(id, out)
		if (!kept || *id != out->items[kept - 1])
			out->items[kept++] = *id;
	out->count = kept;
	return NULL;
}

bool id_list_contains(const id_list *sorted, uint32_t id)
{
	return sorted->count && bsearch(&id, sorted->items, sorted->count, sizeof(id), compare_ids);
}

void parse_name_list(const char *text, name_list *out)
{
	while (*(text += strspn(text, ", \t\r\n"))) {
		size_t length = strcspn(text, ",");
		size_t trimmed = length;
		while (isspace((unsigned char)text[trimmed - 1]) && trimmed > 1)
			trimmed--;
		VEC_PUSH(out, xstrndup(text, trimmed));
		text += length;
	}
}

void name_list_free(name_list *names)
{
	VEC_FOR_EACH(name, names)
		free(*name);
	VEC_FREE(names);
}
