/* What counts against the memory limit, and what waits at each share of it. */
#include <stdio.h>

#include "broker/queue/resources.h"
#include "support/rig.h"
#include "support/unit.h"

enum {
	LIMIT_BYTES = 32 * MIB,
	SHARE_BYTES = LIMIT_BYTES / 8,
	SMALL_BYTES = 32 * KIB,
	LARGE_BYTES = 512 * KIB,
};

static void start_limited(struct rig *rig)
{
	rig_start(rig);
	rig->options.memory_bytes = LIMIT_BYTES;
	rig->options.parked_bytes = GIB;
	broker_set_options(rig->broker, &rig->options);
}

static void send_bytes(struct client *client, const char *name, size_t bytes,
		       struct request *request)
{
	char *body = memory_zeroed(bytes + 1, 1);

	memset(body, 'x', bytes);
	client_send(client, name, body, (struct headers){.persistent = true}, request);
	free(body);
}

static void fill_queue(struct rig *rig, struct client *client, const char *name)
{
	rig_configure(rig, name, "max_messages", "1");
	client_open(client, rig);
	send_bytes(client, name, 1, NULL);
	rig_settle(rig);
}

TEST(parked_sends_are_counted_and_past_their_share_hold_back_only_their_producers)
{
	struct answer answers[SHARE_BYTES / SMALL_BYTES];
	struct client producer;
	struct client other;
	size_t count = 0;
	struct rig rig;

	start_limited(&rig);
	fill_queue(&rig, &producer, "full");
	client_open(&other, &rig);

	uint64_t before_bytes = resources_total_memory_bytes(rig.broker);

	while (session_may_send(producer.session)) {
		assert_true(count < COUNT_OF(answers));
		send_bytes(&producer, "full", SMALL_BYTES, answer_of(&answers[count++]));
	}
	assert_in_range(resources_total_memory_bytes(rig.broker) - before_bytes, SHARE_BYTES,
			SHARE_BYTES + 2 * SMALL_BYTES);
	assert_true(session_may_send(other.session));

	client_close(&producer);
	client_close(&other);
	assert_int_equal(rig.broker->memory.bytes[MEMORY_PARKED], 0);
	rig_stop(&rig);
}

TEST(producer_held_back_by_the_parked_sends_of_others_resumes_when_those_have_gone)
{
	struct client producer;
	struct answer parked;
	struct rig rig;

	start_limited(&rig);
	fill_queue(&rig, &producer, "full");
	send_bytes(&producer, "full", 1, answer_of(&parked));
	memory_budget_add(&rig.broker->memory, MEMORY_PARKED, SHARE_BYTES);
	assert_false(session_may_send(producer.session));
	rig_settle(&rig);
	assert_false(producer.resumed);

	memory_budget_remove(&rig.broker->memory, MEMORY_PARKED, SHARE_BYTES);
	rig_advance(&rig, 1000);

	assert_true(producer.resumed && session_may_send(producer.session));
	assert_false(parked.came);
	client_close(&producer);
	rig_stop(&rig);
}

TEST(large_sends_past_their_share_wait_in_the_store_and_arrive_in_order)
{
	const size_t count = 4 * SHARE_BYTES / LARGE_BYTES;
	struct client producer;
	struct client consumer;
	struct rig rig;

	start_limited(&rig);
	fill_queue(&rig, &producer, "full");
	for (size_t i = 0; i < count; i++)
		send_bytes(&producer, "full", LARGE_BYTES + i, NULL);
	rig_settle(&rig);
	assert_in_range(resources_total_memory_bytes(rig.broker), 1, SHARE_BYTES + LARGE_BYTES);
	client_close(&producer);

	rig_configure(&rig, "full", "max_messages", "1000");
	rig_settle(&rig);
	rig_crash(&rig);
	client_open(&consumer, &rig);
	client_consume(&consumer, "full", 1);
	for (size_t i = 0; i <= count; i++) {
		rig_settle(&rig);
		assert_int_equal(consumer.bodies.length, i ? LARGE_BYTES + i - 1 : 1);
		consumer.bodies.length = 0;
		client_settle_last(&consumer, NULL, NULL);
	}
	assert_int_equal(rig_queue(&rig, "full")->load.messages, 0);
	client_close(&consumer);
	rig_stop(&rig);
}

