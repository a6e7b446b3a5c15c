#include "perfdata/tracepoint_print.h"

#include <ctype.h>

#include "base/text.h"
#include "perfdata/tracepoint_expr.h"
#include "perfdata/tracepoint_pointer.h"

enum {
	MAX_WIDTH = 256,
	MAX_TEXT = 256 << 10, /* for one sample; a whole record in hex is less */
};

/* A width or a precision. */
struct amount {
	int fixed; /* -1 if not given */
	const struct expr *computed;
};

/* Literal text, and then one conversion of printf. */
struct piece {
	const char *literal;
	size_t literal_size;
	char conversion;	  /* 0 for none */
	const struct expr *value; /* NULL prints as "?" */
	uint8_t size;		  /* of an integer */
	bool is_left, is_zero_filled, is_alternate;
	char sign;
	struct amount width, precision;
	char form[8]; /* what follows %p */
};

struct trace_printer {
	const struct tracepoints *tracepoints;
	const struct tracepoint *tracepoint;
	VEC(struct piece) pieces; /* none if the format could not be compiled */
	struct arena storage;
};

struct compiler {
	const char *at;
	expr_arguments arguments;
	size_t next;
	uint64_t shown_fields, hidden_fields;
	bool failed;
};

struct printing {
	const struct trace_printer *printer;
	const struct kernel_namer *namer;
	struct buffer *out;
	struct expr_input input;
};

static const struct expr *next_argument(struct compiler *compiler, bool must_be_integer)
{
	if (compiler->next == compiler->arguments.count) {
		compiler->failed = true;
		return NULL;
	}
	struct expr_argument argument = compiler->arguments.items[compiler->next++];
	bool is_usable = argument.expr && (argument.expr->type.size || !must_be_integer);
	*(is_usable ? &compiler->shown_fields : &compiler->hidden_fields) |= argument.fields;
	return is_usable ? argument.expr : NULL;
}

static struct amount compile_amount(struct compiler *compiler)
{
	struct amount amount = { -1 };
	if (*compiler->at == '*') {
		compiler->at++;
		amount.computed = next_argument(compiler, true);
		compiler->failed |= !amount.computed;
	}
	for (; isdigit((unsigned char)*compiler->at); compiler->at++)
		amount.fixed = MIN(MAX(amount.fixed, 0) * 10 + *compiler->at - '0', UINT16_MAX);
	return amount;
}

static void compile_conversion(struct compiler *compiler, struct piece *piece, uint8_t long_size)
{
	for (; *compiler->at && strchr("-0#+ ", *compiler->at); compiler->at++) {
		piece->is_left |= *compiler->at == '-';
		piece->is_zero_filled |= *compiler->at == '0';
		piece->is_alternate |= *compiler->at == '#';
		if (*compiler->at == '+' || *compiler->at == ' ')
			piece->sign = *compiler->at;
	}
	piece->width = compile_amount(compiler);
	piece->precision.fixed = -1;
	if (*compiler->at == '.') {
		compiler->at++;
		piece->precision = compile_amount(compiler);
	}
	piece->size = 4;
	for (bool is_first = true; *compiler->at && strchr("hlLzZtj", *compiler->at);
	     is_first = false) {
		char length = *compiler->at++;
		if (length == 'h')
			piece->size = is_first ? 2 : 1;
		else
			piece->size = is_first && length != 'L' && length != 'j' ? long_size : 8;
	}
	if (!*compiler->at || !strchr("diuxXocsp", *compiler->at)) {
		compiler->failed = true;
		return;
	}
	piece->conversion = *compiler->at++;
	for (size_t i = 0; piece->conversion == 'p' && isalnum((unsigned char)*compiler->at); i++)
		piece->form[MIN(i, sizeof(piece->form) - 2)] = *compiler->at++;
	piece->value = next_argument(compiler, !strchr("sp", piece->conversion));
}

