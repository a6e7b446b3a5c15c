/* The hot functions of a profile, with their callers and callees. */
#pragma once

#include "analysis/report.h"
#include "browser/browser.h"

struct report_view_options {
	struct report_options report;
	const struct sample_filter *filter; /* the one that the profile was built with */
	bool with_samples, with_period;
};

/* `profile` must be by thread and have samples. It must outlive the view, as must the filter. */
struct view *report_view_new(const struct profile *profile,
			     const struct report_view_options *options);
