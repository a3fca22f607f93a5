/*
 * A session's backlog, on the node that serves it: its creation, its expiry, and the packet ids of
 * its deliveries with QoS 2. Loop thread.
 *
 * The protocol stores an id before it sends the message, and the id stays taken until PUBCOMP. So a
 * client that comes back gets the message again under the same id, and knows it for a repeat.
 */
#include "base/fields.h"
#include "broker/queue/resources.h"
#include "broker/queue/subscription.h"
#include "broker/session/consumer.h"
#include "broker/session/delete_checks.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/mqtt/mqtt_state.h"
#include "message/mqtt/names.h"

enum backlog_tag {
	TAG_EXPIRY = 1,
	TAG_LEFT,
	TAG_PACKETS, /* for each: its id, its entry's id and its position */
	TAG_COUNT,
};

enum {
	RETRY_EXPIRY_MS = 1000,
	/* A connection gets this long to follow its backlog to another node. */
	REATTACH_MS = 30 * 1000,
};

struct queue *backlog_find(const struct broker *broker, struct slice client_id, bool lasts)
{
	struct buffer name = {0};
	struct address address = mqtt_session_address(&name, client_id, lasts);
	const struct destination *topic =
		registry_find_permanent(broker->registry, address.type, address.name);

	buffer_free(&name);
	return topic ? subscription_find(topic, client_id) : NULL;
}

static void write_record(struct changing_record *changing)
{
	const struct lasting_backlog *backlog =
		CONTAINER_OF(changing, struct lasting_backlog, record);
	struct buffer record = {0};
	struct buffer packets = {0};

	array_each(packet, &backlog->packets) {
		fields_add_varint(&packets, packet->packet_id);
		fields_add_varint(&packets, packet->entry_id);
		fields_add_varint(&packets, packet->position);
	}
	fields_put_number(&record, TAG_EXPIRY, (uint64_t)backlog->expiry_ms);
	fields_put_number(&record, TAG_LEFT, (uint64_t)backlog->left_ms);
	fields_put_bytes(&record, TAG_PACKETS, buffer_slice(&packets));
	journal_put_record(&backlog->queue->broker->journal, RECORD_MQTT_BACKLOG,
			   backlog->queue->id, buffer_slice(&record));
	buffer_free(&packets);
	buffer_free(&record);
}

static void note_change(struct lasting_backlog *backlog)
{
	changing_record_note(backlog->queue->broker, &backlog->record);
}

static size_t expire(struct task *task)
{
	struct queue *queue = CONTAINER_OF(task, struct lasting_backlog, expire)->queue;
	struct broker *broker = queue->broker;
	struct status unused;

	if (broker->phase == BROKER_SERVING && subscription_may_delete(queue, &unused))
		queue_delete(queue);
	else
		scheduler_wake_at(&broker->scheduler, task,
				  broker_steady_ms(broker) + RETRY_EXPIRY_MS);
	return 1;
}

static void start_expiry(struct lasting_backlog *backlog, int64_t left_ms)
{
	struct broker *broker = backlog->queue->broker;

	if (backlog->left_ms != left_ms) {
		backlog->left_ms = left_ms;
		note_change(backlog);
	}
	if (backlog->expiry_ms == NEVER_MS)
		return;
	scheduler_wake_at(&broker->scheduler, &backlog->expire,
			  left_ms + backlog->expiry_ms - broker->clock.wall_offset_ms);
}

void mqtt_note_detached(struct queue *backlog)
{
	start_expiry(backlog->subscription.lasting, broker_now_ms(backlog->broker));
}

static struct lasting_backlog *backlog_create(struct queue *queue)
{
	struct lasting_backlog *backlog = queue->subscription.lasting = NEW(struct lasting_backlog);

	backlog->queue = queue;
	backlog->record.write = write_record;
	backlog->expire.run = expire;
	list_append(&mqtt_sessions_of(queue->broker)->backlogs, &backlog->link);
	return backlog;
}

void backlog_free(struct lasting_backlog *backlog)
{
	backlog->queue->subscription.lasting = NULL;
	scheduler_cancel(&backlog->queue->broker->scheduler, &backlog->expire);
	changing_record_cancel(&backlog->record);
	link_remove(&backlog->link);
	array_free(&backlog->packets);
	free(backlog);
}

