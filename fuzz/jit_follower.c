/* Drives the follower's reading without its thread, its clock or a living process. */
#include "capture/jit_follower.c" /* NOLINT(bugprone-suspicious-include) */

#include "fuzz.h"

/* Each part is what the map holds at one look. */
void fuzz_jit_follower(struct input input)
{
	struct jit_follower *follower = jit_follower_new(NULL);
	struct jit_process process = { 1, .tmp = -1, .fd = dup(FIRST_INPUT_FD) };
	for (uint64_t now = 1; input.size; now++) {
		input_store(input_take_part(&input), 0);
		process.status = (struct stat){ 0 };
		read_map(follower, &process, now, !input.size);
		mark_sampled(follower, &process, now);
	}
	end_process(&process);
	jit_follower_free(follower);
}