TEST(large_send_with_neither_memory_nor_disk_to_wait_in_is_refused)
{
	struct answer parked[2 * SHARE_BYTES / LARGE_BYTES];
	struct answer refused;
	struct client producer;
	struct rig rig;

	start_limited(&rig);
	fill_queue(&rig, &producer, "full");
	rig.broker->options.disk_bytes = 1;
	for (size_t i = 0; i < COUNT_OF(parked); i++)
		send_bytes(&producer, "full", LARGE_BYTES, answer_of(&parked[i]));
	send_bytes(&producer, "full", LARGE_BYTES, answer_of(&refused));
	rig_run(&rig);

	assert_false(parked[COUNT_OF(parked) - 1].came);
	assert_int_equal(refused.code, STATUS_FULL);
	client_close(&producer);
	rig_stop(&rig);
}

TEST(only_large_deliveries_wait_while_output_is_over_its_share)
{
	struct client large;
	struct client small;
	struct rig rig;

	start_limited(&rig);
	client_open(&large, &rig);
	client_open(&small, &rig);
	send_bytes(&large, "large", LARGE_BYTES, NULL);
	send_bytes(&small, "small", SMALL_BYTES, NULL);
	memory_budget_add(&rig.broker->memory, MEMORY_OUTPUT, SHARE_BYTES + 1);
	client_consume(&large, "large", 1);
	client_consume(&small, "small", 1);
	rig_settle(&rig);
	assert_int_equal(large.bodies.length, 0);
	assert_int_equal(small.bodies.length, SMALL_BYTES);

	memory_budget_remove(&rig.broker->memory, MEMORY_OUTPUT, 1);
	rig_advance(&rig, 100);
	assert_int_equal(large.bodies.length, LARGE_BYTES);
	assert_int_equal(rig.broker->memory.bytes[MEMORY_OUTPUT], SHARE_BYTES);
	client_close(&large);
	client_close(&small);
	rig_stop(&rig);
}

TEST(destinations_that_clients_create_stop_at_the_limit_and_the_operator_can_create_more)
{
	struct answer answer = {0};
	struct client producer;
	struct rig rig;

	start_limited(&rig);
	client_open(&producer, &rig);
	for (unsigned i = 0; answer.code == STATUS_OK; i++) {
		char name[16];

		snprintf(name, sizeof(name), "q%u", i);
		session_declare(producer.session, (struct address){.name = slice_of(name)}, 0,
				answer_of(&answer));
		request_abandon(&answer.request);
	}

	assert_int_equal(answer.code, STATUS_FULL);
	assert_in_range(resources_total_memory_bytes(rig.broker), LIMIT_BYTES,
			LIMIT_BYTES + SHARE_BYTES + 4 * KIB);
	assert_true(rig.broker->registry->all.count <
		    LIMIT_BYTES / (sizeof(struct destination) + sizeof(struct queue)));
	rig_configure(&rig, "operators", "max_messages", "1");
	client_consume(&producer, "operators", 1);
	client_close(&producer);
	rig_stop(&rig);
}

TEST(send_to_a_list_is_refused_whole_if_memory_runs_out_amid_its_new_members)
{
	struct client producer;
	struct answer answer;
	struct rig rig;

	start_limited(&rig);
	client_open(&producer, &rig);
	memory_budget_add(&rig.broker->memory, MEMORY_OBJECTS, LIMIT_BYTES + SHARE_BYTES - 1);

	send_bytes(&producer, "a,b", 1, answer_of(&answer));

	assert_int_equal(answer.code, STATUS_FULL);
	assert_int_equal(rig_queue(&rig, "a")->load.messages, 0);
	client_close(&producer);
	rig_stop(&rig);
}

TEST(send_that_waits_in_the_store_needs_no_more_disk_to_be_admitted)
{
	struct client producer;
	struct answer answer;
	struct rig rig;

	start_limited(&rig);
	fill_queue(&rig, &producer, "full");
	memory_budget_add(&rig.broker->memory, MEMORY_PARKED, SHARE_BYTES);
	send_bytes(&producer, "full", LARGE_BYTES, answer_of(&answer));
	rig.broker->options.disk_bytes = 1;

	rig_configure(&rig, "full", "max_messages", "2");
	rig_settle(&rig);

	assert_true(answer.came);
	assert_int_equal(rig_queue(&rig, "full")->load.bytes, 1 + LARGE_BYTES);
	client_close(&producer);
	rig_stop(&rig);
}

TEST(buffers_shrink_as_connections_grow_in_number)
{
	const struct memory_budget budget = {.limit_bytes = 64 * MIB};

	assert_int_equal(memory_budget_buffer_bytes(&budget, 1, 128 * KIB), 128 * KIB);
	assert_int_equal(memory_budget_buffer_bytes(&budget, 256, 128 * KIB), 16 * KIB);
	assert_int_equal(memory_budget_buffer_bytes(&budget, 100000, 128 * KIB), 4 * KIB);
}
