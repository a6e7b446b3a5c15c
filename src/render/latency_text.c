#include "render/about.h"
#include "render/cells.h"
#include "render/latency.h"
#include "render/table.h"
#include "render/units.h"

enum {
	PAGE_WIDTH = 100,
	HOLDERS_WIDTH = 44, /* what the widest other columns leave of a page */
	BAR_WIDTH = 50,
	LINES_BESIDE_ROWS = 14,
	FEWEST_ROWS = 8,
};

enum column {
	COLUMN_TASK,
	COLUMN_RUNTIME,
	COLUMN_SWITCHES,
	COLUMN_AVERAGE,
	COLUMN_P50,
	COLUMN_P99,
	COLUMN_MAX,
	COLUMN_MAX_AT,
	COLUMN_WOKEN,
	COLUMN_PREEMPTED,
	COLUMN_UNKNOWN,
	COLUMN_HOLDERS,
};

struct line {
	const struct latency_row *row;
	bool is_nested, is_total;
};

typedef VEC(struct line) line_list;

static void add_thread(struct buffer *out, const char *name, uint32_t tid)
{
	name_write_text(out, name);
	buffer_format(out, ":%u", tid);
}

static void add_label(struct buffer *out, const struct line *line)
{
	const struct latency_row *row = line->row;
	buffer_add_text(out, line->is_nested ? "  " : "");
	if (line->is_total) {
		buffer_add_text(out, "Total");
	} else if (row->thread_count == 1) {
		add_thread(out, row->comm, row->tids[0]);
	} else {
		name_write_text(out, row->comm);
		buffer_format(out, ":(%zu)", row->thread_count);
	}
}

/* Names as many as fit in `width`, and always the first. */
static void add_holders(struct buffer *out, const struct latency_holders *holders, uint64_t whole,
			size_t width)
{
	size_t start = out->size;
	buffer_add_text(out, holders->count ? "" : "-");
	for (size_t i = 0; i < holders->count; i++) {
		double percent = 100.0 * (double)holders->items[i].ns / (double)whole;
		size_t before = out->size;
		buffer_add_text(out, i ? ", " : "");
		name_write_text(out, holders->items[i].comm);
		buffer_format(out, " %.0f%%", percent);
		if (i && (percent < 1 || window_text_width(out, start) > width)) {
			out->size = before;
			return;
		}
	}
}

static void add_delay(struct buffer *out, const struct latency_row *row,
		      const struct latency_delays *delays, uint64_t ns)
{
	if (delays->count)
		units_add_duration(out, ns);
	else if (latency_knows_total(row, delays) ||
		 (delays == &row->counts.after_preemption && row->delays.count))
		buffer_add_char(out, '-');
	else
		buffer_add_text(out, "unknown");
}

static void write_cell(struct buffer *out, const void *context, size_t number, int column)
{
	const struct line *line = &((const line_list *)context)->items[number];
	const struct latency_row *row = line->row;
	const struct latency_counts *counts = &row->counts;
	switch ((enum column)column) {
	case COLUMN_TASK:
		add_label(out, line);
		break;
	case COLUMN_RUNTIME:
		if (latency_knows_runtime(row))
			units_add_duration(out, counts->runtime_ns);
		else
			buffer_add_text(out, "unknown");
		break;
	case COLUMN_SWITCHES:
		units_add_count(out, counts->switches);
		break;
	case COLUMN_AVERAGE:
		add_delay(out, row, &row->delays, latency_average(&row->delays));
		break;
	case COLUMN_P50:
		add_delay(out, row, &row->delays, row->p50_ns);
		break;
	case COLUMN_P99:
		add_delay(out, row, &row->delays, row->p99_ns);
		break;
	case COLUMN_MAX:
		add_delay(out, row, &row->delays, row->delays.max_ns);
		break;
	case COLUMN_MAX_AT:
		if (row->delays.count)
			units_add_moment(out, counts->max_at_ns, 0);
		else
			buffer_add_char(out, '-');
		break;
	case COLUMN_WOKEN:
		add_delay(out, row, &counts->after_wakeup, counts->after_wakeup.total_ns);
		break;
	case COLUMN_PREEMPTED:
		add_delay(out, row, &counts->after_preemption, counts->after_preemption.total_ns);
		break;
	case COLUMN_UNKNOWN:
		units_add_count(out, counts->unknown_delays);
		break;
	case COLUMN_HOLDERS:
		add_holders(out, &row->waited_for, row->delays.total_ns, HOLDERS_WIDTH);
		break;
	}
}

