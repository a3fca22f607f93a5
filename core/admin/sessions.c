#include "admin/sessions.h"

#include "admin/call.h"

void admin_resume_sessions(struct admin *admin)
{
	struct ticket_home home = {.auth = admin->auth,
				   .settings = admin->settings,
				   .journal = &admin->broker->journal,
				   .node_name = admin->cluster ? admin->node_name : NULL};

	tickets_resume(admin->tickets, &home, admin_now_ms(admin));
}

struct principal *admin_bearer(const struct admin *admin, struct slice secret)
{
	const struct token *token =
		tokens_find(auth_users(admin->auth), secret, admin_now_ms(admin));

	return token ? token->principal
		     : tickets_principal(admin->tickets, secret, admin_now_ms(admin));
}

void admin_open_session(const struct admin_call *call, bool by_password, struct buffer *secret)
{
	tickets_issue(call->admin->tickets, call->principal, by_password, admin_now_ms(call->admin),
		      secret);
	call_record(call, "login",
		    (struct subject){"user", .name = slice_of(call->principal->name)},
		    "A session was opened");
}

void admin_close_session(struct admin_call *call, struct slice secret)
{
	tickets_revoke(call->admin->tickets, secret);
	admin_await(call);
}
