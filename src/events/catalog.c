#include "events/catalog.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/intern.h"
#include "base/parse.h"
#include "events/vendor.h"
#include "lib/event_model.h"
#include "lib/event_names.h"
#include "lib/event_terms.h"
#include "lib/refusal.h"
#include "lib/tracefs.h"

#define KIND(name) (1U << EVENT_##name)

struct loader {
	struct catalog *catalog;
	const struct catalog_query *query;
	struct warnings *warnings;
	unsigned whole_kinds; /* a bit for each category that was asked for */
	name_list patterns;
	struct takt_pmu cores[TAKT_MAX_CORE_PMUS];
	size_t core_count;
	struct intern_table vendor_names;
};

const char *event_kind_name(enum event_kind kind)
{
	static const char *const names[] = { "portable", "software", "hardware",  "cache",
					     "sysfs",	 "vendor",   "tracepoint" };
	return names[kind];
}

static unsigned kinds_named(const char *word)
{
	static const struct {
		const char *word;
		unsigned kinds;
	} perf_words[] = {
		{ "hw", KIND(HARDWARE) },   { "sw", KIND(SOFTWARE) },
		{ "hwcache", KIND(CACHE) }, { "pmu", KIND(SYSFS) | KIND(VENDOR) },
		{ "pfm", KIND(VENDOR) },
	};
	for (size_t i = 0; i < COUNT_OF(perf_words); i++)
		if (strcasecmp(word, perf_words[i].word) == 0)
			return perf_words[i].kinds;
	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
		if (strcasecmp(word, event_kind_name(kind)) == 0)
			return 1U << kind;
	return 0;
}

static struct error *read_words(struct loader *loader)
{
	char **word = loader->query->words;
	loader->whole_kinds = *word ? 0 : ~0U;
	for (; *word; word++) {
		if (strcasecmp(*word, "metric") == 0 || strcasecmp(*word, "metricgroup") == 0 ||
		    strcasecmp(*word, "sdt") == 0)
			return error_usage("takt has no events of perf's category '%s'\n"
					   "For top-down metrics, use: takt stalls",
					   *word);
		unsigned kinds = kinds_named(*word);
		loader->whole_kinds |= kinds;
		if (!kinds)
			VEC_PUSH(&loader->patterns,
				 xasprintf(strpbrk(*word, "*?[") ? "%s" : "*%s*", *word));
	}
	return NULL;
}

static bool may_want(const struct loader *loader, enum event_kind kind)
{
	return loader->patterns.count || loader->whole_kinds >> kind & 1;
}

static bool wants(const struct loader *loader, enum event_kind kind, const char *name)
{
	VEC_FOR_EACH(pattern, &loader->patterns)
		if (name && fnmatch(*pattern, name, FNM_CASEFOLD) == 0)
			return true;
	return loader->whole_kinds >> kind & 1;
}

/* NULL if the query leaves it out. Valid until the next is added. */
static struct catalog_entry *add(struct loader *loader, struct catalog_entry entry)
{
	if (!wants(loader, entry.kind, entry.name) && !wants(loader, entry.kind, entry.alias))
		return NULL;
	struct catalog *catalog = loader->catalog;
	entry.name = arena_strdup(&catalog->text, entry.name);
	entry.description = arena_strdup(&catalog->text, entry.description);
	entry.pmu = entry.pmu ? arena_strdup(&catalog->text, entry.pmu) : NULL;
	VEC_PUSH(&catalog->entries, entry);
	return VEC_LAST(&catalog->entries);
}

static void set_code(struct catalog_entry *entry, const struct perf_event_attr *attr)
{
	entry->has_code = attr->type != TAKT_TYPE_UNSUPPORTED;
	entry->is_unsupported |= !entry->has_code;
	entry->type = attr->type;
	entry->config = attr->config;
}

/* Only the kernel knows which generic events it has. A refusal of this user tells nothing. */
static bool kernel_lacks(const struct loader *loader, struct perf_event_attr attr)
{
	if (attr.type != PERF_TYPE_SOFTWARE && !loader->core_count)
		return true;
	attr.size = sizeof(attr);
	attr.disabled = attr.exclude_kernel = attr.exclude_hv = 1;
	AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	return fd < 0 && takt_refusal_is_lack(errno);
}

/* As the parser does for PMU/NAME/. False if the event needs more terms. */
static bool encode(const struct takt_pmu *pmu, const char *name, struct takt_event *event)
{
	struct takt_events events = { 0 };
	struct takt_terms terms = { .items = { { name } }, .count = 1 };
	return takt_terms_apply(&events, pmu, &terms, event) == 0;
}

