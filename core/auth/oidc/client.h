/*
 * The broker as an OAuth client of the identity provider: the messages of the authorization code
 * flow with PKCE (RFC 6749 and 7636). Loop thread.
 *
 * A login begins with a random secret that only the browser keeps. The state, the nonce and the
 * code verifier are derived from it, so no node stores anything, and any node can finish a login.
 */
#pragma once

#include "auth/oidc/provider.h"

/* What the browser sends to finish a login. All members are borrowed. */
struct code_response {
	struct slice secret;
	struct slice redirect_uri;
	struct slice code;
	struct slice state;
	struct slice issuer; /* the parameter `iss` of RFC 9207, or NULL data */
};

/*
 * Appends a new secret to the empty `secret`, and the provider's address to send the browser to.
 * With `asks_again`, the provider asks for a login even if it knows the user.
 */
void client_begin_login(const struct provider *provider, struct slice redirect_uri, bool asks_again,
			struct buffer *secret, struct buffer *url);

/* Refuses a response that does not belong to the login that its secret began. */
bool client_check_response(const struct provider *provider, const struct code_response *response,
			   struct status *status);

/* Appends the nonce that the ID token of the login must have. */
void client_add_nonce(struct buffer *out, struct slice secret);

/* Each appends the form of a request for tokens. */
void client_add_code_form(struct buffer *form, const struct code_response *response);
void client_add_refresh_form(struct buffer *form, struct slice refresh_token);

/* Posts the form with the client's credentials. False if its secret cannot be read. */
bool client_request_tokens(const struct provider *provider, struct slice form,
			   struct outbound_call *call, struct status *status);

/* Whether the answer to such a request says that the client's id or secret is wrong. */
bool client_is_refused(const json_t *answer, struct status *status);
