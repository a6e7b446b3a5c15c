/*
 * repeat_recording FILE COPIES: prints a recording that holds FILE's records so many times, each
 * time later and with other process ids. Its events must sample the address, thread and time.
 */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
	PID_STEP = 1 << 22
};

static const uint64_t time_step_ns = 100000000000;

struct header {
	uint64_t magic, size, attr_size, attrs[2], data_offset, data_size, types[2], features[4];
};

static void shift_ids(uint64_t *pair)
{
	if ((int32_t)*pair > 0)
		*pair += PID_STEP + ((uint64_t)PID_STEP << 32);
}

static void shift_record(uint64_t *words, uint64_t fields)
{
	struct perf_event_header header;
	memcpy(&header, words, sizeof(header));
	if (header.type >= PERF_RECORD_MAX)
		return;
	uint64_t after_time =
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	uint64_t *ids =
		header.type == PERF_RECORD_SAMPLE
			? words + 2 + !!(fields & PERF_SAMPLE_IDENTIFIER)
			: words + header.size / 8 - 2 - __builtin_popcountll(fields & after_time);
	shift_ids(ids);
	ids[1] += time_step_ns;
	int is_edge = header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT;
	if (is_edge || header.type == PERF_RECORD_COMM || header.type == PERF_RECORD_MMAP ||
	    header.type == PERF_RECORD_MMAP2)
		shift_ids(words + 1);
	if (is_edge) {
		shift_ids(words + 2);
		words[3] += time_step_ns;
	}
}

int main(int argc, char **argv)
{
	struct stat status;
	if (argc != 3 || !freopen(argv[1], "r", stdin) || fstat(fileno(stdin), &status) != 0)
		return 2;
	char *file =
		mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fileno(stdin), 0);
	if (file == MAP_FAILED)
		return 1;
	struct header *header = (struct header *)file;
	uint64_t fields = ((struct perf_event_attr *)(file + header->attrs[0]))->sample_type;
	uint64_t copies = strtoull(argv[2], NULL, 10);
	uint64_t size = header->data_size;
	char *data = file + header->data_offset;
	header->data_size *= copies;
	memset(header->features, 0, sizeof(header->features));
	fwrite(file, 1, header->data_offset, stdout);
	while (copies--) {
		fwrite(data, 1, size, stdout);
		for (char *at = data; at < data + size;
		     at += ((struct perf_event_header *)at)->size)
			shift_record((uint64_t *)at, fields);
	}
	return fflush(stdout) != 0 || ferror(stdout);
}
