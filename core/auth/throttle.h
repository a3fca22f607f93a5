/*
 * Slows down password guessing. Loop thread. Times are from the steady clock.
 *
 * Guesses are counted for each pair of user name and host, so an attacker elsewhere cannot lock a
 * user out. Repeating the last wrong password does not count, so a client with an outdated password
 * cannot either.
 */
#pragma once

#include "auth/crypto/digest.h"
#include "base/list.h"
#include "base/name_map.h"

struct throttle {
	struct name_map by_key;
	struct list by_use; /* least recently used first */
};

/* `key` identifies the name and host, and `attempt` the password. Both are keyed digests. */
struct guess {
	struct digest key;
	struct digest attempt;
};

void throttle_init(struct throttle *throttle);
void throttle_free(struct throttle *throttle);

/* How long the name and host must wait before the next guess, or 0. */
int64_t throttle_wait_ms(const struct throttle *throttle, const struct guess *guess,
			 int64_t now_ms);

/*
 * Whether the same attempt has just been found wrong. This is remembered only briefly, since the
 * password may have been changed to it in a directory.
 */
bool throttle_knows_wrong(const struct throttle *throttle, const struct guess *guess,
			  int64_t now_ms);

/* Counts a guess before it is checked, so that guessing in parallel gains nothing. */
void throttle_count(struct throttle *throttle, const struct guess *guess, int64_t now_ms);

/* Call with the result of a counted guess. It stays counted only if it was wrong and no repeat. */
void throttle_settle(struct throttle *throttle, const struct guess *guess, bool wrong);
