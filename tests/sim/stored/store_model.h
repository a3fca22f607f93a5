/*
 * A model of what the store holds: rows, archives, jobs and the trace. Both simulations show it
 * each batch that is stored, in order. A crash can come after any batch, so each must make sense
 * alone: its events tell of exactly its changes, and its entries join and leave archives only by
 * rule.
 */
#pragma once

#include "broker/archive/archive.h"
#include "broker/attributes/attributes.h"
#include "broker/repair/job/job.h"
#include "broker/trace/trace_event.h"
#include "sim/disk.h"
#include "sim/model.h"

/* The two operators. Whatever the second purges or deletes, it does so permanently. */
#define OPERATOR_NAME "operator"
#define ERASER_NAME "eraser"

/* What a seed fixes for its whole run. */
struct history_rules {
	struct history_limits limits;
	enum traced_messages traced[DESTINATION_COUNT];
	int64_t retain_ms[DESTINATION_COUNT]; /* 0: it retains nothing */
};

enum actor_role {
	BY_NOBODY,
	BY_CLIENT,
	BY_OPERATOR,
	BY_ERASER,
};

/* An event of the trace. All plain subscriptions of a topic count as that of the first client. */
struct stored_event {
	struct trace_facts facts;
	int64_t at_ms;
	uint64_t page_id;
	unsigned number; /* of its message, or 0 if neither the store nor the trace has told */
	bool has_ids;
	enum sim_place place;
	enum sim_place to;
	enum actor_role role;
	int client;
	uint64_t job_id;
	uint64_t cause_hash; /* 0 if it has no cause */
};

struct stored_row {
	enum sim_place place; /* NOWHERE if there is no row */
	uint64_t queue_id;    /* 0 in the outbox */
	uint64_t position;
	uint64_t message_id;
	unsigned priority;
	unsigned failures;
	uint64_t cause_hash; /* of a dead letter */
};

/* An entry that the store or the trace has ever had. */
struct stored_entry {
	uint64_t id;
	struct stored_row row;
	struct stored_row in_outbox;
	uint64_t outbox_id;
	bool is_persistent;      /* so it has a row whenever it is in a queue */
	unsigned trashed_number; /* of its message, once it has been in the trash */
	bool is_trashed;         /* it went to the trash, and is not known to have come back */

	unsigned event_counts[TRACE_KIND_COUNT];
	int acknowledger;
	int consumer; /* to which the trace last saw it delivered */

	/* Of the batch that is being checked. */
	bool is_touched;
	struct stored_row before;
	place_set visited;
};

struct kept_message {
	uint64_t number; /* in its archive */
	int64_t left_ms;
	enum left_by left_by;
	int consumer;
	struct entry entry; /* without its provenance */
	bool is_copy;       /* a replay made it */
	bool is_traced;     /* an event has told of its joining the archive */
};

struct stored_archive {
	uint64_t id;
	enum sim_place place;
	struct archive_state state;
	ARRAY_OF(struct kept_message) kept;
	struct stored_row last_restored;

	/* Of the batch that is being checked. Until then, `kept` also has what the batch removes.
	 */
	bool is_touched;
	bool is_deleted;
	struct archive_state before;
	size_t removed_count;
};

/* What an operator has asked a replay to select. */
struct replay_order {
	uint64_t archive_id; /* all three as of the start of the job, or of its dry run */
	uint64_t first_number;
	uint64_t end_number;
	bool only_odd;
	unsigned excluded_ways;
	int consumer; /* or NOBODY for any */
	int64_t left_after_ms;
	int64_t left_before_ms;
	unsigned limit; /* 0: none */
	bool has_mark;
};

struct stored_job {
	uint64_t id;
	bool is_stored;
	enum job_action action;
	enum job_state state;
	enum sim_place source;
	enum sim_place target;
	unsigned priority;
	uint64_t archive_id;
	int64_t started_ms;
	uint64_t matched;
	uint64_t done;
	uint64_t skipped[SKIP_COUNT];

	/* Of a replay. */
	struct replay_order order;
	id_set replayed_numbers;
	struct kept_message last_replayed;
	place_set last_reached;

	/* Of the batch that is being checked. */
	bool is_touched;
	uint64_t done_before;
	uint64_t skipped_before;
	size_t replayed_before;
};

struct queue_place {
	uint64_t queue_id;
	enum sim_place place;
};

struct trace_page_model {
	uint64_t id;
	struct buffer bytes; /* all that it has had */
	size_t event_count;  /* of those, that have been read */
	int64_t last_ms;
	bool is_touched;
};

struct store_model {
	struct history_rules rules;
	const struct send_model *sends; /* by number; only `persistent` and `sender` are read */
	bool disk_has_been_short;
	bool has_lost_node; /* another may then settle a delivery that the trace never got */

	ARRAY_OF(struct queue_place) queues;
	struct id_map bodies; /* by message id: its member of `sends` */
	struct id_map entries_by_id;
	ARRAY_OF(struct stored_entry *) entries;
	ARRAY_OF(struct record) pages; /* sorted by stream and id */
	ARRAY_OF(struct trace_page_model) trace_pages;
	ARRAY_OF(struct stored_event) events; /* all that were ever stored, in that order */
	ARRAY_OF(struct stored_archive) archives;
	ARRAY_OF(struct stored_job) jobs;

	/* Of the last batch. */
	int64_t now_ms;
	ARRAY_OF(struct stored_event) new_events;
	ARRAY_OF(struct stored_entry *) touched;
};

/* rules.c */

struct history_rules history_rules_roll(uint64_t *dice, int64_t longest_ms);

/* Puts the rules in force as policies, so that they outlast the deletion of a queue. */
void history_rules_apply(const struct history_rules *rules, struct broker *broker);
bool history_rules_keep_trash(const struct history_rules *rules);

/* A client's address, which is also its client id. */
struct slice client_address(int client);

/* Whether the trace follows that message there. A number of 0 stands for a non-persistent one. */
bool store_model_traces(const struct store_model *store, enum sim_place place, unsigned number);

/* store_model.c */

void store_model_free(struct store_model *store);

/* Call before a batch that names the queue is stored. */
void store_model_learn_queue(struct store_model *store, uint64_t queue_id, enum sim_place place);

/* NOWHERE if the queue is not known. */
enum sim_place store_model_place_of_queue(const struct store_model *store, uint64_t queue_id);

/* `now_ms` is no earlier than the wall clock of the batch's broker was. */
void store_model_commit(struct store_model *store, const struct batch *batch, int64_t now_ms);

/* NULL if the store has never had the entry, nor an event of it. */
const struct stored_entry *store_model_entry(const struct store_model *store, uint64_t id);

/* Requires the disk to have exactly the model's pages. */
void store_model_compare_pages(const struct store_model *store, struct disk *disk);

/* archives.c */

/* By the broker's estimate. */
uint64_t store_model_pool_bytes(const struct store_model *store, enum archive_pool pool);

/* replays.c */

/* Chooses a filter, and sets it in `spec`. `archive` is the source's. */
struct replay_order replay_order_roll(uint64_t *dice, const struct archive *archive,
				      struct job_spec *spec);

/* Call when a replay has started. */
void store_model_expect_replay(struct store_model *store, uint64_t job_id,
			       struct replay_order order);
