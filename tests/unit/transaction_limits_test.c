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

static void send_bytes(struct producer *producer, size_t bytes, struct answer *answer)
{
	char *body = memory_zeroed(bytes + 1, 1);

	memset(body, 'x', bytes);
	client_send(&producer->client, "q", body, (struct headers){0}, answer_of(answer));
	free(body);
}

TEST(turn_that_waits_for_a_consumer_is_lost_if_it_holds_up_that_consumers_send)
{
	struct producer holder;
	struct producer consumer;
	struct client filler;
	struct rig rig;

	rig_start(&rig);
	rig_configure(&rig, "q", "max_bytes", "20");
	client_open(&filler, &rig);
	client_send(&filler, "q", "12345", (struct headers){0}, NULL);
	begin(&holder, &rig);
	begin(&consumer, &rig);
	client_consume(&consumer.client, "q", 1);
	rig_settle(&rig);
	send_bytes(&holder, 11, &holder.answer);
	send_bytes(&consumer, 1, &consumer.answer);
	rig_settle(&rig);
	send_bytes(&holder, 8, &holder.answer);

	rig_advance(&rig, 1000);
	assert_false(consumer.answer.came);
	rig_advance(&rig, 1000);

	assert_true(consumer.answer.came);
	assert_int_equal(consumer.answer.code, STATUS_OK);
	assert_false(holder.answer.came);
	client_close(&holder.client);
	client_close(&consumer.client);
	client_close(&filler);
	rig_stop(&rig);
}

/* Sends twice during another transaction's turn, while that use of memory is far over its share. */
static void assert_turn_causes_no_refusal(enum memory_use use)
{
	struct producer holder;
	struct producer other;
	struct answer first;
	struct rig rig;

	rig_start(&rig);
	rig.options.memory_bytes = 32 * MIB;
	broker_set_options(rig.broker, &rig.options);
	rig_configure(&rig, "q", "max_messages", "8");
	begin(&holder, &rig);
	begin(&other, &rig);
	client_consume(&other.client, "in", 1);
	while (holder.sends < 5) {
		send_one(&holder, "q");
		rig_settle(&rig);
	}
	memory_budget_add(&rig.broker->memory, use, 16 * MIB);

	send_bytes(&other, LARGE_MESSAGE_BYTES, &first);
	send_one(&other, "q");
	rig_settle(&rig);

	assert_true(first.came && other.answer.came);
	assert_int_equal(first.code, STATUS_OK);
	assert_int_equal(other.answer.code, STATUS_OK);
	memory_budget_remove(&rig.broker->memory, use, 16 * MIB);
	client_close(&holder.client);
	client_close(&other.client);
	rig_stop(&rig);
}

TEST(send_without_memory_to_wait_for_a_turn_goes_without_one)
{
	assert_turn_causes_no_refusal(MEMORY_PARKED);
	assert_turn_causes_no_refusal(MEMORY_PARKED_LARGE);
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

	assert_in_range(wide, 1, narrow * 9 / 10);
	assert_int_equal(rig.broker->memory.bytes[MEMORY_TRANSACTIONS], 0);
	rig_stop(&rig);
}
