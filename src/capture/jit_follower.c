#include "capture/jit_follower.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/map.h"
#include "binary/jit_map.h"
#include "binary/process.h"
#include "capture/monotonic.h"
#include "capture/tasks.h"
#include "perfdata/writer_records.h"

enum {
	NS_PER_S = 1000000000,
	LOOK_EVERY_NS = 5000000,
	CHECK_EVERY_NS = 100000000, /* whether a process lives, and for maps that are not there */
	DATE_SLACK_NS = 20000000,   /* files and processes are dated in clock ticks */
	CLOCK_DRIFT = 2000,	    /* NTP bends the monotonic clock by at most one part in this */
	READ_STEP = 1 << 20,	    /* and so the longest line */
	LONGEST_NAME = 4096,
	LARGEST_FUNCTION = 1 << 26,
	MOST_WAITING = 1 << 24,
	TAIL_SIZE = 64,
	PAGE_SAMPLED = MAP_ABSENT - 1,
};

/* A line that waits for a sample in one of its pages. */
struct waiting {
	uint32_t line;
	uint32_t next; /* in the same page, or MAP_ABSENT */
};

struct jit_process {
	uint32_t pid;
	struct process_facts facts;
	bool is_known, is_sampled, has_ended, is_read, is_over;
	uint64_t check_at;
	int tmp, fd;
	struct map pages; /* to the first that waits there, or PAGE_SAMPLED */
	VEC(struct waiting) waiting;
	VEC(struct jit_name) lines; /* one that is in a note has no name */
	struct arena names;

	struct stat status; /* of the map when it was last read */
	uint64_t offset;
	struct buffer tail; /* the bytes before `offset`, which change if the map is rewritten */
	uint64_t since, read_at;
	bool is_snapshot; /* it is written anew each time, as by a JVM */
};

struct wish {
	struct jit_process *process;
	uint64_t page; /* 0 introduces the process */
};

typedef VEC(struct wish) wish_list;

struct jit_follower {
	struct warnings *warnings;
	pthread_t thread;
	bool is_running;
	VEC(struct jit_process *) all;
	int64_t clock_set_at;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	wish_list wishes;
	struct buffer notes;
	int64_t clock_offset;
	bool is_closing;

	/* The thread's. */
	VEC(struct jit_process *) living;
	struct buffer fresh_notes, text;
	bool is_busy; /* some map is open */
};

static int64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static void note_line(struct jit_follower *follower, struct jit_name *line)
{
	struct buffer *out = &follower->fresh_notes;
	if (!line->name)
		return;
	size_t start = put_note_begin(out, NOTE_JIT_NAME);
	put_u32(out, line->pid);
	put_u32(out, line->line);
	put_u64(out, line->since);
	put_u64(out, line->start);
	put_u64(out, line->size);
	put_padded_text(out, line->name);
	put_record_end(out, start);
	line->name = NULL;
}

static void add_line(struct jit_follower *follower, struct jit_process *process, char *text)
{
	struct jit_name line = { process->pid, process->lines.count, process->since };
	if (!jit_map_parse_line(text, &line) || line.size > LARGEST_FUNCTION)
		return;
	((char *)line.name)[strnlen(line.name, LONGEST_NAME)] = '\0';
	uint64_t last = (line.start + line.size - 1) >> PAGE_BITS;
	for (uint64_t page = line.start >> PAGE_BITS; page <= last && line.name; page++) {
		uint32_t first = map_get(&process->pages, page);
		if (first == PAGE_SAMPLED) {
			note_line(follower, &line);
		} else if (process->waiting.count < MOST_WAITING) {
			map_put(&process->pages, page, process->waiting.count);
			VEC_PUSH(&process->waiting, (struct waiting){ line.line, first });
		} else {
			warnings_add(follower->warnings,
				     "the JIT map of process %u is too large to keep all its names",
				     process->pid);
			break;
		}
	}
	if (line.name)
		line.name = arena_strdup(&process->names, line.name);
	VEC_PUSH(&process->lines, line);
}

static void mark_sampled(struct jit_follower *follower, struct jit_process *process, uint64_t page)
{
	if (process->is_over)
		return;
	process->is_sampled = true;
	for (uint32_t at = map_get(&process->pages, page); at < PAGE_SAMPLED;
	     at = process->waiting.items[at].next)
		note_line(follower, &process->lines.items[process->waiting.items[at].line]);
	map_put(&process->pages, page, PAGE_SAMPLED);
}

