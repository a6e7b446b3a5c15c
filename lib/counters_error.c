#include "lib/counters_error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <takt.h>

#include "lib/arch.h"

static TAKT_THREAD_LOCAL char message[512];

int takt_fail(int code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	return -code;
}

int takt_fail_for_memory(void)
{
	return takt_fail(ENOMEM, "there is no memory left for the counters");
}

const char *takt_last_error(void)
{
	return message;
}

const char *takt_counters_way_text(int way)
{
	switch (way) {
	case TAKT_COUNTERS_REGISTER:
		return "Counters are read from their registers, without a system call.";
	case TAKT_COUNTERS_NOT_IN_CORE:
		return "Counters are read with read(): an event is not counted by the core's own "
		       "hardware. Put such events in a set of their own.";
	case TAKT_COUNTERS_ARCHITECTURE:
		return "Counters are read with read(): only x86-64 and arm64 allow another way.";
	case TAKT_COUNTERS_ACCESS_OFF:
		return "Counters are read with read(): the kernel keeps the registers to itself. "
		       "To allow access: " ARCH_COUNTERS_HINT;
	case TAKT_COUNTERS_TOP_DOWN:
		return "Counters are read with read(): only the kernel keeps totals of the "
		       "top-down events.";
	case TAKT_COUNTERS_LOCKED_MEMORY:
		return "Counters are read with read(): each event needs a page of locked memory. "
		       "Raise ulimit -l, or kernel.perf_event_mlock_kb.";
	case TAKT_COUNTERS_NO_TIME:
		return "Counters are read with read(): multiplexing needs a clock that this kernel "
		       "does not share, as in many virtual machines.";
	case TAKT_COUNTERS_OTHER_CORE:
		return "Counters are read with read() for now: they are off the hardware, or in a "
		       "register that some cores lack. Try a smaller set.";
	default:
		return "Counters cannot be read.";
	}
}
