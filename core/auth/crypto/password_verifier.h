/*
 * The stored form of a password: the salted SCRAM-SHA-256 keys of RFC 5802, from which the password
 * cannot be recovered. Any thread. Making a verifier and checking a password are slow on purpose,
 * so the loop thread leaves them to a worker.
 */
#pragma once

#include "auth/crypto/digest.h"

enum {
	SALT_BYTES = 16,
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

/* Whether `client_key` is SCRAM's ClientKey for the password. Fast enough for the loop thread. */
bool password_verifier_accepts_key(const struct password_verifier *verifier,
				   const struct digest *client_key);

void password_verifier_encode(const struct password_verifier *verifier, struct buffer *out);
bool password_verifier_decode(struct password_verifier *verifier, struct slice bytes);

bool password_verifier_equal(const struct password_verifier *a, const struct password_verifier *b);
