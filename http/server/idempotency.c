#include "http/server/idempotency.h"

#include "auth/auth.h"
#include "auth/users/users.h"
#include "base/fields.h"
#include "broker/broker.h"
#include "broker/ingress/duplicate_detection.h"
#include "format/timestamp.h"
#include "http/api/handlers.h"
#include "http/server/request_digest.h"
#include "http/server/route.h"

/* Whoever must first make room, or bring a broker back, may need days before going on. */
#define PROGRESS_LIFE_MS (7 * DAY_MS)

/* What is stored under a key. */
enum outcome_tag {
	TAG_REQUEST = 1,
	TAG_STATUS, /* absent if the answer is not stored */
	TAG_CONTENT_TYPE,
	TAG_BODY,
	TAG_PROGRESS,
	TAG_LEASE_ID,
	TAG_LEASED_COUNT,
	TAG_COUNT,
};

struct idempotency {
	struct named named; /* the user and the key */
	struct exchange *exchange;
	struct buffer name;
	enum key_use key_use; /* of its first route, since it may be redirected */
	struct request_digest request;
	bool holds_key; /* it is the one request with that key that is under way */
	bool is_repeat;
	struct list waiters; /* for the key that it holds */
	struct link waiting;
	struct request commit;
};

static struct broker *broker_of(const struct idempotency *idempotency)
{
	return idempotency->exchange->call.admin->broker;
}

/* The caller frees `name`. In a cluster, a sequence goes with the slot in its last byte. */
static struct send_id sequence_in(const struct idempotency *idempotency, unsigned slot,
				  struct buffer *name)
{
	name->length = 0;
	buffer_add(name, idempotency->named.name);
	buffer_add_byte(name, (uint8_t)slot);
	return (struct send_id){buffer_slice(name), 0};
}

/* The slot in which this node remembers the key, or -1. */
static int find_slot(const struct idempotency *idempotency, struct slice *outcome)
{
	struct buffer name = {0};
	int slot = SLOT_COUNT - 1;

	while (slot >= 0 &&
	       !dedup_has_seen(broker_of(idempotency),
			       sequence_in(idempotency, (unsigned)slot, &name), outcome))
		slot--;
	buffer_free(&name);
	return slot;
}

/* The key is to follow what the request changes, when that passes to another node. */
static unsigned choose_slot(const struct idempotency *idempotency)
{
	const struct exchange *exchange = idempotency->exchange;
	slot_set served = broker_of(idempotency)->ownership.served;

	if (exchange->route->owner == home_of_place)
		return slot_of(exchange->place.type, exchange->place.name);
	return served ? (unsigned)__builtin_ctzll(served) : MAIN_SLOT;
}

/* Adds the request's digest to `outcome`, and frees that. */
static void remember(const struct idempotency *idempotency, struct buffer *outcome,
		     struct dedup_retention keeping)
{
	struct broker *broker = broker_of(idempotency);
	unsigned slot = choose_slot(idempotency);
	struct buffer name = {0};

	keeping.store &= ownership_serves(&broker->ownership, slot);
	fields_put_bytes(outcome, TAG_REQUEST, request_digest_bytes(&idempotency->request));
	dedup_put(broker, sequence_in(idempotency, slot, &name), buffer_slice(outcome), keeping);
	buffer_free(&name);
	buffer_free(outcome);
}

static void on_durable(struct request *request, const struct status *refusal)
{
	(void)refusal;
	exchange_resume(CONTAINER_OF(request, struct idempotency, commit)->exchange);
}

void idempotency_record_response(struct exchange *exchange, unsigned http_status,
				 const char *content_type, struct slice body)
{
	struct idempotency *idempotency = exchange->idempotency;
	struct buffer outcome = {0};

	if (!idempotency || !idempotency->holds_key || idempotency->key_use == KEY_NAMES_PROGRESS)
		return;
	if (!idempotency->is_repeat && http_status < MHD_HTTP_BAD_REQUEST) {
		if (idempotency->key_use != KEY_REFUSES_REPEAT &&
		    body.length <= LIMIT_REPEATED_ANSWER_BYTES) {
			fields_put_number(&outcome, TAG_STATUS, http_status);
			fields_put_bytes(&outcome, TAG_CONTENT_TYPE, slice_of(content_type));
			fields_put_bytes(&outcome, TAG_BODY, body);
		}
		if (exchange->route->takes_messages) {
			fields_put_number(&outcome, TAG_LEASE_ID, exchange->receiving.lease_id);
			fields_put_number(&outcome, TAG_LEASED_COUNT,
					  json_array_size(exchange->result));
		}
		/* A lease does not outlast its node, so neither may the answer that names it. */
		remember(idempotency, &outcome,
			 (struct dedup_retention){.store = !exchange->route->takes_messages});
	}
	if (!exchange->route->takes_messages &&
	    (http_status < MHD_HTTP_BAD_REQUEST || idempotency->is_repeat))
		journal_await(&broker_of(idempotency)->journal, &idempotency->commit);
}

