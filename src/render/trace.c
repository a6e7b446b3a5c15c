#include "render/trace.h"

void trace_begin(struct json *json)
{
	json_begin_object(json, NULL);
	json_text(json, "displayTimeUnit", "ns");
	json_begin_array(json, "traceEvents");
}

void trace_end(struct json *json)
{
	json_end_array(json);
	json_end_object(json);
}

/* The fixed keys go straight to the text, since there may be millions of events. */
static struct buffer *begin_event(struct json *json, struct trace_track track, const char *name,
				  char phase)
{
	struct buffer *out = &json->out->text;
	json_begin_object(json, NULL);
	json_text(json, "name", name);
	buffer_add_text(out, ",\"ph\":\"");
	buffer_add_char(out, phase);
	buffer_add_text(out, "\",\"pid\":");
	buffer_add_decimal(out, track.group, 0, ' ');
	buffer_add_text(out, ",\"tid\":");
	buffer_add_decimal(out, track.row, 0, ' ');
	return out;
}

static inline void add_microseconds(struct buffer *out, const char *key, uint64_t ns)
{
	buffer_add_text(out, key);
	buffer_add_decimal(out, ns / 1000, 0, ' ');
	buffer_add_char(out, '.');
	buffer_add_decimal(out, ns % 1000, 3, '0');
}

static void add_name(struct json *json, struct trace_track track, const char *kind,
		     const char *name)
{
	begin_event(json, track, kind, 'M');
	json_begin_object(json, "args");
	json_text(json, "name", name);
	json_end_object(json);
	json_end_object(json);
}

void trace_name_group(struct json *json, uint32_t group, const char *name)
{
	add_name(json, (struct trace_track){ group, group }, "process_name", name);
}

void trace_name_track(struct json *json, struct trace_track track, const char *name)
{
	add_name(json, track, "thread_name", name);
}

static void begin_slice(struct json *json, struct trace_track track, const char *name,
			uint64_t start_ns, uint64_t duration_ns)
{
	struct buffer *out = begin_event(json, track, name, 'X');
	add_microseconds(out, ",\"ts\":", start_ns);
	add_microseconds(out, ",\"dur\":", duration_ns);
}

void trace_slice(struct json *json, struct trace_track track, const char *name, uint64_t start_ns,
		 uint64_t duration_ns)
{
	begin_slice(json, track, name, start_ns, duration_ns);
	json_end_object(json);
}

void trace_endless_slice(struct json *json, struct trace_track track, const char *name,
			 uint64_t start_ns)
{
	add_microseconds(begin_event(json, track, name, 'B'), ",\"ts\":", start_ns);
	json_end_object(json);
}

void trace_begin_slice(struct json *json, struct trace_track track, const char *name,
		       uint64_t start_ns, uint64_t duration_ns)
{
	begin_slice(json, track, name, start_ns, duration_ns);
	json_begin_object(json, "args");
}

void trace_end_slice(struct json *json)
{
	json_end_object(json);
	json_end_object(json);
}