static bool is_believable(struct jit_follower *follower, const struct jit_process *process,
			  const struct stat *status)
{
	/* An earlier process with the same id may have left it. */
	if (!S_ISREG(status->st_mode) ||
	    nanoseconds(status->st_mtim) < process->facts.started_ns - DATE_SLACK_NS)
		return false;
	if (jit_map_trusts(status->st_uid, process->facts.user))
		return true;
	warnings_add(follower->warnings,
		     "the JIT map of process %u is not kept: it belongs to another user",
		     process->pid);
	return false;
}

/* Opens the map if it is new or was replaced. One that was deleted stays open. */
static void open_map(struct jit_follower *follower, struct jit_process *process)
{
	AUTO_FREE char *name = xasprintf("perf-%u.map", process->facts.inner_pid);
	struct stat status;
	if (fstatat(process->tmp, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	    (process->fd >= 0 && status.st_ino == process->status.st_ino) ||
	    !is_believable(follower, process, &status))
		return;
	int fd = openat(process->tmp, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd >= 0 && fstat(fd, &status) == 0 && is_believable(follower, process, &status)) {
		close_descriptor_at(&process->fd);
		process->fd = fd;
		process->status = (struct stat){ .st_ino = status.st_ino };
	} else {
		close_descriptor_at(&fd);
	}
}

static bool was_rewritten(const struct jit_process *process)
{
	char bytes[TAIL_SIZE];
	size_t size = process->tail.size;
	return size &&
	       (file_read_at(process->fd, bytes, size, process->offset - size) != (ssize_t)size ||
		memcmp(bytes, process->tail.data, size) != 0);
}

/* Takes whole lines only, unless no more can come. False if there were none. */
static bool read_lines(struct jit_follower *follower, struct jit_process *process, bool is_last)
{
	follower->text.size = 0;
	char *text = buffer_reserve(&follower->text, READ_STEP + 1);
	ssize_t size = file_read_at(process->fd, text, READ_STEP, process->offset);
	if (!is_last || size == READ_STEP)
		while (size > 0 && text[size - 1] != '\n' && text[size - 1] != '\r')
			size--;
	if (size <= 0 || process->offset > JIT_MAP_SIZE_MAX)
		return false;
	text[size] = '\0';
	process->tail.size = 0;
	buffer_add(&process->tail, text + size - MIN(size, TAIL_SIZE), MIN(size, TAIL_SIZE));
	char *rest = process->offset ? text : lines_start(text);
	process->offset += size;
	for (char *line; (line = lines_next(&rest));)
		add_line(follower, process, line);
	return true;
}

static void read_map(struct jit_follower *follower, struct jit_process *process, uint64_t now,
		     bool is_last)
{
	struct stat status;
	open_map(follower, process);
	if (process->fd < 0 || fstat(process->fd, &status) != 0)
		return;
	if (is_last || status.st_size != process->status.st_size ||
	    nanoseconds(status.st_mtim) != nanoseconds(process->status.st_mtim)) {
		process->status = status;
		/* A snapshot is the best guess for all the time since the one before it. */
		if (was_rewritten(process)) {
			process->is_snapshot = true;
			process->since = process->read_at;
			process->offset = process->tail.size = 0;
		}
		while (read_lines(follower, process, is_last))
			process->read_at = now;
	}
	/* Code runs only after its line is written, so what comes next cannot have run yet. */
	if (!process->is_snapshot && process->offset)
		process->since = MAX(process->since, now);
}

/* Its /tmp is held open, because a container's goes with its last process. */
static bool is_alive(struct jit_process *process)
{
	if (process->is_known && (process->fd >= 0 || !process->is_sampled))
		return !process_is_gone((pid_t)process->pid);
	struct process_facts facts;
	if (!process_read_facts(process->pid, &facts))
		return false;
	process->facts = facts;
	process->is_known = true;
	int tmp = process_open_tmp(process->pid);
	if (tmp >= 0) {
		close_descriptor_at(&process->tmp);
		process->tmp = tmp;
	}
	return true;
}

static void end_process(struct jit_process *process)
{
	close_descriptor_at(&process->tmp);
	close_descriptor_at(&process->fd);
	map_free(&process->pages);
	VEC_FREE(&process->waiting);
	VEC_FREE(&process->lines);
	arena_free(&process->names);
	buffer_free(&process->tail);
	process->is_over = true;
}

static void look(struct jit_follower *follower, uint64_t now, bool is_last)
{
	size_t kept = 0;
	follower->is_busy = false;
	VEC_FOR_EACH(each, &follower->living) {
		struct jit_process *process = *each;
		bool is_due = is_last || (int64_t)(now - process->check_at) >= 0;
		bool has_ended = process->has_ended;
		if (!has_ended && (is_due || !process->is_known)) {
			process->has_ended = !is_alive(process);
			process->check_at = now + (process->has_ended ? NS_PER_S : CHECK_EVERY_NS);
		}
		if (process->is_sampled && !process->is_read)
			read_map(follower, process, now, is_last || process->has_ended);
		/* What comes after its end is another's. Its last samples are yet to arrive. */
		process->is_read = process->is_sampled && process->has_ended;
		follower->is_busy |= process->fd >= 0;
		if (has_ended && is_due)
			end_process(process);
		else
			follower->living.items[kept++] = process;
	}
	follower->living.count = kept;
}

static void *follow(void *argument)
{
	struct jit_follower *follower = argument;
	for (bool is_last = false; !is_last;) {
		pthread_mutex_lock(&follower->lock);
		int64_t until = (int64_t)monotonic_ns() +
				(follower->is_busy ? LOOK_EVERY_NS : CHECK_EVERY_NS);
		if (!follower->wishes.count && !follower->is_closing)
			pthread_cond_clockwait(
				&follower->changed, &follower->lock, CLOCK_MONOTONIC,
				&(struct timespec){ until / NS_PER_S, until % NS_PER_S });
		wish_list wishes = follower->wishes;
		follower->wishes = (wish_list){ 0 };
		is_last = follower->is_closing;
		uint64_t now = monotonic_ns() + follower->clock_offset;
		pthread_mutex_unlock(&follower->lock);

		VEC_FOR_EACH(wish, &wishes) {
			if (wish->page)
				mark_sampled(follower, wish->process, wish->page);
			else
				VEC_PUSH(&follower->living, wish->process);
		}
		VEC_FREE(&wishes);
		look(follower, now, is_last);

		pthread_mutex_lock(&follower->lock);
		buffer_add(&follower->notes, follower->fresh_notes.data,
			   follower->fresh_notes.size);
		pthread_mutex_unlock(&follower->lock);
		follower->fresh_notes.size = 0;
	}
	return NULL;
}

struct jit_follower *jit_follower_new(struct warnings *warnings)
{
	struct jit_follower *follower = xcalloc(1, sizeof(*follower));
	follower->warnings = warnings;
	follower->clock_offset = -(int64_t)monotonic_ns();
	return follower;
}

void jit_follower_want(struct jit_follower *follower, struct jit_process *process, uint64_t page)
{
	pthread_mutex_lock(&follower->lock);
	VEC_PUSH(&follower->wishes, (struct wish){ process, page });
	pthread_cond_signal(&follower->changed);
	pthread_mutex_unlock(&follower->lock);
}

struct jit_process *jit_follower_add(struct jit_follower *follower, uint32_t pid, uint64_t time)
{
	struct jit_process *process = xcalloc(1, sizeof(*process));
	*process = (struct jit_process){ pid, .tmp = -1, .fd = -1, .since = time };
	VEC_PUSH(&follower->all, process);
	jit_follower_want(follower, process, 0);
	if (!follower->is_running)
		follower->is_running = !pthread_create(&follower->thread, NULL, follow, follower);
	return process;
}

/* A record is always older than now, so the largest difference seen lately is the truest. */
void jit_follower_set_clock(struct jit_follower *follower, uint64_t time)
{
	int64_t now = (int64_t)monotonic_ns();
	pthread_mutex_lock(&follower->lock);
	int64_t aged = follower->clock_offset - (now - follower->clock_set_at) / CLOCK_DRIFT;
	follower->clock_offset = MAX(aged, (int64_t)time - now);
	pthread_mutex_unlock(&follower->lock);
	follower->clock_set_at = now;
}

void jit_follower_take_notes(struct jit_follower *follower, struct buffer *out)
{
	pthread_mutex_lock(&follower->lock);
	buffer_add(out, follower->notes.data, follower->notes.size);
	follower->notes.size = 0;
	pthread_mutex_unlock(&follower->lock);
}

void jit_follower_finish(struct jit_follower *follower)
{
	pthread_mutex_lock(&follower->lock);
	follower->is_closing = true;
	pthread_cond_signal(&follower->changed);
	pthread_mutex_unlock(&follower->lock);
	if (follower->is_running)
		pthread_join(follower->thread, NULL);
	follower->is_running = false;
}

void jit_follower_free(struct jit_follower *follower)
{
	jit_follower_finish(follower);
	VEC_FOR_EACH(process, &follower->all) {
		end_process(*process);
		free(*process);
	}
	VEC_FREE(&follower->all);
	VEC_FREE(&follower->living);
	VEC_FREE(&follower->wishes);
	buffer_free(&follower->notes);
	buffer_free(&follower->fresh_notes);
	buffer_free(&follower->text);
	free(follower);
}
