/*
 * Opens and ends sessions, and answers their requests. Loop thread. A request is confirmed only
 * once all of its session's changes so far are durable.
 */
#include "broker/session/session_state.h"

#include <inttypes.h>

#include "base/fields.h"
#include "broker/runtime/actor.h"
#include "broker/session/advisories/events.h"
#include "broker/session/advisories/producers.h"
#include "broker/session/branch.h"
#include "broker/session/consumer.h"
#include "broker/session/flow_control.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/orphaned_sends.h"
#include "broker/session/pending_commit.h"
#include "broker/session/temporaries.h"
#include "broker/session/transaction.h"
#include "message/mqtt/names.h"

enum {
	FIRST_PRUNE_AT = 64
};

static size_t resume(struct task *task)
{
	struct session *session = CONTAINER_OF(task, struct session, flow.resume);
	struct request *drain = session->flow.drain;

	if (session->orphaned && list_empty(&session->flow.parked_sends)) {
		session_end(session, ENDING_CLEAN);
		session_free(session);
		return 0;
	}
	if (drain && list_empty(&session->flow.parked_sends)) {
		session->flow.drain = NULL;
		if (!pending_commits_hold_answer(session, drain))
			journal_await(&session->broker->journal, drain);
	}
	if (session->flow.held_back) {
		session->flow.held_back = false;
		session->events->resumed(session->context);
	}
	return 0;
}

static bool is_shared_id(const struct broker *broker, struct slice client_id)
{
	struct slice patterns = slice_of(broker->options.shared_client_ids);

	for (struct slice pattern; client_id.length && slice_next_part(&patterns, ',', &pattern);)
		if (slice_fits(client_id, slice_trim(pattern)))
			return true;
	return false;
}

/* MQTT's client ids are apart from those of JMS, and mqtt_connect() settles who has one. */
static bool check_client_id(const struct broker *broker, const struct session_spec *spec,
			    struct status *status)
{
	struct slice client_id = spec->client_id;

	if (!client_id.length)
		return true;
	if (spec->is_mqtt)
		return mqtt_check_client_id(client_id, status);
	if (!name_check(client_id, "The client id", status))
		return false;
	if (is_shared_id(broker, client_id))
		return true;
	const struct named *named = name_map_get(&broker->sessions->by_client_id, client_id);

	if (!named)
		return true;
	const struct session *holder = CONTAINER_OF(named, struct session, client.by_id);

	return status_fail(
		status, STATUS_CLIENT_ID_IN_USE,
		"The client id \"%s\" belongs to connection %" PRIu64
		" from %s; close that one, use another id, or add it to clients.shared_ids.",
		holder->client.id, holder->id, holder->client.peer);
}

/* Orphaned sessions are counted apart, or they could lock out the consumer that they wait for. */
static bool check_room(const struct broker *broker, bool orphaned, struct status *status)
{
	size_t count = orphaned ? broker->sessions->orphaned_count : broker->sessions->local_count;

	return !broker->options.connections || count < broker->options.connections ||
	       status_fail(
		       status, STATUS_TOO_MANY_REQUESTS,
		       "The broker has %zu connections; close some, or raise limits.connections.",
		       count);
}

static void add_identity(struct buffer *out, const struct session_spec *spec)
{
	if (!spec->identity.length)
		return;
	fields_add_sized(out, slice_of(spec->principal->name));
	buffer_add(out, spec->identity);
}

struct slice session_connection_id(const struct session *session, struct buffer *scratch)
{
	struct reader identity = reader_of(buffer_slice(&session->failover.identity));

	reader_sized(&identity);
	if (!identity.failed)
		return identity.rest;
	buffer_printf(scratch, "ID:penstock-%s-%" PRIu64, session->broker->identity, session->id);
	return buffer_slice(scratch);
}

static void register_name(struct name_map *map, struct named *named, struct slice name)
{
	if (!name.length || name_map_get(map, name))
		return;
	named->name = name;
	name_map_put(map, named);
}

