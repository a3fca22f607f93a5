/* What dispatch reads and examines for each delivery, with many queues, consumers and messages. */
#include <stdio.h>

#include "broker/session/consumer.h"
#include "support/rig.h"
#include "support/unit.h"

/* A rig that counts what the broker asks its store for. */
struct counting_rig {
	struct rig rig;
	void (*pass_read)(struct store_port *port, struct store_read *read);
	size_t reads;
	size_t messages_read;
};

static void count_read(struct store_port *port, struct store_read *read)
{
	struct counting_rig *counting = CONTAINER_OF(port, struct counting_rig, rig.port);

	counting->reads++;
	counting->messages_read += read->wanted_count;
	counting->pass_read(port, read);
}

static struct rig *start_counting(struct counting_rig *counting)
{
	*counting = (struct counting_rig){0};
	rig_start(&counting->rig);
	counting->pass_read = counting->rig.port.read;
	counting->rig.port.read = count_read;
	return &counting->rig;
}

/* Sends one-byte messages. The rig's cache is so small that nearly all must be read back. */
static void fill(struct rig *rig, const char *name, size_t count, struct headers headers)
{
	struct client producer;

	client_open(&producer, rig);
	for (size_t i = 0; i < count; i++)
		client_send(&producer, name, "m", headers, NULL);
	rig_settle(rig);
	client_close(&producer);
}

static struct consumer *subscribe(struct client *client, struct consumer_spec spec)
{
	spec.address = (struct address){.type = DESTINATION_QUEUE, .name = SLICE("q")};
	spec.ack_mode = ACK_INDIVIDUAL;
	spec.prefetch = MAX(spec.prefetch, 1);
	spec.redelivery_delay_ms = -1;
	spec.context = client;

	struct consumer *consumer = session_subscribe(client->session, &spec, NULL);

	assert_non_null(consumer);
	return consumer;
}

static struct queue_cursor *cursor_of(const struct consumer *consumer)
{
	return list_first(&consumer->cursors, struct queue_cursor, in_consumer);
}

TEST(dispatch_reads_the_backlogs_of_many_queues_about_once)
{
	enum {
		QUEUES = 20,
		DEPTH = 60
	};
	struct counting_rig counting;
	struct rig *rig = start_counting(&counting);
	struct client workers[QUEUES];
	char names[QUEUES][8];

	for (unsigned i = 0; i < QUEUES; i++) {
		snprintf(names[i], sizeof(names[i]), "q%u", i);
		fill(rig, names[i], DEPTH, (struct headers){.persistent = true});
	}
	rig->broker->cache.max_bytes = 96 * KIB;
	for (size_t i = 0; i < QUEUES; i++) {
		client_open(&workers[i], rig);
		client_consume(&workers[i], names[i], 1);
	}
	for (size_t round = 0; round < DEPTH; round++) {
		rig_settle(rig);
		assert_true(rig->broker->cache.bytes <= rig->broker->cache.max_bytes);
		for (size_t i = 0; i < QUEUES; i++) {
			assert_int_equal(workers[i].bodies.length, round + 1);
			client_settle_last(&workers[i], NULL, NULL);
		}
	}

	assert_in_range(counting.messages_read, QUEUES * DEPTH / 2, QUEUES * DEPTH * 5 / 4);
	for (size_t i = 0; i < QUEUES; i++)
		client_close(&workers[i]);
	rig_stop(rig);
}

TEST(dispatch_reads_a_lone_backlog_in_full_batches_that_new_messages_do_not_evict)
{
	struct counting_rig counting;
	struct rig *rig = start_counting(&counting);
	struct client worker;

	rig->broker->cache.max_bytes = 0;
	fill(rig, "q", 600, (struct headers){.persistent = true});
	rig->broker->cache.max_bytes = 300 * KIB;
	client_open(&worker, rig);
	client_consume(&worker, "q", 1);
	rig_settle(rig);

	fill(rig, "other", 2000, (struct headers){.persistent = true});
	for (size_t i = 1; i < 512; i++) {
		client_settle_last(&worker, NULL, NULL);
		rig_run(rig);
	}

	assert_int_equal(worker.bodies.length, 512);
	assert_int_equal(counting.reads, 2);
	client_close(&worker);
	rig_settle(rig);
	assert_int_equal(rig->broker->cache.share_count, 0);
	assert_int_equal(rig->broker->cache.read_ahead_bytes, 0);
	rig_stop(rig);
}

/* Stands in for a consumer's `room`, to count how often dispatch turns to the consumer. */
static size_t turns_given;

static size_t count_turn(const struct recipient *recipient)
{
	turns_given++;
	return consumer_has_room(CONTAINER_OF(recipient, struct consumer, recipient));
}

