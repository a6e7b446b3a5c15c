/* Annotated functions, as web/code.js draws them. */
#pragma once

#include "analysis/hot_code.h"
#include "render/json.h"

/* Tells `warnings` of each source file that it puts into the page. */
void code_html_write(struct json *json, const char *key, const struct hot_code *code,
		     struct warnings *warnings);
