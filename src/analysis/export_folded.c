#include "analysis/export_folded.h"

#include "base/text.h"

struct folder {
	struct folded *out;
	const struct profile *profile;
	struct buffer name, text;
	frame_list frames;
	/* Each holds a word's number plus 1, or 0 until it is needed. */
	uint32_t *callers, *leaves, *tasks;
};

/* Readers take a number before the weight for a second weight. */
static void join_final_number(struct buffer *text)
{
	size_t at = text->size;
	while (at && strchr("0123456789.", text->data[at - 1]))
		at--;
	if (at && text->data[at - 1] == ' ')
		text->data[at - 1] = '_';
}

/* Makes a word of `name`, and empties that. */
static uint32_t take_word(struct folder *folder, char separator)
{
	struct buffer *text = &folder->text;
	text->size = 0;
	text_add_printable(text, buffer_string(&folder->name), folder->name.size);
	folder->name.size = 0;
	if (!text->size)
		buffer_add_text(text, "[unknown]");
	for (char *at = buffer_string(text); (at = strchr(at, ';'));)
		*at = ':';
	/* Readers skip comments and trim lines. */
	if (text->data[0] == '#' || text->data[0] == ' ')
		text->data[0] = '_';
	if (separator == ' ')
		join_final_number(text);
	buffer_add_char(text, separator);
	return intern(&folder->out->texts, text->data, text->size);
}

static uint32_t frame_word(struct folder *folder, frame_id id, bool is_leaf)
{
	uint32_t *known = is_leaf ? &folder->leaves[id] : &folder->callers[id];
	if (UNLIKELY(!*known)) {
		const struct frame *frame = frame_table_at(folder->profile->replay->frames, id);
		export_add_frame_name(&folder->name, frame);
		buffer_add_text(&folder->name, frame_is_inlined(frame) ? "_[i]" : "");
		*known = take_word(folder, is_leaf ? ' ' : ';') + 1;
	}
	return *known - 1;
}

static void add_stack(struct folder *folder, const struct profile_entry *entry)
{
	const struct profile_task *task = &folder->profile->tasks.items[entry->task];
	if (!folder->tasks[entry->task]) {
		export_add_thread_name(&folder->name, task);
		folder->tasks[entry->task] = take_word(folder, ';') + 1;
	}
	frame_list *frames = &folder->frames;
	frames->count = 0;
	uint32_t length = 1 + profile_spell_stack(folder->profile, entry, frames);
	uint32_t *words = arena_alloc(&folder->out->storage, length * sizeof(*words));
	words[0] = folder->tasks[entry->task] - 1;
	for (uint32_t i = 0; i < frames->count; i++)
		words[length - 1 - i] = frame_word(folder, frames->items[i], i == 0);
	VEC_PUSH(&folder->out->stacks,
		 (struct folded_stack){ words, length, entry->samples, entry->period });
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(((const struct folded_word *)a)->text, ((const struct folded_word *)b)->text);
}

/* Numbers the words in byte order, so that stacks can be sorted without reading their text. */
static void rank_words(struct folded *folded)
{
	const struct intern_table *texts = &folded->texts;
	for (uint32_t i = 0; i < texts->keys.count; i++)
		VEC_PUSH(&folded->words, (struct folded_word){ intern_key(texts, i),
							       intern_key_size(texts, i), i });
	VEC_SORT(&folded->words, compare_words);
	AUTO_FREE uint32_t *ranks = xcalloc(folded->words.count, sizeof(*ranks));
	for (uint32_t i = 0; i < folded->words.count; i++)
		ranks[folded->words.items[i].number] = i;
	VEC_FOR_EACH(stack, &folded->stacks)
		for (uint32_t i = 0; i < stack->length; i++)
			((uint32_t *)stack->words)[i] = ranks[stack->words[i]];
}

static int compare_stacks(const void *left, const void *right)
{
	const struct folded_stack *a = left;
	const struct folded_stack *b = right;
	for (uint32_t i = 0; i < MIN(a->length, b->length); i++)
		if (a->words[i] != b->words[i])
			return COMPARE(a->words[i], b->words[i]);
	return COMPARE(a->length, b->length);
}

/* Different functions can have the same name. */
static void merge_stacks(struct folded *folded)
{
	VEC_SORT(&folded->stacks, compare_stacks);
	struct folded_stack *stacks = folded->stacks.items;
	size_t kept = 0;
	VEC_FOR_EACH(stack, &folded->stacks) {
		if (kept && compare_stacks(&stacks[kept - 1], stack) == 0) {
			stacks[kept - 1].samples += stack->samples;
			stacks[kept - 1].period += stack->period;
		} else {
			stacks[kept++] = *stack;
		}
	}
	folded->stacks.count = kept;
}

void folded_build(struct folded *out, const struct profile *profile,
		  const struct event_profile *source)
{
	*out = (struct folded){ 0 };
	frame_table_read_names(profile->replay->frames);
	size_t frames = frame_table_count(profile->replay->frames);
	AUTO_FREE uint32_t *known = xcalloc(2 * frames + profile->tasks.count, sizeof(*known));
	struct folder folder = { out, profile, .callers = known, known + frames,
				 known + 2 * frames };
	VEC_FOR_EACH(entry, &source->entries)
		add_stack(&folder, entry);
	buffer_free(&folder.name);
	buffer_free(&folder.text);
	VEC_FREE(&folder.frames);
	rank_words(out);
	merge_stacks(out);
}

void folded_free(struct folded *folded)
{
	VEC_FREE(&folded->stacks);
	VEC_FREE(&folded->words);
	intern_free(&folded->texts);
	arena_free(&folded->storage);
}
