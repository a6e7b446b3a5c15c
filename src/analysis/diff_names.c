#include "analysis/diff_names.h"

#define DIGITS "0123456789"

/* Those that make a name unique come first. */
static const char *const marks[] = {
	"llvm",	 "lto_priv",	"__uniq",  "isra",    "constprop",  "part",   "cold",
	"clone", "specialized", "argprom", "argelim", "localalias", "__part", "warm",
};

enum {
	UNIQUE_MARKS = 3
};

/* The length of the mark at `text` with the numbers after it, or 0. */
static size_t mark_length(const char *text, size_t mark_count)
{
	if (*text != '.')
		return 0;
	size_t word = strcspn(text + 1, ".@");
	for (size_t i = 0; i < mark_count; i++) {
		if (strlen(marks[i]) != word || memcmp(text + 1, marks[i], word) != 0)
			continue;
		size_t length = word + 1;
		while (text[length] == '.' && strspn(text + length + 1, DIGITS))
			length += 1 + strspn(text + length + 1, DIGITS "ABCDEF");
		return length;
	}
	return 0;
}

/* Only marks that end the name count: in Go and Java, a dot also parts a package from a name. */
static void drop_marks(struct buffer *name, size_t mark_count)
{
	char *text = buffer_string(name);
	char *first = strchr(text + (*text != '\0'), '.');
	while (first) {
		char *end = first;
		for (size_t length; (length = mark_length(end, COUNT_OF(marks)));)
			end += length;
		if (!*end || *end == '@')
			break;
		first = strchr(end == first ? end + 1 : end, '.');
	}
	if (!first)
		return;
	char *kept = first;
	for (const char *at = first; *at;) {
		size_t length = mark_length(at, mark_count);
		at += length;
		if (!length)
			*kept++ = *at++;
	}
	name->size = (size_t)(kept - text);
}

void name_drop_unique_marks(struct buffer *name)
{
	drop_marks(name, UNIQUE_MARKS);
}

void name_drop_clone_marks(struct buffer *name)
{
	drop_marks(name, COUNT_OF(marks));
}

bool name_starts_with_mark(const char *text)
{
	return mark_length(text, COUNT_OF(marks)) != 0;
}

void name_drop_version(struct buffer *name)
{
	size_t kept = 0;
	for (size_t i = 0; i < name->size; i++)
		if (!strchr(DIGITS ".-", name->data[i]))
			name->data[kept++] = name->data[i];
	name->size = kept;
}