TEST(dispatch_turns_to_few_of_many_idle_consumers_for_a_message)
{
	struct client crowd;
	struct client preferred;
	struct rig rig;

	rig_start(&rig);
	client_open(&crowd, &rig);
	client_open(&preferred, &rig);
	for (size_t i = 0; i < 200; i++)
		subscribe(&crowd, (struct consumer_spec){0})->recipient.room = count_turn;
	subscribe(&preferred, (struct consumer_spec){.priority = 1});
	turns_given = 0;

	fill(&rig, "q", 1, (struct headers){.persistent = true});
	assert_int_equal(preferred.bodies.length, 1);
	assert_int_equal(turns_given, 0);

	fill(&rig, "q", 1, (struct headers){.persistent = true});
	assert_int_equal(crowd.bodies.length, 1);
	assert_in_range(turns_given, 1, 4);

	/* An entry that returns is announced only to the cursors that have skipped something. */
	assert_true(list_empty(&rig_queue(&rig, "q")->dispatch.skipping));
	client_close(&preferred);
	rig_settle(&rig);
	assert_int_equal(crowd.bodies.length, 2);
	client_close(&crowd);
	rig_stop(&rig);
}

TEST(dispatch_does_not_rescan_a_groups_backlog_for_each_retry)
{
	enum {
		DEPTH = 1000
	};
	struct buffer properties = {0};
	struct client owner;
	struct client idle;
	struct rig rig;

	rig_start(&rig);
	rig_configure(&rig, "q", "redelivery_delay_ms", "100");
	rig_configure(&rig, "q", "max_redeliveries", "100");
	properties_add(&properties, SLICE("JMSXGroupID"), value_string(SLICE("hot")));
	fill(&rig, "q", DEPTH, (struct headers){.properties = buffer_slice(&properties)});
	client_open(&owner, &rig);
	client_open(&idle, &rig);

	struct consumer *retrier = subscribe(&owner, (struct consumer_spec){0});

	rig_settle(&rig);

	struct consumer *bystander = subscribe(&idle, (struct consumer_spec){0});

	client_settle_last(&owner, "no", NULL);
	rig_settle(&rig);
	bystander->recipient.room = count_turn;
	turns_given = 0;
	rig_advance(&rig, 100);

	assert_int_equal(owner.bodies.length, 2);
	assert_in_range(turns_given, 1, 10);
	assert_int_equal(cursor_of(bystander)->positions[0], DEPTH + 1);

	/* The owner passes the blocked backlog in one step, once it has seen what is there. */
	retrier->recipient.room = count_turn;
	turns_given = 0;
	for (size_t retry = 0; retry < 3; retry++) {
		client_settle_last(&owner, "no", NULL);
		rig_settle(&rig);
		rig_advance(&rig, 100);
	}
	assert_int_equal(owner.bodies.length, 5);
	assert_in_range(turns_given, 1, 50);

	/* The bystander still gets the group, from its first message, once the owner has left. */
	client_close(&owner);
	rig_advance(&rig, 1000);
	assert_int_equal(idle.last_id,
			 entry_index_next(&rig_queue(&rig, "q")->index, INDEX_PRESENT, 0)->id);
	client_close(&idle);
	buffer_free(&properties);
	rig_stop(&rig);
}

static void send_reply(struct client *client, unsigned number, struct headers headers)
{
	char id[16];

	snprintf(id, sizeof(id), "r%u", number);
	headers.correlation_id = headers.message_id = slice_of(id);
	client_send(client, "q", id, headers, NULL);
}

/* Takes, with a consumer of its own, every reply that has the number. Returns how many it got. */
static size_t take_replies(struct rig *rig, const char *header, unsigned number)
{
	struct client client;
	char selector[64];
	char id[16];
	size_t count = 0;

	snprintf(id, sizeof(id), "r%u", number);
	snprintf(selector, sizeof(selector), "%s = '%s'", header, id);
	client_open(&client, rig);
	subscribe(&client, (struct consumer_spec){.selector = slice_of(selector)});
	for (rig_settle(rig); client.bodies.length; rig_settle(rig)) {
		assert_slice(buffer_slice(&client.bodies), id);
		buffer_free(&client.bodies);
		client_settle_last(&client, NULL, NULL);
		count++;
	}
	client_close(&client);
	return count;
}

TEST(dispatch_finds_a_reply_by_its_id_without_rereading_the_queue)
{
	static const char *const headers[] = {"JMSCorrelationID", "JMSMessageID"};
	struct counting_rig counting;
	struct rig *rig = start_counting(&counting);
	const size_t *entry_bytes = &rig->broker->memory.bytes[MEMORY_ENTRIES];
	struct client producer;

	client_open(&producer, rig);
	for (unsigned number = 0; number < 2500; number++)
		send_reply(&producer, number, (struct headers){0});
	rig_settle(rig);
	for (unsigned i = 0; i < COUNT_OF(headers); i++) {
		assert_int_equal(take_replies(rig, headers[i], 9999), 0);
		counting.messages_read = 0;
		for (unsigned number = 7 + i; number < 2500; number += 250)
			assert_int_equal(take_replies(rig, headers[i], number), 1);
		assert_in_range(counting.messages_read, 1, 10);
	}

	struct id_index *const *indexes = rig_queue(rig, "q")->dispatch.id_indexes;
	size_t index_bytes = indexes[0]->counted_bytes + indexes[1]->counted_bytes;

	assert_in_range(index_bytes, 2 * 2500 * 8, 2 * 2500 * 10);
	rig_advance(rig, ID_INDEX_IDLE_MS - 1);

	size_t bytes_before = *entry_bytes;

	rig_advance(rig, 1);
	assert_null(indexes[0]);
	assert_null(indexes[1]);
	assert_true(*entry_bytes + index_bytes <= bytes_before);
	client_close(&producer);
	rig_stop(rig);
}

