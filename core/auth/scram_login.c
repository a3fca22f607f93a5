/*
 * Logins by SCRAM-SHA-256, for stored users with a password. Loop thread. They share the throttle
 * with plain password logins, and an unknown name looks to the client like a wrong password.
 */
#include <string.h>

#include "auth/auth_state.h"
#include "os/clock.h"

enum {
	/* Cyrus SASL picks SCRAM if it is offered, and then fails above this many iterations. */
	CYRUS_MAX_ITERATIONS = 65536,
};

bool auth_offers_scram(const struct auth *auth)
{
	if (auth->settings->amqp_scram != OFFER_AUTO)
		return auth->settings->amqp_scram == OFFER_ALWAYS;
	array_each(user, &auth->users.all)
		if ((*user)->verifier.iterations > CYRUS_MAX_ITERATIONS)
			return false;
	return !settings_use_directory(auth->settings) && !auth->single_sign_on.is_on;
}

static const struct user *find_with_password(const struct auth *auth, struct slice name)
{
	const struct user *user = users_find(&auth->users, name);

	return user && user_has_password(user) && settings_use_source(auth->settings, SOURCE_LOCAL)
		       ? user
		       : NULL;
}

/* An unknown name gets a made-up salt, always the same, so the challenge does not reveal it. */
static void challenge(const struct auth *auth, struct scram *scram, struct buffer *reply)
{
	const struct user *user = find_with_password(auth, scram_name(scram));
	struct digest salts = digest_of(&auth->key, SLICE("salts"));
	struct password_verifier made_up = {
		.iterations = (uint32_t)auth->settings->auth_password_iterations};

	memcpy(made_up.salt, digest_of(&salts, scram_name(scram)).bytes, SALT_BYTES);
	scram_challenge(scram, user ? &user->verifier : &made_up, reply);
}

void auth_step_scram(struct auth *auth, const char *peer, struct scram **scram,
		     struct slice message, struct buffer *reply, struct login *login)
{
	struct status refusal;

	if (!*scram) {
		*scram = scram_start(message, &refusal);
		if (*scram)
			challenge(auth, *scram, reply);
		else
			login->done(login, &refusal);
		return;
	}
	const struct user *user = find_with_password(auth, scram_name(*scram));
	struct digest host = auth_host_digest(auth, peer);
	struct guess guess = {.key = auth_throttle_key(&host, scram_name(*scram)),
			      .attempt = digest_of(&auth->key, message)};

	if (auth_refuse_if_throttled(auth, &guess, login))
		return;

	bool matches = scram_finish(*scram, user ? &user->verifier : &(struct password_verifier){0},
				    message, reply);

	throttle_count(&auth->throttle, &guess, clock_steady_ms());
	throttle_settle(&auth->throttle, &guess, !matches);
	if (matches && user)
		login_accept(login, user->principal);
	else
		login->done(login, &auth_wrong_credentials);
}
