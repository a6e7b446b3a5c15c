/* The text form of annotated functions. */
#pragma once

#include "render/annotate.h"

void annotate_text_function(const struct annotate_writer *writer,
			    const struct annotation *annotation);
void annotate_text_end(const struct annotate_writer *writer, const struct annotate_gaps *gaps);
