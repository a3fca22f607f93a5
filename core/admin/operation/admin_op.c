#include "admin/operation/admin_op.h"

#include <stdarg.h>

#include "broker/ingress/access.h"
#include "broker/runtime/actor.h"

const struct api_token *admin_op_token(const struct admin_op *op)
{
	if (op->principal->owner)
		list_each(token, &auth_users(op->admin->auth)->tokens, struct api_token, link)
			if (token->principal == op->principal)
				return token;
	return NULL;
}

struct slice admin_op_token_name(const struct admin_op *op)
{
	const struct api_token *token = admin_op_token(op);

	return slice_of(token ? token->name : NULL);
}

void admin_op_audit(const struct admin_op *op, const char *action, struct audit_subject subject,
		    const char *format, ...)
{
	struct buffer id = {0};
	va_list arguments;

	if (subject.id)
		buffer_add_decimal(&id, subject.id);

	struct audit_entry entry = {
		.user = slice_of(op->principal->name),
		.token = admin_op_token_name(op),
		.peer = slice_of(op->peer),
		.action = slice_of(action),
		.kind = slice_of(subject.kind),
		.subject = subject.id ? buffer_slice(&id) : subject.name,
		.reason = op->reason,
	};

	va_start(arguments, format);
	audit_vadd(op->admin, entry, format, arguments);
	va_end(arguments);
	buffer_free(&id);
}

/* The value of `forward_to` is itself a property list, whose names are the queues. */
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

void admin_op_audit_attributes(const struct admin_op *op, struct audit_subject subject,
			       const char *label, bool created, struct slice attributes)
{
	struct buffer assignments = {0};

	add_assignments(&assignments, attributes);
	admin_op_audit(op, created ? "create" : "configure", subject, "%s was %s%s", label,
		       created ? "created" : "configured", buffer_string(&assignments));
	buffer_free(&assignments);
}

void admin_op_finish(struct admin_op *op, bool succeeded, const struct status *refusal)
{
	if (succeeded && !op->answers_before_commit)
		journal_await(&op->admin->broker->journal, &op->request);
	else
		op->request.done(&op->request, succeeded ? NULL : refusal);
}

void admin_op_await_commit(struct admin_op *op)
{
	admin_op_finish(op, true, NULL);
}

bool admin_op_require(const struct admin_op *op, enum right right, struct queue_ref ref,
		      struct status *status)
{
	/*
	 * A stored queue can have a comma in its name. An import to a list checks the list's
	 * members itself.
	 */
	if (right != RIGHT_SEND && slice_has(ref.name, ','))
		return principal_require(op->principal, right, ref, status);
	return access_require_each(op->principal, right, op->admin->broker,
				   (struct address){.type = ref.type, .name = ref.name}, status);
}

struct blob *admin_op_actor(const struct admin_op *op)
{
	return actor_encode((struct actor){.user = slice_of(op->principal->name),
					   .address = slice_of(op->peer),
					   .protocol = SLICE("http")});
}
