#include "store/postgres/url.h"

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

bool pg_url_parse(struct pg_url *url, const char *text, struct status *status)
{
	struct postgres_url parts;
	bool parsed = postgres_url_parse(&parts, slice_of(text), status);
	struct slice schema = parts.schema.data ? parts.schema : SLICE("penstock");

	*url = (struct pg_url){.conninfo = slice_to_string(buffer_slice(&parts.for_libpq)),
			       .schema = slice_to_string(schema),
			       .label = slice_to_string(buffer_slice(&parts.shown)),
			       .has_several_hosts = parts.has_several_hosts};
	postgres_url_free(&parts);
	return parsed && check_schema(schema, status);
}

void pg_url_free(struct pg_url *url)
{
	free(url->conninfo);
	free(url->schema);
	free(url->label);
	*url = (struct pg_url){0};
}
