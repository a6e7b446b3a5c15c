#include <string.h>

#include "events/formula.h"
#include "lib/model.h"
#include "unit.h"

#define EACH_MODEL(model) for (const struct takt_model *const *model = takt_models; *model; model++)

struct scope {
	const struct takt_model *model;
	const struct takt_stall_node *node;
	double smt;
};

static const struct takt_stall_node *earlier_node(const struct scope *scope, const char *name)
{
	for (const struct takt_stall_node *node = scope->model->stalls; node < scope->node; node++)
		if (strcmp(node->name, name) == 0)
			return node;
	return NULL;
}

static double known_name(void *context, const char *name)
{
	const struct scope *scope = context;
	if (strcmp(name, "smt") == 0)
		return scope->smt;
	if (!earlier_node(scope, name) && !takt_model_event_named(scope->model, name))
		fail_msg("%s: %s uses the unknown %s", scope->model->name, scope->node->name, name);
	return 1;
}

static void check_node(struct scope *scope)
{
	assert_null(earlier_node(scope, scope->node->name));
	if (scope->node->parent) {
		const struct takt_stall_node *parent = earlier_node(scope, scope->node->parent);
		assert_true(parent && !parent->parent && parent->name[0] != '_');
	}
	for (int smt = 0; smt <= 1; smt++) {
		double value;
		scope->smt = smt;
		assert_null(formula_evaluate(scope->node->formula, known_name, scope, &value));
	}
}

TEST(formulas_use_only_events_and_earlier_nodes)
{
	EACH_MODEL(model)
	{
		struct scope scope = { *model, (*model)->stalls, 0 };
		assert_non_null(scope.node->name);
		for (; scope.node->name; scope.node++)
			check_node(&scope);
	}
}

TEST(events_are_distinct_and_have_a_counter)
{
	EACH_MODEL(model)
	{
		assert_in_range((*model)->general_counters, 1, 31);
		for (const struct takt_model_event *event = (*model)->events; event->name;
		     event++) {
			assert_ptr_equal(takt_model_event_named(*model, event->name), event);
			if (event->alias)
				assert_ptr_equal(takt_model_event_named(*model, event->alias),
						 event);
			if (event->counters)
				assert_true(event->counters &
					    ((1U << (*model)->general_counters) - 1));
		}
	}
}

static void check_portable(const struct takt_model *model, const char *name)
{
	int rows = 0;
	for (const struct takt_portable_event *row = model->portable; row->name; row++) {
		const char *event = row->event ? row->event : row->nearest;
		assert_false(row->event && row->nearest);
		assert_true(!event || (takt_model_event_named(model, event) && row->note));
		rows += strcmp(row->name, name) == 0;
	}
	if (rows != 1)
		fail_msg("%s has %d rows for %s", model->name, rows, name);
}

TEST(every_model_answers_for_every_portable_name)
{
	EACH_MODEL(model)
	{
		check_portable(*model, "stalled-cycles-frontend");
		check_portable(*model, "stalled-cycles-backend");
		check_portable(*model, "stalled-cycles-load-store");
		check_portable(*model, "stalled-cycles-fixed-point");
		check_portable(*model, "stalled-cycles-instruction-fetch");
		check_portable(*model, "stalled-cycles-branch");
	}
}

TEST(no_model_hides_another)
{
	EACH_MODEL(model)
	{
		assert_non_null((*model)->title);
		assert_ptr_equal(takt_model_named((*model)->name), *model);
		for (const struct takt_cpu_range *range = (*model)->cpus; range->vendor; range++) {
			struct takt_cpu_id id = { range->vendor, range->family, range->first_model,
						  range->first_revision };
			assert_true(range->first_model <= range->last_model);
			for (; id.model <= range->last_model; id.model++)
				assert_ptr_equal(takt_model_of(id, (*model)->pmu), *model);
		}
	}
}

TEST(ids_of_real_cpus_pick_their_model)
{
	static const struct {
		struct takt_cpu_id id;
		const char *model;
	} cpus[] = {
		{ { TAKT_VENDOR_AMD, 0x17, 0x01, 2 }, "none" }, /* Naples */
		{ { TAKT_VENDOR_AMD, 0x17, 0x31, 0 }, "zen2" }, /* Rome */
		{ { TAKT_VENDOR_AMD, 0x17, 0x71, 0 }, "zen2" }, /* Matisse */
		{ { TAKT_VENDOR_AMD, 0x19, 0x01, 1 }, "zen3" }, /* Milan */
		{ { TAKT_VENDOR_AMD, 0x19, 0x11, 1 }, "zen4" }, /* Genoa */
		{ { TAKT_VENDOR_AMD, 0x19, 0x21, 0 }, "zen3" }, /* Vermeer */
		{ { TAKT_VENDOR_AMD, 0x19, 0x61, 2 }, "zen4" }, /* Raphael */
		{ { TAKT_VENDOR_AMD, 0x19, 0xa0, 2 }, "zen4" }, /* Bergamo */
		{ { TAKT_VENDOR_AMD, 0x1a, 0x02, 1 }, "zen5" }, /* Turin */
		{ { TAKT_VENDOR_AMD, 0x1a, 0x44, 0 }, "zen5" }, /* Granite Ridge */
		{ { TAKT_VENDOR_AMD, 0x1a, 0x50, 0 }, "none" },
		{ { TAKT_VENDOR_ARM, 0x41, 0xd0c, 0x31 }, "neoverse-n1" },
		{ { TAKT_VENDOR_ARM, 0x41, 0xd49, 0x02 }, "neoverse-n2" },
		{ { TAKT_VENDOR_ARM, 0x41, 0xd49, 0x03 }, "neoverse-n2-r0p3" },
		{ { TAKT_VENDOR_ARM, 0x41, 0xd49, 0x10 }, "neoverse-n2-r0p3" },
		{ { TAKT_VENDOR_ARM, 0x41, 0xd8e, 0x00 }, "neoverse-n3" },
		{ { TAKT_VENDOR_ARM, 0x41, 0xd40, 0x11 }, "neoverse-v1" },
		{ { TAKT_VENDOR_ARM, 0x41, 0xd4f, 0x01 }, "neoverse-v2" },
		{ { TAKT_VENDOR_ARM, 0x41, 0xd84, 0x01 }, "neoverse-v3" },
		{ { TAKT_VENDOR_ARM, 0x48, 0xd40, 0x00 }, "none" }, /* another maker's part */
		{ { TAKT_VENDOR_IBM, 0, 0x3e, 0x0301 }, "none" },
		{ { TAKT_VENDOR_IBM, 0, 0x3f, 0x0201 }, "power7" },
		{ { TAKT_VENDOR_IBM, 0, 0x4d, 0x0200 }, "power8" },
		{ { TAKT_VENDOR_IBM, 0, 0x4e, 0x1202 }, "power9" },
		{ { TAKT_VENDOR_IBM, 0, 0x80, 0x0200 }, "power10" },
		{ { TAKT_VENDOR_NONE, 0x19, 0x11, 1 }, "none" },
	};
	for (size_t i = 0; i < sizeof(cpus) / sizeof(cpus[0]); i++) {
		const struct takt_model *model = takt_model_of(cpus[i].id, NULL);
		assert_string_equal(model ? model->name : "none", cpus[i].model);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formulas_use_only_events_and_earlier_nodes),
		cmocka_unit_test(events_are_distinct_and_have_a_counter),
		cmocka_unit_test(every_model_answers_for_every_portable_name),
		cmocka_unit_test(no_model_hides_another),
		cmocka_unit_test(ids_of_real_cpus_pick_their_model),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