bool backlog_restore(struct broker *broker, const struct record *record, slot_set slots)
{
	struct queue *queue = registry_queue(broker->registry, record->id);
	struct field field[TAG_COUNT];

	/* The changelog may have yet to bring the queue of another node. */
	if (!queue || !(slots & slot_bit(queue->slot)))
		return slots != ALL_SLOTS;
	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT))
		return false;

	struct lasting_backlog *backlog = backlog_create(queue);
	struct reader packets = reader_of(field[TAG_PACKETS].bytes);

	while (reader_has_more(&packets)) {
		struct sent_packet packet = {.packet_id = (uint16_t)reader_varint(&packets)};

		packet.entry_id = reader_varint(&packets);
		packet.position = reader_varint(&packets);
		array_push(&backlog->packets, packet);
	}
	backlog->expiry_ms = (int64_t)field[TAG_EXPIRY].number;
	backlog->left_ms = (int64_t)field[TAG_LEFT].number;
	start_expiry(backlog, backlog->left_ms
				      ? backlog->left_ms
				      : broker_now_ms(broker) +
						(broker->ownership.cluster ? REATTACH_MS : 0));
	return !packets.failed;
}

static void recall(const struct session *connection, struct session_recall fact)
{
	connection->events->recalled(connection->context, &fact);
}

/* An id whose message has expired or been removed must still be released, before it is reused. */
static void recall_packets(const struct session *connection, struct lasting_backlog *backlog)
{
	array_each(packet, &backlog->packets) {
		const struct entry *entry =
			packet->entry_id ? entry_index_at(&backlog->queue->index, packet->position)
					 : NULL;

		if (!entry || entry->id != packet->entry_id)
			packet->entry_id = packet->position = 0;
		recall(connection,
		       (struct session_recall){
			       .kind = RECALL_PACKET,
			       .packet = {.packet_id = packet->packet_id,
					  .stage = packet->entry_id ? PACKET_SENT : PACKET_RECEIVED,
					  .tag = packet->entry_id}});
	}
}

/* The node that has the session has ended its other connection, but this node may not know yet. */
static void close_other_consumers(struct queue *queue, const struct session *connection)
{
	const struct queue_cursor *cursor =
		list_first(&queue->dispatch.cursors, struct queue_cursor, in_queue);
	struct status reason;

	if (!cursor)
		return;
	mqtt_explain_takeover(connection, &reason);
	if (cursor_consumer(cursor)->session->client.is_mqtt)
		session_terminate(cursor_consumer(cursor)->session, &reason);
	consumers_cancel(queue, &reason);
}

static bool has_ended(const struct lasting_backlog *backlog)
{
	return backlog && backlog->expiry_ms != NEVER_MS &&
	       (!backlog->expiry_ms ||
		backlog->left_ms + backlog->expiry_ms <= broker_now_ms(backlog->queue->broker));
}

/* The session's queue if the connection may resume it, or else a new one. NULL if it is refused. */
static struct queue *open_lasting(const struct session *connection,
				  const struct consumer_spec *spec, struct status *status)
{
	struct broker *broker = connection->broker;
	struct slice client_id = slice_of(connection->client.id);
	struct queue *queue = backlog_find(broker, client_id, true);

	if (queue && spec->reattaches && list_empty(&queue->dispatch.cursors))
		return queue;
	if (spec->reattaches) {
		status_set(status, STATUS_NOT_FOUND,
			   "The session has been deleted; connect again.");
		return NULL;
	}
	if (queue)
		close_other_consumers(queue, connection);
	if (queue && !spec->clean_start && !has_ended(queue->subscription.lasting))
		return queue;
	if (!(queue ? subscription_is_free(queue, status) : resources_admit_object(broker, status)))
		return NULL;
	if (queue)
		queue_delete(queue);
	return subscription_create_durable(
		destination_obtain_permanent(broker, spec->address),
		&(struct subscription_spec){.id = client_id, .client_id = client_id}, NULL);
}

/* A subscription that comes from the trash has its messages, but is no session to resume. */
static bool attach_to_lasting(struct consumer *consumer, const struct consumer_spec *spec,
			      struct status *status)
{
	struct session *connection = consumer->session;
	struct queue *queue = open_lasting(connection, spec, status);

	if (!queue)
		return false;

	struct lasting_backlog *resumed = queue->subscription.lasting;
	struct lasting_backlog *backlog = resumed ? resumed : backlog_create(queue);