static void unregister_name(struct name_map *map, struct named *named)
{
	if (named->name.length)
		name_map_remove(map, named);
	named->name.length = 0;
}

void session_release_client_id(struct session *session)
{
	unregister_name(&session->broker->sessions->by_client_id, &session->client.by_id);
}

/*
 * Ends the session that a reconnecting client left behind. A client can notice a broken link and be
 * back long before the heart-beats time out.
 */
static void end_predecessor(const struct broker *broker, const struct session_spec *spec)
{
	struct buffer identity = {0};
	struct status reason;

	if (!spec->resumes)
		return;
	add_identity(&identity, spec);

	struct named *named = name_map_get(&broker->sessions->by_identity, buffer_slice(&identity));

	buffer_free(&identity);
	status_set(&reason, STATUS_UNAVAILABLE, "The client has connected again.");
	if (named)
		session_terminate(CONTAINER_OF(named, struct session, failover.by_identity),
				  &reason);
}

/*
 * Only the holder's own node can know whether the holder is still connected, and that node checks
 * this request too. So other nodes let one remote session take the id from another.
 */
static void take_over_remote_client_id(struct broker *broker, const struct session_spec *spec)
{
	struct named *named = name_map_get(&broker->sessions->by_client_id, spec->client_id);

	if (named && spec->remote_id && !spec->is_mqtt &&
	    CONTAINER_OF(named, struct session, client.by_id)->cluster.remote)
		unregister_name(&broker->sessions->by_client_id, named);
}

static void insert(struct broker *broker, struct session *session, uint64_t remote_id)
{
	struct link *next = &broker->sessions->all.ends;

	/* The journal's ids are never reused, by a later run or by another node. */
	session->id = remote_id ? remote_id : journal_take_id(&broker->journal);
	session->cluster.remote = remote_id;
	journal_advance_past_id(&broker->journal, session->id);
	broker->sessions->local_count += !session->cluster.remote && !session->orphaned;
	broker->sessions->opened_count += !session->cluster.remote && !session->orphaned;
	broker->sessions->orphaned_count += session->orphaned;
	while (next->previous != &broker->sessions->all.ends &&
	       CONTAINER_OF(next->previous, struct session, link)->id > session->id)
		next = next->previous;
	link_insert_before(next, &session->link);
}

static bool may_use_messaging(const struct principal *principal)
{
	return principal_has(principal, RIGHT_SEND) || principal_has(principal, RIGHT_CONSUME);
}

void session_describe_actor(struct session *session)
{
	const struct session_client *client = &session->client;

	blob_release(session->actor);
	session->actor = actor_encode((struct actor){.user = slice_of(session->principal->name),
						     .client_id = slice_of(client->id),
						     .address = slice_of(client->peer),
						     .protocol = slice_of(client->protocol),
						     .bridge = slice_of(client->bridge)});
}

static void set_client(struct session *session, const struct session_spec *spec)
{
	struct session_client *client = &session->client;
	struct slice id = spec->client_id;
	struct buffer assigned = {0};

	if (spec->is_mqtt && !id.length) {
		mqtt_add_assigned_id(&assigned, session->id);
		id = buffer_slice(&assigned);
	}
	client->protocol = spec->protocol;
	client->peer = slice_to_string(spec->peer);
	client->own_temporary_names = spec->own_temporary_names;
	client->is_mqtt = spec->is_mqtt;
	client->id = slice_to_string(id);
	client->shares_id = is_shared_id(session->broker, id);
	session->sender = (struct sender){.session_id = session->id,
					  .client_hash = id.length ? slice_hash(id) : 0};
	if (!client->shares_id && !spec->allows_shared_client_id && !spec->is_mqtt)
		register_name(&session->broker->sessions->by_client_id, &client->by_id,
			      slice_of(client->id));
	buffer_free(&assigned);
}

