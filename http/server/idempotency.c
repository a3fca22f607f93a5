#include "http/server/idempotency.h"

#include "admin/messages/receive.h"
#include "auth/auth.h"
#include "auth/crypto/random.h"
#include "auth/users/users.h"
#include "base/fields.h"
#include "broker/broker.h"
#include "broker/ingress/duplicate_detection.h"
#include "broker/queue/registry.h"
#include "format/timestamp.h"
#include "http/server/exchange.h"
#include "http/server/header_list.h"
#include "http/server/precondition.h"

/* An operator who must first make room, or restore a broker, may need days to resume an import. */
#define PROGRESS_LIFE_MS (7 * DAY_MS)

/* The fields of the record that is stored under a key. Never renumber. */
enum idempotency_record_tag {
	TAG_REQUEST = 1,
	TAG_STATUS, /* absent if the response is not stored */
	TAG_CONTENT_TYPE,
	TAG_BODY,
	TAG_PROGRESS,
	TAG_LEASE_ID,
	TAG_LEASED_COUNT,
	TAG_ETAG,
	TAG_COUNT,
};

struct idempotency {
	struct named named; /* the user and the key */
	struct exchange *exchange;
	struct buffer name;
	enum key_use key_use; /* of the request's first route, since it may be redirected */
	struct request_digest request;
	bool holds_key; /* this is the one request with the key that is in progress */
	bool is_repeat;
	struct list waiters; /* the requests that wait for this one's key */
	struct link waiting;
	struct request commit;
};

static struct broker *broker_of(const struct idempotency *idempotency)
{
	return idempotency->exchange->op.admin->broker;
}

/*
 * Records are kept by duplicate detection, which in a cluster assigns an id to the slot in its last
 * byte. The result borrows from `name`, which the caller frees.
 */
static struct send_id record_id(const struct idempotency *idempotency, unsigned slot,
				struct buffer *name)
{
	name->length = 0;
	buffer_add(name, idempotency->named.name);
	buffer_add_byte(name, (uint8_t)slot);
	return (struct send_id){buffer_slice(name), 0};
}

/* Returns the slot in which this node has the key's record, and sets `record`; or returns -1. */
static int find_slot(const struct idempotency *idempotency, struct slice *record)
{
	struct buffer name = {0};
	int slot = SLOT_COUNT - 1;

	while (slot >= 0 && !dedup_has_seen(broker_of(idempotency),
					    record_id(idempotency, (unsigned)slot, &name), record))
		slot--;
	buffer_free(&name);
	return slot;
}

/* The record goes in the slot of what the request changes, so that both move to a new owner. */
static unsigned choose_slot(const struct idempotency *idempotency)
{
	const struct exchange *exchange = idempotency->exchange;
	slot_set served = broker_of(idempotency)->ownership.served;

	if (exchange->route->owner && exchange->route->owner->is_by_destination)
		return slot_of(exchange->target.ref.type, exchange->target.ref.name);
	return served ? (unsigned)__builtin_ctzll(served) : MAIN_SLOT;
}

/* Adds the request's digest to `record`, stores that, and frees it. */
static void store_record(const struct idempotency *idempotency, struct buffer *record,
			 struct dedup_retention retention)
{
	struct broker *broker = broker_of(idempotency);
	unsigned slot = choose_slot(idempotency);
	struct buffer name = {0};

	retention.store &= ownership_serves(&broker->ownership, slot);
	fields_put_bytes(record, TAG_REQUEST, request_digest_bytes(&idempotency->request));
	dedup_put(broker, record_id(idempotency, slot, &name), buffer_slice(record), retention);
	buffer_free(&name);
	buffer_free(record);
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
	struct buffer record = {0};

	if (!idempotency || !idempotency->holds_key || idempotency->key_use == KEY_NAMES_PROGRESS)
		return;
	if (!idempotency->is_repeat && http_status < MHD_HTTP_BAD_REQUEST) {
		if (idempotency->key_use != KEY_REFUSES_REPEAT &&
		    body.length <= LIMIT_REPEATED_ANSWER_BYTES) {
			fields_put_number(&record, TAG_STATUS, http_status);
			fields_put_bytes(&record, TAG_CONTENT_TYPE, slice_of(content_type));
			fields_put_bytes(&record, TAG_BODY, body);
			fields_put_bytes(
				&record, TAG_ETAG,
				slice_of(header_list_find(buffer_slice(&exchange->response.headers),
							  "ETag")));
		}
		if (exchange->route->takes_messages) {
			fields_put_number(&record, TAG_LEASE_ID, exchange->response.lease_id);
			fields_put_number(&record, TAG_LEASED_COUNT,
					  exchange->response.leased_count);
		}
		/*
		 * A lease does not survive a restart, so a response that names one is kept only in
		 * memory.
		 */
		store_record(idempotency, &record,
			     (struct dedup_retention){.store = !exchange->route->takes_messages});
	}
	if (!exchange->route->takes_messages &&
	    (http_status < MHD_HTTP_BAD_REQUEST || idempotency->is_repeat))
		journal_await(&broker_of(idempotency)->journal, &idempotency->commit);
}

void idempotency_save_progress(struct exchange *exchange, struct slice progress)
{
	const struct admin *admin = exchange->op.admin;
	struct buffer record = {0};

	if (!exchange->idempotency)
		return;
	fields_put_bytes(&record, TAG_PROGRESS, progress);
	store_record(
		exchange->idempotency, &record,
		(struct dedup_retention){.destination = registry_find(admin->broker->registry,
								      exchange->target.ref.type,
								      exchange->target.ref.name),
					 .store = true,
					 .until_ms = admin_now_ms(admin) + PROGRESS_LIFE_MS});
}

