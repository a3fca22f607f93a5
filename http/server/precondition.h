/*
 * Entity tags and conditional requests (RFC 9110, section 13). Loop thread.
 *
 * A route takes part by naming its `etag` function. The tag is a digest of what that function adds,
 * so nothing is stored for it, and every node computes the same. The function must add the same
 * bytes after a restart, and no counts. For a secret it adds something that changes with the secret
 * but allows no guess at it, such as its salt or its ciphertext.
 *
 * The node that makes a change checks the preconditions, in the same turn. A handler that waits
 * before its change calls precondition_holds() again after the wait.
 */
#pragma once

#include "base/status.h"

struct exchange;
struct http_route;

#define PRECONDITION_HEADERS "If-Match", "If-None-Match", "If-Unmodified-Since"

/* Calls the route's handler, unless a precondition fails or the route cannot honour one. */
void precondition_handle(struct exchange *exchange);

/* Whether the request has a header of PRECONDITION_HEADERS. */
bool precondition_is_given(const struct exchange *exchange);

/* Checks the preconditions of a change against the configuration as it is now. */
bool precondition_holds(const struct exchange *exchange, struct status *status);

/* Whether the route's successful responses have an ETag. */
bool precondition_route_sends_tag(const struct http_route *route);

/* Adds the ETag to a successful response, if its route sends one. */
void precondition_add_tag(struct exchange *exchange);
