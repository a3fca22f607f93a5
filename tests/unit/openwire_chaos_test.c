/*
 * Sends well-formed OpenWire commands in random order from several connections, with disconnects
 * and crashes in between.
 */
#include "broker/session/branch.h"
#include "broker/session/delete_checks.h"
#include "proto/openwire/codec/codec.h"
#include "proto/openwire/openwire.h"
#include "support/rig.h"
#include "support/unit.h"

enum {
	PEERS = 3
};

struct peer {
	struct transport transport;
	void *state;
	struct ow_encoder encoder;
	struct buffer unread;
	int32_t command_id;
	bool closed;
};

struct chaos {
	struct rig rig;
	struct protocol_options options;
	struct peer peers[PEERS];
	uint64_t seed;
	uint64_t most_held;
};

static bool discard(struct transport *transport, struct slice bytes)
{
	(void)transport;
	(void)bytes;
	return true;
}

static bool discard_part(struct transport *transport, struct message *message, struct slice part)
{
	(void)message;
	return discard(transport, part);
}

static void stay_awake(struct transport *transport)
{
	(void)transport;
}

static void let_in(struct transport *transport, struct slice name, struct slice password)
{
	struct principal *principal = principal_create(SLICE("user"), ROLE_APP);

	(void)name;
	(void)password;
	openwire_protocol.logged_in(CONTAINER_OF(transport, struct peer, transport)->state,
				    principal, NULL);
	principal_release(principal);
}

static void note_close(struct transport *transport)
{
	CONTAINER_OF(transport, struct peer, transport)->closed = true;
}

static int64_t roll(struct chaos *chaos, uint64_t sides)
{
	return (int64_t)dice_roll(&chaos->seed, sides);
}

static void say(struct peer *peer, struct ow_object *command)
{
	command->command_id = ++peer->command_id;
	command->response_required = peer->command_id % 3 == 0;

	struct ow_encoded encoded = ow_encode(&peer->encoder, command);

	buffer_add(&peer->unread, encoded.head);
	buffer_add(&peer->unread, encoded.after_bulk);
	buffer_drop_front(
		&peer->unread,
		openwire_protocol.receive(peer->state, buffer_slice(&peer->unread)).used_bytes);
}

static void disconnect(struct peer *peer)
{
	if (peer->state)
		openwire_protocol.closed(peer->state);
	ow_encoder_free(&peer->encoder);
	buffer_free(&peer->unread);
	*peer = (struct peer){0};
}

/*
 * The peer always says that it is reconnecting, so the broker tolerates commands for objects that
 * it never opened.
 */
static void connect_peer(struct chaos *chaos, struct peer *peer)
{
	struct ow_connection_id id = {{.type = OW_CONNECTION_ID}, {&"abcd"[roll(chaos, 4)], 1}};

	disconnect(peer);
	peer->transport = (struct transport){.peer = "peer",
					     .write = discard,
					     .write_part = discard_part,
					     .wake = stay_awake,
					     .log_in = let_in,
					     .close = note_close};
	peer->state = openwire_protocol.open(&peer->transport, &chaos->options);
	say(peer,
	    &(struct ow_wire_format_info){
		    {.type = OW_WIRE_FORMAT_INFO}, SLICE("ActiveMQ"), OW_VERSION, {0}}
		     .base);
	peer->encoder.format.version = OW_VERSION;
	say(peer, &(struct ow_connection_info){{.type = OW_CONNECTION_INFO},
					       &id,
					       id.value,
					       .fault_tolerant = true,
					       .reconnects = true}
			   .base);
}

/* The randomly chosen ids that one command may refer to. */
struct names {
	struct ow_destination destination;
	struct ow_consumer_id consumer;
	struct ow_session_id session;
	struct ow_local_id local;
	struct ow_xa_id xa;
	const struct ow_object *transaction;
	const struct ow_object *transaction_or_none;
};

