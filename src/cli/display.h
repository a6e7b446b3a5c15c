/* Setters for flags that say what a result shows, and how. */
#pragma once

#include "cli/command.h"
#include "render/calls_text.h"

struct call_graph_options {
	struct call_style style;
	bool is_given, has_order;
};

flag_setter flag_set_format;	     /* enum output_format */
flag_setter flag_set_format_or_html; /* the same, for a command that has a page */
flag_setter flag_set_percent;	     /* double, from 0 to 100 */
flag_setter flag_set_call_graph;     /* struct call_graph_options, in perf's syntax */
flag_setter flag_set_model;	     /* const struct takt_model * */
