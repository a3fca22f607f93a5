#include "admin/accounts/account_configuration.h"

#include <inttypes.h>

#include "admin/accounts/tokens.h"
#include "base/fields.h"

/* Each password gets a random salt, which says nothing about it. */
bool admin_add_user_configuration(const struct admin_op *op, struct slice name, struct buffer *out)
{
	const struct user *user = users_find(auth_users(op->admin->auth), name);

	if (!user)
		return false;
	fields_add_sized(out, (struct slice){(const char *)user->verifier.salt,
					     user_has_password(user) ? SALT_BYTES : 0});
	rights_encode(&user->principal->rights, out);
	return true;
}

static bool take_first(void *first, const struct api_token *token)
{
	*(const struct api_token **)first = token;
	return false;
}

const struct api_token *admin_view_token(const struct admin_op *op, uint64_t id,
					 struct status *status)
{
	const struct api_token *first = NULL;

	admin_list_tokens(op, id, take_first, (void *)&first);
	if (first && first->id == id)
		return first;
	status_set(status, STATUS_NOT_FOUND,
		   "You have no token %" PRIu64 "; list the tokens for their ids.", id);
	return NULL;
}

bool admin_add_token_configuration(const struct admin_op *op, uint64_t id, struct buffer *out)
{
	const struct api_token *token = admin_view_token(op, id, &(struct status){0});

	if (!token)
		return false;
	fields_add_varint(out, (uint64_t)token->expires_ms);
	rights_encode(&token->principal->rights, out);
	return true;
}