static const char *pmu_name_of(const struct loader *loader, const struct takt_model *model,
			       const struct takt_pmu *pmu)
{
	if (loader->query->model)
		return model->pmu ? model->pmu : "cpu";
	return pmu ? pmu->name : NULL;
}

static void add_portable(struct loader *loader, const struct takt_model *model,
			 const struct takt_pmu *pmu, struct takt_portable_name known)
{
	struct takt_event event = { .attr.type = PERF_TYPE_RAW };
	if (!wants(loader, EVENT_PORTABLE, known.name))
		return;
	if (loader->query->model)
		takt_event_set_portable(&event, model, known.name);
	else if (!pmu || !encode(pmu, known.name, &event))
		event.attr.type = TAKT_TYPE_UNSUPPORTED;
	const struct takt_portable_event *row = takt_model_portable(model, known.name);
	AUTO(buffer_free) struct buffer text = { 0 };
	if (pmu && takt_pmu_publishes(NULL, pmu->name, known.name))
		buffer_format(&text, "%s, as the kernel defines them", known.description);
	else if (*event.unsupported)
		buffer_add_text(&text, event.unsupported);
	else if (row && row->event)
		buffer_format(&text, "%s: %s", row->event,
			      row->note ? row->note : known.description);
	else
		buffer_add_text(&text, known.description);
	char *line_end = strchr(buffer_string(&text), '\n');
	AUTO_FREE char *description = line_end ? xasprintf("%.*s. %s", (int)(line_end - text.data),
							   text.data, line_end + 1)
					       : xstrdup(text.data);
	struct catalog_entry entry = { EVENT_PORTABLE, known.name, description,
				       .pmu = pmu_name_of(loader, model, pmu) };
	set_code(&entry, &event.attr);
	if (event.attr.type == PERF_TYPE_HARDWARE)
		entry.is_unsupported = kernel_lacks(loader, event.attr);
	add(loader, entry);
}

static void add_portables(struct loader *loader, const struct takt_model *model,
			  const struct takt_pmu *pmu)
{
	AUTO(intern_free) struct intern_table common = { 0 };
	for (const struct takt_portable_name *known = takt_portable_names; known->name; known++) {
		intern_string(&common, known->name);
		add_portable(loader, model, pmu, *known);
	}
	for (const struct takt_portable_event *row = model ? model->portable : NULL;
	     row && row->name; row++)
		if (intern_find(&common, row->name, strlen(row->name)) == UINT32_MAX)
			add_portable(loader, model, pmu,
				     (struct takt_portable_name){ row->name, "Stalls" });
}

static void add_generic(struct loader *loader, struct catalog_entry entry)
{
	struct perf_event_attr attr = { 0 };
	struct catalog_entry *added = add(loader, entry);
	if (added && takt_event_lookup(entry.name, &attr)) {
		set_code(added, &attr);
		added->is_unsupported = kernel_lacks(loader, attr);
	}
}

static void add_named(struct loader *loader, enum event_kind kind, unsigned type)
{
	/* Those that are portable too are shown once. */
	for (const struct takt_named_event *known = takt_named_events; known->name; known++)
		if (known->type == type && !(takt_portable_spelling(known->name) &&
					     wants(loader, EVENT_PORTABLE, known->name)))
			add_generic(loader,
				    (struct catalog_entry){
					    kind, known->name, known->description, known->alias,
					    kind == EVENT_SOFTWARE ? "software" : NULL });
}

static void add_caches(struct loader *loader)
{
	static const char *const operations[][2] = {
		{ "loads", "load-misses" },
		{ "stores", "store-misses" },
		{ "prefetches", "prefetch-misses" },
	};
	static const struct {
		const char *name, *title;
		bool skips[COUNT_OF(operations)];
	} caches[] = {
		{ "L1-dcache", "the level 1 data cache" },
		{ "L1-icache", "the level 1 instruction cache", { false, true } },
		{ "LLC", "the last-level cache" },
		{ "dTLB", "the data TLB" },
		{ "iTLB", "the instruction TLB", { false, true, true } },
		{ "branch", "the branch predictor", { false, true, true } },
		{ "node", "the local memory node" },
	};
	for (size_t i = 0; i < COUNT_OF(caches); i++) {
		for (size_t j = 0; j < 2 * COUNT_OF(operations); j++) {
			const char *const *words = operations[j / 2];
			AUTO_FREE char *name = xasprintf("%s-%s", caches[i].name, words[j % 2]);
			AUTO_FREE char *text = xasprintf("All %s that %s %s", words[0],
							 j % 2 ? "miss" : "reach", caches[i].title);
			if (!caches[i].skips[j / 2])
				add_generic(loader,
					    (struct catalog_entry){ EVENT_CACHE, name, text });
		}
	}
}

