#include "cluster/link/peer.h"

#include "cluster/membership/node_info.h"

enum {
	RECONNECT_MS = 100,
	KEPT_OUTPUT_BYTES = MIB, /* a larger output buffer is freed once it has been written */
};

struct peer *peers_find(const struct peers *peers, uint64_t epoch)
{
	peers_each(peer, peers)
		if (peer->epoch == epoch)
			return peer;
	return NULL;
}

node_set peers_linked_nodes(const struct peers *peers)
{
	node_set nodes = 0;

	peers_each(peer, peers)
		nodes |= node_bit(peer->node_index);
	return nodes;
}

void peer_send(struct peer *peer, const struct frame *frame)
{
	if (peer && !peer->dropped)
		frame_encode(frame, &peer->out);
}

void peers_broadcast(struct peers *peers, const struct frame *frame)
{
	peers_each(peer, peers)
		if (!peer_is_loopback(peer))
			peer_send(peer, frame);
}

void peers_flush(struct peers *peers)
{
	peers_each(peer, peers) {
		if (!peer_is_loopback(peer) && peer->out.length)
			peer->transport->write(peer->transport, buffer_slice(&peer->out));
		peer->out.length = 0;
		if (peer->out.capacity > KEPT_OUTPUT_BYTES)
			buffer_free(&peer->out);
	}
}

void peers_write_heart_beats(struct peers *peers)
{
	struct buffer beat = {0};

	frame_encode(&(struct frame){.type = FRAME_HEART_BEAT}, &beat);
	peers_each(peer, peers)
		if (!peer_is_loopback(peer))
			peer->transport->write(peer->transport, buffer_slice(&beat));
	buffer_free(&beat);
}

static void drop(struct peer *peer)
{
	bool was_joined = peer->joined;

	peer->dropped = true;
	peer->joined = false;
	if (!was_joined)
		return;
	peer->peers->by_index[peer->node_index] = NULL;
	peer->peers->handlers->lost(peer);
}

static void hang_up(struct peer *peer)
{
	if (!peer->dropped)
		peer->transport->close(peer->transport);
	drop(peer);
}

/* Writes directly, since peers_flush() serves only joined peers. */
static void send_hello(struct peer *peer)
{
	const struct local_node *local = peer->peers->local;
	struct buffer hello = {0};

	frame_encode(&(struct frame){FRAME_HELLO, .epoch = local_node_epoch(local),
				     .node_index = local_node_index(local), .id = peer->epoch},
		     &hello);
	peer->transport->write(peer->transport, buffer_slice(&hello));
	peer->sent_hello = true;
	buffer_free(&hello);
}

/* Completes the handshake. The new link replaces any earlier link at the same node index. */
static void receive_hello(struct peer *peer, const struct frame *hello)
{
	struct peers *peers = peer->peers;
	struct peer *earlier = peers->by_index[hello->node_index % MAX_NODES];

	if (hello->type != FRAME_HELLO || hello->id != local_node_epoch(peers->local) ||
	    earlier == &peers->loopback || (earlier && earlier->epoch > hello->epoch) ||
	    membership_has_ended(peers->membership, hello->epoch)) {
		hang_up(peer);
		return;
	}
	if (earlier)
		hang_up(earlier);
	peer->epoch = hello->epoch;
	peer->node_index = hello->node_index % MAX_NODES;
	if (!peer->sent_hello)
		send_hello(peer);
	peer->joined = true;
	peers->by_index[peer->node_index] = peer;
	peers->connects[peer->node_index].warned_epoch = 0;
	peers->handlers->joined(peer);
}

/* How much send work a link may start in one turn. */
static size_t turn_units(const struct peer *peer)
{
	size_t units = peer->peers->local->broker->options.turn_send_units;

	return units ? units : SIZE_MAX;
}

/*
 * Handles and removes the input's complete frames, until their sends have cost `units`. False if it
 * stopped for that reason.
 */
