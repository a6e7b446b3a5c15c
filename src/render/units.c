#include "render/units.h"

static void add_fixed_point(struct buffer *out, uint64_t value, unsigned decimals)
{
	buffer_add_decimal(out, value, decimals + 1, '0');
	if (!decimals)
		return;
	char *end = buffer_reserve(out, 1);
	for (unsigned i = 0; i < decimals; i++, end--)
		end[0] = end[-1];
	*end = '.';
	out->size++;
}

void units_add_duration(struct buffer *out, uint64_t ns)
{
	static const char units[][4] = { " ns", " us", " ms", " s" };
	enum {
		DIGITS_IN_SECOND = 9
	};
	unsigned dropped = 0;
	uint64_t value = ns;
	for (uint64_t rest = ns; value >= 1000 && dropped < DIGITS_IN_SECOND; dropped++) {
		value = rest / 10 + (rest % 10 >= 5);
		rest /= 10;
	}
	unsigned unit = (dropped + 2) / 3;
	add_fixed_point(out, value, unit * 3 - dropped);
	buffer_add_text(out, units[unit]);
}

void units_add_moment(struct buffer *out, uint64_t ns, unsigned width)
{
	buffer_add_decimal(out, ns / 1000000000, width, ' ');
	buffer_add_char(out, '.');
	buffer_add_decimal(out, ns / 1000 % 1000000, 6, '0');
}

void units_add_share(struct buffer *out, uint64_t part, uint64_t whole)
{
	if (!whole) {
		buffer_add_char(out, '-');
		return;
	}
	double hundredths = 10000 * (double)part / (double)whole + 0.5;
	add_fixed_point(out, (uint64_t)MIN(hundredths, 0x1p63), 2);
	buffer_add_char(out, '%');
}

void units_add_count(struct buffer *out, uint64_t count)
{
	uint64_t scale = 1;
	while (count / scale >= 1000)
		scale *= 1000;
	buffer_add_decimal(out, count / scale, 0, ' ');
	while (scale /= 1000) {
		buffer_add_char(out, ',');
		buffer_add_decimal(out, count / scale % 1000, 3, '0');
	}
}

void units_add_counted(struct buffer *out, uint64_t count, const char *noun)
{
	units_add_count(out, count);
	buffer_add_char(out, ' ');
	buffer_add_text(out, noun);
	if (count != 1)
		buffer_add_char(out, 's');
}
