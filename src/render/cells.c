#include "render/cells.h"

#include "analysis/report.h"
#include "base/text.h"
#include "render/units.h"

void name_write_text(struct buffer *out, const char *name)
{
	name = name ?: "[unknown]";
	text_add_printable(out, name, strlen(name));
}

void frame_write_text(struct buffer *out, const struct frame *frame)
{
	const char *symbol = frame_symbol(frame);
	if (symbol) {
		name_write_text(out, symbol);
		if (frame_is_inlined(frame))
			buffer_add_text(out, " (inlined)");
		return;
	}
	AUTO(buffer_free) struct buffer label = { 0 };
	frame_add_label(&label, frame);
	text_add_printable(out, label.data, label.size);
}

void period_write_time(struct buffer *out, const struct event_profile *event, uint64_t period)
{
	if (!period) {
		buffer_add_char(out, '0');
		return;
	}
	if (event->time_basis == TIME_ESTIMATED)
		buffer_add_char(out, '~');
	units_add_duration(out, period_to_ns(event, period));
}
