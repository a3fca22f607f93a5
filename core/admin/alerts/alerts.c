#include "admin/alerts/alerts.h"

#include "admin/alerts/alert_change.h"
#include "admin/alerts/origin.h"

static struct audit_subject subject_of(struct slice name)
{
	return (struct audit_subject){.kind = "alert", .name = name};
}

static bool require_url(const struct alert_attributes *attributes, struct status *status)
{
	return *attributes->url ||
	       status_fail(status, STATUS_INVALID,
			   "url is missing; give a webhook or a mail server, such as "
			   "https://example.com/hook.");
}

static void audit_change(const struct admin_op *op, const struct alert_change *change,
			 struct slice attributes)
{
	struct reader reader = reader_of(attributes);
	struct buffer shown = {0};

	alert_change_add_hidden_secrets(change, NULL, &shown);
	for (struct property property; properties_next(&reader, &property);)
		if (!alert_attribute_is_secret(property.name))
			properties_add(&shown, property.name, property.value);
	admin_op_audit_attributes(op, subject_of(change->name),
				  label_of_named("Alert", change->name).text, !change->alert,
				  buffer_slice(&shown));
	buffer_free(&shown);
}

void admin_put_alert(struct admin_op *op, struct slice name, struct slice attributes, bool replace,
		     bool *created)
{
	struct admin *admin = op->admin;
	struct alert_change change = {0};
	struct status status;
	bool put = (replace || alerts_require(admin, name, &status)) &&
		   alert_change_plan(&change, admin, name, attributes, replace, &status) &&
		   require_url(&change.wanted, &status) &&
		   (change.alert || alerts_have_room(admin, 1, &status));

	*created = !change.alert;
	if (put && change.differs) {
		audit_change(op, &change, attributes);
		alert_change_apply(&change, admin);
	}
	alert_change_free(&change);
	admin_op_finish(op, put, &status);
}

void admin_delete_alert(struct admin_op *op, struct slice name)
{
	struct status status;
	struct alert *alert = alerts_require(op->admin, name, &status);

	if (alert) {
		admin_op_audit(op, "delete", subject_of(name), "%s was deleted",
			       label_of_named("Alert", name).text);
		journal_delete_record(&op->admin->broker->journal, RECORD_ALERT, alert->id);
		alerts_discard(op->admin, alert);
	}
	admin_op_finish(op, alert, &status);
}

void admin_silence_alert(struct admin_op *op, struct slice name, int64_t duration_ms)
{
	struct status status;
	struct alert *alert = alerts_require(op->admin, name, &status);

	if (alert && (duration_ms || alert_is_silenced(alert))) {
		struct label label = label_of_named("Alert", name);

		alert->silenced_until_ms = duration_ms ? admin_now_ms(op->admin) + duration_ms : 0;
		alerts_save(alert);
		alert_retry_now(alert);
		if (duration_ms)
			admin_op_audit(op, "silence", subject_of(name), "%s was silenced until %s",
				       label.text, timestamp_format(alert->silenced_until_ms).text);
		else
			admin_op_audit(op, "unsilence", subject_of(name),
				       "%s is no longer silenced", label.text);
	}
	admin_op_finish(op, alert, &status);
}

static void on_test_answer(struct outbound_call *call, const struct outbound_answer *answer)
{
	struct alert_test *test = CONTAINER_OF(call, struct alert_test, call);
	struct alert *alert = alerts_find_by_id(test->op->admin, test->alert_id);

	if (channel_check_answer(answer, &test->failure) && alert) {
		alert_retry_now(alert);
		alert_forget_refused_recipients(alert);
	}
	test->op->request.done(&test->op->request, NULL);
}

void admin_test_alert(struct admin_op *op, struct slice name, struct slice attributes,
		      struct alert_test *test)
{
	struct admin *admin = op->admin;
	struct alert_attributes wanted;
	struct buffer console_url = {0};
	struct status status;
	const struct alert *alert = alerts_require(admin, name, &status);

	if ((!alert && !attributes.length) || !alert_check_name(name, &status) ||
	    !alert_merge_attributes(&wanted, alert, attributes, false, &status) ||
	    !require_url(&wanted, &status)) {
		admin_op_finish(op, false, &status);
		return;
	}

	struct notification_origin origin = alerts_origin(admin, &console_url);

	origin.alert_name = name;

	json_t *notification = notification_create_test(&origin);

	/* A test with other attributes says nothing about the alert as it is stored. */
	*test = (struct alert_test){.op = op,
				    .call.done = on_test_answer,
				    .alert_id = alert && !attributes.length ? alert->id : 0};
	channel_send(admin->outbound, &wanted, &origin, notification, &test->call);
	json_decref(notification);
	buffer_free(&console_url);
}

void alert_test_abandon(struct alert_test *test)
{
	outbound_abandon(&test->call);
}
