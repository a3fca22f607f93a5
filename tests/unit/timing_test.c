/* The rules that depend on time, to the millisecond. */
#include "broker/repair/diagnosis.h"
#include "format/timestamp.h"
#include "support/rig.h"
#include "support/unit.h"

static void assert_delivered_after(struct rig *rig, const struct client *client, int64_t ms)
{
	size_t before = client->bodies.length;

	rig_advance(rig, ms - 1);
	assert_int_equal(client->bodies.length, before);
	rig_advance(rig, 1);
	assert_int_equal(client->bodies.length, before + 1);
}

TEST(redelivery_delay_grows_by_its_multiplier_up_to_its_maximum)
{
	static const int64_t delays_ms[] = {100, 250, 625, 1000, 1000, 1000};
	struct client client;
	struct rig rig;

	rig_start(&rig);
	rig_configure(&rig, "q", "redelivery_delay_ms", "100");
	rig_configure(&rig, "q", "redelivery_multiplier", "2.5");
	rig_configure(&rig, "q", "redelivery_max_delay_ms", "1000");
	client_open(&client, &rig);
	client_consume(&client, "q", 1);
	client_send(&client, "q", "a", (struct headers){.persistent = true}, NULL);
	rig_settle(&rig);

	for (size_t i = 0; i < COUNT_OF(delays_ms); i++) {
		client_settle_last(&client, "no", NULL);
		assert_delivered_after(&rig, &client, delays_ms[i]);
	}
	client_settle_last(&client, "no", NULL);

	assert_int_equal(rig_queue(&rig, "DLQ")->load.messages, 1);
	client_close(&client);
	rig_stop(&rig);
}

TEST(scheduled_message_comes_due_on_time_after_a_crash)
{
	struct headers headers = {.persistent = true, .deliver_at_ms = RIG_START_MS + 5000};
	struct client client;
	struct rig rig;

	rig_start(&rig);
	client_open(&client, &rig);
	client_send(&client, "q", "a", headers, NULL);
	client_close(&client);
	rig_advance(&rig, 1000);

	rig_crash(&rig);

	client_open(&client, &rig);
	client_consume(&client, "q", 1);
	assert_delivered_after(&rig, &client, 4000);
	client_close(&client);
	rig_stop(&rig);
}

TEST(message_that_expires_in_flight_can_be_acknowledged_but_is_not_redelivered)
{
	struct headers headers = {.persistent = true, .expires_ms = RIG_START_MS + 10};
	struct client clients[2];
	struct rig rig;

	rig_start(&rig);
	for (size_t i = 0; i < COUNT_OF(clients); i++) {
		client_open(&clients[i], &rig);
		client_consume(&clients[i], "q", 1);
		client_send(&clients[i], "q", "a", headers, NULL);
	}
	rig_settle(&rig);
	rig_advance(&rig, 10);

	client_settle_last(&clients[0], NULL, NULL);
	client_settle_last(&clients[1], "no", NULL);
	rig_settle(&rig);

	assert_int_equal(rig_queue(&rig, "q")->load.messages, 0);
	assert_int_equal(rig_queue(&rig, "DLQ")->load.messages, 1);
	for (size_t i = 0; i < COUNT_OF(clients); i++) {
		assert_slice(buffer_slice(&clients[i].bodies), "a");
		client_close(&clients[i]);
	}
	rig_stop(&rig);
}

TEST(idle_destination_is_dropped_no_sooner_than_its_time)
{
	struct rig rig;

	rig_start(&rig);
	rig_queue(&rig, "q");

	rig_advance(&rig, DAY_MS - 1);
	assert_int_equal(rig.broker->registry->all.count, 1);
	rig_advance(&rig, DAY_MS / 2);
	rig_crash(&rig);
	assert_int_equal(rig.broker->registry->all.count, 0);
	rig_stop(&rig);
}

static void set_wall_clock_by(struct rig *rig, int64_t ms)
{
	rig->wall_offset_ms += ms;
	rig_advance(rig, 0);
}

/* Starts the rig, and leaves `client` with an unsettled delivery of "a". */
static void start_with_a_delivery(struct rig *rig, struct client *client, struct headers headers)
{
	client_open(client, rig);
	client_consume(client, "q", 10);
	client_send(client, "q", "a", headers, NULL);
	rig_settle(rig);
}

TEST(redelivery_delay_keeps_its_length_when_the_wall_clock_jumps)
{
	static const int64_t jumps_ms[] = {600000, -900000};
	struct client client;
	struct rig rig;

	rig_start(&rig);
	rig_configure(&rig, "q", "redelivery_delay_ms", "100");
	start_with_a_delivery(&rig, &client, (struct headers){.persistent = true});

	for (size_t i = 0; i < COUNT_OF(jumps_ms); i++) {
		client_settle_last(&client, "no", NULL);
		set_wall_clock_by(&rig, jumps_ms[i]);
		assert_delivered_after(&rig, &client, 100);
	}
	client_close(&client);
	rig_stop(&rig);
}

