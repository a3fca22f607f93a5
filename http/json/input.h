/*
 * Reads the fields of a JSON object, or the parameters of a query. Any thread.
 *
 * The first error sticks in `fault`, and later ones are ignored, so a handler reads straight down
 * and checks once. A null field is the same as an absent one.
 */
#pragma once

#include <jansson.h>

#include "admin/operation/admin_op.h"

struct input {
	json_t *object;     /* NULL reads as an empty object */
	const char *prefix; /* put before field names in errors, such as "filter." */
	bool textual;       /* from a query, where every value is a string */
	struct status *fault;
};

/* Reads the fields of `object`, which the caller keeps alive. */
struct input input_of(json_t *object, const char *prefix, struct status *fault);

/*
 * Parses within the limits on nesting and values; returns NULL on an error. Blank text gives an
 * empty object. `what` names the text in errors, such as "body".
 */
json_t *input_parse(struct slice text, const char *what, struct status *status);

/* Undoes percent-encoding. Fails unless the result is UTF-8. */
bool input_unescape(struct slice text, struct buffer *out, struct status *status);

/* Sets the fault to STATUS_INVALID, unless there is one already. */
PRINTF_LIKE(2) void input_fail(const struct input *input, const char *format, ...);

/* Whether `name` is one of `names`, which have spaces between them. */
bool input_is_among(const char *name, const char *names);

/* Refuses any field that is not among those named, which have spaces between them. */
void input_allow(const struct input *input, const char *names);

/* Borrowed; NULL if the field is absent or null. */
json_t *input_value(const struct input *input, const char *name);

/* The slice of a JSON string, or NULL data for anything else. */
struct slice input_slice(const json_t *value);

/* An absent string has NULL data. */
struct slice input_string(const struct input *input, const char *name);
bool input_bool(const struct input *input, const char *name, bool fallback);
int64_t input_integer(const struct input *input, const char *name, int64_t lowest, int64_t highest,
		      int64_t fallback);
int input_choice(const struct input *input, const char *name, const char *const *words,
		 int fallback);

/*
 * Reads a list of words, or one string with commas. Returns a bit for each of `words` that is left
 * out; 0 if the field is absent.
 */
unsigned input_excluded(const struct input *input, const char *name, const char *const *words);

/* Returns milliseconds since 1970, or 0 if the field is absent. */
int64_t input_time(const struct input *input, const char *name);

struct input input_object(const struct input *input, const char *name, const char *prefix);

/* A string, number or boolean as a property's value; anything else is null. */
struct value input_scalar(const json_t *json);

/*
 * Adds the object's fields to a list of properties. Each must be a string, number, boolean or null.
 */
void input_properties(const struct input *input, struct buffer *properties);

/*
 * Adds attributes to a list of properties. They may be in the object itself or under `attributes`.
 * Fields named in `others` are skipped, and a list of strings is joined with commas.
 */
void input_attributes(const struct input *input, const char *others, struct buffer *properties);

/*
 * Reads a queue's name, or an object with `type`, `name` and `subscription`. If the field is
 * absent, the result's name has NULL data.
 */
struct queue_ref input_ref(const struct input *input, const char *name, const char *prefix);

/* The `limit` of a list. */
size_t input_page_limit(const struct input *query);
void input_fail_cursor(const struct input *query);

/* Reads a `cursor` that is one number. */
uint64_t input_id_cursor(const struct input *query, uint64_t fallback);

/* Reads a `cursor` of two numbers with a dot between. Without one, both stay as they are. */
void input_pair_cursor(const struct input *query, uint64_t *first, uint64_t *second);

/* Reads the parameter `wait`, which is in seconds and may have a fraction. */
int64_t input_wait_ms(const struct input *query);
