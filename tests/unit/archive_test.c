/* The trash and retention: how much of their work one turn does, and how messages come back. */
#include "broker/queue/departures/deleted_queue.h"
#include "broker/queue/departures/retention.h"
#include "broker/queue/departures/trash.h"
#include "broker/runtime/actor.h"
#include "support/rig.h"
#include "support/unit.h"

enum {
	MESSAGES = TURN_UNITS + SLICE_UNITS + 7
};

static const struct headers persistent = {.persistent = true};

static void ignore_report(struct job_waiter *waiter, const struct job_report *report,
			  const struct status *refusal)
{
	(void)report;
	assert_true(!refusal || refusal->code == STATUS_UNAVAILABLE);
	free(waiter);
}

static void start_job(struct rig *rig, struct job_spec spec)
{
	struct job_waiter *waiter = NEW(struct job_waiter);

	*waiter = (struct job_waiter){.until_ms = NEVER_MS, .done = ignore_report};
	job_start(rig->broker, &spec, &(struct job_requester){.user = SLICE("test")}, waiter);
}

static void start_on_queue(struct rig *rig, enum job_action action, struct filter_spec filter)
{
	start_job(rig,
		  (struct job_spec){.action = action, .source.name = SLICE("q"), .filter = filter});
}

static struct archive *only_archive(const struct rig *rig)
{
	assert_int_equal(rig->broker->archives->by_id.count, 1);
	return list_first(&rig->broker->archives->all, struct archive, link);
}

static void start_restore(struct rig *rig)
{
	struct job_spec spec = {0};

	assert_true(job_spec_to_restore(rig->broker, only_archive(rig)->id, &spec,
					&(struct status){0}));
	start_job(rig, spec);
}

static void delete_queue(struct rig *rig)
{
	struct blob *actor = actor_encode((struct actor){.user = SLICE("test")});

	deleted_queue_announce(rig_queue(rig, "q"), actor, false);
	destination_delete(rig_queue(rig, "q")->destination);
	blob_release(actor);
}

/* Sends a message for each letter, in turn, until there are that many. */
static void start_with(struct rig *rig, const char *letters, size_t count, struct headers headers)
{
	struct client client;

	rig_start(rig);
	rig_keep_history(rig);
	client_open(&client, rig);
	for (size_t i = 0; i < count; i++)
		client_send(&client, "q", (char[]){letters[i % strlen(letters)], '\0'}, headers,
			    NULL);
	client_close(&client);
	rig_settle(rig);
}

static uint64_t kept_entries(const struct rig *rig)
{
	return rig->broker->archives->entries[POOL_TRASH] +
	       rig->broker->archives->entries[POOL_RETENTION];
}

/* Runs until the broker is idle. No turn may change the count by more than a turn's units. */
static void settle_in_short_turns(struct rig *rig, uint64_t (*count)(const struct rig *rig))
{
	do {
		uint64_t before = count(rig);

		rig_turn(rig);
		assert_in_range(MAX(count(rig), before) - MIN(count(rig), before), 0, TURN_UNITS);
	} while (!broker_is_idle(rig->broker));
}

static uint64_t queued_entries(const struct rig *rig)
{
	return rig->broker->queues->entry_count;
}

static void assert_in_order_of_ids(const struct queue *queue, uint64_t count)
{
	uint64_t last_id = 0;

	assert_int_equal(queue->load.messages, count);
	for (const struct entry *entry = entry_index_next(&queue->index, INDEX_PRESENT, 0); entry;
	     entry = entry_index_next(&queue->index, INDEX_PRESENT, entry->position + 1)) {
		assert_true(entry->message_id > last_id);
		last_id = entry->message_id;
	}
}

TEST(trash_is_filled_restored_and_emptied_in_short_turns)
{
	struct rig rig;

	start_with(&rig, "x", MESSAGES, persistent);
	start_on_queue(&rig, JOB_PURGE, (struct filter_spec){0});
	settle_in_short_turns(&rig, kept_entries);
	assert_int_equal(kept_entries(&rig), MESSAGES);

	start_restore(&rig);
	settle_in_short_turns(&rig, kept_entries);
	assert_in_order_of_ids(rig_queue(&rig, "q"), MESSAGES);

	delete_queue(&rig);
	settle_in_short_turns(&rig, kept_entries);
	assert_int_equal(kept_entries(&rig), MESSAGES);

	rig_advance(&rig, 1000);
	trash_empty(rig.broker, only_archive(&rig));
	settle_in_short_turns(&rig, kept_entries);
	assert_int_equal(rig.broker->archives->by_id.count, 0);
	rig_stop(&rig);
}

