/*
 * Pushes messages to the remote broker, as an ordinary consumer of the local one. Loop thread. Each
 * is acknowledged here only once the remote broker has confirmed it.
 */
#include "bridge/bridge.h"

#include <inttypes.h>

#include "broker/broker.h"
#include "broker/queue/queue_cursor.h"
#include "broker/repair/diagnosis.h"
#include "broker/session/consumer.h"

enum {
	/* A message is dead-lettered once it has made this many connections in a row fail. */
	MAX_POISON_FAILURES = 3
};

struct queue *bridge_source_queue(const struct bridge *bridge)
{
	struct address local = bridge_local_address(&bridge->attributes);
	struct buffer name = {0};
	struct queue *queue = NULL;

	if (local.type == DESTINATION_TOPIC)
		bridge_add_subscription_name(&name, slice_of(bridge->name));
	if (bridge->attributes.direction == DIRECTION_PUSH)
		queue = registry_find_queue(
			bridge->broker->registry,
			(struct queue_ref){local.type, local.name, buffer_slice(&name)});
	buffer_free(&name);
	return queue;
}

/* The position before which the bridge has turned down every offered entry of that priority. */
static uint64_t first_wanted(const struct bridge *bridge, const struct queue *source,
			     unsigned priority)
{
	struct queue_cursor *cursor =
		bridge->consumer
			? list_first(&bridge->consumer->cursors, struct queue_cursor, in_consumer)
			: NULL;

	return cursor && cursor->queue_id == source->id
		       ? cursor_skipped_until(cursor, &source->index, priority)
		       : 0;
}

uint64_t bridge_push_backlog(const struct bridge *bridge)
{
	const struct queue *source = bridge_source_queue(bridge);
	uint64_t count = source ? source->load.messages : 0;

	for (unsigned priority = 0; source && priority < PRIORITY_COUNT; priority++)
		count -= entry_index_count_offered(&source->index, priority,
						   first_wanted(bridge, source, priority));
	return count;
}

static int64_t due_for_ms(const struct bridge *bridge, const struct entry *entry)
{
	return entry ? broker_now_ms(bridge->broker) - entry_due_since_ms(entry) : 0;
}

int64_t bridge_push_lag_ms(const struct bridge *bridge)
{
	const struct queue *source = bridge_source_queue(bridge);
	const struct delivery *unconfirmed =
		bridge->consumer ? list_first(&bridge->consumer->deliveries, struct delivery, link)
				 : NULL;
	struct queue *unused;
	int64_t lag_ms = 0;

	if (unconfirmed)
		lag_ms = due_for_ms(bridge, delivery_entry(bridge->broker, unconfirmed, &unused));
	for (unsigned priority = 0; source && priority < PRIORITY_COUNT; priority++) {
		const struct entry *next =
			entry_index_next(&source->index, INDEX_OFFERED + priority,
					 first_wanted(bridge, source, priority));

		lag_ms = MAX(lag_ms, due_for_ms(bridge, next));
	}
	return MAX(lag_ms, 0);
}

/* Neither protocol reports a full destination: the remote broker withholds confirms or credit. */
static size_t check_stall(struct task *task)
{
	struct bridge *bridge = CONTAINER_OF(task, struct bridge, check_stall);

	if (!bridge->awaiting_since_ms)
		return 0;
	if (broker_steady_ms(bridge->broker) < bridge->awaiting_since_ms + NOTABLE_WAIT_MS) {
		scheduler_wake_at(&bridge->broker->scheduler, task,
				  bridge->awaiting_since_ms + NOTABLE_WAIT_MS);
		return 0;
	}
	bridge->stalled = true;
	bridge_note_error(bridge, "The other broker takes no more messages; its destination is "
				  "probably full or paused.");
	return 0;
}

static void start_awaiting(struct bridge *bridge)
{
	if (bridge->awaiting_since_ms)
		return;
	bridge->awaiting_since_ms = broker_steady_ms(bridge->broker);
	scheduler_wake_at(&bridge->broker->scheduler, &bridge->check_stall,
			  bridge->awaiting_since_ms + NOTABLE_WAIT_MS);
}

static void stop_awaiting(struct bridge *bridge)
{
	bridge->awaiting_since_ms = 0;
	bridge->stalled = false;
}

void push_init(struct bridge *bridge)
{
	bridge->check_stall.run = check_stall;
}

static void settle(struct bridge *bridge, uint64_t tag, const char *cause)
{
	struct settlement settlement = {tag, cause ? OUTCOME_REJECTED : OUTCOME_ACCEPTED,
					.cause = cause};

	bridge->totals.dead_lettered += cause != NULL;
	session_settle(bridge->session, settlement, NULL);
}

static void forward(struct bridge *bridge, const struct envelope *envelope, uint64_t tag,
		    struct slice visited)
{
	struct buffer stable_id = {0};
	struct buffer extended = {0};

	buffer_printf(&stable_id, "ID:penstock-%s:%" PRIu64, broker_identity(bridge->broker), tag);
	visited_append(&extended, visited, &bridge->local_fingerprint);
	bridge->client->ops->send(
		bridge->client, &(struct outgoing_message){envelope, tag, buffer_slice(&stable_id),
							   buffer_slice(&extended)});
	id_map_put(&bridge->unconfirmed_tags, tag, bridge);
	bridge->last_tag = tag;
	bridge->in_flight++;
	start_awaiting(bridge);
	buffer_free(&stable_id);
	buffer_free(&extended);
}