struct session *session_open(struct broker *broker, const struct session_spec *spec,
			     struct status *status)
{
	if (broker->phase != BROKER_SERVING) {
		status_set(status, STATUS_UNAVAILABLE,
			   "The broker is not serving; connect again later.");
		return NULL;
	}
	if (!may_use_messaging(spec->principal)) {
		principal_require(spec->principal, RIGHT_CONSUME, (struct queue_ref){0}, status);
		return NULL;
	}
	end_predecessor(broker, spec);
	take_over_remote_client_id(broker, spec);
	if ((!spec->remote_id && !check_room(broker, spec->orphaned, status)) ||
	    !check_client_id(broker, spec, status))
		return NULL;

	struct session *session = NEW(struct session);

	session->broker = broker;
	session->orphaned = spec->orphaned;
	insert(broker, session, spec->remote_id);
	session->cluster.is_node_session = spec->is_node_session;
	session->events = spec->events;
	session->context = spec->context;
	session->principal = principal_retain(spec->principal);
	principal_bind_client(&session->principal, spec->client_id);
	set_client(session, spec);
	session_describe_actor(session);
	add_identity(&session->failover.identity, spec);
	register_name(&broker->sessions->by_identity, &session->failover.by_identity,
		      buffer_slice(&session->failover.identity));
	session->failover.resends = spec->resends;
	session->failover.resumes = spec->resumes;
	session->consumers.first_tag = broker->sessions->last_tag + 1;
	session->stats.opened_ms = broker_now_ms(broker);
	session->consumers.writable = true;
	session->flow.resume.run = resume;
	session->producer.declares = spec->declares_producers;
	session->producer.prune_at = FIRST_PRUNE_AT;
	list_init(&session->consumers.all);
	list_init(&session->transactions.local);
	list_init(&session->transactions.branch_memberships);
	list_init(&session->transactions.pending_commits);
	list_init(&session->flow.parked_sends);
	list_init(&session->producer.open);
	advise_connection(session, false);
	return session;
}

static void leave_destinations(struct session *session)
{
	const struct registry *registry = session->broker->registry;

	array_each(id, &session->producer.destination_ids) {
		struct destination *destination = registry_destination(registry, *id);

		if (!destination)
			continue;
		destination->producers--;
		destination->implicit_producers -= !session->producer.declares;
	}
	producers_close_all(session);
	temporaries_end(session);
}

static void end(struct session *session, enum ending ending, bool leaves_orphans)
{
	const char *cause = ending == ENDING_LOST
				    ? "The consumer's connection was lost in a transaction."
				    : NULL;
	struct status reason;

	if (!link_listed(&session->link))
		return;
	link_remove(&session->link);
	session->broker->sessions->local_count -= !session->cluster.remote && !session->orphaned;
	session->broker->sessions->orphaned_count -= session->orphaned;
	session_release_client_id(session);
	unregister_name(&session->broker->sessions->by_identity, &session->failover.by_identity);

	status_set(&reason, STATUS_UNAVAILABLE, "The connection ended first.");
	if (leaves_orphans)
		orphaned_sends_adopt(session);
	flow_control_refuse_session(session, &reason);
	if (session->flow.drain)
		session->flow.drain->done(session->flow.drain, &reason);
	list_each(transaction, &session->transactions.local, struct transaction, link)
		transaction_rollback(transaction, cause, RETURN_TO_QUEUE);
	branches_leave(session, cause);
	pending_commits_leave(session);
	list_each(consumer, &session->consumers.all, struct consumer, link)
		consumer_close(consumer, ending == ENDING_LOST ? CLOSING_LOST : CLOSING_FORCED);
	if (session->mqtt)
		mqtt_end_connection(session);
	leave_destinations(session);
	advise_connection(session, true);
	scheduler_cancel(&session->broker->scheduler, &session->flow.resume);
}

void session_end(struct session *session, enum ending ending)
{
	end(session, ending, true);
}

