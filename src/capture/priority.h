/* Keeps a crowd of runnable threads from starving the recorder, as far as this user may. */
#pragma once

#include "capture/launch.h"

/* Call it right after launch_prepare(). It may return in a new process: see launch_hand_over(). */
void priority_claim(struct launch *launch);
