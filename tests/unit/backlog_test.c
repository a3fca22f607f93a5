/* The backlog of a non-durable subscription, and the end of one whose subscriber stalls. */
#include "broker/ingress/backlog.h"
#include "broker/queue/policy.h"
#include "broker/repair/diagnosis.h"
#include "support/rig.h"
#include "support/unit.h"

enum {
	STALL_MS = 60000
};

static const struct address news = {.type = DESTINATION_TOPIC, .name = {.data = "t", .length = 1}};

struct fixture {
	struct rig rig;
	struct client producer;
	struct client subscriber;
	struct destination *topic;
	struct answer answer;
};

static void configure(struct fixture *fixture, const char *attribute, const char *value)
{
	struct buffer properties = {0};
	struct status status;

	properties_add(&properties, slice_of(attribute), value_string(slice_of(value)));
	fixture->topic = policies_configure(
		fixture->rig.broker, (struct queue_ref){.type = news.type, .name = news.name},
		(struct attribute_change){.properties = buffer_slice(&properties)}, &status);
	assert_non_null(fixture->topic);
	buffer_free(&properties);
}

static void subscribe(struct client *client, struct rig *rig, uint32_t prefetch)
{
	struct consumer_spec spec = {.address = news,
				     .ack_mode = ACK_INDIVIDUAL,
				     .prefetch = prefetch,
				     .redelivery_delay_ms = NO_LIMIT,
				     .context = client};

	client_open(client, rig);
	assert_non_null(session_subscribe(client->session, &spec, NULL));
}

/* Whether the send was confirmed at once. If not, `fixture->answer` gets its answer later. */
static bool publish_with(struct fixture *fixture, const char *body, struct headers headers)
{
	struct status status;
	struct message *message =
		message_create(&headers, slice_of(body), fixture->rig.now_ms, &status);

	session_send(fixture->producer.session,
		     &(struct send_spec){.address = news, .message = message},
		     answer_of(&fixture->answer));
	message_release(message);
	rig_settle(&fixture->rig);
	return fixture->answer.came && fixture->answer.code == STATUS_OK;
}

static bool publish(struct fixture *fixture, const char *body)
{
	return publish_with(fixture, body, (struct headers){0});
}

static void start(struct fixture *fixture, uint32_t prefetch)
{
	rig_start(&fixture->rig);
	configure(fixture, "non_durable_max_messages", "2");
	client_open(&fixture->producer, &fixture->rig);
	subscribe(&fixture->subscriber, &fixture->rig, prefetch);
}

/* Leaves one message with the subscriber, and two in its backlog. */
static void start_at_the_limit(struct fixture *fixture)
{
	start(fixture, 1);
	assert_true(publish(fixture, "a") && publish(fixture, "b") && publish(fixture, "c"));
}

static void stop(struct fixture *fixture)
{
	client_close(&fixture->producer);
	client_close(&fixture->subscriber);
	rig_stop(&fixture->rig);
}

static void pass_time(struct fixture *fixture, int64_t ms)
{
	for (; ms > 0; ms -= BACKLOG_CHECK_MS)
		rig_advance(&fixture->rig, BACKLOG_CHECK_MS);
}

static void acknowledge(struct fixture *fixture, struct client *client)
{
	client_settle_last(client, NULL, NULL);
	rig_settle(&fixture->rig);
}

TEST(stalled_subscriber_holds_up_its_topic_until_it_is_closed)
{
	struct fixture fixture;

	start_at_the_limit(&fixture);
	assert_false(publish(&fixture, "d"));
	assert_string_equal(diagnose_destination(fixture.topic).main.excess.attribute,
			    "non_durable_max_messages");

	pass_time(&fixture, STALL_MS - BACKLOG_CHECK_MS);
	assert_false(fixture.answer.came || fixture.subscriber.cancelled);
	pass_time(&fixture, BACKLOG_CHECK_MS);

	assert_int_equal(fixture.subscriber.cancelled, STATUS_WRONG_STATE);
	assert_true(fixture.answer.came && fixture.answer.code == STATUS_OK);
	assert_int_equal(fixture.rig.broker->queues->discards.counts[DISCARD_ABANDONED], 3);
	stop(&fixture);
}

