#include "cli/input.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	/* With fewer, a debug file that cannot be opened would pass for one that is absent. */
	FEWEST_DESCRIPTORS = 16
};

#define INPUT(field) offsetof(struct input_options, field)
#define FILTER(field) offsetof(struct sample_filter, field)

const struct flag input_flags[] = {
	{ 'i', "input", "FILE", flag_set_text, INPUT(path),
	  "The recording, or - for standard input. Default: perf.data" },
	{ 0, "symfs", "DIR", flag_set_text, INPUT(symbols.symfs),
	  "Look for binaries below DIR instead of /" },
	{ 'k', "vmlinux", "FILE", flag_set_text, INPUT(symbols.vmlinux),
	  "Take kernel symbols from this image" },
	{ 0, "kallsyms", "FILE", flag_set_text, INPUT(symbols.kallsyms),
	  "Take kernel symbols from this copy of /proc/kallsyms" },
	{ 0, "no-demangle", NULL, flag_set_true, INPUT(symbols.keep_mangled),
	  "Show C++ and Rust names as the linker sees them" },
	{ 0, "demangle", NULL, flag_set_false, INPUT(symbols.keep_mangled) },
	{ 'f', "force", NULL, flag_ignore },
	{ 0 },
};

const struct flag filter_flags[] = {
	{ 'c', "comms", "NAMES", flag_add_names, FILTER(comms), "Only threads with these names" },
	{ 0, "pid", "IDS", flag_add_ids, FILTER(pids), "Only these processes" },
	{ 0, "tid", "IDS", flag_add_ids, FILTER(tids), "Only these threads" },
	{ 'C', "cpu", "CPUS", flag_add_ids, FILTER(cpus), "Only these CPUs, such as 0,2-3" },
	{ 'd', "dsos", "NAMES", flag_add_names, FILTER(dsos), "Only samples in these binaries" },
	{ 'S', "symbols", "NAMES", flag_add_names, FILTER(symbols),
	  "Only samples in these functions" },
	{ 0, "time", "RANGES", flag_set_text, FILTER(time),
	  "Only these times: START,STOP in seconds as script prints them, 10%/2 for the second "
	  "tenth, or 0%-25%" },
	{ 0 },
};

static const char *path_of(const struct input_options *options)
{
	return options->path ?: "perf.data";
}

struct error *input_open(struct replay *out, const struct input_options *options,
			 struct console *console)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < FEWEST_DESCRIPTORS)
		return error_new("reading a recording takes %d descriptors, and the limit is %d\n"
				 "Raise it with: ulimit -n 1024",
				 FEWEST_DESCRIPTORS, (int)limit.rlim_cur);
	struct binary_options symbols = options->symbols;
	symbols.warnings = &console->warnings;
	console_show_progress(console);
	return replay_open(out, path_of(options), &symbols, &console->progress);
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first;
	struct stat second;
	return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

struct error *input_check_output(const struct input_options *options, const char *output)
{
	if (!output)
		return NULL;
	const char *input = strcmp(path_of(options), "-") == 0 ? "/dev/stdin" : path_of(options);
	if (is_same_file(output, input))
		return error_usage("%s is the recording itself\nWrite to another name.", output);
	AUTO_FREE char *old = xasprintf("%s.old", output);
	if (access(output, F_OK) == 0 && is_same_file(old, input))
		return error_usage("%s would become %s, which is the recording\n"
				   "Write to another name.",
				   output, old);
	return NULL;
}
