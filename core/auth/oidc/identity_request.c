#include "auth/oidc/identity_request.h"

#include "auth/oidc/claims.h"
#include "base/text.h"
#include "os/clock.h"

struct identity_request {
	struct provider *provider;
	identity_request_done *done;
	void *context;
	struct outbound_call call;
	struct provider_waiter waiter;

	/* The claim that ties the ID token to this request: `nonce`, or `sub` for a refresh. */
	const char *tying_claim;
	struct buffer tying_value;

	json_t *answer; /* of the token endpoint */
	struct jwt id_token;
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

/* An endpoint that refuses the access token, as one for another audience, merely adds nothing. */
static void on_user_info(struct outbound_call *call, const struct outbound_answer *answer)
{
	struct identity_request *request = CONTAINER_OF(call, struct identity_request, call);
	json_t *claims = request->id_token.claims;

	if (answer->failure || answer->code >= 500) {
		refuse_for_answer(request, answer, "userinfo_endpoint");
		return;
	}

	json_t *info = provider_parse_answer(answer);

	if (answer->code == 200 &&
	    json_equal(json_object_get(info, "sub"), json_object_get(claims, "sub")))
		json_object_update_missing(claims, info);
	json_decref(info);
	request->done(request->context, &request->identity, NULL);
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

/* The access token came with the ID token, so it is this user's whatever its audience. */
static void add_claims_of_access_token(struct identity_request *request, struct slice text)
{
	const struct provider *provider = request->provider;
	struct status unused;
	struct jwt token;

	if (jwt_parse(&token, text, &unused) && key_set_verify(&provider->keys, &token) &&
	    claims_check_issuer(token.claims, provider_text(provider, "issuer"), &unused))
		json_object_update_missing(request->id_token.claims, token.claims);
	jwt_free(&token);
}

static void complete_claims(struct identity_request *request)
{
	const char *url = provider_text(request->provider, "userinfo_endpoint").data;
	struct slice access_token = json_member_text(request->answer, "access_token");

	add_claims_of_access_token(request, access_token);
	if (url && access_token.length &&
	    !claims_are_complete(request->id_token.claims, request->provider->settings))
		ask_for_user_info(request, url, access_token);
	else
		request->done(request->context, &request->identity, NULL);
}

/* The earlier end of the ID token and the access token. */
static int64_t expiry_ms(const struct identity_request *request, int64_t now_ms)
{
	json_int_t seconds = json_integer_value(json_object_get(request->answer, "expires_in"));
	int64_t end_ms = claims_expiry_ms(request->id_token.claims);

	return seconds > 0 && seconds < (end_ms - now_ms) / 1000 ? now_ms + seconds * 1000 : end_ms;
}

static bool check_tie(const struct identity_request *request, struct status *status)
{
	return slice_equal(json_member_text(request->id_token.claims, request->tying_claim),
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
	request->identity = (struct identity){
		.claims = request->id_token.claims,
		.expires_ms = expiry_ms(request, rules.now_ms),
		.key = key->fingerprint,
		.refresh_token = json_member_text(request->answer, "refresh_token")};
	complete_claims(request);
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
	} else if (!id_token.length) {
		status_set(&refusal, STATUS_UNAUTHORIZED,
			   "The identity provider has sent no ID token; let the client use OpenID "
			   "Connect there.");
		refuse(request, &refusal);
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

	if (request) {
		request->tying_claim = "nonce";
		client_add_nonce(&request->tying_value, response->secret);
	}
	return request;
}

struct identity_request *identity_request_by_refresh(struct provider *provider,
						     struct slice refresh_token,
						     struct slice subject,
						     identity_request_done *done, void *context,
						     struct status *status)
{
	struct buffer form = {0};

	client_add_refresh_form(&form, refresh_token);

	struct identity_request *request = start(provider, &form, done, context, status);

	if (request) {
		request->tying_claim = "sub";
		buffer_add(&request->tying_value, subject);
	}
	return request;
}
