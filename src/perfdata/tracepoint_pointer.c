#include "perfdata/tracepoint_pointer.h"

#include <arpa/inet.h>

enum {
	/* Linux's socket addresses: a family, a port, and then these. */
	IPV4_AT = 4,
	IPV6_AT = 8,
};

void hex_bytes_add(struct buffer *out, struct raw_bytes data, const char *separator)
{
	for (size_t i = 0; i < data.size; i++) {
		buffer_add_text(out, i ? separator : "");
		buffer_add_hex(out, data.bytes[i], 2, '0');
	}
}

static void add_ipv4(struct buffer *out, const uint8_t *bytes, bool is_padded, bool is_reversed)
{
	for (int i = 0; i < 4; i++) {
		buffer_add_text(out, i ? "." : "");
		buffer_add_decimal(out, bytes[is_reversed ? 3 - i : i], is_padded ? 3 : 0, '0');
	}
}

static void add_ipv6(struct buffer *out, const uint8_t *bytes, const char *form)
{
	char text[INET6_ADDRSTRLEN];
	if (*form == 'I' && strchr(form, 'c') && inet_ntop(AF_INET6, bytes, text, sizeof(text))) {
		buffer_add_text(out, text);
		return;
	}
	for (int i = 0; i < 16; i += 2) {
		buffer_add_text(out, i && *form == 'I' ? ":" : "");
		hex_bytes_add(out, (struct raw_bytes){ bytes + i, 2 }, "");
	}
}

static bool add_socket_address(struct buffer *out, const char *form, struct raw_bytes data)
{
	bool with_port = strchr(form, 'p');
	uint16_t family = data.size >= IPV4_AT + 4 ? load_u16(data.bytes) : AF_UNSPEC;
	if (family == AF_INET) {
		add_ipv4(out, data.bytes + IPV4_AT, *form == 'i', false);
	} else if (family == AF_INET6 && data.size >= IPV6_AT + 16) {
		buffer_add_text(out, with_port ? "[" : "");
		add_ipv6(out, data.bytes + IPV6_AT, form);
		buffer_add_text(out, with_port ? "]" : "");
	} else {
		return false;
	}
	if (with_port) {
		buffer_add_char(out, ':');
		buffer_add_decimal(out, ntohs(load_u16(data.bytes + 2)), 0, ' ');
	}
	return true;
}

static void add_uuid(struct buffer *out, const uint8_t *bytes, char style)
{
	static const uint8_t little_endian[] = { 3, 2, 1, 0, 5, 4, 7, 6 };
	for (size_t i = 0; i < 16; i++) {
		bool is_swapped = (style == 'l' || style == 'L') && i < COUNT_OF(little_endian);
		buffer_add_text(out, i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "");
		buffer_format(out, style == 'B' || style == 'L' ? "%02X" : "%02x",
			      bytes[is_swapped ? little_endian[i] : i]);
	}
}

static void add_mac(struct buffer *out, const uint8_t *bytes, const char *form)
{
	uint8_t ordered[6];
	for (int i = 0; i < 6; i++)
		ordered[i] = bytes[form[1] == 'R' ? 5 - i : i];
	const char *separator = form[1] == 'F' ? "-" : ":";
	hex_bytes_add(out, (struct raw_bytes){ ordered, 6 }, *form == 'm' ? "" : separator);
}

bool pointer_form_add(struct buffer *out, const char *form, struct raw_bytes data)
{
	bool is_ip = *form == 'I' || *form == 'i';
	if (is_ip && form[1] == 'S')
		return add_socket_address(out, form, data);
	if (is_ip && form[1] == '4' && data.size >= 4)
		add_ipv4(out, data.bytes, *form == 'i', form[2] == 'l' || form[2] == 'h');
	else if (is_ip && form[1] == '6' && data.size >= 16)
		add_ipv6(out, data.bytes, form);
	else if (*form == 'U' && data.size >= 16)
		add_uuid(out, data.bytes, form[1]);
	else if ((*form == 'M' || *form == 'm') && data.size >= 6)
		add_mac(out, data.bytes, form);
	else
		return false;
	return true;
}
