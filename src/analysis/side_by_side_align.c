/*
 * Pairs the source lines of two builds. An edit shifts lines in runs, so this looks for the pairing
 * with the most alike lines and the fewest changes of shift.
 */
#include "analysis/side_by_side_steps.h"
#include "base/map.h"

/* Past this many candidates, lines pair only by number. */
#define MAX_PAIRS (1U << 22)
#define SHIFT_PENALTY 1.0F

/* The lines of one file. */
struct span {
	struct side_line *lines;
	size_t count;
};

typedef VEC(struct span) span_list;

static void add_row(struct side_by_side *result, struct side_line *before, struct side_line *after)
{
	struct side_line *pair[SIDES] = { before, after };
	struct side_row row = { 0 };
	FOR_EACH_SIDE(which) {
		if (!pair[which])
			continue;
		pair[which]->row = (uint32_t)result->lines.count;
		row.cells[which] = (struct side_cell){ .is_present = true,
						       .source = pair[which]->source,
						       .text = pair[which]->text };
	}
	if (before && after && before->source.line != after->source.line)
		result->has_guessed_shifts |= !before->text || !after->text;
	VEC_PUSH(&result->lines, row);
}

static bool have_same_text(const struct side_line *a, const struct side_line *b)
{
	return a->text && b->text &&
	       strcmp(a->text + strspn(a->text, " \t"), b->text + strspn(b->text, " \t")) == 0;
}

static float likeness(const struct side_line *a, const struct side_line *b)
{
	if (a->text && b->text)
		return have_same_text(a, b) ? 3 : 0.1F;
	int either = __builtin_popcountll(a->shape | b->shape);
	return 0.3F + (float)__builtin_popcountll(a->shape & b->shape) / (float)MAX(either, 1);
}

/* True if the texts show that the lines have not moved. */
static bool is_unshifted(struct span a, struct span b)
{
	size_t common = 0;
	for (size_t i = 0, j = 0; i < a.count && j < b.count;) {
		int order = COMPARE(a.lines[i].source.line, b.lines[j].source.line);
		if (order == 0 && !have_same_text(&a.lines[i], &b.lines[j]))
			return false;
		common += order == 0;
		i += order <= 0;
		j += order >= 0;
	}
	return common > 0;
}

/* The best run of pairs that ends with a given one. Number 0 is the empty run. */
struct chain {
	float score;
	uint32_t previous;
};

static uint32_t better(const struct chain *chains, uint32_t a, uint32_t b)
{
	return chains[b].score > chains[a].score ? b : a;
}

/* Sets `partners[i]` to the line of `b` that line i of `a` pairs with. */
static void find_partners(struct span a, struct span b, uint32_t *partners)
{
	AUTO_FREE struct chain *chains = xcalloc(a.count * b.count + 1, sizeof(*chains));
	/* The best chain of earlier lines of `a`, and of lines of `b` before each. */
	AUTO_FREE uint32_t *best = xcalloc(b.count + 1, sizeof(*best));
	AUTO(map_free) struct map last_with_shift = { 0 };
	map_put(&last_with_shift, 0, 0);
	for (size_t i = 0; i < a.count; i++) {
		uint32_t first = (uint32_t)(i * b.count + 1);
		for (uint32_t j = 0; j < b.count; j++) {
			uint32_t shift = b.lines[j].source.line - a.lines[i].source.line;
			uint32_t same = map_get(&last_with_shift, shift);
			struct chain chain = { chains[best[j]].score - SHIFT_PENALTY, best[j] };
			if (same != MAP_ABSENT && chains[same].score >= chain.score)
				chain = (struct chain){ chains[same].score, same };
			chain.score += likeness(&a.lines[i], &b.lines[j]);
			chains[first + j] = chain;
			map_put(&last_with_shift, shift, first + j);
		}
		for (uint32_t j = 0; j < b.count; j++)
			best[j + 1] =
				better(chains, best[j + 1], better(chains, best[j], first + j));
	}
	for (uint32_t at = best[b.count]; at; at = chains[at].previous)
		partners[(at - 1) / b.count] = (uint32_t)((at - 1) % b.count);
}

