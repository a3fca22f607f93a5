/*
 * One real broker, with a clock, a disk and clients that a seed drives. One thread.
 */
#pragma once

#include "broker/api/session.h"
#include "broker/queue/queue.h"
#include "broker/repair/job/job.h"
#include "sim/disk.h"
#include "sim/fail.h"
#include "sim/model.h"
#include "sim/stored/search_check.h"

enum {
	DISK_BYTES = 64 * MIB,
	/* Its one page has the number of the last commit, and so tells if a failed one was stored.
	 */
	STREAM_COMMIT_COUNT = STREAM_FIRST_ARCHIVE - 1,
};

struct client {
	struct world *world;
	struct session *session;
	struct consumer *consumer;
	bool terminated;
	int tx;                          /* the number of its open transaction, or 0 */
	bool committing;                 /* it has asked to commit that transaction */
	struct transaction *transaction; /* NULL for an XA branch */
};

/* A request of a client. Its answer is checked once the model has seen the step that brought it. */
struct tracked_request {
	struct request request;
	struct world *world;
	enum {
		REQUEST_SEND,
		REQUEST_ACKNOWLEDGE,
		REQUEST_COMMIT,
		REQUEST_PREPARE,
		REQUEST_UNCHECKED
	} kind;
	unsigned number;      /* of the message or transaction */
	unsigned stored_turn; /* of an acknowledgement that changes the store; else 0 */
	struct client *client;
	bool answered;
	bool refused;
	unsigned durable_turn; /* the last durable turn when the answer came */
};

/* A restore or a replay whose dry run has been asked for. */
struct preview {
	struct job_spec spec; /* its source and target borrow from topology.c */
	struct job_model job;
	struct replay_order order;
	char *mark; /* once the dry run has ended */
};

struct world {
	uint64_t dice;
	int64_t now_ms;
	struct broker_options options;
	struct log log;
	struct broker *broker;
	struct principal *principal;

	struct store_port port;
	struct disk *disk;
	struct list batches;
	struct list reads;
	bool disk_failed;
	bool discarding; /* the broker is being freed, and nothing that it does counts */

	struct model model;
	struct model durable;
	ARRAY_OF(struct model) snapshots; /* the model as of each batch that is not yet committed */
	size_t batches_in_doubt; /* how many of those batches were in a commit that failed */
	bool batch_is_new;
	uint64_t commit_count; /* of those that were attempted */

	struct store_model store;
	expected_events overdue; /* events that may lag, and whose batch is stored */
	uint64_t latest_queue_ids[FIRST_PLAIN];
	struct search_check search;

	struct client clients[CLIENT_COUNT];
	ARRAY_OF(struct tracked_request *) requests;
	struct observation observation;
	struct {
		uint64_t queue_id;
		char subscription_id[32];
	} plain[PLACE_COUNT]; /* the latest subscription in each plain place */
	place_set favourites; /* the destinations that this run uses most */
	unsigned last_serial;
	id_set delivered; /* the ids of the entries that a client has ever seen */
	unsigned last_number;
	int last_tx;

	struct destination_model first_rules[QUEUE_COUNT]; /* as the setup left them */
	id_set configured_queue_ids;                       /* of those that were deleted */
	bool is_deleting;
	struct preview preview;

	struct job_waiter watch;
	uint64_t reported_job_id;
	struct {
		bool came, ran_to_its_end;
		uint64_t done, skipped;
	} job_end;
};

unsigned world_roll(struct world *world, unsigned sides);

/* A destination that a client may name: mostly one of the run's favourites. */
enum sim_place world_pick(struct world *world);

void world_create(struct world *world, uint64_t seed, struct disk *disk);
void world_free(struct world *world);

/* Shows the model what the broker holds, and checks the answers that have come. */
void world_check(struct world *world);

/* As world_check(), but first frees the sessions that the broker has ended. */
void world_check_between_calls(struct world *world);
void world_turn(struct world *world);
void world_commit(struct world *world, size_t most_batches);
void world_read(struct world *world);

/* Turns, commits and reads until the broker is idle. */
void world_run_until_idle(struct world *world);

/* Call for the oldest batch, once it is known to be stored. */
void world_note_stored(struct world *world, const struct batch *batch);
void world_forget_snapshots(struct world *world);

/* Frees the broker as a crash would. Its batches are reported as done, but never stored. */
void world_discard_broker(struct world *world);
void world_load_broker(struct world *world);

struct request *world_request(struct world *world, struct tracked_request asked);
void world_watch_job(struct world *world);

/* Whether it is a restore or a replay that has done some of its work, and not all. */
bool is_archive_job_midway(const struct job_report *report);

/* restart.c */

void world_crash(struct world *world);
void world_restart(struct world *world);

/* observe.c */

/* Both give NULL for a place that does not exist. */
struct destination *world_destination(const struct world *world, enum sim_place place);
struct queue *world_queue(const struct world *world, enum sim_place place);

/* The result is valid until the next call. */
const struct observation *world_observe(struct world *world);

/* clients.c */

int client_index(const struct client *client);
void client_connect(struct client *client);
void client_leave(struct client *client, enum ending ending);

/* A request whose answer does not matter. */
struct request *client_unchecked_request(struct client *client);

/* The client's open transaction or XA branch, or NULL. */
struct transaction *client_transaction(const struct client *client);
void client_send(struct client *client);
void client_begin(struct client *client);
void client_end_transaction(struct client *client);
void client_decide_branch(struct client *client);

/* consumer.c */

/* Subscribes to a random queue, subscription, topic, list or wildcard. */
void client_subscribe(struct client *client);

/* Subscribes, with no selector, to one queue or durable subscription. */
void client_subscribe_to(struct client *client, enum sim_place place);
void client_unsubscribe(struct client *client);
bool client_can_pull(const struct client *client);
void client_pull(struct client *client);
void client_settle(struct client *client, enum outcome outcome);

/* operator.c */

void operator_pause(struct world *world, enum sim_place place, struct pause_command order);

/* A job's source or target: a queue other than DEAD or, if allowed, a durable subscription. */
enum sim_place operator_roll_end(struct world *world, bool may_be_subscription);

/* As that, but mostly a place that has messages, and the likelier the more it has. */
enum sim_place operator_roll_source(struct world *world);

/* Starts the job, and has the model follow it. Returns its id, or 0 if it has ended at once. */
uint64_t operator_run(struct world *world, const struct job_spec *spec, struct job_model job);
void operator_start_job(struct world *world);
void operator_cancel_job(struct world *world);

/* history_operator.c */

/* Starts a restore, a replay or the undoing of a change of priority, if there is any to do. */
void operator_start_archive_job(struct world *world);

/* Deletes a queue, empties an archive, changes the room on the disk, or searches the trace. */
void operator_tend_history(struct world *world);

/* trace_check.c */

/* Requires the events of the batch that was just stored to be those that `snapshot` expects. */
void trace_check_batch(struct world *world, const struct model *snapshot);

/* Call after a restart, which ends the entries that are not durable without an event. */
void trace_check_restart(struct world *world);

/* Requires every event that the model has expected to be stored. */
void trace_check_complete(const struct world *world);

/* run.c */

/* Takes that many random steps, stops the faults, and requires all work to drain. Frees the disk.
 */
void sim_run(uint64_t seed, unsigned steps, struct disk *disk);
