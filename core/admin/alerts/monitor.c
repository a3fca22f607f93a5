#include "admin/alerts/monitor.h"

#include "admin/alerts/origin.h"
#include "admin/alerts/queue_conditions.h"
#include "admin/backups/backups.h"
#include "alert/rule.h"

enum {
	/* The pause between sweeps grows with their work, to leave the loop to others. */
	SHORTEST_PAUSE_MS = 250,
	LONGEST_PAUSE_MS = 5000,
	UNITS_PER_PAUSE_MS = 100,

	/* Beyond attention.after_ms, the time that a cause needs to show again on a new owner. */
	REAPPEAR_MARGIN_MS = NOTABLE_WAIT_MS,
	LONGEST_STOP_MS = 3000,
};

enum sweep_stage {
	SWEEP_START,
	SWEEP_QUEUES,
	SWEEP_REVIEW,
};

struct alert_sweep {
	enum sweep_stage stage;
	struct alert_scope scope; /* as at its start */
	ARRAY_OF(uint64_t) ids;   /* of the destinations and subscriptions to examine */
	size_t next_id;
	size_t next_alert; /* to review */
	size_t unreviewed; /* incidents of that alert */
	size_t units;
};

struct alert_monitor {
	struct admin *admin;
	struct task task;
	bool is_running;
	int64_t stop_by_ms; /* steady, as are all times here */
	struct alert_sweep sweep;
	struct node_warnings warnings;
	ARRAY_OF(struct alert *) deleted;

	slot_set slots;
	int64_t served_since_ms[SLOT_COUNT];
	node_set linked_nodes;
	int64_t cluster_changed_ms; /* when a node last came or went, or a slot moved */
};

static struct alert_scope present_scope(const struct admin *admin)
{
	return (struct alert_scope){.slots = admin->slots,
				    .only_store =
					    admin->cluster && !cluster_has_joined(admin->cluster)};
}

/* The part of the sweep's scope that this node has kept. */
static struct alert_scope sweep_scope(const struct alert_monitor *monitor)
{
	struct alert_scope scope = present_scope(monitor->admin);

	scope.slots &= monitor->sweep.scope.slots;
	scope.only_store |= monitor->sweep.scope.only_store;
	return scope;
}

static bool is_recent(const struct alert_monitor *monitor, int64_t since_ms, int64_t margin_ms)
{
	return admin_steady_ms(monitor->admin) - since_ms <
	       monitor->admin->settings->attention_after_ms + margin_ms;
}

static void observe_warning(void *context, const struct condition *condition)
{
	struct alert_monitor *monitor = context;
	const struct alert_subject *subject = &condition->subject;

	if (monitor->sweep.scope.only_store && subject->kind != SUBJECT_STORE)
		return;
	array_each(alert, &monitor->admin->alerts)
		if (rule_chooses(&(*alert)->attributes, condition) &&
		    !(subject->kind == SUBJECT_ALERT && slice_is(subject->name, (*alert)->name)))
			incidents_observe(&(*alert)->incidents, condition);
}

/* The registry's order may change between slices, so a sweep goes by a list of ids. */
static size_t start_sweep(struct alert_monitor *monitor)
{
	const struct admin *admin = monitor->admin;
	struct alert_sweep *sweep = &monitor->sweep;
	node_set linked_nodes = admin->cluster ? cluster_linked_nodes(admin->cluster) : 0;

	if (linked_nodes != monitor->linked_nodes)
		monitor->cluster_changed_ms = admin_steady_ms(admin);
	monitor->linked_nodes = linked_nodes;
	sweep->stage = SWEEP_QUEUES;
	sweep->scope = present_scope(admin);
	node_warnings_publish(&monitor->warnings, admin);
	if (sweep->scope.slots & slot_bit(MAIN_SLOT))
		node_warnings_each(&monitor->warnings, admin, observe_warning, monitor);
	array_each(destination, &admin->broker->registry->all)
		if (!(*destination)->remote)
			array_push(&sweep->ids, (*destination)->id);
	return SLICE_UNITS;
}

static size_t examine(struct alert_monitor *monitor, uint64_t id, slot_set slots)
{
	const struct registry *registry = monitor->admin->broker->registry;
	struct queue *queue = registry_queue(registry, id);
	const struct destination *destination =
		queue ? queue->destination : registry_destination(registry, id);

	if (!destination || !(slots & slot_bit(destination->slot)))
		return 1;
	if (queue)
		return alerts_examine_queue(
			monitor->admin, queue,
			!is_recent(monitor, monitor->served_since_ms[queue->slot], 0));
	list_each(subscription, &destination->queues, struct queue, link)
		array_push(&monitor->sweep.ids, subscription->id);
	return alerts_examine_topic(monitor->admin, destination);
}

