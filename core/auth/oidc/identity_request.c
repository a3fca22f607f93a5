#include "auth/oidc/identity_request.h"

#include "auth/oidc/claims.h"
#include "base/text.h"
#include "os/clock.h"

enum {
	/* For a renewal with no signed token: the life if none is stated, and the longest. */
	DEFAULT_LIFE_MS = 5 * 60 * 1000,
	MAX_LIFE_MS = 60 * 60 * 1000,
};

struct identity_request {
	struct provider *provider;
	identity_request_done *done;
	void *context;
	struct outbound_call call;
	struct provider_waiter waiter;

	bool is_refresh;
	/* What ties the ID token to this request: its `nonce`, or its `sub` for a refresh. */
	struct buffer tying_value;

	json_t *answer;      /* of the token endpoint */
	struct jwt id_token; /* zero if the answer has none */
	json_t *claims;      /* gathered from the tokens and the UserInfo endpoint */
	struct identity identity;
};

void identity_request_free(struct identity_request *request)
{
	if (!request)
		return;
	outbound_abandon(&request->call);
	link_remove(&request->waiter.link);
	buffer_free(&request->tying_value);
	json_decref(request->answer);
	json_decref(request->claims);
	jwt_free(&request->id_token);
	free(request);
}

static void refuse(struct identity_request *request, const struct status *refusal)
{
	request->done(request->context, NULL, refusal);
}

/* The details of a provider's fault are for the log, since anyone can ask for a login. */
static void refuse_for_fault(struct identity_request *request, const struct status *fault)
{
	struct status refusal;

	log_event(request->provider->log, LOG_ERROR, "%s", fault->detail);
	provider_refuse_as_failing(&refusal);
	refuse(request, &refusal);
}

static void refuse_for_answer(struct identity_request *request,
			      const struct outbound_answer *answer, const char *endpoint)
{
	struct status fault;

	request->provider->is_in_doubt = true;
	provider_describe_failure(answer, provider_text(request->provider, endpoint).data, &fault);
	refuse_for_fault(request, &fault);
}

static void refuse_for_no_id_token(struct identity_request *request)
{
	struct status refusal;

	status_set(&refusal, STATUS_UNAUTHORIZED,
		   "The identity provider has sent no ID token; let the client use OpenID "
		   "Connect there.");
	refuse(request, &refusal);
}

/* The earlier end of the ID token, if there is one, and the access token. */
static int64_t expiry_ms(const struct identity_request *request, int64_t now_ms)
{
	json_int_t seconds = json_integer_value(json_object_get(request->answer, "expires_in"));
	int64_t end_ms = claims_expiry_ms(request->claims);

	if (!end_ms)
		end_ms = now_ms + (seconds > 0 ? MAX_LIFE_MS : DEFAULT_LIFE_MS);
	return seconds > 0 && seconds < (end_ms - now_ms) / 1000 ? now_ms + seconds * 1000 : end_ms;
}

/* A renewal never keeps the former groups, since the user may have left them. */
static void finish(struct identity_request *request)
{
	if (request->id_token.claims ||
	    claims_have_groups(request->claims, request->provider->settings)) {
		request->done(request->context, &request->identity, NULL);
		return;
	}
	log_event(request->provider->log, LOG_WARNING,
		  "A session is not renewed, since the identity provider has sent no ID token, and "
		  "names no groups in the access token or at its UserInfo endpoint.");
	refuse_for_no_id_token(request);
}

/* An endpoint that refuses the access token, as one for another audience, merely adds nothing. */
static void on_user_info(struct outbound_call *call, const struct outbound_answer *answer)
{
	struct identity_request *request = CONTAINER_OF(call, struct identity_request, call);
	json_t *claims = request->claims;

	if (answer->failure || answer->code >= 500) {
		refuse_for_answer(request, answer, "userinfo_endpoint");
		return;
	}

	json_t *info = provider_parse_answer(answer);

	if (answer->code == 200 &&
	    json_equal(json_object_get(info, "sub"), json_object_get(claims, "sub")))
		json_object_update_missing(claims, info);
	json_decref(info);
	finish(request);
}

static void ask_for_user_info(struct identity_request *request, const char *url,
			      struct slice access_token)
{
	struct outbound_request get = provider_request(request->provider, url);
	struct buffer authorization = {0};

	buffer_add_string(&authorization, "Authorization: Bearer ");
	text_add_printable(&authorization, access_token);
	get.headers = (const char *const[]){"Accept: application/json",
					    buffer_string(&authorization), NULL};
	request->call.done = on_user_info;
	outbound_send(request->provider->outbound, &get, &request->call);
	buffer_free(&authorization);
}

/* The access token came from the token endpoint, so it is this user's whatever its audience. */
static void add_claims_of_access_token(struct identity_request *request, struct slice text)
{
	const struct provider *provider = request->provider;
	struct status unused;
	struct jwt token;
	const struct signing_key *key =
		jwt_parse(&token, text, &unused) ? key_set_verify(&provider->keys, &token) : NULL;

	if (key && claims_check_issuer(token.claims, provider_text(provider, "issuer"), &unused)) {
		json_object_update_missing(request->claims, token.claims);
		if (!request->id_token.claims)
			request->identity.key = key->fingerprint;
	}
	jwt_free(&token);
}

