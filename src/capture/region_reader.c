#include "capture/region_reader.h"

#include <linux/futex.h>
#include <string.h>

#include "base/parse.h"

/* Each value is fetched once, so that it cannot change between its check and its use. */
#define FETCH(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define OCTAVE_SIZE (BUCKETS_PER_OCTAVE * sizeof(uint64_t))

static void *memory_at(const struct region_reader *reader, size_t offset)
{
	return (char *)reader->header + offset;
}

/* `size` bytes within the chunks, or NULL. */
static const void *look_at(struct region_reader *reader, uint64_t ref, size_t size)
{
	if (ref % 8 == 0 && ref >= region_chunk_at(0) &&
	    ref <= region_chunk_at(reader->settings.chunk_count) - size)
		return memory_at(reader, ref);
	reader->losses.is_damaged = true;
	return NULL;
}

/* The same, for what a pass meets only once if the memory is sound. */
static const void *visit(struct region_reader *reader, region_ref ref, size_t size)
{
	if (size > reader->budget) {
		reader->losses.is_damaged = true;
		return NULL;
	}
	reader->budget -= size;
	return look_at(reader, ref, size);
}

static bool copy_name(struct region_reader *reader, uint64_t cell_ref,
		      char name[REGION_MAX_NAME + 1])
{
	const struct region_cell *cell = look_at(reader, cell_ref, sizeof(*cell));
	if (!cell)
		return false;
	size_t size = FETCH(cell->name_size);
	const char *text =
		size <= REGION_MAX_NAME ? look_at(reader, FETCH(cell->name), size) : NULL;
	if (text) {
		memcpy(name, text, size);
		name[size] = '\0';
	}
	reader->losses.is_damaged |= !text;
	return text;
}

static const struct region_thread *thread_at(const struct region_reader *reader, uint32_t chunk)
{
	return memory_at(reader, region_chunk_at(chunk));
}

static struct region_source source_of(const struct region_thread *thread)
{
	struct region_source source = { FETCH(thread->pid), FETCH(thread->tid) };
	memcpy(source.process_name, thread->process_name, REGION_COMM_SIZE);
	memcpy(source.name, thread->name, REGION_COMM_SIZE);
	return source;
}

static bool is_dead(const struct region_thread *thread)
{
	uint32_t word = FETCH(thread->life_word);
	return word < REGION_LIFE_WORDS && (FETCH(thread->life.words[word]) & FUTEX_OWNER_DIED);
}

static void read_page(struct region_reader *reader, uint32_t index)
{
	struct region_page *page = memory_at(reader, region_page_at(&reader->settings, index));
	uint32_t count = FETCH(page->count);
	uint32_t chunk = FETCH(page->owner) - 1;
	if (count > REGION_SLICES_PER_PAGE || (count && chunk >= reader->settings.chunk_count)) {
		reader->losses.is_damaged = true;
		return;
	}
	if (!count)
		return;
	struct region_source source = source_of(thread_at(reader, chunk));
	char name[REGION_MAX_NAME + 1];
	for (const struct region_slice *slice = page->slices; count--; slice++) {
		if (!copy_name(reader, FETCH(slice->cell), name))
			return;
		struct region_call call = { name, slice->start_ns, slice->wall_ns, true };
		reader->visitor.call(reader->visitor.context, &source, &call);
		reader->traced++;
	}
}

static void free_page(struct region_reader *reader, uint32_t index)
{
	struct region_page *page = memory_at(reader, region_page_at(&reader->settings, index));
	page->count = 0;
	__atomic_store_n(&reader->header->page_states[index], REGION_PAGE_FREE, __ATOMIC_RELEASE);
}

/* Takes the full pages, and those that `dead` threads were filling. */
static bool read_pages(struct region_reader *reader, const id_list *dead, bool is_last)
{
	bool found = false;
	/* From the oldest on, which is the one that the program wants next. */
	uint32_t first = FETCH(reader->header->next_page);
	for (uint32_t i = 0; i < reader->settings.page_count; i++) {
		uint32_t index = (first + i) % reader->settings.page_count;
		uint32_t state = FETCH(reader->header->page_states[index]);
		if (state == REGION_PAGE_FREE)
			continue;
		const struct region_page *page =
			memory_at(reader, region_page_at(&reader->settings, index));
		/* A page without slices may still bear the name of its last owner. */
		if (state == REGION_PAGE_FILLING && !is_last &&
		    !(dead->count && FETCH(page->count) &&
		      id_list_contains(dead, FETCH(page->owner) - 1)))
			continue;
		read_page(reader, index);
		if (!is_last)
			free_page(reader, index);
		found = true;
	}
	return found;
}

/* Returns the number of calls in the buckets. */
static uint64_t copy_buckets(struct region_reader *reader, const struct region_cell *cell,
			     uint64_t (*copy)[BUCKETS_PER_OCTAVE], struct region_totals *totals)
{
	uint64_t sum = 0;
	for (unsigned octave = 0; octave < OCTAVE_COUNT; octave++) {
		region_ref ref = FETCH(cell->octaves[octave]);
		const uint64_t *counts = ref ? visit(reader, ref, OCTAVE_SIZE) : NULL;
		if (!counts)
			continue;
		totals->octaves[octave] = memcpy(copy[octave], counts, OCTAVE_SIZE);
		for (unsigned i = 0; i < BUCKETS_PER_OCTAVE; i++)
			sum += copy[octave][i];
	}
	return sum;
}

