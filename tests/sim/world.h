/*
 * The real broker, with a clock, a disk and clients that a seed decides everything for.
 */
#pragma once

#include "broker/api/session.h"
#include "broker/queue/queue.h"
#include "broker/repair/job/job.h"
#include "sim/disk.h"
#include "sim/fail.h"
#include "sim/model.h"

/* Matches the messages whose number is odd. */
#define ODD_SELECTOR "JMSType = 'odd'"

struct client {
	struct world *world;
	struct session *session;
	struct consumer *consumer;
	bool terminated;
	int tx;                          /* that it works in, or 0 */
	bool committing;                 /* it has asked to commit that */
	struct transaction *transaction; /* NULL for an XA branch */
};

/* Something that was asked. It is judged once the model has seen the step in which its answer came.
 */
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
	unsigned number;      /* of the message or unit */
	unsigned stored_turn; /* of an acknowledgement that changes the store; else 0 */
	struct client *client;
	bool answered;
	bool refused;
	unsigned durable_turn; /* when it was answered */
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
	bool discarding; /* what the broker does meanwhile never happened */

	struct model model;
	struct model durable;
	ARRAY_OF(struct model) snapshots; /* one for each batch that waits */
	size_t batches_in_doubt;          /* of those, in a commit that failed */
	bool batch_is_new;

	struct client clients[CLIENT_COUNT];
	ARRAY_OF(struct tracked_request *) requests;
	struct observation observation;
	struct {
		uint64_t queue_id;
		char subscription_id[32];
	} plain[PLACE_COUNT]; /* the latest subscription in each plain place */
	place_set favourites; /* the destinations that this run uses most */
	unsigned last_serial;
	id_set delivered; /* ever */
	unsigned last_number;
	int last_tx;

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

/* Shows the model what has happened, and judges the answers that came. */
void world_check(struct world *world);

/* The same between calls, when the sessions that the broker has ended can be freed too. */
void world_check_between_calls(struct world *world);
void world_turn(struct world *world);
void world_commit(struct world *world, size_t most_batches);
void world_read(struct world *world);

/* Turns, commits and reads until the broker is idle. */
void world_run_until_idle(struct world *world);
void world_crash(struct world *world);
void world_restart(struct world *world);

struct request *world_request(struct world *world, struct tracked_request asked);
void world_watch_job(struct world *world);

/* observe.c */

/* These give NULL for what does not exist. */
struct destination *world_destination(const struct world *world, enum sim_place place);
struct queue *world_queue(const struct world *world, enum sim_place place);

/* Valid until the next call. */
const struct observation *world_observe(struct world *world);

/* clients.c */

int client_index(const struct client *client);
void client_connect(struct client *client);
void client_leave(struct client *client, enum ending ending);

/* A request whose answer does not matter. */
struct request *client_unchecked_request(struct client *client);

/* NULL outside a unit. */
struct transaction *client_transaction(const struct client *client);
void client_send(struct client *client);
void client_begin(struct client *client);
void client_end_transaction(struct client *client);
void client_decide_branch(struct client *client);

/* consumer.c */

/* To a queue, a subscription, a topic, a list or a wildcard, as the dice say. */
void client_subscribe(struct client *client);

/* To all that waits in a queue or a durable subscription. */
void client_subscribe_to(struct client *client, enum sim_place place);
void client_unsubscribe(struct client *client);
bool client_can_pull(const struct client *client);
void client_pull(struct client *client);
void client_settle(struct client *client, enum outcome outcome);

/* operator.c */

void operator_set_up(struct world *world);
void operator_pause(struct world *world, enum sim_place place, struct pause_command order);
void operator_start_job(struct world *world);
void operator_cancel_job(struct world *world);

/* run.c */

/* Takes that many random steps, lets the faults stop, and sees all work drain. Frees the disk. */
void sim_run(uint64_t seed, unsigned steps, struct disk *disk);
