#include "analysis/report.h"
#include "render/about.h"
#include "render/annotate_text.h"
#include "render/csv.h"

static uint64_t address_of(const struct annotation *annotation, uint32_t instruction)
{
	return annotation->instructions.items[instruction].code->address;
}

static void json_cost(struct json *json, const struct event_profile *source, struct cost cost)
{
	json_unsigned(json, "samples", cost.samples);
	json_unsigned(json, "period", cost.period);
	if (source->time_basis == TIME_ESTIMATED)
		json_unsigned(json, "estimated_ns", period_to_ns(source, cost.period));
}

static void json_place(struct json *json, struct source_line place)
{
	json_text(json, "file", place.file);
	json_maybe_unsigned(json, "line", place.line, place.file && place.line);
}

static void json_index(struct json *json, const char *key, uint32_t index)
{
	json_maybe_unsigned(json, key, index, index != NO_INDEX);
}

static void json_name(struct json *json, const struct frame *frame, const struct event *event)
{
	json_text(json, "symbol", frame_symbol(frame));
	json_text(json, "dso", frame_dso(frame));
	json_text(json, "event", event->name);
}

static void json_inlined(struct json *json, struct binary *binary, const struct inline_call *call)
{
	json_begin_array(json, "inlined");
	for (; call; call = inline_call_outer(call)) {
		json_begin_object(json, NULL);
		json_text(json, "symbol", inline_call_name(binary, call));
		json_place(json, inline_call_site(binary, call));
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_instructions(struct json *json, const struct annotation *annotation, size_t event)
{
	json_begin_array(json, "instructions");
	VEC_FOR_EACH(instruction, &annotation->instructions) {
		json_begin_object(json, NULL);
		json_hex(json, "address", instruction->code->address);
		json_text(json, "text", instruction->code->text);
		json_cost(json, &annotation->profile->events.items[event],
			  instruction->costs[event]);
		json_place(json, instruction->source);
		json_unsigned(json, "size", instruction->code->size);
		json_index(json, "block", instruction->block);
		json_index(json, "loop", instruction->loop);
		if (instruction->inlined)
			json_inlined(json, annotation->frame->binary, instruction->inlined);
		json_end_object(json);
		output_drain(json->out);
	}
	json_end_array(json);
}

static void json_subtotals(struct json *json, const struct annotation *annotation, size_t event)
{
	const struct event_profile *source = &annotation->profile->events.items[event];
	json_begin_array(json, "blocks");
	VEC_FOR_EACH(block, &annotation->blocks) {
		json_begin_object(json, NULL);
		json_hex(json, "address", address_of(annotation, block->first));
		json_unsigned(json, "instruction_count", block->count);
		json_cost(json, source, block->costs[event]);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "loops");
	VEC_FOR_EACH(loop, &annotation->loops) {
		json_begin_object(json, NULL);
		json_hex(json, "address", address_of(annotation, loop->header));
		json_index(json, "outer", loop->outer);
		json_unsigned(json, "instruction_count", loop->instruction_count);
		json_place(json, loop->source);
		json_cost(json, source, loop->costs[event]);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "lines");
	VEC_FOR_EACH(line, &annotation->lines) {
		json_begin_object(json, NULL);
		json_place(json, line->source);
		json_text(json, "text", line->text);
		json_cost(json, source, line->costs[event]);
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_function(struct json *json, const struct annotation *annotation, size_t event)
{
	const struct event_profile *source = &annotation->profile->events.items[event];
	json_begin_object(json, NULL);
	json_name(json, annotation->frame, source->event);
	json_cost(json, source, annotation->costs[event]);
	json_instructions(json, annotation, event);
	json_subtotals(json, annotation, event);
	json_end_object(json);
}

static void json_gaps(struct json *json, const struct profile *profile,
		      const struct annotate_gaps *gaps)
{
	json_begin_array(json, "unavailable");
	VEC_FOR_EACH(gap, &gaps->unavailable) {
		const struct cost *cost = gap->function->costs;
		VEC_FOR_EACH(source, &profile->events) {
			json_begin_object(json, NULL);
			json_name(json, gap->function->frame, source->event);
			json_cost(json, source, *cost++);
			json_text(json, "reason", gap->reason->message);
			json_end_object(json);
		}
	}
	json_end_array(json);
	json_unsigned(json, "functions_left_out", gaps->left_out);
}

static void csv_function(struct output *out, const struct annotation *annotation, size_t event)
{
	const struct event_profile *source = &annotation->profile->events.items[event];
	struct csv csv = { out };
	VEC_FOR_EACH(instruction, &annotation->instructions) {
		struct cost cost = instruction->costs[event];
		struct source_line place = instruction->source;
		csv_text(&csv, frame_symbol(annotation->frame));
		csv_text(&csv, frame_dso(annotation->frame));
		csv_text(&csv, source->event->name);
		buffer_add_text(csv_begin_cell(&csv), "0x");
		buffer_add_hex(&out->text, instruction->code->address, 0, ' ');
		csv_text(&csv, instruction->code->text);
		csv_unsigned(&csv, cost.samples);
		csv_unsigned(&csv, cost.period);
		csv_text(&csv, place.file);
		csv_maybe_unsigned(&csv, place.line, place.file && place.line);
		csv_unsigned(&csv, instruction->block);
		csv_maybe_unsigned(&csv, instruction->loop, instruction->loop != NO_INDEX);
		csv_maybe_unsigned(&csv, period_to_ns(source, cost.period),
				   source->time_basis == TIME_ESTIMATED);
		csv_end_line(&csv);
	}
}

void annotate_write_start(struct annotate_writer *writer)
{
	if (writer->format == FORMAT_CSV)
		buffer_add_text(&writer->out->text, "symbol,dso,event,address,text,samples,period,"
						    "file,line,block,loop,estimated_ns\n");
	if (writer->format != FORMAT_JSON)
		return;
	writer->json.out = writer->out;
	json_begin_object(&writer->json, NULL);
	json_begin_array(&writer->json, "functions");
}

void annotate_write_function(struct annotate_writer *writer, const struct annotation *annotation)
{
	if (writer->format == FORMAT_TEXT) {
		annotate_text_function(writer, annotation);
		return;
	}
	for (size_t event = 0; event < writer->profile->events.count; event++) {
		if (writer->format == FORMAT_JSON)
			json_function(&writer->json, annotation, event);
		else
			csv_function(writer->out, annotation, event);
	}
}

void annotate_write_end(struct annotate_writer *writer, const struct annotate_gaps *gaps)
{
	if (writer->format == FORMAT_TEXT)
		annotate_text_end(writer, gaps);
	if (writer->format != FORMAT_JSON)
		return;
	json_end_array(&writer->json);
	json_gaps(&writer->json, writer->profile, gaps);
	quality_write_json(&writer->json, &writer->profile->quality);
	json_end_object(&writer->json);
}
