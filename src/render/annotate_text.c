#include "render/annotate_text.h"

#include "base/text.h"
#include "render/about.h"
#include "render/annotate_layout.h"
#include "render/cells.h"
#include "render/units.h"

enum measure {
	MEASURE_SHARE,
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
	MEASURE_TIME,
	MEASURE_COUNT
};

enum {
	GAP = 2,
	NARROWEST_COLUMN = 8,
	HOTTEST_SUBTOTALS = 8,
};

struct column {
	size_t event, width;
	enum measure measure;
};

/* One function on its way out. */
struct page {
	const struct profile *profile;
	const struct annotate_style *style;
	const struct annotation *annotation;
	struct buffer *text;
	size_t line_start;
	struct output *out; /* lines go here, or else to the sheet */
	struct sheet *sheet;
	struct sheet_row row; /* what the current line stands for */
	VEC(struct column) columns;
	unsigned address_width;
};

struct subtotal {
	const struct cost *costs;
	double heat;
	uint32_t index;
};

typedef VEC(struct subtotal) subtotal_list;
typedef void subtotal_writer(struct page *page, uint32_t index);

/* Source and assembly, with one space for each run of tabs. */
static void add_code(struct buffer *out, const char *code)
{
	for (code += strspn(code, " \t"); *code; code += strspn(code, "\t")) {
		size_t length = strcspn(code, "\t");
		text_add_printable(out, code, length);
		buffer_add_char(out, ' ');
		code += length;
	}
}

static void end_line(struct page *page, enum tone tone)
{
	static const char *const colors[TONE_BETTER + 1] = { [TONE_TITLE] = "\033[1m",
							     [TONE_FAINT] = "\033[2m",
							     [TONE_SOURCE] = "\033[36m",
							     [TONE_HOT] = "\033[31m" };
	const char *color = colors[tone];
	static const char plain[] = "\033[0m";
	struct buffer *text = page->text;
	size_t start = page->line_start;
	while (text->size > start && text->data[text->size - 1] == ' ')
		text->size--;
	if (page->out && page->style->window.columns)
		window_cut_text(text, start, page->style->window.columns);
	if (page->out && color && page->style->in_color) {
		size_t length = strlen(color);
		buffer_reserve(text, length);
		memmove(text->data + start + length, text->data + start, text->size - start);
		memcpy(text->data + start, color, length);
		text->size += length;
		buffer_add_text(text, plain);
	}
	buffer_add_char(text, '\n');
	page->row.tone = tone;
	if (page->out)
		output_drain(page->out);
	else
		sheet_take_lines(page->sheet, page->row);
	page->row = (struct sheet_row){ 0 };
	page->line_start = text->size;
}

static void add_value(const struct page *page, struct column column, struct cost cost)
{
	const struct event_profile *source = &page->profile->events.items[column.event];
	struct percent_type type = page->style->percent;
	struct cost whole = page->annotation->costs[column.event];
	if (type.is_global)
		whole = (struct cost){ source->unfiltered_samples, source->unfiltered_period };
	if (column.measure == MEASURE_TIME)
		period_write_time(page->text, source, cost.period);
	else if (column.measure != MEASURE_SHARE)
		buffer_add_decimal(page->text,
				   column.measure == MEASURE_SAMPLES ? cost.samples : cost.period,
				   0, ' ');
	else if (type.of_samples)
		units_add_share(page->text, cost.samples, whole.samples);
	else
		units_add_share(page->text, cost.period, whole.period);
}

static bool shows(const struct annotate_style *style, const struct event_profile *source,
		  enum measure measure, bool is_subtotal)
{
	bool is_clock = source->time_basis == TIME_MEASURED;
	if (measure == MEASURE_SHARE)
		return is_subtotal || (!style->with_samples && !style->with_period);
	if (measure == MEASURE_SAMPLES)
		return style->with_samples;
	if (measure == MEASURE_PERIOD)
		return style->with_period && !is_clock;
	return is_clock ? is_subtotal || style->with_period : source->time_basis == TIME_ESTIMATED;
}

