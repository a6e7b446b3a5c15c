/* As much of a comparison as fits in a page that is small enough, and safe, to send to others. */
#pragma once

#include "analysis/diff_tree.h"
#include "analysis/side_by_side.h"

struct digest_table {
	const struct diff_table *table;
	struct diff_tree tree;
	size_t row_count, node_count; /* the first ones of each, which fit */
};

struct digest_function {
	const char *name, *dso; /* `dso` may be NULL */
};

struct digest_code {
	const char *name;
	uint32_t function; /* of the matching; NO_ID if the user gave the name */
	struct side_by_side result;
	struct error *error; /* why there is no result, or NULL */
};

/* All zeros is empty. */
struct diff_digest {
	const struct diff *diff;
	VEC(struct digest_table) tables;
	VEC(struct digest_function) functions; /* of the rows and nodes that fit */
	uint32_t *number_of; /* by the matching's function: 1 + its index in `functions` */
	VEC(struct digest_code) code;
	struct intern_table source_files; /* those whose text is in `code` */
	struct intern_table names;
};

/*
 * Compares the code of `symbol`, or if that is NULL of the functions that changed most. The diff
 * must suit side_by_side_build(). Free the digest also after a failure.
 */
MUST_CHECK struct error *diff_digest_build(struct diff_digest *out, const struct diff *diff,
					   const char *symbol, bool with_source);
void diff_digest_free(struct diff_digest *digest);
