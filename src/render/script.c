#include "render/script.h"

#include "base/file.h"
#include "base/parallel.h"
#include "base/text.h"
#include "perfdata/tracepoint_print.h"
#include "perfdata/visit.h"
#include "render/script_hardware.h"
#include "render/script_names.h"

enum {
	COMM_WIDTH = 16,
	ID_WIDTH = 7,
	MAX_EVENT_WIDTH = 256,
	NS_PER_SECOND = 1000000000,
};

struct event_layout {
	uint32_t fields;
	bool has_stack;
	bool has_named_address;	       /* `addr` lies in a mapping, so sym and dso apply to it */
	struct buffer name;	       /* padded, with its colon */
	struct trace_printer *printer; /* or NULL */
};

struct worker {
	const struct replay *replay;
	struct buffer out;
	struct resolver *resolver;
	struct resolver *other_resolver; /* has no filter; for the other addresses in a sample */
	struct script_names names;
	frame_list frames; /* at one location */
	const struct sample *sample;
	struct script_totals totals;

	/* A stretch's first difference in time is known only at its commit, which inserts it. */
	bool has_gap;
	size_t gap_at;
	uint64_t first_time, last_time;

	char apart[CACHE_LINE]; /* from the next worker's fields */
};

struct script {
	int fd;
	const struct replay *replay;
	const struct script_options *options;
	struct tracepoints tracepoints;
	VEC(struct event_layout) layouts; /* by event */
	VEC(struct worker) workers;
	uint64_t last_time; /* that was written */
};

static void add_time(struct buffer *out, uint64_t time, bool in_nanoseconds)
{
	uint64_t fraction = time % NS_PER_SECOND;
	buffer_add_decimal(out, time / NS_PER_SECOND, 5, ' ');
	buffer_add_char(out, '.');
	if (in_nanoseconds)
		buffer_add_decimal(out, fraction, 9, '0');
	else
		buffer_add_decimal(out, fraction / 1000, 6, '0');
	buffer_add(out, ": ", 2);
}

static void add_sample_time(const struct script *script, struct worker *worker, uint64_t time)
{
	const struct script_options *options = script->options;
	uint64_t origin = 0;
	if (options->time_from_start) {
		origin = script->replay->recording->totals.first_sample_time;
	} else if (options->time_from_previous) {
		origin = worker->last_time;
		worker->last_time = time;
		if (!worker->has_gap) {
			worker->has_gap = true;
			worker->gap_at = worker->out.size;
			worker->first_time = time;
			return;
		}
	}
	add_time(&worker->out, time - MIN(origin, time), options->in_nanoseconds);
}

static void add_task(struct buffer *out, const struct sample *sample, uint32_t fields)
{
	if (fields & (SCRIPT_PID | SCRIPT_TID)) {
		script_add_id(out, fields & SCRIPT_PID ? sample->pid : sample->tid, ID_WIDTH, ' ');
		if (fields & SCRIPT_PID && fields & SCRIPT_TID) {
			buffer_add_char(out, '/');
			size_t end = out->size + ID_WIDTH;
			script_add_id(out, sample->tid, 0, ' ');
			buffer_repeat(out, ' ', end - MIN(end, out->size));
		}
		buffer_add_char(out, ' ');
	}
	if (fields & SCRIPT_CPU) {
		buffer_add_char(out, '[');
		script_add_id(out, sample->cpu, 3, '0');
		buffer_add(out, "] ", 2);
	}
	if (fields & SCRIPT_MISC)
		script_add_mode(out, sample->misc);
}

/* Where `address` lay for the current sample's thread, in the kernel or else in user space. */
static struct location locate_other(struct worker *worker, uint64_t address)
{
	static const struct sample_filter no_filter;
	struct sample probe = *worker->sample;
	struct resolved_sample resolved = { 0 };
	/* Few recordings need it, and without a filter it cannot fail. */
	if (!worker->other_resolver)
		error_free(resolver_new(&worker->other_resolver, worker->replay, &no_filter));
	probe.ip = address;
	probe.misc = address >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	resolver_accept(worker->other_resolver, &probe, &resolved);
	if (!frame_table_at(worker->names.table, resolved.leaf.frame)->binary) {
		probe.misc ^= PERF_RECORD_MISC_KERNEL ^ PERF_RECORD_MISC_USER;
		resolver_accept(worker->other_resolver, &probe, &resolved);
	}
	return resolved.leaf;
}

/* Adds the place of `address` without the space before it. */
static void add_joined_place(struct worker *worker, struct buffer *out,
			     const struct location *location, uint32_t fields)
{
	size_t start = out->size;
	script_add_place(&worker->names, out, location, fields);
	out->size--;
	memmove(out->data + start, out->data + start + 1, out->size - start);
}

static bool add_kernel_name(void *context, struct buffer *out, uint64_t address, bool with_offset)
{
	struct worker *worker = context;
	struct location location = locate_other(worker, address);
	const struct frame *frame = frame_table_at(worker->names.table, location.frame);
	if (!frame->in_kernel || !frame->has_function)
		return false;
	add_joined_place(worker, out, &location, SCRIPT_SYM | (with_offset ? SCRIPT_SYMOFF : 0));
	return true;
}

