/*
 * One request in Jolokia's protocol, read from a JSON object or from the path of a GET. Loop
 * thread.
 */
#pragma once

#include "http/activemq/bean_attributes.h"
#include "http/json/input.h"

/* What may be in the query, or in a request's `config`. No answer has a stack trace. */
#define JOLOKIA_OPTIONS "ignoreErrors canonicalNaming maxDepth includeStackTrace mimeType"

enum jolokia_type {
	JOLOKIA_READ,
	JOLOKIA_SEARCH,
	JOLOKIA_LIST,
	JOLOKIA_VERSION,
};

struct jolokia_request {
	json_t *source;        /* borrowed, as is all text here */
	struct status refusal; /* unless its code is STATUS_OK, the rest may be unset */
	enum jolokia_type type;

	struct object_name name; /* for a list, that of the bean in its path */
	struct bean_naming naming;
	json_t *attribute; /* a name, a list of them, or NULL for all */
	struct attribute_set attributes;
	json_t *path; /* owned: a list of its parts, unescaped */
	bool ignores_errors;
	int max_depth; /* of a list */

	struct buffer listed_name; /* storage for `name` */
};

/* Returns the new object that a path such as `read/MBEAN/ATTRIBUTE` stands for. */
json_t *jolokia_source_of_path(struct slice path);

/* `query` has the options that the request does not set itself. */
void jolokia_request_init(struct jolokia_request *request, json_t *source, json_t *query,
			  const struct registry *registry);
void jolokia_request_free(struct jolokia_request *request);

/* Returns a new object that repeats the request, for its answer. */
json_t *jolokia_request_echo(const struct jolokia_request *request);
