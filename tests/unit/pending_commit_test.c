/*
 * Commits that are applied in later turns: bounded work, and atomicity to observers and to crashes.
 */
#include "broker/api/xa.h"
#include "broker/query/browse.h"
#include "broker/repair/diagnosis.h"
#include "broker/session/delete_checks.h"
#include "broker/session/pending_commit.h"
#include "support/rig.h"
#include "support/unit.h"

enum {
	TURN_SEND_UNITS = 8,
	HELD = 6,
};

#define BODIES "abcdefghijkl"

static const struct headers persistent = {.persistent = true};

static struct xid test_xid(void)
{
	return (struct xid){.format = 1, .global = SLICE("global"), .branch = SLICE("branch")};
}

static void start(struct rig *rig)
{
	rig_start(rig);
	rig->options.turn_send_units = TURN_SEND_UNITS;
	broker_set_options(rig->broker, &rig->options);
}

static void send_each(struct client *client, const char *address, const char *bodies)
{
	for (; *bodies; bodies++)
		client_send(client, address, (char[]){*bodies, 0}, persistent, NULL);
}

/*
 * Leaves the client in a transaction that has taken HELD messages from "in", and sent to two
 * queues.
 */
static void do_work(struct client *client, struct rig *rig, bool is_xa)
{
	struct status status;

	client_open(client, rig);
	for (unsigned i = 0; i < HELD; i++)
		client_send(client, "in", "i", persistent, NULL);
	send_each(client, "a", "0");
	if (is_xa)
		xa_start(client->session, test_xid(), NULL);
	client->transaction = is_xa ? xa_transaction(client->session, test_xid(), &status)
				    : session_begin(client->session, NULL);
	client_consume(client, "in", 1);
	for (unsigned i = 0; i < HELD; i++) {
		rig_settle(rig);
		session_settle(client->session,
			       (struct settlement){.entry_id = client->last_id,
						   .transaction = client->transaction},
			       NULL);
	}
	send_each(client, "a,b", BODIES);
	if (is_xa)
		xa_prepare(client->session, test_xid(), &(bool){false}, NULL);
	rig_settle(rig);
}

static void commit(struct client *client, bool is_xa, struct answer *answer)
{
	if (is_xa)
		xa_commit(client->session, test_xid(), false, answer_of(answer));
	else
		session_commit(client->session, client->transaction, answer_of(answer));
	client->transaction = NULL;
}

static uint64_t depth_of(struct rig *rig, const char *name)
{
	return queue_published_load(rig_queue(rig, name)).messages;
}

static void assert_delivers(struct rig *rig, const char *name, const char *bodies)
{
	struct client consumer;

	client_open(&consumer, rig);
	client_consume(&consumer, name, 100);
	rig_settle(rig);
	assert_slice(buffer_slice(&consumer.bodies), bodies);
	client_close(&consumer);
}

static void end_page(struct browse *browse, const struct scan_point *next)
{
	(void)browse;
	assert_null(next);
}

struct counting_browse {
	struct browse browse;
	size_t count;
};

static void count_message(struct browse *browse, const struct envelope *envelope)
{
	(void)envelope;
	CONTAINER_OF(browse, struct counting_browse, browse)->count++;
}

TEST(large_commit_does_bounded_work_in_each_turn_and_shows_all_at_once)
{
	struct counting_browse browsing = {.browse = {.limit = 100,
						      .from = BROWSE_START,
						      .item = count_message,
						      .done = end_page}};
	struct client client;
	struct client other;
	struct answer answer;
	struct answer later;
	unsigned turns = 0;
	struct rig rig;

	start(&rig);
	do_work(&client, &rig, false);
	client_open(&other, &rig);
	client_consume(&other, "b", 100);
	commit(&client, false, &answer);
	client_send(&client, "c", "x", (struct headers){0}, answer_of(&later));
	client_send(&other, "b", "z", (struct headers){0}, NULL);
	assert_true(browse_start(&browsing.browse, rig_queue(&rig, "a"), &(struct filter_spec){0},
				 &(struct status){0}));
	assert_false(session_may_send(client.session));
	assert_int_equal(diagnose_queue(rig_queue(&rig, "b")).main.cause, CAUSE_COMMITTING);

	for (; depth_of(&rig, "a") == 1; turns++) {
		uint64_t changes_before = rig.broker->journal.change_count;

		assert_int_equal(depth_of(&rig, "in"), HELD);
		assert_int_equal(queue_published_count(rig_queue(&rig, "in"), ENTRY_HELD), HELD);
		assert_int_equal(queue_published_count(rig_queue(&rig, "b"), ENTRY_READY), 1);
		assert_int_equal(other.bodies.length + browsing.count, 0);
		assert_false(answer.came || later.came);
		broker_run(rig.broker);
		assert_in_range(rig.broker->journal.change_count - changes_before, 0,
				2 * TURN_SEND_UNITS);
	}

	assert_true(turns > strlen(BODIES) / 2);
	assert_int_equal(depth_of(&rig, "in"), 0);
	assert_int_equal(depth_of(&rig, "a"), 1 + strlen(BODIES));
	rig_run(&rig);
	assert_int_equal(other.bodies.length, 0);
	assert_false(answer.came);
	rig_settle(&rig);
	assert_slice(buffer_slice(&other.bodies), BODIES "z");
	assert_int_equal(browsing.count, 1 + strlen(BODIES));
	assert_true(answer.came && later.came && client.resumed);
	client_close(&client);
	client_close(&other);
	rig_stop(&rig);
}