TEST(delivery_time_follows_the_wall_clock_when_it_jumps)
{
	struct headers headers = {.deliver_at_ms = RIG_START_MS + 5000};
	struct client client;
	struct rig rig;

	rig_start(&rig);
	client_open(&client, &rig);
	client_consume(&client, "q", 1);
	client_send(&client, "q", "a", headers, NULL);

	set_wall_clock_by(&rig, -10000);
	rig_advance(&rig, 5000);
	set_wall_clock_by(&rig, 9000);

	assert_delivered_after(&rig, &client, 1000);
	client_close(&client);
	rig_stop(&rig);
}

TEST(ack_timeout_closes_a_consumer_on_time_whatever_the_wall_clock_does)
{
	struct client client;
	struct rig rig;

	rig_start(&rig);
	rig_configure(&rig, "q", "ack_timeout_ms", "1000");
	rig_configure(&rig, "q", "max_redeliveries", "0");
	start_with_a_delivery(&rig, &client, (struct headers){.persistent = true});

	set_wall_clock_by(&rig, 600000);
	rig_advance(&rig, 999);
	assert_int_equal(client.cancelled, STATUS_OK);
	rig_advance(&rig, 1);
	assert_int_not_equal(client.cancelled, STATUS_OK);
	assert_int_equal(rig_queue(&rig, "DLQ")->load.messages, 1);
	client_close(&client);
	rig_stop(&rig);
}

TEST(ordered_message_is_not_passed_by_one_that_comes_due_during_its_delay)
{
	struct headers due = {.priority = 9, .deliver_at_ms = RIG_START_MS + 50};
	struct client client;
	struct rig rig;

	rig_start(&rig);
	rig_configure(&rig, "q", "ordered", "true");
	rig_configure(&rig, "q", "redelivery_delay_ms", "100");
	start_with_a_delivery(&rig, &client, (struct headers){.persistent = true});
	client_send(&client, "q", "b", due, NULL);

	client_settle_last(&client, "no", NULL);

	assert_delivered_after(&rig, &client, 100);
	client_settle_last(&client, NULL, NULL);
	rig_settle(&rig);
	assert_slice(buffer_slice(&client.bodies), "aab");
	client_close(&client);
	rig_stop(&rig);
}

TEST(ordered_message_that_expires_is_dead_lettered_and_the_next_one_follows)
{
	struct client client;
	struct rig rig;

	rig_start(&rig);
	rig_configure(&rig, "q", "ordered", "true");
	rig_configure(&rig, "q", "redelivery_delay_ms", "100");
	rig_configure(&rig, "q", "dead_letter_non_persistent", "true");
	start_with_a_delivery(&rig, &client, (struct headers){.expires_ms = RIG_START_MS + 40});
	client_send(&client, "q", "b", (struct headers){0}, NULL);

	client_settle_last(&client, "no", NULL);

	assert_delivered_after(&rig, &client, 40);
	assert_slice(buffer_slice(&client.bodies), "ab");
	assert_int_equal(rig_queue(&rig, "DLQ")->load.messages, 1);
	client_close(&client);
	rig_stop(&rig);
}

TEST(consumer_that_works_through_a_long_prefetch_is_slow_and_not_stuck)
{
	struct client client;
	struct rig rig;

	rig_start(&rig);
	rig.broker->options.attention_after_ms = 30000;
	client_open(&client, &rig);
	for (int i = 0; i < 3; i++)
		client_send(&client, "q", "m", (struct headers){0}, NULL);
	client_consume(&client, "q", 10);
	rig_settle(&rig);

	struct queue *queue = rig_queue(&rig, "q");

	rig_advance(&rig, 29999);
	assert_false(diagnose_queue(queue).main.needs_attention);
	/* A consumer that leaves its oldest message unsettled is making no progress. */
	client_settle_last(&client, NULL, NULL);
	rig_advance(&rig, 1);
	assert_true(diagnose_queue(queue).main.needs_attention);
	client.last_id = entry_index_next(&queue->index, INDEX_PRESENT, 0)->id;
	client_settle_last(&client, NULL, NULL);
	assert_int_equal(diagnose_queue(queue).main.cause, CAUSE_MOVING);
	client_close(&client);
	rig_stop(&rig);
}

TEST(consumer_without_prefetch_that_stops_asking_is_named)
{
	struct client client;
	struct rig rig;

	rig_start(&rig);
	rig.broker->options.attention_after_ms = 30000;
	client_open(&client, &rig);
	client_send(&client, "q", "m", (struct headers){0}, NULL);
	client_consume(&client, "q", 0);
	rig_advance(&rig, 30000);
	assert_int_equal(diagnose_queue(rig_queue(&rig, "q")).main.cause, CAUSE_NOT_ASKING);
	client_close(&client);
	rig_stop(&rig);
}
