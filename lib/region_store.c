#include "lib/region_store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	RESERVED_CHUNKS = 64,
	PAGE_TRIES = 64,
	SMALLEST_PAGE = 4096
};

struct region_store takt_store;

/* One more than `releases` when this thread last found no chunk, so that it does not look again. */
static TAKT_THREAD_LOCAL uint32_t was_full_at;

static void *map_descriptor(int fd, uint64_t inode, size_t *size)
{
	struct stat status;
	errno = ENOENT;
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_ino != inode ||
	    (size_t)status.st_size < sizeof(struct region_greeting))
		return MAP_FAILED;
	*size = (size_t)status.st_size;
	return mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

static void *map_memory(const char *address, size_t *size)
{
	char *rest;
	long pid = strtol(address, &rest, 10);
	int fd = (int)strtol(rest + (*rest == ':'), &rest, 10);
	uint64_t inode = strtoull(rest + (*rest == ':'), NULL, 10);
	void *memory = map_descriptor(fd, inode, size);
	if (memory != MAP_FAILED)
		return memory;

	/* A parent closed its descriptors. The command still has its own. */
	char path[64];
	struct stat status;
	snprintf(path, sizeof(path), "/proc/%ld/fd/%d", pid, fd);
	errno = ENOENT;
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == inode &&
	    (fd = open(path, O_RDWR | O_CLOEXEC)) >= 0) {
		memory = map_descriptor(fd, inode, size);
		close(fd);
	}
	/* There is no other way to tell. If the command is gone, nobody is asking. */
	if (memory == MAP_FAILED && errno != ENOENT)
		fprintf(stderr, "takt: the regions of %s are not counted: no shared memory: %s\n",
			program_invocation_short_name, strerror(errno));
	return memory;
}

static bool is_usable(struct region_header *header, size_t size)
{
	if (header->greeting.magic != REGION_MAGIC)
		return false;
	if (header->greeting.version != REGION_VERSION ||
	    header->greeting.header_size != sizeof(*header) || size < sizeof(*header)) {
		__atomic_add_fetch(&header->greeting.strangers, 1, __ATOMIC_RELAXED);
		return false;
	}
	const struct region_settings *settings = &takt_store.settings;
	takt_store.settings = header->settings;
	return settings->chunk_count <= REGION_MAX_CHUNKS &&
	       settings->page_count <= REGION_TRACE_PAGES &&
	       settings->event_count <= REGION_MAX_EVENTS && region_memory_size(settings) == size;
}

bool takt_store_connect(void)
{
	const char *address = secure_getenv(REGION_VARIABLE);
	size_t size = 0;
	struct region_header *header = address ? map_memory(address, &size) : MAP_FAILED;
	if (header == MAP_FAILED)
		return false;
	if (!is_usable(header, size)) {
		munmap(header, size);
		return false;
	}
	madvise(header, size, MADV_DONTDUMP);
	__atomic_add_fetch(&header->processes, 1, __ATOMIC_RELAXED);
	takt_store.header = header;
	return true;
}

