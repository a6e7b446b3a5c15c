#include "fuzz.h"
#include "perfdata/tracepoint_print.h"
#include "perfdata/visit.h"
#include "profile/profile.h"

static void touch_words(struct words words)
{
	touch_bytes(words.bytes, 8 * words.count);
}

static void on_sample(UNUSED void *context, UNUSED unsigned worker, const struct sample *sample)
{
	touch_words(sample->callchain);
	touch_words(sample->deferred);
	touch_words(sample->counters);
	touch_words(sample->branches);
	touch_words(sample->user_registers);
	touch_bytes(sample->raw, sample->raw_size);
	touch_bytes(sample->user_stack, sample->user_stack_size);
}

static struct error *on_commit(UNUSED void *context, UNUSED unsigned worker)
{
	return NULL;
}

static void build_profile(const struct replay *replay, const struct profile_options *options)
{
	struct profile profile = { 0 };
	succeeds(profile_build(&profile, replay, options));
	profile_free(&profile);
}

/* One part is a file; several are the files of a recording that is a folder. */
void fuzz_perfdata(struct input input)
{
	hide_binaries();
	input_store(input_take_part(&input), 0);
	const char *path = input.size ? "folder.data" : FIRST_INPUT_PATH;
	for (int i = 1; i < INPUT_FILES; i++)
		input_store(input_take_part(&input), i);

	AUTO(warnings_free) struct warnings warnings = { 0 };
	AUTO(replay_close) struct replay replay = { 0 };
	if (!succeeds(replay_open(&replay, path, &(struct binary_options){ .warnings = &warnings },
				  NULL)))
		return;
	VEC_FOR_EACH(event, &replay.recording->events)
		touch_text(event->name);
	build_profile(&replay, &(struct profile_options){ .by_comm = true });
	build_profile(&replay, &(struct profile_options){ .by_pid = true,
							  .by_tid = true,
							  .by_cpu = true,
							  .most_slices = 100,
							  .by_offset = true,
							  .with_stacks = true,
							  .with_inlines = true,
							  .marks_truncation = true });
	succeeds(visit_in_time_order(
		replay.recording,
		&(struct sample_visitor){ on_sample, on_commit, .with_switches = true }));
}

static bool name_some(UNUSED void *context, struct buffer *out, uint64_t address,
		      UNUSED bool with_offset)
{
	buffer_add_text(out, address % 2 ? "function" : "");
	return address % 2;
}

/*
 * The parts are a sample's raw data, and tracing data. If a third follows, it is the text of one
 * more format, and gets its size here: a mutation seldom changes a text and its size together.
 */
void fuzz_tracepoint(struct input input)
{
	struct input raw = input_take_part(&input);
	struct input head = input_take_part(&input);
	AUTO(buffer_free) struct buffer data = { 0 };
	buffer_add(&data, head.bytes, head.size);
	if (input.size) {
		struct input format = input_take_part(&input);
		buffer_add(&data, &(uint64_t){ format.size }, sizeof(uint64_t));
		buffer_add(&data, format.bytes, format.size);
		buffer_add(&data, input.bytes, input.size);
	}
	struct event event = { .attr = { .type = PERF_TYPE_TRACEPOINT, .config = 7 }, .name = "t" };
	struct recording recording = { .events = { &event, 1, 1 }, .tracing_data = data };
	AUTO(tracepoints_free) struct tracepoints tracepoints;
	if (!succeeds(tracepoints_load(&tracepoints, &recording)))
		return;
	struct trace_printer *printer =
		trace_printer_new(&tracepoints, tracepoints_find(&tracepoints, &event));
	AUTO_FREE void *exact = memcpy(xmalloc(raw.size), raw.bytes, raw.size);
	AUTO(buffer_free) struct buffer text = { 0 };
	trace_printer_add(printer, &text, (struct raw_bytes){ exact, raw.size },
			  &(struct kernel_namer){ name_some });
	trace_printer_free(printer);
	REQUIRE(!text.size || !memchr(text.data, '\033', text.size));
}
