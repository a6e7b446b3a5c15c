#include "capture/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>

#include "base/file.h"
#include "binary/binary.h"
#include "binary/keep.h"
#include "binary/process.h"
#include "perfdata/writer_records.h"

enum {
	SPARE_DESCRIPTORS = 16 /* for the output, the cache and the file being copied */
};

struct job {
	struct kept_file *file;
	bool keep; /* or only hold */
};

/* A thread that does jobs in order. */
struct lane {
	struct keeper *keeper;
	void (*work)(struct keeper *keeper, struct job job);
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	VEC(struct job) jobs;
	bool is_running, is_closing;
};

typedef VEC(struct kept_file *) file_list;

struct keeper {
	struct warnings *warnings;
	time_t began;
	struct lane opening, copying;
	pthread_mutex_t held_lock; /* for the next two, and for closing a held file */
	file_list held;
	size_t unopened;
	pthread_cond_t was_opened;
	size_t most_held;
	file_list identified; /* the copying lane's, like the next */
	int last_failure;
	pthread_mutex_t notes_lock;
	struct buffer notes;
	struct jit_follower *jit;
};

static void *run_lane(void *argument)
{
	struct lane *lane = argument;
	pthread_mutex_lock(&lane->lock);
	for (size_t next = 0; next < lane->jobs.count || !lane->is_closing;) {
		if (next == lane->jobs.count) {
			next = lane->jobs.count = 0;
			pthread_cond_wait(&lane->changed, &lane->lock);
			continue;
		}
		struct job job = lane->jobs.items[next++];
		pthread_mutex_unlock(&lane->lock);
		lane->work(lane->keeper, job);
		pthread_mutex_lock(&lane->lock);
	}
	pthread_mutex_unlock(&lane->lock);
	return NULL;
}

static void lane_add(struct lane *lane, struct job job)
{
	pthread_mutex_lock(&lane->lock);
	VEC_PUSH(&lane->jobs, job);
	pthread_cond_signal(&lane->changed);
	pthread_mutex_unlock(&lane->lock);
	if (!lane->is_running)
		lane->is_running = pthread_create(&lane->thread, NULL, run_lane, lane) == 0;
}

static void lane_finish(struct lane *lane)
{
	pthread_mutex_lock(&lane->lock);
	lane->is_closing = true;
	pthread_cond_signal(&lane->changed);
	pthread_mutex_unlock(&lane->lock);
	if (lane->is_running)
		pthread_join(lane->thread, NULL);
	else
		run_lane(lane); /* no thread was to be had */
	lane->is_running = false;
	VEC_FREE(&lane->jobs);
}

static bool open_if_same(struct kept_file *file, const char *path, time_t or_unchanged_since)
{
	struct stat status;
	struct build_id id;
	file->fd = file_open_regular(path, &status);
	if (file->fd < 0)
		return false;
	file->modified_when_opened = status.st_mtim;
	if (file->id.size ? identify_file(file->fd, &id) && build_id_equal(&id, &file->id)
			  : (status.st_ino == file->inode &&
			     may_be_on_device(file->fd, file->major, file->minor)) ||
				    status.st_ctime < or_unchanged_since)
		return true;
	close_descriptor_at(&file->fd);
	return false;
}

static bool open_mapped(const struct keeper *keeper, struct kept_file *file)
{
	AUTO_FREE char *in_its_root = xasprintf("/proc/%u/root%s", file->pid, file->path);
	AUTO_FREE char *program = xasprintf("/proc/%u/exe", file->pid);
	AUTO_FREE char *mapping = xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, file->pid,
					    file->start, file->end);
	/* A process that is gone already most likely shared its container with its parent. */
	AUTO_FREE char *in_parents_root = xasprintf("/proc/%u/root%s", file->parent, file->path);
	/* The last is for overlayfs on older kernels, where even the inode numbers differ. */
	bool is_open = open_if_same(file, in_its_root, 0) || open_if_same(file, file->path, 0) ||
		       open_if_same(file, mapping, 0) || open_if_same(file, program, 0) ||
		       open_if_same(file, in_parents_root, 0) ||
		       open_if_same(file, in_its_root, keeper->began);
	if (!is_open)
		return false;
	/* Now, because a container's files go with its last process. */
	uint32_t witness = process_has_own_files(file->pid) ? file->pid : file->parent;
	file->debug_fd = open_debug_file_in_process(witness, file->fd, file->path);
	return true;
}