/* A cleared chunk. Always the first that is free, so that little memory is ever touched. */
static region_ref claim_chunk(uint32_t owner)
{
	struct region_header *header = takt_store.header;
	uint32_t releases = __atomic_load_n(&header->releases, __ATOMIC_ACQUIRE);
	if (was_full_at == releases + 1)
		return 0;
	for (uint32_t i = 0; i < takt_store.settings.chunk_count; i++) {
		uint32_t none = 0;
		if (!__atomic_load_n(&header->owners[i], __ATOMIC_RELAXED) &&
		    __atomic_compare_exchange_n(&header->owners[i], &none, owner, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
			memset(store_at(region_chunk_at(i)), 0, REGION_CHUNK_SIZE);
			return (region_ref)region_chunk_at(i);
		}
	}
	was_full_at = releases + 1;
	return 0;
}

static uint32_t owner_number(const struct region_thread *thread)
{
	const char *first = store_at(region_chunk_at(0));
	return (uint32_t)(((const char *)thread - first) / REGION_CHUNK_SIZE) + 1;
}

/* ThreadSanitizer cannot see the command hand memory on, and would report races in it. */
extern void thread_sanitizer(void) __asm__("__tsan_init") __attribute__((weak));

/* If this fails, the thread's memory is merely kept until the end. */
static void hold_life(struct region_thread *thread)
{
	pthread_mutexattr_t kind;
	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
	bool is_held = !thread_sanitizer && pthread_mutex_init(&thread->life.mutex, &kind) == 0 &&
		       pthread_mutex_trylock(&thread->life.mutex) == 0;
	pthread_mutexattr_destroy(&kind);
	/* C libraries differ in where they keep the futex, which now holds our id. */
	while (thread->life_word < REGION_LIFE_WORDS &&
	       !(is_held && thread->life.words[thread->life_word] == thread->tid))
		thread->life_word++;
}

struct region_thread *takt_store_attach(void)
{
	region_ref chunk = claim_chunk(REGION_CLAIMED);
	if (!chunk)
		return NULL;
	struct region_thread *thread = store_at(chunk);
	thread->pid = (uint32_t)getpid();
	thread->tid = (uint32_t)syscall(SYS_gettid);
	prctl(PR_GET_NAME, thread->name, 0, 0, 0);
	memcpy(thread->process_name, program_invocation_short_name,
	       strnlen(program_invocation_short_name, REGION_COMM_SIZE - 1));
	thread->free_at = chunk + sizeof(*thread);
	thread->free_end = chunk + REGION_CHUNK_SIZE;
	hold_life(thread);
	uint32_t owner = owner_number(thread);
	__atomic_store_n(&takt_store.header->owners[owner - 1], owner, __ATOMIC_RELEASE);
	return thread;
}

region_ref takt_store_allocate(struct region_thread *thread, size_t size)
{
	size = (size + 7) & ~(size_t)7;
	if (size > thread->free_end - thread->free_at) {
		region_ref chunk = thread->spare_chunks;
		if (chunk)
			thread->spare_chunks = __atomic_exchange_n((region_ref *)store_at(chunk), 0,
								   __ATOMIC_RELAXED);
		else if (!(chunk = claim_chunk(owner_number(thread))))
			return 0;
		thread->free_at = chunk;
		thread->free_end = chunk + REGION_CHUNK_SIZE;
	}
	thread->free_at += size;
	return thread->free_at - size;
}

static region_ref add_cell(struct region_thread *thread, const char *name, size_t length)
{
	size_t size =
		sizeof(struct region_cell) + takt_store.settings.event_count * sizeof(uint64_t);
	region_ref ref = takt_store_allocate(thread, size + length + 1);
	if (!ref)
		return 0;
	struct region_cell *cell = store_at(ref);
	cell->name = ref + size;
	cell->name_size = length;
	memcpy(store_at(cell->name), name, length);
	cell->min_ns = UINT64_MAX;
	cell->next = thread->cells;
	__atomic_store_n(&thread->cells, ref, __ATOMIC_RELEASE); /* for the command to find */
	return ref;
}

region_ref takt_store_find_cell(struct region_thread *thread, const char *name)
{
	size_t length = strnlen(name, REGION_MAX_NAME);
	uint64_t hash = 0;
	for (size_t i = 0; i < length; i++)
		hash = (hash ^ hash >> 32 ^ (uint8_t)name[i]) * 0x9e3779b97f4a7c15U;
	region_ref *place = &thread->trie;
	for (; *place; hash <<= REGION_BRANCH_BITS) {
		struct region_cell *cell = store_at(*place);
		if (strncmp(name, store_at(cell->name), REGION_MAX_NAME) == 0)
			return *place;
		place = &cell->branches[hash >> (64 - REGION_BRANCH_BITS)];
	}
	return *place = add_cell(thread, name, length);
}

struct region_page *takt_store_take_page(struct region_thread *thread)
{
	struct region_header *header = takt_store.header;
	for (int try = 0; try < PAGE_TRIES; try++) {
		uint32_t index =
			__atomic_load_n(&header->next_page, __ATOMIC_RELAXED) % REGION_TRACE_PAGES;
		uint32_t *state = &header->page_states[index];
		if (__atomic_load_n(state, __ATOMIC_RELAXED) == REGION_PAGE_FULL)
			break; /* the command is a whole round behind */
		__atomic_store_n(&header->next_page, index + 1, __ATOMIC_RELAXED);
		uint32_t expected = REGION_PAGE_FREE;
		if (__atomic_compare_exchange_n(state, &expected, REGION_PAGE_FILLING, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
			struct region_page *page =
				store_at(region_page_at(&takt_store.settings, index));
			page->count = 0;
			page->owner = owner_number(thread);
			__atomic_store_n(&thread->page, index + 1, __ATOMIC_RELEASE);
			return page;
		}
	}
	return NULL;
}

/* A write that changes nothing, since others may be using the memory. */
static void touch(size_t from, size_t to)
{
	for (size_t at = from; at < to; at += SMALLEST_PAGE)
		__atomic_fetch_add((volatile uint32_t *)store_at(at), 0, __ATOMIC_RELAXED);
}

void takt_store_reserve(struct region_thread *thread)
{
	if (thread->has_reserve)
		return;
	thread->has_reserve = true;
	/* A quarter of the memory at most, so that many attached threads cannot use it all up. */
	size_t limit = region_chunk_at(takt_store.settings.chunk_count / 4);
	region_ref chunk = 0;
	for (int i = 0; i < RESERVED_CHUNKS && thread->free_at < limit && chunk < limit; i++) {
		if (!(chunk = claim_chunk(owner_number(thread))))
			break;
		*(region_ref *)store_at(chunk) = thread->spare_chunks;
		thread->spare_chunks = chunk;
	}
	touch(0, offsetof(struct region_header, owners));
	touch(region_page_at(&takt_store.settings, 0), region_memory_size(&takt_store.settings));
}
