#include "events/formula.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

struct parser {
	const char *at;
	formula_lookup *lookup;
	void *context;
	bool skipping; /* in the branch that is not taken */
	bool failed;
};

static double sum(struct parser *parser);

static bool accept(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, " ");
	bool found = strncmp(parser->at, token, strlen(token)) == 0;
	if (found)
		parser->at += strlen(token);
	return found;
}

static double sum_before(struct parser *parser, const char *token)
{
	double value = sum(parser);
	parser->failed |= !accept(parser, token);
	return value;
}

static double choice(struct parser *parser)
{
	double condition = sum_before(parser, ",");
	bool was_skipping = parser->skipping;
	parser->skipping = was_skipping || condition == 0;
	double yes = sum_before(parser, ",");
	parser->skipping = was_skipping || (condition != 0 && !isnan(condition));
	double no = sum_before(parser, ")");
	parser->skipping = was_skipping;
	return isnan(condition) ? NAN : condition != 0 ? yes : no;
}

/* Unlike fmin() and fmax(), which would hide a missing value. */
static double extreme(struct parser *parser, bool largest)
{
	double a = sum_before(parser, ",");
	double b = sum_before(parser, ")");
	return isnan(a) || isnan(b) ? NAN : (a > b) == largest ? a : b;
}

static double named_value(struct parser *parser)
{
	size_t length = 0;
	while (isalnum((unsigned char)parser->at[length]) ||
	       (parser->at[length] && strchr("_.:", parser->at[length])))
		length++;
	parser->failed |= !length;
	AUTO_FREE char *name = xstrndup(parser->at, length);
	parser->at += length;
	return parser->skipping || parser->failed ? NAN : parser->lookup(parser->context, name);
}

static double factor(struct parser *parser)
{
	if (accept(parser, "("))
		return sum_before(parser, ")");
	if (accept(parser, "if("))
		return choice(parser);
	if (accept(parser, "min("))
		return extreme(parser, false);
	if (accept(parser, "max("))
		return extreme(parser, true);
	if (!isdigit((unsigned char)*parser->at))
		return named_value(parser);
	char *end;
	double value = strtod(parser->at, &end);
	parser->at = end;
	return value;
}

static double product(struct parser *parser)
{
	for (double value = factor(parser);;) {
		if (accept(parser, "*")) {
			value *= factor(parser);
		} else if (accept(parser, "/")) {
			double divisor = factor(parser);
			value = divisor != 0 ? value / divisor : NAN;
		} else {
			return value;
		}
	}
}

static double sum(struct parser *parser)
{
	for (double value = product(parser);;) {
		if (accept(parser, "+"))
			value += product(parser);
		else if (accept(parser, "-"))
			value -= product(parser);
		else
			return value;
	}
}

struct error *formula_evaluate(const char *formula, formula_lookup *lookup, void *context,
			       double *out)
{
	struct parser parser = { formula, lookup, context };
	*out = sum(&parser);
	if (parser.failed || *parser.at)
		return error_new("a CPU model has a malformed formula: %s", formula);
	return NULL;
}
