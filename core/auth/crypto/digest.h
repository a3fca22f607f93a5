/*
 * SHA-256 digests, for secrets that are compared but must not be kept. Any thread.
 * A failure inside OpenSSL ends the process, so no digest is ever left unset.
 */
#pragma once

#include "base/buffer.h"

enum {
	DIGEST_BYTES = 32
};

struct digest {
	uint8_t bytes[DIGEST_BYTES];
};

/* HMAC-SHA-256. */
struct digest digest_of(const struct digest *key, struct slice bytes);

/* A fast hash without salt, which is enough for a long random secret but not for a password. */
struct digest digest_of_secret(struct slice secret);

/* Compares in constant time. */
bool digest_equal(const struct digest *a, const struct digest *b);

/* Exits if an OpenSSL hash failed, since going on with an unset key could let anyone in. */
void digest_require(bool succeeded);

static inline struct slice digest_slice(const struct digest *digest)
{
	return (struct slice){(const char *)digest->bytes, DIGEST_BYTES};
}
