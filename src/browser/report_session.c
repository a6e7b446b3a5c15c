#include "browser/annotate.h"
#include "browser/report.h"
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

void session_annotate(const struct report_session *session, struct browser *browser, frame_id frame)
{
	const struct explorer *explorer = &session->explorer;
	const struct frame *function = frame_table_at(explorer->report.frames, frame);
	if (!function->has_function && !frame_is_inlined(function)) {
		browser_tell(browser, "No known function is here, so there is no code to show");
		return;
	}
	struct sample_filter filter = *session->filter;
	uint32_t tid = explorer->tid;
	if (tid != NO_ID)
		filter.tids = (id_list){ &tid, 1, 1 };
	struct error *error = NULL;
	struct view *code = annotate_view_for(explorer->whole->replay, &filter, explorer->event,
					      function, &error);
	if (code)
		browser_push(browser, code);
	else
		browser_tell(browser, "%s", error->message);
	error_free(error);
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
