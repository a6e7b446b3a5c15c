/* A page in one file: its data as JSON, and the script from web/ that draws it. */
#pragma once

#include "profile/quality.h"
#include "render/json.h"

/* Made from web/NAME_page.js at build time. Declare one as: extern const struct html_page
 * NAME_page; */
struct html_page {
	const char *style, *script;
};

/* Opens the data's outermost object, and gives it the key "title". */
struct json html_begin(struct output *out, const struct html_page *page, const char *title);
void html_end(struct json *json, const struct html_page *page);

/* Writes the line on how far to trust a recording, worded as in text. */
void html_write_trust(struct json *json, const char *key, const struct quality *quality);
