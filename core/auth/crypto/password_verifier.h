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

struct password_verifier {
	uint32_t iterations;
	uint8_t salt[SALT_BYTES];
	struct digest stored_key;
	struct digest server_key;
};

void password_verifier_make(struct password_verifier *verifier, struct slice password,
			    uint32_t iterations);
bool password_verifier_accepts(const struct password_verifier *verifier, struct slice password);

/* Whether it is the key that a client derives from the password. Quick. */
bool password_verifier_accepts_key(const struct password_verifier *verifier,
				   const struct digest *client_key);

void password_verifier_encode(const struct password_verifier *verifier, struct buffer *out);
bool password_verifier_decode(struct password_verifier *verifier, struct slice bytes);

/* HMAC-SHA-256. */
struct digest digest_of(const struct digest *key, struct slice bytes);

/* In constant time. */
bool digest_equal(const struct digest *a, const struct digest *b);

void random_fill(void *bytes, size_t count);

/* Adds that many random letters and digits, leaving out those that look alike. */
void random_add_text(struct buffer *out, size_t count);

bool password_verifier_equal(const struct password_verifier *a, const struct password_verifier *b);
