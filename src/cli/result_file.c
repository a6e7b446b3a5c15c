#include "cli/result_file.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

/* These may lead to a regular file, which someone else has open and which must stay in place. */
static bool names_stream(const char *name)
{
	return fnmatch("@(/dev/std*|/dev/tty*|/dev/pts/*|/dev/fd/*|/proc/*/fd/*)", name,
		       FNM_EXTMATCH) == 0;
}

/* That of the file that it replaces, but a stranger's only as far as the umask allows. */
static mode_t choose_mode(const char *name)
{
	mode_t mask = umask(0);
	umask(mask);
	struct stat earlier;
	if (stat(name, &earlier) != 0)
		return DEFFILEMODE & ~mask;
	return earlier.st_mode & DEFFILEMODE & ~(user_is_trusted(earlier.st_uid) ? 0 : mask);
}

static struct error *open_destination(struct result_file *file)
{
	file->destination = DESTINATION_NONE;
	file->has_destination = true;
	TRY(destination_open(&file->destination, file->name));
	if (file->destination.temporary) {
		destination_hide(&file->destination);
		fchmod(file->destination.fd, choose_mode(file->name));
	}
	file->out.file = fdopen(fcntl(file->destination.fd, F_DUPFD_CLOEXEC, 3), "w");
	return NULL;
}

struct error *result_file_open(struct result_file *file, const char *name)
{
	bool is_stdout = name && strcmp(name, "-") == 0;
	file->name = is_stdout ? "standard output" : name ?: "standard error";
	if (!name || is_stdout)
		file->out.file = name ? stdout : stderr;
	else if (names_stream(name))
		file->out.file = fopen(name, "ae");
	else
		TRY(open_destination(file));
	return file->out.file ? NULL : error_errno("cannot write to %s", file->name);
}

static bool shares_stream(FILE *file, int fd)
{
	struct stat a, b;
	return fstat(fileno(file), &a) == 0 && fstat(fd, &b) == 0 && !S_ISCHR(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

struct error *result_file_open_as(struct result_file *file, const char *name,
				  enum output_format format)
{
	if (format != FORMAT_HTML)
		return result_file_open(file, name);
	TRY(result_file_open(file, name ? name : "-"));
	if (isatty(fileno(file->out.file)))
		return error_usage("a page is for a browser, and this is a terminal\n"
				   "Add -o page.html.");
	if (shares_stream(file->out.file, STDERR_FILENO))
		return error_usage("the page would be mixed with standard error\n"
				   "Give it a file of its own, with -o page.html.");
	if (!shares_stream(file->out.file, STDOUT_FILENO))
		return NULL;
	if (file->out.file == stdout)
		file->out.file = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
	if (!file->out.file || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return error_errno("cannot write to %s", file->name);
	return NULL;
}

struct error *result_file_commit(struct result_file *file)
{
	output_flush(&file->out);
	if (fflush(file->out.file) != 0 || ferror(file->out.file))
		return error_errno("cannot write to %s", file->name);
	return file->has_destination ? destination_commit(&file->destination) : NULL;
}

void result_file_close(struct result_file *file)
{
	if (file->out.file && file->out.file != stdout && file->out.file != stderr)
		fclose(file->out.file);
	if (file->has_destination)
		destination_close(&file->destination);
	buffer_free(&file->out.text);
}
