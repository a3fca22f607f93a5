#include "admin/accounts/logins.h"

#include "auth/single_sign_on.h"

void admin_resume_login_sessions(struct admin *admin)
{
	struct login_session_context context = {.auth = admin->auth,
						.settings = admin->settings,
						.journal = &admin->broker->journal,
						.node_name =
							admin->cluster ? admin->node_name : NULL};

	login_sessions_resume(admin->login_sessions, &context, admin_now_ms(admin));
}

struct principal *admin_authenticate_bearer(const struct admin *admin, struct slice secret)
{
	const struct api_token *token =
		api_tokens_find(auth_users(admin->auth), secret, admin_now_ms(admin));

	if (token)
		return token->principal;

	struct principal *principal = auth_find_token(admin->auth, secret);

	return principal ? principal
			 : login_sessions_principal(admin->login_sessions, secret,
						    admin_now_ms(admin));
}

void admin_open_login_session(const struct admin_op *op, bool by_password, struct buffer *secret)
{
	login_sessions_open(op->admin->login_sessions, op->principal, by_password,
			    admin_now_ms(op->admin), secret);
	admin_op_audit(
		op, "login",
		(struct audit_subject){.kind = "user", .name = slice_of(op->principal->name)},
		"A session was opened");
}

void admin_close_login_session(struct admin_op *op, struct slice secret)
{
	login_sessions_revoke(op->admin->login_sessions, secret);
	admin_op_await_commit(op);
}
