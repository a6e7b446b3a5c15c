#include "base/warnings.h"

#include "base/buffer.h"

void warnings_add(struct warnings *warnings, const char *format, ...)
{
	if (!warnings)
		return;
	AUTO(buffer_free) struct buffer text = { 0 };
	BUFFER_FORMAT_ARGUMENTS(&text, format);
	pthread_mutex_lock(&warnings->lock);
	intern(&warnings->messages, text.data, text.size);
	pthread_mutex_unlock(&warnings->lock);
}

const char *warnings_take(struct warnings *warnings)
{
	pthread_mutex_lock(&warnings->lock);
	const char *message = warnings->shown < warnings->messages.keys.count
				      ? intern_key(&warnings->messages, warnings->shown++)
				      : NULL;
	pthread_mutex_unlock(&warnings->lock);
	return message;
}

size_t warnings_count(const struct warnings *warnings)
{
	return warnings ? warnings->messages.keys.count : 0;
}

const char *warnings_at(const struct warnings *warnings, size_t index)
{
	return intern_key(&warnings->messages, index);
}

void warnings_free(struct warnings *warnings)
{
	intern_free(&warnings->messages);
	warnings->shown = 0;
}