static bool receive(struct peer *peer, struct slice *input, size_t units)
{
	const struct send_budget *budget = &peer->peers->local->broker->send_budget;
	size_t used_before = budget->used;
	struct frame frame;

	for (enum frame_decode_result result;
	     !peer->dropped && (result = frame_decode(input, &frame)) != FRAME_INCOMPLETE;) {
		if (result == FRAME_DAMAGED)
			hang_up(peer);
		else if (peer->joined)
			peer->peers->handlers->received(peer, &frame);
		else
			receive_hello(peer, &frame);
		if (budget->used - used_before >= units)
			return false;
	}
	return true;
}

/* The handlers may send to the loopback link, so its buffer is taken away first. */
void peers_receive_loopback(struct peers *peers)
{
	struct buffer frames = peers->loopback.out;
	struct slice input = buffer_slice(&frames);

	peers->loopback.out = (struct buffer){0};
	receive(&peers->loopback, &input, SIZE_MAX);
	buffer_free(&frames);
}

/* Moves the input's complete frames behind those that are deferred already. */
static void defer(struct peer *peer, struct slice *input)
{
	struct slice whole = *input;
	struct frame frame;
	enum frame_decode_result result;

	while ((result = frame_decode(input, &frame)) == FRAME_COMPLETE)
		continue;
	if (result == FRAME_DAMAGED)
		hang_up(peer);
	else
		buffer_add(&peer->deferred, (struct slice){.data = whole.data,
							   .length = whole.length - input->length});
}

static void receive_deferred(struct peer *peer, size_t units)
{
	if (!peer->deferred.length)
		return;

	struct slice rest = slice_skip(buffer_slice(&peer->deferred), peer->deferred_from);

	receive(peer, &rest, units);
	peer->deferred_from = peer->deferred.length - rest.length;
	if (peer->deferred_from < rest.length)
		return;
	buffer_drop_front(&peer->deferred, peer->deferred_from);
	peer->deferred_from = 0;
	if (!peer->deferred.length)
		buffer_free(&peer->deferred);
}

void peers_receive_deferred(struct peers *peers)
{
	peers_each(peer, peers)
		receive_deferred(peer, turn_units(peer));
}

bool peers_have_deferred(const struct peers *peers)
{
	peers_each(peer, peers)
		if (peer->deferred.length)
			return true;
	return false;
}

static struct receive_result on_input(void *state, struct slice input)
{
	struct peer *peer = state;
	struct slice rest = input;

	if (peer->deferred.length || !receive(peer, &rest, turn_units(peer)))
		defer(peer, &rest);
	return (struct receive_result){.used_bytes = input.length - rest.length};
}

/* A link never waits for its socket to drain; see flow_control.h. */
static void on_drained(void *peer)
{
	(void)peer;
}

static void send_heart_beat(void *peer)
{
	peer_send(peer, &(struct frame){.type = FRAME_HEART_BEAT});
}

static void on_timeout(void *peer, const struct status *reason)
{
	(void)reason;
	hang_up(peer);
}

/* A node that stops cleanly relies on the arrival of all that it has written. */
static void finish_deferred(struct peer *peer)
{
	if (peer->deferred.length && peer->peers->local->broker->phase == BROKER_SERVING)
		receive_deferred(peer, SIZE_MAX);
}

static void on_closed(void *state)
{
	struct peer *peer = state;

	finish_deferred(peer);
	drop(peer);
	buffer_free(&peer->deferred);
	buffer_free(&peer->out);
	free(peer);
}

static const struct protocol link_protocol = {
	.receive = on_input,
	.drained = on_drained,
	.send_heart_beat = send_heart_beat,
	.timed_out = on_timeout,
	.closed = on_closed,
};

static struct peer *peer_create(struct peers *peers, struct transport *transport)
{
	struct peer *peer = NEW(struct peer);

	*peer = (struct peer){.peers = peers, .transport = transport};
	transport->keep_alive(transport, local_node_tick_ms(peers->local), peers->local->lease_ms);
	return peer;
}

