/*
 * Pulls messages from the remote broker. Loop thread. Each is acknowledged there only once it is
 * durable here, and the id cache drops those that are redelivered.
 */
#include "bridge/bridge.h"

#include "base/quick_hash.h"
#include "broker/ingress/send_batch.h"
#include "broker/queue/redelivery.h"

enum {
	RETRY_MS = 100,
	IDLE_MS = 1000, /* after this long without a message, the source counts as empty */
};

struct landing {
	struct request request;
	struct link link;
	struct bridge *bridge;
	struct message *message; /* NULL once it has been enqueued */
	uint64_t hash;           /* to add to the id cache, or 0 */
	char *fault;             /* why the message must be dead-lettered, or NULL */
	size_t token_bytes;
	char token[];
};

static void landing_free(struct landing *landing)
{
	request_abandon(&landing->request);
	link_remove(&landing->link);
	message_release(landing->message);
	free(landing->fault);
	free(landing);
}

static void on_durable(struct request *request, const struct status *refusal)
{
	struct landing *landing = CONTAINER_OF(request, struct landing, request);
	struct bridge *bridge = landing->bridge;

	(void)refusal;
	bridge->remote->dialect->accept(bridge->remote,
					(struct slice){landing->token, landing->token_bytes});
	bridge->in_flight--;
	if (bridge->drop_at_ms)
		remote_wake(bridge->remote);
	landing_free(landing);
}

static void finish(struct landing *landing)
{
	struct bridge *bridge = landing->bridge;
	struct journal *journal = &bridge->broker->journal;

	if (landing->hash)
		seen_add(&bridge->seen, journal, landing->hash);
	message_release(landing->message);
	landing->message = NULL;
	bridge->blocked = NULL;
	bridge_succeed(bridge);
	journal_await(journal, &landing->request);
}

static int64_t age_ms(const struct bridge *bridge, const struct message *message)
{
	return MAX(broker_now_ms(bridge->broker) - message->headers.timestamp_ms, 0);
}

int64_t pull_lag_ms(const struct bridge *bridge)
{
	if (!bridge->remote || !bridge->remote->ready)
		return -1;
	if (bridge->blocked)
		return age_ms(bridge, bridge->blocked->message);
	if (!bridge->in_flight && broker_steady_ms(bridge->broker) - bridge->pulled_ms >= IDLE_MS)
		return 0;
	return bridge->pulled_age_ms;
}

/* Enqueues or dead-letters the message. False if it was refused and should be retried. */
static bool post(struct bridge *bridge, struct message *message, const char *fault,
		 struct status *status)
{
	struct address address = bridge_local_address(&bridge->remote->attributes);
	struct destination *destination = destination_obtain(bridge->broker, address, status);
	const uint64_t *unrouted = &bridge->broker->queues->discards.counts[DISCARD_UNROUTED];
	uint64_t unrouted_before = *unrouted;
	uint64_t id;

	if (!destination)
		return false;
	if (!fault &&
	    send_batch_apply(bridge->broker, &(struct send_batch){address, &message, 1, .ids = &id},
			     status)) {
		bridge->totals.carried++;
		bridge->totals.unrouted += *unrouted - unrouted_before;
		bridge->pulled_ms = broker_steady_ms(bridge->broker);
		bridge->pulled_age_ms = age_ms(bridge, message);
		return true;
	}
	if (!fault && status->code != STATUS_TOO_LARGE)
		return false;
	enqueue_dead_letter(destination, message, fault ? fault : status->detail);
	bridge->totals.dead_lettered++;
	return true;
}

static void land(struct landing *landing)
{
	struct bridge *bridge = landing->bridge;
	struct status refusal;

	if (post(bridge, landing->message, landing->fault, &refusal)) {
		finish(landing);
		return;
	}
	bridge_note_error(bridge, refusal.detail);
	bridge->blocked = landing;
	scheduler_wake_at(&bridge->broker->scheduler, &bridge->land_again,
			  broker_steady_ms(bridge->broker) + RETRY_MS);
}

/* The hash covers the body too, because some producers reuse an id for different messages. */
static uint64_t hash_of(const struct parcel *parcel, uint64_t headers_hash)
{
	if (!parcel->source_id.length)
		return 0;
	uint64_t hash =
		quick_hash(parcel->message->body, quick_hash(parcel->source_id, headers_hash));

	return MAX(hash, 1);
}

/*
 * A store written by the first release holds hashes without the headers, so both forms are tried.
 */
static bool is_repeat(struct bridge *bridge, const struct parcel *parcel, uint64_t hash)
{
	return !parcel->is_new && (seen_take_repeat(&bridge->seen, hash) ||
				   seen_take_repeat(&bridge->seen, hash_of(parcel, 0)));
}

void pull_take(void *owner, const struct parcel *parcel)
{
	struct bridge *bridge = owner;
	struct landing *landing = memory_zeroed(1, sizeof(*landing) + parcel->token.length);
	bool loops = path_loops(parcel->path, &bridge->remote->stamp, &bridge->local_stamp);

	landing->request.done = on_durable;
	landing->bridge = bridge;
	landing->message = message_retain(parcel->message);
	landing->hash = hash_of(parcel, parcel->headers_hash);
	landing->token_bytes = parcel->token.length;
	slice_copy(landing->token, parcel->token);
	list_append(&bridge->landings, &landing->link);
	bridge->in_flight++;
	if (is_repeat(bridge, parcel, landing->hash)) {
		bridge->totals.repeats++;
		bridge_note_discard(bridge, DISCARD_DUPLICATE);
		landing->hash = 0;
		finish(landing);
		return;
	}
	bridge->totals.loops += loops;
	/*
	 * A looping topic message is a copy and is dropped. A queue's is the only one, and is kept.
	 */
	if (loops && bridge->remote->attributes.remote_type == DESTINATION_TOPIC) {
		bridge_note_discard(bridge, DISCARD_ECHO);
		finish(landing);
		return;
	}
	if (loops || parcel->fault)
		landing->fault =
			slice_to_string(slice_of(loops ? BRIDGE_LOOP_CAUSE : parcel->fault));
	land(landing);
}

bool pull_may_take(void *owner)
{
	struct bridge *bridge = owner;
	struct journal *journal = &bridge->broker->journal;

	if (bridge->blocked || bridge->drop_at_ms)
		return false;
	if (!journal_is_congested(journal))
		return true;
	journal_wake_at_commit(journal, &bridge->land_again);
	return false;
}

void pull_save(struct bridge *bridge)
{
	seen_save(&bridge->seen, &bridge->broker->journal,
		  (size_t)bridge->attributes.remembered_ids);
}

static size_t land_again(struct task *task)
{
	struct bridge *bridge = CONTAINER_OF(task, struct bridge, land_again);

	if (bridge->blocked)
		land(bridge->blocked);
	pull_save(bridge);
	bridge_save_totals(bridge);
	if (!bridge->blocked)
		remote_wake(bridge->remote);
	return 1;
}

void pull_init(struct bridge *bridge)
{
	seen_init(&bridge->seen, bridge->id);
	list_init(&bridge->landings);
	bridge->land_again.run = land_again;
}

void pull_stop(struct bridge *bridge)
{
	if (bridge->seen.unsaved)
		pull_save(bridge);
	list_each(landing, &bridge->landings, struct landing, link)
		landing_free(landing);
	bridge->blocked = NULL;
	seen_end_link(&bridge->seen);
	scheduler_cancel(&bridge->broker->scheduler, &bridge->land_again);
}
