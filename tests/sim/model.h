/*
 * A model of what the broker's rules allow, independent of how the broker implements them.
 *
 * The model is told what was requested. After each step, and before each delivery, it is shown what
 * the broker holds, and every difference must have a cause. A copy of the model, taken when a batch
 * closes, is the state that a crash must recover to.
 */
#pragma once

#include "base/array.h"
#include "sim/topology.h"

enum {
	MAX_MESSAGES = 120, /* a message's number, from 1, is also the size of its body */
	MAX_TRANSACTIONS = 60,
	GROUP_COUNT = 3, /* message groups, numbered from 1 */
	NOBODY = -1,
};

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
	bool was_dead_lettered; /* which cancels its delivery time and expiry */

	int holder;        /* the client that it is in flight to, or NOBODY */
	unsigned taken_by; /* the serial of the consumer that last got it */
	int acked_in;      /* the transaction that holds its acknowledgement, or 0 */
	bool acked;
	bool covered; /* selected by the running job */

	unsigned attempts; /* deliveries from its queue that may count as failures */
	unsigned releases;
	unsigned changed_turn; /* when it entered its queue, or changed its priority */
	unsigned strict_rank;  /* in an ordered queue: rises with each first delivery; or 0 */
	bool restarted;        /* the broker has restarted since its last delivery */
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
		RETRIES
	} action;
	enum sim_place source;
	enum sim_place target;
	unsigned priority;
	bool only_odd;
	unsigned changed;
	unsigned unsure; /* entries that it may have handled in the turn that removed them */
};

struct model {
	struct send_model sends[MAX_MESSAGES + 1];
	ARRAY_OF(struct item) items; /* sorted by id */
	struct tx_model transactions[MAX_TRANSACTIONS + 1];
	struct destination_model destinations[DESTINATION_COUNT];
	struct consumer_model consumers[CLIENT_COUNT];
	struct group_model groups[PLACE_COUNT][GROUP_COUNT + 1];
	place_set closing; /* non-durable subscriptions that ended since the last step */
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
	int64_t now_ms;
};

/* model.c */

struct model model_copy(const struct model *model);
void model_free(struct model *model);
struct item *model_find(const struct model *model, uint64_t id);

/* The destination whose attributes and pause apply to that place. */
const struct destination_model *model_rules(const struct model *model, enum sim_place place);
bool model_has_expired(const struct model *model, const struct item *item);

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

/* Whether the rules require message `first` to be enqueued before message `second`. */
bool sends_are_ordered(const struct model *model, unsigned first, unsigned second);

/* step.c */

/* Checks each difference between the model and the observation, and adopts it. */
void model_step(struct model *model, const struct observation *observation);

/* idle.c */

/* Whether the destination is dropped once it has been idle for long enough. */
bool model_is_droppable(const struct model *model, enum sim_place destination);
bool model_is_fed(const struct model *model, enum sim_place destination);

/* delivery.c */

/* Call directly after model_step(), when the broker delivers that entry to the client. */
void model_deliver(struct model *model, uint64_t id, int client, unsigned durable_turn);

/* Call after a step that left the broker idle: no consumer with room may be kept waiting. */
void model_check_idle(const struct model *model);
