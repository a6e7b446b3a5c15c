#include "lib/events.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "lib/event_model.h"
#include "lib/event_names.h"
#include "lib/event_sysfs.h"
#include "lib/tracefs.h"

enum {
	WORD_SIZE = TAKT_EVENT_NAME_SIZE / 2
};

struct parser {
	struct takt_events *events;
	const char *text;
	const char *at;
	int tracefs;	   /* negative until a tracepoint needs it */
	bool ignores_case; /* of tracepoints */
};

/* Letters add up, so that {cycles:u}:k counts both. */
static void include_privilege(struct takt_event *event, char letter)
{
	struct perf_event_attr *attr = &event->attr;
	if (!event->names_privilege)
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
	event->names_privilege = true;
	attr->exclude_user &= letter != 'u';
	attr->exclude_kernel &= letter != 'k';
	attr->exclude_hv &= letter != 'h';
}

static void include_side(struct takt_event *event, char letter)
{
	if (!event->names_guest)
		event->attr.exclude_guest = event->attr.exclude_host = 1;
	event->names_guest = true;
	event->attr.exclude_guest &= letter != 'G';
	event->attr.exclude_host &= letter != 'H';
}

static int apply_modifier(struct parser *parser, struct takt_event *event, char letter)
{
	struct perf_event_attr *attr = &event->attr;
	bool leads = event == &parser->events->items[event->leader];
	if (!strchr(TAKT_MODIFIERS, letter))
		return takt_events_fail(parser->events, EINVAL,
					"'%c' after %s is not one of the modifiers " TAKT_MODIFIERS,
					letter, event->name);
	if (letter == 'p' && attr->precise_ip == 3)
		return takt_events_fail(parser->events, EINVAL,
					"the highest precision of %s is ppp", event->name);
	if (strchr("ukh", letter))
		include_privilege(event, letter);
	if (strchr("GH", letter))
		include_side(event, letter);
	attr->precise_ip += letter == 'p';
	attr->exclude_idle |= letter == 'I';
	attr->pinned |= letter == 'D' && leads;
	attr->exclusive |= letter == 'e' && leads;
	event->most_precise |= letter == 'P';
	event->is_weak |= letter == 'W';
	event->samples_group |= letter == 'S';
	return 0;
}

void takt_event_show_modifiers(struct takt_event *event, const char *letters)
{
	size_t length = strlen(event->name);
	if (event->has_own_name || !length)
		return;
	snprintf(event->name + length, sizeof(event->name) - length, "%s%s",
		 event->has_modifiers || event->name[length - 1] == '/' ? "" : ":", letters);
	event->has_modifiers = true;
}

/* Applies `letters` to the events from `first` on, and adds them to their names. */
static int apply_modifiers(struct parser *parser, size_t first, const char *letters)
{
	for (size_t i = first; *letters && i < parser->events->count; i++) {
		struct takt_event *event = &parser->events->items[i];
		for (const char *letter = letters; *letter; letter++) {
			int result = apply_modifier(parser, event, *letter);
			if (result)
				return result;
		}
		takt_event_show_modifiers(event, letters);
	}
	return 0;
}

/* Adds nothing for a name that is no tracepoint, such as a control file. */
static int add_tracepoint(struct parser *parser, const char *system, const char *name)
{
	char path[3 * TAKT_EVENT_NAME_SIZE];
	char id[24] = "";
	snprintf(path, sizeof(path), "events/%s/%s/id", system, name);
	int fd = openat(parser->tracefs, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return 0;
	if (fd < 0)
		return takt_events_fail(parser->events, errno,
					"cannot read the tracepoint %s:%s: %s\nRun as root.",
					system, name, strerror(errno));
	ssize_t size = read(fd, id, sizeof(id) - 1);
	close(fd);
	if (size <= 0)
		return takt_events_fail(parser->events, EIO, "cannot read the id of %s:%s", system,
					name);
	snprintf(path, sizeof(path), "%s:%s", system, name);
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.config = strtoull(id, NULL, 10) };
	struct takt_events *events = parser->events;
	int result = takt_events_add(events, attr, path);
	if (!result)
		snprintf(events->items[events->count - 1].tracepoint, TAKT_EVENT_NAME_SIZE, "%s/%s",
			 system, name);
	return result;
}

