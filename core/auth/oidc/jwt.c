#include "auth/oidc/jwt.h"

#include <cjose/jws.h>
#include <openssl/err.h>

#include "base/limits.h"
#include "base/text.h"
#include "format/base64.h"

enum {
	MIN_RSA_BITS = 2048,
	MAX_RSA_BITS = 8192, /* bounds the time that a signature takes on the loop */
	MAX_KEYS = 100,
};

struct jwt_algorithm {
	const char *name;
	const char *curve; /* NULL for RSA */
};

static const struct jwt_algorithm algorithms[] = {
	{"RS256", NULL},    {"RS384", NULL},    {"RS512", NULL},
	{"PS256", NULL},    {"PS384", NULL},    {"PS512", NULL},
	{"ES256", "P-256"}, {"ES384", "P-384"}, {"ES512", "P-521"},
};

struct slice json_member_text(const json_t *object, const char *name)
{
	const json_t *member = json_object_get(object, name);

	return (struct slice){json_string_value(member), json_string_length(member)};
}

/* Takes the next part off a token, and returns it if it is a JSON object in base64. */
static json_t *take_object(struct slice *rest)
{
	struct buffer text = {0};
	struct slice part;
	json_t *object = NULL;

	if (slice_cut(*rest, '.', &part, rest) && base64_decode(&text, part))
		object = json_loadb(text.data, text.length, JSON_REJECT_DUPLICATES, NULL);
	buffer_free(&text);
	if (json_is_object(object))
		return object;
	json_decref(object);
	return NULL;
}

bool jwt_is_meant(struct slice text)
{
	json_t *header = take_object(&text);
	bool names_algorithm = json_object_get(header, "alg");

	json_decref(header);
	return names_algorithm;
}

static bool find_algorithm(struct jwt *jwt, struct status *status)
{
	struct slice name = json_member_text(jwt->header, "alg");
	struct slice shown = text_excerpt(name);

	for (size_t i = 0; i < COUNT_OF(algorithms); i++)
		if (slice_is(name, algorithms[i].name))
			jwt->algorithm = &algorithms[i];
	return jwt->algorithm ||
	       status_fail(status, STATUS_UNAUTHORIZED,
			   "The token's algorithm is \"%.*s\"; have the identity provider sign "
			   "with RS256, PS256, ES256 or a longer form of those.",
			   SLICE_ARGS(shown));
}

bool jwt_parse(struct jwt *jwt, struct slice text, struct status *status)
{
	struct buffer signature = {0};
	struct slice rest = text;

	*jwt = (struct jwt){0};
	if (text.length > LIMIT_ACCESS_TOKEN_BYTES)
		return status_fail(status, STATUS_UNAUTHORIZED,
				   "The token has %zu bytes, and the limit is %d; have the "
				   "identity provider put fewer groups in it.",
				   text.length, LIMIT_ACCESS_TOKEN_BYTES);
	jwt->text = slice_to_string(text);
	jwt->header = take_object(&rest);
	jwt->claims = take_object(&rest);

	bool is_whole = jwt->header && jwt->claims && base64_decode(&signature, rest);

	jwt->signature_bytes = signature.length;
	buffer_free(&signature);
	/* `crit` names extensions that a verifier must understand, and none is known here. */
	if (!is_whole || json_object_get(jwt->header, "crit"))
		return status_fail(status, STATUS_UNAUTHORIZED,
				   "The token is not a plain signed JWT; if it is opaque or "
				   "encrypted, have the identity provider issue JWT access tokens "
				   "for this broker's audience.");
	return find_algorithm(jwt, status);
}

void jwt_free(struct jwt *jwt)
{
	if (jwt->text)
		explicit_bzero(jwt->text, strlen(jwt->text));
	free(jwt->text);
	json_decref(jwt->header);
	json_decref(jwt->claims);
	*jwt = (struct jwt){0};
}

