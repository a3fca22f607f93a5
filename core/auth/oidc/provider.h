/*
 * The identity provider of `oidc.issuer`: its configuration (OpenID Connect Discovery) and its
 * signing keys. Loop thread. Times are from the steady clock.
 *
 * Both are fetched every `oidc.refresh_ms`, and sooner if a login waits for them or a request to
 * the provider has failed. While the provider is down, the last keys stay in use.
 */
#pragma once

#include "auth/oidc/jwt.h"
#include "config/settings.h"
#include "os/outbound.h"

struct provider {
	struct outbound *outbound;
	const struct settings *settings;
	struct log *log;       /* or NULL */
	json_t *configuration; /* NULL until the first fetch has succeeded */
	key_set keys;
	bool keys_changed;     /* cleared by whoever acts on that */
	struct status failure; /* of the last fetch */
	bool is_in_doubt; /* set by whoever finds it failing, to bring the next fetch forward */

	struct outbound_call call;
	json_t *fetched_configuration; /* while its keys are being fetched */
	uint64_t begun_count;
	uint64_t ended_count;
	int64_t ended_ms;
	bool is_due;
	struct list waiters;
};

/* Borrows its arguments. Nothing is fetched before provider_run(). */
void provider_init(struct provider *provider, struct outbound *outbound,
		   const struct settings *settings, struct log *log);
void provider_free(struct provider *provider);

/* Starts a fetch if one is due. */
void provider_run(struct provider *provider);

/* Whether the last fetch has ended so recently that the next may not begin yet. */
bool provider_is_recent(const struct provider *provider);

/* Forgets all that was fetched, and fetches anew. Nothing may be waiting. */
void provider_reset(struct provider *provider);

/* The caller owns a waiter, zeroes it and sets `retry`. Removing `link` cancels the wait. */
struct provider_waiter {
	struct link link;
	void (*retry)(struct provider_waiter *waiter);
	uint64_t fetch_number; /* of the first fetch that began after the waiter came */
};

/*
 * Has `retry` called when the next fetch has ended, which may be before this returns. False if that
 * would be of no use: the provider is failing, or the waiter has already seen keys that were
 * fetched after it came.
 */
bool provider_wait(struct provider *provider, struct provider_waiter *waiter);

/* A text in the provider's configuration, such as "issuer". NULL data if it has none. */
struct slice provider_text(const struct provider *provider, const char *name);

/* The refusal for a token that no known key has signed, or for any login before the first fetch. */
void provider_refuse(const struct provider *provider, struct status *status);

/* The refusal for a login that has met a fault of the provider or of its settings. */
void provider_refuse_as_failing(struct status *status);

/* A request with the authorities, the timeout and the limit that apply to the provider. */
struct outbound_request provider_request(const struct provider *provider, const char *url);

/* The JSON object in an answer of any HTTP status, for the caller to release, or NULL. */
json_t *provider_parse_answer(const struct outbound_answer *answer);

/* Says why the answer from `url` is not the JSON object that was wanted. */
void provider_describe_failure(const struct outbound_answer *answer, const char *url,
			       struct status *status);
