/*
 * Gets a user's identity from the provider, for the code of a new login or for a refresh token.
 * Loop thread.
 *
 * The identity is that of the ID token. Providers differ in where they put groups, so claims that
 * it lacks are taken from the access token, and then from the UserInfo endpoint. The answer
 * to a refresh need not have an ID token, and then all claims come from those two.
 */
#pragma once

#include "auth/oidc/client.h"

/* What the provider has vouched for. All members are borrowed. */
struct identity {
	const json_t *claims;
	int64_t expires_ms;         /* by the wall clock */
	struct digest key;          /* the fingerprint of the key that signed the token */
	struct slice refresh_token; /* or empty */
};

/* What is kept of an identity in order to renew it. All members are borrowed. */
struct former_identity {
	struct slice refresh_token;
	struct slice subject;
	struct digest key; /* stays the identity's key if the provider sends nothing signed */
};

/* Gets either an identity or a refusal, and never before the request's function has returned. */
typedef void identity_request_done(void *context, const struct identity *identity,
				   const struct status *refusal);

/* Each returns NULL if it refuses at once. The provider must have a configuration. */
struct identity_request *identity_request_by_code(struct provider *provider,
						  const struct code_response *response,
						  identity_request_done *done, void *context,
						  struct status *status);
struct identity_request *identity_request_by_refresh(struct provider *provider,
						     const struct former_identity *former,
						     identity_request_done *done, void *context,
						     struct status *status);

/* Cancels `done` if it has not run, and may be called from it. `request` may be NULL. */
void identity_request_free(struct identity_request *request);
