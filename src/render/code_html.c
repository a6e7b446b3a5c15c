#include "render/code_html.h"

static void write_periods(struct json *json, const struct profile *profile,
			  const struct cost *costs)
{
	json_begin_array(json, "periods");
	for (size_t event = 0; event < profile->events.count; event++)
		json_unsigned(json, NULL, costs[event].period);
	json_end_array(json);
}

static void write_place(struct json *json, struct source_line place)
{
	const char *slash = place.file ? strrchr(place.file, '/') : NULL;
	json_text(json, "file", slash ? slash + 1 : place.file);
	json_unsigned(json, "line", place.line);
}

/* `numbers` says which lines are shown, and gets their places in the page. */
static void write_lines(struct json *json, const struct annotation *annotation, uint32_t *numbers,
			struct warnings *warnings)
{
	uint32_t count = 0;
	const char *told = NULL;
	json_begin_array(json, "lines");
	for (size_t i = 0; i < annotation->lines.count; i++) {
		const struct annotated_line *line = &annotation->lines.items[i];
		if (!numbers[i])
			continue;
		numbers[i] = count++;
		json_begin_object(json, NULL);
		write_place(json, line->source);
		json_text(json, "text", line->text);
		write_periods(json, annotation->profile, line->costs);
		json_end_object(json);
		if (line->text && line->source.file != told)
			warnings_add(warnings, "the page holds source from %s",
				     told = line->source.file);
	}
	json_end_array(json);
}

static void write_instructions(struct json *json, const struct annotation *annotation,
			       const uint32_t *line_numbers)
{
	size_t skipped = 0;
	json_begin_array(json, "instructions");
	VEC_FOR_EACH(instruction, &annotation->instructions) {
		if (!hot_code_shows(annotation, instruction)) {
			skipped++;
			continue;
		}
		json_begin_object(json, NULL);
		json_hex(json, "address", instruction->code->address);
		json_text(json, "text", instruction->code->text);
		if (instruction->line != NO_INDEX)
			json_unsigned(json, "line", line_numbers[instruction->line]);
		if (costs_have_samples(annotation, instruction->costs))
			write_periods(json, annotation->profile, instruction->costs);
		if (skipped)
			json_unsigned(json, "skipped", skipped);
		skipped = 0;
		json_end_object(json);
	}
	json_end_array(json);
	json_unsigned(json, "skipped", skipped);
}

static void write_annotation(struct json *json, const struct annotation *annotation,
			     struct warnings *warnings)
{
	AUTO_FREE uint32_t *line_numbers = xcalloc(annotation->lines.count, sizeof(*line_numbers));
	VEC_FOR_EACH(instruction, &annotation->instructions)
		if (instruction->line != NO_INDEX && hot_code_shows(annotation, instruction))
			line_numbers[instruction->line] = true;
	write_lines(json, annotation, line_numbers, warnings);
	write_instructions(json, annotation, line_numbers);
	json_begin_array(json, "loops");
	VEC_FOR_EACH(loop, &annotation->loops) {
		if (!costs_have_samples(annotation, loop->costs))
			continue;
		json_begin_object(json, NULL);
		json_hex(json, "address",
			 annotation->instructions.items[loop->header].code->address);
		json_unsigned(json, "depth", loop->depth);
		write_place(json, loop->source);
		write_periods(json, annotation->profile, loop->costs);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_function(struct json *json, const struct profile *profile,
			   const struct hot_function *function, struct warnings *warnings)
{
	AUTO(buffer_free) struct buffer label = { 0 };
	frame_add_label(&label, function->chosen->frame);
	json_begin_object(json, NULL);
	json_text(json, "symbol", buffer_string(&label));
	json_text(json, "dso", frame_dso(function->chosen->frame));
	write_periods(json, profile, function->chosen->costs);
	if (function->absence)
		json_text(json, "absence", function->absence->message);
	else
		write_annotation(json, &function->annotation, warnings);
	json_end_object(json);
}

void code_html_write(struct json *json, const char *key, const struct hot_code *code,
		     struct warnings *warnings)
{
	json_begin_object(json, key);
	json_begin_array(json, "events");
	VEC_FOR_EACH(source, &code->profile.events) {
		json_begin_object(json, NULL);
		json_text(json, "name", source->event->name);
		json_fraction(json, "ns_per_period",
			      source->time_basis == TIME_UNKNOWN ? 0 : source->ns_per_period);
		json_bool(json, "is_estimate", source->time_basis == TIME_ESTIMATED);
		json_bool(json, "has_skid", annotate_has_skid(source));
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "functions");
	VEC_FOR_EACH(function, &code->functions)
		write_function(json, &code->profile, function, warnings);
	json_end_array(json);
	json_end_object(json);
}
