/*
 * Wills: messages that are sent when a connection ends without a proper DISCONNECT. Loop thread.
 *
 * A will is stored while its connection is open, so a crash of the broker counts as the end of that
 * connection. Its record is deleted in the commit that sends it.
 *
 * A will that is due may have to wait for room or a resume. It then goes before the client's later
 * wills and publishes, or a stale "offline" could replace a newer "online".
 */
#include "base/fields.h"
#include "broker/ingress/send_batch.h"
#include "broker/queue/resources.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/mqtt/mqtt_state.h"

enum will_tag {
	TAG_CLIENT_ID = 1,
	TAG_TYPE,
	TAG_TEMPORARY,
	TAG_NAME,
	TAG_HEAD,
	TAG_CONTENT,
	TAG_DELAY,
	TAG_DUE,
	TAG_ACTOR,
	TAG_COUNT,
};

enum {
	RETRY_MS = 1000
};

struct will {
	struct link link;
	struct broker *broker;
	struct mqtt_session *session;
	struct link among_due; /* in the session's `due_wills` */
	uint64_t id;
	struct address address;
	struct message *message;
	struct blob *actor;
	int64_t delay_ms;
	int64_t due_ms; /* wall clock; 0 while the connection is open */
	struct task send;
	char name[];
};

static size_t footprint_bytes(const struct will *will)
{
	return sizeof(*will) + will->address.name.length + message_footprint_bytes(will->message);
}

struct will_spec will_describe(const struct will *will, int64_t *due_ms)
{
	*due_ms = will->due_ms;
	return (struct will_spec){
		.address = will->address, .message = will->message, .delay_ms = will->delay_ms};
}

static void will_free(struct will *will)
{
	if (will->session->will == will)
		will->session->will = NULL;
	link_remove(&will->among_due);
	mqtt_session_tidy(will->session);
	scheduler_cancel(&will->broker->scheduler, &will->send);
	memory_budget_remove(&will->broker->memory, MEMORY_OBJECTS, footprint_bytes(will));
	link_remove(&will->link);
	message_release(will->message);
	blob_release(will->actor);
	free(will);
}

static void will_delete(struct will *will)
{
	journal_delete_record(&will->broker->journal, RECORD_MQTT_WILL, will->id);
	will_free(will);
}

void wills_free(struct broker *broker)
{
	list_each(will, &mqtt_sessions_of(broker)->wills, struct will, link)
		will_free(will);
}

static void save(const struct will *will)
{
	struct buffer record = {0};

	fields_put_bytes(&record, TAG_CLIENT_ID, will->session->named.name);
	fields_put_number(&record, TAG_TYPE, will->address.type);
	fields_put_number(&record, TAG_TEMPORARY, will->address.temporary);
	fields_put_bytes(&record, TAG_NAME, will->address.name);
	fields_put_bytes(&record, TAG_HEAD, will->message->head);
	fields_put_bytes(&record, TAG_CONTENT, will->message->content);
	fields_put_number(&record, TAG_DELAY, (uint64_t)will->delay_ms);
	fields_put_number(&record, TAG_DUE, (uint64_t)will->due_ms);
	fields_put_bytes(&record, TAG_ACTOR, blob_slice(will->actor));
	journal_put_record(&will->broker->journal, RECORD_MQTT_WILL, will->id,
			   buffer_slice(&record));
	buffer_free(&record);
}

/* A will's life starts when it is sent. */
static bool try_to_send(const struct will *will, struct status *status)
{
	struct headers headers = will->message->headers;
	int64_t waited_ms = broker_now_ms(will->broker) - headers.timestamp_ms;
	uint64_t id;

	headers.timestamp_ms += waited_ms;
	headers.expires_ms += headers.expires_ms ? waited_ms : 0;

	struct message *message = message_derive(will->message, &headers, status);
	bool sent = message && send_batch_apply(will->broker,
						&(struct send_batch){.address = will->address,
								     .is_literal = true,
								     .messages = &message,
								     .count = 1,
								     .actor = will->actor,
								     .ids = &id},
						status);

	message_release(message);
	return sent;
}

/* Each connection can leave a will, so those that wait must fit in the broker's memory. */
static bool may_wait(const struct will *will, struct status *refusal)
{
	bool waits = (refusal->code == STATUS_PAUSED || refusal->code == STATUS_FULL ||
		      refusal->code == STATUS_DISK_FULL) &&
		     resources_admit_object(will->broker, refusal);

	log_throttled(will->broker, &mqtt_sessions_of(will->broker)->log, will->id, LOG_WARNING,
		      "An MQTT will %s: %s", waits ? "waits" : "was refused", refusal->detail);
	return waits;
}