/* Commits up to that many batches, and crashes. False if there were fewer. */
static bool crash_after(struct rig *rig, unsigned batches)
{
	bool were_enough = true;

	rig_run(rig);
	while (were_enough && batches--)
		were_enough = rig_commit(rig);
	rig_crash(rig);
	return were_enough;
}

static void ignore_read(struct store_read *read)
{
	read->done = NULL;
}

static size_t count_records(struct rig *rig, enum record_kind kind)
{
	struct store_read read = {.kind = READ_RECORDS, .done = ignore_read};
	size_t count = 0;

	for (rig->port.read(&rig->port, &read); read.done;)
		scratch_store_await(&rig->disk);
	array_each(record, &read.records) {
		count += record->kind == kind;
		blob_release(record->bytes);
	}
	array_free(&read.records);
	return count;
}

/* Crashes after each number of batches, and again during the recovery. */
static void assert_survives_crashes(bool is_xa)
{
	unsigned resumed = 0;
	bool goes_on = true;

	for (unsigned batches = 1; goes_on; batches++) {
		struct client client;
		struct client other;
		struct answer answer;
		struct rig rig;

		start(&rig);
		do_work(&client, &rig, is_xa);
		commit(&client, is_xa, &answer);
		client_open(&other, &rig);
		client_send(&other, "a", "z", persistent, NULL);
		client_close(&other);
		client_close(&client);
		/* The restarted broker waits for the store after each slice. */
		rig.options.uncommitted_bytes = 1;
		goes_on = crash_after(&rig, batches);
		resumed += !list_empty(&rig.broker->sessions->pending_commits);
		assert_int_equal(depth_of(&rig, "in"), depth_of(&rig, "b") ? 0 : HELD);
		assert_true(!depth_of(&rig, "b") || depth_of(&rig, "b") == strlen(BODIES));
		crash_after(&rig, batches % 3);
		rig_settle(&rig);

		bool has_committed = depth_of(&rig, "b");

		assert_true(has_committed || (goes_on && !is_xa));
		assert_delivers(&rig, "in", has_committed ? "" : "iiiiii");
		assert_delivers(&rig, "a", has_committed ? "0" BODIES "z" : "0z");
		assert_delivers(&rig, "b", has_committed ? BODIES : "");
		assert_int_equal(count_records(&rig, RECORD_UNAPPLIED_SEND) +
					 count_records(&rig, RECORD_COMMIT),
				 0);
		assert_int_equal(
			rig.broker->transaction_bytes + rig_queue(&rig, "a")->reserved.messages, 0);
		rig_stop(&rig);
	}
	assert_true(resumed);
}

TEST(large_commit_is_whole_or_absent_after_a_crash_at_any_batch)
{
	assert_survives_crashes(false);
}

TEST(large_commit_of_a_prepared_branch_is_whole_after_a_crash_at_any_batch)
{
	assert_survives_crashes(true);
}

