#include "auth/throttle.h"

#include "auth/check_queue.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
	FREE_GUESSES = 5,
	FIRST_WAIT_MS = 1000,
	MAX_WAIT_MS = 60000,
	KNOWN_WRONG_MS = 3000,
	FORGET_AFTER_MS = 15 * 60000,
	/*
	 * Each entry whose check has run cost a password hash, so evicting one takes longer than
	 * waiting it out.
	 */
	MAX_GUESSERS = 10000 + MAX_WAITING_CHECKS,
};

struct guesser {
	struct named named;
	struct link link;
	struct digest key;
	struct digest wrong; /* the last wrong attempt */
	unsigned guesses;
	int64_t guessed_ms;
};

static struct guesser *find(const struct throttle *throttle, const struct guess *guess)
{
	return name_map_find(&throttle->by_key, digest_slice(&guess->key), struct guesser);
}

static void forget(struct throttle *throttle, struct guesser *guesser)
{
	name_map_remove(&throttle->by_key, &guesser->named);
	link_remove(&guesser->link);
	free(guesser);
}

void throttle_init(struct throttle *throttle)
{
	*throttle = (struct throttle){0};
	list_init(&throttle->by_use);
}

void throttle_free(struct throttle *throttle)
{
	list_each(guesser, &throttle->by_use, struct guesser, link)
		forget(throttle, guesser);
}

int64_t throttle_wait_ms(const struct throttle *throttle, const struct guess *guess, int64_t now_ms)
{
	const struct guesser *guesser = find(throttle, guess);

	if (!guesser || guesser->guesses < FREE_GUESSES)
		return 0;
	int64_t wait_ms = (int64_t)FIRST_WAIT_MS << MIN(guesser->guesses - FREE_GUESSES, 16);

	return MAX(guesser->guessed_ms + MIN(wait_ms, MAX_WAIT_MS) - now_ms, 0);
}

bool throttle_knows_wrong(const struct throttle *throttle, const struct guess *guess,
			  int64_t now_ms)
{
	const struct guesser *guesser = find(throttle, guess);

	return guesser && now_ms - guesser->guessed_ms < KNOWN_WRONG_MS &&
	       digest_equal(&guesser->wrong, &guess->attempt);
}

void throttle_count(struct throttle *throttle, const struct guess *guess, int64_t now_ms)
{
	list_each(oldest, &throttle->by_use, struct guesser, link) {
		if (throttle->by_key.count < MAX_GUESSERS &&
		    now_ms - oldest->guessed_ms < FORGET_AFTER_MS)
			break;
		forget(throttle, oldest);
	}
	struct guesser *guesser = find(throttle, guess);

	if (!guesser) {
		guesser = NEW(struct guesser);
		guesser->key = guess->key;
		guesser->named.name = digest_slice(&guesser->key);
		name_map_put(&throttle->by_key, &guesser->named);
	}
	guesser->guesses++;
	guesser->guessed_ms = now_ms;
	list_move_last(&throttle->by_use, &guesser->link);
}

/*
 * A right password uncounts only itself. If it reset the count, a busy client would give an
 * attacker on the same host unlimited guesses.
 */
void throttle_settle(struct throttle *throttle, const struct guess *guess, bool wrong)
{
	struct guesser *guesser = find(throttle, guess);

	if (guesser && wrong && !digest_equal(&guesser->wrong, &guess->attempt))
		guesser->wrong = guess->attempt;
	else if (guesser && --guesser->guesses == 0)
		forget(throttle, guesser);
}
