/* The data of web/profile_page.js. */
#pragma once

#include "analysis/overview.h"
#include "render/html.h"

extern const struct html_page profile_page;

/* Writes the key "profile". The page opens on the event `first`. */
void overview_write_json(struct json *json, const struct overview *overview,
			 const struct event_profile *first);
