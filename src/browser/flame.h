/* A flame graph that hangs from the top of the screen. */
#pragma once

#include "browser/report_session.h"

/* Of what `session` shows now. It must not change while the view lives. */
struct view *flame_view_new(struct report_session *session);
