#include "http/server/precondition.h"

#include "auth/crypto/digest.h"
#include "base/fields.h"
#include "http/server/exchange.h"

enum {
	TAG_BYTES = 16
};

/* In hex and between quotes. Empty if the request's subject does not exist. */
struct entity_tag {
	char text[2 * TAG_BYTES + sizeof("\"\"")];
};

enum tag_match {
	MATCH_ABSENT, /* the request has no such header */
	MATCH_MALFORMED,
	MATCH_NONE,
	MATCH_TAG,
	MATCH_ANY, /* the header is `*`, and the subject exists */
};

/* The path's names are part of the digest, so that one subject's tag does not match another. */
static struct entity_tag present_tag(const struct exchange *exchange)
{
	struct entity_tag tag = {0};
	struct buffer bytes = {0};

	fields_add_sized(&bytes, slice_of(exchange->route->path));
	fields_add_varint(&bytes, exchange->target.ref.type);
	fields_add_sized(&bytes, exchange->target.ref.name);
	fields_add_sized(&bytes, exchange->target.ref.subscription);
	fields_add_varint(&bytes, exchange->target.id);
	if (exchange->route->etag(exchange, &bytes)) {
		struct digest digest = digest_of(&(struct digest){0}, buffer_slice(&bytes));

		bytes.length = 0;
		buffer_add_hex(&bytes, slice_prefix(digest_slice(&digest), TAG_BYTES));
		snprintf(tag.text, sizeof(tag.text), "\"%s\"", buffer_string(&bytes));
	}
	buffer_free(&bytes);
	return tag;
}

/*
 * Reduces a listed tag to the part that the broker made. A proxy that compresses a response marks
 * the tag as weak (nginx, HAProxy) or appends the coding (Apache, Caddy), but the configuration is
 * the same. The quotes are optional, since a shell removes them easily. Empty if it is no tag.
 */
static struct slice bare_tag(struct slice listed)
{
	struct slice bare = listed;
	struct slice coding;

	slice_take_prefix(&bare, "W/");
	if (slice_take_prefix(&bare, "\"")) {
		if (!bare.length || bare.data[bare.length - 1] != '"')
			return (struct slice){0};
		bare.length--;
	}
	if (slice_has(bare, '"') || slice_has(bare, ' ') || slice_has(bare, '*'))
		return (struct slice){0};
	slice_cut(bare, '-', &bare, &coding);
	return bare;
}

static enum tag_match match(const char *header, const struct entity_tag *tag)
{
	struct slice list = slice_trim(slice_of(header));
	struct slice present = bare_tag(slice_of(tag->text));
	enum tag_match found = MATCH_MALFORMED;

	if (!header)
		return MATCH_ABSENT;
	if (slice_is(list, "*"))
		return present.length ? MATCH_ANY : MATCH_NONE;
	for (struct slice listed; slice_next_part(&list, ',', &listed);) {
		struct slice bare = bare_tag(slice_trim(listed));

		if (!slice_trim(listed).length)
			continue;
		if (!bare.length)
			return MATCH_MALFORMED;
		if (found != MATCH_TAG)
			found = slice_equal(bare, present) ? MATCH_TAG : MATCH_NONE;
	}
	return found;
}

static bool refuse_malformed(const char *header, struct status *status)
{
	return status_fail(status, STATUS_INVALID,
			   "%s is empty or malformed; give the ETag of an earlier answer, or *.",
			   header);
}

