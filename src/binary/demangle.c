#include "binary/demangle.h"

#include <setjmp.h>

/* libiberty declares allocators named like ours, which its demanglers never call. */
#define xmalloc libiberty_xmalloc
#define xcalloc libiberty_xcalloc
#define xstrdup libiberty_xstrdup
#define xstrndup libiberty_xstrndup
#define xasprintf libiberty_xasprintf
#define xrealloc libiberty_xrealloc
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

enum {
	MANGLED_MAX = 16 << 10,
	DEMANGLED_MAX = 64 << 10,
};

struct output {
	struct buffer text;
	jmp_buf too_long;
};

/* Back-references let a short name expand without end, and libiberty has no way to stop. */
static void add_piece(const char *piece, size_t size, void *context)
{
	struct output *output = context;
	if (output->text.size + size > DEMANGLED_MAX)
		longjmp(output->too_long, 1);
	buffer_add(&output->text, piece, size);
}

static __attribute__((noinline)) bool demangle(const char *mangled, struct output *output)
{
	if (setjmp(output->too_long))
		return false;
	/* Rust's older names are valid C++ names too. */
	if (rust_demangle_callback(mangled, DMGL_NO_OPTS, add_piece, output))
		return true;
	output->text.size = 0;
	return cplus_demangle_v3_callback(mangled, DMGL_NO_OPTS, add_piece, output);
}

void demangle_in_place(struct buffer *name)
{
	char *text = buffer_string(name);
	if (text[0] != '_' || !text[1] || !strchr("ZRG", text[1]) || name->size > MANGLED_MAX)
		return;
	char *suffix = strchrnul(text, '@');
	char first = *suffix;
	struct output output;
	output.text = (struct buffer){ 0 };
	*suffix = '\0';
	bool is_done = demangle(text, &output) && output.text.size;
	*suffix = first;
	if (is_done) {
		buffer_add_text(&output.text, suffix);
		name->size = 0;
		buffer_add(name, output.text.data, output.text.size);
	}
	buffer_free(&output.text);
}