static void add_data_fields(struct worker *worker, const struct event_layout *layout)
{
	const struct sample *sample = worker->sample;
	struct buffer *out = &worker->out;
	if (layout->printer && sample->raw)
		trace_printer_add(layout->printer, out,
				  (struct raw_bytes){ sample->raw, sample->raw_size },
				  &(struct kernel_namer){ add_kernel_name, worker });
	if (layout->fields & SCRIPT_ADDR) {
		script_add_address(out, sample->address);
		if (layout->has_named_address) {
			struct location location = locate_other(worker, sample->address);
			script_add_place(&worker->names, out, &location, layout->fields);
		}
	}
	if (layout->fields & SCRIPT_DATA_SRC)
		script_add_address(out, sample->data_source);
	if (layout->fields & SCRIPT_WEIGHT)
		buffer_add_decimal(out, sample->weight, 16, ' ');
}

static void add_code(struct worker *worker, char before, const struct location *location,
		     uint32_t fields)
{
	buffer_add_char(&worker->out, before);
	script_add_address(&worker->out, location->address);
	script_add_place(&worker->names, &worker->out, location, fields);
	if (fields & SCRIPT_SRCLINE)
		script_add_srcline(&worker->names, &worker->out, location);
}

/* Returns the location with the frame of its real function. */
static struct location add_inlined_frames(struct worker *worker, struct location location,
					  uint32_t fields)
{
	worker->frames.count = 0;
	resolver_expand(worker->resolver, &location, &worker->frames);
	location.frame = worker->frames.items[--worker->frames.count];
	VEC_FOR_EACH(inlined, &worker->frames) {
		buffer_add_char(&worker->out, '\t');
		script_add_address(&worker->out, location.address);
		script_add_inlined(&worker->names, &worker->out, &location, *inlined, fields);
		buffer_add_char(&worker->out, '\n');
	}
	return location;
}

static void add_stack(const struct script *script, struct worker *worker,
		      struct resolved_sample *resolved, uint32_t fields)
{
	resolver_add_stack(worker->resolver, worker->sample, resolved);
	worker->totals.truncated_stacks += resolved->truncated;
	/* Tools that read this text drop a sample without frames. */
	const struct location *stack = resolved->depth ? resolved->stack : &resolved->leaf;
	uint64_t depth = MAX(resolved->depth, 1);
	uint64_t shown = MIN(depth, script->options->max_stack ?: depth);
	buffer_add_char(&worker->out, '\n');
	for (uint64_t i = depth; i-- > depth - shown;) {
		struct location real =
			stack[i].inlines ? add_inlined_frames(worker, stack[i], fields) : stack[i];
		add_code(worker, '\t', &real, fields);
		buffer_add_char(&worker->out, '\n');
	}
	if (resolved->truncated && shown == depth) {
		add_code(worker, '\t',
			 &(struct location){ .frame = resolver_truncation(worker->resolver) },
			 fields);
		buffer_add_char(&worker->out, '\n');
	}
}

static void add_branches(struct worker *worker, uint32_t fields)
{
	struct words words = worker->sample->branches;
	struct buffer *out = &worker->out;
	for (uint64_t at = 0; at + 3 <= words.count; at += 3) {
		for (uint64_t end = 0; end < 2; end++) {
			buffer_add(out, end ? "/0x" : " 0x", 3);
			buffer_add_hex(out, word_at(words, at + end), 0, ' ');
			if (fields & SCRIPT_DSO) {
				struct location location =
					locate_other(worker, word_at(words, at + end));
				script_add_place(&worker->names, out, &location,
						 fields & (SCRIPT_DSO | SCRIPT_DSOFF));
			}
		}
		script_add_branch_flags(out, word_at(words, at + 2));
	}
}

static void add_sample(void *context, unsigned worker_index, const struct sample *sample)
{
	const struct script *script = context;
	struct worker *worker = &script->workers.items[worker_index];
	const struct event_layout *layout = &script->layouts.items[sample->event->index];
	uint32_t fields = layout->fields;
	struct buffer *out = &worker->out;
	struct resolved_sample resolved;
	if (!fields || !resolver_accept(worker->resolver, sample, &resolved))
		return;
	worker->sample = sample;
	worker->totals.samples++;
	if (fields & SCRIPT_COMM) {
		script_add_comm(&worker->names, out, resolved.comm, sample->tid,
				layout->has_stack ? 0 : COMM_WIDTH);
		buffer_add_char(out, ' ');
	}
	add_task(out, sample, fields);
	if (fields & SCRIPT_TIME)
		add_sample_time(script, worker, sample->time);
	if (fields & SCRIPT_PERIOD) {
		buffer_add_decimal(out, sample->period, 10, ' ');
		buffer_add_char(out, ' ');
	}
	if (fields & SCRIPT_EVENT)
		buffer_add(out, layout->name.data, layout->name.size);
	add_data_fields(worker, layout);
	if (layout->has_stack)
		add_stack(script, worker, &resolved, fields);
	else if (fields & SCRIPT_IP)
		add_code(worker, ' ', &resolved.leaf, fields);
	if (fields & SCRIPT_UREGS)
		script_add_registers(out, sample, script->replay->recording->header.arch);
	if (fields & SCRIPT_BRSTACK)
		add_branches(worker, fields);
	if (fields & SCRIPT_PHYS_ADDR)
		script_add_address(out, sample->physical_address);
	buffer_add_char(out, '\n');
}

