/*
 * Pushes messages to the remote broker, as an ordinary consumer of the local one. Loop thread. Each
 * is acknowledged here only once the remote broker has confirmed it.
 */
#include "bridge/bridge.h"

#include <inttypes.h>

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
		queue = local_broker_find_queue(
			bridge->broker, (struct queue_ref){.type = local.type,
							   .name = local.name,
							   .subscription = buffer_slice(&name)});
	buffer_free(&name);
	return queue;
}

uint64_t bridge_push_backlog(const struct bridge *bridge)
{
	return local_broker_backlog(bridge_source_queue(bridge), bridge->push.consumer);
}

int64_t bridge_push_lag_ms(const struct bridge *bridge)
{
	return local_broker_lag_ms(bridge->broker, bridge_source_queue(bridge),
				   bridge->push.consumer);
}

/* Neither protocol reports a full destination: the remote broker withholds confirms or credit. */
static size_t check_stall(struct task *task)
{
	struct bridge *bridge = CONTAINER_OF(task, struct bridge, push.check_stall);

	if (!bridge->push.awaiting_since_ms)
		return 0;
	if (local_broker_steady_ms(bridge->broker) <
	    bridge->push.awaiting_since_ms + local_broker_notable_wait_ms) {
		scheduler_wake_at(local_broker_scheduler(bridge->broker), task,
				  bridge->push.awaiting_since_ms + local_broker_notable_wait_ms);
		return 0;
	}
	bridge->push.stalled = true;
	bridge_note_error(bridge, "The other broker takes no more messages; its destination is "
				  "probably full or paused.");
	return 0;
}

static void start_awaiting(struct bridge *bridge)
{
	if (bridge->push.awaiting_since_ms)
		return;
	bridge->push.awaiting_since_ms = local_broker_steady_ms(bridge->broker);
	scheduler_wake_at(local_broker_scheduler(bridge->broker), &bridge->push.check_stall,
			  bridge->push.awaiting_since_ms + local_broker_notable_wait_ms);
}

static void stop_awaiting(struct bridge *bridge)
{
	bridge->push.awaiting_since_ms = 0;
	bridge->push.stalled = false;
}

void push_init(struct bridge *bridge)
{
	bridge->push.check_stall.run = check_stall;
}

static void settle(struct bridge *bridge, uint64_t tag, const char *cause)
{
	struct settlement settlement = {.entry_id = tag,
					.outcome = cause ? OUTCOME_REJECTED : OUTCOME_ACCEPTED,
					.cause = cause};

	bridge->totals.dead_lettered += cause != NULL;
	local_session_ops.settle(bridge->push.session, settlement, NULL);
}

static void forward(struct bridge *bridge, const struct envelope *envelope, uint64_t tag,
		    struct slice visited)
{
	struct buffer stable_id = {0};
	struct buffer extended = {0};

	buffer_printf(&stable_id, "ID:penstock-%s:%" PRIu64,
		      local_session_ops.identity(bridge->broker), tag);
	visited_append(&extended, visited, &bridge->local_fingerprint);
	bridge->client->ops->send(bridge->client,
				  &(struct outgoing_message){.envelope = envelope,
							     .tag = tag,
							     .stable_id = buffer_slice(&stable_id),
							     .visited = buffer_slice(&extended)});
	id_map_put(&bridge->push.unconfirmed_tags, tag, bridge);
	bridge->push.last_tag = tag;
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
		array_push(&bridge->push.looped, info.tag);
		bridge_client_wake(bridge->client);
	} else {
		forward(bridge, envelope, info.tag, visited);
	}
	if (bridge->client->backed_up)
		local_session_ops.set_writable(bridge->push.session, false);
}

/* A session event may not call the broker, so push_resume() handles the failure. */
static void on_cancelled(void *context, const struct status *reason)
{
	struct bridge *bridge = context;

	bridge->push.consumer = NULL;
	bridge_note_error(bridge, reason->detail);
	bridge_client_wake(bridge->client);
}

static void on_resumed(void *context)
{
	(void)context;
}

