/* Prints Intel's models, and the model that takt picks for each CPU of family 6. */
#include <inttypes.h>
#include <stdio.h>

#include "lib/model.h"

static const char *or_dash(const char *text)
{
	return text ? text : "-";
}

static void print_model(const struct takt_model *model)
{
	printf("model %s %u\n", model->name, model->general_counters);
	for (const struct takt_model_event *event = model->events; event->name; event++)
		printf("event %s %s %" PRIu64 " %u %u\n", model->name, event->name, event->config,
		       event->counters, event->kind);
	for (const struct takt_portable_event *row = model->portable; row->name; row++)
		printf("portable %s %s %s %s\n", model->name, row->name, or_dash(row->event),
		       or_dash(row->nearest));
}

static void print_cpus(const char *pmu)
{
	struct takt_cpu_id id = { TAKT_VENDOR_INTEL, 6 };
	for (id.model = 0; id.model < 256; id.model++)
		for (id.revision = 0; id.revision < 16; id.revision++) {
			const struct takt_model *model = takt_model_of(id, pmu);
			if (model)
				printf("cpu %s %s GenuineIntel-6-%X-%X\n", model->name, pmu,
				       id.model, id.revision);
		}
}

int main(void)
{
	for (const struct takt_model *const *model = takt_models; *model; model++)
		if ((*model)->cpus->vendor == TAKT_VENDOR_INTEL)
			print_model(*model);
	print_cpus("cpu");
	print_cpus("cpu_atom");
	return 0;
}
