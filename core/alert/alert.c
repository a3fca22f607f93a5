#include "alert/alert.h"

#include "auth/crypto/keyring.h"

enum {
	LONGEST_GROUP_WAITS = 10, /* times `group_ms` */
	LONGEST_RETRY_DELAY_MS = 5 * 60 * 1000,
	MAX_RETRY_DOUBLINGS = 16,
	CONFIRM_UNITS = 4, /* the work of storing one incident */
};

/* Returns the units that it used. */
static size_t confirm_some(struct alert *alert, size_t max_units)
{
	size_t units = 0;

	if (alert->delivery.notification)
		return 0;
	list_each(incident, &alert->delivery.incidents, struct incident, in_outbox) {
		if (units >= max_units)
			break;
		units += CONFIRM_UNITS;
		if (ownership_serves(&alert->broker->ownership, incident->slot))
			incident_confirm(&alert->incidents, incident);
		else
			incident_free(&alert->incidents, incident);
	}
	return units;
}

static size_t run_confirm(struct task *task)
{
	struct alert *alert = CONTAINER_OF(task, struct alert, delivery.confirm);
	size_t units = confirm_some(alert, SLICE_UNITS);

	if (units)
		scheduler_wake(&alert->broker->scheduler, task);
	return units;
}

static void end_notification(struct alert_delivery *delivery)
{
	json_decref(delivery->notification);
	delivery->notification = NULL;
	delivery->is_outdated = false;
}

static void set_error(struct alert *alert, const struct status *failure)
{
	memcpy(alert->delivery.last_error, failure->detail, sizeof(alert->delivery.last_error));
	alert->delivery.last_error_ms = broker_now_ms(alert->broker);
}

static void note_failure(struct alert *alert, const struct status *failure, int64_t asked_delay_ms)
{
	struct alert_delivery *delivery = &alert->delivery;
	int64_t first_ms = alert->attributes.retry_delay_ms;
	int64_t delay_ms =
		MAX(first_ms << MIN(delivery->failures, MAX_RETRY_DOUBLINGS), asked_delay_ms);

	if (!delivery->failures++)
		log_event(alert->broker->log, LOG_WARNING, "Alert \"%s\" cannot notify. %s",
			  alert->name, failure->detail);
	delivery->retry_at_ms = broker_steady_ms(alert->broker) +
				MAX(first_ms, MIN(delay_ms, LONGEST_RETRY_DELAY_MS));
	set_error(alert, failure);
}

static void forget_failures(struct alert_delivery *delivery)
{
	delivery->failures = 0;
	delivery->last_error[0] = '\0';
	delivery->last_error_ms = 0;
}

/* One address that has ceased to exist must not hold up the others, so nothing is sent again. */
static void note_refused_recipients(struct alert *alert, const struct status *refusal)
{
	log_event(alert->broker->log, LOG_WARNING, "Alert \"%s\" notified only some recipients. %s",
		  alert->name, refusal->detail);
	alert->delivery.failures = 0;
	set_error(alert, refusal);
}

static void note_success(struct alert *alert)
{
	if (*alert->delivery.last_error)
		log_event(alert->broker->log, LOG_INFO, "Alert \"%s\" notifies again.",
			  alert->name);
	forget_failures(&alert->delivery);
}

static void on_answer(struct outbound_call *call, const struct outbound_answer *answer)
{
	struct alert *alert = CONTAINER_OF(call, struct alert, delivery.call);
	struct alert_delivery *delivery = &alert->delivery;
	struct status failure;

	if (channel_check_answer(answer, &failure)) {
		note_success(alert);
	} else if (channel_was_taken(answer)) {
		note_refused_recipients(alert, &failure);
	} else {
		note_failure(alert, &failure, answer->retry_after_ms);
		return;
	}
	delivery->last_sent_ms = broker_now_ms(alert->broker);
	end_notification(delivery);
	scheduler_wake(&alert->broker->scheduler, &delivery->confirm);
}

struct alert *alert_create(struct broker *broker, uint64_t id, struct slice name)
{
	struct alert *alert = NEW(struct alert);

	alert->broker = broker;
	alert->id = id;
	slice_copy(alert->name, name);
	schema_init(&alert_schema, &alert->attributes);
	incidents_init(&alert->incidents, broker, id, &alert->attributes);
	list_init(&alert->delivery.incidents);
	alert->delivery.call.done = on_answer;
	alert->delivery.confirm.run = run_confirm;
	return alert;
}

void alert_abandon_delivery(struct alert *alert)
{
	outbound_abandon(&alert->delivery.call);
	scheduler_cancel(&alert->broker->scheduler, &alert->delivery.confirm);
}

void alert_free(struct alert *alert)
{
	alert_abandon_delivery(alert);
	end_notification(&alert->delivery);
	list_each(incident, &alert->incidents.all, struct incident, link)
		incident_free(&alert->incidents, incident);
	blob_release(alert->encrypted_secrets);
	free(alert);
}

bool alert_is_silenced(const struct alert *alert)
{
	return alert->silenced_until_ms > broker_now_ms(alert->broker);
}

