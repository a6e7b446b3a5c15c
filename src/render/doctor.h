/* What `takt doctor` found. */
#pragma once

#include "capture/doctor.h"
#include "render/output.h"

void doctor_write_text(struct output *out, const struct checkup *checkup);
void doctor_write_json(struct output *out, const struct checkup *checkup);
