/* Events on small sysfs trees, laid out as the kernel does for each CPU. */
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/events.h"
#include "unit.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define X86(pmu)                                                       \
	pmu "/format/umask config:8-15", pmu "/format/edge config:18", \
		pmu "/format/inv config:23", pmu "/format/cmask config:24-31"
#define INTEL(pmu) X86(pmu), pmu "/format/event config:0-7", pmu "/format/ldlat config1:0-15"
#define IMC(pmu)                                                                              \
	pmu "/cpumask 0,28", pmu "/format/event config:0-7", pmu "/format/umask config:8-15", \
		pmu "/events/cas_count_read event=0x04,umask=0x03",                           \
		pmu "/events/cas_count_read.scale 6.103515625e-5",                            \
		pmu "/events/cas_count_read.unit MiB"

/* Each row is a file's path and its text. */
static const char *const intel[] = {
	"cpu/type 4",
	INTEL("cpu"),
	"cpu/events/slots event=0x00,umask=0x4",
	"cpu/events/mem-loads event=0xcd,umask=0x1,ldlat=3",
	"cpu/events/cpu-cycles event=0x3c",
	"uncore_imc_0/type 14",
	IMC("uncore_imc_0"),
	"uncore_imc_1/type 15",
	IMC("uncore_imc_1"),
	NULL,
};
static const char *const hybrid[] = {
	"cpu_core/type 4",
	"cpu_core/cpus 0-15",
	INTEL("cpu_core"),
	"cpu_core/events/slots event=0x00,umask=0x4",
	"cpu_core/events/mem-loads event=0xcd,umask=0x1,ldlat=3",
	"cpu_atom/type 10",
	"cpu_atom/cpus 16-23",
	INTEL("cpu_atom"),
	"cpu_atom/events/mem-loads event=0xd0,umask=0x5,ldlat=3",
	NULL,
};
static const char *const amd[] = { "cpu/type 4", X86("cpu"), "cpu/format/event config:0-7,32-35",
				   NULL };
static const char *const neoverse[] = {
	"armv8_pmuv3_0/type 8",
	"armv8_pmuv3_0/cpus 0-63",
	"armv8_pmuv3_0/format/event config:0-15",
	"armv8_pmuv3_0/format/long config1:0",
	"armv8_pmuv3_0/format/rdpmc config1:1",
	"armv8_pmuv3_0/events/stall_backend event=0x0024",
	"arm_spe_0/type 9",
	"arm_spe_0/cpumask 0-63",
	"arm_spe_0/format/min_latency config2:0-11",
	NULL,
};
static const char *const power7[] = {
	"cpu/type 4",
	"cpu/format/event config:0-19",
	"cpu/events/PM_CMPLU_STALL_LSU event=0x20012",
	"hv_24x7/type 11",
	"hv_24x7/format/domain config:0-3",
	"hv_24x7/format/core config:16-31",
	"hv_24x7/format/offset config:32-63",
	"hv_24x7/events/CYCLES_ON_CORE domain=?,offset=0x98,core=?",
	NULL,
};

static char root[64];

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
			__attribute__((unused)) int kind, __attribute__((unused)) struct FTW *place)
{
	return remove(path);
}

static int remove_tree(__attribute__((unused)) void **state)
{
	return root[0] ? nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : 0;
}

static struct takt_events on(const char *const *tree)
{
	remove_tree(NULL);
	strcpy(root, "/tmp/takt-sysfs-XXXXXX");
	assert_non_null(mkdtemp(root));
	for (; *tree; tree++) {
		const char *text = strchr(*tree, ' ');
		char path[256];
		snprintf(path, sizeof(path), "%s/bus/event_source/devices/%.*s", root,
			 (int)(text - *tree), *tree);
		for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
			*slash = '\0';
			mkdir(path, 0700);
			*slash = '/';
		}
		FILE *file = fopen(path, "we");
		assert_non_null(file);
		fprintf(file, "%s\n", text + 1);
		fclose(file);
	}
	return (struct takt_events){ .sysfs = root };
}

static bool find_made_up_event(const char *name, struct perf_event_attr *attr)
{
	*attr = (struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = 0x1b7, .config1 = 9 };
	return strcmp(name, "VENDOR:UMASK") == 0;
}

