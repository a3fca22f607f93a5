/*
 * The groups of MQTT's shared filters. Loop thread. A group is a durable subscription to the
 * filter's topic, with the id `$share/GROUP`, and lasts while any session is a member.
 */
#include "base/fields.h"
#include "broker/queue/catalog.h"
#include "broker/queue/departures/tracing.h"
#include "broker/queue/subscription.h"
#include "broker/session/consumer.h"
#include "broker/session/delete_checks.h"
#include "broker/session/mqtt/mqtt_state.h"
#include "message/mqtt/names.h"

/* A wildcard topic only holds subscriptions, so it is created whatever the settings. */
static bool may_obtain_topic(const struct broker *broker, struct address address,
			     struct status *status)
{
	return name_is_pattern(address.name) ||
	       registry_find_permanent(broker->registry, address.type, address.name) ||
	       destination_may_create(broker, address, true, status);
}

/* NULL if it is refused. A subscription that was restored from the trash becomes a group again. */
static struct queue *obtain_group(struct broker *broker, struct slice pattern, struct slice id,
				  struct status *status)
{
	struct address address = {.type = DESTINATION_TOPIC, .name = pattern};

	if (!name_check(id, "The shared subscription's name", status) ||
	    !may_obtain_topic(broker, address, status))
		return NULL;

	struct destination *topic = destination_obtain_permanent(broker, address);
	struct queue *group = subscription_find(topic, id);

	if (group && (!group->durable || *group->subscription.client_id)) {
		status_set(status, STATUS_BUSY,
			   "%s belongs to another client; choose another name.",
			   queue_label(group).text);
		return NULL;
	}
	if (!group)
		group = subscription_create_durable(topic, &(struct subscription_spec){.id = id},
						    NULL);
	if (!group->subscription.is_mqtt_group) {
		group->subscription.is_mqtt_group = true;
		catalog_save_subscription(group);
	}
	return group;
}

bool group_join(struct broker *broker, struct session_filter *filter, struct status *status)
{
	struct buffer id = {0};

	if (registry_queue(broker->registry, filter->group_queue_id))
		return true;
	buffer_add_string(&id, SHARE_PREFIX);
	buffer_add(&id, filter->group);

	struct queue *group =
		obtain_group(broker, filter->routing.pattern, buffer_slice(&id), status);

	buffer_free(&id);
	if (!group)
		return false;
	group->subscription.member_count++;
	filter->group_queue_id = group->id;
	return true;
}

/* The deletion waits for a task, since the last member's consumers may be closing just now. */
static void delete_if_emptied(const struct queue *group)
{
	struct mqtt_sessions *sessions = mqtt_sessions_of(group->broker);

	if (group->subscription.member_count)
		return;
	id_set_add(&sessions->emptied_group_ids, group->id);
	scheduler_wake(&group->broker->scheduler, &sessions->delete_groups);
}

void group_leave(struct broker *broker, struct session_filter *filter, bool deletes)
{
	struct queue *group = registry_queue(broker->registry, filter->group_queue_id);

	if (!group)
		return;
	group->subscription.member_count--;
	if (deletes)
		delete_if_emptied(group);
}

size_t groups_delete_emptied(struct task *task)
{
	enum {
		RETRY_MS = 1000
	};
	struct mqtt_sessions *sessions = CONTAINER_OF(task, struct mqtt_sessions, delete_groups);
	struct broker *broker = sessions->broker;
	id_set *ids = &sessions->emptied_group_ids;
	size_t used = ids->count;
	size_t kept = 0;
	struct status reason;

	if (broker->phase != BROKER_SERVING)
		return 0;
	array_each(id, ids) {
		struct queue *group = queue_find_local(broker, *id);

		if (!group || group->subscription.member_count)
			continue;
		if (!subscription_is_free(group, &reason)) {
			ids->items[kept++] = *id;
			continue;
		}
		status_set(&reason, STATUS_NOT_FOUND, "%s was deleted.", queue_label(group).text);
		consumers_cancel(group, &reason);
		queue_delete(group);
	}
	ids->count = kept;
	if (kept)
		scheduler_wake_at(&broker->scheduler, task, broker_steady_ms(broker) + RETRY_MS);
	return used;
}

void groups_review(struct broker *broker)
{
	array_each(topic, &broker->registry->all) {
		list_each(queue, &(*topic)->queues, struct queue, link)
			if (queue->subscription.is_mqtt_group)
				delete_if_emptied(queue);
	}
}

static void move_to_backlog(struct queue *group, struct entry *entry, struct queue *backlog,
			    struct filter_match match, struct blob *actor)
{
	struct blob *before = entry->provenance;
	struct provenance provenance;

	tracing_note(group, entry, (struct event){TRACE_MOVED, .actor = actor, .to = backlog});
	queue_extract(group, entry, DEPARTURE_ACKNOWLEDGED);
	provenance_decode(before, &provenance);
	if (!provenance.via.length)
		provenance.via = group->destination->name;
	provenance.match = match;
	entry->provenance = provenance_encode(&provenance);
	blob_release(before);
	backlog->destination->totals.received++;
	queue_append(backlog, entry);
}

void mqtt_adopt(struct session *connection, uint64_t tag, uint32_t subscription_id,
		bool keeps_retain_flag, struct request *request)
{
	struct mqtt_session *session = mqtt_session_require(connection, request);
	struct delivery *delivery = id_map_get(&connection->consumers.deliveries, tag);
	uint64_t changes_before = session_change_count(connection);
	struct buffer ids = {0};
	struct queue *group;

	if (!session)
		return;
	if (delivery && session->lasts && mqtt_session_backlog(session)) {
		struct consumer *consumer = delivery->consumer;
		struct entry *entry = delivery_entry(connection->broker, delivery, &group);

		if (subscription_id)
			fields_add_varint(&ids, subscription_id);
		delivery_free(delivery);
		if (entry)
			move_to_backlog(
				group, entry, session->subscriber.backlog,
				(struct filter_match){.exists = true,
						      .qos = QOS_EXACTLY_ONCE,
						      .keeps_retain_flag = keeps_retain_flag,
						      .subscription_ids = buffer_slice(&ids)},
				connection->actor);
		consumer_offer_room(consumer);
		buffer_free(&ids);
	}
	session_answer(connection, changes_before, request);
}
