/* Routes a proxy's sends and declarations, splitting lists of destinations. Loop thread. */
#include "broker/ingress/access.h"
#include "broker/ingress/enqueue.h"
#include "broker/ingress/route.h"
#include "cluster/link/flow_control.h"
#include "cluster/proxy/proxy_api.h"
#include "cluster/proxy/proxy_service.h"
#include "cluster/proxy/proxy_tx.h"

bool proxy_may_send(struct session *session)
{
	struct proxy *proxy = proxy_of(session);

	proxy->sends_paused = proxy->backlog_bytes >= WINDOW_BYTES;
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		proxy->sends_paused |=
			proxy->nodes[node_index].in_flight_send_bytes >= WINDOW_BYTES;
	if (!proxy->sends_paused || proxy->peer_closed)
		proxy->sends_paused = !send_budget_allows(
			&proxy->owner->local_sends, proxy_broker(proxy)->options.turn_send_units,
			&proxy->local_account, &proxy->resume_sends);
	return !proxy->sends_paused;
}

void proxy_note_peer_closed(struct session *session)
{
	proxy_of(session)->peer_closed = true;
}

static void send_to(struct proxy *proxy, unsigned node_index, struct frame *frame,
		    struct proxy_call *call)
{
	struct proxy_node *node = &proxy->nodes[node_index];

	frame->consumes = proxy->consumer_count > 0;
	proxy_send_frame(proxy, node_index, frame, call);
	node->in_flight_send_bytes += (uint32_t)flow_control_cost(frame);
	if (!call && !frame->key.length)
		node->needs_sync = node->has_unconfirmed_sends = true;
}

static bool attempt_send(struct proxy *proxy, struct proxy_op *op)
{
	if (proxy_tx_skips_op(proxy, op))
		return true;

	/* A packet id is stored with its message, by the node that has the MQTT session. */
	int node_index = proxy->blocking_calls ? -1
			 : op->frame.packet_id ? proxy_route_slot(proxy, MAIN_SLOT)
					       : proxy_route_send(proxy, frame_address(&op->frame));

	if (node_index < 0 || !proxy_tx_ensure_participant(op->tx, (unsigned)node_index))
		return false;
	op->frame.key = proxy_tx_key(op->tx);
	send_to(proxy, (unsigned)node_index, &op->frame, op->call);
	return true;
}

/* The distinct members of a list, and the node that serves each. */
struct routed_list {
	size_t count;
	struct address addresses[LIMIT_LIST_DESTINATIONS];
	unsigned node_indexes[LIMIT_LIST_DESTINATIONS];
};

static bool is_among(const struct routed_list *members, struct address address)
{
	for (size_t i = 0; i < members->count; i++)
		if (members->addresses[i].type == address.type &&
		    slice_equal(members->addresses[i].name, address.name))
			return true;
	return false;
}

/* False if any member has no route. The list must have passed route_check_list(). */
static bool route_members(struct proxy *proxy, struct address list, struct routed_list *members)
{
	struct slice rest = list.name;

	members->count = 0;
	for (struct slice part; slice_next_part(&rest, ',', &part);) {
		struct address member = route_list_member(proxy_broker(proxy), list, part);
		int node_index = proxy_route_send(proxy, member);

		if (node_index < 0)
			return false;
		if (is_among(members, member))
			continue;
		members->addresses[members->count] = member;
		members->node_indexes[members->count++] = (unsigned)node_index;
	}
	return true;
}

static void address_frame(struct frame *frame, struct address address)
{
	frame->topic = address.type == DESTINATION_TOPIC;
	frame->name = address.name;
}

/* Each member gets its own producer name, or duplicate detection would drop all but the first. */
static void send_to_members(struct proxy *proxy, struct proxy_op *op,
			    const struct routed_list *members, struct proxy_tx *tx,
			    struct proxy_call *call)
{
	struct buffer producer = {0};
	struct frame frame = op->frame;

	frame.key = proxy_tx_key(tx);
	frame.implicit_tx = tx != op->tx;
	frame.refuse_at_commit |= frame.implicit_tx;
	frame.refusal_fails_commit = true;
	for (size_t i = 0; i < members->count; i++) {
		producer.length = 0;
		buffer_add(&producer, op->frame.producer);
		if (producer.length)
			buffer_add_byte(&producer, (uint8_t)i);
		frame.producer = buffer_slice(&producer);
		address_frame(&frame, members->addresses[i]);
		proxy_tx_ensure_participant(tx, members->node_indexes[i]);
		send_to(proxy, members->node_indexes[i], &frame, call);
	}
	buffer_free(&producer);
}

/* A send to a list is atomic, so outside a transaction it gets an implicit one. */
static bool attempt_list_send(struct proxy *proxy, struct proxy_op *op)
{
	struct routed_list members;

	if (proxy_tx_skips_op(proxy, op))
		return true;
	if (proxy->blocking_calls || !route_members(proxy, frame_address(&op->frame), &members))
		return false;
	for (size_t i = 0; i < members.count; i++)
		if (!proxy_tx_ensure_participant(op->tx, members.node_indexes[i]))
			return false;

	struct proxy_tx *implicit = op->tx ? NULL : proxy_tx_create_local(proxy);

	send_to_members(proxy, op, &members, implicit ? implicit : op->tx,
			implicit ? NULL : op->call);
	if (implicit)
		proxy_tx_commit(implicit, op->call);
	return true;
}