static void read_cell(struct region_reader *reader, const struct region_cell *cell,
		      const char *name, bool is_still)
{
	uint64_t buckets[OCTAVE_COUNT][BUCKETS_PER_OCTAVE];
	uint64_t values[REGION_MAX_EVENTS];
	struct region_totals totals = { .name = name, .calls = FETCH(cell->calls) };
	totals.unfinished = FETCH(cell->abandoned);
	totals.wall_ns = FETCH(cell->wall_ns);
	totals.self_ns = FETCH(cell->self_ns);
	totals.cpu_ns = FETCH(cell->cpu_ns);
	totals.min_ns = FETCH(cell->min_ns);
	totals.max_ns = FETCH(cell->max_ns);
	totals.has_buckets = !FETCH(cell->lacks_buckets);
	if (!FETCH(cell->lacks_values))
		totals.values = memcpy(values, cell->values,
				       reader->settings.event_count * sizeof(*values));
	uint64_t sum = copy_buckets(reader, cell, buckets, &totals);
	/* A thread that was killed may have been part of the way through one more call. */
	if ((totals.has_buckets && (sum < totals.calls || (is_still && sum - totals.calls > 1))) ||
	    (totals.calls && totals.min_ns > totals.max_ns)) {
		reader->losses.is_damaged = true;
		return;
	}
	reader->calls += totals.calls;
	reader->visitor.totals(reader->visitor.context, &totals);
}

static void read_open_calls(struct region_reader *reader, const struct region_thread *thread,
			    const struct region_source *source)
{
	char name[REGION_MAX_NAME + 1];
	struct region_totals totals = { .name = name, .unfinished = 1 };
	for (region_ref ref = FETCH(thread->top); ref;) {
		const struct region_frame *frame = visit(reader, ref, sizeof(*frame));
		if (!frame || !(ref = FETCH(frame->outer)) ||
		    !copy_name(reader, FETCH(frame->cell), name))
			return;
		reader->visitor.totals(reader->visitor.context, &totals);
		if (reader->settings.page_count)
			reader->visitor.call(reader->visitor.context, source,
					     &(struct region_call){ name, FETCH(frame->start_ns) });
	}
}

static void read_thread(struct region_reader *reader, const struct region_thread *thread)
{
	bool is_still = is_dead(thread);
	reader->losses.living_threads += !is_still && FETCH(thread->life_word) < REGION_LIFE_WORDS;
	struct region_source source = source_of(thread);
	reader->visitor.thread(reader->visitor.context, &source);
	char name[REGION_MAX_NAME + 1];
	size_t size = sizeof(struct region_cell) + reader->settings.event_count * sizeof(uint64_t);
	for (region_ref ref = FETCH(thread->cells); ref;) {
		const struct region_cell *cell = visit(reader, ref, size);
		if (!cell || !copy_name(reader, ref, name))
			break;
		reader->budget -= MIN(strlen(name), reader->budget);
		read_cell(reader, cell, name, is_still);
		ref = FETCH(cell->next);
	}
	read_open_calls(reader, thread, &source);
}

static void free_chunks(struct region_reader *reader, const id_list *dead)
{
	uint32_t *owners = reader->header->owners;
	/* First chunks last: a new thread that took one would bear the dead one's number. */
	for (uint32_t i = 0; i < reader->settings.chunk_count; i++) {
		uint32_t owner = FETCH(owners[i]);
		if (owner && owner != i + 1 && id_list_contains(dead, owner - 1))
			__atomic_store_n(&owners[i], 0, __ATOMIC_RELEASE);
	}
	VEC_FOR_EACH(chunk, dead)
		__atomic_store_n(&owners[*chunk], 0, __ATOMIC_RELEASE);
	__atomic_add_fetch(&reader->header->releases, 1, __ATOMIC_RELEASE);
}

static void read_losses(struct region_reader *reader)
{
	const struct region_header *header = reader->header;
	struct region_losses *losses = &reader->losses;
	if (reader->settings.page_count && reader->calls > reader->traced)
		losses->dropped = reader->calls - reader->traced;
	if (FETCH(header->greeting.magic) != REGION_MAGIC) {
		losses->is_damaged = true;
		return;
	}
	losses->uncounted = FETCH(header->uncounted);
	losses->stray_ends = FETCH(header->stray_ends);
	losses->processes = FETCH(header->processes);
	losses->strangers = FETCH(header->greeting.strangers);
	losses->is_user_only = FETCH(header->user_only);
	memcpy(losses->counter_error, header->error, sizeof(losses->counter_error) - 1);
}

bool region_reader_pass(struct region_reader *reader, bool is_last)
{
	id_list threads = { 0 };
	for (uint32_t i = 0; i < reader->settings.chunk_count; i++) {
		uint32_t owner = FETCH(reader->header->owners[i]);
		if (owner == i + 1 && (is_last || is_dead(thread_at(reader, i))))
			VEC_PUSH(&threads, i);
		else if (owner > reader->settings.chunk_count && owner != REGION_CLAIMED)
			reader->losses.is_damaged = true;
	}
	/* Pages first, since they refer to the names in their threads' chunks. */
	bool found = read_pages(reader, &threads, is_last) || threads.count;
	reader->budget = (size_t)reader->settings.chunk_count * REGION_CHUNK_SIZE;
	VEC_FOR_EACH(chunk, &threads)
		read_thread(reader, thread_at(reader, *chunk));
	if (is_last)
		read_losses(reader);
	else if (threads.count)
		free_chunks(reader, &threads);
	VEC_FREE(&threads);
	return found;
}