static void do_opening(struct keeper *keeper, struct job job)
{
	if (job.keep) {
		lane_add(&keeper->copying, job);
		return;
	}
	bool is_open = job.file->kind == MAPPED_FILE && keeper->held.count < keeper->most_held &&
		       open_mapped(keeper, job.file);
	pthread_mutex_lock(&keeper->held_lock);
	if (is_open)
		VEC_PUSH(&keeper->held, job.file);
	keeper->unopened--;
	pthread_cond_broadcast(&keeper->was_opened);
	pthread_mutex_unlock(&keeper->held_lock);
}

int keeper_lend(void *context, const struct binary_ref *ref)
{
	struct keeper *keeper = context;
	const struct timespec deadline = { time(NULL) + 2 };
	int fd = -1;
	pthread_mutex_lock(&keeper->held_lock);
	while (keeper->unopened &&
	       pthread_cond_timedwait(&keeper->was_opened, &keeper->held_lock, &deadline) == 0)
		continue;
	for (size_t i = keeper->held.count; i-- && fd < 0;) {
		const struct kept_file *file = keeper->held.items[i];
		if (file->fd >= 0 && file->inode == ref->inode && !strcmp(file->path, ref->path) &&
		    (file->inode || build_id_equal(&file->id, &ref->id)))
			fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	}
	pthread_mutex_unlock(&keeper->held_lock);
	return fd;
}

static void note_file_id(struct keeper *keeper, const struct kept_file *file)
{
	struct buffer *out = &keeper->notes;
	pthread_mutex_lock(&keeper->notes_lock);
	size_t start = put_note_begin(out, NOTE_FILE_ID);
	put_u32(out, file->major);
	put_u32(out, file->minor);
	put_u64(out, file->inode);
	put_u64(out, file->time);
	buffer_add_char(out, (char)file->id.is_content_hash);
	buffer_add_char(out, (char)file->id.size);
	buffer_add(out, file->id.bytes, BUILD_ID_MAX);
	buffer_add(out, file->path, strlen(file->path) + 1);
	put_record_end(out, start);
	pthread_mutex_unlock(&keeper->notes_lock);
}

static bool is_unchanged(const struct kept_file *file)
{
	struct stat status;
	return fstat(file->fd, &status) == 0 &&
	       status.st_mtim.tv_sec == file->modified_when_opened.tv_sec &&
	       status.st_mtim.tv_nsec == file->modified_when_opened.tv_nsec;
}

static struct error *copy_file(struct keeper *keeper, struct kept_file *file)
{
	errno = 0;
	bool is_there = (file->fd >= 0 || open_mapped(keeper, file)) && is_unchanged(file);
	if (!is_there && errno == EMFILE)
		return error_errno("cannot open %s", file->path);
	if (!file->id.size) {
		if (is_there && !identify_file(file->fd, &file->id))
			return NULL; /* generated code, and no ELF file */
		/* An id that no file has, so that a successor at its path never lends it names. */
		if (!is_there)
			file->id =
				(struct build_id){ .size = BUILD_ID_MAX, .is_content_hash = true };
		note_file_id(keeper, file);
	}
	VEC_PUSH(&keeper->identified, file);
	if (is_there)
		return keep_file(file->fd, file->debug_fd, file->path, &file->id);
	/* These are never files that could have been kept. */
	if (strncmp(file->path, "/memfd:", 7) == 0 || strncmp(file->path, "/dev/zero", 9) == 0)
		return NULL;
	return error_new("%s was deleted, replaced or out of reach", file->path);
}

static struct error *copy_kernel_symbols(struct keeper *keeper)
{
	AUTO_FREE char *key = NULL;
	TRY(keep_kernel_symbols(&key));
	if (!key)
		return NULL;
	pthread_mutex_lock(&keeper->notes_lock);
	size_t start = put_note_begin(&keeper->notes, NOTE_KERNEL_SYMBOLS);
	put_padded_text(&keeper->notes, key);
	put_record_end(&keeper->notes, start);
	pthread_mutex_unlock(&keeper->notes_lock);
	return NULL;
}

