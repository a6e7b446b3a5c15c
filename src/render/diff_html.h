/* A comparison of two recordings as a page, which web/diff_page.js draws. */
#pragma once

#include "analysis/diff_digest.h"
#include "render/output.h"

void diff_write_html(struct output *out, const struct diff_digest *digest, bool names_symbol);
