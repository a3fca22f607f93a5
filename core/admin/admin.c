/* What all operations share, logins, and operations on the broker and its connections. */

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "admin/call.h"
#include "broker/session_state.h"

void call_record(const struct admin_call *call, const char *format, ...)
{
	char deed[3 * STATUS_DETAIL_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(deed, sizeof(deed), format, arguments);
	va_end(arguments);
	log_event(call->admin->log, LOG_INFO, "%s, by %s from %s.", deed, call->user, call->peer);
}

void call_finish(struct admin_call *call, bool succeeded, const struct status *refusal)
{
	if (succeeded)
		journal_await(&call->admin->broker->journal, &call->request);
	else
		call->request.done(&call->request, refusal);
}

int64_t admin_now_ms(const struct admin *admin)
{
	return broker_now_ms(admin->broker);
}

int64_t admin_steady_ms(const struct admin *admin)
{
	return broker_steady_ms(admin->broker);
}

bool admin_is_serving(const struct admin *admin)
{
	return admin->broker->phase == BROKER_SERVING;
}

void admin_log_in(struct admin *admin, struct slice user, struct slice password,
		  struct login *login)
{
	auth_login(admin->auth, user, password, login);
}

const char *admin_ticket_user(const struct admin *admin, struct slice ticket)
{
	return tickets_user(admin->tickets, ticket, admin_steady_ms(admin));
}

void admin_issue_ticket(const struct admin_call *call, struct buffer *ticket)
{
	tickets_issue(call->admin->tickets, slice_of(call->user), admin_steady_ms(call->admin),
		      ticket);
	call_record(call, "A session was opened");
}

void admin_revoke_ticket(const struct admin_call *call, struct slice ticket)
{
	tickets_revoke(call->admin->tickets, ticket);
}

void admin_close_connection(struct admin_call *call, uint64_t id)
{
	struct session *session = session_find(call->admin->broker, id);
	struct status status;

	if (session) {
		call_record(call, "Connection %" PRIu64 " from %s was closed", id, session->peer);
		status_set(&status, STATUS_UNAVAILABLE,
			   "An operator closed this connection; connect again.");
		session_expel(session, &status);
	} else {
		status_set(&status, STATUS_NOT_FOUND,
			   "There is no connection %" PRIu64 "; it may have closed already.", id);
	}
	call_finish(call, session, &status);
}

void admin_stop_broker(struct admin_call *call)
{
	call_record(call, "The broker was asked to stop");
	call->admin->stop_requested = true;
	call_finish(call, true, NULL);
}
