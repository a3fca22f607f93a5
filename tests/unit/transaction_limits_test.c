/* Transactions at the limits of a queue and of the broker's memory. */
#include "broker/repair/diagnosis.h"
#include "support/rig.h"
#include "support/unit.h"

enum {
	PRODUCERS = 20,
	SENDS = 5
};

/* A client that sends one transaction, a message at a time. */
struct producer {
	struct client client;
	struct answer answer;
	unsigned sends;
};

static void begin(struct producer *producer, struct rig *rig)
{
	*producer = (struct producer){.answer.came = true};
	client_open(&producer->client, rig);
	producer->client.transaction = session_begin(producer->client.session, NULL);
}

static void send_one(struct producer *producer, const char *address)
{
	client_send(&producer->client, address, "m", (struct headers){0},
		    answer_of(&producer->answer));
	producer->sends++;
}

static void step(struct producer *producer)
{
	struct client *client = &producer->client;

	if (!producer->answer.came || !client->transaction)
		return;
	assert_int_equal(producer->answer.code, STATUS_OK);
	if (producer->sends < SENDS) {
		send_one(producer, "q");
		return;
	}
	session_commit(client->session, client->transaction, NULL);
	client->transaction = NULL;
}

/* The clock stands still, so no check for deadlocks can help. */
TEST(transactions_that_together_pass_a_limit_take_turns_and_all_commit)
{
	struct producer producers[PRODUCERS];
	struct client consumer;
	struct rig rig;

	rig_start(&rig);
	rig_configure(&rig, "q", "max_messages", "10");
	client_open(&consumer, &rig);
	client_consume(&consumer, "q", 1);
	for (size_t i = 0; i < PRODUCERS; i++)
		begin(&producers[i], &rig);

	for (unsigned round = 0; round < 4 * PRODUCERS * SENDS; round++) {
		for (size_t i = 0; i < PRODUCERS; i++)
			step(&producers[i]);
		if (rig_queue(&rig, "q")->counts[ENTRY_IN_FLIGHT])
			client_settle_last(&consumer, NULL, NULL);
		rig_settle(&rig);
	}

	assert_int_equal(consumer.bodies.length, PRODUCERS * SENDS);
	for (size_t i = 0; i < PRODUCERS; i++)
		client_close(&producers[i].client);
	client_close(&consumer);
	rig_stop(&rig);
}

TEST(transaction_that_stays_open_loses_its_turn)
{
	struct producer idle;
	struct producer other;
	struct rig rig;

	rig_start(&rig);
	rig_configure(&rig, "q", "max_messages", "4");
	begin(&idle, &rig);
	begin(&other, &rig);
	rig_settle(&rig);
	while (idle.sends < 3)
		send_one(&idle, "q");

	send_one(&other, "q");
	rig_advance(&rig, 1000);
	assert_false(other.answer.came);
	assert_int_equal(diagnose_queue(rig_queue(&rig, "q")).main.cause, CAUSE_TAKING_TURNS);
	rig_advance(&rig, 1000);

	assert_true(other.answer.came);
	assert_int_equal(other.answer.code, STATUS_OK);
	client_close(&idle.client);
	client_close(&other.client);
	rig_stop(&rig);
}

static unsigned count_sends_until_refused(struct rig *rig, const char *address)
{
	struct producer producer;

	begin(&producer, rig);
	while (producer.answer.code == STATUS_OK) {
		send_one(&producer, address);
		rig_settle(rig);
		assert_true(producer.answer.came);
	}
	assert_int_equal(producer.answer.code, STATUS_TOO_LARGE);
	client_close(&producer.client);
	return producer.sends - 1;
}

TEST(transaction_counts_against_the_memory_limit_for_each_queue_that_it_reaches)
{
	struct rig rig;

	rig_start(&rig);
	rig.options.memory_bytes = 256 * KIB;
	broker_set_options(rig.broker, &rig.options);

	unsigned narrow = count_sends_until_refused(&rig, "a");
	unsigned wide = count_sends_until_refused(&rig, "a,b,c,d,e,f,g,h,i,j");

	assert_in_range(wide, 1, narrow / 3);
	assert_int_equal(rig.broker->memory.bytes[MEMORY_TRANSACTIONS], 0);
	rig_stop(&rig);
}