TEST(dispatch_finds_an_indexed_reply_that_was_scheduled_in_flight_or_edited)
{
	struct client producer;
	struct client holder;
	struct status status;
	struct rig rig;

	rig_start(&rig);
	client_open(&producer, &rig);
	client_open(&holder, &rig);
	send_reply(&producer, 1, (struct headers){0});
	send_reply(&producer, 2, (struct headers){.deliver_at_ms = RIG_START_MS + 10});
	client_consume(&holder, "q", 1);
	fill(&rig, "q", 100, (struct headers){.correlation_id = SLICE("stale")});

	struct queue *queue = rig_queue(&rig, "q");

	assert_int_equal(take_replies(&rig, "JMSCorrelationID", 1), 0);
	assert_non_null(queue->dispatch.id_indexes[ID_HEADER_CORRELATION]);
	client_close(&holder);
	rig_advance(&rig, 10);
	assert_int_equal(take_replies(&rig, "JMSCorrelationID", 1), 1);
	assert_int_equal(take_replies(&rig, "JMSCorrelationID", 2), 1);

	struct message *edited = message_create(&(struct headers){.correlation_id = SLICE("r3")},
						SLICE("r3"), rig.now_ms, &status);

	queue_replace_message(queue, entry_index_at(&queue->index, 80), edited);
	message_release(edited);
	assert_int_equal(take_replies(&rig, "JMSCorrelationID", 3), 1);
	client_close(&producer);
	rig_stop(&rig);
}

TEST(dispatch_keeps_the_id_index_complete_and_small_as_replies_come_and_go)
{
	enum {
		ROUNDS = 12,
		BURST = 400,
		KEPT = 20
	};
	struct client producer;
	struct rig rig;

	rig_start(&rig);
	client_open(&producer, &rig);
	for (unsigned round = 0; round < ROUNDS; round++) {
		for (unsigned i = 0; i < BURST; i++)
			send_reply(&producer, i % (BURST / KEPT) ? 999 : round,
				   (struct headers){.priority = (uint8_t)(i % 3)});
		assert_int_equal(take_replies(&rig, "JMSCorrelationID", 1000), 0);
		assert_int_equal(take_replies(&rig, "JMSCorrelationID", 999), BURST - KEPT);
	}

	assert_in_range(
		rig_queue(&rig, "q")->dispatch.id_indexes[ID_HEADER_CORRELATION]->record_count,
		ROUNDS * KEPT, ROUNDS * BURST / 2);
	for (unsigned round = 0; round < ROUNDS; round++)
		assert_int_equal(take_replies(&rig, "JMSCorrelationID", round), KEPT);
	client_close(&producer);
	rig_stop(&rig);
}

TEST(message_behind_a_deep_backlog_leaves_the_cache_unless_it_goes_first)
{
	struct rig rig;

	rig_start(&rig);
	fill(&rig, "q", 100, (struct headers){.persistent = true});

	const struct entry_index *index = &rig_queue(&rig, "q")->index;

	fill(&rig, "q", 1, (struct headers){.persistent = true, .priority = 9});
	fill(&rig, "q", 100, (struct headers){.persistent = true});

	assert_non_null(
		cache_get(&rig.broker->cache, entry_index_at(index, 101)->message_id, NEED_BODY));
	assert_null(
		cache_get(&rig.broker->cache, entry_index_at(index, 201)->message_id, NEED_BODY));
	rig_stop(&rig);
}

TEST(consumers_are_not_asked_one_by_one_while_all_wait_for_the_same_read)
{
	struct client workers[20];
	struct rig rig;

	rig_start(&rig);
	rig.broker->cache.max_bytes = 0;
	fill(&rig, "q", 100, (struct headers){.persistent = true});
	for (size_t i = 0; i < COUNT_OF(workers); i++) {
		client_open(&workers[i], &rig);
		subscribe(&workers[i], (struct consumer_spec){0})->recipient.room = count_turn;
	}
	turns_given = 0;

	broker_run(rig.broker);

	assert_in_range(turns_given, 1, 3);
	rig_settle(&rig);
	for (size_t i = 0; i < COUNT_OF(workers); i++)
		client_close(&workers[i]);
	rig_stop(&rig);
}
