#include "format/postgres_url.h"

#include "format/url.h"

#include <libpq-fe.h>

/* The spans of the text that are needed to take out `schema`, and to hide secrets. */
struct postgres_url_spans {
	struct url url;
	struct slice target; /* hosts, ports and the database */
	struct slice query;
};

/* url_split() ends the login where libpq does, so a password may hold a question mark. */
static struct postgres_url_spans find_spans(struct slice text)
{
	struct postgres_url_spans spans = {.url = url_split(text)};

	slice_cut(slice_skip(text, (size_t)(spans.url.address.data - text.data)), '?',
		  &spans.target, &spans.query);
	return spans;
}

/*
 * Whether an unescaped character would make libpq take part of a password for a user, host or
 * database, which its error messages then quote.
 */
static bool has_stray_password(const struct postgres_url_spans *spans)
{
	return slice_has(spans->target, '@') || slice_contains(spans->target, SLICE("password=")) ||
	       (slice_has(spans->url.login, '?') &&
		slice_contains(spans->url.login, SLICE("password=")));
}

static void add_parameter(struct buffer *out, size_t *count, struct slice parameter)
{
	buffer_printf(out, "%c%.*s", (*count)++ ? '&' : '?', SLICE_ARGS(parameter));
}

static void take_schema(struct postgres_url *url, const struct postgres_url_spans *spans)
{
	struct slice rest = spans->query;
	size_t count = 0;

	buffer_printf(&url->for_libpq, "postgresql://%.*s%s%.*s", SLICE_ARGS(spans->url.login),
		      spans->url.login.data ? "@" : "", SLICE_ARGS(spans->target));
	for (struct slice parameter; slice_next_part(&rest, '&', &parameter);) {
		if (slice_take_prefix(&parameter, "schema="))
			url->schema = parameter;
		else if (parameter.length)
			add_parameter(&url->for_libpq, &count, parameter);
	}
}

/*
 * libpq marks the options that must not be displayed. An unknown or percent-encoded name may be one
 * of those, so its value is hidden too.
 */
static bool may_show(const PQconninfoOption *options, struct slice name)
{
	for (const PQconninfoOption *option = options; option->keyword; option++)
		if (slice_is(name, option->keyword))
			return !*option->dispchar;
	return slice_is(name, "schema");
}

static void add_shown(struct buffer *out, const struct postgres_url_spans *spans,
		      const PQconninfoOption *options)
{
	struct slice rest = spans->query;
	struct slice name;
	struct slice value;
	size_t count = 0;
	bool has_password = slice_cut(spans->url.login, ':', &name, &value);

	buffer_printf(out, "%.*s://%.*s%s%s%.*s", SLICE_ARGS(spans->url.scheme), SLICE_ARGS(name),
		      has_password ? ":***" : "", spans->url.login.data ? "@" : "",
		      SLICE_ARGS(spans->target));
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
	struct postgres_url_spans spans = find_spans(text);

	*url = (struct postgres_url){0};
	take_schema(url, &spans);

	/* libpq's error message quotes the URL with its password, so it is not used. */
	PQconninfoOption *options = has_stray_password(&spans)
					    ? NULL
					    : PQconninfoParse(buffer_string(&url->for_libpq), NULL);

	if (!options) {
		buffer_printf(&url->shown, "%.*s://***", SLICE_ARGS(spans.url.scheme));
		return status_fail(
			status, STATUS_INVALID,
			"The store's URL is malformed, or has a parameter that libpq does not "
			"know; write it like postgresql://USER:PASSWORD@HOST:5432/DATABASE, with "
			"%%40 for @, %%2F for /, %%26 for & and %%25 for %% within a part.");
	}
	add_shown(&url->shown, &spans, options);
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