TEST(the_model_and_the_hook_supply_names)
{
	setenv("TAKT_CPU_ID", "ibm-0-0x3f-0", 1);
	struct takt_events events = on(power7);
	events.find_vendor_event = find_made_up_event;
	assert_int_equal(takt_events_parse(&events, "stalled-cycles-backend:u,pm_cmplu_stall_fxu,"
						    "cpu/stalled-cycles-branch/k,VENDOR:UMASK:u"),
			 0);
	assert_int_equal(events.count, 4);
	static const uint64_t configs[] = { 0x4000a, 0x20014, 0x4004e, 0x1b7 };
	for (size_t i = 0; i < COUNT(configs); i++) {
		assert_int_equal(events.items[i].attr.type, PERF_TYPE_RAW);
		assert_int_equal(events.items[i].attr.config, configs[i]);
	}
	assert_true(events.items[3].attr.config1 == 9 && events.items[3].attr.exclude_kernel);
	takt_events_free(&events);

	setenv("TAKT_CPU_ID", "intel-6-0x97-0", 1);
	events = on(hybrid);
	assert_int_equal(takt_events_parse(&events, "stalled-cycles-load-store:u"), 0);
	assert_int_equal(events.count, 2);
	assert_string_equal(events.items[0].name, "cpu_core/stalled-cycles-load-store/u");
	assert_true(events.items[1].continues);
	takt_events_free(&events);
	unsetenv("TAKT_CPU_ID");
}

TEST(each_cpu_gives_its_encodings)
{
	static const struct {
		const char *const *tree;
		const char *text;
		uint64_t type, config, config1, config2;
	} cases[] = {
		{ intel, "cpu/event=0xa3,umask=4,cmask=4,inv,edge/", 4, 0x48404a3 },
		{ intel, " CPU / Event = 0X3C , edge / :U ", 4, 0x4003c },
		{ intel, "slots", 4, 0x400 },
		{ intel, "cpu/ldlat=30,mem-loads/pp", 4, 0x1cd, 30 },
		{ intel, "mem-loads/ldlat=4/", 4, 0x1cd, 4 },
		{ intel, "cpu/cpu-cycles/", 4, 0x3c },
		{ intel, "cpu/instructions/", 0, 1 },
		{ intel, "cpu/r1a8,cmask=1/", 4, 0x10001a8 },
		{ intel, "cpu/edge,config=0x11,config2=7/", 4, 0x40011, 0, 7 },
		{ intel, "mem:0x1000/8:w:u", 5, 0, 0x1000, 8 },
		{ hybrid, "cycles", 0, 0 },
		{ hybrid, "cpu_atom/instructions/", 0, 0xa00000001 },
		{ hybrid, "cpu_core/LLC-load-misses/", 3, 0x400010002 },
		{ hybrid, "cpu_atom/r1a8/", 10, 0x1a8 },
		{ hybrid, "cpu/slots/", 4, 0x400 },
		{ amd, "cpu/event=0x28f,umask=3/", 4, 0x20000038f },
		{ neoverse, "STALL_BACKEND", 8, 0x24 },
		{ neoverse, "armv8_pmuv3/event=0x11,long,rdpmc/", 8, 0x11, 3 },
		{ neoverse, "arm_spe/min_latency=50/", 9, 0, 0, 50 },
		{ power7, "pm_cmplu_stall_lsu", 4, 0x20012 },
		{ power7, "hv_24x7/CYCLES_ON_CORE,domain=2,core=3/", 11, 0x9800030002 },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct takt_events events = on(cases[i].tree);
		if (takt_events_parse(&events, cases[i].text))
			fail_msg("%s: %s", cases[i].text, events.error);
		assert_int_equal(events.count, 1);
		assert_int_equal(events.items->attr.type, cases[i].type);
		assert_int_equal(events.items->attr.config, cases[i].config);
		assert_int_equal(events.items->attr.config1, cases[i].config1);
		assert_int_equal(events.items->attr.config2, cases[i].config2);
		takt_events_free(&events);
	}
}