static void choose_names(struct chaos *chaos, struct names *names)
{
	static const char *const spellings[] = {"a", "a", "a", "b", "a,b", "*", "DLQ"};
	uint8_t type = (uint8_t)(OW_QUEUE + (roll(chaos, 3) ? 0 : roll(chaos, 4)));

	*names = (struct names){
		.destination = {{.type = type},
				slice_of(spellings[roll(chaos, COUNT_OF(spellings))])},
		.consumer = {{.type = OW_CONSUMER_ID}, SLICE("c"), 1, roll(chaos, 2)},
		.session = {{.type = OW_SESSION_ID}, SLICE("c"), 1},
		.local = {{.type = OW_LOCAL_TRANSACTION_ID}, .value = 1},
		.xa = {{.type = OW_XA_TRANSACTION_ID},
		       (int32_t)roll(chaos, 2),
		       SLICE("g"),
		       SLICE("b")},
	};
	names->transaction = roll(chaos, 2) ? &names->local.base : &names->xa.base;
	names->transaction_or_none = roll(chaos, 2) ? names->transaction : NULL;
}

static void send_one(struct chaos *chaos, struct peer *peer, const struct names *names)
{
	struct ow_producer_id producer = {{.type = OW_PRODUCER_ID}, SLICE("c"), 1, 1};
	struct ow_message_id id = {{.type = OW_MESSAGE_ID}, .sequence = roll(chaos, 5000)};

	say(peer,
	    &(struct ow_message){{.type = OW_MESSAGE},
				 &producer,
				 &names->destination,
				 names->transaction_or_none,
				 .id = &id,
				 .group = roll(chaos, 3) ? (struct slice){0}
							 : (struct slice){&"gh"[roll(chaos, 2)], 1},
				 .group_sequence = (int32_t)roll(chaos, 4) - 1,
				 .persistent = roll(chaos, 4),
				 .expires_ms = roll(chaos, 8) ? 0 : chaos->rig.now_ms + 20,
				 .priority = (int8_t)roll(chaos, 2)}
		     .base);
}

static void acknowledge(struct chaos *chaos, struct peer *peer, const struct names *names)
{
	struct ow_message_id last = {
		{.type = OW_MESSAGE_ID},
		.broker_sequence = (int64_t)chaos->rig.broker->sessions->last_tag - roll(chaos, 4)};
	struct ow_message_id first = last;

	first.broker_sequence -= roll(chaos, 20) - 1;
	say(peer, &(struct ow_message_ack){{.type = OW_MESSAGE_ACK},
					   NULL,
					   names->transaction_or_none,
					   &names->consumer,
					   (int8_t)(roll(chaos, 2) ? 2 : roll(chaos, 7)),
					   &first,
					   &last,
					   .count = (int32_t)roll(chaos, 8)}
			   .base);
}

static void step_transaction(struct chaos *chaos, struct peer *peer, const struct names *names)
{
	int64_t step =
		names->transaction == &names->local.base ? 2 * roll(chaos, 3) : roll(chaos, 8);

	say(peer, &(struct ow_transaction_info){{.type = OW_TRANSACTION_INFO},
						NULL,
						names->transaction,
						(int8_t)(roll(chaos, 2) ? 0 : step)}
			   .base);
}

static void change_members(struct chaos *chaos, struct peer *peer, const struct names *names)
{
	struct ow_connection_id connection = {{.type = OW_CONNECTION_ID}, SLICE("c")};
	const struct ow_object *removable[] = {&names->consumer.base, &names->consumer.base,
					       &names->session.base, &connection.base};
	int64_t choice = roll(chaos, 10);

	if (choice < 6)
		say(peer,
		    &(struct ow_consumer_info){{.type = OW_CONSUMER_INFO},
					       &names->consumer,
					       !roll(chaos, 8),
					       &names->destination,
					       (int32_t)roll(chaos, 4),
					       .subscription = roll(chaos, 2) ? SLICE("s")
									      : (struct slice){0},
					       .exclusive = !roll(chaos, 6),
					       .priority = (int8_t)roll(chaos, 2)}
			     .base);
	else if (choice == 6)
		say(peer, &(struct ow_remove_info){{.type = OW_REMOVE_INFO},
						   removable[roll(chaos, COUNT_OF(removable))],
						   (int64_t)chaos->rig.broker->sessions->last_tag -
							   roll(chaos, 4)}
				   .base);
	else if (choice == 7)
		say(peer, &(struct ow_destination_info){{.type = OW_DESTINATION_INFO},
							NULL,
							&names->destination,
							.removes = (int8_t)roll(chaos, 2)}
				   .base);
	else
		say(peer, &(struct ow_message_pull){{.type = OW_MESSAGE_PULL},
						    &names->consumer,
						    .timeout_ms = roll(chaos, 3) - 1}
				   .base);
}

