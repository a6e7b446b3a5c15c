/* Lines that were laid out as text, on their way to the screen. */
#pragma once

#include "browser/browser.h"
#include "render/sheet.h"
#include "render/table.h"

void line_tone(struct line *out, enum tone tone);
void line_add_sheet_row(struct line *out, const struct sheet *sheet, size_t row);

/* These fit the table to `width`. Its last column stays whole, for search and for scrolling. */
void line_add_table_titles(struct line *out, struct table *table, unsigned width);
void line_add_table_row(struct line *out, struct table *table, size_t row, unsigned width);
