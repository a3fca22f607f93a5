/* How much work one turn of the loop takes on, and how its length is reported. */
#include "admin/state/turn_times.h"
#include "cluster/link/peer.h"
#include "cluster/membership/lease_keeper.h"
#include "support/rig.h"
#include "support/unit.h"

TEST(longest_turn_is_remembered_until_the_end_of_the_next_period)
{
	const int64_t period_us = TURN_TIMES_PERIOD_US;
	struct turn_times times = {0};

	turn_times_add(&times, 100, 900);
	turn_times_add(&times, 1000, 1010);
	assert_int_equal(turn_times_longest_us(&times), 800);

	turn_times_add(&times, 2 * period_us - 31, 2 * period_us - 1);
	assert_int_equal(turn_times_longest_us(&times), 800);

	turn_times_add(&times, 2 * period_us, 2 * period_us + 5);
	assert_int_equal(turn_times_longest_us(&times), 30);
}

/* Sends to four queues for as long as the turn allows, and returns the number of sends. */
static unsigned send_burst(struct client *client)
{
	unsigned sends = 0;

	client->resumed = false;
	for (; sends < 100 && session_may_send(client->session); sends++)
		client_send(client, "a,b,c,d", "m", (struct headers){0}, NULL);
	return sends;
}

TEST(turn_takes_sends_by_their_fan_out_and_keeps_room_for_other_senders)
{
	struct client busy;
	struct client other;
	struct rig rig;

	rig_start(&rig);
	rig_settle(&rig);
	rig.broker->options.turn_send_units = 20;
	client_open(&busy, &rig);
	client_open(&other, &rig);

	assert_int_equal(send_burst(&busy), 5);
	assert_int_equal(send_burst(&other), 1);
	assert_int_equal(broker_next_ms(rig.broker), rig.now_ms);
	broker_run(rig.broker);

	assert_true(busy.resumed && other.resumed);
	assert_int_equal(send_burst(&other), 5);
	client_close(&busy);
	client_close(&other);
	rig_stop(&rig);
}

TEST(turn_wakes_the_senders_that_it_did_not_serve_first)
{
	struct send_account accounts[3] = {0};
	struct task tasks[3] = {0};
	struct scheduler scheduler;
	struct send_budget budget;

	scheduler_init(&scheduler, 0);
	send_budget_init(&budget);
	send_budget_charge(&budget, &accounts[0], 1000);
	for (size_t i = 0; i < COUNT_OF(tasks); i++)
		assert_false(send_budget_allows(&budget, 20, &accounts[i], &tasks[i]));

	send_budget_renew(&budget, &scheduler);

	for (size_t i = 1; i <= COUNT_OF(tasks); i++)
		assert_ptr_equal(list_take(&scheduler.runnable, struct task, link),
				 &tasks[i % COUNT_OF(tasks)]);
	scheduler_free(&scheduler);
}

/* A node on which each report of progress takes a tenth of a tick. */
struct busy_node {
	struct lease_port port;
	struct lease_keeper keeper;
	int64_t now_ms;
	unsigned renewals;
};

static void count_renewal(struct lease_port *port, struct lease_poll *poll)
{
	CONTAINER_OF(port, struct busy_node, port)->renewals++;
	poll->done(poll);
}

static void pass_time(void *context)
{
	struct busy_node *node = context;

	node->now_ms += local_node_tick_ms(node->keeper.local) / 10;
	lease_keeper_renew_in_turn(&node->keeper, node->now_ms);
}

TEST(busy_node_renews_its_lease_in_each_tick_of_a_long_commit)
{
	struct busy_node node = {.port.poll = count_renewal, .now_ms = RIG_START_MS};
	struct local_node local = {.lease_port = &node.port, .lease_ms = 1200};
	struct client client;
	struct rig rig;

	rig_start(&rig);
	local.broker = rig.broker;
	node.keeper.local = &local;
	rig.broker->options.transaction_bytes = 4 * MIB;
	rig.broker->options.note_progress = pass_time;
	rig.broker->options.context = &node;
	client_open(&client, &rig);
	client.transaction = session_begin(client.session, NULL);
	for (unsigned i = 0; i < 3000; i++)
		client_send(&client, "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p", "m", (struct headers){0},
			    NULL);

	session_commit(client.session, client.transaction, NULL);

	assert_true(node.renewals >= 2);
	assert_int_equal(node.renewals, (node.now_ms - RIG_START_MS) / local_node_tick_ms(&local));
	assert_int_equal(node.keeper.extra_renewals, 0);
	client_close(&client);
	rig_stop(&rig);
}

/* The near end of a link, on which each frame costs one unit of send work. */
struct link_end {
	struct transport transport;
	unsigned frames;
	unsigned frames_when_lost;
};

static void count_frame(struct peer *peer, const struct frame *frame)
{
	(void)frame;
	CONTAINER_OF(peer->transport, struct link_end, transport)->frames++;
	peer->peers->local->broker->send_budget.used++;
}

static void note_loss(struct peer *peer)
{
	struct link_end *end = CONTAINER_OF(peer->transport, struct link_end, transport);

	end->frames_when_lost = end->frames;
}

static void ignore_close(struct transport *transport)
{
	(void)transport;
}

TEST(link_handles_its_deferred_frames_before_an_ended_lease_drops_it)
{
	const struct peer_handlers handlers = {.received = count_frame, .lost = note_loss};
	struct link_end end = {.transport.close = ignore_close};
	struct lease_row ended = {.node_index = 1, .epoch = 7, .live = false};
	struct membership membership = {.leases = {.items = &ended, .count = 1}};
	struct local_node local = {0};
	struct peers peers = {.local = &local, .membership = &membership, .handlers = &handlers};
	struct peer peer = {.peers = &peers,
			    .transport = &end.transport,
			    .joined = true,
			    .node_index = ended.node_index,
			    .epoch = ended.epoch};
	struct rig rig;

	rig_start(&rig);
	rig_settle(&rig);
	rig.broker->options.turn_send_units = 2;
	local.broker = rig.broker;
	peers.by_index[peer.node_index] = &peer;
	for (unsigned i = 0; i < 10; i++)
		frame_encode(&(struct frame){.type = FRAME_SEND}, &peer.deferred);
	peers_receive_deferred(&peers);
	assert_int_equal(end.frames, 2);

	peers_follow_membership(&peers);

	assert_int_equal(end.frames_when_lost, 10);
	rig_stop(&rig);
}

TEST(rest_of_a_closed_clients_sends_is_paced_by_turns_and_not_by_a_full_queue)
{
	struct client client;
	struct rig rig;

	rig_start(&rig);
	rig_configure(&rig, "a", "max_messages", "1");
	rig_settle(&rig);
	rig.broker->options.turn_send_units = 20;
	rig.broker->options.parked_bytes = 1;
	client_open(&client, &rig);
	assert_int_equal(send_burst(&client), 2);
	broker_run(rig.broker);

	session_note_peer_closed(client.session);

	assert_int_equal(send_burst(&client), 5);
	client_close(&client);
	rig_stop(&rig);
}
