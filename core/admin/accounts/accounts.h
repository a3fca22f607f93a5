/*
 * Operations on users and API tokens. Loop thread. A change counts at once, also for connections
 * and sessions that are open.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* What is left out stays as it is. The operation takes `rights`. */
struct user_change {
	bool has_role;
	bool sets_grants;
	struct rights rights;
	const struct password_verifier *verifier; /* the zero one takes the password away */
};

/* With `may_create`, one that is missing is made, and needs a role and a verifier. */
void admin_put_user(struct admin_op *op, struct slice name, struct user_change change,
		    bool may_create, bool *created);
void admin_delete_user(struct admin_op *op, struct slice name);
struct user *admin_view_user(const struct admin_op *op, struct slice name, struct status *status);

/* The caller's own. One that a directory let in has none, even if a stored user has its name. */
struct user *admin_own_user(const struct admin_op *op, struct status *status);

/* The operation takes `rights`. Without an `owner` it is the caller's own. */
struct token_request {
	struct slice owner;
	struct slice name;
	bool has_role; /* without one, it has its owner's */
	struct rights rights;
	int64_t expires_ms;
};

/* Adds its secret to `secret`. NULL if it is refused; else the caller awaits the journal. */
const struct api_token *admin_issue_token(const struct admin_op *op, struct token_request wish,
					  struct buffer *secret, struct status *status);
void admin_revoke_token(struct admin_op *op, uint64_t id);

/* By id: the caller's own or, for an admin, all. `item` returns false to end the list. */
void admin_list_tokens(const struct admin_op *op, uint64_t first_id,
		       bool (*item)(void *context, const struct api_token *token), void *context);

/*
 * Once in each turn. Stores what directories have said of stored users, and deletes the tokens of
 * those whose password has changed there.
 */
void admin_save_directory_links(struct admin *admin);

/* Refuses settings under which no admin could log in any more. */
bool admin_check_admin_remains(const struct admin *admin, const struct settings *wanted,
			       struct status *status);

/* For records.c. */
bool accounts_apply_remote_change(struct admin *admin, const struct record *record, bool deleted);
