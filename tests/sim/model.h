/*
 * A model of what the broker's rules allow, independent of how the broker implements them.
 *
 * The model is told what was requested. After each step, and before each delivery, it is shown what
 * the broker holds, and every difference must have a cause. A copy of the model, taken when a batch
 * closes, is the state that a crash must recover to.
 */
#pragma once

#include "base/array.h"
#include "broker/trace/trace_event.h"
#include "sim/topology.h"

enum {
	MAX_MESSAGES = 120, /* a message's number, from 1, is also the size of its body */
	MAX_TRANSACTIONS = 60,
	GROUP_COUNT = 3, /* message groups, numbered from 1 */
	NOBODY = -1,
	DEFAULT_REDELIVERIES = 6,
};

/* The cause that a client gives when it fails a message. */
#define FAILURE_CAUSE "It failed."

/* A message, from when a client asks to send it. */
struct send_model {
	enum {
		SEND_NONE, /* not yet sent, refused or rolled back */
		SEND_OFFERED,
		SEND_ENQUEUED
	} stage;
	place_set destinations; /* those that the send names */
	unsigned priority;
	bool persistent;
	int64_t due_ms;
	int64_t expires_ms;
	unsigned group; /* 0: none */
	bool ends_group;
	int sender;
	int tx; /* its transaction; 0: none */

	bool may_pass_unseen; /* it may have been enqueued and discarded within one step */
	bool stored;          /* it was enqueued in a queue that keeps it through a restart */
	unsigned enqueued_turn;
};

/* SEEN_READY is 0, so it is also the state of an item that has not been observed yet. */
enum seen_state {
	SEEN_READY,
	SEEN_SCHEDULED,
	SEEN_RETRYING,
	SEEN_IN_FLIGHT,
	SEEN_HELD,
};

/* The model's counterpart of an entry: one copy of a message, in one queue or subscription. */
struct item {
	uint64_t id;
	unsigned number;
	enum sim_place place;
	enum sim_place via; /* the topic by which it came to a wildcard subscription, or NOWHERE */
	enum sim_place origin; /* where it became a dead letter, or NOWHERE */
	uint64_t position;
	unsigned priority;
	enum seen_state state;
	bool durable;
	bool was_dead_lettered;
	bool is_timeless; /* a dead letter or a replayed copy has no delivery time and no expiry */
	bool has_lost_queue; /* in the trash: its queue has been deleted, or dropped as idle */

	int holder;        /* the client that it is in flight to, or NOBODY */
	unsigned taken_by; /* the serial of the consumer that last got it */
	int taker;         /* that consumer's client */
	int acked_in;      /* the transaction that holds its acknowledgement, or 0 */
	bool acked;
	bool covered; /* selected by the running job */

	unsigned attempts; /* deliveries from its queue that may count as failures */
	unsigned releases;
	unsigned returned_turn; /* when it was restored or replayed to its place, or 0 */
	unsigned changed_turn;  /* when it entered its queue, or changed its priority */
	unsigned strict_rank;   /* in an ordered queue: rises with each first delivery; or 0 */
	bool restarted;         /* the broker has restarted since its last delivery */
};

/* A local transaction or an XA branch. They are numbered from 1. */
struct tx_model {
	enum tx_stage {
		TX_OPEN,
		TX_PREPARED,
		TX_COMMITTING,
		TX_COMMITTED,
		TX_ROLLED_BACK
	} stage;
	unsigned changed_turn;
	bool stored; /* its prepare or commit changed what a restart keeps */
};

enum forwarding {
	FORWARDS_NONE,
	FORWARDS_ALL,
	FORWARDS_ODD,
};

struct destination_model {
	uint64_t id; /* 0 while it does not exist */
	int64_t used_ms;
	bool stops_producers;
	bool stops_consumers;

	bool configured;
	unsigned max_messages; /* 0: no limit */
	unsigned redeliveries;
	bool evicts;
	bool discards; /* evicted messages are discarded, not dead-lettered */
	bool ordered;
	enum forwarding forwards[QUEUE_COUNT];
};

struct consumer_model {
	unsigned serial;        /* 0 if the client has no consumer */
	place_set destinations; /* named by the consumer; none for a wildcard over queues */
	place_set places;       /* the queues that it consumes from, whenever they exist */
	bool only_odd;
	unsigned prefetch; /* 0: it pulls */
	bool pulling;
};

struct group_model {
	unsigned owner; /* a consumer's serial, or 0 */
	bool ending;
};

struct job_model {
	enum {
		NO_JOB,
		MOVES,
		REPRIORITIZES,
		PURGES,
		RETRIES,
		RESTORES_PRIORITIES, /* those that a job changed to `priority` */
		RESTORES,
		REPLAYS,
		PREVIEWS,
	} action;
	uint64_t id;
	enum sim_place source;
	enum sim_place target;
	unsigned priority;
	bool only_odd;
	unsigned changed;
	unsigned unsure; /* entries that it may have handled in the turn that removed them */
};