TEST(mistakes_are_named)
{
	static const struct {
		const char *const *tree;
		const char *text, *message;
	} cases[] = {
		{ intel, "cpu/event=0x100/", "0 to 255" },
		{ intel, "cpu/event=1,umsk=1/", "Did you mean umask?" },
		{ intel, "cpu/nonsense=1/", "cmask, edge, event, inv, ldlat, umask" },
		{ intel, "mem-lods", "Did you mean mem-loads?" },
		{ intel, "LLC-load-mises", "Did you mean LLC-load-misses?" },
		{ intel, "cpv/event=1/", "Did you mean cpu?" },
		{ intel, "cpu/event=1", "closing '/'" },
		{ intel, "cpu/umask=-1/", "takes a number" },
		{ intel, "cpu/slots,mem-loads/", "two events" },
		{ intel, "cpu/instructions,cmask=1/", "takes no cmask" },
		{ intel, "cas_count_read.scale", "unknown event" },
		{ intel, "cs/period=0/", "does not fit" },
		{ hybrid, "{cycles,mem-loads}", "cannot span" },
		{ amd, "cpu/event=0x1000/", "0 to 4095" },
		{ power7, "hv_24x7/CYCLES_ON_CORE,domain=2/", "needs a value for core" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct takt_events events = on(cases[i].tree);
		assert_true(takt_events_parse(&events, cases[i].text) < 0);
		if (!strstr(events.error, cases[i].message))
			fail_msg("%s: %s", cases[i].text, events.error);
		assert_int_equal(events.count, 0);
		takt_events_free(&events);
	}
}

TEST(a_name_gives_an_event_for_each_pmu)
{
	struct takt_events events = on(intel);
	assert_int_equal(takt_events_parse(&events, "imc/cas_count_read/,cs/name='a,b',freq=9/k"),
			 0);
	assert_int_equal(events.count, 3);
	const struct takt_event *event = &events.items[1];
	assert_string_equal(event->name, "uncore_imc_1/cas_count_read/");
	assert_string_equal(event->unit, "MiB");
	assert_true(event->continues && event->has_cpumask && event->scale * 16384 == 1);
	assert_string_equal(event[1].name, "a,b");
	assert_true(event[1].attr.freq && event[1].attr.sample_freq == 9 &&
		    event[1].attr.exclude_user);
	takt_events_free(&events);
}

TEST(core_pmus_have_their_cpus)
{
	struct takt_pmu cores[TAKT_MAX_CORE_PMUS];
	assert_int_equal(takt_core_pmus(on(neoverse).sysfs, cores), 1);
	assert_int_equal(takt_core_pmus(on(hybrid).sysfs, cores), 2);
	assert_int_equal(cores[1].type, 10);
	for (int cpu = 0; cpu < 32; cpu++)
		assert_int_equal(takt_pmu_has_cpu(&cores[1], cpu), cpu >= 16 && cpu <= 23);
}

TEST(random_fields_land_in_amds_register_layout)
{
	struct takt_events events = on(amd);
	uint64_t seed = 1;
	for (int round = 0; round < 500; round++) {
		uint64_t code = random_below(&seed, 0x1400);
		uint64_t umask = random_below(&seed, 0x140);
		char text[64];
		snprintf(text, sizeof(text), "cpu/umask=%" PRIu64 ",event=%#" PRIx64 "/", umask,
			 code);
		bool fits = code < 0x1000 && umask < 0x100;
		assert_int_equal(takt_events_parse(&events, text), fits ? 0 : -EINVAL);
		if (fits)
			assert_int_equal(events.items[events.count - 1].attr.config,
					 (code & 0xff) | umask << 8 | code >> 8 << 32);
	}
	takt_events_free(&events);
}

TEST(random_text_is_refused_or_reads_back_from_its_name)
{
	static const char *const pieces[] = { "cpu/",  "cpu_atom/", "/",	"/",	",",
					      "{",     "}",	    ":u",	" ",	"'",
					      "slots", "mem-loads", "cycles",	"edge", "event=3",
					      "=",     "r1a",	    "period=5", "mem:8" };
	struct takt_events events = on(hybrid);
	uint64_t seed = 2;
	for (int round = 0; round < 5000; round++) {
		char text[128] = "";
		char *end = text;
		for (uint64_t left = 1 + random_below(&seed, 6); left; left--)
			end = stpcpy(end, pieces[random_below(&seed, COUNT(pieces))]);
		events.count = 0;
		events.error[0] = '\0';
		if (takt_events_parse(&events, text)) {
			assert_true(events.error[0] && !events.count);
			continue;
		}
		struct takt_event last = events.items[events.count - 1];
		if (takt_events_parse(&events, last.name))
			fail_msg("%s, shown as %s: %s", text, last.name, events.error);
		assert_memory_equal(&events.items[events.count - 1].attr, &last.attr,
				    sizeof(last.attr));
	}
	takt_events_free(&events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_model_and_the_hook_supply_names),
		cmocka_unit_test(each_cpu_gives_its_encodings),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(a_name_gives_an_event_for_each_pmu),
		cmocka_unit_test(core_pmus_have_their_cpus),
		cmocka_unit_test(random_fields_land_in_amds_register_layout),
		cmocka_unit_test(random_text_is_refused_or_reads_back_from_its_name),
	};
	return cmocka_run_group_tests(tests, NULL, remove_tree);
}