static struct error *write_bytes(const struct script *script, const char *bytes, size_t size)
{
	return file_write_all(script->fd, bytes, size) ? NULL
						       : error_errno("cannot write the samples");
}

static struct error *write_stretch(void *context, unsigned worker_index)
{
	struct script *script = context;
	struct worker *worker = &script->workers.items[worker_index];
	const char *text = buffer_string(&worker->out);
	size_t size = worker->out.size;
	worker->out.size = 0;
	if (!worker->has_gap)
		return write_bytes(script, text, size);

	AUTO(buffer_free) struct buffer start = { 0 };
	uint64_t previous = script->last_time ? script->last_time : worker->first_time;
	buffer_add(&start, text, worker->gap_at);
	add_time(&start, worker->first_time - MIN(previous, worker->first_time),
		 script->options->in_nanoseconds);
	script->last_time = worker->last_time;
	worker->has_gap = false;
	TRY(write_bytes(script, start.data, start.size));
	return write_bytes(script, text + worker->gap_at, size - worker->gap_at);
}

static bool counts_page_faults(const struct event *event)
{
	uint64_t config = event->attr.config;
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static struct event_layout lay_out(const struct script *script, const struct event *event,
				   size_t name_width)
{
	bool with_stack =
		event->attr.sample_type & PERF_SAMPLE_CALLCHAIN && !script->options->hides_stacks;
	struct event_layout layout = {
		.fields = script_fields_of(&script->options->fields, event, with_stack),
		.has_named_address = counts_page_faults(event),
	};
	layout.has_stack = with_stack && layout.fields & SCRIPT_IP;
	size_t length = strlen(event->name);
	buffer_repeat(&layout.name, ' ', name_width - MIN(length, name_width));
	text_add_printable(&layout.name, event->name, length);
	buffer_add_text(&layout.name, ": ");
	const struct tracepoint *tracepoint = tracepoints_find(&script->tracepoints, event);
	if (tracepoint && layout.fields & SCRIPT_TRACE)
		layout.printer = trace_printer_new(&script->tracepoints, tracepoint);
	return layout;
}

static struct error *prepare(struct script *script)
{
	const struct replay *replay = script->replay;
	const struct recording *recording = replay->recording;
	TRY(script_fields_check(&script->options->fields, recording));
	for (unsigned left = parallel_workers(); left; left--) {
		VEC_PUSH(&script->workers,
			 (struct worker){ replay, .names.table = replay->frames });
		struct worker *worker = VEC_LAST(&script->workers);
		TRY(resolver_new(&worker->resolver, replay, &script->options->filter));
	}
	struct error *error = tracepoints_load(&script->tracepoints, recording);
	if (error)
		warnings_add(replay->warnings,
			     "%s\nTracepoints without one are printed without fields.",
			     error->message);
	error_free(error);
	size_t name_width = 0;
	VEC_FOR_EACH(event, &recording->events)
		name_width = MAX(name_width, strnlen(event->name, MAX_EVENT_WIDTH));
	VEC_FOR_EACH(event, &recording->events)
		VEC_PUSH(&script->layouts, lay_out(script, event, name_width));
	VEC_FOR_EACH(layout, &script->layouts)
		VEC_FOR_EACH(worker, &script->workers) {
			if (layout->fields & SCRIPT_SRCLINE)
				resolver_keep_lines(worker->resolver);
			if (layout->has_stack && !script->options->hides_inlines)
				resolver_keep_inlines(worker->resolver);
		}
	return NULL;
}

static void release(struct script *script)
{
	VEC_FOR_EACH(worker, &script->workers) {
		resolver_free(worker->resolver);
		resolver_free(worker->other_resolver);
		script_names_free(&worker->names);
		VEC_FREE(&worker->frames);
		buffer_free(&worker->out);
	}
	VEC_FOR_EACH(layout, &script->layouts) {
		trace_printer_free(layout->printer);
		buffer_free(&layout->name);
	}
	VEC_FREE(&script->workers);
	VEC_FREE(&script->layouts);
	tracepoints_free(&script->tracepoints);
}

struct error *script_write(int fd, const struct buffer *preamble, const struct replay *replay,
			   const struct script_options *options, struct script_totals *totals)
{
	AUTO(release) struct script script = { fd, replay, options };
	TRY(prepare(&script));
	TRY(write_bytes(&script, preamble->data, preamble->size));
	TRY(visit_in_time_order(replay->recording,
				&(struct sample_visitor){ add_sample, write_stretch, &script,
							  .is_verbose = true }));
	*totals = (struct script_totals){ 0 };
	VEC_FOR_EACH(worker, &script.workers) {
		totals->samples += worker->totals.samples;
		totals->truncated_stacks += worker->totals.truncated_stacks;
	}
	return NULL;
}