static void on_delivery(void *context, const struct envelope *envelope, struct delivery_info info)
{
	struct bridge *bridge = context;
	struct value property =
		properties_find(envelope->message->headers.properties, SLICE(VISITED_PROPERTY));
	struct slice visited = property.type == VALUE_STRING ? property.text : (struct slice){0};

	if (visited_forms_loop(visited, &bridge->local_fingerprint, &bridge->client->fingerprint)) {
		array_push(&bridge->looped, info.tag);
		bridge_client_wake(bridge->client);
	} else {
		forward(bridge, envelope, info.tag, visited);
	}
	if (bridge->client->backed_up)
		session_set_writable(bridge->session, false);
}

/* A session event may not call the broker, so push_resume() handles the failure. */
static void on_cancelled(void *context, const struct status *reason)
{
	struct bridge *bridge = context;

	bridge->consumer = NULL;
	bridge_note_error(bridge, reason->detail);
	bridge_client_wake(bridge->client);
}

static void on_resumed(void *context)
{
	(void)context;
}

bool push_start(struct bridge *bridge, struct status *status)
{
	static const struct session_events events = {.deliver = on_delivery,
						     .cancelled = on_cancelled,
						     .refused = on_cancelled,
						     .resumed = on_resumed,
						     .terminated = on_cancelled};
	const struct bridge_attributes *attributes = &bridge->client->attributes;
	struct buffer name = {0};

	bridge_add_subscription_name(&name, slice_of(bridge->name));

	struct principal *principal = principal_create(buffer_slice(&name), ROLE_APP);
	struct session_spec spec = {"bridge", slice_of(attributes->url), principal,
				    .events = &events, .context = bridge};
	struct consumer_spec consumer_spec = {
		bridge_local_address(attributes), slice_of(attributes->selector),
		.ack_mode = ACK_INDIVIDUAL, .redelivery_delay_ms = -1, .context = bridge};

	if (consumer_spec.address.type == DESTINATION_TOPIC)
		consumer_spec.durable_name = buffer_slice(&name);
	bridge->session = session_open(bridge->broker, &spec, status);
	if (bridge->session) {
		bridge->session->client.bridge = bridge->name;
		bridge->consumer = session_subscribe(bridge->session, &consumer_spec, NULL);
	}
	if (bridge->session && !bridge->consumer)
		status_set(status, STATUS_UNAVAILABLE, "%s", bridge->last_error);
	principal_release(principal);
	buffer_free(&name);
	return bridge->consumer;
}

void push_on_outcome(void *owner, uint64_t tag, const char *refusal)
{
	struct bridge *bridge = owner;
	struct status cause;

	if (!id_map_remove(&bridge->unconfirmed_tags, tag))
		return;
	bridge->in_flight--;
	bridge->isolate_count -= bridge->isolate_count > 0;
	bridge->totals.carried += !refusal;
	stop_awaiting(bridge);
	bridge_reset_back_off(bridge);
	if (refusal)
		status_set(&cause, STATUS_INVALID,
			   "The other broker of bridge \"%s\" refused it. %s", bridge->name,
			   refusal);
	if (bridge->consumer)
		settle(bridge, tag, refusal ? cause.detail : NULL);
}

void push_resume(struct bridge *bridge)
{
	struct bridge_client *remote = bridge->client;
	struct status reason;

	if (!bridge->session)
		return;
	if (!bridge->consumer) {
		status_set(&reason, STATUS_UNAVAILABLE, "%s", bridge->last_error);
		bridge_fail(bridge, &reason);
		return;
	}
	/*
	 * A looping topic message is a copy and is dropped. A queue's is the only one, and is kept.
	 */
	array_each(tag, &bridge->looped) {
		bool is_echo = remote->attributes.local_type == DESTINATION_TOPIC;

		if (is_echo)
			bridge_note_discard(bridge, DISCARD_ECHO);
		settle(bridge, *tag, is_echo ? NULL : BRIDGE_LOOP_CAUSE);
	}
	bridge->totals.loops += bridge->looped.count;
	bridge->looped.count = 0;

	uint32_t window = bridge->drain_deadline_ms ? 0
			  : bridge->isolate_count   ? 1
						    : (uint32_t)remote->attributes.window;
	uint32_t credit = remote->ops->credit(remote);

	if (bridge->in_flight || !credit) {
		start_awaiting(bridge);
	} else {
		if (bridge->stalled)
			bridge_reset_back_off(bridge);
		stop_awaiting(bridge);
	}
	consumer_set_credit(bridge->consumer, MIN(window - MIN(bridge->in_flight, window), credit),
			    false);
	session_set_writable(bridge->session, !remote->backed_up);
}

/*
 * A connection error does not name the message that caused it, so messages are sent one at a time
 * until the same one has failed MAX_POISON_FAILURES times.
 */
static void isolate_poison_message(struct bridge *bridge, const char *remote_error)
{
	bridge->isolate_count = MAX(bridge->isolate_count, bridge->in_flight);
	if (bridge->in_flight != 1 || !id_map_get(&bridge->unconfirmed_tags, bridge->last_tag))
		return;
	bridge->suspect_failures =
		bridge->suspect_tag == bridge->last_tag ? bridge->suspect_failures + 1 : 1;
	bridge->suspect_tag = bridge->last_tag;
	if (bridge->suspect_failures < MAX_POISON_FAILURES)
		return;
	bridge->suspect_failures = 0;
	push_on_outcome(bridge, bridge->last_tag, remote_error);
}

void push_stop(struct bridge *bridge, const char *remote_error)
{
	if (!bridge->session)
		return;
	if (remote_error)
		isolate_poison_message(bridge, remote_error);
	stop_awaiting(bridge);
	scheduler_cancel(&bridge->broker->scheduler, &bridge->check_stall);
	session_end(bridge->session, ENDING_CLEAN);
	session_free(bridge->session);
	bridge->session = NULL;
	bridge->consumer = NULL;
	id_map_free(&bridge->unconfirmed_tags);
	array_free(&bridge->looped);
}
