#include "auth/single_sign_on.h"

#include "auth/auth_state.h"
#include "auth/oidc/claims.h"
#include "base/limits.h"
#include "os/clock.h"

enum {
	MAX_WAITING_LOGINS = 1000,
	/* Anyone can make up a token, and its parsed claims can take 60 times its size. */
	MAX_WAITING_TOKEN_BYTES = MIB,
	/* Each takes a connection to the provider, and anyone can ask for one. */
	MAX_CODE_REQUESTS = 64,
};

/* A login that waits for the provider. Its peer may abandon it, which empties `login`. */
struct sign_on {
	struct link link;
	struct auth *auth;
	struct list login;
	struct provider_waiter waiter;
	struct jwt access_token;
	size_t token_bytes;
	struct identity_request *request;
	struct buffer verified_name;
};

static void finish(struct sign_on *sign_on, struct principal *principal,
		   const struct status *refusal)
{
	struct single_sign_on *state = &sign_on->auth->single_sign_on;
	struct login *login = list_take(&sign_on->login, struct login, link);

	if (login) {
		login->principal = principal;
		login->verified_name =
			refusal ? buffer_slice(&sign_on->verified_name) : (struct slice){0};
		login->done(login, refusal);
	}
	state->waiting_count--;
	state->waiting_token_bytes -= sign_on->token_bytes;
	state->code_request_count -= sign_on->request != NULL;
	link_remove(&sign_on->link);
	link_remove(&sign_on->waiter.link);
	identity_request_free(sign_on->request);
	jwt_free(&sign_on->access_token);
	buffer_free(&sign_on->verified_name);
	free(sign_on);
}

static struct sign_on *begin(struct auth *auth, struct login *login)
{
	struct sign_on *sign_on = NEW(struct sign_on);

	sign_on->auth = auth;
	list_init(&sign_on->login);
	list_append(&sign_on->login, &login->link);
	list_append(&auth->single_sign_on.waiting, &sign_on->link);
	auth->single_sign_on.waiting_count++;
	return sign_on;
}

static void refuse_as_busy(struct sign_on *sign_on)
{
	struct status refusal;

	status_set(&refusal, STATUS_TOO_MANY_REQUESTS,
		   "Too many logins are waiting for the identity provider; try again in a few "
		   "seconds.");
	finish(sign_on, NULL, &refusal);
}

/* Has the login tried again after the next fetch of the provider's keys, or else refuses it. */
static void wait_or_refuse(struct sign_on *sign_on)
{
	struct single_sign_on *state = &sign_on->auth->single_sign_on;
	struct status refusal;

	if (state->waiting_count > MAX_WAITING_LOGINS ||
	    state->waiting_token_bytes > MAX_WAITING_TOKEN_BYTES) {
		refuse_as_busy(sign_on);
	} else if (!provider_wait(&state->provider, &sign_on->waiter)) {
		provider_refuse(&state->provider, &refusal);
		finish(sign_on, NULL, &refusal);
	}
}

static void admit(struct sign_on *sign_on, const struct identity *identity)
{
	struct status refusal;
	struct principal *principal = provider_users_admit(
		&sign_on->auth->single_sign_on.users, identity,
		slice_of(sign_on->access_token.text), &sign_on->verified_name, &refusal);

	finish(sign_on, principal, principal ? NULL : &refusal);
}

/* The claims come first, so that a token for another issuer or time causes no fetch of keys. */
static void check_access_token(struct provider_waiter *waiter)
{
	struct sign_on *sign_on = CONTAINER_OF(waiter, struct sign_on, waiter);
	const struct provider *provider = &sign_on->auth->single_sign_on.provider;
	const struct jwt *token = &sign_on->access_token;
	struct token_rules rules = {.settings = provider->settings,
				    .issuer = provider_text(provider, "issuer"),
				    .now_ms = clock_wall_ms()};
	struct status refusal;

	if (provider->configuration && !claims_check_access_token(token, &rules, &refusal)) {
		finish(sign_on, NULL, &refusal);
		return;
	}

	const struct signing_key *key = key_set_verify(&provider->keys, token);

	if (key)
		admit(sign_on, &(struct identity){.claims = token->claims,
						  .expires_ms = claims_expiry_ms(token->claims),
						  .key = key->fingerprint});
	else
		wait_or_refuse(sign_on);
}

struct principal *auth_find_token(const struct auth *auth, struct slice access_token)
{
	return provider_users_find(&auth->single_sign_on.users, access_token);
}

