#include "lib/fork_epoch.h"

#include <stddef.h>
#include <sys/mman.h>

uint32_t *takt_fork_epoch_page;
static uint32_t last_epoch;

static uint32_t *map_page(void)
{
	uint32_t *page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		return NULL;
	uint32_t *winner = NULL;
	if (madvise(page, sizeof(*page), MADV_WIPEONFORK) == 0 &&
	    __atomic_compare_exchange_n(&takt_fork_epoch_page, &winner, page, false,
					__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return page;
	munmap(page, sizeof(*page));
	return winner;
}

uint32_t takt_fork_epoch(void)
{
	uint32_t *page = __atomic_load_n(&takt_fork_epoch_page, __ATOMIC_ACQUIRE);
	if (!page && !(page = map_page()))
		return 0;
	uint32_t epoch = __atomic_load_n(page, __ATOMIC_RELAXED);
	if (epoch)
		return epoch;
	uint32_t fresh = __atomic_add_fetch(&last_epoch, 1, __ATOMIC_RELAXED);
	return __atomic_compare_exchange_n(page, &epoch, fresh, false, __ATOMIC_RELAXED,
					   __ATOMIC_RELAXED)
		       ? fresh
		       : epoch;
}