static void *on_accepted(struct connect_request *acceptor, struct transport *transport)
{
	return peer_create(CONTAINER_OF(acceptor, struct peers, acceptor), transport);
}

struct connect_request *peers_acceptor(struct peers *peers)
{
	peers->acceptor = (struct connect_request){
		.protocol = &link_protocol, .connected = on_accepted, .is_cluster_link = true};
	return &peers->acceptor;
}

/* The latest epoch that polls have shown at the node index being connected to. */
static uint64_t target_epoch(const struct peer_connect *peer_connect)
{
	const struct peers *peers = peer_connect->peers;

	return peers->membership->watches[peer_connect - peers->connects].epoch;
}

static void *on_connected(struct connect_request *connect_request, struct transport *transport)
{
	struct peer_connect *peer_connect =
		CONTAINER_OF(connect_request, struct peer_connect, connect_request);
	const struct local_node *local = peer_connect->peers->local;
	struct peer *peer = peer_create(peer_connect->peers, transport);

	peer_connect->active = false;
	/* The handshake gets some time before the next attempt to connect. */
	peer_connect->retry_at_ms = local_node_now_ms(local) + local->lease_ms / 4;
	peer->epoch = target_epoch(peer_connect);
	send_hello(peer);
	return peer;
}

static void on_connect_failed(struct connect_request *connect_request, const struct status *reason)
{
	struct peer_connect *peer_connect =
		CONTAINER_OF(connect_request, struct peer_connect, connect_request);
	const struct local_node *local = peer_connect->peers->local;

	peer_connect->active = false;
	peer_connect->retry_at_ms = local_node_now_ms(local) + RECONNECT_MS;
	if (peer_connect->warned_epoch != target_epoch(peer_connect))
		log_event(local->log, LOG_WARNING, "A link to another node is down. %s",
			  reason->detail);
	peer_connect->warned_epoch = target_epoch(peer_connect);
}

static void start_connect(struct peers *peers, const struct lease_row *lease)
{
	struct peer_connect *peer_connect = &peers->connects[lease->node_index];
	struct status unused;

	peer_connect->peers = peers;
	peer_connect->connect_request =
		(struct connect_request){.is_cluster_link = true,
					 .timeout_ms = peers->local->lease_ms,
					 .protocol = &link_protocol,
					 .connected = on_connected,
					 .failed = on_connect_failed};
	peer_connect->active =
		endpoint_parse(node_info_decode(blob_slice(lease->node_info)).address,
			       &peer_connect->connect_request.endpoint, &unused);
	if (peer_connect->active)
		peers->connector->start(peers->connector, &peer_connect->connect_request);
}

static bool should_connect(const struct peers *peers, const struct lease_row *lease)
{
	const struct peer_connect *peer_connect = &peers->connects[lease->node_index];

	return lease->live && lease->epoch < local_node_epoch(peers->local) &&
	       !peers->by_index[lease->node_index] && !peer_connect->active &&
	       local_node_now_ms(peers->local) >= peer_connect->retry_at_ms;
}

void peers_follow_membership(struct peers *peers)
{
	peers_each(peer, peers) {
		if (peer_is_loopback(peer) || !membership_has_ended(peers->membership, peer->epoch))
			continue;
		finish_deferred(peer);
		hang_up(peer);
	}
	array_each(lease, &peers->membership->leases)
		if (should_connect(peers, lease))
			start_connect(peers, lease);
}

void peers_start(struct peers *peers, struct connector *connector)
{
	peers->connector = connector;
	peers->loopback = (struct peer){.peers = peers,
					.joined = true,
					.node_index = local_node_index(peers->local),
					.epoch = local_node_epoch(peers->local)};
	peers->by_index[peers->loopback.node_index] = &peers->loopback;
}

void peers_free(struct peers *peers)
{
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		if (peers->connects[node_index].active)
			peers->connector->cancel(&peers->connects[node_index].connect_request);
	buffer_free(&peers->loopback.out);
}