/* Takes ownership of `claims`. */
static void complete_claims(struct identity_request *request, json_t *claims)
{
	const char *url = provider_text(request->provider, "userinfo_endpoint").data;
	struct slice access_token = json_member_text(request->answer, "access_token");

	request->identity.claims = request->claims = claims;
	add_claims_of_access_token(request, access_token);
	request->identity.expires_ms = expiry_ms(request, clock_wall_ms());
	request->identity.refresh_token = json_member_text(request->answer, "refresh_token");
	if (url && access_token.length && !claims_are_complete(claims, request->provider->settings))
		ask_for_user_info(request, url, access_token);
	else
		finish(request);
}

static bool check_tie(const struct identity_request *request, struct status *status)
{
	const char *claim = request->is_refresh ? "sub" : "nonce";

	return slice_equal(json_member_text(request->id_token.claims, claim),
			   buffer_slice(&request->tying_value)) ||
	       status_fail(status, STATUS_UNAUTHORIZED,
			   "The ID token belongs to another login; log in again.");
}

static void verify_id_token(struct provider_waiter *waiter)
{
	struct identity_request *request = CONTAINER_OF(waiter, struct identity_request, waiter);
	struct provider *provider = request->provider;
	const struct signing_key *key = key_set_verify(&provider->keys, &request->id_token);
	struct token_rules rules = {.settings = provider->settings,
				    .issuer = provider_text(provider, "issuer"),
				    .now_ms = clock_wall_ms()};
	struct status refusal;

	if (!key && provider_wait(provider, waiter))
		return;
	if (!key)
		provider_refuse(provider, &refusal);
	if (!key || !claims_check_id_token(&request->id_token, &rules, &refusal) ||
	    !check_tie(request, &refusal)) {
		refuse(request, &refusal);
		return;
	}
	request->identity.key = key->fingerprint;
	complete_claims(request, json_incref(request->id_token.claims));
}

static void on_tokens(struct outbound_call *call, const struct outbound_answer *answer)
{
	struct identity_request *request = CONTAINER_OF(call, struct identity_request, call);
	const json_t *tokens = request->answer = provider_parse_answer(answer);
	struct slice error = text_excerpt(json_member_text(tokens, "error"));
	struct slice id_token = json_member_text(tokens, "id_token");
	struct status refusal;

	if (client_is_refused(tokens, &refusal)) {
		refuse_for_fault(request, &refusal);
	} else if (error.length && answer->code < 500) {
		status_set(&refusal, STATUS_UNAUTHORIZED,
			   "The identity provider has refused the login (%.*s); log in again.",
			   SLICE_ARGS(error));
		refuse(request, &refusal);
	} else if (answer->code != 200 || !tokens) {
		refuse_for_answer(request, answer, "token_endpoint");
	} else if (!id_token.length && request->is_refresh) {
		complete_claims(request,
				json_pack("{s:s}", "sub", buffer_string(&request->tying_value)));
	} else if (!id_token.length) {
		refuse_for_no_id_token(request);
	} else if (!jwt_parse(&request->id_token, id_token, &refusal)) {
		refuse(request, &refusal);
	} else {
		verify_id_token(&request->waiter);
	}
}

/* Frees the form. */
static struct identity_request *start(struct provider *provider, struct buffer *form,
				      identity_request_done *done, void *context,
				      struct status *status)
{
	struct identity_request *request = NEW(struct identity_request);

	*request = (struct identity_request){.provider = provider,
					     .done = done,
					     .context = context,
					     .call.done = on_tokens,
					     .waiter.retry = verify_id_token};

	bool is_sent = client_request_tokens(provider, buffer_slice(form), &request->call, status);

	buffer_free(form);
	if (is_sent)
		return request;
	log_event(provider->log, LOG_ERROR, "%s", status->detail);
	provider_refuse_as_failing(status);
	identity_request_free(request);
	return NULL;
}

struct identity_request *identity_request_by_code(struct provider *provider,
						  const struct code_response *response,
						  identity_request_done *done, void *context,
						  struct status *status)
{
	struct buffer form = {0};

	client_add_code_form(&form, response);

	struct identity_request *request = start(provider, &form, done, context, status);

	if (request)
		client_add_nonce(&request->tying_value, response->secret);
	return request;
}

struct identity_request *identity_request_by_refresh(struct provider *provider,
						     const struct former_identity *former,
						     identity_request_done *done, void *context,
						     struct status *status)
{
	struct buffer form = {0};

	client_add_refresh_form(&form, former->refresh_token);

	struct identity_request *request = start(provider, &form, done, context, status);

	if (request) {
		request->is_refresh = true;
		request->identity.key = former->key;
		buffer_add(&request->tying_value, former->subject);
	}
	return request;
}
