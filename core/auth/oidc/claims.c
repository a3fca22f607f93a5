#include "auth/oidc/claims.h"

#include "base/fields.h"
#include "base/text.h"
#include "format/keywords.h"
#include "format/timestamp.h"

enum {
	/* A provider whose clock is ahead issues tokens that seem not to be valid yet. */
	CLOCK_SKEW_MS = 60 * 1000,
};

/* The end of the year 9999, beyond which no time can be shown. */
#define LATEST_SECONDS 253402300799.0

static int64_t time_claim_ms(const json_t *claims, const char *name)
{
	double seconds = json_number_value(json_object_get(claims, name));

	return (int64_t)(MAX(0, MIN(seconds, LATEST_SECONDS)) * 1000);
}

int64_t claims_expiry_ms(const json_t *claims)
{
	return time_claim_ms(claims, "exp");
}

/* A claim such as `aud` is one string or a list of them. */
static size_t item_count(const json_t *claim)
{
	return json_is_array(claim) ? json_array_size(claim) : claim != NULL;
}

static struct slice item_at(const json_t *claim, size_t index)
{
	return slice_of(
		json_string_value(json_is_array(claim) ? json_array_get(claim, index) : claim));
}

static bool names_audience(const json_t *claims, struct slice audience)
{
	const json_t *claim = json_object_get(claims, "aud");

	for (size_t i = 0; audience.length && i < item_count(claim); i++)
		if (slice_equal(item_at(claim, i), audience))
			return true;
	return false;
}

static bool check_audience(const json_t *claims, const char *accepted, struct status *status)
{
	struct slice shown = text_excerpt(item_at(json_object_get(claims, "aud"), 0));
	struct slice rest = slice_of(accepted);

	for (struct slice audience; keywords_next(&rest, &audience);)
		if (names_audience(claims, audience))
			return true;
	return status_fail(status, STATUS_UNAUTHORIZED,
			   "The token is for the audience \"%.*s\"; get one for \"%s\".",
			   SLICE_ARGS(shown), accepted);
}

bool claims_check_issuer(const json_t *claims, struct slice issuer, struct status *status)
{
	struct slice named = json_member_text(claims, "iss");
	struct slice shown = text_prefix(named, 256);

	return slice_equal(named, issuer) ||
	       status_fail(status, STATUS_UNAUTHORIZED,
			   "The token is from the issuer \"%.*s\"; get one from %.*s.",
			   SLICE_ARGS(shown), SLICE_ARGS(issuer));
}

static bool check_period(const json_t *claims, int64_t now_ms, struct status *status)
{
	const json_t *start = json_object_get(claims, "nbf");
	int64_t start_ms = time_claim_ms(claims, "nbf");
	int64_t expiry_ms = claims_expiry_ms(claims);

	if (!expiry_ms || (start && !json_is_number(start)))
		return status_fail(status, STATUS_UNAUTHORIZED,
				   "The token does not say when it is valid; have the identity "
				   "provider give exp, and any nbf, as numbers.");
	if (now_ms >= expiry_ms)
		return status_fail(status, STATUS_UNAUTHORIZED,
				   "The token expired at %s; get a new one.",
				   timestamp_format(expiry_ms).text);
	return start_ms <= now_ms + CLOCK_SKEW_MS ||
	       status_fail(status, STATUS_UNAUTHORIZED,
			   "The token is not valid before %s; check the clocks of the broker and "
			   "the identity provider.",
			   timestamp_format(start_ms).text);
}

static bool has_any(const json_t *claims, const char *const *names)
{
	while (*names && !json_object_get(claims, *names))
		names++;
	return *names;
}

/*
 * RFC 9068 gives access tokens a type in the header, Keycloak and Cognito have a claim for it, and
 * other providers say nothing. Then the claims that only one kind of token has decide. The audience
 * of an ID token is a client, so a token for the console's client id must show that it is none.
 */