/* An event that the trace must gain, if it follows the message there. */
struct expected_event {
	unsigned kinds; /* a bit for each enum trace_kind that the model cannot rule out */
	uint64_t entry_id;
	unsigned number;
	enum sim_place place;
	enum sim_place to;
	int client;      /* of a send, a delivery, a failure or an acknowledgement */
	uint64_t job_id; /* that may have caused it, or 0 */
	bool is_optional;
	bool may_lag; /* the entries of a deleted queue go in a later turn */
	bool durable;
};

typedef ARRAY_OF(struct expected_event) expected_events;

struct model {
	struct send_model sends[MAX_MESSAGES + 1];
	ARRAY_OF(struct item) items;   /* sorted by id */
	ARRAY_OF(struct item) trashed; /* as they were purged or deleted; some have gone since */
	expected_events expected;      /* since the last batch closed */
	struct tx_model transactions[MAX_TRANSACTIONS + 1];
	struct destination_model destinations[DESTINATION_COUNT];
	struct consumer_model consumers[CLIENT_COUNT];
	struct group_model groups[PLACE_COUNT][GROUP_COUNT + 1];
	place_set closing;  /* non-durable subscriptions that ended since the last step */
	place_set deleted;  /* durable subscriptions that an operator has deleted */
	bool has_topicless; /* TAKES_WILDCARD has got a replayed message that came by no topic */
	struct job_model job;
	int64_t idle_ms;
	int64_t now_ms; /* of the last step */
	unsigned last_strict_rank;
	unsigned turn;
};

/* One entry, as the broker has it. */
struct observed_entry {
	uint64_t id;
	unsigned number;
	enum sim_place place;
	enum sim_place via;
	bool is_dead_letter;
	enum sim_place origin; /* of a dead letter; NOWHERE for a subscription that is gone */
	uint64_t origin_id;    /* of that destination, which may have been deleted since */
	uint64_t replay_id;    /* the job, if nothing but a dead-lettering has followed it; or 0 */
	bool has_just_died;    /* its latest hop made it a dead letter */
	bool durable;
	uint64_t position;
	unsigned priority;
	enum seen_state state;
	size_t strict_index; /* its rank, from 1, in its queue's strict order; or 0 */
};

/* All that the broker holds. */
struct observation {
	ARRAY_OF(struct observed_entry) entries;
	struct {
		uint64_t id; /* 0 if it does not exist */
		bool stops_producers;
		bool stops_consumers;
	} destinations[DESTINATION_COUNT];
	place_set deleted;
	int64_t now_ms;
};

/* model.c */

/* Leaves out the expected events. */
struct model model_copy(const struct model *model);
void model_free(struct model *model);
struct item *model_find(const struct model *model, uint64_t id);

/* The destination whose attributes and pause apply to that place. */
const struct destination_model *model_rules(const struct model *model, enum sim_place place);
bool model_has_expired(const struct model *model, const struct item *item);

/* Expects an event of the item, in its place. The caller may then add to the result. */
struct expected_event *model_expect(struct model *model, const struct item *item, unsigned kinds);

void model_withdraw(struct model *model, unsigned number);
void model_set_stage(struct model *model, int tx, enum tx_stage stage);
void model_prepare(struct model *model, int tx);
void model_roll_back(struct model *model, int tx);

/* The places that have a consumer. */
place_set model_consumed(const struct model *model);
void model_unsubscribe(struct model *model, int client);

void model_start_job(struct model *model, struct job_model job);
void model_end_job(struct model *model, bool ran_to_its_end, uint64_t done, uint64_t skipped);

/* Drops what a crash loses: open transactions, consumers and non-persistent messages. */
void model_crash(struct model *model);

/* Whether the model is exactly what the broker has loaded. */
bool model_agrees(const struct model *model, const struct observation *observation);

/* routing.c */

struct copy {
	enum sim_place place;
	enum sim_place via;
};

/* The copies that one send must make. */
struct copies {
	struct copy items[2 * PLACE_COUNT];
	size_t count;
	size_t by_virtual_topic;
	size_t by_forwarding;
};

void model_route(const struct model *model, unsigned number, struct copies *copies);
void model_route_to(const struct model *model, place_set destinations, unsigned number,
		    struct copies *copies);

/* Whether the rules require message `first` to be enqueued before message `second`. */
bool sends_are_ordered(const struct model *model, unsigned first, unsigned second);

/* step.c */

/* Checks each difference between the model and the observation, and adopts it. */
void model_step(struct model *model, const struct observation *observation);

/* returns.c */

/* Deletes a queue or a durable subscription, with its items. */
void model_delete(struct model *model, enum sim_place place);

/* idle.c */

/* Whether the destination is dropped once it has been idle for long enough. */
bool model_is_droppable(const struct model *model, enum sim_place destination);
bool model_is_fed(const struct model *model, enum sim_place destination);

/* delivery.c */

/* Call directly after model_step(), when the broker delivers that entry to the client. */
void model_deliver(struct model *model, uint64_t id, int client, unsigned durable_turn);

/* Call after a step that left the broker idle: no consumer with room may be kept waiting. */
void model_check_idle(const struct model *model);