typedef int match_visitor(struct parser *parser, const char *other, const char *match);

static int visit_matches(struct parser *parser, const char *folder, const char *pattern,
			 match_visitor *visit, const char *other)
{
	if (!parser->ignores_case && !strpbrk(pattern, "*?["))
		return visit(parser, other, pattern);
	struct dirent **entries = NULL;
	int count = scandirat(parser->tracefs, folder, &entries, NULL, alphasort);
	int flags = FNM_PERIOD | (parser->ignores_case ? FNM_CASEFOLD : 0);
	int result = 0;
	for (int i = 0; i < count; i++) {
		if (!result && fnmatch(pattern, entries[i]->d_name, flags) == 0)
			result = visit(parser, other, entries[i]->d_name);
		free(entries[i]);
	}
	free((void *)entries);
	return result;
}

static int add_system(struct parser *parser, const char *pattern, const char *system)
{
	char folder[2 * TAKT_EVENT_NAME_SIZE];
	snprintf(folder, sizeof(folder), "events/%s", system);
	return visit_matches(parser, folder, pattern, add_tracepoint, system);
}

static int add_tracepoints(struct parser *parser, const char *system, const char *name)
{
	if (parser->tracefs < 0)
		parser->tracefs = takt_tracefs_open();
	if (parser->tracefs < 0)
		return takt_events_fail(
			parser->events, EACCES,
			"cannot look up the tracepoint %s:%s: tracefs is out of reach (%s)\n%s",
			system, name, strerror(-parser->tracefs), takt_tracefs_hint());
	size_t before = parser->events->count;
	int result = visit_matches(parser, "events", system, add_system, name);
	parser->ignores_case = !result && parser->events->count == before;
	if (parser->ignores_case)
		result = visit_matches(parser, "events", system, add_system, name);
	parser->ignores_case = false;
	if (!result && parser->events->count == before)
		return takt_events_fail(parser->events, ENOENT,
					"this kernel has no tracepoint %s:%s", system, name);
	return result;
}

static bool take_character(struct parser *parser, char character)
{
	parser->at += strspn(parser->at, TAKT_SPACES);
	if (*parser->at != character)
		return false;
	parser->at++;
	return true;
}

/* Copies the text up to the next separator, and steps over the spaces around it. */
static int take_word(struct parser *parser, char word[WORD_SIZE])
{
	parser->at += strspn(parser->at, TAKT_SPACES);
	size_t length = strcspn(parser->at, ",{}:/" TAKT_SPACES);
	if (length >= WORD_SIZE)
		return takt_events_fail(parser->events, EINVAL,
					"the event name '%.32s...' is too long", parser->at);
	memcpy(word, parser->at, length);
	word[length] = '\0';
	parser->at += length;
	parser->at += strspn(parser->at, TAKT_SPACES);
	return 0;
}

/* The colon is optional straight after a slash. */
static int parse_modifiers(struct parser *parser, size_t first, bool after_slash)
{
	char letters[WORD_SIZE] = "";
	after_slash = after_slash && isalpha((unsigned char)*parser->at);
	if (!after_slash && !take_character(parser, ':'))
		return 0;
	int result = take_word(parser, letters);
	for (char *capital; (capital = strpbrk(letters, "UK"));)
		*capital = *capital == 'U' ? 'u' : 'k';
	return result ? result : apply_modifiers(parser, first, letters);
}

/* Reads /TERMS/ if it follows, and copies it to `tail` without spaces. */
static int take_terms(struct parser *parser, struct takt_terms *terms,
		      char tail[TAKT_EVENT_NAME_SIZE])
{
	if (!take_character(parser, '/'))
		return 0;
	const char *start = parser->at - 1;
	int result = takt_terms_split(parser->events, &parser->at, terms);
	if (result)
		return result;
	if (!take_character(parser, '/'))
		return takt_events_fail(parser->events, EINVAL,
					"the terms '%.64s' lack their closing '/'", start);
	for (size_t used = 0; start < parser->at && used < TAKT_EVENT_NAME_SIZE - 1; start++)
		if (!strchr(TAKT_SPACES, *start))
			tail[used++] = *start;
	return 0;
}