	if (!resumed || backlog->left_ms || backlog->expiry_ms != spec->expiry_ms) {
		backlog->left_ms = 0;
		backlog->expiry_ms = spec->expiry_ms;
		note_change(backlog);
	}
	scheduler_cancel(&queue->broker->scheduler, &backlog->expire);
	if (resumed && !spec->reattaches) {
		recall(connection, (struct session_recall){.kind = RECALL_RESUMED});
		recall_packets(connection, backlog);
	}
	/* What is recalled may not be durable yet. */
	connection->latest_batch = queue->broker->journal.latest_batch;
	consumer_attach(consumer, queue);
	return true;
}

static bool attach_to_clean(struct consumer *consumer, struct slice name, struct status *status)
{
	const struct session *connection = consumer->session;
	struct broker *broker = connection->broker;
	struct slice client_id = slice_of(connection->client.id);
	struct destination *topic =
		registry_find_permanent(broker->registry, DESTINATION_TOPIC, name);

	if (!mqtt_check_connected(connection, status) || !resources_admit_object(broker, status))
		return false;
	consumer_attach(consumer, subscription_restore(
					  topic ? topic : destination_create_unstored(broker, name),
					  journal_take_id(&broker->journal), false,
					  &(struct subscription_spec){.id = client_id,
								      .client_id = client_id},
					  NULL));
	return true;
}

bool backlog_attach(struct consumer *consumer, const struct consumer_spec *spec,
		    struct status *status)
{
	struct address address = spec->address;

	if (!is_lasting_session_topic(address.type, address.name))
		return attach_to_clean(consumer, address.name, status);
	if (!ownership_serves(&consumer->session->broker->ownership,
			      slot_of(address.type, address.name)))
		return status_fail(status, STATUS_UNAVAILABLE,
				   "Its destination has moved to another node; try again.");
	return attach_to_lasting(consumer, spec, status);
}

/*
 * NULL unless the connection consumes from its lasting backlog on this node. A call can arrive here
 * while its delivery is from a node that has been replaced, or after the consumer was cancelled.
 */
static struct lasting_backlog *backlog_of_connection(const struct session *connection)
{
	const struct queue *queue =
		backlog_find(connection->broker, slice_of(connection->client.id), true);

	if (!queue)
		return NULL;
	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		if (cursor_consumer(cursor)->session == connection)
			return queue->subscription.lasting;
	return NULL;
}

void mqtt_set_expiry(struct session *connection, int64_t expiry_ms)
{
	struct lasting_backlog *backlog = backlog_of_connection(connection);

	if (!backlog)
		return;
	backlog->expiry_ms = expiry_ms;
	note_change(backlog);
}

static void forget_packet(struct lasting_backlog *backlog, uint16_t packet_id)
{
	array_each(packet, &backlog->packets) {
		if (packet->packet_id == packet_id) {
			array_remove(&backlog->packets, (size_t)(packet - backlog->packets.items));
			return;
		}
	}
}

void mqtt_note_packet(struct session *connection, struct packet_note note, struct request *request)
{
	struct lasting_backlog *backlog = backlog_of_connection(connection);
	struct delivery *delivery = id_map_get(&connection->consumers.deliveries, note.tag);
	struct sent_packet packet = {.packet_id = note.packet_id};
	struct status refusal;

	/* An id that stays taken only makes the next connection send PUBREL once more. */
	if (!backlog && note.stage == PACKET_COMPLETE) {
		session_answer(connection, session_change_count(connection), request);
		return;
	}
	if (!backlog) {
		status_set(&refusal, STATUS_UNAVAILABLE,
			   "The session has been deleted, or has moved to another node; connect "
			   "again.");
		session_refuse(connection, request, &refusal);
		return;
	}
	if (delivery && note.stage == PACKET_SENT) {
		packet.entry_id = delivery->entry_id;
		packet.position = delivery->entry.position;
	} else if (delivery && note.stage == PACKET_RECEIVED) {
		struct consumer *consumer = delivery->consumer;

		delivery_acknowledge(connection->broker, delivery);
		consumer_offer_room(consumer);
	}
	forget_packet(backlog, note.packet_id);
	if (note.stage != PACKET_COMPLETE)
		array_push(&backlog->packets, packet);
	note_change(backlog);
	session_answer_when_durable(connection, request);
}