static void start_review(struct alert_monitor *monitor, size_t index)
{
	const struct admin *admin = monitor->admin;

	monitor->sweep.stage = SWEEP_REVIEW;
	monitor->sweep.next_alert = index;
	monitor->sweep.unreviewed = index < admin->alerts.count
					    ? admin->alerts.items[index]->incidents.by_key.count
					    : 0;
}

static size_t examine_some(struct alert_monitor *monitor)
{
	struct alert_sweep *sweep = &monitor->sweep;
	struct alert_scope scope = sweep_scope(monitor);
	size_t units = 0;

	while (units < SLICE_UNITS && sweep->next_id < sweep->ids.count)
		units += examine(monitor, sweep->ids.items[sweep->next_id++],
				 scope.only_store ? 0 : scope.slots);
	if (sweep->next_id == sweep->ids.count)
		start_review(monitor, 0);
	return units;
}

static bool has_messages(const struct admin *admin, const struct alert_subject *subject)
{
	const struct queue *queue = registry_find_queue(
		admin->broker->registry,
		(struct queue_ref){.type = subject->kind == SUBJECT_QUEUE ? DESTINATION_QUEUE
									  : DESTINATION_TOPIC,
				   .name = subject->name,
				   .subscription = subject->subscription});

	return queue && queue->load.messages;
}

/*
 * After a restart or a move, a cause that is timed shows again only once that time has passed anew.
 * Until then, its absence does not mean that it is resolved.
 */
static bool may_reappear(const struct alert_monitor *monitor, const struct incident *incident)
{
	bool is_inherited =
		incident->is_restored &&
		is_recent(monitor, monitor->served_since_ms[incident->slot], REAPPEAR_MARGIN_MS);

	switch (incident->subject.kind) {
	case SUBJECT_QUEUE:
	case SUBJECT_SUBSCRIPTION:
		return is_inherited && strcmp(incident->cause, cause_names[CAUSE_PAUSED]) != 0 &&
		       has_messages(monitor->admin, &incident->subject);
	case SUBJECT_BRIDGE:
		return is_recent(monitor, monitor->cluster_changed_ms, REAPPEAR_MARGIN_MS);
	case SUBJECT_BACKUP:
		/* backup_failed stands in for backup_directory while both have the same reason. */
		return is_inherited || (strcmp(incident->cause, "backup_directory") == 0 &&
					backups_view(monitor->admin->backups).directory_fault);
	case SUBJECT_LOGIN:
	case SUBJECT_ALERT:
		return is_inherited;
	default:
		return false;
	}
}

static void deliver(const struct admin *admin, struct alert *alert)
{
	struct buffer console_url = {0};
	struct notification_origin origin = alerts_origin(admin, &console_url);

	origin.alert_name = slice_of(alert->name);
	alert_deliver(alert, admin->outbound, &origin, present_scope(admin));
	buffer_free(&console_url);
}

/* Each incident goes to the end of its list as it is reviewed, so the list is its own cursor. */
static size_t review_some(struct alert_monitor *monitor, struct alert *alert)
{
	struct alert_sweep *sweep = &monitor->sweep;
	struct incidents *incidents = &alert->incidents;
	struct alert_scope scope = sweep_scope(monitor);
	size_t units = 1;

	sweep->unreviewed = MIN(sweep->unreviewed, incidents->by_key.count);
	for (; sweep->unreviewed && units < SLICE_UNITS; sweep->unreviewed--, units++) {
		struct incident *incident = list_first(&incidents->all, struct incident, link);

		list_move_last(&incidents->all, &incident->link);
		if (alert_scope_has(scope, incident) &&
		    (incident->is_seen || incident->phase != INCIDENT_FIRING ||
		     !may_reappear(monitor, incident)))
			incident_review(incidents, incident, alert_is_muted(alert));
	}
	if (!sweep->unreviewed) {
		deliver(monitor->admin, alert);
		start_review(monitor, sweep->next_alert + 1);
	}
	return units;
}

static void end_sweep(struct alert_monitor *monitor)
{
	const struct admin *admin = monitor->admin;
	size_t pause_ms = MIN(SHORTEST_PAUSE_MS + monitor->sweep.units / UNITS_PER_PAUSE_MS,
			      LONGEST_PAUSE_MS);

	array_free(&monitor->sweep.ids);
	monitor->sweep = (struct alert_sweep){0};
	if (admin->alerts.count)
		scheduler_wake_at(&admin->broker->scheduler, &monitor->task,
				  admin_steady_ms(admin) + (int64_t)pause_ms);
}