/* The consumer that a deletion cancels has the first message. */
TEST(trash_gets_all_of_a_deleted_queue_through_crashes_and_flags_what_was_in_flight)
{
	struct client client;
	struct rig rig;

	start_with(&rig, "x", MESSAGES, persistent);
	client_open(&client, &rig);
	client_consume(&client, "q", 1);
	rig_settle(&rig);
	delete_queue(&rig);
	broker_close_batch(rig.broker);
	client_close(&client);
	rig_store_batch(&rig);
	rig_crash(&rig);
	assert_in_range(kept_entries(&rig), 1, MESSAGES - 1);
	rig_store_batch(&rig);
	rig_crash(&rig);

	start_restore(&rig);
	rig_settle(&rig);
	rig_advance(&rig, 100);

	const struct queue *queue = rig_queue(&rig, "q");

	assert_in_order_of_ids(queue, MESSAGES);
	assert_true(entry_is_redelivered(entry_index_at(&queue->index, 1)));
	assert_false(entry_is_redelivered(entry_index_at(&queue->index, MESSAGES)));
	rig_stop(&rig);
}

/* Each batch adds a page, so the archive has more of them than one read brings. */
TEST(replay_restores_the_order_of_arrival_in_short_turns)
{
	struct rig rig;

	start_with(&rig, "x", MESSAGES, persistent);
	rig_configure(&rig, "q", "retain_ms", "60000");

	struct queue *queue = rig_queue(&rig, "q");

	for (uint64_t position = MESSAGES; position; position--) {
		retention_remove(queue, entry_index_at(&queue->index, position),
				 DEPARTURE_ACKNOWLEDGED, NULL);
		if (position % 32 == 0)
			broker_run(rig.broker);
	}
	rig_settle(&rig);

	start_on_queue(&rig, JOB_REPLAY, (struct filter_spec){0});
	settle_in_short_turns(&rig, queued_entries);

	assert_in_order_of_ids(queue, MESSAGES);
	assert_int_equal(kept_entries(&rig), MESSAGES);
	rig_stop(&rig);
}

TEST(restored_message_that_is_not_persistent_waits_until_a_crash_cannot_restore_it_again)
{
	struct client client;
	struct rig rig;

	start_with(&rig, "a", 1, (struct headers){0});
	start_on_queue(&rig, JOB_PURGE, (struct filter_spec){0});
	rig_settle(&rig);
	client_open(&client, &rig);
	client_consume(&client, "q", 1);
	start_restore(&rig);
	while (!queued_entries(&rig))
		rig_turn(&rig);
	rig_run(&rig);

	assert_slice(buffer_slice(&client.bodies), "");
	rig_settle(&rig);
	assert_slice(buffer_slice(&client.bodies), "a");
	client_close(&client);
	rig_stop(&rig);
}

TEST(restored_message_comes_again_to_a_consumer_by_wildcard_that_held_it_when_its_queue_was_deleted)
{
	struct client client;
	struct rig rig;

	start_with(&rig, "a", 1, persistent);
	client_open(&client, &rig);
	client_consume(&client, ">", 2);
	rig_settle(&rig);
	delete_queue(&rig);
	rig_settle(&rig);

	start_restore(&rig);
	rig_settle(&rig);
	client_settle_last(&client, NULL, NULL);

	assert_slice(buffer_slice(&client.bodies), "aa");
	assert_int_equal(client.redeliveries, 1);
	assert_int_equal(queued_entries(&rig), 0);
	client_close(&client);
	rig_stop(&rig);
}

/* A consumer that pulls takes "a" and "b". Both return, and the purge takes only "a". */
TEST(restored_message_does_not_pass_one_that_an_ordered_queue_must_redeliver_after_a_crash)
{
	struct client client;
	struct rig rig;

	start_with(&rig, "ab", 2, persistent);
	rig_configure(&rig, "q", "ordered", "true");
	client_open(&client, &rig);

	struct consumer_spec spec = {.address = {.type = DESTINATION_QUEUE, .name = SLICE("q")},
				     .ack_mode = ACK_INDIVIDUAL,
				     .context = &client};
	struct consumer *consumer = session_subscribe(client.session, &spec, NULL);

	for (unsigned pulls = 0; pulls < 2; pulls++) {
		consumer_pull(consumer, NEVER_MS);
		rig_settle(&rig);
	}
	assert_slice(buffer_slice(&client.bodies), "ab");
	client_close(&client);
	start_on_queue(&rig, JOB_PURGE, (struct filter_spec){.has_limit = true, .limit = 1});
	rig_settle(&rig);
	start_restore(&rig);
	rig_settle(&rig);

	rig_crash(&rig);

	client_open(&client, &rig);
	client_consume(&client, "q", 1);
	rig_settle(&rig);
	assert_slice(buffer_slice(&client.bodies), "b");
	client_close(&client);
	rig_stop(&rig);
}
