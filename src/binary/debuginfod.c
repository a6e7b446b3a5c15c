/* Files from the servers in $DEBUGINFOD_URLS. The library is loaded late: it brings curl along. */
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <time.h>

#include "binary/decoder.h"
#include "binary/identity.h"
#include "binary/loading.h"

enum {
	PATIENCE_SECONDS = 3
};

struct library {
	typeof(debuginfod_begin) *begin;
	typeof(debuginfod_end) *end;
	typeof(debuginfod_find_debuginfo) *find_debuginfo;
	typeof(debuginfod_find_executable) *find_executable;
	typeof(debuginfod_set_progressfn) *set_progressfn;
	typeof(debuginfod_get_url) *get_url;
	typeof(debuginfod_set_user_data) *set_user_data;
	typeof(debuginfod_get_user_data) *get_user_data;
};

struct downloads {
	struct library library;
	debuginfod_client *client;
	bool has_given_up;
	struct intern_table in_vain; /* what was asked for without success */
};

static const char *const function_names[] = {
	"debuginfod_begin",
	"debuginfod_end",
	"debuginfod_find_debuginfo",
	"debuginfod_find_executable",
	"debuginfod_set_progressfn",
	"debuginfod_get_url",
	"debuginfod_set_user_data",
	"debuginfod_get_user_data",
	NULL,
};

static struct error *bind_library(struct library *out)
{
	return decoder_bind("libdebuginfod.so.1", function_names, out);
}

/* The library's own limit is 90 seconds, and it tries three times. */
static int is_overdue(debuginfod_client *client, long done, long total)
{
	(void)done;
	(void)total;
	/* The callback has no argument of ours, and reaching the user data takes the library. */
	struct library library = { 0 };
	error_free(bind_library(&library));
	return library.get_user_data && !library.get_url(client) &&
	       time(NULL) > *(time_t *)library.get_user_data(client);
}

static struct downloads *start_downloads(struct warnings *warnings)
{
	struct downloads *downloads = xcalloc(1, sizeof(*downloads));
	struct error *error = bind_library(&downloads->library);
	downloads->client = error ? NULL : downloads->library.begin();
	downloads->has_given_up = !downloads->client;
	if (!downloads->client)
		warnings_add(warnings, "DEBUGINFOD_URLS is not used: %s",
			     error ? error->message : "its library does not start");
	else if (!getenv("DEBUGINFOD_TIMEOUT"))
		downloads->library.set_progressfn(downloads->client, is_overdue);
	error_free(error);
	return downloads;
}

static bool fetch(struct binary_set *set, const struct build_id *id, enum download what,
		  struct elf_file *out)
{
	struct downloads *downloads = set->downloads;
	const struct library *library = &downloads->library;
	time_t deadline = time(NULL) + PATIENCE_SECONDS;
	AUTO_FREE char *path = NULL;
	library->set_user_data(downloads->client, &deadline);
	int fd = (what == DOWNLOAD_BINARY ? library->find_executable : library->find_debuginfo)(
		downloads->client, id->bytes, id->size, &path);
	if (fd >= 0) {
		if (elf_file_adopt(out, fd) && elf_file_has_id(out, id))
			return true;
		elf_file_close(out);
		warnings_add(set->options.warnings,
			     "a debuginfod server sent a file that is not build %s, so it is not "
			     "used\nTo ask again, delete %s",
			     build_id_text(id).text, path);
		return false;
	}
	bool is_late = time(NULL) > deadline && !getenv("DEBUGINFOD_TIMEOUT");
	downloads->has_given_up = fd != -ENOENT || is_late;
	if (downloads->has_given_up)
		warnings_add(set->options.warnings,
			     "nothing more is asked of the debuginfod servers: %s\nCheck "
			     "DEBUGINFOD_URLS, or set DEBUGINFOD_TIMEOUT to wait more seconds.",
			     is_late ? "no answer came in time" : strerror(-fd));
	return false;
}

bool binary_set_downloads(const struct binary_set *set)
{
	const char *urls = getenv("DEBUGINFOD_URLS") ?: "";
	return set->options.may_download && urls[strspn(urls, " ")];
}

bool download_file(struct binary_set *set, const struct build_id *id, enum download what,
		   struct elf_file *out)
{
	if (!binary_set_downloads(set) || !id->size || id->is_content_hash)
		return false;
	AUTO_FREE char *key = xasprintf("%d%s", what, build_id_text(id).text);
	pthread_mutex_lock(&set->download_lock);
	if (!set->downloads)
		set->downloads = start_downloads(set->options.warnings);
	struct intern_table *in_vain = &set->downloads->in_vain;
	bool is_found = !set->downloads->has_given_up &&
			intern_find(in_vain, key, strlen(key)) == UINT32_MAX &&
			fetch(set, id, what, out);
	if (!is_found)
		intern_string(in_vain, key);
	pthread_mutex_unlock(&set->download_lock);
	return is_found;
}

void downloads_free(struct downloads *downloads)
{
	if (!downloads)
		return;
	if (downloads->client)
		downloads->library.end(downloads->client);
	intern_free(&downloads->in_vain);
	free(downloads);
}
