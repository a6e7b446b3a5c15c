#include "render/sheet.h"

void sheet_take_lines(struct sheet *sheet, struct sheet_row model)
{
	size_t at = 0;
	if (sheet->rows.count)
		at = VEC_LAST(&sheet->rows)->start + VEC_LAST(&sheet->rows)->size + 1;
	const char *text = buffer_string(&sheet->text);
	for (const char *end; (end = strchr(text + at, '\n')); at += model.size + 1) {
		model.start = at;
		model.size = (size_t)(end - text) - at;
		VEC_PUSH(&sheet->rows, model);
	}
}

void sheet_free(struct sheet *sheet)
{
	buffer_free(&sheet->text);
	VEC_FREE(&sheet->rows);
	*sheet = (struct sheet){ 0 };
}
