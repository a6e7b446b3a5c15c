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

void warnings_free(struct warnings *warnings)
{
	intern_free(&warnings->messages);
	warnings->shown = 0;
}