/* Steps over a colon and the next word if `fits` that word. Otherwise `word` is left empty. */
static bool take_suffix(struct parser *parser, char word[WORD_SIZE], bool fits(const char *))
{
	const char *before = parser->at;
	if (take_character(parser, ':') && take_word(parser, word) == 0 && fits(word))
		return true;
	parser->at = before;
	word[0] = '\0';
	return false;
}

static bool is_access(const char *word)
{
	return *word && !word[strspn(word, "rwx")];
}

static bool is_no_modifier(const char *word)
{
	return word[strspn(word, TAKT_MODIFIERS "UK")];
}

/* A tracepoint's system may be spelled like an event, as in migrations:NAME. */
static bool is_surely_tracepoint(const char *word)
{
	return strpbrk(word, "_*") != NULL;
}

/* What follows `mem:` is ADDRESS[/LENGTH][:ACCESS]. */
static int parse_breakpoint(struct parser *parser)
{
	const char *start = parser->at;
	char word[WORD_SIZE] = "";
	uint64_t address = 0;
	uint64_t length = 0;
	bool is_valid = take_word(parser, word) == 0 && takt_parse_u64(word, &address);
	if (is_valid && parser->at[0] == '/' && isdigit((unsigned char)parser->at[1])) {
		parser->at++;
		is_valid = take_word(parser, word) == 0 && takt_parse_u64(word, &length) && length;
	}
	const char *access = take_suffix(parser, word, is_access) ? word : "rw";
	bool executes = strchr(access, 'x') != NULL;
	if (!is_valid || (executes && access[1]))
		return takt_events_fail(
			parser->events, EINVAL,
			"cannot read the breakpoint 'mem:%.32s'\n"
			"Write mem:0xADDRESS[/LENGTH][:ACCESS], where ACCESS is r, w, rw or x.",
			start);
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT, .bp_addr = address };
	attr.bp_type = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
		       (strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
		       (executes ? HW_BREAKPOINT_X : 0);
	attr.bp_len = executes ? sizeof(long) : HW_BREAKPOINT_LEN_4;
#ifdef __aarch64__
	attr.bp_len = HW_BREAKPOINT_LEN_4;
#endif
	if (length)
		attr.bp_len = length;
	char name[TAKT_EVENT_NAME_SIZE];
	snprintf(name, sizeof(name), "mem:%.*s", (int)(parser->at - start), start);
	return takt_events_add(parser->events, attr, name);
}

/* Adds the events that need no PMU from sysfs, if `name` begins one. */
static int parse_plain(struct parser *parser, const char *name)
{
	struct perf_event_attr attr = { 0 };
	char tracepoint[WORD_SIZE];
	if (strcasecmp(name, "mem") == 0 && take_character(parser, ':'))
		return parse_breakpoint(parser);
	bool is_known = takt_event_lookup(name, &attr);
	if (take_suffix(parser, tracepoint, is_known ? is_surely_tracepoint : is_no_modifier))
		return add_tracepoints(parser, name, tracepoint);
	/* What a portable name means depends on the PMU, if sysfs shows one. */
	struct takt_pmu cores[TAKT_MAX_CORE_PMUS];
	if (is_known && takt_portable_spelling(name))
		is_known = takt_core_pmus(parser->events->sysfs, cores) == 0;
	return is_known ? takt_events_add(parser->events, attr, name) : 0;
}

static int apply_plain_terms(struct parser *parser, size_t first, const struct takt_terms *terms,
			     const char *tail)
{
	int result = 0;
	for (size_t i = first; !result && i < parser->events->count; i++) {
		struct takt_event *event = &parser->events->items[i];
		result = takt_terms_apply(parser->events, NULL, terms, event);
		size_t length = strlen(event->name);
		if (!event->has_own_name)
			snprintf(event->name + length, sizeof(event->name) - length, "%s", tail);
	}
	return result;
}