static void write_table(struct output *out, const line_list *lines, enum column first,
			enum column last, unsigned max_width)
{
	static const char *const titles[] = {
		"Task", "Run time", "Switches", "Average",   "p50",	"p99",
		"Max",	"Max at",   "Woken",	"Preempted", "Unknown", "Waited for",
	};
	AUTO(table_free)
	struct table table = { { 0 }, lines->count, write_cell, lines, max_width };
	table_add_text_column(&table, titles[COLUMN_TASK], COLUMN_TASK);
	for (enum column column = first; column <= last; column++)
		(column == COLUMN_HOLDERS ? table_add_text_column : table_add_number_column)(
			&table, titles[column], (int)column);
	table_measure(&table);
	table_write_titles(&table, &out->text);
	for (size_t i = 0; i < lines->count; i++) {
		table_write_row(&table, i, &out->text);
		output_drain(out);
	}
}

static void write_tables(struct output *out, const struct latency *latency, struct window window)
{
	line_list lines = { 0 };
	VEC_FOR_EACH(row, &latency->rows) {
		VEC_PUSH(&lines, (struct line){ row });
		for (size_t i = 0; row->threads && i < row->thread_count; i++)
			VEC_PUSH(&lines, (struct line){ &row->threads[i], .is_nested = true });
	}
	size_t all = lines.count;
	size_t taken = LINES_BESIDE_ROWS + 2 * latency->worst.count;
	if (window.lines)
		lines.count = MIN(all, MAX(FEWEST_ROWS, (MAX(window.lines, taken) - taken) / 2));
	size_t hidden = all - lines.count;
	VEC_PUSH(&lines, (struct line){ &latency->total, .is_total = true });

	buffer_add_text(&out->text, "Delay from being able to run until getting a CPU\n");
	write_table(out, &lines, COLUMN_RUNTIME, COLUMN_MAX_AT, window.columns);
	if (hidden) {
		units_add_counted(&out->text, hidden, "more row");
		buffer_add_text(&out->text, " in the total; --stdio shows all.\n");
	}
	buffer_add_text(&out->text, "\nTotal delay by cause, and who held the CPU meanwhile\n");
	write_table(out, &lines, COLUMN_WOKEN, COLUMN_HOLDERS, window.columns);
	VEC_FREE(&lines);
}

static void write_wait(struct buffer *out, const struct latency_wait *worst, size_t width)
{
	static const char lead[] = "         behind ";
	const struct sched_wait *wait = &worst->wait;
	size_t start = out->size;
	units_add_duration(out, wait->end - wait->start);
	window_align_right(out, start, strlen("1.00 ms"));
	buffer_add_text(out, "  ");
	add_thread(out, worst->comm, wait->task->tid);
	buffer_format(out, " on CPU %u until ", wait->cpu);
	if (wait->is_open)
		buffer_add_text(out, "the end");
	else
		units_add_moment(out, wait->end, 0);
	buffer_add_text(out, wait->after_preemption ? ", preempted" : ", woken by ");
	if (wait->waker)
		add_thread(out, worst->waker_comm, wait->waker->tid);
	else if (!wait->after_preemption)
		buffer_add_text(out, "an interrupt");
	buffer_format(out, "\n%s", lead);
	add_holders(out, &worst->meanwhile, wait->end - wait->start,
		    MAX(width, strlen(lead)) - strlen(lead));
	buffer_add_char(out, '\n');
}

