#include "render/json.h"

#include <math.h>

#include "base/text.h"

static void add_code_unit(struct buffer *out, uint32_t unit)
{
	buffer_add_text(out, "\\u");
	buffer_add_hex(out, unit, 4, '0');
}

/* Returns how many bytes it took. */
static size_t add_escape(struct buffer *out, const char *text)
{
	uint32_t character;
	size_t length = text_decode(text, strnlen(text, 4), &character);
	if (!length) {
		buffer_add_text(out, "\\\\x");
		buffer_add_hex(out, (uint8_t)*text, 2, '0');
		return 1;
	}
	if (character == '"' || character == '\\') {
		buffer_add_char(out, '\\');
		buffer_add_char(out, *text);
	} else if (character > 0xffff) {
		add_code_unit(out, 0xd800 + ((character - 0x10000) >> 10));
		add_code_unit(out, 0xdc00 + (character & 0x3ff));
	} else {
		add_code_unit(out, character);
	}
	return length;
}

static void add_string(const struct json *json, const char *text)
{
	struct buffer *out = &json->out->text;
	char barred = json->in_html ? '<' : '"';
	buffer_add_char(out, '"');
	while (*text) {
		const char *plain = text;
		while (*text >= 0x20 && *text < 0x7f && *text != '"' && *text != '\\' &&
		       *text != barred)
			text++;
		buffer_add(out, plain, (size_t)(text - plain));
		if (*text)
			text += add_escape(out, text);
	}
	buffer_add_char(out, '"');
}

static struct buffer *begin_value(struct json *json, const char *key)
{
	struct buffer *out = &json->out->text;
	if (json->needs_comma)
		buffer_add_char(out, ',');
	json->needs_comma = true;
	if (key) {
		add_string(json, key);
		buffer_add_char(out, ':');
	}
	return out;
}

static void begin_container(struct json *json, const char *key, char bracket)
{
	struct buffer *out = begin_value(json, key);
	if (!key && json->depth) {
		buffer_add_char(out, '\n');
		buffer_repeat(out, ' ', json->depth / 2);
	}
	buffer_add_char(out, bracket);
	json->depth++;
	json->needs_comma = false;
}

static void end_container(struct json *json, char bracket)
{
	buffer_add_char(&json->out->text, bracket);
	json->needs_comma = true;
	if (--json->depth == 0)
		buffer_add_char(&json->out->text, '\n');
	output_drain(json->out);
}

void json_begin_object(struct json *json, const char *key)
{
	begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
	end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
	end_container(json, ']');
}

void json_unknown(struct json *json, const char *key)
{
	buffer_add_text(begin_value(json, key), "null");
}

void json_text(struct json *json, const char *key, const char *text)
{
	if (!text) {
		json_unknown(json, key);
		return;
	}
	begin_value(json, key);
	add_string(json, text);
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
	buffer_add_decimal(begin_value(json, key), value, 0, ' ');
}

void json_maybe_unsigned(struct json *json, const char *key, uint64_t value, bool is_known)
{
	if (is_known)
		json_unsigned(json, key, value);
	else
		json_unknown(json, key);
}

void json_signed(struct json *json, const char *key, int64_t value)
{
	struct buffer *out = begin_value(json, key);
	if (value < 0)
		buffer_add_char(out, '-');
	buffer_add_decimal(out, value < 0 ? -(uint64_t)value : (uint64_t)value, 0, ' ');
}

void json_fraction(struct json *json, const char *key, double value)
{
	if (isfinite(value))
		buffer_format(begin_value(json, key), "%.15g", value);
	else
		json_unknown(json, key);
}

void json_hex(struct json *json, const char *key, uint64_t value)
{
	struct buffer *out = begin_value(json, key);
	buffer_add_text(out, "\"0x");
	buffer_add_hex(out, value, 0, '0');
	buffer_add_char(out, '"');
}

void json_bool(struct json *json, const char *key, bool value)
{
	buffer_add_text(begin_value(json, key), value ? "true" : "false");
}
