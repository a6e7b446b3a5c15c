/* Where code came from, by its DWARF. Thread-safe. Strings last as long as the binary's set. */
#pragma once

#include "binary/binary.h"

struct source_line {
	const char *file; /* the whole path; within one binary, equal paths have equal pointers */
	uint32_t line;	  /* 0 for code that belongs to no line */
};

/* For inlined code, this is the line in the inlined function. False if there is no line table for
 * it. */
bool binary_find_line(struct binary *binary, uint64_t offset, struct source_line *out);

/* One place where a function was inlined. It does not move, so its address identifies it. */
struct inline_call;

/* The innermost one that holds `offset`, or NULL. */
const struct inline_call *binary_find_inline(struct binary *binary, uint64_t offset);
/* The one around it, or NULL if it lies directly in a real function. */
const struct inline_call *inline_call_outer(const struct inline_call *call);
/* Of the inlined function, spelled as its symbol would be. Within one binary, equal names have
 * equal pointers. */
const char *inline_call_name(struct binary *binary, const struct inline_call *call);
/* Where it was called; "??" and 0 if the compiler did not say. */
struct source_line inline_call_site(struct binary *binary, const struct inline_call *call);

/* Whether debug information of this very build is at hand. */
bool binary_has_dwarf(struct binary *binary);

enum {
	SOURCE_MD5_SIZE = 16
};

/* What the compiler noted of a source file. clang's DWARF 5 has the MD5; gcc notes nothing. */
struct source_stamp {
	bool has_md5;
	uint8_t md5[SOURCE_MD5_SIZE];
	int64_t modified_at; /* 0 when unknown */
};

/* `file` is the very pointer from one of this binary's source lines. */
struct source_stamp binary_source_stamp(struct binary *binary, const char *file);
