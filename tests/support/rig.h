/*
 * A test fixture: a broker on a real store, whose clock and commits the test controls.
 * Single-threaded. A batch reaches the store only when the test commits it, so a crash can fall
 * between any two batches.
 */
#pragma once

#include "broker/api/session.h"
#include "broker/broker.h"
#include "broker/queue/queue.h"
#include "broker/repair/job/job.h"
#include "support/scratch_store.h"

#define RIG_START_MS INT64_C(1000000)

struct rig {
	struct store_port port;
	struct scratch_store disk;
	struct list waiting_batches;
	size_t largest_batch_changes; /* since the broker last started */
	size_t reads_in_store;        /* a read of pages may first wait for a commit */
	struct log log;
	struct broker_options options;
	struct broker *broker;
	int64_t now_ms;

	/* To make the wall clock jump, change this and call rig_advance(). */
	int64_t wall_offset_ms;
};

/* A request that records its answer. */
struct answer {
	struct request request;
	bool came;
	enum status_code code;
};

/* A session with at most one consumer, which records what is delivered to it. */
struct client {
	struct session *session;
	struct buffer bodies; /* of all deliveries, concatenated */
	uint64_t last_id;
	unsigned redeliveries;
	struct send_id send_id;          /* for the next send */
	struct transaction *transaction; /* of the next send, or NULL */
	enum status_code cancelled;      /* why the broker cancelled the consumer, or STATUS_OK */
	bool resumed;                    /* the broker has said that it may send again */
};

void rig_start(struct rig *rig);
/* Turns on the trace, the trash and retention, with wide bounds. */
void rig_keep_history(struct rig *rig);
/* Every client must have been closed. */
void rig_stop(struct rig *rig);

/* Runs the broker until it can do no more without a commit. */
void rig_run(struct rig *rig);
/* Makes the oldest waiting batch durable, and runs the broker. False if no batch was waiting. */
bool rig_commit(struct rig *rig);
/* As rig_commit(), but does not run the broker. */
bool rig_store_batch(struct rig *rig);
/* Makes all waiting batches durable, runs one turn, and waits for the reads that it starts. */
void rig_turn(struct rig *rig);
void rig_settle(struct rig *rig);
void rig_advance(struct rig *rig, int64_t ms);
/* Discards every waiting batch, and restarts the broker from the store. */
void rig_crash(struct rig *rig);

struct queue *rig_queue(struct rig *rig, const char *name);
void rig_configure(struct rig *rig, const char *name, const char *attribute, const char *value);

struct request *answer_of(struct answer *answer);

void client_open(struct client *client, struct rig *rig);
void client_close(struct client *client);
void client_send(struct client *client, const char *name, const char *body, struct headers headers,
		 struct request *request);
void client_consume(struct client *client, const char *name, uint32_t prefetch);
/* Settles the last delivery: as failed for that cause or, if `failure` is NULL, as acknowledged. */
void client_settle_last(struct client *client, const char *failure, struct request *request);