TEST(stalled_subscriber_stays_while_it_holds_up_nobody)
{
	struct fixture fixture;

	start_at_the_limit(&fixture);
	pass_time(&fixture, 2 * (int64_t)STALL_MS);
	assert_int_equal(fixture.subscriber.cancelled, STATUS_OK);

	assert_false(publish(&fixture, "d"));
	pass_time(&fixture, BACKLOG_CHECK_MS);

	assert_int_equal(fixture.subscriber.cancelled, STATUS_WRONG_STATE);
	stop(&fixture);
}

TEST(slow_subscriber_sets_the_pace_and_loses_nothing)
{
	struct fixture fixture;

	start_at_the_limit(&fixture);
	for (char body[] = "d"; *body <= 'f'; ++*body) {
		assert_false(publish(&fixture, body));
		pass_time(&fixture, STALL_MS - BACKLOG_CHECK_MS);
		acknowledge(&fixture, &fixture.subscriber);
		assert_true(fixture.answer.came);
	}
	acknowledge(&fixture, &fixture.subscriber);
	acknowledge(&fixture, &fixture.subscriber);

	assert_slice(buffer_slice(&fixture.subscriber.bodies), "abcdef");
	stop(&fixture);
}

TEST(subscriber_is_not_closed_for_a_pause)
{
	struct pause_command pause = {.scope = PAUSE_CONSUMERS, .by = SLICE("test")};
	struct fixture fixture;
	struct status status;

	start_at_the_limit(&fixture);
	assert_true(pause_destination(fixture.topic, &pause, &status));
	assert_false(publish(&fixture, "d"));
	pass_time(&fixture, 2 * (int64_t)STALL_MS);

	struct diagnosis diagnosis = diagnose_destination(fixture.topic);

	assert_int_equal(diagnosis.main.cause, CAUSE_FULL);
	assert_int_equal(diagnosis.also.cause, CAUSE_PAUSED);
	pause.resume = true;
	assert_true(pause_destination(fixture.topic, &pause, &status));
	pass_time(&fixture, STALL_MS - BACKLOG_CHECK_MS);
	assert_int_equal(fixture.subscriber.cancelled, STATUS_OK);
	stop(&fixture);
}

TEST(messages_that_the_subscriber_holds_or_that_are_delayed_block_no_send)
{
	struct headers later = {.deliver_at_ms = RIG_START_MS + STALL_MS};
	struct fixture fixture;

	start(&fixture, 5);
	for (int i = 0; i < 5; i++)
		assert_true(publish(&fixture, "a"));
	for (int i = 0; i < 5; i++)
		assert_true(publish_with(&fixture, "b", later));
	stop(&fixture);
}

TEST(message_larger_than_the_backlog_limit_is_admitted_and_blocks_the_next)
{
	struct fixture fixture;

	start(&fixture, 0);
	configure(&fixture, "non_durable_max_bytes", "3");

	assert_true(publish(&fixture, "large"));
	assert_false(publish(&fixture, "a"));
	stop(&fixture);
}

TEST(producer_that_cannot_be_slowed_passes_the_backlog_limit_and_is_not_refused)
{
	struct fixture fixture;

	start_at_the_limit(&fixture);
	fixture.rig.broker->options.parked_bytes = 1;
	client_consume(&fixture.producer, "replies", 1);

	assert_true(publish(&fixture, "d") && publish(&fixture, "e"));

	pass_time(&fixture, STALL_MS);
	assert_true(publish(&fixture, "f"));
	pass_time(&fixture, BACKLOG_CHECK_MS);
	assert_int_equal(fixture.subscriber.cancelled, STATUS_WRONG_STATE);
	stop(&fixture);
}

