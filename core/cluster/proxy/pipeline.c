#include "cluster/proxy/pipeline.h"

#include "cluster/proxy/proxy_consumer.h"

enum {
	/* Flow control stops sends long before this. It bounds all else that a client piles up. */
	BACKLOG_BYTES = 64 * MIB
};

static struct proxy_call *call_create(struct proxy *proxy, struct list *list)
{
	struct proxy_call *call = NEW(struct proxy_call);

	call->number = ++proxy->last_number;
	call->pending_replies = 1;
	list_init(&call->requester);
	list_append(list, &call->link);
	id_map_put(&proxy->calls_by_number, call->number, call);
	return call;
}

struct proxy_call *proxy_call_create(struct proxy *proxy, struct request *request)
{
	struct proxy_call *call = call_create(proxy, &proxy->calls);

	call->reports_refusal = !request;
	if (request)
		list_append(&call->requester, &request->link);
	return call;
}

struct proxy_call *proxy_call_if_requested(struct proxy *proxy, struct request *request)
{
	return request ? proxy_call_create(proxy, request) : NULL;
}

struct proxy_call *proxy_call_create_unordered(struct proxy *proxy)
{
	struct proxy_call *call = call_create(proxy, &proxy->unordered_calls);

	call->unordered = true;
	return call;
}

void proxy_call_refuse(struct proxy *proxy, struct proxy_call *call, const struct status *refusal)
{
	if (!call && !proxy->ended)
		proxy->events->refused(proxy->context, refusal);
	if (call && !call->refusal)
		call->refusal = memcpy(NEW(struct status), refusal, sizeof(*refusal));
}

void proxy_call_set_blocking(struct proxy *proxy, struct proxy_call *call)
{
	proxy->blocking_calls += !call->blocking;
	call->blocking = true;
}

static void finish(struct proxy *proxy, struct proxy_call *call)
{
	struct request *request = list_take(&call->requester, struct request, link);

	link_remove(&call->link);
	id_map_remove(&proxy->calls_by_number, call->number);
	proxy->blocking_calls -= call->blocking;
	if (request)
		request->done(request, call->refusal);
	else if (call->reports_refusal && call->refusal)
		proxy_call_refuse(proxy, NULL, call->refusal);
	if (call->on_finish)
		call->on_finish(proxy, call);
	free(call->refusal);
	free(call);
}

static void finish_due(struct proxy *proxy)
{
	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a finished call has left the list
	for (struct proxy_call *call;
	     (call = list_first(&proxy->calls, struct proxy_call, link)) && !call->pending_replies;)
		finish(proxy, call);
}

void proxy_send_frame(struct proxy *proxy, unsigned node_index, struct frame *frame,
		      struct proxy_call *call)
{
	struct proxy_node *node = &proxy->nodes[node_index];

	proxy_open_node_session(proxy, node_index, false);
	frame->session = proxy->id;
	frame->call = call ? call->number : 0;
	peer_send(proxy->owner->peers->by_index[node_index], frame);
	if (!call)
		return;
	call->pending_replies++;
	call->nodes |= node_bit(node_index);
	if (!call->unordered)
		node->needs_sync = node->has_unconfirmed_sends = false;
}

/* A confirm also covers the session's earlier unconfirmed changes, on whichever node they are. */
void proxy_call_mark_sent(struct proxy *proxy, struct proxy_call *call)
{
	for (unsigned node_index = 0; !call->unordered && node_index < MAX_NODES; node_index++)
		if (proxy->nodes[node_index].needs_sync)
			proxy_send_frame(proxy, node_index, &(struct frame){.type = FRAME_SYNC},
					 call);
	if (--call->pending_replies == 0)
		proxy_wake(proxy);
}

void pipeline_receive_reply(struct proxy *proxy, unsigned node_index, const struct frame *frame)
{
	struct proxy_call *call = id_map_get(&proxy->calls_by_number, frame->call);
	struct status storage;

	if (!call || !(call->nodes & node_bit(node_index)))
		return;
	if (frame->type == FRAME_PARKED) {
		call->unordered = true;
		list_move_last(&proxy->unordered_calls, &call->link);
	} else {
		call->pending_replies--;
		if (frame->code)
			proxy_call_refuse(proxy, call, frame_status(frame, &storage));
		if (call->on_reply)
			call->on_reply(proxy, call, frame);
	}
	if (call->unordered && !call->pending_replies)
		finish(proxy, call);
	finish_due(proxy);
	proxy_wake(proxy);
}

static bool awaits_node(const struct list *calls, unsigned node_index)
{
	list_each(call, calls, struct proxy_call, link)
		if (call->nodes & node_bit(node_index))
			return true;
	return false;
}

bool pipeline_awaits_node(const struct proxy *proxy, unsigned node_index)
{
	return awaits_node(&proxy->calls, node_index) ||
	       awaits_node(&proxy->unordered_calls, node_index);
}

static int note_route(struct proxy *proxy, int node_index)
{
	if (node_index < 0 && !proxy->unrouted_since_ms)
		proxy->unrouted_since_ms = local_node_now_ms(proxy->owner->local);
	if (node_index < 0)
		list_append_once(&proxy->owner->unrouted, &proxy->unrouted_link);
	return node_index;
}

int proxy_route(struct proxy *proxy, struct address address)
{
	return note_route(proxy, routing_node_of_address(proxy->owner->routing, address));
}

