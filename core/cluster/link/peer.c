/*
 * Links between nodes. Of two nodes, the younger calls the older. Frames on a link keep their
 * order, and when it is lost, both ends give up all that went by it.
 */
#include "cluster/state.h"

enum {
	REDIAL_MS = 100
};

struct peer *peers_find(const struct cluster *cluster, uint64_t epoch)
{
	peers_each(peer, cluster) if (peer->epoch == epoch) return peer;
	return NULL;
}

void peer_send(struct peer *peer, const struct frame *frame)
{
	if (peer && !peer->dropped)
		frame_encode(frame, &peer->out);
}

/* To all but this node. */
void peers_broadcast(struct cluster *cluster, const struct frame *frame)
{
	peers_each(peer, cluster) if (peer->transport) peer_send(peer, frame);
}

/* Of two that claim a slot, the later is right: the other has been replaced, and cannot commit. */
static void set_serving(struct peer *peer, slot_set slots)
{
	struct cluster *cluster = peer->cluster;

	for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
		if (slots & ~peer->serving & slot_bit(slot))
			cluster->servers[slot] = peer;
		else if (!(slots & slot_bit(slot)) && cluster->servers[slot] == peer)
			cluster->servers[slot] = NULL;
	}
	peer->serving = slots;
	proxies_retry_unrouted(cluster);
}

static struct frame serving_frame(const struct cluster *cluster)
{
	return (struct frame){FRAME_SERVING, .slots = cluster->self.serving,
			      .draining = cluster->self.draining};
}

void peers_announce(struct cluster *cluster)
{
	slot_set slots = cluster->lapsed ? 0 : balance_open_slots(cluster);

	partition_suspend_delivery(cluster->broker,
				   cluster->lapsed ? ALL_SLOTS : cluster->balance.moving);
	if (slots == cluster->self.serving && cluster->draining == cluster->self.draining)
		return;
	cluster->self.draining = cluster->draining;
	set_serving(&cluster->self, slots);

	struct frame frame = serving_frame(cluster);

	peers_broadcast(cluster, &frame);
}

static void drop(struct peer *peer)
{
	struct cluster *cluster = peer->cluster;
	bool was_joined = peer->joined;

	peer->dropped = true;
	peer->joined = false;
	if (!was_joined)
		return;
	cluster->seats[peer->node_index].peer = NULL;
	node_sessions_on_peer_lost(peer);
	parts_lose_peer(peer);
	pacts_lose_peer(peer);
	set_serving(peer, 0);
	proxies_on_peer_lost(peer);
	if (cluster->courier)
		cluster->courier->lost(cluster->courier, peer->node_index);
	barrier_review(cluster);
	balance_try_again(cluster);
}

static void hang_up(struct peer *peer)
{
	if (!peer->dropped)
		peer->transport->close(peer->transport);
	drop(peer);
}

static void greet(struct peer *peer)
{
	const struct lease_port *lease_port = peer->cluster->lease_port;
	struct buffer hello = {0};

	frame_encode(&(struct frame){FRAME_HELLO, .epoch = lease_port->epoch,
				     .node_index = lease_port->node_index, .id = peer->epoch},
		     &hello);
	peer->transport->write(peer->transport, buffer_slice(&hello));
	peer->has_greeted = true;
	buffer_free(&hello);
}

static void join(struct peer *peer, const struct frame *hello)
{
	struct cluster *cluster = peer->cluster;
	struct peer *before = cluster->seats[hello->node_index % MAX_NODES].peer;

	if (hello->type != FRAME_HELLO || hello->id != cluster->lease_port->epoch ||
	    before == &cluster->self || (before && before->epoch > hello->epoch) ||
	    roster_has_ended(cluster, hello->epoch)) {
		hang_up(peer);
		return;
	}
	if (before)
		hang_up(before);
	peer->epoch = hello->epoch;
	peer->node_index = hello->node_index % MAX_NODES;
	if (!peer->has_greeted)
		greet(peer);
	peer->joined = true;
	peer->present_at = cluster->roll_number;
	cluster->seats[peer->node_index].peer = peer;
	cluster->seats[peer->node_index].has_warned = false;

	struct frame serving = serving_frame(cluster);

	peer_send(peer, &serving);
	peer_send(peer, &(struct frame){FRAME_POLL_NOW, .number = cluster->published});
	loads_forget_told(cluster);
	proxies_on_peer_joined(peer);
	balance_try_again(cluster);
}

static void take_frame(struct peer *peer, const struct frame *frame)
{
	struct cluster *cluster = peer->cluster;

	if (frame->type >= FRAME_TYPE_COUNT || frame->type <= FRAME_HEARTBEAT)
		return;
	if (frame->type >= FRAME_REPLY) {
		proxies_receive(peer, frame);
	} else if (frame->type >= FRAME_OPEN) {
		node_sessions_receive(peer, frame);
	} else if (frame->type == FRAME_VOTE) {
		pacts_take_sealed(peer, frame);
	} else if (frame->type >= FRAME_PREPARE) {
		parts_take(peer, frame);
	} else if (frame->type == FRAME_RPC) {
		if (cluster->courier)
			cluster->courier->receive(cluster->courier, peer->node_index, frame->body);
	} else if (frame->type == FRAME_LOAD_REPORT) {
		loads_take(cluster, frame);
	} else if (frame->type == FRAME_SERVING) {
		if (peer->draining != (bool)frame->draining)
			balance_try_again(cluster);
		peer->draining = frame->draining;
		set_serving(peer, frame->slots);
	} else {
		barrier_take(peer, frame);
	}
}