static void choose_columns(struct page *page, bool for_subtotals)
{
	const struct profile *profile = page->profile;
	page->columns.count = 0;
	for (size_t event = 0; event < profile->events.count; event++) {
		const struct event_profile *source = &profile->events.items[event];
		for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
			if (!source->samples || !shows(page->style, source, measure, for_subtotals))
				continue;
			/* No part is wider than the whole, and no time than the narrowest. */
			struct column column = { event, NARROWEST_COLUMN, measure };
			add_value(page, column, page->annotation->costs[event]);
			column.width = MAX(column.width, page->text->size - page->line_start);
			page->text->size = page->line_start;
			VEC_PUSH(&page->columns, column);
		}
	}
}

/* Leaves the columns blank if `costs` is NULL. */
static void add_costs(struct page *page, const struct cost *costs)
{
	VEC_FOR_EACH(column, &page->columns) {
		size_t start = page->text->size;
		if (costs && costs[column->event].samples)
			add_value(page, *column, costs[column->event]);
		window_align_right(page->text, start, column->width);
		buffer_repeat(page->text, ' ', GAP);
	}
}

/* With several events, a line of their names stands over their first columns. */
static void write_event_names(struct page *page)
{
	if (!page->columns.count || VEC_LAST(&page->columns)->event == page->columns.items[0].event)
		return;
	for (size_t i = 0; i < page->columns.count;) {
		size_t event = page->columns.items[i].event;
		size_t start = page->text->size;
		name_write_text(page->text, page->profile->events.items[event].event->name);
		size_t needed = window_text_width(page->text, start) + GAP;
		struct column *first = &page->columns.items[i];
		size_t room = 0;
		for (; i < page->columns.count && page->columns.items[i].event == event; i++)
			room += page->columns.items[i].width + GAP;
		first->width += needed - MIN(needed, room);
		buffer_repeat(page->text, ' ', GAP);
		window_align_right(page->text, start, room);
	}
	end_line(page, TONE_TITLE);
}

static void write_titles(struct page *page, const char *title)
{
	static const char *const titles[MEASURE_COUNT] = { "Share", "Samples", "Period", "Time" };
	end_line(page, TONE_PLAIN);
	write_event_names(page);
	VEC_FOR_EACH(column, &page->columns)
		buffer_format(page->text, "%*s%*s", (int)column->width, titles[column->measure],
			      GAP, "");
	buffer_add_text(page->text, title);
	end_line(page, TONE_TITLE);
}

static void add_place(struct page *page, struct source_line place)
{
	const char *slash =
		place.file && !page->style->full_paths ? strrchr(place.file, '/') : NULL;
	name_write_text(page->text, slash ? slash + 1 : place.file);
	buffer_add_char(page->text, ':');
	if (place.line)
		buffer_add_decimal(page->text, place.line, 0, ' ');
	else
		buffer_add_char(page->text, '?');
}

static void add_address(struct page *page, uint32_t instruction, unsigned width)
{
	buffer_add_hex(page->text, page->annotation->instructions.items[instruction].code->address,
		       width, ' ');
}

static void add_loop(struct page *page, uint32_t index)
{
	const struct annotated_loop *loop = &page->annotation->loops.items[index];
	buffer_repeat(page->text, ' ', (size_t)GAP * MIN(loop->depth - 1, 16));
	buffer_format(page->text, "loop %u at ", index + 1);
	add_address(page, loop->header, 0);
	buffer_add_text(page->text, ", ");
	units_add_counted(page->text, loop->instruction_count, "instruction");
	if (loop->source.file) {
		buffer_add_text(page->text, ", ");
		add_place(page, loop->source);
	}
}

static void add_line(struct page *page, uint32_t index)
{
	const struct annotated_line *line = &page->annotation->lines.items[index];
	add_place(page, line->source);
	if (line->text) {
		buffer_repeat(page->text, ' ', GAP);
		add_code(page->text, line->text);
	}
}

static void add_block(struct page *page, uint32_t index)
{
	const struct annotated_block *block = &page->annotation->blocks.items[index];
	uint32_t loop = page->annotation->instructions.items[block->first].loop;
	add_address(page, block->first, 0);
	buffer_add_char(page->text, '-');
	add_address(page, block->first + block->count - 1, 0);
	buffer_add_text(page->text, ", ");
	units_add_counted(page->text, block->count, "instruction");
	if (loop != NO_INDEX)
		buffer_format(page->text, ", in loop %u", loop + 1);
}

