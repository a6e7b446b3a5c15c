#include "capture/tracing_data.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/intern.h"
#include "lib/tracefs.h"
#include "perfdata/writer_records.h"

static struct error *put_file(struct buffer *out, int tracefs, const char *name)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d/events/%s", tracefs, name);
	AUTO(buffer_free) struct buffer content = { 0 };
	if (!file_read(path, 1 << 24, &content))
		return error_errno("cannot read events/%s in tracefs", name);
	put_u64(out, content.size);
	buffer_add(out, content.data, content.size);
	return NULL;
}

static struct error *put_headers(struct buffer *out, int tracefs)
{
	static const char magic_and_version[] = "\027\010\104tracing0.6";
	static const char *const headers[] = { "header_page", "header_event" };
	buffer_add(out, magic_and_version, sizeof(magic_and_version));
	buffer_add_char(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	buffer_add_char(out, sizeof(long));
	put_u32(out, getpagesize());
	for (size_t i = 0; i < COUNT_OF(headers); i++) {
		buffer_add(out, headers[i], strlen(headers[i]) + 1);
		TRY(put_file(out, tracefs, headers[i]));
	}
	put_u32(out, 0); /* formats of ftrace's own events */
	return NULL;
}

/* `formats` holds SYSTEM/NAME/format. A system may be listed many times, so each gets one entry. */
static struct error *put_formats(struct buffer *out, int tracefs,
				 const struct intern_table *formats)
{
	put_u32(out, formats->keys.count);
	VEC_FOR_EACH(path, &formats->keys) {
		buffer_add(out, *path, strcspn(*path, "/"));
		buffer_add_char(out, '\0');
		put_u32(out, 1);
		TRY(put_file(out, tracefs, *path));
	}
	put_u32(out, 0); /* kernel symbols */
	put_u32(out, 0); /* printk formats */
	put_u64(out, 0); /* task names */
	return NULL;
}

struct error *tracing_data_collect(const struct takt_events *events, struct buffer *out)
{
	AUTO(intern_free) struct intern_table formats = { 0 };
	for (size_t i = 0; i < events->count; i++) {
		if (events->items[i].attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		if (!events->items[i].tracepoint[0])
			return error_new("cannot record a tracepoint by its number\n"
					 "Name it, as in sched:sched_switch.");
		AUTO_FREE char *path = xasprintf("%s/format", events->items[i].tracepoint);
		intern_string(&formats, path);
	}
	if (!formats.keys.count)
		return NULL;
	AUTO_CLOSE int tracefs = takt_tracefs_open();
	if (tracefs < 0)
		return error_new("cannot open tracefs: %s", strerror(-tracefs));
	TRY(put_headers(out, tracefs));
	return put_formats(out, tracefs, &formats);
}
