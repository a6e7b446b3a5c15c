#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/buffer.h"

static struct error *error_from(struct buffer *text, int code, bool is_usage)
{
	struct error *error = xmalloc(sizeof(*error));
	*error = (struct error){ buffer_string(text), code, is_usage };
	return error;
}

struct error *error_new(const char *format, ...)
{
	struct buffer text = { 0 };
	BUFFER_FORMAT_ARGUMENTS(&text, format);
	return error_from(&text, 0, false);
}

struct error *error_usage(const char *format, ...)
{
	struct buffer text = { 0 };
	BUFFER_FORMAT_ARGUMENTS(&text, format);
	return error_from(&text, 0, true);
}

struct error *error_errno(const char *format, ...)
{
	int code = errno;
	char scratch[128];
	struct buffer text = { 0 };
	BUFFER_FORMAT_ARGUMENTS(&text, format);
	buffer_format(&text, ": %s", strerror_r(code, scratch, sizeof(scratch)));
	return error_from(&text, code, false);
}

static struct error *replace_message(struct error *error, struct buffer *text)
{
	free(error->message);
	error->message = buffer_string(text);
	return error;
}

struct error *error_context(struct error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	struct buffer text = { 0 };
	BUFFER_FORMAT_ARGUMENTS(&text, format);
	buffer_format(&text, ": %s", error->message);
	return replace_message(error, &text);
}

struct error *error_hint(struct error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	struct buffer text = { 0 };
	buffer_format(&text, "%s\n", error->message);
	BUFFER_FORMAT_ARGUMENTS(&text, format);
	return replace_message(error, &text);
}

void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}
