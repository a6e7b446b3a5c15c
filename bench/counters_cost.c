/* Times each way to read one counter: `hardware` for instructions, or else for page faults. */
#include <err.h>
#include <linux/perf_event.h>
#include <papi.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <takt.h>
#include <unistd.h>

#include "calls.h"
#include "lib/arch.h"

static struct takt_counters *set;
static int event;
static int papi_set = PAPI_NULL;
static struct arch_counter counter;
static uint64_t value;
static long long papi_value;

DEFINE_REPEAT(repeat_takt, takt_counters_read(set, &value))
DEFINE_REPEAT(repeat_read, read(event, &value, sizeof(value)))
DEFINE_REPEAT(repeat_papi, PAPI_read(papi_set, &papi_value))
DEFINE_REPEAT(repeat_register, arch_counter_add(counter, 0))

static bool start_papi(const char *name)
{
	return PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
	       PAPI_create_eventset(&papi_set) == PAPI_OK &&
	       PAPI_add_named_event(papi_set, name) == PAPI_OK && PAPI_start(papi_set) == PAPI_OK;
}

static bool find_register(void)
{
	const struct perf_event_mmap_page *page =
		mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, event, 0);
	return page != MAP_FAILED && page->cap_user_rdpmc && page->index &&
	       arch_counter_select(&counter, page->index - 1, page->pmc_width);
}

int main(int argc, char **argv)
{
	bool hardware = argc > 1 && strcmp(argv[1], "hardware") == 0;
	if (takt_counters_open(&set, hardware ? "instructions:u" : "page-faults:u", NULL))
		return 0; /* no figures: this machine lacks the event */
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
		.config = hardware ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_SW_PAGE_FAULTS,
		.config1 = hardware ? ARCH_CONFIG1_USER : 0,
		.exclude_kernel = 1,
	};
	event = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	bool has_papi = start_papi(hardware ? "perf::INSTRUCTIONS" : "perf::PAGE-FAULTS");
	const struct way ways[] = {
		{ "takt", repeat_takt, hardware ? 50000 : 3000 },
		{ "read", event >= 0 ? repeat_read : NULL, 3000 },
		{ "papi", has_papi ? repeat_papi : NULL, 3000 },
		{ "register", find_register() ? repeat_register : NULL, 50000 },
	};
	time_in_turns(ways, sizeof(ways) / sizeof(*ways));
	if (takt_counters_read(set, &value))
		errx(1, "%s", takt_last_error());
	return 0;
}
