#include "cli/shrunk_file.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "browser/screen.h"

static void say_why(void)
{
	static const char text[] = "takt: a binary or debug file was cut short, or its disk "
				   "failed, while takt read it\n"
				   "      Run takt again when nothing is writing to that file.\n";
	if (write(STDERR_FILENO, text, sizeof(text) - 1) < 0)
		return;
}

/* Going on with zeros in place of the lost pages would give wrong names and lines. */
static void on_bus_error(int number, siginfo_t *info, UNUSED void *context)
{
	if (info->si_code == BUS_ADRERR) {
		screen_restore_terminal();
		say_why();
		_exit(EXIT_FAILURE);
	}
	signal(number, SIG_DFL);
	raise(number);
}

void exit_if_mapped_file_shrinks(void)
{
	sigaction(SIGBUS,
		  &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO },
		  NULL);
}
