#include "store/postgres/site.h"

#include <ctype.h>
#include <stdlib.h>

#include "format/postgres_url.h"

enum {
	SCHEMA_BYTES = 63
};

static bool check_schema(struct slice schema, struct status *status)
{
	bool plain = schema.length && schema.length <= SCHEMA_BYTES &&
		     !isdigit((uint8_t)schema.data[0]) &&
		     !slice_is(slice_prefix(schema, 3), "pg_") && !slice_is(schema, "public");

	for (size_t i = 0; i < schema.length; i++)
		plain &= islower((uint8_t)schema.data[i]) || isdigit((uint8_t)schema.data[i]) ||
			 schema.data[i] == '_';
	return plain ||
	       status_fail(status, STATUS_INVALID,
			   "The store needs a schema of its own, named with up to %d small "
			   "letters, digits and _; write it like schema=orders.",
			   SCHEMA_BYTES);
}

bool site_parse(struct site *site, const char *text, struct status *status)
{
	struct postgres_url url;
	bool parsed = postgres_url_parse(&url, slice_of(text), status);
	struct slice schema = url.schema.data ? url.schema : SLICE("penstock");

	*site = (struct site){.url = slice_to_string(buffer_slice(&url.for_libpq)),
			      .schema = slice_to_string(schema),
			      .label = slice_to_string(buffer_slice(&url.shown)),
			      .has_several_hosts = url.has_several_hosts};
	postgres_url_free(&url);
	return parsed && check_schema(schema, status);
}

void site_free(struct site *site)
{
	free(site->url);
	free(site->schema);
	free(site->label);
	*site = (struct site){0};
}
