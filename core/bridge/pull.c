/*
 * Pulls messages from the remote broker. Loop thread. Each is acknowledged there only once it is
 * durable here, and the id cache drops those that are redelivered.
 */
#include "bridge/bridge.h"

#include "base/quick_hash.h"

enum {
	RETRY_MS = 100,
	IDLE_MS = 1000, /* after this long without a message, the source counts as empty */
};

struct pulled_message {
	struct request request;
	struct link link;
	struct bridge *bridge;
	struct message *message; /* NULL once it has been enqueued */
	uint64_t hash;           /* to add to the id cache, or 0 */
	char *fault;             /* why the message must be dead-lettered, or NULL */
	size_t token_bytes;
	char token[];
};

static void pulled_message_free(struct pulled_message *pulled)
{
	request_abandon(&pulled->request);
	link_remove(&pulled->link);
	message_release(pulled->message);
	free(pulled->fault);
	free(pulled);
}

static void on_durable(struct request *request, const struct status *refusal)
{
	struct pulled_message *pulled = CONTAINER_OF(request, struct pulled_message, request);
	struct bridge *bridge = pulled->bridge;

	(void)refusal;
	bridge->client->ops->accept(bridge->client,
				    (struct slice){pulled->token, pulled->token_bytes});
	bridge->in_flight--;
	if (bridge->drain_deadline_ms)
		bridge_client_wake(bridge->client);
	pulled_message_free(pulled);
}

static void finish(struct pulled_message *pulled)
{
	struct bridge *bridge = pulled->bridge;

	if (pulled->hash)
		id_cache_add(&bridge->pull.id_cache, bridge->broker, pulled->hash);
	message_release(pulled->message);
	pulled->message = NULL;
	bridge->pull.blocked = NULL;
	bridge_reset_back_off(bridge);
	local_session_ops.sync(bridge->broker, NULL, &pulled->request);
}

static int64_t age_ms(const struct bridge *bridge, const struct message *message)
{
	return MAX(local_broker_now_ms(bridge->broker) - message->headers.timestamp_ms, 0);
}

int64_t bridge_pull_lag_ms(const struct bridge *bridge)
{
	if (!bridge->client || !bridge->client->ready)
		return -1;
	if (bridge->pull.blocked)
		return age_ms(bridge, bridge->pull.blocked->message);
	if (!bridge->in_flight &&
	    local_broker_steady_ms(bridge->broker) - bridge->pull.stored_at_ms >= IDLE_MS)
		return 0;
	return bridge->pull.stored_age_ms;
}

/* Enqueues or dead-letters the message. False if it was refused and should be retried. */
static bool try_store(struct bridge *bridge, struct message *message, const char *fault,
		      struct status *status)
{
	struct address address = bridge_local_address(&bridge->client->attributes);
	enum pull_result result =
		local_broker_store(bridge->broker, address, message, bridge->actor, fault, status);

	if (result == PULL_REFUSED)
		return false;
	if (result == PULL_DEAD_LETTERED) {
		bridge->totals.dead_lettered++;
		return true;
	}
	bridge->totals.carried++;
	bridge->totals.unrouted += result == PULL_UNROUTED;
	bridge->pull.stored_at_ms = local_broker_steady_ms(bridge->broker);
	bridge->pull.stored_age_ms = age_ms(bridge, message);
	return true;
}

static void store_or_block(struct pulled_message *pulled)
{
	struct bridge *bridge = pulled->bridge;
	struct status refusal;

	if (try_store(bridge, pulled->message, pulled->fault, &refusal)) {
		finish(pulled);
		return;
	}
	bridge_note_error(bridge, refusal.detail);
	bridge->pull.blocked = pulled;
	scheduler_wake_at(local_broker_scheduler(bridge->broker), &bridge->pull.retry,
			  local_broker_steady_ms(bridge->broker) + RETRY_MS);
}

