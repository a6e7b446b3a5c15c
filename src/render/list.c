#include "render/list.h"

#include "base/text.h"
#include "render/csv.h"
#include "render/json.h"

enum {
	NAME_WIDTH = 44
};

static void write_json(const struct catalog *catalog, struct output *out)
{
	struct json json = { out };
	json_begin_object(&json, NULL);
	json_begin_array(&json, "events");
	VEC_FOR_EACH(entry, &catalog->entries) {
		json_begin_object(&json, NULL);
		json_text(&json, "name", entry->name);
		json_text(&json, "pmu", entry->pmu);
		json_maybe_unsigned(&json, "type", entry->type, entry->has_code);
		if (entry->has_code)
			json_hex(&json, "config", entry->config);
		else
			json_unknown(&json, "config");
		json_text(&json, "description", entry->description);
		json_text(&json, "kind", event_kind_name(entry->kind));
		json_text(&json, "alias", entry->alias);
		json_bool(&json, "supported", !entry->is_unsupported);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static void write_csv(const struct catalog *catalog, struct output *out)
{
	struct csv csv = { out };
	buffer_add_text(&out->text, "name,pmu,type,config,description,kind,alias,supported");
	csv_end_line(&csv);
	VEC_FOR_EACH(entry, &catalog->entries) {
		csv_text(&csv, entry->name);
		csv_text(&csv, entry->pmu);
		csv_maybe_unsigned(&csv, entry->type, entry->has_code);
		struct buffer *cell = csv_begin_cell(&csv);
		if (entry->has_code)
			buffer_format(cell, "0x%llx", (unsigned long long)entry->config);
		csv_text(&csv, entry->description);
		csv_text(&csv, event_kind_name(entry->kind));
		csv_text(&csv, entry->alias);
		csv_text(&csv, entry->is_unsupported ? "false" : "true");
		csv_end_line(&csv);
	}
}

static void write_line(const struct catalog *catalog, const struct catalog_entry *entry,
		       bool with_description, struct buffer *out)
{
	size_t start = out->size;
	bool names_pmu = catalog->is_hybrid && entry->pmu &&
			 (entry->kind == EVENT_PORTABLE || entry->kind == EVENT_VENDOR);
	buffer_add_text(out, "  ");
	if (names_pmu)
		buffer_format(out, "%s/", entry->pmu);
	text_add_printable(out, entry->name, strlen(entry->name));
	if (names_pmu)
		buffer_add_char(out, '/');
	if (entry->alias && entry->kind != EVENT_SYSFS)
		buffer_format(out, " or %s", entry->alias);
	if (with_description || entry->is_unsupported)
		buffer_repeat(out, ' ', NAME_WIDTH - MIN(out->size - start, NAME_WIDTH - 1));
	if (entry->is_unsupported)
		buffer_add_text(out, " [not supported]");
	if (with_description) {
		buffer_add_char(out, ' ');
		text_add_printable(out, entry->description, strlen(entry->description));
	}
	buffer_add_char(out, '\n');
}

static void write_text(const struct catalog *catalog, bool with_descriptions, struct output *out)
{
	static const char *const titles[] = {
		[EVENT_PORTABLE] = "Portable events",	 [EVENT_SOFTWARE] = "Software events",
		[EVENT_HARDWARE] = "Hardware events",	 [EVENT_CACHE] = "Cache events",
		[EVENT_SYSFS] = "Events named in sysfs", [EVENT_VENDOR] = "Vendor events",
		[EVENT_TRACEPOINT] = "Tracepoints",
	};
	VEC_FOR_EACH(entry, &catalog->entries) {
		bool is_first = entry == catalog->entries.items;
		if (is_first || entry->kind != entry[-1].kind)
			buffer_format(&out->text, "%s%s\n", is_first ? "" : "\n",
				      titles[entry->kind]);
		write_line(catalog, entry, with_descriptions && entry->kind != EVENT_TRACEPOINT,
			   &out->text);
		output_drain(out);
	}
}

void list_write(const struct catalog *catalog, enum output_format format, bool with_descriptions,
		struct output *out)
{
	if (format == FORMAT_JSON)
		write_json(catalog, out);
	else if (format == FORMAT_CSV)
		write_csv(catalog, out);
	else
		write_text(catalog, with_descriptions, out);
}
