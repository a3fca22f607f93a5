/*
 * Operations on users and API tokens. Loop thread. A change takes effect at once, on open
 * connections and login sessions too.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* A partial update: what is not set stays as it is. The operation takes ownership of `rights`. */
struct user_change {
	bool has_role;
	bool sets_grants;
	struct rights rights;
	/* NULL keeps the password, and a zeroed verifier removes it */
	const struct password_verifier *verifier;
};

/*
 * Changes a user. With `may_create`, a missing user is created, which needs a role and a verifier.
 */
void admin_put_user(struct admin_op *op, struct slice name, struct user_change change,
		    bool may_create, bool *created);
void admin_delete_user(struct admin_op *op, struct slice name);
struct user *admin_view_user(const struct admin_op *op, struct slice name, struct status *status);

/*
 * The requester's stored user. NULL for a token or a directory user, even if a stored user has the
 * same name.
 */
struct user *admin_own_user(const struct admin_op *op, struct status *status);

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

/*
 * Call once in each turn of the loop. Stores the changed directory links of stored users, and
 * deletes the tokens of users whose directory password has changed.
 */
void admin_save_directory_links(struct admin *admin);

/* Refuses `wanted` if it would leave no admin able to log in. */
bool admin_check_admin_remains(const struct admin *admin, const struct settings *wanted,
			       struct status *status);

/* Applies another node's change to a user or token. False if the record is damaged. */
bool accounts_apply_remote_change(struct admin *admin, const struct record *record, bool deleted);