static void compile(struct trace_printer *printer)
{
	struct compiler compiler = { .next = 1 };
	expr_parse_print_format(printer->tracepoint, &printer->storage, &compiler.arguments);
	const struct expr *format =
		compiler.arguments.count ? compiler.arguments.items->expr : NULL;
	compiler.at = format && format->kind == EXPR_STRING ? format->text : "";
	while (*compiler.at && !compiler.failed) {
		struct piece piece = { compiler.at, strcspn(compiler.at, "%") };
		compiler.at += piece.literal_size;
		if (*compiler.at && *++compiler.at == '%') {
			piece.literal_size++;
			compiler.at++;
		} else if (piece.literal[piece.literal_size]) {
			compile_conversion(&compiler, &piece, printer->tracepoint->long_size);
		}
		VEC_PUSH(&printer->pieces, piece);
	}
	/* A "?" may stand for an argument only if that hides no field. */
	if (compiler.failed || compiler.hidden_fields & ~compiler.shown_fields)
		VEC_FREE(&printer->pieces);
	VEC_FREE(&compiler.arguments);
}

struct trace_printer *trace_printer_new(const struct tracepoints *tracepoints,
					const struct tracepoint *tracepoint)
{
	struct trace_printer *printer = xcalloc(1, sizeof(*printer));
	printer->tracepoints = tracepoints;
	printer->tracepoint = tracepoint;
	compile(printer);
	return printer;
}

void trace_printer_free(struct trace_printer *printer)
{
	if (!printer)
		return;
	VEC_FREE(&printer->pieces);
	arena_free(&printer->storage);
	free(printer);
}

static void add_prefixed_hex(struct buffer *out, uint64_t value)
{
	buffer_add(out, "0x", 2);
	buffer_add_hex(out, value, 0, ' ');
}

static void add_until_nul(struct buffer *out, struct raw_bytes text)
{
	if (text.size)
		buffer_add(out, text.bytes, strnlen((const char *)text.bytes, text.size));
}

static void add_flags(struct buffer *out, const struct expr *expr, uint64_t value)
{
	const char *separator = "";
	for (const struct value_name *flag = expr->names; flag && value; flag = flag->next) {
		if (!flag->value || (value & flag->value) != flag->value)
			continue;
		buffer_add_text(out, separator);
		buffer_add_text(out, flag->name);
		separator = expr->text;
		value &= ~flag->value;
	}
	if (value) {
		buffer_add_text(out, separator);
		add_prefixed_hex(out, value);
	}
}

static void add_symbolic(struct buffer *out, const struct expr *expr, uint64_t value)
{
	const struct value_name *pair = expr->names;
	while (pair && pair->value != value)
		pair = pair->next;
	if (pair)
		buffer_add_text(out, pair->name);
	else
		add_prefixed_hex(out, integer_narrow(value, expr->operands[0]->type.size, false));
}

static void add_array(struct buffer *out, struct raw_bytes data, unsigned item_size)
{
	buffer_add_char(out, '{');
	for (size_t at = 0; at + item_size <= data.size; at += item_size) {
		buffer_add_text(out, at ? "," : "");
		add_prefixed_hex(out, load_integer(data.bytes + at, item_size));
	}
	buffer_add_char(out, '}');
}

static void add_bitmask(struct buffer *out, struct raw_bytes data)
{
	for (size_t group = data.size / 4; group-- > 0;) {
		buffer_add_hex(out, load_u32(data.bytes + 4 * group), 8, '0');
		buffer_add_text(out, group ? "," : "");
	}
}

/* A pointer, of which only the kernel's constant strings can be followed. */
static void add_string_at(struct printing *printing, uint64_t address)
{
	const char *text = tracepoints_string_at(printing->printer->tracepoints, address);
	if (text || !address)
		buffer_add_text(printing->out, text ? text : "(null)");
	else
		buffer_add_hex(printing->out, address, 0, ' ');
}

static const struct expr *choose(struct printing *printing, const struct expr *expr)
{
	while (expr->kind == EXPR_CHOICE)
		expr = expr->operands[expr_evaluate(expr->operands[0], &printing->input) ? 1 : 2];
	return expr;
}

