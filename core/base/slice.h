/*
 * A view of bytes that are owned elsewhere. Any thread.
 * The zero slice is empty and may be passed anywhere. Slices are not NUL-terminated.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

struct slice {
	const char *data;
	size_t length;
};

#define SLICE(literal) ((struct slice){"" literal, sizeof(literal) - 1})

/* The two arguments of a "%.*s". */
#define SLICE_ARGS(slice) (int)(slice).length, (slice).length ? (slice).data : ""

/* NULL gives the empty slice. */
struct slice slice_of(const char *string);
struct slice slice_prefix(struct slice slice, size_t at_most);
struct slice slice_skip(struct slice slice, size_t at_most);
struct slice slice_trim(struct slice slice);

int slice_compare(struct slice a, struct slice b);
bool slice_equal(struct slice a, struct slice b);
bool slice_is(struct slice slice, const char *string);
bool slice_is_any_case(struct slice slice, const char *string);
bool slice_equal_any_case(struct slice a, struct slice b);
bool slice_has(struct slice slice, char byte);
bool slice_contains(struct slice slice, struct slice part);
bool slice_contains_any_case(struct slice slice, struct slice part);

/* Whether the slice matches a glob pattern, in which `*` stands for any run of bytes. */
bool slice_fits(struct slice slice, struct slice pattern);

/* 64-bit FNV-1a. Its results are stored, so it must never change. A peer can cause collisions. */
uint64_t slice_hash(struct slice slice);

/* Removes the prefix if the slice starts with it. */
bool slice_take_prefix(struct slice *slice, const char *prefix);

/* Splits at the first separator. If there is none, returns false with everything in `before`. */
bool slice_cut(struct slice slice, char separator, struct slice *before, struct slice *after);

/*
 * Takes the next part off `rest`. False when none is left. As with strsep(), "a,,b," has four
 * parts. The zero slice has none.
 */
bool slice_next_part(struct slice *rest, char separator, struct slice *part);

/* Parse a decimal integer. False if it overflows, or if the slice holds anything else. */
bool slice_to_u64(struct slice slice, uint64_t *number);
bool slice_to_i64(struct slice slice, int64_t *number);

/* A NUL-terminated copy for the caller to free. */
NEVER_NULL char *slice_to_string(struct slice slice);

/* Copies to `to`, which must have room, and returns the byte after the copy. */
char *slice_copy(char *to, struct slice slice);
