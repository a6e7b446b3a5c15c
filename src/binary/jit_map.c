/* /tmp/perf-PID.map, to which a JIT compiler appends "START SIZE name" for each function. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/lines.h"
#include "binary/loading.h"

enum {
	MAP_SIZE_MAX = 1 << 30
};

/* Anyone can write to /tmp, so only someone with a part in the recording is believed. */
static bool is_trusted_owner(const struct binary *binary, uid_t owner)
{
	const char *sudo_user = getenv("SUDO_UID");
	AUTO_FREE char *process = xasprintf("/proc/%u", binary->ref.pid);
	struct stat status;
	return owner == 0 || owner == geteuid() || owner == binary->set->options.recording_owner ||
	       (sudo_user && owner == strtoul(sudo_user, NULL, 10)) ||
	       (stat(process, &status) == 0 && owner == status.st_uid);
}

/* Then it is the recorded process, which may write its map on request, as with jcmd. */
static bool has_run_since(uint32_t pid, int64_t time)
{
	enum {
		FIELDS_TO_START_TIME = 20 /* counted from the name, in proc(5) */
	};
	AUTO_FREE char *path = xasprintf("/proc/%u/stat", pid);
	AUTO(buffer_free) struct buffer line = { 0 };
	const char *field =
		file_read(path, 4096, &line) ? strrchr(buffer_string(&line), ')') : NULL;
	for (unsigned i = 0; field && i < FIELDS_TO_START_TIME; i++)
		field = strchr(field + 1, ' ');
	/* The time of boot is known only to within a second. */
	return field &&
	       time_of_boot() + strtoll(field, NULL, 10) / sysconf(_SC_CLK_TCK) <= time + 1;
}

/* Why the map cannot be that of the recorded process, or NULL. */
static const char *doubt(const struct binary *binary, const struct statx *status)
{
	const struct binary_options *options = &binary->set->options;
	if (!is_trusted_owner(binary, status->stx_uid))
		return "it belongs to another user\nIf you trust it, make it yours with chown.";
	if (!recorded_on_this_host(options))
		return "the recording is from another machine\n"
		       "Give --symfs a folder that has that machine's map under this path.";
	bool is_later = options->written_at && (status->stx_mask & STATX_BTIME) &&
			status->stx_btime.tv_sec > options->written_at &&
			!has_run_since(binary->ref.pid, options->written_at);
	bool is_earlier = recorded_since_boot(options) && status->stx_mtime.tv_sec < time_of_boot();
	if (is_later || is_earlier)
		return "by its dates it may be from another process with the same id\n"
		       "If it is the right map, say so with: --symfs /";
	return NULL;
}

static void parse_line(char *line, struct symbol_table *out)
{
	uint64_t start;
	uint64_t size;
	if (lines_take_hex(&line, &start) && lines_take_hex(&line, &size) && size && *line &&
	    out->symbols.count < SYMBOL_COUNT_MAX)
		symbol_table_add(out, start, size, symbol_table_add_name(out, line, strlen(line)));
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

enum binary_state load_jit_map(struct binary *binary)
{
	AUTO_FREE char *given =
		xasprintf("%s%s", binary->set->options.symfs ?: "", binary->ref.path);
	bool is_given = binary->set->options.symfs && access(given, F_OK) == 0;
	const char *path = is_given ? given : binary->ref.path;
	struct statx status;
	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status) !=
	    0)
		return binary_give_up(binary, BINARY_MISSING,
				      "the process ran generated code, and left no such map\n"
				      "Run node with --perf-basic-prof, java with "
				      "-XX:+DumpPerfMapAtExit, or python with -X perf.");
	const char *why = is_given ? NULL : doubt(binary, &status);
	if (why)
		return binary_give_up(binary, BINARY_MISMATCHED, "%s", why);
	AUTO(buffer_free) struct buffer content = { 0 };
	if (!file_read(path, MAP_SIZE_MAX, &content))
		return binary_give_up(binary, BINARY_MISSING, "cannot read it: %s",
				      strerror(errno));

	struct symbol_table *table = &binary->own.table;
	char *rest = lines_start(buffer_string(&content));
	for (char *line; (line = lines_next(&rest));)
		parse_line(line, table);
	if (content.size && !table->symbols.count)
		return binary_give_up(
			binary, BINARY_MISSING,
			"it has no line of the form \"START SIZE name\"\n"
			"It must be UTF-8, with hexadecimal numbers and spaces between.");
	buffer_free(&content);
	settle_overlaps(table);
	symbol_table_finish(table);
	VEC_PUSH(&binary->segments, (struct segment){ .size = UINT64_MAX });
	return BINARY_READ;
}