static struct raw_bytes contents_of(struct printing *printing, const struct expr *expr)
{
	struct raw_bytes data = { 0 };
	if (expr->field && !tracepoint_read_bytes(expr->field, printing->input.raw, &data))
		printing->input.failed = true;
	if (expr->kind == EXPR_HEX || expr->kind == EXPR_ARRAY) {
		uint64_t count = expr_evaluate(expr->operands[0], &printing->input);
		data.size = MIN(count, data.size / expr->number) * expr->number;
	}
	return data;
}

static void add_text(struct printing *printing, const struct expr *expr)
{
	struct buffer *out = printing->out;
	switch (expr->kind) {
	case EXPR_STRING:
		buffer_add_text(out, expr->text);
		break;
	case EXPR_BYTES:
		add_until_nul(out, contents_of(printing, expr));
		break;
	case EXPR_FLAGS:
		add_flags(out, expr,
			  integer_narrow(expr_evaluate(expr->operands[0], &printing->input),
					 expr->operands[0]->type.size, false));
		break;
	case EXPR_SYMBOLIC:
		add_symbolic(out, expr, expr_evaluate(expr->operands[0], &printing->input));
		break;
	case EXPR_HEX:
		hex_bytes_add(out, contents_of(printing, expr), expr->text);
		break;
	case EXPR_ARRAY:
		add_array(out, contents_of(printing, expr), expr->number);
		break;
	case EXPR_BITMASK:
		add_bitmask(out, contents_of(printing, expr));
		break;
	default:
		add_string_at(printing, expr_evaluate(expr, &printing->input));
	}
}

static void add_pointer(struct printing *printing, const struct piece *piece)
{
	const struct expr *expr = choose(printing, piece->value);
	struct buffer *out = printing->out;
	if (!expr->type.size) {
		struct raw_bytes data = contents_of(printing, expr);
		if (!pointer_form_add(out, piece->form, data))
			hex_bytes_add(out, data, "");
		return;
	}
	uint64_t address = integer_narrow(expr_evaluate(expr, &printing->input),
					  printing->printer->tracepoint->long_size, false);
	const struct kernel_namer *namer = printing->namer;
	char form = *piece->form;
	bool is_code = form && strchr("sSfFB", form);
	if (!address && !is_code)
		buffer_add_text(out, "(nil)");
	else if (!is_code ||
		 !namer->add_name(namer->context, out, address, isupper((unsigned char)form)))
		add_prefixed_hex(out, address);
}

/* `width` counts only where it is filled with zeros. */
static void add_integer(struct buffer *out, const struct piece *piece, uint64_t value, int width,
			int precision)
{
	char conversion = piece->conversion;
	bool is_signed = conversion == 'd' || conversion == 'i';
	size_t start = out->size;
	value = integer_narrow(value, piece->size, is_signed);
	if (is_signed && (int64_t)value < 0) {
		buffer_add_char(out, '-');
		value = -value;
	} else if (is_signed && piece->sign) {
		buffer_add_char(out, piece->sign);
	} else if (piece->is_alternate && value && !is_signed && conversion != 'u') {
		buffer_add(out, (char[]){ '0', conversion }, conversion == 'o' ? 1 : 2);
	}
	int digits = MAX(MIN(precision, MAX_WIDTH), 0);
	if (piece->is_zero_filled && !piece->is_left && precision < 0)
		digits = MAX(width - (int)(out->size - start), 0);
	if (conversion == 'x')
		buffer_add_hex(out, value, digits, '0');
	else if (conversion == 'X' || conversion == 'o')
		buffer_format(out, conversion == 'X' ? "%0*llX" : "%0*llo", digits,
			      (unsigned long long)value);
	else
		buffer_add_decimal(out, value, digits, '0');
}

static int amount_of(struct printing *printing, struct amount amount)
{
	return amount.computed ? (int)expr_evaluate(amount.computed, &printing->input)
			       : amount.fixed;
}

