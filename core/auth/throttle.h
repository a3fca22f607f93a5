/*
 * Slows down guessing. Loop thread. Times are steady.
 *
 * Guesses count for one name from one host, so a stranger elsewhere cannot lock anyone out. The
 * same wrong password again is no new guess, so neither can a program that has an old one.
 */
#pragma once

#include "auth/crypto/password_verifier.h"
#include "base/list.h"
#include "base/name_map.h"

struct throttle {
	struct name_map by_key;
	struct list by_use; /* longest quiet first */
};

/* A name from a host, and what was tried for it. Both are digests, and so hold no secret. */
struct guess {
	struct digest key;
	struct digest attempt;
};

void throttle_init(struct throttle *throttle);
void throttle_free(struct throttle *throttle);

/* How long until it may guess again, or 0. */
int64_t throttle_wait_ms(const struct throttle *throttle, const struct guess *guess,
			 int64_t now_ms);

/* For a short while only, since a directory may have been given that password by now. */
bool throttle_knows_wrong(const struct throttle *throttle, const struct guess *guess,
			  int64_t now_ms);

/* Counts it as it is made, so that guessing many at once gains nothing. */
void throttle_count(struct throttle *throttle, const struct guess *guess, int64_t now_ms);

/* Takes it back, unless it was wrong and new. */
void throttle_settle(struct throttle *throttle, const struct guess *guess, bool wrong);