void idempotency_save_progress(struct exchange *exchange, struct slice progress)
{
	const struct admin *admin = exchange->call.admin;
	struct buffer outcome = {0};

	if (!exchange->idempotency)
		return;
	fields_put_bytes(&outcome, TAG_PROGRESS, progress);
	remember(exchange->idempotency, &outcome,
		 (struct dedup_retention){.destination = registry_find(admin->broker->registry,
								       exchange->place.type,
								       exchange->place.name),
					  .store = true,
					  .until_ms = admin_now_ms(admin) + PROGRESS_LIFE_MS});
}

struct slice idempotency_progress(const struct exchange *exchange)
{
	struct field field[TAG_COUNT];
	struct slice outcome;

	if (!exchange->idempotency || find_slot(exchange->idempotency, &outcome) < 0)
		return (struct slice){0};
	fields_read(outcome, field, TAG_COUNT);
	return field[TAG_PROGRESS].bytes;
}

static void answer_repeat(struct exchange *exchange, const struct field *outcome)
{
	char *content_type = slice_to_string(outcome[TAG_CONTENT_TYPE].bytes);
	struct status refusal;

	if (outcome[TAG_STATUS].number) {
		reply_bytes(exchange, (unsigned)outcome[TAG_STATUS].number,
			    *content_type ? content_type : NULL,
			    outcome[TAG_BODY].bytes.length ? outcome[TAG_BODY].bytes : SLICE(""));
	} else if (exchange->idempotency->key_use == KEY_REFUSES_REPEAT) {
		status_set(&refusal, STATUS_ALREADY_DONE,
			   "An earlier request made this token, and its secret cannot be shown "
			   "again; if that was lost, revoke the token and make another.");
		reply_refusal(exchange, &refusal);
	} else {
		status_set(&refusal, STATUS_ALREADY_DONE,
			   "An earlier request did this, and its answer was too large to keep; "
			   "look at the result instead.");
		reply_refusal(exchange, &refusal);
	}
	free(content_type);
}

/* The answer of a receive is true only while its lease holds all of its messages. */
static bool is_outdated(const struct admin *admin, const struct field *outcome)
{
	uint64_t lease_id = outcome[TAG_LEASE_ID].number;

	return lease_id &&
	       receive_lease_held_count(admin, lease_id) != outcome[TAG_LEASED_COUNT].number;
}

static void carry_out(struct idempotency *idempotency)
{
	struct exchange *exchange = idempotency->exchange;
	struct field field[TAG_COUNT];
	struct slice outcome;
	struct status refusal;

	idempotency->is_repeat =
		find_slot(idempotency, &outcome) >= 0 && fields_read(outcome, field, TAG_COUNT);
	if (idempotency->is_repeat &&
	    !request_digest_matches(&idempotency->request, field[TAG_REQUEST].bytes)) {
		status_set(&refusal, STATUS_INVALID,
			   "That Idempotency-Key belongs to another request; use a new key.");
		reply_refusal(exchange, &refusal);
	} else if (idempotency->key_use == KEY_NAMES_PROGRESS) {
		exchange->route->handle(exchange);
	} else if (idempotency->is_repeat && !is_outdated(exchange->call.admin, field)) {
		answer_repeat(exchange, field);
	} else {
		idempotency->is_repeat = false;
		exchange->call.answers_before_commit = true;
		exchange->route->handle(exchange);
	}
}

