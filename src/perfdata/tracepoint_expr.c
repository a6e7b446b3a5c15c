/* A recursive-descent parser. Each function returns NULL for what it cannot compile. */
#include "perfdata/tracepoint_expr.h"

#include <ctype.h>

enum {
	MAX_HEIGHT = 200,	/* of a tree, and of the parser's own recursion */
	MAX_SOURCE = 256 << 10, /* real kernels stay under 32 KiB */
	MAX_WORD = 128,
};

#define INT_TYPE ((struct integer_type){ 4, true })
#define WIDEST_TYPE ((struct integer_type){ 8, false })

struct parser {
	const char *at;
	const struct tracepoint *tracepoint;
	struct arena *storage;
	unsigned depth;
};

typedef char word[MAX_WORD];

// NOLINTBEGIN(misc-no-recursion): bounded by MAX_HEIGHT
static const struct expr *parse_choice(struct parser *parser);
static const struct expr *parse_unary(struct parser *parser);

static char peek(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t\n");
	return *parser->at;
}

static bool accept(struct parser *parser, const char *token)
{
	if (peek(parser) != *token || strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

static bool accept_word(struct parser *parser, word out)
{
	size_t length = 0;
	if (!isdigit((unsigned char)peek(parser)))
		while (length < MAX_WORD - 1 && is_word_character(*parser->at))
			out[length++] = *parser->at++;
	out[length] = '\0';
	return length > 0;
}

/* The first comma or closing bracket that is outside all brackets and quotes, or the end. */
static const char *find_argument_end(const char *at)
{
	for (size_t open = 0; *at; at++) {
		if (*at == '"' || *at == '\'') {
			for (char quote = *at++; *at != quote; at += at[0] == '\\' && at[1] ? 2 : 1)
				if (!*at)
					return at;
		} else if (strchr("([{", *at)) {
			open++;
		} else if (strchr(")]}", *at) ? open-- == 0 : *at == ',' && !open) {
			break;
		}
	}
	return at;
}

/* Stores a node, or its value if that is the same for all samples. */
static const struct expr *make(struct parser *parser, struct expr expr)
{
	bool is_constant = expr.type.size && !expr.field;
	for (size_t i = 0; i < COUNT_OF(expr.operands) && expr.operands[i]; i++) {
		expr.height = MAX(expr.height, expr.operands[i]->height + 1);
		is_constant &= expr.operands[i]->kind == EXPR_NUMBER;
	}
	struct expr_input input = { 0 };
	if (is_constant)
		expr = (struct expr){ EXPR_NUMBER, expr.type,
				      .number = expr_evaluate(&expr, &input) };
	if (input.failed || expr.height > MAX_HEIGHT)
		return NULL;
	return memcpy(arena_alloc(parser->storage, sizeof(expr)), &expr, sizeof(expr));
}

static const struct expr *make_number(struct parser *parser, uint64_t value,
				      struct integer_type type)
{
	return make(parser, (struct expr){ EXPR_NUMBER, type, .number = value });
}

static bool is_integer(const struct expr *expr)
{
	return expr && expr->type.size;
}

/* C's usual arithmetic conversions. */
static struct integer_type common_type(struct integer_type a, struct integer_type b)
{
	a = a.size < 4 ? INT_TYPE : a;
	b = b.size < 4 ? INT_TYPE : b;
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return a.is_signed ? b : a;
}

static const struct expr *make_binary(struct parser *parser, int operation, const struct expr *a,
				      const struct expr *b)
{
	if (!is_integer(a) || !is_integer(b))
		return NULL;
	bool is_shift = operation == OP_SHIFT_LEFT || operation == OP_SHIFT_RIGHT;
	bool is_test = operation == '<' || operation == '>' || operation >= OP_LESS_EQUAL;
	struct integer_type type = common_type(a->type, is_shift ? a->type : b->type);
	return make(parser, (struct expr){ EXPR_BINARY, is_test ? INT_TYPE : type, type, operation,
					   .operands = { a, b } });
}

static const struct expr *parse_number(struct parser *parser)
{
	char *end;
	bool is_decimal = *parser->at != '0';
	uint64_t value = strtoull(parser->at, &end, 0);
	struct integer_type type = INT_TYPE;
	for (unsigned longs = 0; *end && strchr("uUlL", *end); end++) {
		if (*end == 'u' || *end == 'U')
			type.is_signed = false;
		else
			type.size = longs++ ? 8 : parser->tracepoint->long_size;
	}
	if (value > (is_decimal && type.is_signed ? INT32_MAX : UINT32_MAX))
		type.size = 8;
	if (integer_narrow(value, type.size, true) != value)
		type.is_signed = false;
	parser->at = end;
	return make_number(parser, value, type);
}

/* A sample stays on one line, so escapes for white space become a space. */
static char take_character(struct parser *parser)
{
	char character = *parser->at++;
	if (character != '\\' || !*parser->at)
		return character;
	character = *parser->at++;
	if (character == '0')
		return '\0';
	return strchr("ntr", character) ? ' ' : character;
}

static const struct expr *parse_string(struct parser *parser)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	while (accept(parser, "\"")) {
		while (*parser->at && *parser->at != '"') {
			if (strncmp(parser->at, "\\n\"", 3) == 0)
				parser->at += 2;
			else
				buffer_add_char(&text, take_character(parser));
		}
		if (!accept(parser, "\""))
			return NULL;
	}
	const char *copy = arena_strdup(parser->storage, buffer_string(&text));
	return make(parser, (struct expr){ EXPR_STRING, .text = copy });
}

static const struct tracepoint_field *parse_field_name(struct parser *parser)
{
	word name;
	if (accept(parser, "ent.pid")) /* the kernel's own name for it */
		return tracepoint_find_field(parser->tracepoint, "common_pid");
	return accept_word(parser, name) ? tracepoint_find_field(parser->tracepoint, name) : NULL;
}

static const struct expr *make_item(struct parser *parser, const struct tracepoint_field *field,
				    const struct expr *index)
{
	return make(parser, (struct expr){ EXPR_ITEM,
					   { field->item_size, field->is_signed },
					   .field = field,
					   .operands = { index } });
}

static const struct expr *parse_field(struct parser *parser)
{
	const struct tracepoint_field *field = parse_field_name(parser);
	if (field && field->layout == FIELD_SCALAR)
		return make_item(parser, field, NULL);
	return field ? make(parser, (struct expr){ EXPR_BYTES, .field = field }) : NULL;
}

/* Pairs such as `, { 1, "S" }`. One whose value the kernel left as an enum's name is skipped. */
static const struct expr *parse_names(struct parser *parser, struct expr expr)
{
	const struct value_name **link = &expr.names;
	while (accept(parser, ",") && accept(parser, "{")) {
		const char *value_end = find_argument_end(parser->at);
		const struct expr *value = parse_choice(parser);
		bool is_known = value && value->kind == EXPR_NUMBER && peek(parser) == ',';
		parser->at = value_end;
		const struct expr *name = accept(parser, ",") ? parse_choice(parser) : NULL;
		if (!accept(parser, "}"))
			return NULL;
		if (!is_known || !name || name->kind != EXPR_STRING)
			continue;
		struct value_name *pair = arena_alloc(parser->storage, sizeof(*pair));
		*pair = (struct value_name){ value->number, name->text };
		*link = pair;
		link = &pair->next;
	}
	return make(parser, expr);
}

static const struct expr *parse_next(struct parser *parser)
{
	return accept(parser, ",") ? parse_choice(parser) : NULL;
}

static const struct expr *parse_named_value(struct parser *parser, enum expr_kind kind)
{
	struct expr expr = { kind, .operands = { parse_choice(parser) } };
	if (kind == EXPR_FLAGS) {
		const struct expr *separator = parse_next(parser);
		if (!separator || separator->kind != EXPR_STRING)
			return NULL;
		expr.text = separator->text;
	}
	return is_integer(expr.operands[0]) ? parse_names(parser, expr) : NULL;
}

/* `separator` is NULL for __print_array, which also gives the size of an item. */
static const struct expr *parse_dump(struct parser *parser, const char *separator)
{
	const struct expr *bytes = parse_choice(parser);
	const struct expr *count = parse_next(parser);
	const struct expr *size = separator ? make_number(parser, 1, INT_TYPE) : parse_next(parser);
	if (!bytes || bytes->kind != EXPR_BYTES || !is_integer(count) || !size ||
	    size->kind != EXPR_NUMBER || !is_integer_size(size->number))
		return NULL;
	return make(parser, (struct expr){ separator ? EXPR_HEX : EXPR_ARRAY,
					   .number = size->number, .text = separator,
					   .field = bytes->field, .operands = { count } });
}

static const struct expr *parse_whole_array(struct parser *parser)
{
	const struct tracepoint_field *field = parse_field_name(parser);
	const struct expr *size = parse_next(parser);
	if (!field || !size || size->kind != EXPR_NUMBER || !is_integer_size(size->number))
		return NULL;
	const struct expr *all = make_number(parser, UINT64_MAX, WIDEST_TYPE);
	return make(parser, (struct expr){ EXPR_ARRAY, .number = size->number, .field = field,
					   .operands = { all } });
}

static const struct expr *parse_getter(struct parser *parser, const char *what)
{
	struct expr expr = { EXPR_BYTES, .field = parse_field_name(parser) };
	what += strncmp(what, "rel_", 4) == 0 ? 4 : 0;
	if (strcmp(what, "dynamic_array_len") == 0)
		expr = (struct expr){ EXPR_LENGTH, { 4, false }, .field = expr.field };
	else if (strcmp(what, "bitmask") == 0 || strcmp(what, "cpumask") == 0)
		expr.kind = EXPR_BITMASK;
	return expr.field ? make(parser, expr) : NULL;
}

static bool is_one_of(const char *name, const char *words)
{
	size_t length = strlen(name);
	for (const char *at = words; (at = strstr(at, name)); at++)
		if (at > words && at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

/* Reads a type's name. Its size is 0 if it is unknown. Returns false if there is none. */
static bool parse_type(struct parser *parser, struct integer_type *out)
{
	static const struct {
		const char *names;
		struct integer_type type;
	} known[] = {
		{ " u8 __u8 uint8_t bool ", { 1, false } },
		{ " s8 __s8 int8_t char ", { 1, true } },
		{ " u16 __u16 uint16_t ", { 2, false } },
		{ " s16 __s16 int16_t short ", { 2, true } },
		{ " u32 __u32 uint32_t uint gfp_t dev_t ", { 4, false } },
		{ " s32 __s32 int32_t pid_t ", { 4, true } },
		{ " u64 __u64 uint64_t ", { 8, false } },
		{ " s64 __s64 int64_t loff_t ", { 8, true } },
	};
	uint8_t long_size = parser->tracepoint->long_size;
	unsigned words = 0;
	unsigned longs = 0;
	bool is_unsigned = false;
	*out = (struct integer_type){ 0 };
	for (word name; accept_word(parser, name); words++) {
		is_unsigned |= is_one_of(name, " unsigned size_t ");
		if (is_one_of(name, " long size_t ssize_t "))
			*out = (struct integer_type){ longs++ ? 8 : long_size, true };
		else if (is_one_of(name, " int unsigned signed ") && !out->size)
			*out = INT_TYPE;
		for (size_t i = 0; i < COUNT_OF(known); i++)
			if (is_one_of(name, known[i].names))
				*out = known[i].type;
	}
	out->is_signed &= !is_unsigned;
	while (words && accept(parser, "*"))
		*out = (struct integer_type){ long_size, false };
	return words > 0;
}

static const struct expr *parse_call(struct parser *parser, const char *name)
{
	struct integer_type type;
	if (is_one_of(name, " __print_flags __print_flags_u64 "))
		return parse_named_value(parser, EXPR_FLAGS);
	if (is_one_of(name, " __print_symbolic __print_symbolic_u64 "))
		return parse_named_value(parser, EXPR_SYMBOLIC);
	if (is_one_of(name, " __print_hex __print_hex_str "))
		return parse_dump(parser, strcmp(name, "__print_hex") == 0 ? " " : "");
	if (strcmp(name, "__print_array") == 0)
		return parse_dump(parser, NULL);
	if (strcmp(name, "__print_dynamic_array") == 0)
		return parse_whole_array(parser);
	if (strncmp(name, "__get_", strlen("__get_")) == 0)
		return parse_getter(parser, name + strlen("__get_"));
	if (strcmp(name, "sizeof") == 0 && parse_type(parser, &type) && type.size)
		return make_number(parser, type.size, WIDEST_TYPE);
	if (strcmp(name, "__builtin_expect") != 0)
		return NULL;
	const struct expr *value = parse_choice(parser);
	return parse_next(parser) ? value : NULL;
}

/* After an opening bracket. Moves past the closing one if they hold a type. */
static bool accept_cast(struct parser *parser, struct integer_type *type)
{
	const char *start = parser->at;
	if (parse_type(parser, type) && accept(parser, ")")) {
		char next = peek(parser);
		if (type->size || is_word_character(next) || next == '(' || next == '~')
			return true;
	}
	parser->at = start;
	return false;
}

static const struct expr *parse_bracket(struct parser *parser)
{
	struct integer_type type;
	if (!accept_cast(parser, &type)) {
		const struct expr *inner = parse_choice(parser);
		return accept(parser, ")") ? inner : NULL;
	}
	const struct expr *value = parse_unary(parser);
	if (!is_integer(value) || !type.size)
		return value;
	return make(parser, (struct expr){ EXPR_CAST, type, .operands = { value } });
}

static const struct expr *parse_primary(struct parser *parser)
{
	word name;
	if (isdigit((unsigned char)peek(parser)))
		return parse_number(parser);
	if (peek(parser) == '"')
		return parse_string(parser);
	if (accept(parser, "'")) {
		uint8_t character = *parser->at ? take_character(parser) : 0;
		return accept(parser, "'") ? make_number(parser, character, INT_TYPE) : NULL;
	}
	if (accept(parser, "REC->") || accept(parser, "(REC)->"))
		return parse_field(parser);
	if (accept(parser, "("))
		return parse_bracket(parser);
	if (!accept_word(parser, name))
		return NULL;
	if (is_one_of(name, " true false NULL "))
		return make_number(parser, *name == 't', INT_TYPE);
	const struct expr *result = accept(parser, "(") ? parse_call(parser, name) : NULL;
	return result && accept(parser, ")") ? result : NULL;
}

static const struct expr *parse_indexed(struct parser *parser)
{
	const struct expr *array = parse_primary(parser);
	if (!array || array->kind != EXPR_BYTES || !accept(parser, "["))
		return array;
	const struct expr *index = parse_choice(parser);
	return is_integer(index) && accept(parser, "]") ? make_item(parser, array->field, index)
							: NULL;
}

static const struct expr *parse_signed(struct parser *parser)
{
	static const struct {
		const char *token;
		int operation; /* with `left` before the operand */
		int64_t left;
	} prefixes[] = { { "-", '-', 0 }, { "+", '+', 0 }, { "~", '^', -1 }, { "!", OP_EQUAL, 0 } };
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (accept(parser, prefixes[i].token))
			return make_binary(parser, prefixes[i].operation,
					   make_number(parser, prefixes[i].left, INT_TYPE),
					   parse_unary(parser));
	return parse_indexed(parser);
}

static const struct expr *descend(struct parser *parser,
				  const struct expr *(*parse)(struct parser *))
{
	const struct expr *expr = ++parser->depth > MAX_HEIGHT ? NULL : parse(parser);
	parser->depth--;
	return expr;
}

static const struct expr *parse_unary(struct parser *parser)
{
	return descend(parser, parse_signed);
}

static const struct expr *parse_binary(struct parser *parser, int weakest)
{
	/* Longer tokens come before their prefixes. */
	static const struct binary_operator {
		const char *token;
		int operation, strength;
	} operators[] = {
		{ "||", OP_OR, 1 },
		{ "&&", OP_AND, 2 },
		{ "==", OP_EQUAL, 6 },
		{ "!=", OP_UNEQUAL, 6 },
		{ "<=", OP_LESS_EQUAL, 7 },
		{ ">=", OP_MORE_EQUAL, 7 },
		{ "<<", OP_SHIFT_LEFT, 8 },
		{ ">>", OP_SHIFT_RIGHT, 8 },
		{ "|", '|', 3 },
		{ "^", '^', 4 },
		{ "&", '&', 5 },
		{ "<", '<', 7 },
		{ ">", '>', 7 },
		{ "+", '+', 9 },
		{ "-", '-', 9 },
		{ "*", '*', 10 },
		{ "/", '/', 10 },
		{ "%", '%', 10 },
		{ 0 },
	};
	const struct expr *left = parse_unary(parser);
	while (left) {
		const char *start = parser->at;
		const struct binary_operator *next = operators;
		while (next->token && !accept(parser, next->token))
			next++;
		if (next->strength < weakest) {
			parser->at = start;
			break;
		}
		left = make_binary(parser, next->operation, left,
				   parse_binary(parser, next->strength + 1));
	}
	return left;
}

static const struct expr *parse_conditional(struct parser *parser)
{
	const struct expr *test = parse_binary(parser, 1);
	if (!is_integer(test) || !accept(parser, "?"))
		return test;
	const struct expr *yes = parse_choice(parser);
	const struct expr *no = yes && accept(parser, ":") ? parse_choice(parser) : NULL;
	if (!no)
		return NULL;
	struct expr expr = { EXPR_CHOICE, .operands = { test, yes, no } };
	if (is_integer(yes) && is_integer(no))
		expr.type = common_type(yes->type, no->type);
	return make(parser, expr);
}

static const struct expr *parse_choice(struct parser *parser)
{
	return descend(parser, parse_conditional);
}
// NOLINTEND(misc-no-recursion)

static uint64_t fields_named(struct parser parser, const char *end)
{
	uint64_t named = 0;
	while (parser.at < end) {
		if (!is_word_character(*parser.at) || isdigit((unsigned char)*parser.at)) {
			parser.at++;
			continue;
		}
		const struct tracepoint_field *field = parse_field_name(&parser);
		if (field)
			named |= UINT64_C(1) << MIN(field - parser.tracepoint->fields.items, 63);
	}
	return named;
}

void expr_parse_print_format(const struct tracepoint *tracepoint, struct arena *storage,
			     expr_arguments *out)
{
	struct parser parser = { tracepoint->print_format, tracepoint, storage };
	if (strlen(parser.at) > MAX_SOURCE)
		return;
	do {
		const char *end = find_argument_end(parser.at);
		struct expr_argument argument = { .fields = fields_named(parser, end) };
		argument.expr = parse_choice(&parser);
		peek(&parser);
		if (parser.at != end)
			argument.expr = NULL;
		VEC_PUSH(out, argument);
		parser.at = end;
	} while (accept(&parser, ","));
}
