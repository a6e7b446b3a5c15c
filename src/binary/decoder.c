#include "binary/decoder.h"

#include <dlfcn.h>

struct error *decoder_bind(const char *library, const char *const *names, void *functions)
{
	void *handle = dlopen(library, RTLD_LAZY); /* it stays loaded */
	for (size_t i = 0; names[i]; i++) {
		void *function = handle ? dlsym(handle, names[i]) : NULL;
		if (!function)
			return error_new("%s\nInstall the package that has %s.", dlerror(),
					 library);
		memcpy((char *)functions + i * sizeof(function), &function, sizeof(function));
	}
	return NULL;
}

void decoder_end_mnemonic(struct buffer *text)
{
	buffer_repeat(text, ' ', 1 + MNEMONIC_WIDTH - MIN(text->size, MNEMONIC_WIDTH));
}
