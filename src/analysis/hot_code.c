#include "analysis/hot_code.h"

#include "base/parallel.h"

enum {
	MOST_FUNCTIONS = 24,
	MOST_INSTRUCTIONS = 16000
};

static const double least_percent = 0.1;

struct job {
	struct hot_code *code;
	struct annotation_options options;
};

bool hot_code_shows(const struct annotation *annotation,
		    const struct annotated_instruction *instruction)
{
	return costs_have_samples(annotation, annotation->blocks.items[instruction->block].costs);
}

static struct error *annotate_one(void *context, UNUSED unsigned worker, size_t index)
{
	struct job *job = context;
	struct hot_function *function = &job->code->functions.items[index];
	if (function->chosen->frame->in_kernel)
		function->absence = error_new("Pages leave out kernel code, which holds the "
					      "kernel's addresses. See it with takt annotate.");
	else
		function->absence = annotate_function(&function->annotation, &job->code->choice,
						      function->chosen, &job->options);
	return NULL;
}

static void keep_within_budget(struct hot_code *code)
{
	size_t left = MOST_INSTRUCTIONS;
	VEC_FOR_EACH(function, &code->functions) {
		if (function->absence)
			continue;
		size_t shown = 0;
		VEC_FOR_EACH(instruction, &function->annotation.instructions)
			shown += hot_code_shows(&function->annotation, instruction);
		if (shown <= left)
			left -= shown;
		else
			function->absence = error_new("Its code was left out, to keep the page "
						      "small. See it with takt annotate.");
	}
}

static bool is_chosen(const struct frame *frame, const void *context)
{
	const struct function_choice *choice = context;
	VEC_FOR_EACH(chosen, &choice->functions)
		if (chosen->frame == frame)
			return true;
	return false;
}

/* Sums by address, which for all functions would take far longer. */
static struct error *profile_hottest(struct profile *out, const struct profile *whole,
				     const struct sample_filter *filter)
{
	AUTO(function_choice_free) struct function_choice choice;
	annotate_choose(&choice, whole, least_percent);
	size_t kept = 0;
	VEC_FOR_EACH(chosen, &choice.functions)
		if (chosen->frame->has_function &&
		    binary_kind(chosen->frame->binary) != BINARY_JIT && kept < MOST_FUNCTIONS)
			choice.functions.items[kept++] = *chosen;
	choice.functions.count = kept;
	struct profile_options options = { .by_offset = true, .filter = *filter };
	options.filter.takes_frame = is_chosen;
	options.filter.context = &choice;
	return profile_build(out, whole->replay, &options);
}

struct error *hot_code_build(struct hot_code *out, const struct profile *whole,
			     const struct sample_filter *filter, bool with_source)
{
	*out = (struct hot_code){ 0 };
	TRY(profile_hottest(&out->profile, whole, filter));
	annotate_choose(&out->choice, &out->profile, 0);
	VEC_FOR_EACH(chosen, &out->choice.functions)
		VEC_PUSH(&out->functions, (struct hot_function){ chosen });
	TRY(parallel_run(out->functions.count, annotate_one, NULL,
			 &(struct job){ out, { .with_source_text = with_source } }));
	keep_within_budget(out);
	return NULL;
}

void hot_code_free(struct hot_code *code)
{
	VEC_FOR_EACH(function, &code->functions) {
		annotation_free(&function->annotation);
		error_free(function->absence);
	}
	VEC_FREE(&code->functions);
	function_choice_free(&code->choice);
	profile_free(&code->profile);
}
