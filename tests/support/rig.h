/*
 * A broker on the real store, with time and the disk in the test's hands.
 * A batch reaches the store only when the test lets it, so a crash can fall between any two.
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
	struct log log;
	struct broker_options options;
	struct broker *broker;
	int64_t now_ms;
	int64_t wall_offset_ms; /* change it, and advance, to set the wall clock */
};

/* A request that remembers its answer. */
struct answer {
	struct request request;
	bool came;
	enum status_code code;
};

/* A session with at most one consumer, which remembers what it was given. */
struct client {
	struct session *session;
	struct buffer bodies; /* one after another */
	uint64_t last_id;
	enum status_code cancelled; /* why the broker ended its consumer, if it has */
	struct send_id send_id;     /* of its next send */
};

void rig_start(struct rig *rig);
/* Every client must have been closed. */
void rig_stop(struct rig *rig);

/* Runs the broker until it can do no more without a commit. */
void rig_run(struct rig *rig);
/* Lets the oldest waiting batch become durable, and runs. False if none was waiting. */
bool rig_commit(struct rig *rig);
void rig_settle(struct rig *rig);
void rig_advance(struct rig *rig, int64_t ms);
/* Forgets every batch that was waiting, and starts again from the disk. */
void rig_crash(struct rig *rig);

struct queue *rig_queue(struct rig *rig, const char *name);
void rig_configure(struct rig *rig, const char *name, const char *attribute, const char *value);

struct request *answer_of(struct answer *answer);

void client_open(struct client *client, struct rig *rig);
void client_close(struct client *client);
void client_send(struct client *client, const char *name, const char *body, struct headers headers,
		 struct request *request);
void client_consume(struct client *client, const char *name, uint32_t prefetch);
/* `failure` is NULL to acknowledge. */
void client_settle_last(struct client *client, const char *failure, struct request *request);
