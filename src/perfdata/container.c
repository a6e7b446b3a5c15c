/* The forms that a recording comes in: a file, a pipe, or a folder of files. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "perfdata/loader.h"

enum {
	MAX_SECTION = 256 << 20,
	OLD_EVENT_NAME_SIZE = 64
};

struct source {
	int fd;
	uint64_t size;
};

/* Reads a section into `storage`. The cursor has overrun if the file does not hold it. */
static struct cursor read_section(struct source source, struct file_section section,
				  struct buffer *storage)
{
	struct cursor in = cursor_over(NULL, 0);
	in.overran = section.size > MAX_SECTION || section.offset > source.size ||
		     section.size > source.size - section.offset;
	if (in.overran)
		return in;
	char *bytes = buffer_reserve(storage, section.size);
	in.overran = file_read_at(source.fd, bytes, section.size, section.offset) !=
		     (ssize_t)section.size;
	return in.overran ? in : cursor_over(bytes, section.size);
}

static struct file_section take_section(struct cursor *in)
{
	struct file_section section;
	section.offset = cursor_u64(in);
	section.size = cursor_u64(in);
	return section;
}

static struct error *load_attrs(struct loader *loader, struct source source,
				const struct file_header *header)
{
	AUTO(buffer_free) struct buffer attr_storage = { 0 };
	AUTO(buffer_free) struct buffer id_storage = { 0 };
	struct cursor in = read_section(source, header->attrs, &attr_storage);
	uint64_t id_bytes = 0;
	bool damaged = in.overran || header->attr_size < sizeof(struct file_section);
	while (!damaged && cursor_left(&in)) {
		struct cursor attr =
			cursor_split(&in, header->attr_size - sizeof(struct file_section));
		struct cursor ids = read_section(source, take_section(&in), &id_storage);
		id_bytes += cursor_left(&ids);
		damaged = in.overran || ids.overran || id_bytes > source.size;
		if (!damaged)
			TRY(load_event(loader, attr, ids));
	}
	if (damaged)
		return error_new("its list of events is cut off or damaged, and no sample can be "
				 "read without it");

	in = read_section(source, header->event_types, &attr_storage);
	for (int left = MAX_EVENTS; left && cursor_left(&in); left--) {
		uint64_t config = cursor_u64(&in);
		name_tracepoint(loader, config, cursor_split(&in, OLD_EVENT_NAME_SIZE));
	}
	return NULL;
}

static void load_features(struct loader *loader, struct source source,
			  const struct file_header *header)
{
	AUTO(buffer_free) struct buffer storage = { 0 };
	struct file_section entry = { header->data.offset + header->data.size, sizeof(entry) };
	for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
		if (!(header->features[feature / 64] >> (feature % 64) & 1))
			continue;
		struct cursor in = read_section(source, entry, &storage);
		struct file_section section = take_section(&in);
		entry.offset += sizeof(entry);
		bool whole = !in.overran && section.offset <= source.size &&
			     section.size <= source.size - section.offset;
		if (whole && feature_is_wanted(feature)) {
			in = read_section(source, section, &storage);
			whole = !in.overran && load_feature(loader, feature, in);
		}
		if (!whole)
			loader_mark_incomplete(
				loader, "is cut off or damaged after its samples. They were all "
					"read, but build ids or event names may be missing.");
	}
}

/* Before its records, takt leaves a copy of the feature sections, which a cut at the end spares. */
static struct error *load_preamble(struct loader *loader, struct source source,
				   const struct file_header *header)
{
	uint64_t start = header->attrs.offset + header->attrs.size;
	struct perf_event_header first;
	if (start >= header->data.offset ||
	    file_read_at(source.fd, &first, sizeof(first), start) != sizeof(first) ||
	    first.type != RECORD_FEATURE)
		return NULL;
	return scan_records(loader, source.fd, start, header->data.offset);
}

static struct error *load_file_form(struct loader *loader, struct source source,
				    const struct file_header *header)
{
	TRY(load_attrs(loader, source, header));
	uint64_t start = header->data.offset;
	if (start > source.size)
		return error_new("it is cut off before its first record");
	uint64_t end = source.size;
	bool has_features = header->features[0] || header->features[1] || header->features[2] ||
			    header->features[3];
	if (!header->data.size) {
		loader_mark_incomplete(loader, "was never finished: its recorder was killed, or "
					       "still runs. All that it holds was read.");
	} else if (header->data.size > source.size - start) {
		loader_mark_incomplete(loader,
				       "is cut off: it has %" PRIu64 " of its %" PRIu64
				       " bytes of records. All that it holds was read.",
				       source.size - start, header->data.size);
	} else if (has_features) {
		end = start + header->data.size;
		load_features(loader, source, header);
	}
	if (!loader->recording->totals.complete)
		TRY(load_preamble(loader, source, header));
	return scan_records(loader, source.fd, start, end);
}

