/*
 * Gathers changes into batches for the store, and answers requests once their batch is durable. It
 * also issues ids, since "never reused" is a promise about what is stored. Loop thread.
 *
 * A batch closes only between operations, normally at the end of a turn of the loop, so all that
 * one call changes is atomic.
 */
#pragma once

#include "base/request.h"
#include "broker/ports/store_port.h"
#include "broker/runtime/ownership.h"
#include "broker/runtime/scheduler.h"
#include "broker/runtime/watermark.h"

struct journal {
	struct store_port *store;
	struct scheduler *scheduler;
	const struct ownership *ownership;
	/* While this is set, record changes go to it in place of the open batch. */
	struct batch *capture_batch;

	struct journal_batch *open;
	uint64_t latest_batch; /* the number of the newest batch, counting from 1 */
	uint64_t durable_batch;
	uint64_t change_count; /* so a caller can tell whether a step changed anything */
	size_t uncommitted_bytes;
	size_t max_uncommitted_bytes;

	struct list requests; /* sorted by batch */
	struct list sleepers; /* tasks woken by the next commit */

	uint64_t next_id;
	struct watermark id_ceiling; /* after a crash, ids continue from here */
};

void journal_init(struct journal *journal, struct store_port *store, struct scheduler *scheduler,
		  size_t max_uncommitted_bytes);

/* Each of these adds one change to the open batch, and retains or copies what it needs. */
void journal_change_refs(struct journal *journal, enum change_kind kind, struct message_refs refs);
void journal_put_entry(struct journal *journal, uint64_t queue_id, const struct entry *entry);
void journal_delete_entry(struct journal *journal, const struct entry *entry);
void journal_put_record(struct journal *journal, enum record_kind kind, uint64_t id,
			struct slice bytes);
void journal_delete_record(struct journal *journal, enum record_kind kind, uint64_t id);
void journal_put_page(struct journal *journal, uint64_t stream, uint64_t id, struct slice bytes);
void journal_delete_page(struct journal *journal, uint64_t stream, uint64_t id);

/* Releases what the batch's changes refer to, and frees its arrays. */
void batch_clear(struct batch *batch);

/* The number of the batch that the next change will join. */
uint64_t journal_open_batch(const struct journal *journal);

/* Hands the open batch to the store. There is no timer: the store groups what it finds waiting. */
void journal_flush(struct journal *journal);

/* Answers the request once every change so far is durable, and after all earlier requests. */
void journal_await(struct journal *journal, struct request *request);
void journal_wake_at_commit(struct journal *journal, struct task *task);

bool journal_is_durable(const struct journal *journal);

/* Whether producers must wait, because too much is uncommitted or the id ceiling is near. */
bool journal_is_congested(struct journal *journal);

uint64_t journal_take_id(struct journal *journal);

/* Skips `count` ids for each possible node, since the store may have been a cluster's. */
void journal_skip_ids(struct journal *journal, uint64_t count);

/* Makes sure that every id issued from now on is above `id`. */
void journal_advance_past_id(struct journal *journal, uint64_t id);

/* At start-up, restore each RECORD_IDS, and then resume above the highest ceiling. */
bool journal_restore_ids(struct journal *journal, struct slice record);
void journal_resume_ids(struct journal *journal);

/* Records that no more ids will be issued, so that a clean restart leaves no gap. */
void journal_close_ids(struct journal *journal);