bool push_start(struct bridge *bridge, struct status *status)
{
	static const struct session_events events = {
		.deliver = on_delivery,
		.cancelled = on_cancelled,
		.refused = on_cancelled,
		.resumed = on_resumed,
		.terminated = on_cancelled,
	};
	const struct bridge_attributes *attributes = &bridge->client->attributes;
	struct buffer name = {0};

	bridge_add_subscription_name(&name, slice_of(bridge->name));

	struct principal *principal = principal_create(buffer_slice(&name), ROLE_APP);
	struct session_spec spec = {
		.protocol = "bridge",
		.peer = slice_of(attributes->url),
		.principal = principal,
		.events = &events,
		.context = bridge,
	};
	struct consumer_spec consumer_spec = {
		.address = bridge_local_address(attributes),
		.selector = slice_of(attributes->selector),
		.ack_mode = ACK_INDIVIDUAL,
		.redelivery_delay_ms = -1,
		.context = bridge,
	};

	if (consumer_spec.address.type == DESTINATION_TOPIC)
		consumer_spec.durable_name = buffer_slice(&name);
	bridge->push.session = local_session_ops.open(bridge->broker, &spec, status);
	if (bridge->push.session) {
		local_broker_label_session(bridge->push.session, bridge->name);
		bridge->push.consumer =
			local_session_ops.subscribe(bridge->push.session, &consumer_spec, NULL);
	}
	if (bridge->push.session && !bridge->push.consumer)
		status_set(status, STATUS_UNAVAILABLE, "%s", bridge->last_error);
	principal_release(principal);
	buffer_free(&name);
	return bridge->push.consumer;
}

void push_on_outcome(void *owner, uint64_t tag, const char *refusal)
{
	struct bridge *bridge = owner;
	struct status cause;

	if (!id_map_remove(&bridge->push.unconfirmed_tags, tag))
		return;
	bridge->in_flight--;
	bridge->push.isolate_count -= bridge->push.isolate_count > 0;
	bridge->totals.carried += !refusal;
	stop_awaiting(bridge);
	bridge_reset_back_off(bridge);
	if (refusal)
		status_set(&cause, STATUS_INVALID,
			   "The other broker of bridge \"%s\" refused it. %s", bridge->name,
			   refusal);
	if (bridge->push.consumer)
		settle(bridge, tag, refusal ? cause.detail : NULL);
}

void push_resume(struct bridge *bridge)
{
	struct bridge_client *client = bridge->client;
	struct status reason;

	if (!bridge->push.session)
		return;
	if (!bridge->push.consumer) {
		status_set(&reason, STATUS_UNAVAILABLE, "%s", bridge->last_error);
		bridge_fail(bridge, &reason);
		return;
	}
	/*
	 * A looping topic message is a copy and is dropped. A queue's is the only one, and is kept.
	 */
	array_each(tag, &bridge->push.looped) {
		bool is_echo = client->attributes.local_type == DESTINATION_TOPIC;

		if (is_echo)
			local_broker_count_echo(bridge->broker,
						bridge_local_address(&bridge->attributes));
		settle(bridge, *tag, is_echo ? NULL : BRIDGE_LOOP_CAUSE);
	}
	bridge->totals.loops += bridge->push.looped.count;
	bridge->push.looped.count = 0;

	uint32_t window = bridge->drain_deadline_ms    ? 0
			  : bridge->push.isolate_count ? 1
						       : (uint32_t)client->attributes.window;
	uint32_t credit = client->ops->credit(client);

	if (bridge->in_flight || !credit) {
		start_awaiting(bridge);
	} else {
		if (bridge->push.stalled)
			bridge_reset_back_off(bridge);
		stop_awaiting(bridge);
	}
	local_session_ops.set_credit(bridge->push.consumer,
				     MIN(window - MIN(bridge->in_flight, window), credit), false);
	local_session_ops.set_writable(bridge->push.session, !client->backed_up);
}

/*
 * A connection error does not name the message that caused it, so messages are sent one at a time
 * until the same one has failed MAX_POISON_FAILURES times.
 */
static void isolate_poison_message(struct bridge *bridge, const char *remote_error)
{
	bridge->push.isolate_count = MAX(bridge->push.isolate_count, bridge->in_flight);
	if (bridge->in_flight != 1 ||
	    !id_map_get(&bridge->push.unconfirmed_tags, bridge->push.last_tag))
		return;
	bridge->push.suspect_failures = bridge->push.suspect_tag == bridge->push.last_tag
						? bridge->push.suspect_failures + 1
						: 1;
	bridge->push.suspect_tag = bridge->push.last_tag;
	if (bridge->push.suspect_failures < MAX_POISON_FAILURES)
		return;
	bridge->push.suspect_failures = 0;
	push_on_outcome(bridge, bridge->push.last_tag, remote_error);
}

void push_stop(struct bridge *bridge, const char *remote_error)
{
	if (!bridge->push.session)
		return;
	if (remote_error)
		isolate_poison_message(bridge, remote_error);
	stop_awaiting(bridge);
	scheduler_cancel(local_broker_scheduler(bridge->broker), &bridge->push.check_stall);
	local_session_ops.end(bridge->push.session, ENDING_CLEAN);
	local_session_ops.free(bridge->push.session);
	bridge->push.session = NULL;
	bridge->push.consumer = NULL;
	id_map_free(&bridge->push.unconfirmed_tags);
	array_free(&bridge->push.looped);
}