/* Widens what was added since `start`. */
static void pad(struct buffer *out, size_t start, size_t width, bool is_left)
{
	size_t size = out->size - start;
	if (size >= width)
		return;
	buffer_repeat(out, ' ', width - size);
	if (!is_left) {
		memmove(out->data + start + width - size, out->data + start, size);
		memset(out->data + start, ' ', width - size);
	}
}

static void add_conversion(struct printing *printing, const struct piece *piece)
{
	struct buffer *out = printing->out;
	size_t start = out->size;
	int width = amount_of(printing, piece->width);
	int precision = amount_of(printing, piece->precision);
	width = MIN(width, MAX_WIDTH);
	if (!piece->value) {
		buffer_add_char(out, '?');
	} else if (piece->conversion == 's') {
		add_text(printing, choose(printing, piece->value));
		if (precision >= 0)
			out->size = MIN(out->size, start + precision);
	} else if (piece->conversion == 'p') {
		add_pointer(printing, piece);
		if (piece->width.computed) /* it gave the size of the data */
			return;
	} else if (piece->conversion == 'c') {
		char character = (char)expr_evaluate(piece->value, &printing->input);
		buffer_add(out, &character, character != '\0');
	} else {
		add_integer(out, piece, expr_evaluate(piece->value, &printing->input),
			    MAX(width, 0), precision);
	}
	if (width > 0)
		pad(out, start, width, piece->is_left);
}

static void add_plain_value(struct buffer *out, const struct tracepoint_field *field,
			    struct raw_bytes raw)
{
	struct raw_bytes data;
	uint64_t value;
	if (!tracepoint_read_bytes(field, raw, &data))
		buffer_add_char(out, '?');
	else if (field->is_text)
		add_until_nul(out, data);
	else if (field->layout != FIELD_SCALAR || !tracepoint_read_number(field, raw, 0, &value))
		add_array(out, data, field->item_size);
	else if (field->is_pointer)
		add_prefixed_hex(out, value);
	else
		add_integer(
			out,
			&(struct piece){ .conversion = field->is_signed ? 'd' : 'u', .size = 8 },
			value, 0, 0);
}

static void add_plain_fields(struct buffer *out, const struct tracepoint *tracepoint,
			     struct raw_bytes raw)
{
	size_t start = out->size;
	VEC_FOR_EACH(field, &tracepoint->fields) {
		if (field->is_common)
			continue;
		if (out->size - start > MAX_TEXT) {
			buffer_add_text(out, " ...");
			break;
		}
		buffer_add_text(out, out->size > start ? " " : "");
		buffer_add_text(out, field->name);
		buffer_add_char(out, '=');
		add_plain_value(out, field, raw);
	}
}

static void escape_from(struct buffer *out, size_t start)
{
	/* Tests eight bytes at a time for one below 0x20 or above 0x7e. */
	const uint64_t ones = UINT64_MAX / 0xff;
	uint64_t found = 0;
	memset(buffer_reserve(out, 8), ' ', 8);
	for (size_t at = start; at < out->size; at += 8) {
		uint64_t bytes = load_u64(out->data + at);
		found |= bytes | (bytes + ones) | (bytes - 0x20 * ones);
	}
	if (LIKELY(!(found & 0x80 * ones)))
		return;
	size_t size = out->size - start;
	AUTO_FREE char *text = memcpy(xmalloc(size), out->data + start, size);
	out->size = start;
	text_add_printable(out, text, size);
}

void trace_printer_add(const struct trace_printer *printer, struct buffer *out,
		       struct raw_bytes raw, const struct kernel_namer *namer)
{
	struct printing printing = { printer, namer, out, { raw, !printer->pieces.count } };
	size_t start = out->size;
	VEC_FOR_EACH(piece, &printer->pieces) {
		buffer_add(out, piece->literal, piece->literal_size);
		if (piece->conversion)
			add_conversion(&printing, piece);
		printing.input.failed |= out->size - start > MAX_TEXT;
		if (printing.input.failed)
			break;
	}
	if (printing.input.failed) {
		out->size = start;
		add_plain_fields(out, printer->tracepoint, raw);
	}
	escape_from(out, start);
}