/* Returns how much it has used. */
size_t peer_receive(struct peer *peer, struct slice input)
{
	struct slice rest = input;
	struct frame frame;

	for (enum frame_decode_result found;
	     !peer->dropped && (found = frame_decode(&rest, &frame));) {
		if (found == FRAME_DAMAGED)
			hang_up(peer);
		else if (peer->joined)
			take_frame(peer, &frame);
		else
			join(peer, &frame);
	}
	return input.length - rest.length;
}

static struct receive_result on_input(void *peer, struct slice input)
{
	return (struct receive_result){.used_bytes = peer_receive(peer, input)};
}

/* Each session has a window of its own, so a link as a whole holds nothing back. */
static void on_drained(void *peer)
{
	(void)peer;
}

static void send_beat(void *peer)
{
	peer_send(peer, &(struct frame){.type = FRAME_HEARTBEAT});
}

static void on_timeout(void *peer, const struct status *reason)
{
	(void)reason;
	hang_up(peer);
}

static void on_closed(void *state)
{
	struct peer *peer = state;

	drop(peer);
	buffer_free(&peer->out);
	free(peer);
}

static const struct protocol link_protocol = {.receive = on_input,
					      .drained = on_drained,
					      .send_heart_beat = send_beat,
					      .timed_out = on_timeout,
					      .closed = on_closed};

static void peer_init(struct peer *peer, struct cluster *cluster, struct transport *transport)
{
	*peer = (struct peer){cluster, .transport = transport};
	list_init(&peer->legs);
	list_init(&peer->replies);
}

static struct peer *peer_create(struct cluster *cluster, struct transport *transport)
{
	struct peer *peer = NEW(struct peer);

	peer_init(peer, cluster, transport);
	transport->keep_alive(transport, roster_beat_ms(cluster), cluster->options.lease_ms);
	return peer;
}

static void *on_called(struct dial *dial, struct transport *transport)
{
	return peer_create(CONTAINER_OF(dial, struct cluster, reception), transport);
}

struct dial *cluster_link_acceptor(struct cluster *cluster)
{
	cluster->reception =
		(struct dial){.protocol = &link_protocol, .connected = on_called, .is_link = true};
	return &cluster->reception;
}

static void *on_connected(struct dial *dial, struct transport *transport)
{
	struct seat *node_index = CONTAINER_OF(dial, struct seat, dial);
	struct peer *peer = peer_create(node_index->cluster, transport);

	node_index->dialing = false;
	node_index->dial_at_ms =
		cluster_now_ms(node_index->cluster) + node_index->cluster->options.lease_ms / 4;
	peer->epoch = node_index->epoch;
	greet(peer);
	return peer;
}

static void on_dial_failed(struct dial *dial, const struct status *reason)
{
	struct seat *node_index = CONTAINER_OF(dial, struct seat, dial);

	node_index->dialing = false;
	node_index->dial_at_ms = cluster_now_ms(node_index->cluster) + REDIAL_MS;
	if (!node_index->has_warned)
		log_event(node_index->cluster->options.log, LOG_WARNING,
			  "A link to another node is down. %s", reason->detail);
	node_index->has_warned = true;
}

static void call(struct cluster *cluster, const struct lease_row *lease)
{
	struct seat *node_index = &cluster->seats[lease->node_index];
	struct status unused;

	node_index->dial = (struct dial){.is_link = true,
					 .patience_ms = cluster->options.lease_ms,
					 .protocol = &link_protocol,
					 .connected = on_connected,
					 .failed = on_dial_failed};
	node_index->dialing = endpoint_parse(node_info_decode(blob_slice(lease->node_info)).address,
					     &node_index->dial.endpoint, &unused);
	if (node_index->dialing)
		cluster->dialer->start(cluster->dialer, &node_index->dial);
}

/* After a look. */
void peers_review(struct cluster *cluster)
{
	peers_each(peer, cluster) if (peer->transport && roster_has_ended(cluster, peer->epoch))
		hang_up(peer);
	array_each(lease, &cluster->leases) {
		const struct seat *node_index = &cluster->seats[lease->node_index];

		if (lease->live && lease->epoch < cluster->lease_port->epoch && !node_index->peer &&
		    !node_index->dialing && cluster_now_ms(cluster) >= node_index->dial_at_ms)
			call(cluster, lease);
	}
}

void peers_start(struct cluster *cluster)
{
	struct peer *self = &cluster->self;

	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		cluster->seats[node_index].cluster = cluster;
	peer_init(self, cluster, NULL);
	self->joined = true;
	self->node_index = cluster->lease_port->node_index;
	self->epoch = cluster->lease_port->epoch;
	cluster->seats[self->node_index].peer = self;
}

void peers_stop(struct cluster *cluster)
{
	node_sessions_on_peer_lost(&cluster->self);
	for (struct seat *node_index = cluster->seats; node_index < cluster->seats + MAX_NODES;
	     node_index++)
		if (node_index->dialing)
			cluster->dialer->cancel(&node_index->dial);
}
