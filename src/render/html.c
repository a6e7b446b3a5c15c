#include "render/html.h"

#include "render/about.h"

struct json html_begin(struct output *out, const struct html_page *page, const char *title)
{
	/* Nothing from a recording enters the markup, and the policy forbids every request. */
	buffer_format(
		&out->text,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
		"<meta name=\"viewport\" content=\"width=device-width\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n<title>takt</title>\n<style>\n%s</style>\n"
		"<body>\n<noscript>This report needs JavaScript.</noscript>\n"
		"<script id=\"data\" type=\"application/json\">\n",
		page->style);
	struct json json = { out, .in_html = true };
	json_begin_object(&json, NULL);
	json_text(&json, "title", title);
	return json;
}

void html_end(struct json *json, const struct html_page *page)
{
	json_end_object(json);
	buffer_format(&json->out->text, "</script>\n<script>\n%s</script>\n</html>\n",
		      page->script);
}

void html_write_trust(struct json *json, const char *key, const struct quality *quality)
{
	AUTO(buffer_free) struct buffer line = { 0 };
	quality_write_text(&line, quality);
	json_text(json, key, buffer_string(&line));
}
