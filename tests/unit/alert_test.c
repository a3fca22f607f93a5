/* Alerts: the timing and limit of incidents, notifications' ids, and when mail needs TLS. */
#include <stdio.h>

#include "alert/alert.h"
#include "support/rig.h"
#include "support/unit.h"

enum {
	SWEEP_MS = 1000
};

static const struct condition stuck = {.subject = {.kind = SUBJECT_QUEUE, .name = {"orders", 6}},
				       .cause = {"full", 4},
				       .needs_attention = true};

/* One sweep, after which the receiver takes whatever it is owed. Returns how much that was. */
static unsigned sweep(struct rig *rig, struct incidents *incidents, bool holds)
{
	unsigned told = 0;

	rig_advance(rig, SWEEP_MS);
	if (holds)
		incidents_observe(incidents, &stuck);
	list_each(incident, &incidents->all, struct incident, link)
		incident_review(incidents, incident, false);
	list_each(incident, &incidents->outbox, struct incident, in_outbox) {
		incident_confirm(incidents, incident);
		told++;
	}
	rig_settle(rig);
	return told;
}

TEST(an_alert_that_flaps_comes_to_stay_firing_and_is_then_resolved_and_forgotten)
{
	struct rig rig;
	unsigned told = 0;

	rig_start(&rig);

	struct alert *alert = alert_create(rig.broker, 1, SLICE("ops"));

	/* It is gone for 10 s at a time, which outlasts waits of 2, 4 and 8 s, but not 16 s. */
	for (unsigned second = 0; second < 600; second++)
		told += sweep(&rig, &alert->incidents, second % 20 < 10);
	assert_int_equal(told, 7);
	assert_int_equal(alert->incidents.firing_count, 1);

	for (unsigned second = 0; second < 620; second++)
		told += sweep(&rig, &alert->incidents, false);
	assert_int_equal(told, 8);
	assert_true(list_empty(&alert->incidents.all));
	alert_free(alert);
	rig_stop(&rig);
}

TEST(an_alert_fires_only_for_a_condition_that_lasts_without_a_break)
{
	struct rig rig;

	rig_start(&rig);

	struct alert *alert = alert_create(rig.broker, 1, SLICE("ops"));

	alert->attributes.for_ms = INT64_C(3) * SWEEP_MS;
	for (unsigned second = 0; second < 11; second++)
		assert_int_equal(sweep(&rig, &alert->incidents, second % 4 < 3), 0);
	assert_int_equal(sweep(&rig, &alert->incidents, true), 1);
	alert_free(alert);
	rig_stop(&rig);
}

static void observe_queues(struct incidents *incidents, unsigned count)
{
	struct condition condition = stuck;
	char name[16];

	for (unsigned number = 0; number < count; number++) {
		snprintf(name, sizeof(name), "q%u", number);
		condition.subject.name = slice_of(name);
		incidents_observe(incidents, &condition);
	}
}

TEST(an_alert_that_is_full_of_queues_still_takes_up_a_warning)
{
	struct rig rig;

	rig_start(&rig);

	struct alert *alert = alert_create(rig.broker, 1, SLICE("ops"));

	observe_queues(&alert->incidents, MAX_INCIDENTS + 1);
	assert_int_equal(alert->incidents.by_key.count, MAX_INCIDENTS);
	alert->attributes.for_ms = 0;
	incidents_observe(&alert->incidents, &(struct condition){.subject.kind = SUBJECT_STORE,
								 .cause = SLICE("disk_low")});
	assert_int_equal(alert->incidents.firing_count, 1);
	alert_free(alert);
	rig_stop(&rig);
}

TEST(different_groups_of_incidents_give_notifications_with_different_ids)
{
	struct notification_origin origin = {0};
	struct list outer;
	struct rig rig;

	rig_start(&rig);

	struct alert *alert = alert_create(rig.broker, 1, SLICE("ops"));
	struct list *inner = &alert->incidents.outbox;

	/* The first and last of four consecutive ids have the same sum as the two between. */
	alert->attributes.for_ms = 0;
	observe_queues(&alert->incidents, 4);
	list_init(&outer);
	list_move_last(&outer, inner->ends.next);
	list_move_last(&outer, inner->ends.previous);

	json_t *one = notification_create(&origin, &outer);
	json_t *other = notification_create(&origin, inner);

	assert_false(slice_equal(notification_text(one, "id"), notification_text(other, "id")));
	json_decref(one);
	json_decref(other);
	alert_free(alert);
	rig_stop(&rig);
}

TEST(an_alert_with_a_password_needs_starttls_except_on_loopback)
{
	struct outbound_target server = {.is_mail = true};
	struct alert_attributes attributes;

	schema_init(&alert_schema, &attributes);
	assert_int_equal(channel_starttls(&attributes, &server), STARTTLS_IF_OFFERED);
	attributes.password[0] = 'p';
	attributes.password[1] = '\0';
	assert_int_equal(channel_starttls(&attributes, &server), STARTTLS_ALWAYS);
	server.is_loopback = true;
	assert_int_equal(channel_starttls(&attributes, &server), STARTTLS_NEVER);
}