static void close_file(struct kept_file *file)
{
	close_descriptor_at(&file->fd);
	close_descriptor_at(&file->debug_fd);
}

static void do_copying(struct keeper *keeper, struct job job)
{
	struct error *error = job.file->kind == MAPPED_KERNEL ? copy_kernel_symbols(keeper)
			      : job.file->kind == MAPPED_VDSO ? keep_running_vdso()
							      : copy_file(keeper, job.file);
	/* An unusable or full cache fails every file in the same way. */
	if (error && error->code && error->code == keeper->last_failure)
		warnings_add(keeper->warnings,
			     "no copy was kept of other files, for the same reason");
	else if (error)
		warnings_add(keeper->warnings, "no copy was kept for symbols: %s", error->message);
	if (error && error->code)
		keeper->last_failure = error->code;
	error_free(error);
	pthread_mutex_lock(&keeper->held_lock);
	close_file(job.file);
	pthread_mutex_unlock(&keeper->held_lock);
}

struct keeper *keeper_new(size_t busy_descriptors, struct warnings *warnings)
{
	struct keeper *keeper = xcalloc(1, sizeof(*keeper));
	struct rlimit descriptors = { 0 };
	getrlimit(RLIMIT_NOFILE, &descriptors);
	rlim_t needed = busy_descriptors + SPARE_DESCRIPTORS;
	keeper->most_held = descriptors.rlim_cur > needed ? (descriptors.rlim_cur - needed) / 3 : 0;
	keeper->warnings = warnings;
	keeper->jit = jit_follower_new(warnings);
	keeper->began = time(NULL);
	keeper->opening = (struct lane){ keeper, do_opening };
	keeper->copying = (struct lane){ keeper, do_copying };
	return keeper;
}

void keeper_hold(struct keeper *keeper, struct kept_file *file)
{
	file->fd = file->debug_fd = -1;
	pthread_mutex_lock(&keeper->held_lock);
	keeper->unopened++;
	pthread_mutex_unlock(&keeper->held_lock);
	lane_add(&keeper->opening, (struct job){ file, false });
}

void keeper_keep(struct keeper *keeper, struct kept_file *file)
{
	lane_add(&keeper->opening, (struct job){ file, true });
}

struct jit_follower *keeper_jit_follower(struct keeper *keeper)
{
	return keeper->jit;
}

void keeper_take_notes(struct keeper *keeper, struct buffer *out)
{
	jit_follower_take_notes(keeper->jit, out);
	pthread_mutex_lock(&keeper->notes_lock);
	buffer_add(out, keeper->notes.data, keeper->notes.size);
	keeper->notes.size = 0;
	pthread_mutex_unlock(&keeper->notes_lock);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp((*(struct kept_file *const *)a)->path, (*(struct kept_file *const *)b)->path);
}

void keeper_finish(struct keeper *keeper, struct buffer *build_ids)
{
	jit_follower_finish(keeper->jit);
	lane_finish(&keeper->opening);
	lane_finish(&keeper->copying);
	VEC_SORT(&keeper->identified, compare_paths);
	struct kept_file **files = keeper->identified.items;
	for (size_t first = 0, end = 1; first < keeper->identified.count; first = end++) {
		const struct kept_file *file = files[first];
		bool is_single = !file->id.is_content_hash;
		for (; end < keeper->identified.count && !strcmp(file->path, files[end]->path);
		     end++)
			is_single &= build_id_equal(&file->id, &files[end]->id);
		if (is_single)
			put_build_id_record(build_ids, file->path, &file->id, false);
	}
	keep_within_cap();
}

void keeper_free(struct keeper *keeper)
{
	lane_finish(&keeper->opening);
	lane_finish(&keeper->copying);
	VEC_FOR_EACH(file, &keeper->held)
		close_file(*file);
	jit_follower_free(keeper->jit);
	VEC_FREE(&keeper->held);
	VEC_FREE(&keeper->identified);
	buffer_free(&keeper->notes);
	free(keeper);
}