static void write_bin(struct buffer *out, const struct histogram_bin *bin, uint64_t most)
{
	size_t start = out->size;
	units_add_duration(out, bin->lowest);
	window_align_right(out, start, 7);
	buffer_add_text(out, " to ");
	units_add_duration(out, bin->highest + 1);
	buffer_repeat(out, ' ', 19 - MIN(out->size - start, 18));
	start = out->size;
	units_add_count(out, bin->count);
	window_align_right(out, start, 10);
	buffer_add_text(out, bin->count ? "  " : "");
	buffer_repeat(out, '#', (bin->count * BAR_WIDTH + most - 1) / most);
	buffer_add_char(out, '\n');
}

static void write_histogram(struct buffer *out, const struct line *line)
{
	const struct latency_row *row = line->row;
	buffer_add_char(out, '\n');
	add_label(out, line);
	buffer_add_text(out, ", ");
	units_add_counted(out, row->delays.count, "wait");
	buffer_add_text(out, " by length\n");
	uint64_t most = 1;
	for (size_t i = 0; i < row->bin_count; i++)
		most = MAX(most, row->bins[i].count);
	for (size_t i = 0; i < row->bin_count; i++) {
		const struct histogram_bin *bin = &row->bins[i];
		for (uint64_t from = i ? bin[-1].highest + 1 : bin->lowest; from < bin->lowest;
		     from *= 2)
			write_bin(out, &(struct histogram_bin){ from, 2 * from - 1, 0 }, most);
		write_bin(out, bin, most);
	}
}

static void add_doubt(struct buffer *out, uint64_t count, const char *noun, const char *what)
{
	if (!count)
		return;
	buffer_add_char(out, ' ');
	units_add_counted(out, count, noun);
	buffer_format(out, " %s.", what);
}

void latency_write_trust(struct buffer *out, const struct latency *latency)
{
	const struct latency_counts *counts = &latency->total.counts;
	quality_write_text(out, &latency->quality);
	add_doubt(out, latency->coverage.unreadable_events, "event", "unreadable");
	add_doubt(out, counts->unknown_delays, "delay", "unknown and left out");
	add_doubt(out, counts->unknown_runs, "run", "of unknown length left out");
	add_doubt(out, counts->open_waits, "wait", "still open, counted up to the end");
	if (latency->total.waited_for.unlisted_ns) {
		buffer_add_text(out, " Among so many names, ");
		units_add_share(out, latency->total.waited_for.unlisted_ns,
				latency->total.delays.total_ns);
		buffer_add_text(out,
				" of the delay has no holder listed. --pools makes them fewer.");
	}
	const char *lack = sched_coverage_lack(&latency->coverage);
	if (lack)
		buffer_format(out, " %s", lack);
}

static void write_trust(struct buffer *out, const struct latency *latency, size_t width)
{
	buffer_add_char(out, '\n');
	size_t start = out->size;
	latency_write_trust(out, latency);
	window_wrap_text(out, start, width);
	buffer_add_char(out, '\n');
}

void latency_write_text(struct output *out, const struct latency *latency,
			const struct latency_style *style)
{
	size_t width = style->window.columns ? style->window.columns : PAGE_WIDTH;
	if (latency->rows.count && !latency->coverage.has_wakeups)
		buffer_add_text(&out->text, "These delays are only those after preemption.\n");
	if (latency->rows.count)
		write_tables(out, latency, style->window);
	else
		buffer_add_text(&out->text, "No task ran or waited at these times and CPUs.\n");
	if (latency->worst.count)
		buffer_add_text(&out->text, "\nLongest waits\n");
	VEC_FOR_EACH(wait, &latency->worst)
		write_wait(&out->text, wait, width);
	if (style->with_histograms && !style->histogram_of)
		write_histogram(&out->text, &(struct line){ &latency->total, .is_total = true });
	VEC_FOR_EACH(row, &latency->rows)
		if (style->histogram_of && latency_row_is_named(row, style->histogram_of))
			write_histogram(&out->text, &(struct line){ row });
	write_trust(&out->text, latency, width);
}