bool alert_is_muted(const struct alert *alert)
{
	return alert_is_silenced(alert) || !*alert->attributes.url;
}

bool alert_check_health(const struct alert *alert, struct status *status)
{
	if (alert->secrets_are_unreadable)
		return status_fail(status, STATUS_INVALID,
				   "No key here decrypts its url; set url again, or bring "
				   "the former " KEYRING_FILE " and restart.");
	if (!*alert->attributes.url)
		return status_fail(status, STATUS_INVALID,
				   "It has no url, since its definition left that out or removed "
				   "it; set url.");
	return !*alert->delivery.last_error ||
	       status_fail(status, STATUS_UNAVAILABLE, "%s", alert->delivery.last_error);
}

bool alert_scope_has(struct alert_scope scope, const struct incident *incident)
{
	return scope.slots & slot_bit(incident->slot) &&
	       (!scope.only_store || incident->subject.kind == SUBJECT_STORE);
}

/* A notification that has failed is taken apart if some of it is no longer this node's to send. */
static void withdraw_if_outdated(struct alert *alert, struct alert_scope scope)
{
	struct alert_delivery *delivery = &alert->delivery;
	struct list later;

	list_each(incident, &delivery->incidents, struct incident, in_outbox)
		delivery->is_outdated |= !alert_scope_has(scope, incident);
	if (!delivery->is_outdated)
		return;
	list_init(&later);
	list_append_all(&later, &alert->incidents.outbox);
	list_each(incident, &delivery->incidents, struct incident, in_outbox)
		incident_requeue(&alert->incidents, incident);
	list_append_all(&alert->incidents.outbox, &later);
	end_notification(delivery);
}

/* A firing that is sent again has the present diagnoses. Its id stays, as its incidents do. */
static void refresh_firing(struct alert_delivery *delivery,
			   const struct notification_origin *origin)
{
	if (list_first(&delivery->incidents, struct incident, in_outbox)->is_announced)
		return;
	json_decref(delivery->notification);
	delivery->notification = notification_create(origin, &delivery->incidents);
}

static bool group_is_complete(const struct alert *alert)
{
	int64_t now_ms = broker_steady_ms(alert->broker);
	int64_t group_ms = alert->attributes.group_ms;

	return now_ms - alert->incidents.last_change_ms >= group_ms ||
	       now_ms - alert->incidents.first_change_ms >= LONGEST_GROUP_WAITS * group_ms;
}

/* Takes the oldest incident of the outbox, and all others that are owed the same news. */
static void compose(struct alert *alert, const struct notification_origin *origin,
		    struct alert_scope scope)
{
	struct alert_delivery *delivery = &alert->delivery;
	const struct incident *first = NULL;

	list_each(incident, &alert->incidents.outbox, struct incident, in_outbox) {
		if (!alert_scope_has(scope, incident) ||
		    (first && incident->is_announced != first->is_announced))
			continue;
		first = first ? first : incident;
		incident->is_being_sent = true;
		list_move_last(&delivery->incidents, &incident->in_outbox);
	}
	if (first)
		delivery->notification = notification_create(origin, &delivery->incidents);
}

bool alert_is_sending(const struct alert *alert)
{
	const struct alert_delivery *delivery = &alert->delivery;

	return delivery->call.transfer ||
	       (!delivery->notification && !list_empty(&delivery->incidents));
}

void alert_deliver(struct alert *alert, struct outbound *outbound,
		   const struct notification_origin *origin, struct alert_scope scope)
{
	struct alert_delivery *delivery = &alert->delivery;

	if (alert_is_sending(alert) || alert_is_muted(alert) ||
	    broker_steady_ms(alert->broker) < delivery->retry_at_ms)
		return;
	if (delivery->notification)
		withdraw_if_outdated(alert, scope);
	if (delivery->notification)
		refresh_firing(delivery, origin);
	else if (group_is_complete(alert))
		compose(alert, origin, scope);
	if (delivery->notification)
		channel_send(outbound, &alert->attributes, origin, delivery->notification,
			     &delivery->call);
	else if (delivery->failures && list_empty(&alert->incidents.outbox))
		forget_failures(delivery);
}

void alert_retry_now(struct alert *alert)
{
	alert->delivery.retry_at_ms = 0;
}

void alert_forget_refused_recipients(struct alert *alert)
{
	if (!alert->delivery.failures)
		forget_failures(&alert->delivery);
}

void alert_set_attributes(struct alert *alert, const struct alert_attributes *attributes)
{
	if (strcmp(alert->attributes.to, attributes->to) != 0)
		alert_forget_refused_recipients(alert);
	alert->attributes = *attributes;
	alert_retry_now(alert);
}

void alert_release_slots(struct alert *alert)
{
	list_each(incident, &alert->incidents.all, struct incident, link) {
		if (ownership_serves(&alert->broker->ownership, incident->slot))
			continue;
		alert->delivery.is_outdated |=
			incident->is_being_sent && alert->delivery.notification;
		incident_free(&alert->incidents, incident);
	}
	confirm_some(alert, SIZE_MAX);
}