/* Sends as a protocol does, within one turn of the loop. False if flow control holds the send. */
static bool offer(struct fixture *fixture, size_t bytes, struct answer *answer)
{
	if (!session_may_send(fixture->producer.session))
		return false;

	char *body = memory_zeroed(bytes, 1);
	struct status status;
	struct message *message =
		message_create(&(struct headers){0}, (struct slice){.data = body, .length = bytes},
			       fixture->rig.now_ms, &status);

	session_send(fixture->producer.session,
		     &(struct send_spec){.address = news, .message = message}, answer_of(answer));
	message_release(message);
	free(body);
	return true;
}

static void assert_held_until_admitted(struct fixture *fixture, const struct answer *parked)
{
	assert_false(offer(fixture, 1, &fixture->answer));
	rig_settle(&fixture->rig);

	assert_true(parked->came && parked->code == STATUS_OK);
	assert_true(fixture->producer.resumed);
	assert_true(session_may_send(fixture->producer.session));
}

TEST(producer_that_consumes_does_not_outrun_the_line_that_passes_the_backlog_limit)
{
	struct fixture fixture;
	struct answer parked = {0};

	start_at_the_limit(&fixture);
	fixture.rig.broker->options.parked_bytes = KIB;
	client_consume(&fixture.producer, "replies", 1);

	assert_true(offer(&fixture, 2 * KIB, &parked));
	assert_held_until_admitted(&fixture, &parked);
	stop(&fixture);
}

TEST(producer_that_consumes_passes_the_backlog_limit_early_when_memory_is_short)
{
	struct fixture fixture;
	struct answer parked = {0};

	start_at_the_limit(&fixture);

	struct memory_budget *budget = &fixture.rig.broker->memory;
	size_t others_bytes = 2 * memory_budget_share_bytes(budget);

	fixture.rig.broker->options.parked_bytes = GIB;
	client_consume(&fixture.producer, "replies", 1);
	assert_true(offer(&fixture, 2 * (size_t)LARGE_MESSAGE_BYTES, &parked));
	rig_settle(&fixture.rig);
	assert_false(parked.came);

	memory_budget_add(budget, MEMORY_PARKED, others_bytes);
	assert_held_until_admitted(&fixture, &parked);
	memory_budget_remove(budget, MEMORY_PARKED, others_bytes);
	stop(&fixture);
}

TEST(stalled_subscriber_with_a_full_prefetch_holds_up_nobody_on_a_topic_that_evicts)
{
	struct fixture fixture;
	struct client healthy;

	start(&fixture, 3);
	configure(&fixture, "max_messages", "2");
	configure(&fixture, "limit_behavior", "remove_oldest");
	subscribe(&healthy, &fixture.rig, 1);

	for (char body[] = "a"; *body <= 'h'; ++*body) {
		assert_true(publish(&fixture, body));
		acknowledge(&fixture, &healthy);
	}
	acknowledge(&fixture, &fixture.subscriber);
	acknowledge(&fixture, &fixture.subscriber);

	assert_slice(buffer_slice(&healthy.bodies), "abcdefgh");
	assert_slice(buffer_slice(&fixture.subscriber.bodies), "abcgh");
	client_close(&healthy);
	stop(&fixture);
}

TEST(expired_message_of_a_non_durable_subscription_is_kept_only_on_request)
{
	struct headers brief = {.persistent = true, .expires_ms = RIG_START_MS + 10};
	struct fixture fixture;

	start(&fixture, 0);
	assert_true(publish_with(&fixture, "a", brief));
	rig_advance(&fixture.rig, 10);
	configure(&fixture, "dead_letter_non_persistent", "true");
	brief.expires_ms += 10;
	assert_true(publish_with(&fixture, "b", brief));
	rig_advance(&fixture.rig, 10);

	assert_int_equal(fixture.rig.broker->queues->discards.counts[DISCARD_EXPIRED], 1);
	assert_int_equal(rig_queue(&fixture.rig, "DLQ")->load.messages, 1);
	stop(&fixture);
}
