#include "auth/oidc/provider.h"

#include "base/limits.h"
#include "base/text.h"
#include "os/clock.h"

#define DISCOVERY_PATH "/.well-known/openid-configuration"

enum {
	MAX_ANSWER_BYTES = MIB,
	/* Between fetches, so that made-up tokens and logins cannot flood the provider. */
	FETCH_PAUSE_MS = 2000,
	MAX_SHOWN_URL_BYTES = 256,
};

void provider_init(struct provider *provider, struct outbound *outbound,
		   const struct settings *settings, struct log *log)
{
	*provider = (struct provider){
		.outbound = outbound, .settings = settings, .log = log, .is_due = true};
	list_init(&provider->waiters);
}

void provider_reset(struct provider *provider)
{
	outbound_abandon(&provider->call);
	json_decref(provider->fetched_configuration);
	provider->fetched_configuration = NULL;
	provider->failure.code = STATUS_OK;
	provider->is_due = true;
	json_decref(provider->configuration);
	provider->configuration = NULL;
	key_set_free(&provider->keys);
	provider->keys_changed = true;
}

void provider_free(struct provider *provider)
{
	provider_reset(provider);
}

struct slice provider_text(const struct provider *provider, const char *name)
{
	return json_member_text(provider->configuration, name);
}

struct outbound_request provider_request(const struct provider *provider, const char *url)
{
	static const char *const headers[] = {"Accept: application/json", NULL};

	return (struct outbound_request){.url = url,
					 .headers = headers,
					 .ca_file = provider->settings->oidc_ca,
					 .timeout_ms = provider->settings->oidc_timeout_ms,
					 .max_answer_bytes = MAX_ANSWER_BYTES};
}

json_t *provider_parse_answer(const struct outbound_answer *answer)
{
	struct slice text = text_skip_bom(answer->body);
	json_t *json = answer->failure || answer->is_cut_short
			       ? NULL
			       : json_loadb(text.data, text.length, 0, NULL);

	if (json_is_object(json))
		return json;
	json_decref(json);
	return NULL;
}

void provider_describe_failure(const struct outbound_answer *answer, const char *url,
			       struct status *status)
{
	struct slice shown = text_prefix(slice_of(url), MAX_SHOWN_URL_BYTES);

	if (answer->failure)
		status_set(status, STATUS_UNAVAILABLE,
			   "The identity provider does not answer at %.*s (%s); check that it is "
			   "up, and check oidc.issuer and oidc.ca.",
			   SLICE_ARGS(shown), answer->failure);
	else
		status_set(status, STATUS_UNAVAILABLE,
			   "The identity provider's answer at %.*s, of HTTP status %u, is not what "
			   "OpenID Connect prescribes; check oidc.issuer.",
			   SLICE_ARGS(shown), answer->code);
}

void provider_refuse_as_failing(struct status *status)
{
	status_set(status, STATUS_UNAVAILABLE,
		   "The identity provider cannot be asked; try again later. The broker's log has "
		   "the cause.");
}

void provider_refuse(const struct provider *provider, struct status *status)
{
	struct slice issuer = provider_text(provider, "issuer");

	if (provider->failure.code || !provider->configuration)
		provider_refuse_as_failing(status);
	else
		status_set(status, STATUS_UNAUTHORIZED,
			   "No present key of the identity provider has signed the token; get a "
			   "new one from %.*s.",
			   SLICE_ARGS(issuer));
}

static bool check_url(const struct settings *settings, const char *url, struct status *status)
{
	struct slice shown = text_prefix(slice_of(url), MAX_SHOWN_URL_BYTES);
	struct outbound_target target;

	if (!outbound_parse_url(url, &target) || target.is_mail || target.has_login)
		return status_fail(status, STATUS_INVALID,
				   "\"%.*s\" is no URL of an identity provider; write oidc.issuer "
				   "like https://login.example.com/realms/main.",
				   SLICE_ARGS(shown));
	return target.is_tls || !settings->oidc_require_tls || target.is_loopback ||
	       status_fail(status, STATUS_INVALID,
			   "The identity provider's address %.*s has no TLS; use https://, or turn "
			   "off oidc.require_tls.",
			   SLICE_ARGS(shown));
}

/* An issuer is often typed with or without its last slash, or as the URL of its configuration. */
static struct slice bare_issuer(struct slice issuer)
{
	if (slice_fits(issuer, SLICE("*" DISCOVERY_PATH)))
		issuer.length -= strlen(DISCOVERY_PATH);
	while (slice_fits(issuer, SLICE("*/")))
		issuer.length--;
	return issuer;
}

static const char *discovery_url(const struct provider *provider, struct buffer *url)
{
	buffer_add(url, bare_issuer(slice_of(provider->settings->oidc_issuer)));
	buffer_add_string(url, DISCOVERY_PATH);
	return buffer_string(url);
}

static bool check_configuration(const struct settings *settings, const json_t *configuration,
				struct status *status)
{
	static const char *const endpoints[] = {"jwks_uri", "authorization_endpoint",
						"token_endpoint", "userinfo_endpoint"};
	struct slice issuer = json_member_text(configuration, "issuer");
	struct slice shown = text_prefix(issuer, MAX_SHOWN_URL_BYTES);

