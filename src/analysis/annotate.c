#include "analysis/annotate.h"

#include <ctype.h>

#include "analysis/diff_names.h"
#include "analysis/report.h"

enum {
	SUGGESTIONS = 3,
	LONGEST_COMPARED = 128
};

static int compare_functions(const void *left, const void *right)
{
	const struct chosen_function *a = left;
	const struct chosen_function *b = right;
	return a->share != b->share ? COMPARE(b->share, a->share)
				    : frame_compare(a->frame, b->frame);
}

void annotate_choose(struct function_choice *out, const struct profile *profile, double min_percent)
{
	const struct frame_table *frames = profile->replay->frames;
	size_t events = profile->events.count;
	*out = (struct function_choice){ profile };
	entry_index_build(&out->entries, profile);
	for (frame_id id = 0; id < out->entries.frame_count; id++) {
		if (!entry_index_has(&out->entries, id))
			continue;
		struct chosen_function function = { id, frame_table_at(frames, id),
						    costs_new(&out->storage, profile) };
		FOR_EACH_ENTRY_OF(ref, &out->entries, id) {
			const struct profile_entry *entry = entry_index_at(&out->entries, ref);
			cost_add(&function.costs[ref->event],
				 (struct cost){ entry->samples, entry->period });
		}
		bool is_wanted = false;
		for (size_t event = 0; event < events; event++) {
			struct cost cost = function.costs[event];
			uint64_t whole = profile->events.items[event].unfiltered_period;
			is_wanted |= cost.samples &&
				     cost.period >= period_at_percent(whole, min_percent);
			function.share =
				MAX(function.share, (double)cost.period / (double)MAX(whole, 1));
		}
		if (is_wanted)
			VEC_PUSH(&out->functions, function);
	}
	VEC_SORT(&out->functions, compare_functions);
}

void function_choice_free(struct function_choice *choice)
{
	VEC_FREE(&choice->functions);
	arena_free(&choice->storage);
	entry_index_free(&choice->entries);
}

struct error *annotate_function(struct annotation *out, const struct function_choice *choice,
				const struct chosen_function *function,
				const struct annotation_options *options)
{
	const struct binary *binary = function->frame->binary;
	if (function->frame->has_function)
		return annotation_build(out, &choice->entries, function->id, options);
	if (!binary)
		return error_new("the recording does not say what code was there");
	if (binary_state(binary) == BINARY_MISMATCHED)
		return error_new("%s does not match the recording\n"
				 "Record again, or name a folder with that build in --symfs.",
				 binary_path(binary));
	if (binary_state(binary) == BINARY_MISSING)
		return error_new("%s is not at hand", binary_path(binary));
	return error_new("no known function holds these samples");
}

/* What compilers, linkers and demanglers put after a function's own name. */
static bool is_decoration(const char *rest)
{
	if (name_starts_with_mark(rest) || rest[0] == '(' || strncmp(rest, " [clone ", 8) == 0)
		return true;
	return (rest[0] == '@' && strcmp(rest, "@plt") != 0) ||
	       (rest[0] == '.' && isdigit((unsigned char)rest[1]));
}

bool annotate_is_named(const struct frame *frame, const void *name)
{
	AUTO(buffer_free) struct buffer label = { 0 };
	const char *text = frame_symbol(frame);
	if (!text) {
		frame_add_label(&label, frame);
		text = buffer_string(&label);
	}
	size_t length = strlen(name);
	return strncmp(text, name, length) == 0 && (!text[length] || is_decoration(text + length));
}

/* The fewest letters to add, drop or change, for `name` to occur somewhere in `symbol`. */
static size_t edits_to_find(const char *name, const char *symbol)
{
	size_t length = strnlen(name, LONGEST_COMPARED);
	size_t edits[LONGEST_COMPARED + 1];
	for (size_t i = 0; i <= length; i++)
		edits[i] = i;
	size_t fewest = length;
	for (; *symbol; symbol++) {
		size_t diagonal = 0;
		for (size_t i = 1; i <= length; i++) {
			size_t changed = diagonal + (tolower((unsigned char)name[i - 1]) !=
						     tolower((unsigned char)*symbol));
			diagonal = edits[i];
			edits[i] = MIN(changed, MIN(edits[i], edits[i - 1]) + 1);
		}
		fewest = MIN(fewest, edits[length]);
	}
	return fewest;
}

struct suggestion {
	const char *symbol;
	size_t edits, rank;
};

static int compare_suggestions(const void *left, const void *right)
{
	const struct suggestion *a = left;
	const struct suggestion *b = right;
	return a->edits != b->edits ? COMPARE(a->edits, b->edits) : COMPARE(a->rank, b->rank);
}

static struct error *suggest(struct error *error, const struct function_choice *choice,
			     const char *name)
{
	VEC(struct suggestion) found = { 0 };
	size_t too_far = (strnlen(name, LONGEST_COMPARED) + 2) / 3 + 1;
	VEC_FOR_EACH(function, &choice->functions) {
		const char *symbol = frame_symbol(function->frame);
		size_t edits = symbol ? MIN(edits_to_find(name, symbol), too_far) : 0;
		if (symbol)
			VEC_PUSH(&found, (struct suggestion){ symbol, edits, found.count });
	}
	VEC_SORT(&found, compare_suggestions);
	AUTO(intern_free) struct intern_table offered = { 0 };
	AUTO(buffer_free) struct buffer list = { 0 };
	VEC_FOR_EACH(next, &found) {
		size_t count = offered.keys.count;
		if (count == SUGGESTIONS || next->edits > found.items[0].edits)
			break;
		if (intern(&offered, next->symbol, strlen(next->symbol)) == count)
			buffer_format(&list, "%s%s", count ? ", " : "", next->symbol);
	}
	if (found.count)
		error = error_hint(error, "The %s with samples: %s",
				   found.items[0].edits < too_far ? "nearest" : "hottest",
				   buffer_string(&list));
	VEC_FREE(&found);
	return error;
}

struct error *annotate_explain_name(const struct function_choice *choice, const char *name)
{
	const struct profile *profile = choice->profile;
	struct error *error = error_new("no function named '%s' has samples in %s", name,
					profile->replay->recording->name);
	VEC_FOR_EACH(path, &profile->quality.mismatched_binaries)
		error = error_hint(error, "It may be in %s, which does not match the recording.",
				   *path);
	return error_hint(
		suggest(error, choice, name),
		"Inlined code counts as its caller's. To list the functions: takt report");
}

bool annotate_has_skid(const struct event_profile *source)
{
	const struct perf_event_attr *attr = &source->event->attr;
	return source->samples && !attr->precise_ip && attr->type != PERF_TYPE_SOFTWARE &&
	       attr->type != PERF_TYPE_TRACEPOINT && attr->type != PERF_TYPE_BREAKPOINT;
}
