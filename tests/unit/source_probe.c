/*
 * source_probe FILE [demangle | kallsyms PATH]
 *
 * For each hexadecimal offset on standard input, prints a line of tab-separated fields: the MD5 of
 * the source, FILE:LINE, then each inlined function and its call site, from the inside out.
 * test_source.py compares them with what other tools say.
 */
#include <stdio.h>

#include "base/buffer.h"
#include "base/parallel.h"
#include "binary/source.h"

struct probe {
	struct binary *binary;
	VEC(uint64_t) offsets;
	struct buffer lines[MAX_WORKERS];
};

static struct error *describe(void *context, unsigned worker, size_t job)
{
	struct probe *probe = context;
	struct binary *binary = probe->binary;
	struct buffer *out = &probe->lines[worker];
	uint64_t offset = probe->offsets.items[job];
	struct source_line line = { "??" };
	binary_find_line(binary, offset, &line);
	struct source_stamp stamp = binary_source_stamp(binary, line.file);
	for (size_t i = 0; stamp.has_md5 && i < SOURCE_MD5_SIZE; i++)
		buffer_add_hex(out, stamp.md5[i], 2, '0');
	buffer_format(out, "\t%s:%u", line.file, line.line);
	for (const struct inline_call *call = binary_find_inline(binary, offset); call;
	     call = inline_call_outer(call)) {
		line = inline_call_site(binary, call);
		buffer_format(out, "\t%s\t%s:%u", inline_call_name(binary, call), line.file,
			      line.line);
	}
	return NULL;
}

static struct error *print(void *context, unsigned worker, UNUSED size_t job)
{
	struct buffer *line = &((struct probe *)context)->lines[worker];
	puts(buffer_string(line));
	line->size = 0;
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	struct warnings warnings = { 0 };
	bool is_kernel = argc > 3;
	struct binary_set *set =
		binary_set_new(&(struct binary_options){ .symfs = "/",
							 .keep_mangled = argc != 3,
							 .vmlinux = argv[1],
							 .kallsyms = is_kernel ? argv[3] : NULL,
							 .warnings = &warnings });
	struct binary_ref ref = { is_kernel ? BINARY_KERNEL : BINARY_FILE, argv[1] };
	struct probe probe = { binary_set_add(set, &ref) };
	for (char text[32]; fgets(text, sizeof(text), stdin);)
		VEC_PUSH(&probe.offsets, strtoull(text, NULL, 16));
	error_free(parallel_run(probe.offsets.count, describe, print, &probe));
	for (const char *message; (message = warnings_take(&warnings));)
		fprintf(stderr, "%s\n", message);
	for (size_t i = 0; i < MAX_WORKERS; i++)
		buffer_free(&probe.lines[i]);
	free(probe.offsets.items);
	binary_set_free(set);
	warnings_free(&warnings);
	return 0;
}
