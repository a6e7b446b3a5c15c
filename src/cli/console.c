#include "cli/console.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

enum {
	FIRST_PAINT_MS = 1000,
	REPAINT_MS = 100
};

void console_say(const char *format, ...)
{
	AUTO(buffer_free) struct buffer message = { 0 };
	AUTO(buffer_free) struct buffer out = { 0 };
	BUFFER_FORMAT_ARGUMENTS(&message, format);
	char *rest = buffer_string(&message);
	for (const char *prefix = "takt: "; rest; prefix = "      ") {
		const char *line = strsep(&rest, "\n");
		buffer_add_text(&out, prefix);
		text_add_printable(&out, line, strlen(line));
		buffer_add_char(&out, '\n');
	}
	fwrite(out.data, 1, out.size, stderr);
}

static void paint(const struct progress *progress)
{
	const char *phase = progress->phase;
	double done = (double)progress->done;
	double total = (double)progress->total;
	if (phase && total > 0)
		fprintf(stderr, "\rtakt: %s, %.0f%%\033[K", phase, MIN(100 * done / total, 100));
	else if (phase && done > 0)
		fprintf(stderr, "\rtakt: %s, %.0f MB\033[K", phase, done / 1e6);
	else if (phase)
		fprintf(stderr, "\rtakt: %s\033[K", phase);
}

/* Called with the lock held. Returns false once painting should stop. */
static bool pause_painter(struct console *console, long milliseconds)
{
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	long nanoseconds = until.tv_nsec + milliseconds * 1000000;
	until = (struct timespec){ until.tv_sec + nanoseconds / 1000000000,
				   nanoseconds % 1000000000 };
	while (console->painting &&
	       pthread_cond_timedwait(&console->stop_asked, &console->lock, &until) == 0)
		continue;
	return console->painting;
}

static void *keep_painting(void *argument)
{
	struct console *console = argument;
	bool painted = false;
	pthread_mutex_lock(&console->lock);
	for (; pause_painter(console, painted ? REPAINT_MS : FIRST_PAINT_MS); painted = true)
		paint(&console->progress);
	pthread_mutex_unlock(&console->lock);
	if (painted)
		fputs("\r\033[K", stderr);
	return NULL;
}

void console_show_progress(struct console *console)
{
	if (console->painting || console->quiet || !isatty(STDERR_FILENO))
		return;
	console->painting = true;
	if (pthread_create(&console->painter, NULL, keep_painting, console) != 0)
		console->painting = false;
}

void console_flush(struct console *console)
{
	if (console->painting) {
		pthread_mutex_lock(&console->lock);
		console->painting = false;
		pthread_cond_signal(&console->stop_asked);
		pthread_mutex_unlock(&console->lock);
		pthread_join(console->painter, NULL);
	}
	for (const char *message; (message = warnings_take(&console->warnings));)
		if (!console->quiet)
			console_say("%s", message);
}
