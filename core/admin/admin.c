/* What all operations share, logins, and operations on the broker and its connections. */

#include <inttypes.h>
#include <stdarg.h>

#include "admin/audit.h"
#include "admin/call.h"
#include "broker/ingress/access.h"
#include "broker/session/session_state.h"

const char *const port_names[] = {"messaging", "http", "messaging_tls", "https", NULL};

struct subject subject_of_place(struct queue_ref place)
{
	if (!place.name.length)
		return (struct subject){.kind = "broker"};
	return (struct subject){place.subscription.length ? "subscription"
							  : destination_type_names[place.type],
				.name = place.name};
}

const struct token *admin_token_of(const struct admin_call *call)
{
	if (call->principal->owner)
		list_each(token, &auth_users(call->admin->auth)->tokens, struct token, link)
			if (token->principal == call->principal)
				return token;
	return NULL;
}

struct slice call_token_name(const struct admin_call *call)
{
	const struct token *token = admin_token_of(call);

	return slice_of(token ? token->name : NULL);
}

void call_record(const struct admin_call *call, const char *action, struct subject subject,
		 const char *format, ...)
{
	struct buffer id = {0};
	va_list arguments;

	if (subject.id)
		buffer_add_decimal(&id, subject.id);

	struct deed deed = {
		.user = slice_of(call->principal->name),
		.token = call_token_name(call),
		.peer = slice_of(call->peer),
		.action = slice_of(action),
		.kind = slice_of(subject.kind),
		.subject = subject.id ? buffer_slice(&id) : subject.name,
		.reason = call->reason,
	};

	va_start(arguments, format);
	audit_vadd(call->admin, deed, format, arguments);
	va_end(arguments);
	buffer_free(&id);
}

/* The value of `forward_to` is itself a list of properties, named after its queues. */
static void add_assignments(struct buffer *out, struct slice properties)
{
	struct reader reader = reader_of(properties);

	for (struct property property; properties_next(&reader, &property);) {
		struct reader forwards = reader_of(
			property.value.type == VALUE_BYTES ? property.value.text : SLICE(""));

		buffer_printf(out, "%s%.*s =", out->length ? ", " : ": ",
			      SLICE_ARGS(property.name));
		for (struct property forward; properties_next(&forwards, &forward);)
			buffer_printf(out, " %.*s", SLICE_ARGS(forward.name));
		if (property.value.type == VALUE_BYTES)
			continue;
		buffer_add_string(out, property.value.type == VALUE_NULL ? " null" : " ");
		value_add_text(out, property.value);
	}
}

void call_record_attributes(const struct admin_call *call, struct subject subject,
			    const char *label, bool created, struct slice attributes)
{
	struct buffer assignments = {0};

	add_assignments(&assignments, attributes);
	call_record(call, created ? "create" : "configure", subject, "%s was %s%s", label,
		    created ? "created" : "configured", buffer_string(&assignments));
	buffer_free(&assignments);
}

void call_finish(struct admin_call *call, bool succeeded, const struct status *refusal)
{
	if (succeeded && !call->answers_before_commit)
		journal_await(&call->admin->broker->journal, &call->request);
	else
		call->request.done(&call->request, succeeded ? NULL : refusal);
}

void admin_await(struct admin_call *call)
{
	call_finish(call, true, NULL);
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

bool admin_require(const struct admin_call *call, enum right right, struct queue_ref place,
		   struct status *status)
{
	/* A stored queue can have a comma in its name. An import to a list checks its members
	 * itself. */
	if (right != RIGHT_SEND && slice_has(place.name, ','))
		return principal_require(call->principal, right, place, status);
	return access_require_each(call->principal, right, call->admin->broker,
				   (struct address){place.type, .name = place.name}, status);
}

void admin_close_connection(struct admin_call *call, uint64_t id)
{
	struct session *session = session_find(call->admin->broker, id);
	struct status status;

	if (session) {
		call_record(call, "close", (struct subject){"connection", .id = id},
			    "Connection %" PRIu64 " from %s was closed", id, session->peer);
		status_set(&status, STATUS_UNAVAILABLE,
			   "An operator closed this connection; connect again.");
		session_terminate(session, &status);
	} else {
		status_set(&status, STATUS_NOT_FOUND,
			   "There is no connection %" PRIu64 "; it may have closed already.", id);
	}
	call_finish(call, session, &status);
}

void admin_stop_broker(struct admin_call *call)
{
	call_record(call, "stop", (struct subject){.kind = "broker"},
		    "The broker was asked to stop");
	call->admin->stop_requested = true;
	call_finish(call, true, NULL);
}

void admin_back_up(const struct admin_call *call, struct store_backup *backup)
{
	struct store_port *store = call->admin->broker->journal.store;

	call_record(call, "backup", (struct subject){.kind = "broker"}, "A backup was asked for");
	backup->keep_free_bytes = (uint64_t)call->admin->settings->limits_disk_free_bytes;
	store->back_up(store, backup);
}