void session_terminate(struct session *session, const struct status *reason)
{
	/*
	 * Notify the protocol first, so that it reports this reason and not the refusals of the
	 * parked sends.
	 */
	session->events->terminated(session->context, reason);
	end(session, ENDING_CLEAN, false);
	if (session->orphaned)
		session_free(session);
}

void session_free(struct session *session)
{
	if (!session)
		return;
	assert(!link_listed(&session->link));
	id_map_free(&session->consumers.deliveries);
	array_free(&session->producer.destination_ids);
	array_free(&session->temporaries.ids);
	blob_release(session->actor);
	free(session->client.peer);
	principal_release(session->principal);
	free(session->client.id);
	buffer_free(&session->failover.identity);
	free(session);
}

struct session *session_find(const struct broker *broker, uint64_t id)
{
	list_each(session, &broker->sessions->all, struct session, link)
		if (session->id == id)
			return session;
	return NULL;
}

uint64_t session_id(const struct session *session)
{
	return session->id;
}

int64_t session_now_ms(const struct session *session)
{
	return broker_now_ms(session->broker);
}

void session_set_writable(struct session *session, bool writable)
{
	if (session->consumers.writable == writable)
		return;
	session->consumers.writable = writable;
	if (writable)
		list_each(consumer, &session->consumers.all, struct consumer, link)
			consumer_offer_room(consumer);
}

void session_answer(struct session *session, uint64_t changes_before, struct request *request)
{
	struct journal *journal = &session->broker->journal;

	if (journal->change_count != changes_before)
		session->latest_batch = journal->latest_batch;
	if (!request || pending_commits_hold_answer(session, request))
		return;
	if (session->latest_batch <= journal->durable_batch) {
		request->done(request, NULL);
		return;
	}
	journal_await(journal, request);
	session->latest_batch = journal->latest_batch;
}

void session_answer_when_durable(struct session *session, struct request *request)
{
	session->latest_batch = session->broker->journal.latest_batch;
	session_answer(session, session_change_count(session), request);
}

void session_refuse(struct session *session, struct request *request, const struct status *reason)
{
	if (request)
		request->done(request, reason);
	else
		session->events->refused(session->context, reason);
}

void session_drain(struct session *session, struct request *request)
{
	assert(!session->flow.drain);
	session->flow.drain = request;
	branches_leave(session, NULL);
	/* The client may connect again while its last sends are still parked. */
	session_release_client_id(session);
	scheduler_wake(&session->broker->scheduler, &session->flow.resume);
}

/*
 * Drops the ids of deleted destinations. A responder keeps sending to new temporary queues, and
 * must not remember them all.
 */
static void prune_destination_ids(struct session *session)
{
	size_t kept = 0;

	array_each(id, &session->producer.destination_ids)
		if (registry_destination(session->broker->registry, *id))
			session->producer.destination_ids.items[kept++] = *id;
	session->producer.destination_ids.count = kept;
	session->producer.prune_at = FIRST_PRUNE_AT + 2 * kept;
}

bool session_produce_to(struct session *session, const id_set *destination_ids,
			struct status *status)
{
	array_each(id, destination_ids) {
		if (id_set_has(&session->producer.destination_ids, *id))
			continue;
		struct destination *destination =
			registry_destination(session->broker->registry, *id);
		int64_t limit = destination->attributes.max_producers;

		if (limit != NO_LIMIT && destination->producers >= (uint64_t)limit)
			return status_fail(status, STATUS_TOO_MANY_PRODUCERS,
					   "%s has max_producers = %" PRId64
					   "; close a producer, or raise the limit.",
					   destination_label(destination).text, limit);
		destination->producers++;
		destination->implicit_producers += !session->producer.declares;
		id_set_add(&session->producer.destination_ids, *id);
		if (session->producer.destination_ids.count >= session->producer.prune_at)
			prune_destination_ids(session);
	}
	return true;
}
