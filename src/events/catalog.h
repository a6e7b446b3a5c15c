/* The events of this machine, or of a CPU model, for `takt list`. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/warnings.h"
#include "lib/model.h"

enum event_kind {
	EVENT_PORTABLE,
	EVENT_SOFTWARE,
	EVENT_HARDWARE,
	EVENT_CACHE,
	EVENT_SYSFS,
	EVENT_VENDOR,
	EVENT_TRACEPOINT,
	EVENT_KINDS
};

struct catalog_entry {
	enum event_kind kind;
	const char *name, *description;
	const char *alias, *pmu; /* or NULL */
	bool has_code, is_unsupported;
	uint32_t type;
	uint64_t config;
};

struct catalog_query {
	char **words; /* categories and patterns, of which any may match; ends with NULL */
	const struct takt_model *model; /* NULL for this machine */
	bool wants_codes;		/* even those that take time to look up */
};

/* All zeros is empty. */
struct catalog {
	VEC(struct catalog_entry) entries; /* in the order of their kinds */
	bool is_hybrid;
	struct arena text;
};

const char *event_kind_name(enum event_kind kind);

MUST_CHECK struct error *catalog_load(struct catalog *catalog, const struct catalog_query *query,
				      struct warnings *warnings);
void catalog_free(struct catalog *catalog);