/* The records of a slot that this node is giving up are left for its next owner to delete. */
static size_t dispose_some(struct alert_monitor *monitor)
{
	struct alert *alert = monitor->deleted.items[0];
	size_t units = 0;

	list_each(incident, &alert->incidents.all, struct incident, link) {
		if (++units == SLICE_UNITS)
			return units;
		if (monitor->admin->slots & slot_bit(incident->slot))
			incident_delete_record(&alert->incidents, incident);
		incident_free(&alert->incidents, incident);
	}
	alert_free(alert);
	array_remove(&monitor->deleted, 0);
	return units;
}

/* A restored store may be a trial beside its original, whose receivers it must not mislead. */
static bool is_paused_by_restore(const struct admin *admin)
{
	const struct pause *pause = &admin->broker->queues->pause;

	return pause->scope && strcmp(pause->by, PAUSED_BY_RESTORE) == 0;
}

static size_t run(struct task *task)
{
	struct alert_monitor *monitor = CONTAINER_OF(task, struct alert_monitor, task);
	const struct admin *admin = monitor->admin;
	struct alert_sweep *sweep = &monitor->sweep;
	size_t units;

	if (monitor->deleted.count) {
		units = dispose_some(monitor);
	} else if (sweep->next_alert >= admin->alerts.count || is_paused_by_restore(admin)) {
		end_sweep(monitor);
		return 1;
	} else if (sweep->stage == SWEEP_START) {
		units = start_sweep(monitor);
	} else if (sweep->stage == SWEEP_QUEUES) {
		units = examine_some(monitor);
	} else {
		units = review_some(monitor, admin->alerts.items[sweep->next_alert]);
	}
	sweep->units += units;
	scheduler_wake(&admin->broker->scheduler, task);
	return units;
}

struct alert_monitor *alert_monitor_create(struct admin *admin)
{
	struct alert_monitor *monitor = NEW(struct alert_monitor);

	monitor->admin = admin;
	monitor->task.run = run;
	return monitor;
}

void alert_monitor_free(struct alert_monitor *monitor)
{
	if (!monitor)
		return;
	array_each(alert, &monitor->deleted)
		alert_free(*alert);
	array_free(&monitor->deleted);
	array_free(&monitor->sweep.ids);
	node_warnings_free(&monitor->warnings);
	free(monitor);
}

static void wake(struct alert_monitor *monitor)
{
	if (monitor->is_running)
		scheduler_wake(&monitor->admin->broker->scheduler, &monitor->task);
}

void alert_monitor_start(struct alert_monitor *monitor)
{
	monitor->is_running = true;
	wake(monitor);
}

void alert_monitor_stop(struct alert_monitor *monitor)
{
	monitor->is_running = false;
	monitor->stop_by_ms = admin_steady_ms(monitor->admin) + LONGEST_STOP_MS;
	scheduler_cancel(&monitor->admin->broker->scheduler, &monitor->task);
}

bool alert_monitor_is_busy(const struct alert_monitor *monitor)
{
	array_each(alert, &monitor->admin->alerts)
		if (alert_is_sending(*alert))
			return admin_steady_ms(monitor->admin) < monitor->stop_by_ms;
	return false;
}

/* A second review in one sweep would find none of an alert's incidents seen, and resolve them. */
void alert_monitor_note_added(struct alert_monitor *monitor, size_t index)
{
	if (monitor->sweep.stage == SWEEP_REVIEW && index <= monitor->sweep.next_alert)
		monitor->sweep.next_alert++;
	wake(monitor);
}

void alert_monitor_dispose(struct alert_monitor *monitor, struct alert *alert)
{
	alert_abandon_delivery(alert);
	array_push(&monitor->deleted, alert);
	wake(monitor);
}

void alert_monitor_note_slots(struct alert_monitor *monitor)
{
	const struct admin *admin = monitor->admin;
	slot_set served = admin->broker->ownership.served;

	if (served == monitor->slots)
		return;
	monitor->cluster_changed_ms = admin_steady_ms(admin);
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
		if (served & ~monitor->slots & slot_bit(slot))
			monitor->served_since_ms[slot] = monitor->cluster_changed_ms;
	monitor->slots = served;
}

struct node_warnings *alert_monitor_warnings(struct alert_monitor *monitor)
{
	return &monitor->warnings;
}
