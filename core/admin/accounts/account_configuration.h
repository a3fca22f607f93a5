/* The configuration of users and tokens as bytes, from which entity tags are made. Loop thread. */
#pragma once

#include "admin/operation/admin_op.h"

/* Adds the user's rights, and the salt of its password. False if there is no such user. */
bool admin_add_user_configuration(const struct admin_op *op, struct slice name, struct buffer *out);

/* NULL if there is no such token, or the requester may not see it. */
const struct api_token *admin_view_token(const struct admin_op *op, uint64_t id,
					 struct status *status);

/* False if admin_view_token() finds none. */
bool admin_add_token_configuration(const struct admin_op *op, uint64_t id, struct buffer *out);
