/*
 * The one filter, from a query or a job's `filter`, and back to JSON. Private to http.
 */
#pragma once

#include "http/json/input.h"

#define FILTER_PARAMETERS                                                                         \
	"ids selector text states kinds origin origin_type origin_subscription cause job before " \
	"after"

/* The spec borrows from the input, and from `ids`. A query's `limit` counts only if `limited`. */
struct filter_spec filter_from_query(const struct input *input, bool limited, struct buffer *ids);
struct filter_spec filter_from_object(const struct input *input, struct buffer *ids);

json_t *filter_json(const struct filter_spec *spec);

/* Adds a list of ids as varints. */
void filter_read_ids(const struct input *input, const json_t *list, struct buffer *ids);