static void add_published(struct loader *loader, const struct takt_pmu *pmu, const char *file)
{
	AUTO_FREE char *name = xasprintf("%s/%s/", pmu->name, file);
	if (!wants(loader, EVENT_SYSFS, name) && !wants(loader, EVENT_SYSFS, file))
		return;
	char definition[2 * TAKT_EVENT_NAME_SIZE];
	if (!takt_pmu_read(NULL, pmu->name, "events", file, definition, sizeof(definition)))
		return;
	struct takt_event event = { 0 };
	bool has_code = encode(pmu, file, &event);
	AUTO_FREE char *text = xasprintf("%s%s%s%s", definition, *event.unit ? ", in " : "",
					 event.unit, pmu->has_cpumask ? "; needs -a" : "");
	struct catalog_entry entry = { EVENT_SYSFS, name, text,
				       arena_strdup(&loader->catalog->text, file), pmu->name };
	if (has_code)
		set_code(&entry, &event.attr);
	add(loader, entry);
}

static void add_sysfs(struct loader *loader)
{
	AUTO(takt_names_free) struct takt_names pmus = takt_pmu_names(NULL);
	for (size_t i = 0; i < pmus.count; i++) {
		struct takt_pmu pmu;
		if (!takt_pmu_load(NULL, takt_names_at(&pmus, i), &pmu))
			continue;
		AUTO(takt_names_free)
		struct takt_names files = takt_pmu_files(NULL, pmu.name, "events");
		for (size_t j = 0; j < files.count; j++)
			add_published(loader, &pmu, takt_names_at(&files, j));
	}
}