static void note_typed(struct parser *parser, size_t first, const char *start)
{
	const char *end = parser->at;
	while (strchr(TAKT_SPACES, end[-1]))
		end--;
	for (size_t i = first; i < parser->events->count; i++) {
		parser->events->items[i].typed_at = (unsigned)(start - parser->text);
		parser->events->items[i].typed_length = (unsigned)(end - start);
	}
}

/*
 * libpfm4 writes PMU::EVENT:UMASK:c=1, which begins like a tracepoint or like modifiers. Extends
 * `name` to the longest vendor name that begins with it, if there is one.
 */
static bool take_vendor_name(struct parser *parser, char name[WORD_SIZE])
{
	char longer[WORD_SIZE] = "";
	size_t length = strcspn(parser->at, ",{}/" TAKT_SPACES);
	if (*parser->at != ':' || strlen(name) + length >= sizeof(longer))
		return false;
	memcpy(stpcpy(longer, name), parser->at, length);
	struct takt_event found = { 0 };
	for (char *colon; (colon = strrchr(longer, ':')); *colon = '\0') {
		if (takt_event_set_from_model(parser->events, NULL, longer, &found)) {
			parser->at += strlen(longer) - strlen(name);
			memcpy(name, longer, sizeof(longer));
			return true;
		}
	}
	return false;
}

/* As parse_plain(), but leaves a vendor name with colons in `name`. */
static int parse_plain_or_vendor(struct parser *parser, char name[WORD_SIZE])
{
	const char *start = parser->at;
	size_t first = parser->events->count;
	int result = parse_plain(parser, name);
	bool may_be_vendors =
		result || isupper((unsigned char)*name) || strncmp(start, "::", 2) == 0;
	if (parser->events->count > first || !may_be_vendors)
		return result;
	parser->at = start;
	return take_vendor_name(parser, name) ? 0 : result;
}

static int parse_event(struct parser *parser)
{
	const char *start = parser->at + strspn(parser->at, TAKT_SPACES);
	char name[WORD_SIZE] = "";
	int result = take_word(parser, name);
	if (result)
		return result;
	if (!name[0])
		return takt_events_fail(parser->events, EINVAL, "an event name is missing");
	size_t first = parser->events->count;
	struct takt_terms terms = { 0 };
	char tail[TAKT_EVENT_NAME_SIZE] = "";
	result = parse_plain_or_vendor(parser, name);
	if (!result)
		result = take_terms(parser, &terms, tail);
	if (!result)
		result = parser->events->count > first
				 ? apply_plain_terms(parser, first, &terms, tail)
				 : takt_events_add_from_sysfs(parser->events, name, &terms, tail);
	if (!result)
		result = parse_modifiers(parser, first, tail[0] != '\0');
	if (!result)
		note_typed(parser, first, start);
	return result;
}

static int parse_group(struct parser *parser)
{
	size_t first = parser->events->count;
	int result;
	do
		result = parse_event(parser);
	while (!result && take_character(parser, ','));
	if (result)
		return result;
	if (!take_character(parser, '}'))
		return takt_events_fail(parser->events, EINVAL,
					"a group of events lacks its closing '}'");
	for (size_t i = first; i < parser->events->count; i++) {
		struct takt_event *event = &parser->events->items[i];
		event->leader = first;
		if (event->continues)
			return takt_events_fail(
				parser->events, EINVAL,
				"a group cannot span the PMUs %s and %s\n"
				"Write a group for each, and name its PMU, as in %s.",
				event[-1].pmu, event->pmu, event->name);
	}
	return parse_modifiers(parser, first, false);
}

int takt_events_parse(struct takt_events *events, const char *text)
{
	struct parser parser = { .events = events, .text = text, .at = text, .tracefs = -1 };
	size_t before = events->count;
	int result;
	do
		result = take_character(&parser, '{') ? parse_group(&parser) : parse_event(&parser);
	while (!result && take_character(&parser, ','));
	if (!result && *parser.at)
		result = takt_events_fail(events, EINVAL, "expected a comma before '%.32s'",
					  parser.at);
	if (parser.tracefs >= 0)
		close(parser.tracefs);
	if (result)
		events->count = before;
	return result;
}

void takt_events_free(struct takt_events *events)
{
	free(events->items);
	events->items = NULL;
	events->count = 0;
}