/* The session may be freed with its last will. */
static void send_due(struct mqtt_session *session)
{
	struct broker *broker = session->broker;
	struct will *last = CONTAINER_OF(session->due_wills.ends.previous, struct will, among_due);
	struct status refusal;

	for (bool is_last = false; !is_last;) {
		// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a deleted will has left the list
		struct will *will = list_first(&session->due_wills, struct will, among_due);

		is_last = will == last;
		if (try_to_send(will, &refusal)) {
			will_delete(will);
		} else if (may_wait(will, &refusal)) {
			scheduler_wake_at(&broker->scheduler, &will->send,
					  broker_steady_ms(broker) + RETRY_MS);
			return;
		} else {
			discards_add(broker, DISCARD_REFUSED,
				     (struct queue_ref){.type = will->address.type,
							.name = will->address.name},
				     1);
			will_delete(will);
		}
	}
}

void mqtt_send_due_wills(struct session *connection)
{
	if (!list_empty(&connection->mqtt->due_wills))
		send_due(connection->mqtt);
}

static void make_due(struct will *will)
{
	if (will->session->will == will)
		will->session->will = NULL;
	list_append_once(&will->session->due_wills, &will->among_due);
}

static void send_now(struct will *will)
{
	if (!link_listed(&will->among_due)) {
		will->due_ms = broker_now_ms(will->broker);
		save(will);
	}
	make_due(will);
	send_due(will->session);
}

/* A broker that is stopping leaves the will for its next start. */
static size_t send_when_due(struct task *task)
{
	struct will *will = CONTAINER_OF(task, struct will, send);
	struct broker *broker = will->broker;

	if (broker->phase != BROKER_SERVING)
		return 0;
	send_now(will);
	return 1 + broker->route->targets.count;
}

static struct will *allocate(struct broker *broker, uint64_t id, const struct will_spec *spec)
{
	struct will *will = memory_zeroed(1, sizeof(*will) + spec->address.name.length);

	slice_copy(will->name, spec->address.name);
	will->broker = broker;
	will->id = id;
	will->address = spec->address;
	will->address.name.data = will->name;
	will->message = message_retain(spec->message);
	will->delay_ms = spec->delay_ms;
	will->send.run = send_when_due;
	list_append(&mqtt_sessions_of(broker)->wills, &will->link);
	memory_budget_add(&broker->memory, MEMORY_OBJECTS, footprint_bytes(will));
	return will;
}

void will_create(struct mqtt_session *session, const struct will_spec *spec)
{
	struct will *will =
		allocate(session->broker, journal_take_id(&session->broker->journal), spec);

	will->actor = blob_retain(session->connection->actor);
	will->session = session;
	session->will = will;
	save(will);
}

static void schedule(struct will *will)
{
	struct broker *broker = will->broker;

	if (!will->due_ms) {
		will->due_ms = broker_now_ms(broker) + will->delay_ms;
		if (will->delay_ms)
			save(will);
	}
	scheduler_wake_at(&broker->scheduler, &will->send,
			  will->due_ms - broker->clock.wall_offset_ms);
}

/* A login that has merely expired keeps its will, since the device is then offline all the same. */
void will_start_delay(struct will *will)
{
	const struct session *connection = will->session->connection;
	struct status unused;

	if (will->session->lasts && !mqtt_session_backlog(will->session))
		will->delay_ms = 0;
	if (principal_has_expired(connection->principal) ||
	    session_require(connection, RIGHT_SEND, will->address, &unused))
		schedule(will);
	else
		will_delete(will);
}

void will_end_delay(struct will *will)
{
	will->due_ms = MIN(will->due_ms, broker_now_ms(will->broker));
	save(will);
	schedule(will);
}

void will_settle(struct will *will, bool session_ends)
{
	if (session_ends || will->due_ms <= broker_now_ms(will->broker))
		send_now(will);
	else
		will_delete(will);
}

void mqtt_delay_will(struct session *connection, int64_t delay_ms)
{
	struct will *will = connection->mqtt ? connection->mqtt->will : NULL;

	if (will && delay_ms == NEVER_MS)
		will_delete(will);
	else if (will)
		will->delay_ms = delay_ms;
}

bool will_restore(struct broker *broker, const struct record *record)
{
	struct field field[TAG_COUNT];

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT) ||
	    field[TAG_TYPE].number > DESTINATION_TOPIC)
		return false;

	struct slice client_id = field[TAG_CLIENT_ID].bytes;
	struct will_spec spec = {
		.address = {.type = (enum destination_type)field[TAG_TYPE].number,
			    .temporary = field[TAG_TEMPORARY].number,
			    .name = field[TAG_NAME].bytes},
		.message = message_restore(field[TAG_HEAD].bytes, &field[TAG_CONTENT].bytes),
		.delay_ms = (int64_t)field[TAG_DELAY].number,
	};

	if (!spec.message)
		return false;

	struct will *will = allocate(broker, record->id, &spec);
	struct mqtt_session *session = mqtt_session_obtain(broker, client_id);

	message_release(spec.message);
	will->actor = blob_create(field[TAG_ACTOR].bytes);
	will->due_ms = (int64_t)field[TAG_DUE].number;
	/* Records come oldest first, and only a session's newest will can be one that is not due.
	 */
	if (session->will)
		make_due(session->will);
	will->session = session;
	session->will = will;
	schedule(will);
	return true;
}
