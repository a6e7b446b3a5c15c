#include "lib/event_terms.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "lib/event_model.h"
#include "lib/event_names.h"

#define COMMON_TERMS "name, period, freq, call-graph, stack-size, max-stack, inherit, no-inherit"

struct encoder {
	struct takt_events *events;
	struct takt_event *event;
	const struct takt_pmu *pmu; /* or NULL */
	struct takt_names formats, names;
};

int takt_events_fail(struct takt_events *events, int code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(events->error, sizeof(events->error), format, arguments);
	va_end(arguments);
	return -code;
}

int takt_events_add(struct takt_events *events, struct perf_event_attr attr, const char *name)
{
	if (events->count == TAKT_MAX_EVENTS)
		return takt_events_fail(events, E2BIG, "more than %d events", TAKT_MAX_EVENTS);
	struct takt_event *items = reallocarray(events->items, events->count + 1, sizeof(*items));
	if (!items)
		return takt_events_fail(events, ENOMEM, "out of memory");
	events->items = items;
	attr.size = sizeof(attr);
	items[events->count] =
		(struct takt_event){ .attr = attr, .leader = events->count, .scale = 1 };
	snprintf(items[events->count++].name, TAKT_EVENT_NAME_SIZE, "%s", name);
	return 0;
}

bool takt_parse_u64(const char *text, uint64_t *value)
{
	char *end = NULL;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

/* Copies a word, quoted or not, to `*out` and steps over both. NULL if it is empty or too long. */
static const char *take_token(const char **text, char **out, const char *limit)
{
	const char *at = *text + strspn(*text, TAKT_SPACES);
	const char *closing = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;
	at += closing != NULL;
	size_t length = closing ? (size_t)(closing - at) : strcspn(at, "=,/{}" TAKT_SPACES);
	if (!length || length >= (size_t)(limit - *out))
		return NULL;
	char *token = memcpy(*out, at, length);
	token[length] = '\0';
	*out += length + 1;
	at += length + (closing != NULL);
	*text = at + strspn(at, TAKT_SPACES);
	return token;
}

int takt_terms_split(struct takt_events *events, const char **text, struct takt_terms *terms)
{
	const char *start = *text;
	char *out = terms->text;
	const char *limit = out + sizeof(terms->text);
	terms->count = 0;
	*text += strspn(*text, TAKT_SPACES);
	while (**text && **text != '/') {
		if (terms->count == TAKT_MAX_TERMS)
			return takt_events_fail(events, EINVAL, "more than %d terms in one event",
						TAKT_MAX_TERMS);
		struct takt_term *term = &terms->items[terms->count++];
		*term = (struct takt_term){ take_token(text, &out, limit), NULL };
		bool has_value = **text == '=';
		*text += has_value;
		if (has_value)
			term->value = take_token(text, &out, limit);
		if (!term->name || (has_value && !term->value) || !strchr(",/", **text))
			return takt_events_fail(events, EINVAL,
						"cannot read the terms in '/%.64s'\n"
						"Write them as in cpu/event=0x3c,edge/.",
						start);
		*text += **text == ',';
		*text += strspn(*text, TAKT_SPACES);
	}
	return 0;
}

static bool is_named(const struct takt_term *term, const char *name)
{
	return strcasecmp(term->name, name) == 0;
}

static int number_of(struct encoder *encoder, const struct takt_term *term, uint64_t least,
		     uint64_t most, uint64_t *value)
{
	*value = 1;
	if (term->value && !takt_parse_u64(term->value, value))
		return takt_events_fail(encoder->events, EINVAL,
					"%s takes a number, such as 60 or 0x3c, and not '%s'",
					term->name, term->value);
	if (*value < least || *value > most)
		return takt_events_fail(encoder->events, EINVAL,
					"%s=%s does not fit: it ranges from %" PRIu64 " to %" PRIu64
					" (0x%" PRIx64 ")",
					term->name, term->value, least, most, most);
	return 0;
}

/* Puts the value into the bits of `mask`, from the lowest up. `word` is config, config1, ... */
static int set_bits(struct encoder *encoder, const struct takt_term *term, const char *word,
		    uint64_t mask)
{
	uint64_t value = 0;
	int result = number_of(encoder, term, 0, UINT64_MAX >> (64 - __builtin_popcountll(mask)),
			       &value);
	if (result)
		return result;
	struct perf_event_attr *attr = &encoder->event->attr;
	__u64 *words[] = {
		&attr->config,
		&attr->config1,
		&attr->config2,
#ifdef PERF_ATTR_SIZE_VER8
		&attr->config3,
#endif
	};
	const char *digit = word + strlen("config");
	size_t index = *digit ? *digit - '0' : 0;
	if (index >= sizeof(words) / sizeof(*words))
		return value ? takt_events_fail(encoder->events, EOPNOTSUPP,
						"%s needs %s, which this build of takt lacks\n"
						"Build it with newer kernel headers.",
						term->name, word)
			     : 0;
	*words[index] &= ~mask;
	for (; mask; mask &= mask - 1, value >>= 1)
		*words[index] |= value & 1 ? mask & -mask : 0;
	return 0;
}

static bool is_config(const char *word)
{
	return strncasecmp(word, "config", 6) == 0 &&
	       (!word[6] || (isdigit((unsigned char)word[6]) && !word[7]));
}

/* Of a list such as 0-7,32-35; 0 if it is malformed. */
static uint64_t mask_of(char *bits)
{
	uint64_t mask = 0;
	for (; isdigit((unsigned char)*bits); bits += *bits == ',') {
		unsigned long low = strtoul(bits, &bits, 10);
		unsigned long high = *bits == '-' ? strtoul(bits + 1, &bits, 10) : low;
		if (low > high || high > 63)
			return 0;
		mask |= UINT64_MAX >> (63 - high) & UINT64_MAX << low;
	}
	return *bits ? 0 : mask;
}

static int set_field(struct encoder *encoder, const struct takt_term *term, const char *field)
{
	char format[256] = "";
	char *bits = format;
	if (takt_pmu_read(encoder->events->sysfs, encoder->pmu->name, "format", field, format,
			  sizeof(format)))
		strsep(&bits, ":");
	uint64_t mask = bits && is_config(format) ? mask_of(bits) : 0;
	if (!mask)
		return takt_events_fail(encoder->events, EIO, "cannot read the format of %s/%s/",
					encoder->pmu->name, field);
	return set_bits(encoder, term, format, mask);
}

static int fail_unknown(struct encoder *encoder, const struct takt_term *term)
{
	struct takt_guess guess = takt_guess_start(term->name);
	char valid[256] = "";
	for (size_t i = 0, used = 0; i < encoder->formats.count; i++) {
		const char *name = takt_names_at(&encoder->formats, i);
		takt_guess_consider(&guess, name);
		if (used + strlen(name) + 2 < sizeof(valid))
			used += snprintf(valid + used, sizeof(valid) - used, "%s, ", name);
	}
	for (size_t i = 0; !term->value && i < encoder->names.count; i++)
		takt_guess_consider(&guess, takt_names_at(&encoder->names, i));
	if (!term->value && encoder->pmu && encoder->pmu->is_core)
		takt_guess_generic(&guess);
	return takt_events_fail(encoder->events, ENOENT,
				"%s has no %s '%.64s'%s\nIts terms are %sconfig, " COMMON_TERMS ".",
				encoder->pmu ? encoder->pmu->name : encoder->event->name,
				term->value || !encoder->pmu ? "term" : "event or term", term->name,
				guess.hint, valid);
}

static int set_call_graph(struct encoder *encoder, const char *mode)
{
	if (strcasecmp(mode, "fp") == 0)
		encoder->event->stacks = TAKT_STACKS_FP;
	else if (strcasecmp(mode, "dwarf") == 0)
		encoder->event->stacks = TAKT_STACKS_DWARF;
	else if (strcasecmp(mode, "no") == 0 || strcasecmp(mode, "none") == 0)
		encoder->event->stacks = TAKT_STACKS_NONE;
	else
		return takt_events_fail(
			encoder->events, EINVAL,
			"an event's call-graph is fp, dwarf or no, and not '%s'\n"
			"Without the term, it has the stacks that the flags choose.",
			mode);
	return 0;
}

static int set_term(struct encoder *encoder, const struct takt_term *term)
{
	struct takt_event *event = encoder->event;
	const char *field = takt_names_find(&encoder->formats, term->name);
	bool is_rate = is_named(term, "period") || is_named(term, "freq");
	uint64_t value = 0;
	int result = 0;
	if (field)
		return set_field(encoder, term, field);
	if (is_config(term->name))
		return set_bits(encoder, term, term->name, UINT64_MAX);
	if (is_named(term, "inherit") || is_named(term, "no-inherit")) {
		result = number_of(encoder, term, 0, 1, &value);
		event->names_inherit = true;
		event->attr.inherit = is_named(term, "inherit") == value;
	} else if (!is_rate && !is_named(term, "name") && !is_named(term, "call-graph") &&
		   !is_named(term, "max-stack") && !is_named(term, "stack-size")) {
		result = fail_unknown(encoder, term);
	} else if (!term->value) {
		result = takt_events_fail(encoder->events, EINVAL, "%s needs a value", term->name);
	} else if (is_rate) {
		result = number_of(encoder, term, 1, INT64_MAX, &value);
		event->attr.freq = is_named(term, "freq");
		event->attr.sample_period = value;
	} else if (is_named(term, "max-stack")) {
		result = number_of(encoder, term, 1, UINT16_MAX, &value);
		event->attr.sample_max_stack = value;
	} else if (is_named(term, "stack-size")) {
		result = number_of(encoder, term, 1, UINT16_MAX & ~7, &value);
		event->attr.sample_stack_user = value;
	} else if (is_named(term, "name")) {
		snprintf(event->name, sizeof(event->name), "%s", term->value);
		event->has_own_name = true;
	} else {
		result = set_call_graph(encoder, term->value);
	}
	return result;
}

static bool read_event_file(const struct encoder *encoder, const char *name, const char *suffix,
			    char *text, size_t size)
{
	char file[2 * TAKT_EVENT_NAME_SIZE];
	snprintf(file, sizeof(file), "%s%s", name, suffix);
	return takt_pmu_read(encoder->events->sysfs, encoder->pmu->name, "events", file, text,
			     size);
}

static int read_scale_and_unit(struct encoder *encoder, const char *name)
{
	struct takt_event *event = encoder->event;
	char text[128];
	if (read_event_file(encoder, name, ".unit", text, sizeof(event->unit)))
		memcpy(event->unit, text, strlen(text) + 1);
	if (!read_event_file(encoder, name, ".scale", text, sizeof(text)))
		return 0;
	/* The program's own locale may have a decimal comma. */
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	if (!plain)
		return takt_events_fail(encoder->events, ENOMEM, "out of memory");
	event->scale = strtod_l(text, NULL, plain);
	freelocale(plain);
	if (event->scale > 0)
		return 0;
	return takt_events_fail(encoder->events, EIO, "cannot read the scale of %s", name);
}

static bool gives(const struct takt_terms *terms, const char *name)
{
	for (size_t i = 0; i < terms->count; i++)
		if (is_named(&terms->items[i], name))
			return true;
	return false;
}

/* The definition leaves a value to the terms that were `typed` by giving it as `?`. */
static int set_definition(struct encoder *encoder, const char *name, const char *definition,
			  const struct takt_terms *typed)
{
	struct takt_terms terms;
	int result = takt_terms_split(encoder->events, &definition, &terms);
	for (size_t i = 0; !result && i < terms.count; i++) {
		const struct takt_term *term = &terms.items[i];
		if (!term->value || strcmp(term->value, "?") != 0)
			result = set_term(encoder, term);
		else if (!gives(typed, term->name))
			result = takt_events_fail(
				encoder->events, EINVAL,
				"%s needs a value for %s\nGive one, as in %s/%s,%s=1/.", name,
				term->name, encoder->pmu->name, name, term->name);
	}
	return result;
}

static bool set_generic(struct encoder *encoder, const char *name)
{
	struct perf_event_attr *attr = &encoder->event->attr;
	struct perf_event_attr found = { 0 };
	if (!takt_event_lookup(name, &found))
		return false;
	if (found.type == PERF_TYPE_RAW || found.type == encoder->pmu->type) {
		attr->config = found.config;
		return true;
	}
	if (!encoder->pmu->is_core || found.type == PERF_TYPE_SOFTWARE)
		return false;
	attr->type = found.type;
	attr->config = found.config;
	/* Kernels that predate hybrid CPUs take no PMU here. */
	struct takt_pmu cores[TAKT_MAX_CORE_PMUS];
	if (takt_core_pmus(encoder->events->sysfs, cores) > 1)
		attr->config |= (uint64_t)encoder->pmu->type << PERF_PMU_TYPE_SHIFT;
	return true;
}

/* Every source of names within a PMU is asked here. Returns 1 if one knew it, 0 or -errno. */
static int set_named_event(struct encoder *encoder, const char *name,
			   const struct takt_terms *typed)
{
	const char *file = takt_names_find(&encoder->names, name);
	if (!file)
		return (encoder->pmu->is_core &&
			takt_event_set_from_model(encoder->events, encoder->pmu, name,
						  encoder->event)) ||
		       set_generic(encoder, name);
	char definition[2 * TAKT_EVENT_NAME_SIZE];
	if (!read_event_file(encoder, file, "", definition, sizeof(definition)))
		return takt_events_fail(encoder->events, EIO, "cannot read the event %s/%s/",
					encoder->pmu->name, file);
	int result = set_definition(encoder, file, definition, typed);
	if (!result)
		result = read_scale_and_unit(encoder, file);
	return result ? result : 1;
}

/* NAME or event=NAME, if the term may be one of these. */
static const char *event_name_in(const struct encoder *encoder, const struct takt_term *term)
{
	if (is_named(term, "inherit") || is_named(term, "no-inherit"))
		return NULL;
	if (!term->value)
		return takt_names_find(&encoder->formats, term->name) ? NULL : term->name;
	return is_named(term, "event") && !isdigit((unsigned char)*term->value) ? term->value
										: NULL;
}

/* The named event comes first, then whole words, then fields, so that each refines the last. */
static int encode(struct encoder *encoder, const struct takt_terms *terms)
{
	const struct takt_term *named = NULL;
	const struct takt_term *end = terms->items + terms->count;
	for (const struct takt_term *term = terms->items; encoder->pmu && term < end; term++) {
		const char *name = event_name_in(encoder, term);
		int found = name ? set_named_event(encoder, name, terms) : 0;
		if (found < 0)
			return found;
		if (found && named)
			return takt_events_fail(encoder->events, EINVAL,
						"%s names two events\nWrite %s/%s/ on its own.",
						encoder->event->name, encoder->pmu->name, name);
		named = found ? term : named;
	}
	bool is_generic = encoder->pmu && encoder->event->attr.type != encoder->pmu->type &&
			  !encoder->event->unsupported[0];
	int result = 0;
	for (int pass = 0; pass < 2; pass++) {
		for (const struct takt_term *term = terms->items; !result && term < end; term++) {
			if (term == named || is_config(term->name) == pass)
				continue;
			/* A generic event's number is no code of this PMU, and has no fields. */
			uint64_t before = encoder->event->attr.config;
			result = set_term(encoder, term);
			if (!result && is_generic && encoder->event->attr.config != before)
				result =
					takt_events_fail(encoder->events, EINVAL,
							 "a generic event takes no %s\n"
							 "Give the event's code, as in event=0x3c.",
							 term->name);
		}
	}
	return result;
}

int takt_terms_apply(struct takt_events *events, const struct takt_pmu *pmu,
		     const struct takt_terms *terms, struct takt_event *event)
{
	struct encoder encoder = { .events = events, .event = event, .pmu = pmu };
	if (pmu) {
		encoder.formats = takt_pmu_files(events->sysfs, pmu->name, "format");
		encoder.names = takt_pmu_files(events->sysfs, pmu->name, "events");
		event->attr.type = pmu->type;
		event->has_cpumask = pmu->has_cpumask;
		event->on_core_pmu = pmu->is_core;
		memcpy(event->pmu, pmu->name, sizeof(event->pmu));
	}
	int result = encode(&encoder, terms);
	takt_names_free(&encoder.formats);
	takt_names_free(&encoder.names);
	return result;
}
