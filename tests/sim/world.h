/*
 * The real broker, with a clock, a disk and clients that a seed decides everything for.
 */
#pragma once

#include "broker/job.h"
#include "broker/queue.h"
#include "broker/session.h"
#include "sim/disk.h"
#include "sim/fail.h"
#include "sim/model.h"

enum {
	CLIENT_COUNT = 4
};

struct client {
	struct world *world;
	struct session *session;
	struct consumer *consumer;
	bool wants_only_odd;
	bool expelled;
	int unit;                        /* that it works in, or 0 */
	bool concluding;                 /* it has asked to commit that */
	struct transaction *transaction; /* NULL for an XA branch */
};

/* Something that was asked. It is judged once the model has seen the step in which its answer came.
 */
struct wish {
	struct request request;
	struct world *world;
	enum {
		TO_SEND,
		TO_ACKNOWLEDGE,
		TO_COMMIT,
		TO_PREPARE,
		TO_WHATEVER
	} kind;
	unsigned number; /* of the message or unit */
	const struct item *item;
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

	struct model model;
	struct model durable;
	ARRAY_OF(struct model) snapshots; /* one for each batch that waits */
	size_t doubtful;                  /* of those, in a commit that failed */
	bool batch_is_new;

	struct client clients[CLIENT_COUNT];
	ARRAY_OF(struct wish *) wishes;
	ARRAY_OF(struct handing) handings;
	id_set delivered; /* ever */
	unsigned last_number;
	int last_unit;

	struct job_watch watch;
	uint64_t reported_job_id;
	struct {
		bool came, ran_to_its_end;
		uint64_t done, skipped;
	} job_end;
};

unsigned world_roll(struct world *world, unsigned sides);
struct place world_place(enum sim_place place);
struct queue *world_queue(const struct world *world, enum sim_place place);

void world_create(struct world *world, uint64_t seed, struct disk *disk);
void world_free(struct world *world);

/* Shows the model what has happened, and judges the answers that came. */
void world_observe(struct world *world);
void world_turn(struct world *world);
void world_commit(struct world *world, size_t most_batches);
void world_read(struct world *world);

/* Turns, commits and reads until the broker is idle. */
void world_settle(struct world *world);
void world_crash(struct world *world);
void world_restart(struct world *world);

struct request *world_wish(struct world *world, struct wish wish);
void world_watch_job(struct world *world);

/* clients.c */

void client_connect(struct client *client);
void client_leave(struct client *client, enum ending ending);
void client_subscribe(struct client *client, enum sim_place which, bool only_odd);
void client_unsubscribe(struct client *client);
void client_send(struct client *client);
void client_settle(struct client *client, bool fails);
void client_begin(struct client *client);
void client_conclude(struct client *client);
void client_decide(struct client *client);

/* operator.c */

void operator_furnish(struct world *world);
void operator_pause(struct world *world, enum sim_place which, struct pause_order order);
void operator_start_job(struct world *world);
void operator_cancel_job(struct world *world);

/* run.c */

/* Takes that many random steps, lets the faults stop, and sees all work drain. Frees the disk. */
void sim_run(uint64_t seed, unsigned steps, struct disk *disk);
