/*
 * JSON Web Tokens (RFC 7519) and the public keys that verify them (RFC 7517), through cjose. One
 * thread at a time.
 *
 * Only asymmetric algorithms are accepted, so a token can neither go unsigned nor use a public key
 * as a shared secret. A token's own hints on where to find its key are never followed.
 */
#pragma once

#include <cjose/jwk.h>
#include <jansson.h>

#include "auth/crypto/digest.h"
#include "base/array.h"
#include "base/status.h"

/* A parsed token. Nothing in it can be trusted until key_set_verify() has accepted it. */
struct jwt {
	char *text;
	json_t *header;
	json_t *claims;
	size_t signature_bytes;
	const struct jwt_algorithm *algorithm;
};

/* Whether the text is meant as a JWT, signed or encrypted, rather than as a password. */
bool jwt_is_meant(struct slice text);

/* The caller frees `jwt` whatever the result. */
bool jwt_parse(struct jwt *jwt, struct slice text, struct status *status);
void jwt_free(struct jwt *jwt);

/* The member `name` of an object, or NULL data if it is not a string. `object` may be NULL. */
struct slice json_member_text(const json_t *object, const char *name);

struct signing_key {
	cjose_jwk_t *jwk;
	json_t *description;       /* as the provider published it */
	struct digest fingerprint; /* of the key itself, whatever its id */
};

typedef ARRAY_OF(struct signing_key) key_set;

/* Reads the list `keys` of a JWK set. Keys of other kinds and uses, and weak ones, are left out. */
void key_set_read(key_set *keys, json_t *list);
void key_set_free(key_set *keys);

bool key_set_has(const key_set *keys, const struct digest *fingerprint);

/* The key that has signed the token, or NULL. */
const struct signing_key *key_set_verify(const key_set *keys, const struct jwt *jwt);
