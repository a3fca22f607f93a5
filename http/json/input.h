/*
 * Reads the fields of a JSON object, or the parameters of a query. Private to http.
 *
 * The first fault sticks in the status, and later reads give their defaults, so a handler reads
 * straight down and checks once. A null field is the same as an absent one.
 */
#pragma once

#include <jansson.h>

#include "admin/operation/admin_op.h"

struct input {
	json_t *object;     /* NULL has no fields */
	const char *prefix; /* of its fields' names in sentences, such as "filter." */
	bool textual;       /* from a query, where every value is a string */
	struct status *fault;
};

/* Reads the fields of `object`, which the caller keeps alive. */
struct input input_of(json_t *object, const char *prefix, struct status *fault);

/* Parses within the stated limits. Blank text is the empty object. `what` is such as "body". */
json_t *input_parse(struct slice text, const char *what, struct status *status);

/* Undoes percent-encoding. */
bool input_unescape(struct slice text, struct buffer *out, struct status *status);

PRINTF_LIKE(2) void input_fail(const struct input *input, const char *format, ...);

/* `names` have spaces between them. */
bool input_is_among(const char *name, const char *names);

/* Refuses any field that is not among those named, which have spaces between them. */
void input_allow(const struct input *input, const char *names);

json_t *input_value(const struct input *input, const char *name);

/* The slice of a JSON string, or NULL data for anything else. */
struct slice input_slice(const json_t *value);

/* An absent one has NULL data. */
struct slice input_string(const struct input *input, const char *name);
bool input_bool(const struct input *input, const char *name, bool fallback);
int64_t input_integer(const struct input *input, const char *name, int64_t lowest, int64_t highest,
		      int64_t fallback);
int input_choice(const struct input *input, const char *name, const char *const *words,
		 int fallback);

/* A list of words, or one string with commas. Gives a bit for each word that is left out. */
unsigned input_excluded(const struct input *input, const char *name, const char *const *words);

/* Milliseconds since 1970, or 0 if it is absent. */
int64_t input_time(const struct input *input, const char *name);

struct input input_object(const struct input *input, const char *name, const char *prefix);

/* A string, number or boolean as a property's value; anything else is null. */
struct value input_scalar(const json_t *json);

/* An object whose values are strings, numbers, booleans and nulls, as a list of properties. */
void input_properties(const struct input *input, struct buffer *properties);

/*
 * Attributes, as a list of properties. They stand in the object itself or under `attributes`. Its
 * fields that are among `others` are left alone. A list of strings is joined with commas.
 */
void input_attributes(const struct input *input, const char *others, struct buffer *properties);

/* A queue's name, or an object with `type`, `name` and `subscription`. Absent, it has no name. */
struct queue_ref input_ref(const struct input *input, const char *name, const char *prefix);

/* The `limit` of a list. */
size_t input_page_limit(const struct input *query);
void input_fail_cursor(const struct input *query);

/* A `cursor` that is one number. */
uint64_t input_id_cursor(const struct input *query, uint64_t fallback);

/* A `cursor` that is two numbers with a dot between. Absent, it leaves them as they are. */
void input_pair_cursor(const struct input *query, uint64_t *first, uint64_t *second);

/* The parameter `wait`: seconds, which may have a fraction. */
int64_t input_wait_ms(const struct input *query);
