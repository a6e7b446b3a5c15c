/*
 * The line table of one unit. libdw's will not do: it mixes the rows of discarded code in with the
 * others, hides the files' checksums, and decodes every row to name one file.
 */
#pragma once

#include "binary/dwarf_image.h"
#include "binary/range_index.h"

struct line_file {
	const char *name;
	uint64_t folder;
	const uint8_t *md5; /* or NULL */
	uint64_t modified_at;
	const char *path; /* for the table's user to fill */
};

struct line_row {
	uint64_t address;
	uint32_t file, line;
};

struct line_files {
	VEC(struct line_file) entries;
};

/* All zeros is empty. */
struct line_table {
	struct line_files folders, files;
	const char *unit_folder;

	struct cursor program; /* until it is run */
	const uint8_t *operand_counts;
	uint8_t address_step, line_range, first_special;
	int8_t line_base;

	VEC(struct line_row) rows;
	VEC(size_t) sequence_starts; /* in `rows`, and after them the end of the last */
	struct range_index sequences;
};

/* Reads only the header. `unit_folder` may be NULL. False if the table is damaged. */
bool line_table_open(struct line_table *table, struct dwarf_image *image, uint64_t offset,
		     const char *unit_folder);
/* What starts below `code_start` was discarded by the linker. NULL if no row holds `address`. */
const struct line_row *line_table_find(struct line_table *table, uint64_t code_start,
				       uint64_t address);
/* Replaces `out` with the file's whole path. */
void line_table_path(const struct line_table *table, const struct line_file *file,
		     struct buffer *out);
void line_table_free(struct line_table *table);