static struct error *check_magic(const char *magic, size_t size)
{
	if (!size)
		return error_hint(error_new("it is empty"),
				  "Make a recording with: takt record -- PROGRAM");
	if (size >= 8 && memcmp(magic, "2ELIFREP", 8) == 0)
		return error_hint(error_new("it was recorded on a big-endian machine, and takt "
					    "reads only its own byte order"),
				  "Read it with perf.");
	if (size >= 8 && memcmp(magic, "PERFFILE", 8) == 0)
		return error_hint(error_new("it has the format of Linux 3.1 or older"),
				  "Read it with perf.");
	if (size >= 4 &&
	    (memcmp(magic, "\x1f\x8b", 2) == 0 || memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0 ||
	     memcmp(magic,
		    "\xfd"
		    "7zX",
		    4) == 0))
		return error_hint(
			error_new("it is a gzip, zstd or xz archive"),
			"Unpack it first, or pipe it in, as in: zcat FILE | takt report -i -");
	if (memcmp(magic, PERFDATA_MAGIC, MIN(size, 8)) != 0)
		return error_hint(error_new("it is not a perf.data file: it does not start "
					    "with " PERFDATA_MAGIC),
				  "Make a recording with: takt record -- PROGRAM");
	return NULL;
}

static struct error *load_source(struct loader *loader, struct source source)
{
	struct file_header header = { 0 };
	ssize_t got = file_read_at(source.fd, &header, sizeof(header), 0);
	if (got < 0)
		return error_errno("reading failed");
	TRY(check_magic(header.magic, got));
	progress_begin(loader->recording->progress, "reading", source.size);
	if (got >= PIPE_HEADER_SIZE && header.size == PIPE_HEADER_SIZE) {
		loader->recording->header.is_pipe_form = true;
		return scan_records(loader, source.fd, PIPE_HEADER_SIZE, source.size);
	}
	if ((size_t)got < sizeof(header) || header.size < sizeof(header))
		return error_new("its header is cut off or damaged");
	return load_file_form(loader, source, &header);
}

static struct error *load_pipe(struct loader *loader, int fd)
{
	struct recording *recording = loader->recording;
	if (isatty(fd))
		return error_hint(error_new("it is a terminal"),
				  "Pipe a recording in, or name its file.");
	/* Look at the start first, so that an endless stream of something else is refused. */
	char magic[8];
	size_t size = 0;
	for (ssize_t got = 1; got && size < sizeof(magic); size += got) {
		got = TEMP_FAILURE_RETRY(read(fd, magic + size, sizeof(magic) - size));
		if (got < 0)
			return error_errno("reading failed");
	}
	TRY(check_magic(magic, size));

	struct spool spool = { 0 };
	TRY(spool_open(&spool));
	VEC_PUSH(&recording->index->descriptors, spool.fd);
	TRY(spool_add(&spool, magic, size));
	progress_begin(recording->progress, "receiving", 0);
	TRY(spool_drain(&spool, fd, recording->progress));
	return load_source(loader, (struct source){ spool.fd, spool.size });
}

/* Opens "data", or "data.N" when `number` is not negative. */
static struct error *open_member(struct loader *loader, const char *folder, int number,
				 struct source *out)
{
	AUTO_FREE char *path =
		number < 0 ? xasprintf("%s/data", folder) : xasprintf("%s/data.%d", folder, number);
	struct stat status;
	int fd = file_open_regular(path, &status);
	if (fd < 0)
		return error_errno("cannot open %s", path);
	VEC_PUSH(&loader->recording->index->descriptors, fd);
	*out = (struct source){ fd, status.st_size };
	if (number < 0)
		loader->recording->header.written_at = status.st_mtime;
	return NULL;
}

/* `perf record --threads` writes the header to "data", and each thread's records to "data.N". */
static struct error *load_folder(struct loader *loader, const char *path)
{
	struct source source = { 0 };
	TRY(error_hint(open_member(loader, path, -1, &source),
		       "Only a folder made by 'perf record --threads' is a recording."));
	loader->recording->header.is_directory = true;
	TRY(load_source(loader, source));
	for (int number = 0;; number++) {
		struct error *error = open_member(loader, path, number, &source);
		if (error && error->code == ENOENT) {
			error_free(error);
			return NULL;
		}
		TRY(error);
		progress_begin(loader->recording->progress, "reading", source.size);
		TRY(scan_records(loader, source.fd, 0, source.size));
	}
}

struct error *load_container(struct loader *loader, const char *path)
{
	bool is_stdin = strcmp(path, "-") == 0;
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0) {
		const char *hint = errno == EACCES ? "Recordings are private to whoever made them. "
						     "Use sudo, or have the owner run chown."
						   : "Name another recording, or make one "
						     "with: takt record -- PROGRAM";
		char scratch[128];
		return error_hint(error_new("%s", strerror_r(errno, scratch, sizeof(scratch))),
				  "%s", hint);
	}
	VEC_PUSH(&loader->recording->index->descriptors, fd);
	struct stat status;
	if (fstat(fd, &status) != 0)
		return error_errno("reading failed");
	loader->recording->header.owner = status.st_uid;
	if (S_ISDIR(status.st_mode))
		return load_folder(loader, path);
	if (!S_ISREG(status.st_mode))
		return load_pipe(loader, fd);
	loader->recording->header.written_at = status.st_mtime;
	return load_source(loader, (struct source){ fd, status.st_size });
}