static bool is_access_token(const struct jwt *jwt, const struct settings *settings)
{
	static const char *const of_other_tokens[] = {"nonce", "at_hash", "c_hash", "events", NULL};
	static const char *const of_access_tokens[] = {"scope", "scp",    "client_id", "cid",
						       "appid", "azpacr", NULL};
	struct slice type = json_member_text(jwt->header, "typ");
	const json_t *claims = jwt->claims;

	slice_take_prefix(&type, "application/");
	if (slice_is_any_case(type, "at+jwt"))
		return true;
	if (type.length && !slice_is_any_case(type, "JWT"))
		return false;
	if (json_object_get(claims, "typ"))
		return slice_is_any_case(json_member_text(claims, "typ"), "Bearer");
	if (json_object_get(claims, "token_use"))
		return slice_is(json_member_text(claims, "token_use"), "access");
	if (has_any(claims, of_other_tokens))
		return false;
	return !names_audience(claims, slice_of(settings->oidc_client_id)) ||
	       has_any(claims, of_access_tokens);
}

bool claims_check_access_token(const struct jwt *jwt, const struct token_rules *rules,
			       struct status *status)
{
	const struct settings *settings = rules->settings;

	if (!claims_check_issuer(jwt->claims, rules->issuer, status))
		return false;
	if (!is_access_token(jwt, settings))
		return status_fail(status, STATUS_UNAUTHORIZED,
				   "The token is an ID token, or is not marked as an access token; "
				   "send the access token.");
	if (json_object_get(jwt->claims, "cnf"))
		return status_fail(status, STATUS_UNAUTHORIZED,
				   "The token is bound to a key of its client, which the broker "
				   "does not check; get a plain bearer token.");
	return check_audience(jwt->claims,
			      *settings->oidc_audience ? settings->oidc_audience
						       : settings->oidc_client_id,
			      status) &&
	       check_period(jwt->claims, rules->now_ms, status);
}

bool claims_check_id_token(const struct jwt *jwt, const struct token_rules *rules,
			   struct status *status)
{
	const char *client_id = rules->settings->oidc_client_id;
	struct slice party = json_member_text(jwt->claims, "azp");

	if (!claims_check_issuer(jwt->claims, rules->issuer, status) ||
	    !check_audience(jwt->claims, client_id, status) ||
	    !check_period(jwt->claims, rules->now_ms, status))
		return false;
	return (json_member_text(jwt->claims, "sub").length &&
		(!party.data || slice_is(party, client_id))) ||
	       status_fail(status, STATUS_UNAUTHORIZED,
			   "The ID token names no user, or is for another client; check the client "
			   "at the identity provider.");
}

/*
 * Follows a path such as realm_access.roles. A name may have dots of its own, as one that is a URL
 * has, so the longest that exists is taken at each level.
 */
static const json_t *find_claim(const json_t *object, struct slice path)
{
	for (size_t length = path.length; length > 0; length--) {
		const json_t *member = length == path.length || path.data[length] == '.'
					       ? json_object_getn(object, path.data, length)
					       : NULL;

		if (!member)
			continue;
		if (length == path.length)
			return member;
		object = member;
		path = slice_skip(path, length + 1);
		length = path.length + 1;
	}
	return NULL;
}

struct slice claims_user_name(const json_t *claims, const struct settings *settings)
{
	struct slice paths = slice_of(settings->oidc_name_claim);
	struct slice name = {0};

	for (struct slice path; !name.length && keywords_next(&paths, &path);)
		name = slice_of(json_string_value(find_claim(claims, path)));
	return name;
}

void claims_add_groups(const json_t *claims, const struct settings *settings, struct buffer *list)
{
	struct slice paths = slice_of(settings->oidc_groups_claim);

	for (struct slice path; keywords_next(&paths, &path);) {
		const json_t *claim = find_claim(claims, path);

		for (size_t i = 0; i < item_count(claim); i++)
			if (item_at(claim, i).length)
				fields_add_sized(list, item_at(claim, i));
	}
}

bool claims_have_groups(const json_t *claims, const struct settings *settings)
{
	struct slice paths = slice_of(settings->oidc_groups_claim);

	for (struct slice path; keywords_next(&paths, &path);)
		if (find_claim(claims, path))
			return true;
	return false;
}

bool claims_are_complete(const json_t *claims, const struct settings *settings)
{
	struct slice names = slice_of(settings->oidc_name_claim);
	struct slice path;

	return (!keywords_next(&names, &path) || find_claim(claims, path)) &&
	       claims_have_groups(claims, settings);
}
