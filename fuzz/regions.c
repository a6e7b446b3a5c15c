#include "analysis/regions.h"

#include "base/cursor.h"
#include "fuzz.h"

enum {
	CHUNKS = 4,
	PAGES = 2
};

static void on_thread(void *regions, const struct region_source *source)
{
	touch_text(source->name);
	touch_text(source->process_name);
	regions_begin_thread(regions, source);
}

static void on_totals(void *regions, const struct region_totals *totals)
{
	touch_text(totals->name);
	regions_add(regions, totals);
}

static void on_call(UNUSED void *regions, UNUSED const struct region_source *source,
		    const struct region_call *call)
{
	REQUIRE(strlen(call->name) <= REGION_MAX_NAME);
}

/*
 * Each 8 bytes of input write one word of the chunks and pages: where, and then what. A value with
 * its top byte at 1 is made into a reference to a place in the chunks.
 */
static void scribble(struct region_header *header, size_t size, struct cursor *in)
{
	uint32_t *words = (uint32_t *)header + region_chunk_at(0) / 4;
	for (;;) {
		uint32_t at = cursor_u32(in);
		uint32_t value = cursor_u32(in);
		if (in->overran)
			return;
		words[at % (size / 4)] =
			value >> 24 == 1 ? region_chunk_at(0) + (uint16_t)value : value;
	}
}

void fuzz_regions(struct input input)
{
	static struct region_header *header;
	struct region_options options = { .events.count = 2 };
	struct region_settings settings = { .chunk_count = CHUNKS,
					    .page_count = PAGES,
					    .event_count = options.events.count };
	size_t size = region_memory_size(&settings) - region_chunk_at(0);
	header = header ?: xcalloc(1, region_memory_size(&settings));
	memset((char *)header + region_chunk_at(0), 0, size);
	header->greeting.magic = REGION_MAGIC;
	header->releases = 0;

	struct cursor in = cursor_over(input.bytes, input.size);
	for (size_t i = 0; i < CHUNKS; i++)
		header->owners[i] = cursor_u32(&in);
	for (size_t i = 0; i < PAGES; i++)
		header->page_states[i] = cursor_u32(&in);
	header->next_page = cursor_u32(&in);
	header->has_error = cursor_u32(&in);
	memset(header->error, (int)header->has_error, sizeof(header->error));
	scribble(header, size, &in);

	struct regions regions = { &options, true };
	struct region_reader reader = { header,
					settings,
					{ &regions, on_thread, on_totals, on_call } };
	region_reader_pass(&reader, false);
	region_reader_pass(&reader, true);
	REQUIRE(memchr(reader.losses.counter_error, 0, sizeof(reader.losses.counter_error)));
	regions_finish(&regions);
	regions_free(&regions);
}