/* The name's number in `vendor_names`, in any letter case. */
static uint32_t number_vendor_name(struct loader *loader, const char *name)
{
	AUTO_FREE char *folded = xstrdup(name);
	for (char *at = folded; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return intern(&loader->vendor_names, folded, strlen(folded));
}

static char *describe_own_event(const struct takt_model *model, const struct takt_model_event *own)
{
	for (const struct takt_portable_event *row = model->portable; row && row->name; row++)
		if (row->event && row->note && strcmp(row->event, own->name) == 0)
			return xstrdup(row->note);
	return xasprintf("An event of %s", model->title);
}

static void add_model_events(struct loader *loader, const struct takt_model *model,
			     const struct takt_pmu *pmu)
{
	for (const struct takt_model_event *own = model ? model->events : NULL; own && own->name;
	     own++) {
		AUTO_FREE char *text = describe_own_event(model, own);
		struct catalog_entry entry = { EVENT_VENDOR, own->name, text, own->alias,
					       pmu_name_of(loader, model, pmu) };
		struct takt_event event = { .attr = { .type = PERF_TYPE_RAW,
						      .config = own->config } };
		number_vendor_name(loader, own->name);
		if (pmu && !encode(pmu, own->name, &event))
			continue;
		set_code(&entry, &event.attr);
		entry.is_unsupported |= !entry.pmu;
		add(loader, entry);
	}
}

static void add_vendor_event(void *context, const char *name, const char *description)
{
	struct loader *loader = context;
	size_t known = loader->vendor_names.keys.count;
	if (number_vendor_name(loader, name) < known) {
		/* The model has the event already, but no description of it. */
		VEC_FOR_EACH(entry, &loader->catalog->entries)
			if (entry->kind == EVENT_VENDOR && strcasecmp(entry->name, name) == 0)
				entry->description =
					arena_strdup(&loader->catalog->text, description);
		return;
	}
	struct perf_event_attr attr;
	if (!wants(loader, EVENT_VENDOR, name) || !vendor_find_event(name, &attr))
		return;
	struct catalog_entry entry = { EVENT_VENDOR, name, description,
				       .is_unsupported = !loader->core_count };
	for (size_t i = 0; i < loader->core_count; i++) {
		if (loader->core_count == 1 || loader->cores[i].type == attr.type) {
			entry.pmu = loader->cores[i].name;
			attr.type = loader->cores[i].type;
		}
	}
	set_code(&entry, &attr);
	if (entry.pmu || !loader->core_count)
		add(loader, entry);
}

static int is_folder(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && entry->d_name[0] != '.';
}

static struct takt_names folders_in(int parent, const char *path)
{
	struct dirent **entries = NULL;
	int count = scandirat(parent, path, &entries, is_folder, alphasort);
	return (struct takt_names){ entries, count < 0 ? 0 : count };
}

static void add_tracepoint(struct loader *loader, int folder, const char *system, const char *event)
{
	AUTO_FREE char *name = xasprintf("%s:%s", system, event);
	bool may_lack_id = strcmp(system, "ftrace") == 0;
	if (!wants(loader, EVENT_TRACEPOINT, name))
		return;
	struct catalog_entry entry = { EVENT_TRACEPOINT, name, "A tracepoint in the kernel",
				       .pmu = "tracepoint", .type = PERF_TYPE_TRACEPOINT };
	if (loader->query->wants_codes || may_lack_id) {
		AUTO_FREE char *path = xasprintf("%s/%s/id", system, event);
		AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
		char id[24] = "";
		entry.has_code = fd >= 0 && read(fd, id, sizeof(id) - 1) > 0;
		entry.config = strtoull(id, NULL, 10);
	}
	if (entry.has_code || !may_lack_id)
		add(loader, entry);
}

static void add_tracepoints(struct loader *loader)
{
	AUTO_CLOSE int root = takt_tracefs_open();
	AUTO_CLOSE int folder = root < 0 ? -1 : openat(root, "events", O_RDONLY | O_CLOEXEC);
	if (folder < 0) {
		warnings_add(loader->warnings,
			     "tracepoints are left out: tracefs is out of reach\n%s",
			     takt_tracefs_hint());
		return;
	}
	AUTO(takt_names_free) struct takt_names systems = folders_in(folder, ".");
	for (size_t i = 0; i < systems.count; i++) {
		const char *system = takt_names_at(&systems, i);
		AUTO(takt_names_free) struct takt_names events = folders_in(folder, system);
		for (size_t j = 0; j < events.count; j++)
			add_tracepoint(loader, folder, system, takt_names_at(&events, j));
	}
}

typedef void core_adder(struct loader *loader, const struct takt_model *model,
			const struct takt_pmu *pmu);

static void add_for_each_core(struct loader *loader, core_adder *add_events)
{
	if (!loader->core_count)
		add_events(loader, takt_running_model(NULL), NULL);
	for (size_t i = 0; i < loader->core_count; i++)
		add_events(loader, takt_running_model(&loader->cores[i]), &loader->cores[i]);
}

static void explain_gaps(const struct loader *loader)
{
	VEC_FOR_EACH(entry, &loader->catalog->entries) {
		if (!loader->core_count && entry->is_unsupported && entry->kind != EVENT_SOFTWARE) {
			warnings_add(loader->warnings, TAKT_NO_PMU);
			return;
		}
	}
}

static void add_this_machine(struct loader *loader)
{
	loader->core_count = takt_core_pmus(NULL, loader->cores);
	loader->catalog->is_hybrid = loader->core_count > 1;
	add_for_each_core(loader, add_portables);
	add_named(loader, EVENT_SOFTWARE, PERF_TYPE_SOFTWARE);
	add_named(loader, EVENT_HARDWARE, PERF_TYPE_HARDWARE);
	add_caches(loader);
	if (may_want(loader, EVENT_SYSFS))
		add_sysfs(loader);
	if (may_want(loader, EVENT_VENDOR)) {
		add_for_each_core(loader, add_model_events);
		if (!vendor_visit_events(add_vendor_event, loader))
			warnings_add(loader->warnings,
				     "most vendor events are left out: libpfm4 is not installed");
	}
	explain_gaps(loader);
	if (may_want(loader, EVENT_TRACEPOINT))
		add_tracepoints(loader);
}

struct error *catalog_load(struct catalog *catalog, const struct catalog_query *query,
			   struct warnings *warnings)
{
	struct loader loader = { catalog, query, warnings };
	struct error *error = read_words(&loader);
	if (!error && query->model) {
		add_portables(&loader, query->model, NULL);
		add_model_events(&loader, query->model, NULL);
	} else if (!error) {
		add_this_machine(&loader);
	}
	name_list_free(&loader.patterns);
	intern_free(&loader.vendor_names);
	return error;
}

void catalog_free(struct catalog *catalog)
{
	VEC_FREE(&catalog->entries);
	arena_free(&catalog->text);
}
