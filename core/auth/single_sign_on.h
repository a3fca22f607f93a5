/*
 * Logins by OpenID Connect, when `oidc` is in `auth.source`: by an access token, and by the code
 * flow of a browser. Loop thread.
 *
 * A token whose key is known is checked at once, without a request to the provider. A login's
 * principal is revoked when its token ends.
 */
#pragma once

#include "auth/auth.h"
#include "auth/oidc/client.h"

/* Whether auth_login() takes the password for an access token. */
bool auth_is_access_token(const struct auth *auth, struct slice password);

void auth_login_by_token(struct auth *auth, struct slice access_token, struct login *login);

/* The principal of an access token that has logged in before and is still valid, or NULL. */
struct principal *auth_find_token(const struct auth *auth, struct slice access_token);

/* Whether a browser can log in at the provider. */
bool auth_offers_code_flow(const struct auth *auth);

/*
 * Completes `login`, without a principal, once the provider is known to be up, so that no browser
 * is sent to one that is down. Logins share a fetch, and the result of a recent one.
 */
void auth_await_provider(struct auth *auth, struct login *login);

/* Logs in the user for whom the provider has sent the browser back with a code. */
void auth_login_by_code(struct auth *auth, const struct code_response *response,
			struct login *login);

/* Its `failure` says why single sign-on does not work at present, if it does not. */
const struct provider *auth_provider(const struct auth *auth);