/* An invalid list goes unsplit to the local node session, which refuses it with the usual words. */
static bool attempt_locally(struct proxy *proxy, struct proxy_op *op)
{
	unsigned node_index = local_node_index(proxy->owner->local);

	if (proxy_tx_skips_op(proxy, op))
		return true;
	if (!proxy_tx_ensure_participant(op->tx, node_index))
		return false;
	op->frame.key = proxy_tx_key(op->tx);
	if (op->frame.type == FRAME_SEND)
		send_to(proxy, node_index, &op->frame, op->call);
	else
		proxy_send_frame(proxy, node_index, &op->frame, op->call);
	return true;
}

static bool is_valid_list(const struct proxy *proxy, struct address list, enum right right)
{
	const struct broker *broker = proxy_broker(proxy);
	struct status unused;

	return access_require_each(proxy->principal, right, broker, list, &unused) &&
	       route_check_list(broker, list, &unused);
}

/* How many queues the message will reach on this node, if it is sent to one destination. */
static size_t local_fan_out(struct broker *broker, struct address address, struct message *message)
{
	struct destination *destination =
		registry_find(broker->registry, address.type, address.name);
	struct status unused;

	/* Wildcard subscriptions may await a topic that its first send creates. */
	if (!destination)
		return address.type == DESTINATION_TOPIC ? SLICE_UNITS : 1;
	if (destination->remote)
		return 0;

	struct enqueue trial = {.message = message,
				.destination_ids = {.items = &destination->id, .count = 1}};

	enqueue_route(&trial, broker, &unused);
	return broker->route->targets.count;
}

/* A send is charged before it is queued, since all that is queued is handled in this turn. */
static void charge_send(struct proxy *proxy, const struct send_spec *spec, bool is_list)
{
	struct broker *broker = proxy_broker(proxy);
	struct slice rest = spec->address.name;
	size_t fan_out = is_list ? 0 : local_fan_out(broker, spec->address, spec->message);

	for (struct slice part; is_list && slice_next_part(&rest, ',', &part);)
		fan_out += local_fan_out(broker, route_list_member(broker, spec->address, part),
					 spec->message);
	send_budget_charge(&proxy->owner->local_sends, &proxy->local_account, fan_out);
}

static void submit_send(struct proxy *proxy, const struct send_spec *spec, struct request *request)
{
	bool is_list = route_is_list(spec->address);
	struct proxy_op op = {
		.attempt = attempt_send,
		.call = is_list && !spec->transaction ? proxy_call_create(proxy, request)
						      : proxy_call_if_requested(proxy, request),
		.frame = {FRAME_SEND, FRAME_ADDRESS(spec->address), .head = spec->message->head,
			  .body = spec->message->content, .producer = spec->send_id.producer,
			  .number = spec->send_id.number, .packet_id = spec->packet_id,
			  .refuse_at_commit = spec->transaction && spec->refuse_at_commit,
			  .refusal_fails_commit = spec->refusal_fails_commit,
			  .unconfirmed = !request || spec->unconfirmed},
		.tx = proxy_tx_of(spec->transaction),
	};

	if (is_list)
		op.attempt = is_valid_list(proxy, spec->address, RIGHT_SEND) ? attempt_list_send
									     : attempt_locally;
	if (op.attempt != attempt_locally)
		charge_send(proxy, spec, is_list);
	pipeline_submit(proxy, &op);
}

void proxy_send_message(struct session *session, const struct send_spec *spec,
			struct request *request)
{
	struct proxy *proxy = proxy_of(session);
	struct send_spec resolved = *spec;

	resolved.address = registry_resolve(proxy_broker(proxy)->registry, spec->address);
	if (address_is_service(spec->address))
		proxy_service_request(proxy, spec, request);
	else
		submit_send(proxy, &resolved, request);
}

static bool attempt_declare(struct proxy *proxy, struct proxy_op *op)
{
	struct routed_list members = {.count = 1, .addresses = {frame_address(&op->frame)}};

	if (route_is_list(members.addresses[0])) {
		if (!is_valid_list(proxy, members.addresses[0], RIGHT_SEND) &&
		    !is_valid_list(proxy, members.addresses[0], RIGHT_CONSUME))
			return attempt_locally(proxy, op);
		if (!route_members(proxy, members.addresses[0], &members))
			return false;
	} else {
		int node_index = proxy_route(proxy, members.addresses[0]);

		if (node_index < 0)
			return false;
		members.node_indexes[0] = (unsigned)node_index;
	}
	for (size_t i = 0; i < members.count; i++) {
		address_frame(&op->frame, members.addresses[i]);
		proxy_send_frame(proxy, members.node_indexes[i], &op->frame, op->call);
	}
	return true;
}

static void submit_declaration(struct proxy *proxy, struct frame frame, struct address address,
			       struct request *request)
{
	address_frame(&frame, registry_resolve(proxy_broker(proxy)->registry, address));
	frame.temporary = address.temporary;
	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt_declare,
						  .call = proxy_call_create(proxy, request),
						  .frame = frame});
}

void proxy_declare(struct session *session, struct address address, uint64_t producer_number,
		   struct request *request)
{
	submit_declaration(proxy_of(session),
			   (struct frame){FRAME_DECLARE, .number = producer_number}, address,
			   request);
}

void proxy_destroy(struct session *session, struct address address, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	if (route_is_list(address))
		pipeline_submit(proxy, &(struct proxy_op){
					       .attempt = attempt_locally,
					       .call = proxy_call_create(proxy, request),
					       .frame = {FRAME_DESTROY, FRAME_ADDRESS(address)}});
	else
		submit_declaration(proxy, (struct frame){.type = FRAME_DESTROY}, address, request);
}
