/*
 * The one filter, from a query or a job's `filter`, and back to JSON. Private to http.
 */
#pragma once

#include "input.h"

#define FILTER_PARAMETERS "selector text states kinds origin before after"

/* The parts in FILTER_PARAMETERS. The spec borrows from the input. */
struct filter_spec filter_from_query(const struct input *input);

/* Those, `limit`, and `ids`, which the spec borrows from `ids`. */
struct filter_spec filter_from_object(const struct input *input, struct buffer *ids);

json_t *filter_json(const struct filter_spec *spec);

/* Adds a list of ids as varints. */
void filter_read_ids(const struct input *input, const json_t *list, struct buffer *ids);