static void offer(subtotal_list *list, const struct annotation *annotation, uint32_t index,
		  const struct cost *costs)
{
	if (costs_have_samples(annotation, costs))
		VEC_PUSH(list, (struct subtotal){ costs, costs_heat(annotation, costs), index });
}

static int compare_subtotals(const void *left, const void *right)
{
	const struct subtotal *a = left;
	const struct subtotal *b = right;
	return a->heat != b->heat ? COMPARE(b->heat, a->heat) : COMPARE(a->index, b->index);
}

/* Writes the hottest, and one row for what they leave of the function. Empties the list. */
static void write_hottest(struct page *page, subtotal_list *list, const char *title,
			  enum subject subject, subtotal_writer *add_label)
{
	if (!list->count)
		return;
	VEC_SORT(list, compare_subtotals);
	size_t events = page->profile->events.count;
	AUTO_FREE struct cost *rest = xcalloc(events, sizeof(*rest));
	memcpy(rest, page->annotation->costs, events * sizeof(*rest));
	bool is_cut = !page->style->unfold && list->count > HOTTEST_SUBTOTALS + 1;
	list->count = is_cut ? HOTTEST_SUBTOTALS : list->count;
	write_titles(page, title);
	VEC_FOR_EACH(subtotal, list) {
		add_costs(page, subtotal->costs);
		add_label(page, subtotal->index);
		page->row = (struct sheet_row){ .subject = subject, .index = subtotal->index };
		end_line(page, TONE_PLAIN);
		for (size_t event = 0; event < events; event++) {
			rest[event].samples -= subtotal->costs[event].samples;
			rest[event].period -= subtotal->costs[event].period;
		}
	}
	if (costs_have_samples(page->annotation, rest)) {
		add_costs(page, rest);
		buffer_add_text(page->text, is_cut ? "... all the rest" : "code without a line");
		end_line(page, TONE_FAINT);
	}
	list->count = 0;
}

/* Each sampled loop, followed by those inside it. */
static void write_loops(struct page *page)
{
	const struct annotation *annotation = page->annotation;
	const struct annotated_loop *loops = annotation->loops.items;
	uint32_t top = (uint32_t)annotation->loops.count; /* stands for the function */
	AUTO_FREE uint32_t *next = xcalloc(top + 1, sizeof(*next));
	next[top] = NO_INDEX;
	AUTO_FREE uint32_t *last = xcalloc(top + 1, sizeof(*last));
	last[top] = top;
	for (uint32_t i = 0; i < top; i++) {
		if (!costs_have_samples(annotation, loops[i].costs))
			continue;
		uint32_t outer = MIN(loops[i].outer, top);
		uint32_t after = last[outer];
		next[i] = next[after];
		next[after] = last[i] = i;
		for (; last[outer] == after; outer = MIN(loops[outer].outer, top)) {
			last[outer] = i;
			if (outer == top)
				break;
		}
	}
	if (next[top] != NO_INDEX)
		write_titles(page, "Loops, each with those inside it");
	for (uint32_t i = next[top]; i != NO_INDEX; i = next[i]) {
		add_costs(page, loops[i].costs);
		add_loop(page, i);
		page->row = (struct sheet_row){ .subject = SUBJECT_LOOP, .index = i };
		end_line(page, TONE_PLAIN);
	}
}

static void write_subtotals(struct page *page)
{
	const struct annotation *annotation = page->annotation;
	choose_columns(page, true);
	write_loops(page);
	subtotal_list list = { 0 };
	for (uint32_t i = 0; i < annotation->lines.count; i++)
		offer(&list, annotation, i, annotation->lines.items[i].costs);
	write_hottest(page, &list, "Source lines", SUBJECT_LINE, add_line);
	for (uint32_t i = 0; annotation->blocks.count > 1 && i < annotation->blocks.count; i++)
		offer(&list, annotation, i, annotation->blocks.items[i].costs);
	write_hottest(page, &list, "Basic blocks", SUBJECT_BLOCK, add_block);
	VEC_FREE(&list);
}

