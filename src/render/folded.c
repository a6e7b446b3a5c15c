#include "render/folded.h"

void folded_write(struct output *out, const struct folded *folded, bool counts_samples)
{
	VEC_FOR_EACH(stack, &folded->stacks) {
		for (uint32_t i = 0; i < stack->length; i++) {
			const struct folded_word *word = &folded->words.items[stack->words[i]];
			buffer_add(&out->text, word->text, word->size);
		}
		buffer_add_decimal(&out->text, counts_samples ? stack->samples : stack->period, 0,
				   ' ');
		buffer_add_char(&out->text, '\n');
		output_drain(out);
	}
}
