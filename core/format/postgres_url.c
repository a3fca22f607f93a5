#include "format/postgres_url.h"

#include <libpq-fe.h>

#include "format/endpoint.h"

/* SCHEME://[LOGIN@]PLACE[?QUERY], cut where libpq cuts it. It refuses a parameter of ours. */
struct parts {
	struct slice start; /* the scheme and the slashes */
	struct slice login; /* with its @ */
	struct slice place; /* hosts, ports and the database */
	struct slice query;
};

/* The login ends at the first @, unless a / comes before that. So it may hold a ?. */
static struct parts split(struct slice text)
{
	struct parts parts = {0};
	struct slice scheme;
	struct slice rest;
	struct slice login;
	struct slice after;

	slice_cut(text, ':', &scheme, &rest);
	slice_take_prefix(&rest, "//");
	parts.start = slice_prefix(text, text.length - rest.length);
	if (slice_cut(rest, '@', &login, &after) && !slice_has(login, '/')) {
		parts.login = slice_prefix(rest, login.length + 1);
		rest = after;
	}
	slice_cut(rest, '?', &parts.place, &parts.query);
	return parts;
}

/* libpq would take part of a password for a user, host or database, and name that in its errors. */
static bool has_stray_password(const struct parts *parts)
{
	return slice_has(parts->place, '@') || slice_contains(parts->place, SLICE("password=")) ||
	       (slice_has(parts->login, '?') && slice_contains(parts->login, SLICE("password=")));
}

static void add_parameter(struct buffer *out, size_t *count, struct slice parameter)
{
	buffer_printf(out, "%c%.*s", (*count)++ ? '&' : '?', SLICE_ARGS(parameter));
}

static void take_schema(struct postgres_url *url, const struct parts *parts)
{
	struct slice rest = parts->query;
	size_t count = 0;

	buffer_printf(&url->for_libpq, "postgresql://%.*s%.*s", SLICE_ARGS(parts->login),
		      SLICE_ARGS(parts->place));
	for (struct slice parameter; slice_next_part(&rest, '&', &parameter);) {
		if (slice_take_prefix(&parameter, "schema="))
			url->schema = parameter;
		else if (parameter.length)
			add_parameter(&url->for_libpq, &count, parameter);
	}
}

/* libpq marks the options that a dialog must not display. A name in percent signs is hidden too. */
static bool may_show(const PQconninfoOption *options, struct slice name)
{
	for (const PQconninfoOption *option = options; option->keyword; option++)
		if (slice_is(name, option->keyword))
			return !*option->dispchar;
	return slice_is(name, "schema");
}

static void add_shown(struct buffer *out, const struct parts *parts,
		      const PQconninfoOption *options)
{
	struct slice rest = parts->query;
	struct slice name;
	struct slice value;
	size_t count = 0;
	bool has_password = slice_cut(parts->login, ':', &name, &value);

	buffer_printf(out, "%.*s%.*s%s%.*s", SLICE_ARGS(parts->start), SLICE_ARGS(name),
		      has_password ? ":***@" : "", SLICE_ARGS(parts->place));
	for (struct slice parameter; slice_next_part(&rest, '&', &parameter);) {
		if (!slice_cut(parameter, '=', &name, &value))
			continue;
		add_parameter(out, &count, name);
		buffer_add_byte(out, '=');
		buffer_add(out, may_show(options, name) ? value : SLICE("***"));
	}
}

bool postgres_url_parse(struct postgres_url *url, struct slice text, struct status *status)
{
	struct parts parts = split(text);

	*url = (struct postgres_url){0};
	take_schema(url, &parts);

	/* What libpq says of a bad URL quotes it, password and all, so that is not asked for. */
	PQconninfoOption *options = has_stray_password(&parts)
					    ? NULL
					    : PQconninfoParse(buffer_string(&url->for_libpq), NULL);

	if (!options) {
		buffer_printf(&url->shown, "%.*s***", SLICE_ARGS(parts.start));
		return status_fail(
			status, STATUS_INVALID,
			"The store's URL is malformed, or has a parameter that libpq does not "
			"know; write it like postgresql://USER:PASSWORD@HOST:5432/DATABASE, with "
			"%%40 for @, %%2F for /, %%26 for & and %%25 for %% within a part.");
	}
	add_shown(&url->shown, &parts, options);
	for (const PQconninfoOption *option = options; option->keyword; option++) {
		struct slice keyword = slice_of(option->keyword);

		if (slice_is(keyword, "host") || slice_is(keyword, "hostaddr"))
			url->has_several_hosts |= slice_has(slice_of(option->val), ',');
	}
	PQconninfoFree(options);
	return true;
}

void postgres_url_free(struct postgres_url *url)
{
	buffer_free(&url->for_libpq);
	buffer_free(&url->shown);
}

void postgres_url_add_shown(struct buffer *out, struct slice text)
{
	struct postgres_url url;
	struct status unused;

	if (!url_is_postgres(text)) {
		buffer_add(out, text);
		return;
	}
	postgres_url_parse(&url, text, &unused);
	buffer_add(out, buffer_slice(&url.shown));
	postgres_url_free(&url);
}