/* The hash covers the body too, because some producers reuse an id for different messages. */
static uint64_t hash_of(const struct incoming_message *incoming, uint64_t headers_hash)
{
	if (!incoming->source_id.length)
		return 0;
	uint64_t hash =
		quick_hash(incoming->message->body, quick_hash(incoming->source_id, headers_hash));

	return MAX(hash, 1);
}

/*
 * A store written by the first release holds hashes without the headers, so both forms are tried.
 */
static bool is_duplicate(struct bridge *bridge, const struct incoming_message *incoming,
			 uint64_t hash)
{
	return !incoming->is_new &&
	       (id_cache_take_duplicate(&bridge->pull.id_cache, hash) ||
		id_cache_take_duplicate(&bridge->pull.id_cache, hash_of(incoming, 0)));
}

void pull_on_message(void *owner, const struct incoming_message *incoming)
{
	struct bridge *bridge = owner;
	struct pulled_message *pulled = memory_zeroed(1, sizeof(*pulled) + incoming->token.length);
	bool loops = visited_forms_loop(incoming->visited, &bridge->client->fingerprint,
					&bridge->local_fingerprint);

	pulled->request.done = on_durable;
	pulled->bridge = bridge;
	pulled->message = message_retain(incoming->message);
	pulled->hash = hash_of(incoming, incoming->headers_hash);
	pulled->token_bytes = incoming->token.length;
	slice_copy(pulled->token, incoming->token);
	list_append(&bridge->pull.unacknowledged, &pulled->link);
	bridge->in_flight++;
	if (is_duplicate(bridge, incoming, pulled->hash)) {
		bridge->totals.repeats++;
		local_broker_count_duplicate(bridge->broker,
					     bridge_local_address(&bridge->attributes));
		pulled->hash = 0;
		finish(pulled);
		return;
	}
	bridge->totals.loops += loops;
	/*
	 * A looping topic message is a copy and is dropped. A queue's is the only one, and is kept.
	 */
	if (loops && bridge->client->attributes.remote_type == DESTINATION_TOPIC) {
		local_broker_count_echo(bridge->broker, bridge_local_address(&bridge->attributes));
		finish(pulled);
		return;
	}
	if (loops || incoming->fault)
		pulled->fault =
			slice_to_string(slice_of(loops ? BRIDGE_LOOP_CAUSE : incoming->fault));
	store_or_block(pulled);
}

bool pull_may_receive(void *owner)
{
	struct bridge *bridge = owner;

	return !bridge->pull.blocked && !bridge->drain_deadline_ms &&
	       !local_broker_wait_if_congested(bridge->broker, &bridge->pull.retry);
}

void pull_save(struct bridge *bridge)
{
	id_cache_save(&bridge->pull.id_cache, bridge->broker,
		      (size_t)bridge->attributes.remembered_ids);
}

static size_t retry(struct task *task)
{
	struct bridge *bridge = CONTAINER_OF(task, struct bridge, pull.retry);

	if (bridge->pull.blocked)
		store_or_block(bridge->pull.blocked);
	pull_save(bridge);
	bridge_save_totals(bridge);
	if (!bridge->pull.blocked)
		bridge_client_wake(bridge->client);
	return 1;
}

void pull_init(struct bridge *bridge)
{
	id_cache_init(&bridge->pull.id_cache, bridge->id);
	list_init(&bridge->pull.unacknowledged);
	bridge->pull.retry.run = retry;
}

void pull_stop(struct bridge *bridge)
{
	if (bridge->pull.id_cache.unsaved)
		pull_save(bridge);
	list_each(pulled, &bridge->pull.unacknowledged, struct pulled_message, link)
		pulled_message_free(pulled);
	bridge->pull.blocked = NULL;
	id_cache_end_connection(&bridge->pull.id_cache);
	scheduler_cancel(local_broker_scheduler(bridge->broker), &bridge->pull.retry);
}
