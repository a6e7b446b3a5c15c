#include "profile/replay.h"

#include <sys/stat.h>

static struct error *check_symfs(const char *folder)
{
	struct stat status;
	if (folder && stat(folder, &status) != 0)
		return error_errno("cannot use --symfs %s", folder);
	if (folder && !S_ISDIR(status.st_mode))
		return error_new("cannot use --symfs %s: it is not a folder", folder);
	return NULL;
}

struct error *replay_open(struct replay *out, const char *path,
			  const struct binary_options *symbols, struct progress *progress)
{
	*out = (struct replay){ .warnings = symbols->warnings };
	TRY(error_hint(check_symfs(symbols->symfs),
		       "Name a folder that has the binaries under their recorded paths."));
	TRY(recording_open(&out->recording, path, symbols->warnings, progress));

	const struct recording_header *header = &out->recording->header;
	struct binary_options options = *symbols;
	options.may_download = true;
	options.hostname = header->hostname;
	options.os_release = header->os_release;
	options.arch = header->arch;
	options.written_at = header->written_at;
	options.recording_owner = header->owner;
	options.kernel_symbols_key = header->kernel_symbols_key;
	out->binaries = binary_set_new(&options);
	out->timeline = timeline_new(out->recording, out->binaries);
	out->frames = frame_table_new();
	return NULL;
}

void replay_close(struct replay *replay)
{
	frame_table_free(replay->frames);
	timeline_free(replay->timeline);
	if (replay->binaries)
		binary_set_free(replay->binaries);
	recording_close(replay->recording);
	*replay = (struct replay){ 0 };
}
