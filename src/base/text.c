#include "base/text.h"

size_t text_decode(const char *text, size_t size, uint32_t *character)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t lead = (uint8_t)text[0];
	*character = lead;
	if (lead < 0x80)
		return 1;
	size_t length = __builtin_clz(~((uint32_t)lead << 24));
	if (length < 2 || length > 4 || length > size)
		return 0;
	uint32_t value = lead & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (text[i] & 0x3f);
	}
	*character = value;
	bool is_surrogate = value >= 0xd800 && value <= 0xdfff;
	return value >= smallest[length] && value <= 0x10ffff && !is_surrogate ? length : 0;
}

static bool is_printable(uint32_t character)
{
	bool is_control = character < 0x20 || (character >= 0x7f && character <= 0x9f);
	bool moves_text = (character >= 0x2028 && character <= 0x202e) ||
			  (character >= 0x2066 && character <= 0x2069);
	return !is_control && !moves_text;
}

void text_add_printable(struct buffer *out, const char *text, size_t size)
{
	size_t copied = 0;
	for (size_t at = 0; at < size;) {
		if (LIKELY(text[at] >= 0x20 && text[at] < 0x7f)) {
			at++;
			continue;
		}
		uint32_t character;
		size_t length = text_decode(text + at, size - at, &character);
		if (length && is_printable(character)) {
			at += length;
			continue;
		}
		buffer_add(out, text + copied, at - copied);
		buffer_add_text(out, "\\x");
		buffer_add_hex(out, (uint8_t)text[at], 2, '0');
		copied = ++at;
	}
	buffer_add(out, text + copied, size - copied);
}
