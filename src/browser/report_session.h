/* What a report's table and its flame graph share. */
#pragma once

#include "analysis/explore.h"
#include "browser/annotate.h"

struct report_session {
	struct explorer explorer;
	const struct sample_filter *filter;
	struct buffer thread_name; /* printable; while zoomed into one */
	/* Read when code is first asked for, and again for another thread. */
	struct code_source code;
	bool has_code;
	uint32_t code_tid;
};

void session_free(struct report_session *session);
/* The event, and the thread if there is one. */
void session_write_scope(const struct report_session *session, struct buffer *out);
void session_annotate(struct report_session *session, struct browser *browser, frame_id frame);
/* Returns false if the user chose none. */
bool session_choose_thread(struct report_session *session, struct browser *browser);
/* The line on how far to trust the recording, and whether there are warnings. */
void session_write_quality(const struct report_session *session, struct line *out, unsigned width);
/* All of that line, the warnings and the recording's header. */
void session_show_facts(const struct report_session *session, struct browser *browser);
