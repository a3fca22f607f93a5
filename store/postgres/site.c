#include "postgres/site.h"

#include <ctype.h>
#include <libpq-fe.h>
#include <stdlib.h>
#include <string.h>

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

/* What libpq says of a bad URL quotes it, password and all, so that is not passed on. */
static bool check_url(struct site *site, struct status *status)
{
	PQconninfoOption *options = PQconninfoParse(site->url, NULL);

	for (const PQconninfoOption *option = options; option && option->keyword; option++)
		if (option->val && strncmp(option->keyword, "host", strlen("host")) == 0)
			site->has_several_hosts |= slice_has(slice_of(option->val), ',');
	if (!options)
		return status_fail(
			status, STATUS_INVALID,
			"%s is malformed, or has a parameter that libpq does not know; "
			"write it like postgresql://USER@HOST:5432/DATABASE?schema=NAME.",
			site->label);
	PQconninfoFree(options);
	return true;
}

bool site_parse(struct site *site, const char *url, struct status *status)
{
	struct slice schema = SLICE("penstock");
	struct buffer label = {0};
	struct buffer rest = {0};
	struct slice parameters;
	struct slice scheme;
	struct slice start;
	char separator = '?';

	slice_cut(slice_of(url), '?', &start, &parameters);
	slice_cut(start, ':', &scheme, &start);
	buffer_printf(&rest, "postgresql:%.*s", SLICE_ARGS(start));
	for (struct slice parameter; slice_next_part(&parameters, '&', &parameter);) {
		if (slice_take_prefix(&parameter, "schema=")) {
			schema = parameter;
		} else if (parameter.length) {
			buffer_printf(&rest, "%c%.*s", separator, SLICE_ARGS(parameter));
			separator = '&';
		}
	}
	url_add_without_password(&label, slice_of(url));
	*site = (struct site){buffer_string(&rest), slice_to_string(schema),
			      .label = buffer_string(&label)};
	return check_schema(schema, status) && check_url(site, status);
}

void site_free(struct site *site)
{
	free(site->url);
	free(site->schema);
	free(site->label);
	*site = (struct site){0};
}
