#include "cli/display.h"

#include <strings.h>

#include "lib/model.h"

static bool find_format(const char *name, enum output_format last, enum output_format *out)
{
	static const char *const names[] = {
		[FORMAT_TEXT] = "text",
		[FORMAT_JSON] = "json",
		[FORMAT_CSV] = "csv",
		[FORMAT_HTML] = "html",
	};
	for (*out = 0; *out <= last; ++*out)
		if (strcasecmp(name, names[*out]) == 0)
			return true;
	return false;
}

struct error *flag_set_format(void *field, const char *value)
{
	return find_format(value, FORMAT_CSV, field)
		       ? NULL
		       : error_usage("'%s' is not text, json or csv", value);
}

struct error *flag_set_format_or_html(void *field, const char *value)
{
	return find_format(value, FORMAT_HTML, field)
		       ? NULL
		       : error_usage("'%s' is not text, json, csv or html", value);
}

struct error *flag_set_percent(void *field, const char *value)
{
	char *end;
	double percent = strtod(value, &end);
	if (end == value || end[*end == '%'] || !(percent >= 0 && percent <= 100))
		return error_usage("'%s' is not a percentage from 0 to 100", value);
	*(double *)field = percent;
	return NULL;
}

enum word_kind {
	WORD_LAYOUT,
	WORD_ORDER,
	WORD_VALUE,
	WORD_DEFAULT,
};

/* The start of a word is enough, and the order here settles which, as in perf. */
static const struct call_word {
	const char *name;
	enum word_kind kind;
	int meaning;
} call_words[] = {
	{ "none", WORD_LAYOUT, LAYOUT_NONE },	  { "graph", WORD_LAYOUT, LAYOUT_GRAPH },
	{ "flat", WORD_LAYOUT, LAYOUT_FLAT },	  { "fractal", WORD_LAYOUT, LAYOUT_FRACTAL },
	{ "folded", WORD_LAYOUT, LAYOUT_FOLDED }, { "caller", WORD_ORDER, CALLS_DOWN_WITH_CALLERS },
	{ "callee", WORD_ORDER, CALLS_UP },	  { "function", WORD_DEFAULT },
	{ "percent", WORD_VALUE, VALUE_PERCENT }, { "period", WORD_VALUE, VALUE_PERIOD },
	{ "count", WORD_VALUE, VALUE_COUNT },
};

static struct error *take_call_word(struct call_graph_options *options, const char *text)
{
	for (const struct call_word *word = call_words; word < call_words + COUNT_OF(call_words);
	     word++) {
		if (strncasecmp(text, word->name, strlen(text)) != 0)
			continue;
		if (word->kind == WORD_LAYOUT)
			options->style.layout = (enum call_layout)word->meaning;
		if (word->kind == WORD_VALUE)
			options->style.value = (enum call_value)word->meaning;
		if (word->kind == WORD_ORDER) {
			options->style.direction = (enum call_direction)word->meaning;
			options->has_order = true;
		}
		return NULL;
	}
	return error_usage("takt does not take '%s' here\n"
			   "It takes graph, fractal, flat, folded or none; a threshold and a print "
			   "limit;\ncaller or callee; and percent, period or count.",
			   text);
}

struct error *flag_set_call_graph(void *field, const char *value)
{
	struct call_graph_options *options = field;
	AUTO(name_list_free) name_list words = { 0 };
	parse_name_list(value ? value : "graph,caller", &words);
	options->is_given = true;
	if (options->style.layout == LAYOUT_NONE)
		options->style.layout = LAYOUT_GRAPH;
	bool has_threshold = false;
	VEC_FOR_EACH(word, &words) {
		if (!strchr("0123456789.", **word)) {
			TRY(take_call_word(options, *word));
		} else if (!has_threshold) {
			TRY(flag_set_percent(&options->style.min_percent, *word));
			has_threshold = true;
		} else {
			uint64_t limit = 0;
			TRY(parse_number(*word, 0, UINT32_MAX, &limit));
			options->style.limit = (uint32_t)limit;
		}
	}
	return NULL;
}

struct error *flag_set_model(void *field, const char *value)
{
	const struct takt_model **model = field;
	*model = takt_model_named(value);
	if (*model)
		return NULL;
	AUTO(buffer_free) struct buffer names = { 0 };
	for (const struct takt_model *const *known = takt_models; *known; known++)
		buffer_format(&names, " %s", (*known)->name);
	return error_usage("'%s' is no CPU model that takt knows\nIt knows:%s", value,
			   buffer_string(&names));
}