void auth_login_by_token(struct auth *auth, struct slice access_token, struct login *login)
{
	struct principal *known = auth_find_token(auth, access_token);
	struct status refusal;

	if (known) {
		login_accept(login, known);
		return;
	}

	struct sign_on *sign_on = begin(auth, login);

	sign_on->token_bytes = access_token.length;
	auth->single_sign_on.waiting_token_bytes += access_token.length;
	sign_on->waiter.retry = check_access_token;
	if (jwt_parse(&sign_on->access_token, access_token, &refusal))
		check_access_token(&sign_on->waiter);
	else
		finish(sign_on, NULL, &refusal);
}

bool auth_offers_code_flow(const struct auth *auth)
{
	return auth->single_sign_on.is_on && *auth->settings->oidc_client_id;
}

static void check_configuration(struct provider_waiter *waiter)
{
	struct sign_on *sign_on = CONTAINER_OF(waiter, struct sign_on, waiter);
	const struct provider *provider = &sign_on->auth->single_sign_on.provider;

	if (provider->configuration && !provider->failure.code)
		finish(sign_on, NULL, NULL);
	else
		wait_or_refuse(sign_on);
}

void auth_await_provider(struct auth *auth, struct login *login)
{
	struct sign_on *sign_on = begin(auth, login);

	sign_on->waiter.retry = check_configuration;
	if (provider_is_recent(&auth->single_sign_on.provider))
		check_configuration(&sign_on->waiter);
	else
		wait_or_refuse(sign_on);
}

static void on_identity(void *sign_on, const struct identity *identity,
			const struct status *refusal)
{
	if (refusal)
		finish(sign_on, NULL, refusal);
	else
		admit(sign_on, identity);
}

void auth_login_by_code(struct auth *auth, const struct code_response *response,
			struct login *login)
{
	struct single_sign_on *state = &auth->single_sign_on;
	struct sign_on *sign_on = begin(auth, login);
	struct status refusal;

	assert(state->provider.configuration);
	if (state->code_request_count >= MAX_CODE_REQUESTS) {
		refuse_as_busy(sign_on);
		return;
	}
	if (client_check_response(&state->provider, response, &refusal))
		sign_on->request = identity_request_by_code(&state->provider, response, on_identity,
							    sign_on, &refusal);
	if (sign_on->request)
		state->code_request_count++;
	else
		finish(sign_on, NULL, &refusal);
}

const struct provider *auth_provider(const struct auth *auth)
{
	return &auth->single_sign_on.provider;
}

void single_sign_on_init(struct auth *auth, struct outbound *outbound, struct log *log)
{
	struct single_sign_on *state = &auth->single_sign_on;

	provider_init(&state->provider, outbound, auth->settings, log);
	provider_users_init(&state->users, &state->provider, &auth->groups, &auth->users);
	list_init(&state->waiting);
}

static void end_all_logins(struct single_sign_on *state)
{
	struct status refusal;

	provider_refuse_as_failing(&refusal);
	for (struct sign_on *sign_on; (sign_on = list_take(&state->waiting, struct sign_on, link));)
		finish(sign_on, NULL, &refusal);
	provider_users_clear(&state->users);
}

void single_sign_on_free(struct single_sign_on *state)
{
	end_all_logins(state);
	provider_free(&state->provider);
}

/* Identifies the settings that decide which tokens are accepted, and what they mean. */
static struct digest trust_of(const struct settings *settings)
{
	const char *const values[] = {settings->oidc_issuer,       settings->oidc_client_id,
				      settings->oidc_audience,     settings->oidc_name_claim,
				      settings->oidc_groups_claim, settings->oidc_ca};
	struct digest trust = {
		{settings_use_source(settings, SOURCE_OIDC), settings->oidc_require_tls != 0}};

	for (size_t i = 0; i < COUNT_OF(values); i++)
		trust = digest_of(&trust, slice_of(values[i]));
	return trust;
}

void single_sign_on_settings_changed(struct single_sign_on *state)
{
	const struct settings *settings = state->provider.settings;
	struct digest trust = trust_of(settings);
	bool trust_changed = !digest_equal(&trust, &state->trust);

	state->trust = trust;
	state->is_on = settings_use_source(settings, SOURCE_OIDC);
	if (trust_changed) {
		end_all_logins(state);
		provider_reset(&state->provider);
	}
	provider_users_update_rights(&state->users);
}

void single_sign_on_run(struct single_sign_on *state)
{
	if (!state->is_on)
		return;
	provider_run(&state->provider);
	provider_users_run(&state->users);
}