static void change_an_attribute(struct chaos *chaos, const char *name)
{
	static const char *const changes[][3] = {
		{"redelivery_delay_ms", "0", "5"},
		{"ack_timeout_ms", "null", "20"},
		{"max_messages", "null", "3"},
		{"limit_behavior", "remove_oldest", "remove_low_priority"},
		{"dead_letter_evicted", "false", "true"},
		{"ordered", "false", "true"},
	};
	/* Only a queue with at most one consumer can become ordered. */
	size_t choices =
		COUNT_OF(changes) - (rig_queue(&chaos->rig, name)->destination->consumers > 1);
	const char *const *change = changes[roll(chaos, choices)];

	rig_configure(&chaos->rig, name, change[0], change[1 + roll(chaos, 2)]);
}

static void play_operator(struct chaos *chaos)
{
	const char *name = roll(chaos, 2) ? "a" : "b";
	struct destination *destination = rig_queue(&chaos->rig, name)->destination;
	struct branch *branch = list_first(&chaos->rig.broker->branches->all, struct branch, link);
	int64_t choice = roll(chaos, 12);
	struct status status;

	if (choice < 4)
		pause_destination(destination,
				  &(struct pause_command){.resume = choice, .scope = PAUSE_ALL},
				  &status);
	else if (choice == 4 && destination_may_delete(destination, true, &status))
		destination_delete(destination);
	else if (choice == 5 && branch)
		branch_force(branch, roll(chaos, 2), SLICE("operator"), &status);
	else
		change_an_attribute(chaos, name);
}

static void disconnect_all(struct chaos *chaos)
{
	for (size_t i = 0; i < PEERS; i++)
		disconnect(&chaos->peers[i]);
}

static void take_a_step(struct chaos *chaos)
{
	static void (*const acts[])(struct chaos *, struct peer *, const struct names *) = {
		send_one, acknowledge, step_transaction, change_members};
	struct peer *peer = &chaos->peers[roll(chaos, PEERS)];
	struct names names;

	choose_names(chaos, &names);
	if (!peer->state || peer->closed || !roll(chaos, 100))
		connect_peer(chaos, peer);
	acts[roll(chaos, COUNT_OF(acts))](chaos, peer, &names);
	if (!roll(chaos, 25))
		play_operator(chaos);
	if (roll(chaos, 6))
		rig_run(&chaos->rig);
	else
		rig_advance(&chaos->rig, roll(chaos, 4));
	chaos->most_held = MAX(chaos->most_held, rig_queue(&chaos->rig, "a")->counts[ENTRY_HELD]);
	if (roll(chaos, 400))
		return;
	disconnect_all(chaos);
	rig_crash(&chaos->rig);
	chaos->options.broker = chaos->rig.broker;
}

static void assert_nothing_is_left_out(const struct broker *broker)
{
	assert_int_equal(broker->sessions->prepared_bytes, 0);
	array_each(destination, &broker->registry->all) {
		assert_int_equal((*destination)->consumers + (*destination)->producers +
					 (*destination)->usage.uncommitted_sends,
				 0);
		list_each(queue, &(*destination)->queues, struct queue, link) {
			assert_int_equal(queue->counts[ENTRY_IN_FLIGHT] + queue->counts[ENTRY_HELD],
					 0);
			assert_int_equal(queue->reserved.messages +
						 queue->dispatch.exclusive_count +
						 queue->dispatch.standby_count,
					 0);
			assert_int_equal(queue->groups.by_hash.count, 0);
		}
	}
}

TEST(whatever_clients_do_nothing_stays_held_or_reserved_once_they_have_gone)
{
	struct chaos chaos = {.seed = 1};
	struct status status;

	rig_start(&chaos.rig);
	chaos.options = (struct protocol_options){.broker = chaos.rig.broker,
						  .session_ops = &local_session_ops,
						  .log = &chaos.rig.log,
						  .message_bytes = MIB};
	for (int step = 0; step < 12000; step++)
		take_a_step(&chaos);

	disconnect_all(&chaos);
	list_each(branch, &chaos.rig.broker->branches->all, struct branch, link)
		branch_force(branch, false, SLICE("operator"), &status);
	rig_advance(&chaos.rig, 1000);

	assert_in_range(chaos.most_held, 2, UINT32_MAX);
	assert_nothing_is_left_out(chaos.rig.broker);
	rig_stop(&chaos.rig);
}
