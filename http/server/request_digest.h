/*
 * Decides whether two requests with one Idempotency-Key ask for the same change. Loop thread.
 *
 * A digest is stored, so it must not let anyone test guesses at a password. Passwords are digested
 * separately, under a key that only this process has, and only this process compares them.
 */
#pragma once

#include "auth/crypto/password_verifier.h"

struct exchange;

/* Stored byte for byte: add members only at the end. */
struct request_digest {
	struct digest request; /* without its passwords */
	struct digest process; /* identifies the key under which `passwords` was made */
	struct digest passwords;
};

/* It leaves out `reason`, `wait` and preconditions, which do not change what is asked for. */
struct request_digest request_digest_of(const struct exchange *exchange);

struct slice request_digest_bytes(const struct request_digest *digest);

/* `stored` is from request_digest_bytes(). */
bool request_digest_matches(const struct request_digest *digest, struct slice stored);
