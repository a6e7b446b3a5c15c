#include "cli/from_perf.h"

#include <string.h>

static const struct equivalent {
	const char *command, *words[2], *instead;
} equivalents[] = {
	{ "", { "top" }, "takt record -a -- sleep 5, then takt report" },
	{ "", { "evlist" }, "takt report --header-only" },
	{ "", { "timechart" }, "takt sched timehist --trace cpus.json, then Perfetto" },
	{ "", { "-v", "-V" }, "takt --version" },
	{ "sched", { "rec" }, "takt sched record" },
	{ "sched", { "lat" }, "takt sched latency" },
	{ "sched", { "map" }, "takt sched timehist --trace cpus.json, then Perfetto" },
	{ "sched", { "script" }, "takt script" },
	{ "record", { "--all-user", "--all-kernel" }, "takt record -e EVENT:u, or EVENT:k" },
	{ "report",
	  { "-H", "--hierarchy" },
	  "takt report --sort dso, then takt report --dsos NAME" },
	{ "report", { "-t", "--field-separator" }, "takt report --format csv" },
	{ "report", { "-I", "--show-info" }, "takt report --header" },
	{ "report", { "--tui" }, "takt report, on a terminal" },
	{ "annotate", { "--tui" }, "takt annotate, on a terminal" },
	{ "diff", { "-t", "--field-separator" }, "takt diff --format csv" },
	{ "stat", { "--all-user", "--all-kernel" }, "takt stat -e EVENT:u, or EVENT:k" },
	{ "stat", { "-j", "--json-output" }, "takt stat --format json" },
	{ "stat", { "--log-fd", "--append" }, "takt stat -o /dev/fd/3 ... 3>>FILE" },
	{ "stat", { "--topdown", "--td-level" }, "takt stalls" },
	{ "list", { "-j", "--json" }, "takt list --format json" },
};

struct error *hint_at_equivalent(struct error *error, const char *command, const char *word)
{
	for (size_t i = 0; i < COUNT_OF(equivalents); i++) {
		const struct equivalent *row = &equivalents[i];
		for (size_t j = 0; j < COUNT_OF(row->words) && row->words[j]; j++)
			if (strcmp(command, row->command) == 0 && strcmp(word, row->words[j]) == 0)
				return error_hint(error, "Instead: %s", row->instead);
	}
	return error_hint(error, "If it is perf's, takt has no equivalent. The differences are in "
				 "share/doc/takt/docs/from-perf.md.");
}
