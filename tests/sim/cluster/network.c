#include "sim/cluster/network.h"

#include "sim/cluster/sim.h"

enum {
	CONNECT_RETRY_MS = 50
};

struct segment {
	struct link link;
	int64_t arrives_ms;
	uint64_t sent_turn;
	struct blob *bytes; /* NULL: the end of the stream */
};

/* One end of a link. */
struct link_socket {
	struct transport transport;
	struct link link;
	struct node *node;
	const struct node *remote_node;
	struct link_socket *remote; /* NULL once nothing more can be sent */
	struct list segments;       /* on their way to this end */
	struct buffer input;        /* has arrived, but is not a whole frame */
	const struct protocol *protocol;
	void *state; /* NULL until the link is accepted */
	bool is_closing;
	int64_t beat_every_ms;
	int64_t give_up_after_ms;
	int64_t wrote_ms;
	int64_t read_ms;
	uint64_t last_read_turn; /* in which the last segment that was read had been sent */
};

struct pending_connect {
	struct link link;
	struct connect_request *connect_request;
	int64_t due_ms;
	int64_t give_up_ms;
};

static struct link_socket *socket_of(struct transport *transport)
{
	return CONTAINER_OF(transport, struct link_socket, transport);
}

static void add_segment(struct link_socket *receiver, struct blob *bytes)
{
	struct sim *sim = receiver->node->sim;
	struct segment *segment = NEW(struct segment);

	segment->arrives_ms = sim->now_ms + sim_delay_ms(sim, sim->profile.link_delay_ms);
	segment->sent_turn = sim->history.turn;
	segment->bytes = bytes;
	list_append(&receiver->segments, &segment->link);
}

static void segment_free(struct segment *segment)
{
	link_remove(&segment->link);
	blob_release(segment->bytes);
	free(segment);
}

static bool write_bytes(struct transport *transport, struct slice bytes)
{
	struct link_socket *socket = socket_of(transport);
	struct sim *sim = socket->node->sim;
	size_t split = sim_roll(sim, 4) ? 0 : sim_roll(sim, (unsigned)bytes.length);

	socket->wrote_ms = sim->now_ms;
	if (!socket->remote || socket->is_closing)
		return true;
	if (split)
		add_segment(socket->remote, blob_create(slice_prefix(bytes, split)));
	add_segment(socket->remote, blob_create(slice_skip(bytes, split)));
	return true;
}

static void keep_alive(struct transport *transport, int64_t send_every_ms, int64_t give_up_after_ms)
{
	struct link_socket *socket = socket_of(transport);

	socket->beat_every_ms = send_every_ms;
	socket->give_up_after_ms = give_up_after_ms;
	socket->read_ms = socket->wrote_ms = socket->node->sim->now_ms;
}

static void start_closing(struct transport *transport)
{
	socket_of(transport)->is_closing = true;
}

static struct link_socket *socket_create(struct node *node, const struct node *remote_node)
{
	struct link_socket *socket = NEW(struct link_socket);

	socket->transport = (struct transport){.peer = remote_node->name,
					       .write = write_bytes,
					       .keep_alive = keep_alive,
					       .close = start_closing};
	socket->node = node;
	socket->remote_node = remote_node;
	list_init(&socket->segments);
	list_append(&node->network.sockets, &socket->link);
	return socket;
}

static void disconnect(struct link_socket *socket, bool silent)
{
	if (!socket->remote)
		return;
	if (!silent)
		add_segment(socket->remote, NULL);
	socket->remote->remote = NULL;
	socket->remote = NULL;
}

static void socket_free(struct link_socket *socket, bool silent)
{
	socket->node->sim->history.links_lost++;
	disconnect(socket, silent);
	/* A link that closes first handles the frames that it had deferred. */
	socket->node->sim->input_turn = socket->last_read_turn;
	if (socket->state)
		socket->protocol->closed(socket->state);
	socket->node->sim->input_turn = 0;
	list_each(segment, &socket->segments, struct segment, link)
		segment_free(segment);
	link_remove(&socket->link);
	buffer_free(&socket->input);
	free(socket);
}

/* Drops a random tail of what is on its way to that end. */
static void lose_segments(struct link_socket *socket)
{
	bool loses = false;

	list_each(segment, &socket->segments, struct segment, link) {
		loses |= sim_roll(socket->node->sim, 2);
		if (loses)
			segment_free(segment);
	}
}

void network_reset(struct node *node, const struct node *other)
{
	list_each(socket, &node->network.sockets, struct link_socket, link) {
		struct link_socket *remote = socket->remote;

		if (socket->remote_node != other || !remote)
			continue;
		lose_segments(socket);
		lose_segments(remote);
		add_segment(socket, NULL);
		disconnect(socket, !sim_roll(node->sim, 3));
	}
}

void network_close_all(struct node *node, bool silent)
{
	list_each(socket, &node->network.sockets, struct link_socket, link) {
		if (socket->remote && node->phase == NODE_PHASE_KILLED)
			lose_segments(socket->remote);
		socket_free(socket, silent);
	}
}

static int64_t cut_until_ms(const struct node *from, const struct node *to)
{
	return from->cut_until_ms[node_number(to)];
}

