/*
 * Which sends are recognised as duplicates and for how long, and what survives a crash of that
 * state and of XA branches.
 */
#include "broker/ingress/duplicate_detection.h"
#include "broker/session/branch.h"
#include "support/rig.h"
#include "support/unit.h"

static const struct headers persistent = {.persistent = true};

static void send_number(struct client *client, const char *producer, uint64_t number,
			struct request *request)
{
	client->send_id = (struct send_id){.producer = slice_of(producer), .number = number};
	client_send(client, "q", "a", persistent, request);
}

static uint64_t depth(struct rig *rig)
{
	return rig_queue(rig, "q")->load.messages;
}

TEST(numbers_in_any_order_are_each_taken_once_through_crashes)
{
	bool sent[300] = {0};
	uint64_t distinct = 0;
	struct client client;
	struct rig rig;
	uint64_t seed = 1;

	rig_start(&rig);
	for (int life = 0; life < 5; life++) {
		client_open(&client, &rig);
		for (int round = 0; round < 150; round++) {
			uint64_t number = dice_roll(&seed, COUNT_OF(sent));

			distinct += !sent[number];
			sent[number] = true;
			send_number(&client, "p", number, NULL);
			assert_int_equal(depth(&rig), distinct);
		}
		rig_settle(&rig);
		client_close(&client);
		rig_crash(&rig);
	}
	rig_stop(&rig);
}

TEST(repeat_is_confirmed_no_sooner_than_the_first_is_durable)
{
	struct client first;
	struct client again;
	struct answer confirm;
	struct rig rig;

	rig_start(&rig);
	client_open(&first, &rig);
	client_open(&again, &rig);
	send_number(&first, "p", 1, NULL);

	send_number(&again, "p", 1, answer_of(&confirm));
	rig_run(&rig);
	assert_false(confirm.came);
	rig_commit(&rig);
	assert_true(confirm.came);
	assert_int_equal(depth(&rig), 1);

	client_close(&first);
	client_close(&again);
	rig_stop(&rig);
}

TEST(producer_is_forgotten_after_the_window_or_when_memory_runs_short)
{
	struct client client;
	struct rig rig;

	rig_start(&rig);
	client_open(&client, &rig);
	send_number(&client, "p", 1, NULL);
	rig_advance(&rig, rig.options.resend_window_ms - 1);
	send_number(&client, "p", 1, NULL);
	assert_int_equal(depth(&rig), 1);
	rig_advance(&rig, 1);
	send_number(&client, "p", 1, NULL);
	assert_int_equal(depth(&rig), 2);

	rig.broker->options.resend_bytes = rig.broker->dedup->shares.bytes;
	send_number(&client, "r", 1, NULL);
	rig_settle(&rig);
	client_close(&client);
	rig_crash(&rig);
	assert_int_equal(rig.broker->dedup->producers.count, 1);
	rig_stop(&rig);
}

TEST(every_run_of_numbers_is_known_however_many_gaps_there_are)
{
	enum {
		RUNS = 1000
	};
	struct client client;
	struct rig rig;

	rig_start(&rig);
	for (int life = 0; life < 3; life++) {
		client_open(&client, &rig);
		for (uint64_t run = 0; run < 2 * RUNS; run++)
			send_number(&client, "p", 2 * (run % RUNS), NULL);
		assert_int_equal(depth(&rig), RUNS + (life > 0));
		send_number(&client, "p", 1, NULL);
		rig_settle(&rig);
		client_close(&client);
		rig_crash(&rig);
	}
	rig_advance(&rig, rig.options.resend_window_ms);
	rig_settle(&rig);
	rig_crash(&rig);
	assert_int_equal(rig.broker->dedup->shares.bytes, 0);
	rig_stop(&rig);
}

/*
 * Consumes the message of "in" and sends one to "q" in an XA branch, and requests both its prepare
 * and its commit.
 */
static void move_under_xa(struct rig *rig, struct client *client, struct answer answers[2])
{
	const struct xid xid = {.format = 1, .global = SLICE("g"), .branch = SLICE("b")};
	struct status status;
	bool read_only;

	xa_start(client->session, xid, NULL);

	struct transaction *transaction = xa_transaction(client->session, xid, &status);
	struct send_spec send = {.address.name = SLICE("q"), .transaction = transaction};

	send.message = message_create(&persistent, SLICE("a"), rig->now_ms, &status);
	session_settle(client->session,
		       (struct settlement){.entry_id = client->last_id, .transaction = transaction},
		       NULL);
	session_send(client->session, &send, NULL);
	message_release(send.message);
	xa_prepare(client->session, xid, &read_only, answer_of(&answers[0]));
	rig_run(rig);
	xa_commit(client->session, xid, false, answer_of(&answers[1]));
	rig_run(rig);
}

TEST(crash_at_each_step_of_two_phase_commit_leaves_what_was_answered)
{
	for (int commits = 0; commits <= 2; commits++) {
		struct answer answers[2];
		struct client client;
		struct rig rig;

		rig_start(&rig);
		client_open(&client, &rig);
		client_send(&client, "in", "a", persistent, NULL);
		client_consume(&client, "in", 1);
		rig_settle(&rig);
		move_under_xa(&rig, &client, answers);

		for (int step = 0; step < commits; step++)
			rig_commit(&rig);
		assert_int_equal(answers[0].came + answers[1].came, commits);
		client_close(&client);
		rig_crash(&rig);

		assert_int_equal(rig.broker->branches->by_xid.count, commits == 1);
		assert_int_equal(rig_queue(&rig, "in")->counts[ENTRY_READY], commits == 0);
		assert_int_equal(rig_queue(&rig, "in")->counts[ENTRY_HELD], commits == 1);
		assert_int_equal(depth(&rig), commits == 2);
		rig_stop(&rig);
	}
}