/* The costs, the address and the arrows. Other lines stand before instruction `index`. */
static void begin_row(struct page *page, const struct listing *listing, enum subject subject,
		      uint32_t index)
{
	struct listing_row arrows = listing->rows[index];
	bool is_own = subject == SUBJECT_INSTRUCTION;
	add_costs(page, is_own ? page->annotation->instructions.items[index].costs : NULL);
	page->row = (struct sheet_row){ .subject = subject, .index = index };
	page->row.margin_start = (uint32_t)(page->text->size - page->line_start);
	if (is_own)
		add_address(page, index, page->address_width);
	buffer_repeat(page->text, ' ', (is_own ? 0 : page->address_width) + GAP);
	listing_add_arrows(page->text, listing,
			   is_own ? arrows : (struct listing_row){ arrows.up, arrows.up },
			   page->style->in_unicode);
	page->row.margin_end = (uint32_t)(page->text->size - page->line_start);
}

static void add_origin(struct page *page, const struct inline_call *innermost)
{
	struct binary *binary = page->annotation->frame->binary;
	for (const struct inline_call *call = innermost; call; call = inline_call_outer(call)) {
		buffer_add_text(page->text, call == innermost ? "[" : ", in ");
		name_write_text(page->text, inline_call_name(binary, call));
		buffer_add_text(page->text, call == innermost ? ", inlined at " : " at ");
		add_place(page, inline_call_site(binary, call));
	}
	buffer_add_char(page->text, ']');
}

/* `previous` is the instruction shown just before, or NULL. */
static void write_source(struct page *page, const struct listing *listing, uint32_t index,
			 const struct annotated_instruction *previous)
{
	const struct annotated_instruction *instruction =
		&page->annotation->instructions.items[index];
	bool same_call = previous && previous->inlined == instruction->inlined;
	if (instruction->line == NO_INDEX && (!previous || previous->line == NO_INDEX))
		return;
	if (same_call && previous->line == instruction->line)
		return;
	begin_row(page, listing, SUBJECT_SOURCE, index);
	if (instruction->line == NO_INDEX)
		buffer_add_text(page->text, "(no line)");
	else
		add_line(page, instruction->line);
	if (instruction->inlined) {
		buffer_add_char(page->text, ' ');
		add_origin(page, instruction->inlined);
	}
	end_line(page, TONE_SOURCE);
}

/* A jump within the function goes without "<name+0x1f>", which would bury its address. */
static void add_instruction(struct page *page, const struct annotated_instruction *instruction)
{
	size_t start = page->text->size;
	add_code(page->text, instruction->code->text);
	const char *name = memchr(page->text->data + start, '<', page->text->size - start);
	if (name && instruction->target != NO_INDEX && instruction->code->flow != FLOW_CALL)
		page->text->size = (size_t)(name - page->text->data);
}

static void write_instruction(struct page *page, const struct listing *listing, uint32_t index)
{
	const struct annotation *annotation = page->annotation;
	const struct annotated_instruction *instruction = &annotation->instructions.items[index];
	begin_row(page, listing, SUBJECT_INSTRUCTION, index);
	if (page->style->with_source && annotation->lines.count)
		buffer_repeat(page->text, ' ', GAP);
	add_instruction(page, instruction);
	if (instruction->loop != NO_INDEX &&
	    annotation->loops.items[instruction->loop].header == index)
		buffer_format(page->text, "  <- loop %u", instruction->loop + 1);
	end_line(page, tone_of_share(costs_heat(annotation, instruction->costs)));
}

