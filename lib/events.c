#include "lib/events.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/event_names.h"
#include "lib/tracefs.h"

#define SPACES " \t\r\n"
#define MODIFIERS "ukhIGHpPDe"

struct parser {
	struct takt_events *events;
	const char *at;
	int tracefs; /* negative until a tracepoint needs it */
};

__attribute__((format(printf, 3, 4))) static int fail(struct parser *parser, int code,
						      const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(parser->events->error, sizeof(parser->events->error), format, arguments);
	va_end(arguments);
	return -code;
}

static int add_event(struct parser *parser, struct perf_event_attr attr, const char *name)
{
	struct takt_events *events = parser->events;
	if (events->count == TAKT_MAX_EVENTS)
		return fail(parser, E2BIG, "more than %d events", TAKT_MAX_EVENTS);
	struct takt_event *items = reallocarray(events->items, events->count + 1, sizeof(*items));
	if (!items)
		return fail(parser, ENOMEM, "out of memory");
	events->items = items;
	attr.size = sizeof(attr);
	items[events->count] = (struct takt_event){ .attr = attr, .leader = events->count };
	snprintf(items[events->count++].name, TAKT_EVENT_NAME_SIZE, "%s", name);
	return 0;
}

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
	if (!strchr(MODIFIERS, letter))
		return fail(parser, EINVAL, "'%c' after %s is not one of the modifiers " MODIFIERS,
			    letter, event->name);
	if (letter == 'p' && attr->precise_ip == 3)
		return fail(parser, EINVAL, "the highest precision of %s is ppp", event->name);
	if (strchr("ukh", letter))
		include_privilege(event, letter);
	if (strchr("GH", letter))
		include_side(event, letter);
	attr->precise_ip += letter == 'p';
	attr->exclude_idle |= letter == 'I';
	attr->pinned |= letter == 'D' && leads;
	attr->exclusive |= letter == 'e' && leads;
	event->most_precise |= letter == 'P';
	return 0;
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
		const char *colon = strchr(event->name, ':');
		if (colon && event->attr.type == PERF_TYPE_TRACEPOINT)
			colon = strchr(colon + 1, ':');
		size_t length = strlen(event->name);
		snprintf(event->name + length, sizeof(event->name) - length, "%s%s",
			 colon ? "" : ":", letters);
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
		return fail(parser, errno, "cannot read the tracepoint %s:%s: %s\nRun as root.",
			    system, name, strerror(errno));
	ssize_t size = read(fd, id, sizeof(id) - 1);
	close(fd);
	if (size <= 0)
		return fail(parser, EIO, "cannot read the id of %s:%s", system, name);
	snprintf(path, sizeof(path), "%s:%s", system, name);
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.config = strtoull(id, NULL, 10) };
	return add_event(parser, attr, path);
}

typedef int match_visitor(struct parser *parser, const char *other, const char *match);

static int visit_matches(struct parser *parser, const char *folder, const char *pattern,
			 match_visitor *visit, const char *other)
{
	if (!strpbrk(pattern, "*?["))
		return visit(parser, other, pattern);
	struct dirent **entries = NULL;
	int count = scandirat(parser->tracefs, folder, &entries, NULL, alphasort);
	int result = 0;
	for (int i = 0; i < count; i++) {
		if (!result && fnmatch(pattern, entries[i]->d_name, FNM_PERIOD) == 0)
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
		return fail(parser, EACCES,
			    "cannot look up the tracepoint %s:%s: tracefs is out of reach (%s)\n%s",
			    system, name, strerror(-parser->tracefs),
			    geteuid() ? "Tracepoints need root: run the command with sudo."
				      : "Mount it: mount -t tracefs nodev /sys/kernel/tracing");
	size_t before = parser->events->count;
	int result = visit_matches(parser, "events", system, add_system, name);
	if (!result && parser->events->count == before)
		return fail(parser, ENOENT, "this kernel has no tracepoint %s:%s", system, name);
	return result;
}

static int fail_unknown(struct parser *parser, const char *name)
{
	const char *nearest = takt_event_nearest(name);
	if (nearest)
		return fail(parser, ENOENT, "unknown event '%s'\nDid you mean %s?", name, nearest);
	return fail(parser, ENOENT, "unknown event '%s'", name);
}

/* Copies the text up to the next separator, and steps over the spaces around it. */
static int take_word(struct parser *parser, char word[TAKT_EVENT_NAME_SIZE])
{
	parser->at += strspn(parser->at, SPACES);
	size_t length = strcspn(parser->at, ",{}" SPACES);
	if (length >= TAKT_EVENT_NAME_SIZE / 2)
		return fail(parser, EINVAL, "the event name '%.32s...' is too long", parser->at);
	memcpy(word, parser->at, length);
	word[length] = '\0';
	parser->at += length;
	parser->at += strspn(parser->at, SPACES);
	return 0;
}

static int parse_event(struct parser *parser)
{
	char word[TAKT_EVENT_NAME_SIZE] = "";
	int result = take_word(parser, word);
	if (result)
		return result;
	if (!word[0])
		return fail(parser, EINVAL, "an event name is missing");
	if (strchr(word, '/'))
		return fail_unknown(parser, word);
	size_t first = parser->events->count;
	char *rest = word;
	const char *name = strsep(&rest, ":");
	struct perf_event_attr attr = { 0 };
	bool is_known = takt_event_lookup(name, &attr);
	/* A tracepoint's system may be spelled like an event, as in migrations:NAME. */
	if (is_known && !(rest && strpbrk(rest, "_*"))) {
		result = add_event(parser, attr, name);
	} else if (rest && rest[strspn(rest, MODIFIERS)]) {
		const char *tracepoint = strsep(&rest, ":");
		result = add_tracepoints(parser, name, tracepoint);
	} else {
		result = fail_unknown(parser, name);
	}
	return result ? result : apply_modifiers(parser, first, rest ? rest : "");
}

static bool take_character(struct parser *parser, char character)
{
	parser->at += strspn(parser->at, SPACES);
	if (*parser->at != character)
		return false;
	parser->at++;
	return true;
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
		return fail(parser, EINVAL, "a group of events lacks its closing '}'");
	for (size_t i = first; i < parser->events->count; i++)
		parser->events->items[i].leader = first;
	char letters[TAKT_EVENT_NAME_SIZE] = "";
	if (take_character(parser, ':'))
		result = take_word(parser, letters);
	return result ? result : apply_modifiers(parser, first, letters);
}

int takt_events_parse(struct takt_events *events, const char *text)
{
	struct parser parser = { events, text, -1 };
	size_t before = events->count;
	int result;
	do
		result = take_character(&parser, '{') ? parse_group(&parser) : parse_event(&parser);
	while (!result && take_character(&parser, ','));
	if (!result && *parser.at)
		result = fail(&parser, EINVAL, "expected a comma before '%.32s'", parser.at);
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