static bool is_absent_or(const json_t *object, const char *name, struct slice value)
{
	return !json_object_get(object, name) || slice_equal(json_member_text(object, name), value);
}

static bool is_strong(const cjose_jwk_t *jwk)
{
	size_t bits = cjose_jwk_get_keysize(jwk, NULL);

	return cjose_jwk_get_kty(jwk, NULL) == CJOSE_JWK_KTY_EC ||
	       (bits >= MIN_RSA_BITS && bits <= MAX_RSA_BITS);
}

/* The members that make up a public key, as text, or NULL for another kind of key. */
static char *public_part(const json_t *description)
{
	struct slice type = json_member_text(description, "kty");
	json_t *part = NULL;

	if (slice_is(type, "RSA"))
		part = json_pack("{s:s, s:s, s:s}", "kty", "RSA", "n",
				 json_member_text(description, "n").data, "e",
				 json_member_text(description, "e").data);
	else if (slice_is(type, "EC"))
		part = json_pack("{s:s, s:s, s:s, s:s}", "kty", "EC", "crv",
				 json_member_text(description, "crv").data, "x",
				 json_member_text(description, "x").data, "y",
				 json_member_text(description, "y").data);

	char *text = json_dumps(part, JSON_COMPACT);

	json_decref(part);
	return text;
}

void key_set_read(key_set *keys, json_t *list)
{
	for (size_t i = 0; i < json_array_size(list) && keys->count < MAX_KEYS; i++) {
		json_t *description = json_array_get(list, i);
		char *text = is_absent_or(description, "use", SLICE("sig"))
				     ? public_part(description)
				     : NULL;
		cjose_jwk_t *jwk =
			text ? cjose_jwk_import(text, strlen(text), &(cjose_err){0}) : NULL;

		if (jwk && is_strong(jwk))
			array_push(keys, (struct signing_key){
						 .jwk = jwk,
						 .description = json_incref(description),
						 .fingerprint = digest_of_secret(slice_of(text))});
		else if (jwk)
			cjose_jwk_release(jwk);
		free(text);
	}
	ERR_clear_error();
}

void key_set_free(key_set *keys)
{
	array_each(key, keys) {
		cjose_jwk_release(key->jwk);
		json_decref(key->description);
	}
	array_free(keys);
}

bool key_set_has(const key_set *keys, const struct digest *fingerprint)
{
	array_each(key, keys)
		if (digest_equal(&key->fingerprint, fingerprint))
			return true;
	return false;
}

/* cjose trusts the length of a signature, so that is compared with the key's here. */
static bool fits(const struct signing_key *key, const struct jwt *jwt)
{
	const char *curve = jwt->algorithm->curve;
	size_t key_bytes = (cjose_jwk_get_keysize(key->jwk, NULL) + 7) / 8;

	return slice_is(json_member_text(key->description, "kty"), curve ? "EC" : "RSA") &&
	       (!curve || slice_is(json_member_text(key->description, "crv"), curve)) &&
	       jwt->signature_bytes == (curve ? 2 * key_bytes : key_bytes) &&
	       is_absent_or(key->description, "alg", slice_of(jwt->algorithm->name)) &&
	       is_absent_or(jwt->header, "kid", json_member_text(key->description, "kid"));
}

static bool has_signed(const struct signing_key *key, const struct jwt *jwt)
{
	cjose_err error = {0};
	cjose_jws_t *jws = cjose_jws_import(jwt->text, strlen(jwt->text), &error);
	bool is_valid = jws && cjose_jws_verify(jws, key->jwk, &error);

	cjose_jws_release(jws);
	/* An error left in the thread's queue would be taken for that of a TLS connection. */
	ERR_clear_error();
	return is_valid;
}

const struct signing_key *key_set_verify(const key_set *keys, const struct jwt *jwt)
{
	array_each(key, keys)
		if (fits(key, jwt) && has_signed(key, jwt))
			return key;
	return NULL;
}
