/*
 * Reads a message filter from a query or from a job's `filter`, and writes one as JSON. Any thread.
 */
#pragma once

#include "http/json/input.h"

#define FILTER_PARAMETERS                                                                         \
	"ids selector text states kinds origin origin_type origin_subscription cause job before " \
	"after topics spelling"

/* The words of `spelling`. */
extern const char *const spelling_names[];

#define KEPT_FILTER_PARAMETERS FILTER_PARAMETERS " left_after left_before left_by consumer"

/* The spec borrows from the input, and from `ids`. A query's `limit` counts only if `limited`. */
struct filter_spec filter_from_query(const struct input *input, bool limited, struct buffer *ids);
struct filter_spec filter_from_object(const struct input *input, struct buffer *ids);

json_t *filter_json(const struct filter_spec *spec);

/* Reads a JSON list of message ids, and adds them to `ids` as varints. */
void filter_read_ids(const struct input *input, const json_t *list, struct buffer *ids);