struct slice idempotency_progress(const struct exchange *exchange)
{
	struct field field[TAG_COUNT];
	struct slice record;

	if (!exchange->idempotency || find_slot(exchange->idempotency, &record) < 0)
		return (struct slice){0};
	fields_read(record, field, TAG_COUNT);
	return field[TAG_PROGRESS].bytes;
}

static void reply_to_repeat(struct exchange *exchange, const struct field *record)
{
	char *content_type = slice_to_string(record[TAG_CONTENT_TYPE].bytes);
	char *etag = slice_to_string(record[TAG_ETAG].bytes);
	struct status refusal;

	if (record[TAG_STATUS].number) {
		reply_header(exchange, "ETag", *etag ? etag : NULL);
		reply_bytes(exchange, (unsigned)record[TAG_STATUS].number,
			    *content_type ? content_type : NULL,
			    record[TAG_BODY].bytes.length ? record[TAG_BODY].bytes : SLICE(""));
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
	free(etag);
}

/* The response to a receive may be replayed only while its lease still holds all the messages. */
static bool is_outdated(const struct admin *admin, const struct field *record)
{
	uint64_t lease_id = record[TAG_LEASE_ID].number;

	return lease_id &&
	       receive_lease_held_count(admin, lease_id) != record[TAG_LEASED_COUNT].number;
}

static void handle_or_replay(struct idempotency *idempotency)
{
	struct exchange *exchange = idempotency->exchange;
	struct field field[TAG_COUNT];
	struct slice record;
	struct status refusal;

	idempotency->is_repeat =
		find_slot(idempotency, &record) >= 0 && fields_read(record, field, TAG_COUNT);
	if (idempotency->is_repeat &&
	    !request_digest_matches(&idempotency->request, field[TAG_REQUEST].bytes)) {
		status_set(&refusal, STATUS_INVALID,
			   "That Idempotency-Key belongs to another request; use a new key.");
		reply_refusal(exchange, &refusal);
	} else if (idempotency->key_use == KEY_NAMES_PROGRESS) {
		precondition_handle(exchange);
	} else if (idempotency->is_repeat && !is_outdated(exchange->op.admin, field)) {
		reply_to_repeat(exchange, field);
	} else {
		idempotency->is_repeat = false;
		exchange->op.answers_before_commit = true;
		precondition_handle(exchange);
	}
}

static void take_key_or_wait(struct idempotency *idempotency)
{
	struct name_map *held = &idempotency->exchange->server->idempotency.held_keys;
	struct idempotency *holder =
		name_map_find(held, idempotency->named.name, struct idempotency);

	if (holder) {
		list_append(&holder->waiters, &idempotency->waiting);
		return;
	}
	name_map_put(held, &idempotency->named);
	idempotency->holds_key = true;
	handle_or_replay(idempotency);
}

/*
 * Clients choose their keys, so a key is scoped to its user's name and id. A later user of the same
 * name does not inherit it.
 */
static struct idempotency *idempotency_create(struct exchange *exchange, struct slice key)
{
	struct idempotency *idempotency = NEW(struct idempotency);
	struct slice name = slice_of(exchange->op.principal->name);
	const struct user *stored = users_find(auth_users(exchange->op.admin->auth), name);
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
		precondition_handle(exchange);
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

/*
 * If the response never reached the client, its messages are back in their queue, so a repeat must
 * receive again.
 */
static void forget_retracted_lease(const struct idempotency *idempotency)
{
	const struct exchange *exchange = idempotency->exchange;
	struct buffer name = {0};

	if (exchange->route->takes_messages && exchange->response.fate != RESPONSE_WRITTEN &&
	    !idempotency->is_repeat)
		dedup_forget(broker_of(idempotency),
			     record_id(idempotency, choose_slot(idempotency), &name));
	buffer_free(&name);
}

void idempotency_end(struct exchange *exchange)
{
	struct idempotency *idempotency = exchange->idempotency;
	struct http_server *server = exchange->server;

	if (!idempotency)
		return;
	if (idempotency->holds_key) {
		forget_retracted_lease(idempotency);
		name_map_remove(&server->idempotency.held_keys, &idempotency->named);
	}
	list_each(waiter, &idempotency->waiters, struct idempotency, waiting)
		list_move_last(&server->idempotency.woken, &waiter->waiting);
	link_remove(&idempotency->waiting);
	request_abandon(&idempotency->commit);
	buffer_free(&idempotency->name);
	free(idempotency);
	exchange->idempotency = NULL;
}

/* Refuses a request whose subject moved to another node while the request waited for its key. */
static bool is_still_owner(struct exchange *exchange)
{
	const struct http_cluster_ops *cluster = exchange->server->cluster;
	const struct route_owner *owner = exchange->route->owner;

	if (cluster && owner && !owner->reads_body && !cluster->is_owner(exchange))
		status_set(&exchange->fault, STATUS_UNAVAILABLE,
			   "Another node has taken this over; repeat the request with its "
			   "Idempotency-Key.");
	return exchange_input_is_valid(exchange);
}

void idempotency_table_init(struct idempotency_table *table)
{
	list_init(&table->woken);
	random_fill(&table->digest_key, sizeof(table->digest_key));
}

void idempotency_run(struct idempotency_table *table)
{
	for (struct idempotency *woken;
	     (woken = list_take(&table->woken, struct idempotency, waiting));) {
		struct exchange *exchange = woken->exchange;

		if (exchange_may_proceed(exchange) && is_still_owner(exchange))
			take_key_or_wait(woken);
		exchange_resume(exchange);
	}
}
