#include "browser/report_session.h"

#include "browser/annotate_code.h"
#include "render/about.h"
#include "render/report.h"
#include "render/units.h"

enum {
	SHARE_WIDTH = 7
};

void session_write_scope(const struct report_session *session, struct buffer *out)
{
	const struct explorer *explorer = &session->explorer;
	if (explorer->tid != NO_ID)
		buffer_format(out, "[thread %.*s] ", (int)session->thread_name.size,
			      session->thread_name.data);
	report_write_summary(out, explorer->whole, explorer_table(explorer)->source);
}

/* The real function around the innermost copy of `inlined` in a stack, or NULL. */
static const struct frame *host_in(const struct profile *profile, const struct profile_entry *entry,
				   const struct frame *inlined)
{
	bool is_inside = false;
	AUTO(frame_list_free) frame_list stack = { 0 };
	profile_spell_stack(profile, entry, &stack);
	VEC_FOR_EACH(id, &stack) {
		const struct frame *frame = frame_table_at(profile->replay->frames, *id);
		if (frame_is_inlined(frame))
			is_inside |= frame->binary == inlined->binary &&
				     strcmp(frame->inlined_name, inlined->inlined_name) == 0;
		else if (is_inside)
			return frame;
	}
	return NULL;
}

/* The real function in which `inlined` takes most of the event that is shown, or NULL. */
static const struct frame *find_host(const struct explorer *explorer, const struct frame *inlined)
{
	const struct profile *profile = explorer->whole;
	struct frame_table *frames = profile->replay->frames;
	AUTO_FREE uint64_t *periods = xcalloc(frame_table_count(frames), sizeof(*periods));
	frame_id best = NO_ID;
	VEC_FOR_EACH(entry, &profile->events.items[explorer->event].entries) {
		if (explorer->tid != NO_ID &&
		    profile->tasks.items[entry->task].tid != explorer->tid)
			continue;
		const struct frame *part = host_in(profile, entry, inlined);
		if (!part)
			continue;
		/* The whole function, if `part` is one line of it. */
		frame_id host = frame_table_add(frames, part);
		periods[host] += entry->period;
		if (best == NO_ID || periods[host] > periods[best])
			best = host;
	}
	return best == NO_ID ? NULL : frame_table_at(frames, best);
}

static struct error *read_code(struct report_session *session, struct browser *browser)
{
	uint32_t tid = session->explorer.tid;
	struct code_source *code = &session->code;
	code->event = session->explorer.event;
	if (session->has_code && session->code_tid == tid)
		return NULL;
	browser_say_working(browser, "reading the addresses in the recording");
	code_source_free(code);
	*code = (struct code_source){ code->style, code->syntax, code->event };
	session->has_code = false;
	session->code_tid = tid;
	struct sample_filter filter = *session->filter;
	if (tid != NO_ID)
		filter.tids = (id_list){ &session->code_tid, 1, 1 };
	TRY(code_source_read(code, session->explorer.whole->replay, &filter, 0));
	session->has_code = true;
	return NULL;
}

static struct error *open_code(struct report_session *session, struct browser *browser,
			       const struct frame *frame)
{
	if (!frame->has_function)
		return error_new("No known function is here, so there is no code to show");
	const struct frame *function =
		frame_is_inlined(frame) ? find_host(&session->explorer, frame) : frame;
	if (!function)
		return error_new("No sample tells where %s was inlined", frame->inlined_name);
	TRY(read_code(session, browser));
	code_view_push(browser, &session->code, function);
	return NULL;
}

void session_annotate(struct report_session *session, struct browser *browser, frame_id frame)
{
	struct error *error =
		open_code(session, browser, frame_table_at(session->explorer.report.frames, frame));
	if (error)
		browser_tell(browser, "%s", error->message);
	error_free(error);
}

void session_free(struct report_session *session)
{
	code_source_free(&session->code);
	explorer_close(&session->explorer);
	buffer_free(&session->thread_name);
}

bool session_choose_thread(struct report_session *session, struct browser *browser)
{
	AUTO(report_free) struct report threads = { 0 };
	explorer_list_threads(&session->explorer, &threads);
	const struct report_table *table = &threads.tables.items[session->explorer.event];
	AUTO(name_list_free) name_list choices = { 0 };
	VEC_PUSH(&choices, xstrdup("All threads"));
	VEC_FOR_EACH(row, &table->rows) {
		struct buffer text = { 0 };
		units_add_share(&text, row->period, table->whole_period);
		window_align_right(&text, 0, SHARE_WIDTH);
		buffer_add_text(&text, "  ");
		report_write_key(&text, &threads, row, SORT_TID);
		VEC_PUSH(&choices, buffer_string(&text));
	}
	int choice = browser_choose(browser, "Zoom into a thread",
				    (const char *const *)choices.items, choices.count);
	if (choice < 0)
		return false;
	uint32_t tid = NO_ID;
	if (choice) {
		const struct report_row *row = &table->rows.items[choice - 1];
		tid = threads.tasks.items[row->task].id.tid;
		session->thread_name.size = 0;
		report_write_key(&session->thread_name, &threads, row, SORT_TID);
	}
	explorer_set_thread(&session->explorer, tid);
	return true;
}

void session_write_quality(const struct report_session *session, struct line *out, unsigned width)
{
	const struct profile *profile = session->explorer.whole;
	size_t warnings = warnings_count(profile->replay->warnings);
	if (warnings) {
		line_style(out, STYLE_HOT);
		units_add_counted(&out->text, warnings, "warning");
		buffer_add_text(&out->text, " (i)  ");
	}
	const struct quality *quality = &profile->quality;
	line_style(out, quality->complete && !quality->lost_samples ? STYLE_PLAIN : STYLE_WARM);
	quality_write_text(&out->text, quality);
	window_cut_text(&out->text, 0, MAX(width, sizeof("...")));
}

void session_show_facts(const struct report_session *session, struct browser *browser)
{
	const struct profile *profile = session->explorer.whole;
	struct warnings *warnings = profile->replay->warnings;
	AUTO(buffer_free) struct buffer text = { 0 };
	quality_write_text(&text, &profile->quality);
	buffer_add_text(&text, "\n\n");
	for (size_t i = 0; i < warnings_count(warnings); i++)
		buffer_format(&text, "Warning: %s\n\n", warnings_at(warnings, i));
	header_write_text(&text, profile->replay->recording);
	browser_show_text(browser, profile->replay->recording->name, buffer_string(&text));
}
