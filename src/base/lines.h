/* Lines of text, however they were saved. */
#pragma once

#include "base/buffer.h"

/* The text of a file, less its byte-order mark. */
static inline char *lines_start(char *text)
{
	return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

/* Cuts off the next line, less the blanks at its end. NULL after the last. */
static inline char *lines_next(char **rest)
{
	char *line = *rest + strspn(*rest, " \t\r\n");
	char *end = line + strcspn(line, "\r\n");
	if (end == line)
		return NULL;
	*rest = *end ? end + 1 : end;
	while (end[-1] == ' ' || end[-1] == '\t')
		end--;
	*end = '\0';
	return line;
}

/* Takes a number, with or without 0x, and the blanks that must follow it. */
static inline bool lines_take_hex(char **line, uint64_t *out)
{
	char *end;
	*out = strtoull(*line, &end, 16);
	size_t blanks = strspn(end, " \t");
	bool is_number = end != *line && blanks && **line != '-';
	*line = end + blanks;
	return is_number;
}
