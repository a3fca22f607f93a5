/*
 * Operations on API tokens. Loop thread. A revocation takes effect at once, on open connections
 * too.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* The operation takes ownership of `rights`. An empty `owner` means the requester. */
struct token_request {
	struct slice owner;
	struct slice name;
	bool has_role; /* otherwise the token gets its owner's role */
	struct rights rights;
	int64_t expires_ms;
};

/*
 * Writes the new token's secret to `secret`. NULL if refused. On success the caller awaits the
 * commit.
 */
const struct api_token *admin_issue_token(const struct admin_op *op, struct token_request request,
					  struct buffer *secret, struct status *status);
void admin_revoke_token(struct admin_op *op, uint64_t id);

/*
 * Lists tokens in order of id: the requester's own, or all for an admin. `item` returns false to
 * stop.
 */
void admin_list_tokens(const struct admin_op *op, uint64_t first_id,
		       bool (*item)(void *context, const struct api_token *token), void *context);