	if (!slice_equal(bare_issuer(issuer), bare_issuer(slice_of(settings->oidc_issuer))))
		return status_fail(
			status, STATUS_INVALID,
			"The identity provider calls itself \"%.*s\"; set oidc.issuer to that.",
			SLICE_ARGS(shown));
	for (size_t i = 0; i < COUNT_OF(endpoints); i++) {
		const char *url = json_member_text(configuration, endpoints[i]).data;

		if (url && !check_url(settings, url, status))
			return false;
	}
	return !*settings->oidc_client_id ||
	       (json_member_text(configuration, "authorization_endpoint").data &&
		json_member_text(configuration, "token_endpoint").data) ||
	       status_fail(status, STATUS_INVALID,
			   "The identity provider offers no login in a browser; leave "
			   "oidc.client_id empty, and set oidc.audience.");
}

/* `failure` is NULL after a success. Only the start and the end of an outage are logged. */
static void end_fetch(struct provider *provider, const struct status *failure)
{
	struct list waiters;

	if (provider->log && failure && !provider->failure.code)
		log_event(provider->log, LOG_WARNING, "%s", failure->detail);
	if (provider->log && !failure && provider->failure.code)
		log_event(provider->log, LOG_INFO, "The identity provider answers again.");
	provider->failure = failure ? *failure : (struct status){0};
	provider->ended_count = provider->begun_count;
	provider->ended_ms = clock_steady_ms();
	json_decref(provider->fetched_configuration);
	provider->fetched_configuration = NULL;

	list_init(&waiters);
	list_append_all(&waiters, &provider->waiters);
	for (struct provider_waiter *waiter;
	     (waiter = list_take(&waiters, struct provider_waiter, link));)
		waiter->retry(waiter);
}

static void on_keys(struct outbound_call *call, const struct outbound_answer *answer)
{
	struct provider *provider = CONTAINER_OF(call, struct provider, call);
	json_t *document = provider_parse_answer(answer);
	json_t *list = json_object_get(document, "keys");
	struct status failure = {0};

	if (answer->code == 200 && json_is_array(list)) {
		json_decref(provider->configuration);
		provider->configuration = json_incref(provider->fetched_configuration);
		key_set_free(&provider->keys);
		key_set_read(&provider->keys, list);
		provider->keys_changed = true;
		if (!provider->keys.count)
			status_set(&failure, STATUS_INVALID,
				   "The identity provider publishes no key that the broker can "
				   "use; give it an RSA key of 2048 bits or more, or an EC key.");
	} else {
		provider_describe_failure(
			answer, json_member_text(provider->fetched_configuration, "jwks_uri").data,
			&failure);
	}
	json_decref(document);
	end_fetch(provider, failure.code ? &failure : NULL);
}

static void fetch(struct provider *provider, const char *url,
		  void (*done)(struct outbound_call *, const struct outbound_answer *))
{
	struct outbound_request request = provider_request(provider, url);

	provider->call.done = done;
	outbound_send(provider->outbound, &request, &provider->call);
}

static void on_configuration(struct outbound_call *call, const struct outbound_answer *answer)
{
	struct provider *provider = CONTAINER_OF(call, struct provider, call);
	json_t *configuration = provider->fetched_configuration = provider_parse_answer(answer);
	const char *keys_url = json_member_text(configuration, "jwks_uri").data;
	struct buffer url = {0};
	struct status failure;

	if (answer->code != 200 || !keys_url) {
		provider_describe_failure(answer, discovery_url(provider, &url), &failure);
		buffer_free(&url);
		end_fetch(provider, &failure);
	} else if (check_configuration(provider->settings, configuration, &failure)) {
		fetch(provider, keys_url, on_keys);
	} else {
		end_fetch(provider, &failure);
	}
}

static bool check_settings(const struct settings *settings, struct status *status)
{
	if (!*settings->oidc_issuer || !(*settings->oidc_client_id || *settings->oidc_audience))
		return status_fail(status, STATUS_INVALID,
				   "Single sign-on needs oidc.issuer, and oidc.client_id or "
				   "oidc.audience; set them, or take oidc out of auth.source.");
	return check_url(settings, settings->oidc_issuer, status);
}

bool provider_is_recent(const struct provider *provider)
{
	return clock_steady_ms() - provider->ended_ms < FETCH_PAUSE_MS;
}

static bool is_due(const struct provider *provider)
{
	int64_t interval_ms = provider->settings->oidc_refresh_ms;

	if (provider->failure.code || provider->is_in_doubt || !list_empty(&provider->waiters))
		interval_ms = MIN(interval_ms, FETCH_PAUSE_MS);
	return provider->is_due || clock_steady_ms() - provider->ended_ms >= interval_ms;
}

void provider_run(struct provider *provider)
{
	if (provider->call.transfer || !is_due(provider))
		return;

	struct buffer url = {0};
	struct status failure;

	provider->is_due = provider->is_in_doubt = false;
	provider->begun_count++;
	if (check_settings(provider->settings, &failure))
		fetch(provider, discovery_url(provider, &url), on_configuration);
	else
		end_fetch(provider, &failure);
	buffer_free(&url);
}

bool provider_wait(struct provider *provider, struct provider_waiter *waiter)
{
	if (!waiter->fetch_number)
		waiter->fetch_number = provider->begun_count + 1;
	if (provider->failure.code || provider->ended_count >= waiter->fetch_number)
		return false;
	list_append(&provider->waiters, &waiter->link);
	provider_run(provider);
	return true;
}