static void align_file(struct side_by_side *result, struct span a, struct span b)
{
	AUTO_FREE uint32_t *partners = xcalloc(a.count, sizeof(*partners));
	memset(partners, 0xff, a.count * sizeof(*partners));
	bool by_number = !b.count || a.count * b.count > MAX_PAIRS || is_unshifted(a, b);
	if (!by_number)
		find_partners(a, b, partners);
	int64_t shift = 0;
	size_t j = 0;
	for (size_t i = 0, next = 0; i < a.count; i++) {
		for (next = MAX(next, i); next < a.count && partners[next] == NO_INDEX;)
			next++;
		size_t limit = next < a.count ? partners[next] : b.count;
		int64_t place = a.lines[i].source.line + shift;
		while (j < limit && (next == i || b.lines[j].source.line < place))
			add_row(result, NULL, &b.lines[j++]);
		bool is_paired =
			j < b.count && (by_number ? b.lines[j].source.line == place : next == i);
		if (is_paired)
			shift = (int64_t)b.lines[j].source.line - a.lines[i].source.line;
		add_row(result, &a.lines[i], is_paired ? &b.lines[j++] : NULL);
	}
	while (j < b.count)
		add_row(result, NULL, &b.lines[j++]);
}

static span_list split_files(const side_lines *lines)
{
	span_list files = { 0 };
	VEC_FOR_EACH(line, lines) {
		if (!files.count || strcmp(line->source.file, line[-1].source.file) != 0)
			VEC_PUSH(&files, (struct span){ line, 0 });
		VEC_LAST(&files)->count++;
	}
	return files;
}

/* Build folders differ, so paths are alike by their ends. 0 unless the files have one name. */
static size_t common_ending(const char *a, const char *b)
{
	size_t left = strlen(a);
	size_t right = strlen(b);
	size_t length = 0;
	for (; left && right && a[left - 1] == b[right - 1]; left--, right--)
		length++;
	return strcmp(basename(a), basename(b)) == 0 ? length : 0;
}

static struct span *closest_file(const span_list *files, const struct span *to)
{
	struct span *closest = NULL;
	size_t most = 0;
	VEC_FOR_EACH(file, files) {
		size_t length = common_ending(file->lines->source.file, to->lines->source.file);
		if (length > most) {
			most = length;
			closest = file;
		}
	}
	return closest;
}

/* The file of the function's first instruction. */
static struct span *home_file(const struct side_code *side, const span_list *files)
{
	const struct side_part *part = side->parts.items;
	for (size_t i = 0; part && i < part->annotation.instructions.count; i++) {
		const char *path = part->annotation.instructions.items[i].source.file;
		VEC_FOR_EACH(file, files)
			if (path && part->is_counted[i] && !strcmp(file->lines->source.file, path))
				return file;
	}
	return NULL;
}

static void take_files(struct side_by_side *result, struct span *before, struct span *after)
{
	struct span none = { 0 };
	before = before ? before : &none;
	after = after ? after : &none;
	align_file(result, *before, *after);
	before->count = after->count = 0;
}

void side_by_side_align(struct side_by_side *result, side_lines lines[SIDES])
{
	span_list before = split_files(&lines[0]);
	span_list after = split_files(&lines[1]);
	struct span *home = home_file(&result->sides[0], &before);
	struct span *new_home = home_file(&result->sides[1], &after);
	/* The function's own file may have been renamed. */
	if (home && new_home &&
	    (closest_file(&after, home) == new_home ||
	     (!closest_file(&after, home) && !closest_file(&before, new_home))))
		take_files(result, home, new_home);
	VEC_FOR_EACH(file, &before) {
		struct span *other = closest_file(&after, file);
		take_files(result, file,
			   other && closest_file(&before, other) == file ? other : NULL);
	}
	VEC_FOR_EACH(file, &after)
		take_files(result, NULL, file);
	VEC_FREE(&before);
	VEC_FREE(&after);
}
