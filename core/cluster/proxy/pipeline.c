/* A proxy's steps, which go out in order, and its calls, which are answered in order. */
#include "cluster/proxy/proxy.h"

enum {
	/* Sends stop long before. This bounds what else a client can pile up. */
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
	peer_send(proxy->cluster->seats[node_index].peer, frame);
	if (!call)
		return;
	call->pending_replies++;
	call->seats |= node_bit(node_index);
	if (!call->unordered)
		node->needs_sync = node->has_unconfirmed_sends = false;
}

/* A confirm also vouches for what was sent before it without one, to whichever node. */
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

	if (!call || !(call->seats & node_bit(node_index)))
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
		if (call->seats & node_bit(node_index))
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
		proxy->unrouted_since_ms = cluster_now_ms(proxy->cluster);
	if (node_index < 0)
		list_append_once(&proxy->cluster->blocked_proxies, &proxy->unrouted_link);
	return node_index;
}

int proxy_route(struct proxy *proxy, struct address address)
{
	return note_route(proxy, cluster_route_address(proxy->cluster, address));
}

int proxy_route_slot(struct proxy *proxy, unsigned slot)
{
	return note_route(proxy, cluster_route_slot(proxy->cluster, slot));
}

/* While the store is away, nobody has a server, and clients wait for as long as that takes. */
void proxies_retry_unrouted(struct cluster *cluster)
{
	struct status reason;
	bool all_wait = cluster->lapsed && cluster_accepts_clients(cluster, &reason);

	list_each(proxy, &cluster->blocked_proxies, struct proxy, unrouted_link) {
		if (all_wait)
			proxy->unrouted_since_ms = cluster_now_ms(cluster);
		proxy_wake(proxy);
	}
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
	struct buffer encoded = {0};

	if (list_empty(&proxy->backlog) && !proxy->node_sessions_ended && attempt_op(proxy, op))
		return;

	struct proxy_op *waiting = NEW(struct proxy_op);

	*waiting = *op;
	frame_encode(&op->frame, &encoded);
	waiting->frame_bytes = blob_create(buffer_slice(&encoded));
	buffer_free(&encoded);

	struct slice frame_bytes = blob_slice(waiting->frame_bytes);

	frame_decode(&frame_bytes, &waiting->frame);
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

/* Once its legs have ended, their answers may still come, but no more can be asked. */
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

static bool has_waited_too_long(const struct proxy *proxy, struct status *reason)
{
	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed step has left the list
	const struct proxy_op *first = list_first(&proxy->backlog, struct proxy_op, link);

	if (first && proxy->backlog_bytes - backlog_cost(first) >
			     BACKLOG_BYTES + proxy->cluster->broker->options.message_bytes)
		return !status_fail(reason, STATUS_TOO_MANY_REQUESTS,
				    "Too much of this connection waits for another node; connect "
				    "again, and wait for confirms.");
	return proxy->unrouted_since_ms &&
	       cluster_now_ms(proxy->cluster) - proxy->unrouted_since_ms >
		       cluster_route_timeout_ms(proxy->cluster) &&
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
		// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed step has left the list
		if (!attempt_op(proxy, op))
			break;
		op_free(proxy, op);
		unrouted_since_ms = 0;
	}
	if (proxy->unrouted_since_ms && unrouted_since_ms)
		proxy->unrouted_since_ms = unrouted_since_ms;
	if (proxy->node_sessions_ended) {
		status_set(&reason, STATUS_UNAVAILABLE, "The connection ended first.");
		drop_backlog(proxy, &reason);
	}
	finish_due(proxy);
	if (has_waited_too_long(proxy, &reason))
		proxy_terminate(proxy, &reason);
}