static void write_listing(struct page *page)
{
	const struct annotation *annotation = page->annotation;
	uint32_t count = (uint32_t)annotation->instructions.count;
	if (!count)
		return;
	AUTO(listing_free) struct listing listing = { 0 };
	listing_build(&listing, annotation, !page->style->unfold);
	uint64_t highest = VEC_LAST(&annotation->instructions)->code->address;
	page->address_width = (unsigned)(67 - __builtin_clzll(highest | 1)) / 4;
	choose_columns(page, false);
	write_titles(page, "Instructions");

	const struct annotated_instruction *previous = NULL;
	for (uint32_t i = 0; i < count;) {
		uint32_t first = i;
		while (i < count && listing.rows[i].is_folded)
			i++;
		if (i > first) {
			begin_row(page, &listing, SUBJECT_FOLD, first);
			buffer_add_text(page->text, "... ");
			units_add_counted(page->text, i - first, "instruction");
			buffer_add_text(page->text, " without samples");
			end_line(page, TONE_FAINT);
			previous = NULL;
			continue;
		}
		if (page->style->with_source)
			write_source(page, &listing, i, previous);
		write_instruction(page, &listing, i);
		previous = &annotation->instructions.items[i++];
	}
}

void annotate_add_total(struct buffer *text, const struct event_profile *source, struct cost cost)
{
	name_write_text(text, source->event->name);
	buffer_add_text(text, ": ");
	units_add_share(text, cost.period, source->unfiltered_period);
	buffer_add_text(text, " of the recording, ");
	units_add_counted(text, cost.samples, "sample");
	if (source->time_basis != TIME_MEASURED) {
		buffer_add_text(text, ", ");
		units_add_counted(text, cost.period, "event");
	}
	if (source->time_basis != TIME_UNKNOWN) {
		buffer_add_text(text, ", ");
		period_write_time(text, source, cost.period);
	}
	if (source->time_basis == TIME_ESTIMATED)
		buffer_add_text(text, " (estimated)");
}

static void write_heading(struct page *page, const struct frame *frame, const struct cost *costs)
{
	struct buffer *text = page->text;
	frame_write_text(text, frame);
	buffer_add_text(text, " in ");
	name_write_text(text, frame_dso(frame));
	end_line(page, TONE_TITLE);
	VEC_FOR_EACH(source, &page->profile->events) {
		struct cost cost = *costs++;
		if (!cost.samples)
			continue;
		buffer_repeat(text, ' ', GAP);
		annotate_add_total(text, source, cost);
		end_line(page, TONE_PLAIN);
	}
}

static struct page start_page(const struct annotate_writer *writer,
			      const struct annotation *annotation)
{
	struct buffer *text = &writer->out->text;
	return (struct page){ writer->profile, writer->style, annotation, text,
			      text->size,      writer->out };
}

void annotate_lay_out(struct sheet *out, const struct annotation *annotation,
		      const struct annotate_style *style, enum annotate_part part)
{
	struct page page = { annotation->profile, style,	  annotation,
			     &out->text,	  out->text.size, .sheet = out };
	if (part == ANNOTATE_SUBTOTALS)
		write_subtotals(&page);
	else
		write_listing(&page);
	VEC_FREE(&page.columns);
}

void annotate_text_function(const struct annotate_writer *writer,
			    const struct annotation *annotation)
{
	struct page page = start_page(writer, annotation);
	write_heading(&page, annotation->frame, annotation->costs);
	write_subtotals(&page);
	write_listing(&page);
	end_line(&page, TONE_PLAIN);
	VEC_FREE(&page.columns);
}

void annotate_text_end(const struct annotate_writer *writer, const struct annotate_gaps *gaps)
{
	struct page page = start_page(writer, NULL);
	struct buffer *text = page.text;
	VEC_FOR_EACH(gap, &gaps->unavailable) {
		write_heading(&page, gap->function->frame, gap->function->costs);
		buffer_add_text(text, "  not shown: ");
		text_add_printable(text, gap->reason->message, strcspn(gap->reason->message, "\n"));
		end_line(&page, TONE_PLAIN);
		end_line(&page, TONE_PLAIN);
	}
	if (gaps->left_out) {
		buffer_add_text(text, "... ");
		units_add_counted(text, gaps->left_out, "more function");
		buffer_add_text(text, ": name one, or give a --percent-limit");
		end_line(&page, TONE_PLAIN);
	}
	quality_write_text(text, &writer->profile->quality);
	buffer_add_char(text, '\n');
	window_wrap_text(text, page.line_start, writer->style->window.columns);
}