static int64_t next_arrival_ms(const struct link_socket *socket)
{
	const struct segment *first = list_first(&socket->segments, struct segment, link);

	return first ? MAX(first->arrives_ms, cut_until_ms(socket->remote_node, socket->node))
		     : NEVER_MS;
}

int64_t network_next_ms(const struct node *node)
{
	int64_t next_ms = NEVER_MS;

	list_each(pending, &node->network.connects, struct pending_connect, link)
		next_ms = MIN(next_ms, pending->due_ms);
	list_each(socket, &node->network.sockets, struct link_socket, link) {
		if (!socket->state || socket->is_closing)
			return 0;
		next_ms = MIN(next_ms, next_arrival_ms(socket));
		next_ms = MIN(next_ms, socket->wrote_ms + socket->beat_every_ms);
		next_ms = MIN(next_ms, socket->read_ms + socket->give_up_after_ms);
	}
	return next_ms;
}

static void start_connect(struct connector *connector, struct connect_request *connect_request)
{
	struct node *node = CONTAINER_OF(connector, struct node, network.connector);
	struct pending_connect *pending = NEW(struct pending_connect);
	struct sim *sim = node->sim;

	pending->connect_request = connect_request;
	pending->due_ms = sim->now_ms + sim_delay_ms(sim, 3 * sim->profile.link_delay_ms);
	pending->give_up_ms = sim->now_ms + connect_request->timeout_ms;
	connect_request->attempt = (void *)pending;
	list_append(&node->network.connects, &pending->link);
}

static void cancel_connect(struct connect_request *connect_request)
{
	struct pending_connect *pending = (void *)connect_request->attempt;

	link_remove(&pending->link);
	free(pending);
}

void network_init(struct node *node)
{
	node->network.connector =
		(struct connector){.start = start_connect, .cancel = cancel_connect};
	list_init(&node->network.sockets);
	list_init(&node->network.connects);
}

static void open_link(struct link_socket *socket, struct connect_request *connect_request)
{
	socket->protocol = connect_request->protocol;
	socket->state = connect_request->connected(connect_request, &socket->transport);
}

static struct node *find_node(struct sim *sim, const char *host)
{
	sim_each_node(node, sim)
		if (strcmp(node->name, host) == 0)
			return node;
	sim_fail("a node connects to the unknown host %s", host);
}

/* The handshake needs both directions, and a node at the other end that runs. */
static void try_connect(struct node *node, struct pending_connect *pending)
{
	struct connect_request *connect_request = pending->connect_request;
	struct node *target = find_node(node->sim, connect_request->endpoint.host);
	int64_t now_ms = node->sim->now_ms;
	bool is_reachable = now_ms >= MAX(cut_until_ms(node, target), cut_until_ms(target, node));
	struct status reason;

	if (is_reachable && target->phase > NODE_PHASE_LOADING &&
	    now_ms >= target->frozen_until_ms) {
		struct link_socket *socket = socket_create(node, target);

		socket->remote = socket_create(target, node);
		socket->remote->remote = socket;
		cancel_connect(connect_request);
		open_link(socket, connect_request);
	} else if (now_ms >= pending->give_up_ms ||
		   (is_reachable && target->phase == NODE_PHASE_DOWN)) {
		cancel_connect(connect_request);
		status_set(&reason, STATUS_UNAVAILABLE, "%s does not answer.", target->name);
		connect_request->failed(connect_request, &reason);
	} else {
		pending->due_ms = now_ms + CONNECT_RETRY_MS;
	}
}

/* False at the end of the stream. */
static bool read_segments(struct link_socket *socket)
{
	struct sim *sim = socket->node->sim;

	while (!socket->is_closing && next_arrival_ms(socket) <= sim->now_ms) {
		struct segment *segment = list_first(&socket->segments, struct segment, link);

		if (!segment->bytes)
			return false;
		buffer_add(&socket->input, blob_slice(segment->bytes));
		socket->read_ms = sim->now_ms;
		sim->input_turn = socket->last_read_turn = segment->sent_turn;
		segment_free(segment);
		buffer_drop_front(
			&socket->input,
			socket->protocol->receive(socket->state, buffer_slice(&socket->input))
				.used_bytes);
		sim->input_turn = 0;
	}
	return true;
}

static void serve_socket(struct link_socket *socket)
{
	int64_t now_ms = socket->node->sim->now_ms;
	struct status reason;

	if (!socket->state)
		open_link(socket, cluster_link_acceptor(socket->node->cluster));
	if (!read_segments(socket) || socket->is_closing) {
		sim_trace("%s closes its link to %s", socket->node->name,
			  socket->remote_node->name);
		socket_free(socket, false);
	} else if (now_ms >= socket->read_ms + socket->give_up_after_ms) {
		status_set(&reason, STATUS_INVALID, "Nothing came.");
		coverage_count(SITUATION_LINK_TIMED_OUT, true);
		socket->protocol->timed_out(socket->state, &reason);
	} else if (now_ms >= socket->wrote_ms + socket->beat_every_ms) {
		socket->wrote_ms = now_ms;
		socket->protocol->send_heart_beat(socket->state);
	}
}

void network_receive(struct node *node)
{
	list_each(pending, &node->network.connects, struct pending_connect, link)
		if (pending->due_ms <= node->sim->now_ms)
			try_connect(node, pending);
	list_each(socket, &node->network.sockets, struct link_socket, link)
		serve_socket(socket);
}