/*
 * Whether the proxy has sends that may be lost on a link which has yet to time out. Its client will
 * resend those, so later ones must not reach the destination's new owner first.
 */
static bool awaits_superseded_node(const struct proxy *proxy, int except_index)
{
	for (node_set nodes = proxy->owner->routing->superseded; nodes; nodes &= nodes - 1) {
		unsigned node_index = (unsigned)__builtin_ctz(nodes);

		if ((int)node_index != except_index && pipeline_awaits_node(proxy, node_index))
			return true;
	}
	return false;
}

int proxy_route_send(struct proxy *proxy, struct address address)
{
	int node_index = routing_node_of_address(proxy->owner->routing, address);

	return note_route(proxy, awaits_superseded_node(proxy, node_index) ? -1 : node_index);
}

int proxy_route_slot(struct proxy *proxy, unsigned slot)
{
	return note_route(proxy, routing_node_of_slot(proxy->owner->routing, slot));
}

bool pipeline_no_op(struct proxy *proxy, struct proxy_op *op)
{
	(void)proxy;
	(void)op;
	return true;
}

static bool attempt_op(struct proxy *proxy, struct proxy_op *op)
{
	if (!op->attempt(proxy, op))
		return false;
	if (op->call)
		proxy_call_mark_sent(proxy, op->call);
	return true;
}

static size_t backlog_cost(const struct proxy_op *op)
{
	return sizeof(*op) + op->frame_bytes->length;
}

void pipeline_submit(struct proxy *proxy, struct proxy_op *op)
{
	if (list_empty(&proxy->backlog) && !proxy->node_sessions_ended && attempt_op(proxy, op))
		return;

	struct proxy_op *waiting = NEW(struct proxy_op);

	*waiting = *op;
	waiting->frame_bytes = frame_to_blob(&op->frame);
	waiting->frame = frame_from_blob(waiting->frame_bytes);
	list_append(&proxy->backlog, &waiting->link);
	proxy->backlog_bytes += backlog_cost(waiting);
	proxy_wake(proxy);
}

static void op_free(struct proxy *proxy, struct proxy_op *op)
{
	proxy->backlog_bytes -= backlog_cost(op);
	link_remove(&op->link);
	blob_release(op->frame_bytes);
	free(op);
}

/* After FRAME_END, replies may still arrive, but nothing more can be sent. */
static void drop_backlog(struct proxy *proxy, const struct status *reason)
{
	list_each(op, &proxy->backlog, struct proxy_op, link) {
		if (op->call) {
			proxy_call_refuse(proxy, op->call, reason);
			op->call->pending_replies--;
		}
		op_free(proxy, op);
	}
}

void pipeline_fail_all(struct proxy *proxy, const struct status *reason)
{
	while (!list_empty(&proxy->calls) || !list_empty(&proxy->unordered_calls) ||
	       !list_empty(&proxy->backlog)) {
		drop_backlog(proxy, reason);
		list_append_all(&proxy->calls, &proxy->unordered_calls);

		struct proxy_call *call = list_take(&proxy->calls, struct proxy_call, link);

		if (call) {
			proxy_call_refuse(proxy, call, reason);
			finish(proxy, call);
		}
	}
}

static bool backlog_exceeds_limits(const struct proxy *proxy, struct status *reason)
{
	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed operation has left the list
	const struct proxy_op *first = list_first(&proxy->backlog, struct proxy_op, link);

	if (first && proxy->backlog_bytes - backlog_cost(first) >
			     BACKLOG_BYTES + proxy_broker(proxy)->options.message_bytes)
		return !status_fail(reason, STATUS_TOO_MANY_REQUESTS,
				    "Too much of this connection waits for another node; connect "
				    "again, and wait for confirms.");
	return proxy->unrouted_since_ms &&
	       local_node_now_ms(proxy->owner->local) - proxy->unrouted_since_ms >
		       routing_timeout_ms(proxy->owner->routing) &&
	       !status_fail(
		       reason, STATUS_UNAVAILABLE,
		       "This node cannot reach the owner of a destination; connect to another.");
}

void pipeline_run(struct proxy *proxy)
{
	int64_t unrouted_since_ms = proxy->unrouted_since_ms;
	struct status reason;

	proxy->unrouted_since_ms = 0;
	link_remove(&proxy->unrouted_link);
	proxy_consumers_reattach(proxy);
	for (struct proxy_op *op; !proxy->node_sessions_ended &&
				  (op = list_first(&proxy->backlog, struct proxy_op, link));) {
		// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed operation has left the list
		if (!attempt_op(proxy, op))
			break;
		op_free(proxy, op);
		unrouted_since_ms = 0;
	}
	/*
	 * A blocking call can wait without end for a paused or full queue. Once the client has
	 * gone, that times out like a missing route, or the messages that it held would never
	 * return.
	 */
	if (proxy->ended && proxy->blocking_calls && !list_empty(&proxy->backlog))
		note_route(proxy, -1);
	/* Without progress, the wait for a route keeps its original start. */
	if (proxy->unrouted_since_ms && unrouted_since_ms)
		proxy->unrouted_since_ms = unrouted_since_ms;
	if (proxy->node_sessions_ended) {
		status_set(&reason, STATUS_UNAVAILABLE, "The connection ended first.");
		drop_backlog(proxy, &reason);
	}
	finish_due(proxy);
	if (backlog_exceeds_limits(proxy, &reason))
		proxy_terminate(proxy, &reason);
}
