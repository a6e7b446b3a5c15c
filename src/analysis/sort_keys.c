#include <strings.h>

#include "analysis/report.h"

static const char *const key_names[SORT_KEY_COUNT] = {
	[SORT_COMM] = "comm",	  [SORT_PID] = "pid",	      [SORT_TID] = "tid",
	[SORT_TGID] = "tgid",	  [SORT_CPU] = "cpu",	      [SORT_DSO] = "dso",
	[SORT_SYMBOL] = "symbol", [SORT_SRCLINE] = "srcline",
};

const char *sort_key_name(enum sort_key key)
{
	return key_names[key];
}

bool sort_keys_have(const struct sort_keys *keys, enum sort_key key)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->items[i] == key)
			return true;
	return false;
}

/* As in perf, the start of a name is enough. */
static struct error *add_key(const char *word, struct sort_keys *keys)
{
	for (enum sort_key key = 0; key < SORT_KEY_COUNT; key++) {
		if (strncasecmp(word, key_names[key], strlen(word)) != 0)
			continue;
		if (!sort_keys_have(keys, key))
			keys->items[keys->count++] = key;
		return NULL;
	}
	return error_usage("takt does not sort by '%s'\n"
			   "The keys are comm, pid, tid, tgid, cpu, dso, symbol and srcline.",
			   word);
}

struct error *sort_keys_parse(const char *text, struct sort_keys *out)
{
	AUTO(name_list_free) name_list words = { 0 };
	parse_name_list(text, &words);
	out->count = 0;
	VEC_FOR_EACH(word, &words)
		TRY(add_key(*word, out));
	return out->count ? NULL : error_usage("expected keys, such as comm,dso,symbol");
}

void sort_keys_request(const struct sort_keys *keys, struct profile_options *options)
{
	/* Threads and processes are shown with a name, and a process with its main thread's. */
	options->by_pid = sort_keys_have(keys, SORT_TGID);
	options->by_tid =
		options->by_pid || sort_keys_have(keys, SORT_PID) || sort_keys_have(keys, SORT_TID);
	options->by_comm = options->by_tid || sort_keys_have(keys, SORT_COMM);
	options->by_line = sort_keys_have(keys, SORT_SRCLINE);
	options->by_cpu = sort_keys_have(keys, SORT_CPU);
}
