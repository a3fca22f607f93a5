/*
 * Tells whether two requests ask for the same change. Private to http. Loop thread.
 *
 * A digest is stored, so it must not let anyone test guesses at a password. Passwords are digested
 * apart, under a key that only this process has, and are compared only by this process.
 */
#pragma once

#include "auth/crypto/password_verifier.h"

struct exchange;

/* Stored as it is: only ever add at the end. */
struct request_digest {
	struct digest request; /* without its passwords */
	struct digest process;
	struct digest passwords;
};

/* The reason and the time to wait are no part of what is asked. */
struct request_digest request_digest_of(const struct exchange *exchange);

struct slice request_digest_bytes(const struct request_digest *digest);

/* `stored` is from request_digest_bytes(). */
bool request_digest_matches(const struct request_digest *digest, struct slice stored);
