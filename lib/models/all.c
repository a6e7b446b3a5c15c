#include "lib/model.h"

/* The first that matches a CPU is taken. Each is takt_model_NAME, in its family's file. */
/* clang-format off */
#define FOR_EACH_MODEL(X) \
	/* Intel */ \
	X(skylake) X(skylakex) X(cascadelakex) X(icelake) X(icelakex) \
	X(sapphirerapids) X(emeraldrapids) X(graniterapids) X(alderlake) \
	X(gracemont) X(alderlaken) X(sierraforest) \
	\
	/* AMD */ \
	X(zen2) \
	X(zen3) \
	X(zen4) \
	X(zen5) \
	\
	/* Arm */ \
	X(neoverse_n1) \
	X(neoverse_n2) \
	X(neoverse_n2_r0p3) \
	X(neoverse_n3) \
	X(neoverse_v1) \
	X(neoverse_v2) \
	X(neoverse_v3) \
	\
	/* IBM */ \
	X(power7) \
	X(power8) \
	X(power9) \
	X(power10) \
	/* end */
/* clang-format on */

#define DECLARE(name) extern const struct takt_model takt_model_##name;
#define ADDRESS(name) &takt_model_##name,

FOR_EACH_MODEL(DECLARE)

const struct takt_model *const takt_models[] = { FOR_EACH_MODEL(ADDRESS) NULL };
