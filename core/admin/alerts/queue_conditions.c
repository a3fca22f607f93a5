#include "admin/alerts/queue_conditions.h"

#include "alert/alert.h"
#include "alert/rule.h"

enum {
	/* The work of finding an incident, and perhaps describing and storing it. */
	INCIDENT_UNITS = 4
};

/* A pause of the broker, or of a subscription's topic, is reported once, under what was paused. */
static bool is_wider_pause(const struct finding *finding, const struct alert_subject *subject)
{
	return finding->cause == CAUSE_PAUSED &&
	       (!finding->ref.name.length ||
		!slice_equal(finding->ref.subscription, subject->subscription));
}

static bool choose(const struct alert *alert, struct condition *condition,
		   const struct finding *finding, bool is_settled)
{
	condition->finding = finding;
	condition->cause = slice_of(cause_names[finding->cause]);
	condition->needs_attention =
		finding->needs_attention && !is_wider_pause(finding, &condition->subject) &&
		(is_settled ||
		 (finding->cause != CAUSE_NO_CONSUMER && finding->cause != CAUSE_CLIENT_AWAY));
	return finding->cause != CAUSE_EMPTY && rule_chooses(&alert->attributes, condition);
}

static size_t examine(const struct admin *admin, struct condition *condition,
		      const struct diagnosis *diagnosis, bool is_settled)
{
	/* These hide whatever else is wrong with the messages, which is not thereby resolved. */
	bool is_masked =
		condition->depth && (diagnosis->main.cause == CAUSE_HELD_BY_MOVE ||
				     is_wider_pause(&diagnosis->main, &condition->subject));
	size_t units = 1;

	if (diagnosis->main.cause == CAUSE_EMPTY)
		return units;
	array_each(item, &admin->alerts) {
		struct alert *alert = *item;
		bool is_chosen = choose(alert, condition, &diagnosis->main, is_settled) ||
				 choose(alert, condition, &diagnosis->also, is_settled);

		if (is_chosen)
			incidents_observe(&alert->incidents, condition);
		else if (is_masked && !rule_has_threshold(&alert->attributes))
			incidents_keep(&alert->incidents, condition);
		units += is_chosen || is_masked ? INCIDENT_UNITS : 1;
	}
	return units;
}

size_t alerts_examine_queue(const struct admin *admin, struct queue *queue, bool is_settled)
{
	const struct entry *oldest = entry_index_next(&queue->index, INDEX_PRESENT, 0);
	struct queue_ref ref = queue_ref_of(queue);
	struct condition condition = {
		.subject = {.kind = queue->subscription.id ? SUBJECT_SUBSCRIPTION : SUBJECT_QUEUE,
			    .name = ref.name,
			    .subscription = ref.subscription},
		.slot = queue->slot,
		.depth = queue_published_load(queue).messages,
		.age_ms = oldest ? MAX(admin_now_ms(admin) - oldest->arrived_ms, 0) : -1,
	};
	struct diagnosis diagnosis = diagnose_queue(queue);

	return examine(admin, &condition, &diagnosis, is_settled);
}

size_t alerts_examine_topic(const struct admin *admin, const struct destination *topic)
{
	struct condition condition = {.subject = {.kind = SUBJECT_TOPIC, .name = topic->name},
				      .slot = topic->slot,
				      .age_ms = -1};
	struct diagnosis diagnosis = diagnose_topic_pause(topic);

	return examine(admin, &condition, &diagnosis, true);
}