/* Sets `*is_unmodified` if the request is a GET whose If-None-Match has the present tag. */
static bool evaluate(const struct exchange *exchange, bool *is_unmodified, struct status *status)
{
	struct entity_tag tag = present_tag(exchange);
	enum tag_match wanted = match(exchange_header(exchange, "If-Match"), &tag);
	enum tag_match unwanted = match(exchange_header(exchange, "If-None-Match"), &tag);

	if (wanted == MATCH_MALFORMED || unwanted == MATCH_MALFORMED)
		return refuse_malformed(wanted == MATCH_MALFORMED ? "If-Match" : "If-None-Match",
					status);
	/* Only a PUT acts on what does not exist. Any other request gets its handler's 404. */
	if (!*tag.text)
		return wanted == MATCH_ABSENT || !route_has_method(exchange->route, "PUT") ||
		       status_fail(status, STATUS_PRECONDITION_FAILED,
				   "It does not exist, so If-Match fails and nothing was changed; "
				   "to create it, leave that header out.");
	if (wanted == MATCH_NONE)
		return status_fail(
			status, STATUS_PRECONDITION_FAILED,
			"The configuration no longer has the tag in If-Match, so nothing "
			"was done; read it again, and use its new ETag.");
	if (unwanted == MATCH_ABSENT || unwanted == MATCH_NONE)
		return true;
	*is_unmodified = route_has_method(exchange->route, "GET");
	if (*is_unmodified)
		return true;
	if (unwanted == MATCH_ANY)
		return status_fail(status, STATUS_PRECONDITION_FAILED,
				   "It exists already, so If-None-Match fails and nothing was "
				   "changed; change it instead, or choose another name.");
	return status_fail(status, STATUS_PRECONDITION_FAILED,
			   "The configuration has a tag in If-None-Match, so nothing was changed; "
			   "to change it all the same, leave that header out.");
}

/*
 * A GET of something without a tag matches none that If-None-Match lists, so it goes ahead. Caches
 * that make tags of their own send such requests.
 */
static bool check_untagged(const struct exchange *exchange, struct status *status)
{
	struct slice unwanted = slice_trim(slice_of(exchange_header(exchange, "If-None-Match")));
	const char *refused = NULL;

	if (exchange_header(exchange, "If-Match"))
		refused = "If-Match";
	else if (exchange_header(exchange, "If-None-Match") &&
		 (!route_has_method(exchange->route, "GET") || slice_is(unwanted, "*")))
		refused = "If-None-Match";
	return !refused ||
	       status_fail(status, STATUS_UNSUPPORTED,
			   "This route has no ETag, so it cannot honour %s; leave that header out.",
			   refused);
}

static bool check(const struct exchange *exchange, bool *is_unmodified, struct status *status)
{
	if (!precondition_is_given(exchange))
		return true;
	if (exchange_header(exchange, "If-Unmodified-Since"))
		return status_fail(status, STATUS_UNSUPPORTED,
				   "The broker keeps no times of changes, so it cannot honour "
				   "If-Unmodified-Since; use If-Match.");
	if (!exchange->route->etag)
		return check_untagged(exchange, status);
	return evaluate(exchange, is_unmodified, status);
}

bool precondition_is_given(const struct exchange *exchange)
{
	static const char *const headers[] = {PRECONDITION_HEADERS};

	for (size_t i = 0; i < COUNT_OF(headers); i++)
		if (exchange_header(exchange, headers[i]))
			return true;
	return false;
}

bool precondition_holds(const struct exchange *exchange, struct status *status)
{
	bool is_unmodified = false;

	return check(exchange, &is_unmodified, status);
}

static bool holds_for_op(const struct admin_op *op, struct status *status)
{
	return precondition_holds(CONTAINER_OF(op, struct exchange, op), status);
}

void precondition_handle(struct exchange *exchange)
{
	bool is_unmodified = false;

	exchange->op.precondition = holds_for_op;
	if (!check(exchange, &is_unmodified, &exchange->fault)) {
		reply_refusal(exchange, &exchange->fault);
	} else if (is_unmodified) {
		precondition_add_tag(exchange);
		reply_bytes(exchange, MHD_HTTP_NOT_MODIFIED, NULL, SLICE(""));
	} else {
		exchange->route->handle(exchange);
	}
}

/* The answer to a POST or a DELETE does not show the configuration that a tag would stand for. */
bool precondition_route_sends_tag(const struct http_route *route)
{
	return route->etag && !route_has_method(route, "POST") &&
	       !route_has_method(route, "DELETE");
}

void precondition_add_tag(struct exchange *exchange)
{
	if (!precondition_route_sends_tag(exchange->route))
		return;

	struct entity_tag tag = present_tag(exchange);

	if (*tag.text)
		reply_header(exchange, "ETag", tag.text);
}
