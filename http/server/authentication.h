/*
 * Authenticates and authorizes HTTP requests, and refuses those that another site's page has made.
 * Loop thread.
 *
 * A request is authenticated once, by the node that its client is connected to. It is authorized
 * again after every wait, since a login can end and rights can change at any time.
 */
#pragma once

#include "http/server/exchange.h"

/*
 * Sets the exchange's principal, or refuses the request. While a password or a certificate is being
 * checked, `caller.login` is listed; the exchange is resumed afterwards.
 */
void authentication_begin(struct exchange *exchange);

/* Refuses, and returns false, if the request comes from a page that is not the broker's own. */
bool authentication_admits_page(struct exchange *exchange);

/* Replies with the refusal, and notes it in the log and the audit trail. */
void authentication_refuse_login(struct exchange *exchange, const struct status *refusal);

/* The token from the Authorization header, or else from the session cookie; NULL data if none. */
struct slice authentication_bearer(const struct exchange *exchange);

/* Whether the caller has logged in by a session or a token, even one sent as a Basic password. */
bool authentication_used_token(const struct exchange *exchange);

/* Adds the session cookie to the response. With 0 `seconds`, the browser deletes the cookie. */
void authentication_set_cookie(struct exchange *exchange, const char *value, int seconds);

/* Whether the caller's login is still valid, and has the right that the route's rule asks for. */
bool exchange_authorize(const struct exchange *exchange, struct status *status);
