#include "render/annotate_layout.h"

#include <langinfo.h>
#include <locale.h>

enum {
	CONTEXT = 3, /* instructions kept on each side of a sampled one */
	SHORTEST_FOLD = 8,
	LANES = 7,
	FORWARD_LANES = 4, /* the others are kept for loops */
	LONGEST_ARROW = 1000,
};

/* The drawn jumps to one instruction. They share a lane. */
struct arrow {
	uint32_t first, last, target;
};

static void fold_cold(struct listing_row *rows, const struct annotation *annotation)
{
	size_t count = annotation->instructions.count;
	size_t start = 0;
	for (size_t i = 0; i <= count; i++) {
		if (i < count &&
		    !costs_have_samples(annotation, annotation->instructions.items[i].costs))
			continue;
		size_t end = i == count ? count : i - MIN(i, CONTEXT);
		if (end >= start + SHORTEST_FOLD)
			while (start < end)
				rows[start++].is_folded = true;
		start = i + 1 + CONTEXT;
	}
}

static uint32_t drawn_target(const struct listing_row *rows, const struct annotation *annotation,
			     uint32_t from)
{
	uint32_t to = annotation->instructions.items[from].target;
	bool is_drawn = to != NO_INDEX && !rows[from].is_folded && !rows[to].is_folded &&
			MAX(from, to) - MIN(from, to) <= LONGEST_ARROW;
	return is_drawn ? to : NO_INDEX;
}

static int compare_arrows(const void *left, const void *right)
{
	const struct arrow *a = left;
	const struct arrow *b = right;
	int order = COMPARE(a->last - a->first, b->last - b->first);
	return order ? order : COMPARE(a->target, b->target);
}

/* Takes the innermost free lane. Without one the jump still names its target. */
static void place(struct listing *listing, const struct annotation *annotation, struct arrow arrow)
{
	struct listing_row *rows = listing->rows;
	unsigned taken = 0;
	for (uint32_t i = arrow.first; i <= arrow.last; i++)
		taken |= rows[i].up | rows[i].down;
	unsigned lane = (unsigned)__builtin_ctz(~taken);
	if (lane >= (arrow.last > arrow.target ? LANES : FORWARD_LANES))
		return;
	listing->lanes = MAX(listing->lanes, lane + 1);
	rows[arrow.target].is_target = true;
	for (uint32_t i = arrow.first; i <= arrow.last; i++) {
		bool is_end =
			i == arrow.target || drawn_target(rows, annotation, i) == arrow.target;
		rows[i].up |= (i > arrow.first) << lane;
		rows[i].down |= (i < arrow.last) << lane;
		rows[i].ends |= is_end << lane;
	}
}

void listing_build(struct listing *out, const struct annotation *annotation, bool fold)
{
	size_t count = annotation->instructions.count;
	*out = (struct listing){ xcalloc(count, sizeof(*out->rows)) };
	if (fold)
		fold_cold(out->rows, annotation);

	AUTO_FREE struct arrow *arrows = xcalloc(count, sizeof(*arrows));
	for (uint32_t i = 0; i < count; i++)
		arrows[i] = (struct arrow){ i, i, i };
	for (uint32_t i = 0; i < count; i++) {
		uint32_t to = drawn_target(out->rows, annotation, i);
		if (to != NO_INDEX)
			arrows[to] = (struct arrow){ MIN(arrows[to].first, i),
						     MAX(arrows[to].last, i), to };
	}
	size_t used = 0;
	for (size_t i = 0; i < count; i++)
		if (arrows[i].first != arrows[i].last)
			arrows[used++] = arrows[i];
	qsort(arrows, used, sizeof(*arrows), compare_arrows);
	for (size_t i = 0; i < used; i++)
		place(out, annotation, arrows[i]);
}

void listing_free(struct listing *listing)
{
	free(listing->rows);
}

bool listing_may_use_unicode(void)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
	if (!locale)
		return false;
	bool is_utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
	freelocale(locale);
	return is_utf8;
}

void listing_add_arrows(struct buffer *out, const struct listing *listing, struct listing_row row,
			bool in_unicode)
{
	/* By whether the lane goes up (1), goes down (2) and turns here (4). */
	static const char *const shapes[2][8] = {
		{ " ", "|", "|", "|", "-", "`", ",", "+" },
		{ " ", "│", "│", "│", "─", "└", "┌", "├" },
	};
	if (!listing->lanes)
		return;
	const char *const *shape = shapes[in_unicode];
	for (unsigned lane = listing->lanes; lane--;) {
		unsigned form = (row.up >> lane & 1) | (row.down >> lane & 1) << 1 |
				(row.ends >> lane & 1) << 2;
		buffer_add_text(out, shape[!form && row.ends >> lane ? 4 : form]);
	}
	buffer_add_text(out, row.is_target ? ">" : shape[row.ends ? 4 : 0]);
	buffer_add_char(out, ' ');
}
