/*
 * The vendors' names for the events of this machine's cores, from libpfm4. The library is loaded
 * on first use, because its tables would slow the start of every command. Not thread-safe.
 */
#pragma once

#include "lib/events.h"

/* For `find_vendor_event` in struct takt_events. */
takt_vendor_finder vendor_find_event;

typedef void vendor_visitor(void *context, const char *name, const char *description);

/* Visits each event, as EVENT or EVENT.UMASK. False if libpfm4 is not installed. */
bool vendor_visit_events(vendor_visitor *visit, void *context);