static void take_key_or_wait(struct idempotency *idempotency)
{
	struct name_map *held = &idempotency->exchange->server->held_keys;
	struct idempotency *holder =
		name_map_find(held, idempotency->named.name, struct idempotency);

	if (holder) {
		list_append(&holder->waiters, &idempotency->waiting);
		return;
	}
	name_map_put(held, &idempotency->named);
	idempotency->holds_key = true;
	carry_out(idempotency);
}

/* Clients choose their keys, so one counts only for its user, and not for a later namesake. */
static struct idempotency *idempotency_create(struct exchange *exchange, struct slice key)
{
	struct idempotency *idempotency = NEW(struct idempotency);
	struct slice name = slice_of(exchange->call.principal->name);
	const struct user *stored = users_find(auth_users(exchange->call.admin->auth), name);
	struct buffer scoped = {0};

	fields_add_varint(&scoped, stored ? stored->id : 0);
	idempotency->named.name =
		send_id_of_user(&idempotency->name, name,
				send_id_of_key(&scoped, "request", (struct address){0}, key))
			.producer;
	idempotency->exchange = exchange;
	idempotency->key_use = route_key_use(exchange->route);
	idempotency->request = request_digest_of(exchange);
	idempotency->commit.done = on_durable;
	list_init(&idempotency->waiters);
	buffer_free(&scoped);
	return idempotency;
}

void idempotency_handle(struct exchange *exchange)
{
	struct slice key = slice_of(exchange_header(exchange, "Idempotency-Key"));
	enum key_use use = route_key_use(exchange->route);

	if (!key.length || use == KEY_UNUSED || use == KEY_OF_HANDLER || exchange->idempotency ||
	    input_bool(&exchange->query, "dry_run", false)) {
		exchange->route->handle(exchange);
		return;
	}
	name_check(key, "The Idempotency-Key", &exchange->fault);
	if (!exchange_input_is_valid(exchange))
		return;
	exchange->idempotency = idempotency_create(exchange, key);
	take_key_or_wait(exchange->idempotency);
}

bool idempotency_holds_back(const struct exchange *exchange)
{
	const struct idempotency *idempotency = exchange->idempotency;

	return idempotency &&
	       (link_listed(&idempotency->waiting) || link_listed(&idempotency->commit.link));
}

/* Messages whose lease never reached the client have returned, so a repeat must receive anew. */
static void forget_retracted_lease(const struct idempotency *idempotency)
{
	const struct exchange *exchange = idempotency->exchange;
	struct buffer name = {0};

	if (exchange->route->takes_messages && exchange->fate != RESPONSE_WRITTEN &&
	    !idempotency->is_repeat)
		dedup_forget(broker_of(idempotency),
			     sequence_in(idempotency, choose_slot(idempotency), &name));
	buffer_free(&name);
}

void idempotency_end(struct exchange *exchange)
{
	struct idempotency *idempotency = exchange->idempotency;
	struct http_service *server = exchange->server;

	if (!idempotency)
		return;
	if (idempotency->holds_key) {
		forget_retracted_lease(idempotency);
		name_map_remove(&server->held_keys, &idempotency->named);
	}
	list_each(waiter, &idempotency->waiters, struct idempotency, waiting)
		list_move_last(&server->woken_repeats, &waiter->waiting);
	link_remove(&idempotency->waiting);
	request_abandon(&idempotency->commit);
	buffer_free(&idempotency->name);
	free(idempotency);
	exchange->idempotency = NULL;
}

/* Refuses a request whose subject passed to another node while it waited. */
static bool is_still_at_home(struct exchange *exchange)
{
	const struct cluster *cluster = exchange->call.admin->cluster;

	if (cluster && exchange->route->owner && exchange->route->owner != home_of_settings &&
	    exchange->route->owner(exchange) != (int)cluster_own_index(cluster))
		status_set(&exchange->fault, STATUS_UNAVAILABLE,
			   "Another node has taken this over; repeat the request with its "
			   "Idempotency-Key.");
	return exchange_input_is_valid(exchange);
}

void idempotency_run(struct http_service *server)
{
	for (struct idempotency *woken;
	     (woken = list_take(&server->woken_repeats, struct idempotency, waiting));) {
		struct exchange *exchange = woken->exchange;

		if (exchange_may_proceed(exchange) && is_still_at_home(exchange))
			take_key_or_wait(woken);
		exchange_resume(exchange);
	}
}
