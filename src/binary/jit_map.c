/* /tmp/perf-PID.map, to which a JIT compiler appends "START SIZE name" for each function. */
#include "binary/jit_map.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/path.h"
#include "binary/loading.h"

bool jit_map_trusts(uid_t owner, uid_t user_of_process)
{
	return user_is_trusted(owner) || owner == user_of_process;
}

bool jit_map_parse_line(char *line, struct jit_name *out)
{
	if (!lines_take_hex(&line, &out->start) || !lines_take_hex(&line, &out->size))
		return false;
	out->name = line;
	return out->size && *line;
}

/* Why the map cannot be that of the recorded process, or NULL. `living` is NULL if it ended. */
static const char *doubt(const struct binary *binary, const struct statx *status,
			 const struct process_facts *living)
{
	const struct binary_options *options = &binary->set->options;
	if (status->stx_uid != options->recording_owner &&
	    !jit_map_trusts(status->stx_uid, living ? living->user : 0))
		return "it belongs to another user\nIf you trust it, make it yours with chown.";
	if (!S_ISREG(status->stx_mode))
		return "it is a link or a special file\nPut a copy of the map in its place.";
	if (!recorded_on_this_host(options))
		return "the recording is from another machine\n"
		       "Give --symfs a folder that has that machine's map under this path.";
	bool is_later = options->written_at && (status->stx_mask & STATX_BTIME) &&
			status->stx_btime.tv_sec > options->written_at &&
			!living; /* it may write its map on request, as with jcmd */
	bool is_earlier = recorded_since_boot(options) && status->stx_mtime.tv_sec < time_of_boot();
	if (is_later || is_earlier)
		return "by its dates it may be from another process with the same id\n"
		       "If it is the right map, say so with: --symfs /";
	return NULL;
}

static void parse_line(char *line, struct symbol_table *out)
{
	struct jit_name parsed;
	if (jit_map_parse_line(line, &parsed) && out->symbols.count < SYMBOL_COUNT_MAX)
		symbol_table_add(out, parsed.start, parsed.size,
				 symbol_table_add_name(out, parsed.name, strlen(parsed.name)));
}

/* The first stretch from `at` on that no line has claimed. */
static uint32_t next_unclaimed(uint32_t *next, uint32_t at)
{
	while (next[at] != at)
		at = next[at] = next[next[at]];
	return at;
}

/*
 * Memory for code is reused, and the last line for an address wins. The ends of all lines cut the
 * addresses into stretches, which the lines claim from the last to the first.
 */
static void settle_overlaps(struct symbol_table *table)
{
	AUTO(symbol_table_free) struct symbol_table cuts = { 0 };
	VEC_FOR_EACH(line, &table->symbols) {
		symbol_table_add(&cuts, line->start, 0, NO_SYMBOL);
		symbol_table_add(&cuts, line->start + line->size, 0, NO_SYMBOL);
	}
	symbol_table_sort(&cuts);
	symbol_table_index(&cuts);
	struct symbol *stretches = cuts.symbols.items;
	AUTO_FREE uint32_t *next = xcalloc(cuts.symbols.count + 1, sizeof(*next));
	for (size_t i = 0; i < cuts.symbols.count; i++)
		next[i] = i;
	for (size_t i = table->symbols.count; stretches && i--;) {
		const struct symbol *line = &table->symbols.items[i];
		uint32_t at = next_unclaimed(next, symbol_table_count_to(&cuts, line->start) - 1);
		for (; stretches[at].start < line->start + line->size;
		     at = next_unclaimed(next, at)) {
			stretches[at].name = line->name;
			next[at] = at + 1;
		}
	}
	table->symbols.count = 0;
	for (size_t i = 0; stretches && i + 1 < cuts.symbols.count; i++) {
		uint64_t size = stretches[i + 1].start - stretches[i].start;
		struct symbol *last = table->symbols.count ? VEC_LAST(&table->symbols) : NULL;
		if (!size || stretches[i].name == NO_SYMBOL)
			continue;
		if (last && last->name == stretches[i].name)
			last->size += size;
		else
			symbol_table_add(table, stretches[i].start, size, stretches[i].name);
	}
}

static const char *read_map(struct binary *binary, const char *path)
{
	AUTO(buffer_free) struct buffer content = { 0 };
	if (!file_is_empty(path) && !file_read(path, JIT_MAP_SIZE_MAX, &content))
		return errno == EACCES ? "this user may not read it\nRun takt as a user who may."
				       : strerror(errno);

	struct symbol_table *table = &binary->own.table;
	char *rest = lines_start(buffer_string(&content));
	for (char *line; (line = lines_next(&rest));)
		parse_line(line, table);
	if (content.size && !table->symbols.count)
		return "it has no line of the form \"START SIZE name\"\n"
		       "It must be UTF-8, with hexadecimal numbers and spaces between.";
	buffer_free(&content);
	settle_overlaps(table);
	symbol_table_finish(table);
	VEC_PUSH(&binary->segments, (struct segment){ .size = UINT64_MAX });
	return NULL;
}

/* Returns why there is none, or NULL. */
static const char *find_map(struct binary *binary, enum binary_state *state)
{
	const char *symfs = binary->set->options.symfs;
	AUTO_FREE char *given = xasprintf("%s%s", symfs ?: "", binary->ref.path);
	if (symfs && access(given, F_OK) == 0)
		return read_map(binary, given);
	struct process_facts facts;
	bool lives = binary_process_lives(binary, &facts);
	/* Once the process has ended, the recording has all that was to be had. */
	if (!lives && binary->jit_names.count)
		return NULL;
	AUTO_CLOSE int tmp = lives ? process_open_tmp(binary->ref.pid) : -1;
	AUTO_FREE char *inner =
		tmp < 0 ? NULL : xasprintf("/proc/self/fd/%d/perf-%u.map", tmp, facts.inner_pid);
	/* People also copy a container's map out, under its outer pid. */
	const char *path = inner && access(inner, F_OK) == 0 ? inner : binary->ref.path;
	struct statx status;
	AUTO_CLOSE int map = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (map < 0 || statx(map, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status))
		return "the process ran generated code, and left no such map\n"
		       "Run node with --perf-basic-prof, java with -XX:+UnlockDiagnosticVMOptions "
		       "-XX:+DumpPerfMapAtExit, or python with -X perf. "
		       "For a JVM that still runs: jcmd PID Compiler.perfmap";
	const char *why = doubt(binary, &status, lives ? &facts : NULL);
	if (why)
		*state = BINARY_MISMATCHED;
	/* The file that was judged, whatever has taken its name since. */
	AUTO_FREE char *judged = xasprintf("/proc/self/fd/%d", map);
	return why ?: read_map(binary, judged);
}

enum binary_state load_jit_map(struct binary *binary)
{
	enum binary_state state = BINARY_MISSING;
	const char *why = find_map(binary, &state);
	sort_jit_names(binary);
	return why && !binary->jit_names.count ? binary_give_up(binary, state, "%s", why)
					       : BINARY_READ;
}
