/*
 * A stored password: the salted SCRAM-SHA-256 keys of RFC 5802, from which the password cannot be
 * had back. Any thread, but making and checking one are slow on purpose.
 */
#pragma once

#include "base/buffer.h"

enum {
	SALT_BYTES = 16,
	DIGEST_BYTES = 32,
};

struct digest {
	uint8_t bytes[DIGEST_BYTES];
};

struct verifier {
	uint32_t iterations;
	uint8_t salt[SALT_BYTES];
	struct digest stored_key;
	struct digest server_key;
};

void verifier_make(struct verifier *verifier, struct slice password, uint32_t iterations);
bool verifier_accepts(const struct verifier *verifier, struct slice password);

/* Whether it is the key that a client derives from the password. Quick. */
bool verifier_accepts_key(const struct verifier *verifier, const struct digest *client_key);

void verifier_encode(const struct verifier *verifier, struct buffer *out);
bool verifier_decode(struct verifier *verifier, struct slice bytes);

/* HMAC-SHA-256. */
struct digest digest_of(const struct digest *key, struct slice bytes);

/* In constant time. */
bool digest_equal(const struct digest *a, const struct digest *b);

void random_fill(void *bytes, size_t count);

/* Adds that many random letters and digits, leaving out those that look alike. */
void random_add_text(struct buffer *out, size_t count);

bool verifier_equal(const struct verifier *a, const struct verifier *b);
