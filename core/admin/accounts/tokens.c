#include "admin/accounts/tokens.h"

#include <inttypes.h>

#include "admin/accounts/accounts.h"
#include "broker/session/session_state.h"
#include "format/timestamp.h"

/* A token may not issue tokens, since it could then extend its access beyond its own expiry. */
static struct user *find_owner(const struct admin_op *op, struct slice name, struct status *status)
{
	bool is_admins_choice = principal_has(op->principal, RIGHT_ADMINISTER) &&
				users_find(auth_users(op->admin->auth), name);

	if (op->principal->owner)
		status_set(status, STATUS_FORBIDDEN,
			   "A token cannot make a token; log in with the password.");
	else if (!name.length || (!is_admins_choice && slice_is(name, op->principal->name)))
		return admin_own_user(op, status);
	else if (principal_require(op->principal, RIGHT_ADMINISTER, (struct queue_ref){0}, status))
		return admin_view_user(op, name, status);
	return NULL;
}

static bool check_token_request(const struct admin_op *op, const struct user *owner,
				const struct token_request *request, struct status *status)
{
	struct principal scope = {.rights = request->rights};
	int64_t life_ms = request->expires_ms - admin_now_ms(op->admin);

	if (!name_check(request->name, "The token's name", status) ||
	    !rights_check(&request->rights, status))
		return false;
	for (enum right right = 0; right < RIGHT_COUNT; right++)
		if (principal_has(&scope, right) && !principal_has(owner->principal, right))
			return status_fail(status, STATUS_INVALID,
					   "The role %s may %s, which user \"%s\" may not; choose "
					   "a lesser role.",
					   role_names[request->rights.role], right_names[right],
					   owner->principal->name);
	if (life_ms <= 0 || life_ms > 10 * YEAR_MS)
		return status_fail(
			status, STATUS_INVALID,
			"A token has to expire within ten years from now; choose another time.");
	return owner->token_count < LIMIT_USER_TOKENS ||
	       status_fail(status, STATUS_TOO_LARGE,
			   "User \"%s\" has %d tokens, which is the limit; delete one.",
			   owner->principal->name, LIMIT_USER_TOKENS);
}

const struct api_token *admin_issue_token(const struct admin_op *op, struct token_request request,
					  struct buffer *secret, struct status *status)
{
	struct user *owner = find_owner(op, request.owner, status);
	struct buffer scope = {0};

	/* Save a pending password change first, or saving it later would delete the new token. */
	admin_save_directory_links(op->admin);
	if (owner && !request.has_role)
		request.rights.role = owner->principal->rights.role;
	if (!owner || !check_token_request(op, owner, &request, status)) {
		rights_free(&request.rights);
		return NULL;
	}
	struct api_token_spec spec = {.user = owner,
				      .name = request.name,
				      .rights = request.rights,
				      .created_ms = admin_now_ms(op->admin),
				      .expires_ms = request.expires_ms};
	const struct api_token *token = api_tokens_issue(
		auth_users(op->admin->auth), &op->admin->broker->journal, &spec, secret);

	rights_add_text(&scope, &request.rights);
	admin_op_audit(op, "create", (struct audit_subject){.kind = "token", .id = token->id},
		       "Token \"%s\" of user \"%s\" was created, until %s: %s", token->name,
		       owner->principal->name, timestamp_format(request.expires_ms).text,
		       buffer_string(&scope));
	buffer_free(&scope);
	return token;
}

/* A requester that uses a token without admin rights may handle only that token. */
static bool may_handle(const struct admin_op *op, const struct api_token *token)
{
	return token->user->principal == op->principal || token->principal == op->principal ||
	       principal_has(op->principal, RIGHT_ADMINISTER);
}

void admin_revoke_token(struct admin_op *op, uint64_t id)
{
	struct api_token *found = api_tokens_by_id(auth_users(op->admin->auth), id);
	struct status status;

	status_set(&status, STATUS_NOT_FOUND,
		   "You have no token %" PRIu64 "; list the tokens for their ids.", id);

	bool exists = found && may_handle(op, found);

	if (exists) {
		admin_op_audit(op, "delete", (struct audit_subject){.kind = "token", .id = id},
			       "Token \"%s\" of user \"%s\" was deleted", found->name,
			       found->principal->name);
		api_tokens_revoke(auth_users(op->admin->auth), &op->admin->broker->journal, found);
		sessions_recheck_rights(op->admin->broker);
	}
	admin_op_finish(op, exists, &status);
}

void admin_list_tokens(const struct admin_op *op, uint64_t first_id,
		       bool (*item)(void *context, const struct api_token *token), void *context)
{
	list_each(token, &auth_users(op->admin->auth)->tokens, struct api_token, link)
		if (token->id >= first_id && may_handle(op, token) && !item(context, token))
			return;
}