TEST(small_commits_past_the_share_of_a_turn_are_put_off_and_keep_their_order)
{
	const char *const bodies[] = {"abcdefgh", "ijklmnop", "qrstuvwx"};
	struct client clients[COUNT_OF(bodies)];
	struct answer answers[COUNT_OF(bodies)];
	struct rig rig;

	start(&rig);
	for (size_t i = 0; i < COUNT_OF(bodies); i++) {
		client_open(&clients[i], &rig);
		clients[i].transaction = session_begin(clients[i].session, NULL);
		send_each(&clients[i], "q", bodies[i]);
	}
	for (size_t i = 0; i < COUNT_OF(bodies); i++)
		commit(&clients[i], false, &answers[i]);
	send_each(&clients[0], "q", "y");

	assert_int_equal(rig_queue(&rig, "q")->load.messages, TURN_SEND_UNITS + 1);
	assert_delivers(&rig, "q", "abcdefghijklmnopqrstuvwxy");
	for (size_t i = 0; i < COUNT_OF(bodies); i++) {
		assert_true(answers[i].came);
		client_close(&clients[i]);
	}
	rig_stop(&rig);
}

TEST(large_commit_goes_on_when_one_of_its_queues_is_deleted)
{
	struct client client;
	struct answer answer;
	struct rig rig;

	start(&rig);
	do_work(&client, &rig, false);
	commit(&client, false, &answer);
	while (!rig_queue(&rig, "b")->load.messages)
		broker_run(rig.broker);

	assert_false(destination_may_delete(rig_queue(&rig, "b")->destination, true,
					    &(struct status){0}));

	destination_delete(rig_queue(&rig, "b")->destination);

	assert_delivers(&rig, "a", "0" BODIES);
	assert_delivers(&rig, "b", "");
	assert_int_equal(rig.broker->queues->discards.counts[DISCARD_DELETED], strlen(BODIES));
	assert_true(answer.came);
	client_close(&client);
	rig_stop(&rig);
}

TEST(large_rollback_frees_its_sends_in_slices)
{
	struct client client;
	struct rig rig;

	start(&rig);
	rig.broker->options.transaction_bytes = GIB;
	client_open(&client, &rig);
	client.transaction = session_begin(client.session, NULL);

	size_t bytes_before = message_total_bytes();

	for (unsigned i = 0; i < 2 * TURN_UNITS; i++)
		client_send(&client, "q", "x", persistent, NULL);

	size_t sent_bytes = message_total_bytes() - bytes_before;

	session_rollback(client.session, client.transaction, NULL);
	assert_int_equal(rig_queue(&rig, "q")->reserved.messages, 0);
	broker_run(rig.broker);
	assert_int_equal(message_total_bytes(), bytes_before + sent_bytes / 2);
	broker_run(rig.broker);
	assert_int_equal(message_total_bytes(), bytes_before);
	client_close(&client);
	rig_stop(&rig);
}

TEST(queue_that_evicts_keeps_a_later_message_and_not_those_of_a_pending_commit)
{
	struct client client;
	struct client other;
	struct answer answer;
	struct rig rig;

	start(&rig);
	rig_configure(&rig, "a", "max_messages", "2");
	rig_configure(&rig, "a", "limit_behavior", "remove_oldest");
	do_work(&client, &rig, false);
	commit(&client, false, &answer);
	client_open(&other, &rig);
	send_each(&other, "a", "yz");
	rig_settle(&rig);

	assert_delivers(&rig, "a", "yz");
	assert_int_equal(rig_queue(&rig, "b")->last_position, strlen(BODIES));
	client_close(&client);
	client_close(&other);
	rig_stop(&rig);
}

TEST(commits_of_a_session_that_has_ended_are_answered_in_order)
{
	struct client client;
	struct answer large;
	struct answer small;
	struct rig rig;

	start(&rig);
	do_work(&client, &rig, false);

	struct transaction *first = client.transaction;

	client.transaction = session_begin(client.session, NULL);
	client_send(&client, "c", "x", (struct headers){0}, NULL);
	session_commit(client.session, first, answer_of(&large));
	rig.broker->send_budget.commit_units = TURN_SEND_UNITS;
	commit(&client, false, &small);
	client_close(&client);

	for (rig_run(&rig); rig_commit(&rig);)
		assert_int_equal(small.came, large.came);
	assert_true(small.came);
	rig_stop(&rig);
}

TEST(later_commits_get_higher_ids_than_one_that_another_node_stored)
{
	struct record record = {.kind = RECORD_COMMIT, .id = UINT32_MAX};
	struct buffer bytes = {0};
	struct rig rig;

	start(&rig);
	fields_put_number(&bytes, 1, slot_bit(0));
	record.bytes = blob_create(buffer_slice(&bytes));

	assert_true(pending_commit_restore(rig.broker, &record, ALL_SLOTS));

	assert_true(journal_take_id(&rig.broker->journal) > record.id);
	blob_release(record.bytes);
	buffer_free(&bytes);
	rig_stop(&rig);
}
