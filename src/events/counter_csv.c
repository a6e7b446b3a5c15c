#include "events/counter_csv.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/intern.h"
#include "base/lines.h"
#include "base/map.h"
#include "events/counter_line.h"

enum {
	MAX_FILE_SIZE = 256 << 20,
	LINES_TO_SNIFF = 2000,
	READ_STEP = 64 << 10
};

#define HOW_TO_MAKE "Make it with: perf stat -x, -o FILE -e EVENTS -- PROGRAM"

struct tally {
	size_t rows, missed_rows;
	double share_sum;
};

struct reader {
	struct counter_csv *csv;
	VEC(struct counter_line) lines;
	struct intern_table events, places;
	struct map seen;      /* how often an event has come at one place in this interval */
	struct map by_repeat; /* from an event and that number to its count */
	VEC(struct tally) tallies;
	struct buffer key;
};

static void reader_free(struct reader *reader)
{
	VEC_FREE(&reader->lines);
	intern_free(&reader->events);
	intern_free(&reader->places);
	map_free(&reader->seen);
	map_free(&reader->by_repeat);
	VEC_FREE(&reader->tallies);
	buffer_free(&reader->key);
}

/* The one that makes counts of the most lines. */
static char find_separator(const char *text)
{
	char best = ',';
	size_t most = 0;
	for (const char *separator = ",;\t|~^ :"; *separator; separator++) {
		AUTO_FREE char *copy = xstrndup(text, (size_t)LINES_TO_SNIFF * 200);
		size_t counts = 0;
		struct counter_line parsed;
		for (char *rest = copy, *line; (line = lines_next(&rest));)
			counts += counter_line_parse(line, *separator, &parsed) != LINE_OTHER &&
				  (*separator != ' ' || !*parsed.count.unit);
		if (counts > most) {
			most = counts;
			best = *separator;
		}
	}
	return best;
}

static struct error *read_lines(struct reader *reader, char *text)
{
	if (strstr(text, "Performance counter stats for"))
		return error_new(
			"it is perf's table for people, which was made without -x\n" HOW_TO_MAKE);
	char separator = find_separator(text);
	for (char *line; (line = lines_next(&text));) {
		struct counter_line parsed;
		enum line_kind kind = counter_line_parse(line, separator, &parsed);
		if (kind == LINE_DAMAGED)
			return error_new(
				"the count of %s is '%s', which is no exact number\nUse the file "
				"as perf wrote it: spreadsheets round large counts.",
				parsed.count.name, parsed.value_text);
		if (kind == LINE_COUNT)
			VEC_PUSH(&reader->lines, parsed);
	}
	return reader->lines.count ? NULL : error_new("it holds no counts\n" HOW_TO_MAKE);
}

/* Leaves out the summary, which repeats the intervals, and an interval that was cut short. */
static void keep_whole_intervals(struct reader *reader)
{
	struct counter_line *lines = reader->lines.items;
	size_t kept = 0;
	size_t start = 0;
	size_t size_before = 0;
	VEC_FOR_EACH(line, &reader->lines) {
		if (!*line->interval)
			continue;
		if (!kept || strcmp(line->interval, lines[kept - 1].interval) != 0) {
			reader->csv->intervals++;
			size_before = kept - start;
			start = kept;
		}
		lines[kept++] = *line;
	}
	reader->csv->dropped_last_interval = kept - start < size_before;
	reader->csv->intervals -= reader->csv->dropped_last_interval;
	if (kept)
		reader->lines.count = reader->csv->dropped_last_interval ? start : kept;
}

static uint32_t find_count(struct reader *reader, const struct counter_line *line)
{
	const struct csv_count *count = &line->count;
	reader->key.size = 0;
	buffer_format(&reader->key, "%s/%s/%s", count->pmu, count->name, count->modifiers);
	uint32_t event = intern(&reader->events, reader->key.data, reader->key.size);
	uint64_t here = pair_key(event, intern(&reader->places, line->place, strlen(line->place)));
	uint32_t repeat = map_get(&reader->seen, here) + 1; /* MAP_ABSENT + 1 is 0 */
	map_put(&reader->seen, here, repeat);

	uint32_t index = map_get(&reader->by_repeat, pair_key(event, repeat));
	if (index == MAP_ABSENT) {
		index = (uint32_t)reader->csv->counts.count;
		map_put(&reader->by_repeat, pair_key(event, repeat), index);
		VEC_PUSH(&reader->csv->counts, (struct csv_count){ count->name, count->pmu,
								   count->modifiers, count->unit });
		VEC_PUSH(&reader->tallies, (struct tally){ 0 });
	}
	return index;
}

static void add_up(struct reader *reader)
{
	VEC_FOR_EACH(line, &reader->lines) {
		if (line > reader->lines.items && strcmp(line->interval, line[-1].interval) != 0)
			map_free(&reader->seen);
		uint32_t index = find_count(reader, line);
		struct csv_count *sum = &reader->csv->counts.items[index];
		struct tally *tally = &reader->tallies.items[index];
		sum->state = MAX(sum->state, line->count.state);
		sum->value += line->count.value;
		reader->csv->is_incomplete |= line->is_incomplete;
		/* Not counted at 100% means that nothing ran; below, that it missed its turn. */
		bool missed = line->count.state == CSV_NOT_COUNTED && line->count.running_share < 1;
		if (line->count.state == CSV_COUNTED || missed) {
			tally->rows++;
			tally->missed_rows += missed;
			tally->share_sum += line->count.running_share;
		}
	}
	for (size_t i = 0; i < reader->tallies.count; i++) {
		struct csv_count *sum = &reader->csv->counts.items[i];
		const struct tally *tally = &reader->tallies.items[i];
		if (sum->state != CSV_COUNTED)
			continue;
		sum->value *= (double)tally->rows / (double)(tally->rows - tally->missed_rows);
		sum->running_share = tally->share_sum / (double)tally->rows;
	}
}

struct error *counter_csv_parse(struct counter_csv *out, const char *bytes, size_t size)
{
	*out = (struct counter_csv){ 0 };
	if (size && memchr(bytes, '\0', size))
		return error_new("it is not UTF-8 text\n" HOW_TO_MAKE);
	AUTO(reader_free) struct reader reader = { out };
	TRY(read_lines(&reader, lines_start(arena_copy(&out->storage, bytes, size))));
	keep_whole_intervals(&reader);
	add_up(&reader);
	return NULL;
}

static struct error *read_all(const char *path, struct buffer *out)
{
	AUTO_CLOSE int fd =
		strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	for (ssize_t got = 1; got; out->size += got) {
		got = fd < 0 ? -1
			     : TEMP_FAILURE_RETRY(
				       read(fd, buffer_reserve(out, READ_STEP), READ_STEP));
		if (got < 0)
			return error_errno("cannot read %s", path);
		if (out->size > MAX_FILE_SIZE)
			return error_new("%s is larger than %d MiB, which is takt's limit", path,
					 MAX_FILE_SIZE >> 20);
	}
	return NULL;
}

struct error *counter_csv_read(struct counter_csv *out, const char *path)
{
	*out = (struct counter_csv){ 0 };
	AUTO(buffer_free) struct buffer bytes = { 0 };
	TRY(read_all(path, &bytes));
	return error_context(counter_csv_parse(out, bytes.data, bytes.size), "cannot read %s",
			     path);
}

void counter_csv_free(struct counter_csv *csv)
{
	VEC_FREE(&csv->counts);
	arena_free(&csv->storage);
}
