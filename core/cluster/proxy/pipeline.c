/* A proxy's steps, which go out in order, and its calls, which are answered in order. */
#include "cluster/proxy/proxy.h"

enum {
	/* Sends stop long before. This bounds what else a client can pile up. */
	BACKLOG_BYTES = 64 * MIB
};

static struct call *call_create(struct proxy *proxy, struct list *list)
{
	struct call *call = NEW(struct call);

	call->number = ++proxy->last_number;
	call->awaited = 1;
	list_init(&call->asker);
	list_append(list, &call->link);
	id_map_put(&proxy->calls_by_number, call->number, call);
	return call;
}

struct call *call_always(struct proxy *proxy, struct request *request)
{
	struct call *call = call_create(proxy, &proxy->calls);

	call->reports = !request;
	if (request)
		list_append(&call->asker, &request->link);
	return call;
}

struct call *call_for(struct proxy *proxy, struct request *request)
{
	return request ? call_always(proxy, request) : NULL;
}

struct call *call_aside(struct proxy *proxy)
{
	struct call *call = call_create(proxy, &proxy->calls_aside);

	call->aside = true;
	return call;
}

void call_refuse(struct proxy *proxy, struct call *call, const struct status *refusal)
{
	if (!call && !proxy->ended)
		proxy->events->refused(proxy->context, refusal);
	if (call && !call->refusal)
		call->refusal = memcpy(NEW(struct status), refusal, sizeof(*refusal));
}

void call_fence(struct proxy *proxy, struct call *call)
{
	proxy->fences += !call->fences;
	call->fences = true;
}

static void finish(struct proxy *proxy, struct call *call)
{
	struct request *request = list_take(&call->asker, struct request, link);

	link_remove(&call->link);
	id_map_remove(&proxy->calls_by_number, call->number);
	proxy->fences -= call->fences;
	if (request)
		request->done(request, call->refusal);
	else if (call->reports && call->refusal)
		call_refuse(proxy, NULL, call->refusal);
	if (call->then)
		call->then(proxy, call);
	free(call->refusal);
	free(call);
}

static void finish_due(struct proxy *proxy)
{
	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a finished call has left the list
	for (struct call *call;
	     (call = list_first(&proxy->calls, struct call, link)) && !call->awaited;)
		finish(proxy, call);
}

void proxy_send(struct proxy *proxy, unsigned node_index, struct frame *frame, struct call *call)
{
	struct limb *limb = &proxy->limbs[node_index];

	proxy_reach(proxy, node_index, false);
	frame->session = proxy->id;
	frame->call = call ? call->number : 0;
	peer_send(proxy->cluster->seats[node_index].peer, frame);
	if (!call)
		return;
	call->awaited++;
	call->seats |= node_bit(node_index);
	if (!call->aside)
		limb->dirty = limb->has_blind_sends = false;
}

/* A confirm also vouches for what was sent before it without one, to whichever node. */
void call_launch(struct proxy *proxy, struct call *call)
{
	for (unsigned node_index = 0; !call->aside && node_index < MAX_NODES; node_index++)
		if (proxy->limbs[node_index].dirty)
			proxy_send(proxy, node_index, &(struct frame){.type = FRAME_SYNC}, call);
	if (--call->awaited == 0)
		proxy_wake(proxy);
}

void steps_take_answer(struct proxy *proxy, unsigned node_index, const struct frame *frame)
{
	struct call *call = id_map_get(&proxy->calls_by_number, frame->call);
	struct status room;

	if (!call || !(call->seats & node_bit(node_index)))
		return;
	if (frame->type == FRAME_PARKED) {
		call->aside = true;
		list_move_last(&proxy->calls_aside, &call->link);
	} else {
		call->awaited--;
		if (frame->code)
			call_refuse(proxy, call, frame_status(frame, &room));
		if (call->hear)
			call->hear(proxy, call, frame);
	}
	if (call->aside && !call->awaited)
		finish(proxy, call);
	finish_due(proxy);
	proxy_wake(proxy);
}

static bool awaits_seat(const struct list *calls, unsigned node_index)
{
	list_each(call, calls, struct call, link)
		if (call->seats & node_bit(node_index))
			return true;
	return false;
}

bool steps_await_seat(const struct proxy *proxy, unsigned node_index)
{
	return awaits_seat(&proxy->calls, node_index) ||
	       awaits_seat(&proxy->calls_aside, node_index);
}

static int note_route(struct proxy *proxy, int node_index)
{
	if (node_index < 0 && !proxy->unrouted_since_ms)
		proxy->unrouted_since_ms = cluster_now_ms(proxy->cluster);
	if (node_index < 0)
		list_append_once(&proxy->cluster->blocked_proxies, &proxy->blocked);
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
void proxies_retry(struct cluster *cluster)
{
	struct status reason;
	bool all_wait = cluster->lapsed && cluster_accepts_clients(cluster, &reason);

	list_each(proxy, &cluster->blocked_proxies, struct proxy, blocked) {
		if (all_wait)
			proxy->unrouted_since_ms = cluster_now_ms(cluster);
		proxy_wake(proxy);
	}
}

bool step_pass(struct proxy *proxy, struct step *step)
{
	(void)proxy;
	(void)step;
	return true;
}

static bool try_step(struct proxy *proxy, struct step *step)
{
	if (!step->take(proxy, step))
		return false;
	if (step->call)
		call_launch(proxy, step->call);
	return true;
}

static size_t weight_of(const struct step *step)
{
	return sizeof(*step) + step->kept->length;
}

void proxy_step(struct proxy *proxy, struct step *step)
{
	struct buffer encoded = {0};

	if (list_empty(&proxy->backlog) && !proxy->departed && try_step(proxy, step))
		return;

	struct step *waiting = NEW(struct step);

	*waiting = *step;
	frame_encode(&step->frame, &encoded);
	waiting->kept = blob_create(buffer_slice(&encoded));
	buffer_free(&encoded);

	struct slice kept = blob_slice(waiting->kept);

	frame_decode(&kept, &waiting->frame);
	list_append(&proxy->backlog, &waiting->link);
	proxy->backlog_bytes += weight_of(waiting);
	proxy_wake(proxy);
}

static void step_free(struct proxy *proxy, struct step *step)
{
	proxy->backlog_bytes -= weight_of(step);
	link_remove(&step->link);
	blob_release(step->kept);
	free(step);
}

/* Once its legs have ended, their answers may still come, but no more can be asked. */
static void drop_backlog(struct proxy *proxy, const struct status *reason)
{
	list_each(step, &proxy->backlog, struct step, link) {
		if (step->call) {
			call_refuse(proxy, step->call, reason);
			step->call->awaited--;
		}
		step_free(proxy, step);
	}
}

void steps_give_up(struct proxy *proxy, const struct status *reason)
{
	while (!list_empty(&proxy->calls) || !list_empty(&proxy->calls_aside) ||
	       !list_empty(&proxy->backlog)) {
		drop_backlog(proxy, reason);
		list_append_all(&proxy->calls, &proxy->calls_aside);

		struct call *call = list_take(&proxy->calls, struct call, link);

		if (call) {
			call_refuse(proxy, call, reason);
			finish(proxy, call);
		}
	}
}

static bool has_waited_too_long(const struct proxy *proxy, struct status *reason)
{
	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed step has left the list
	const struct step *first = list_first(&proxy->backlog, struct step, link);

	if (first && proxy->backlog_bytes - weight_of(first) >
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

void steps_run(struct proxy *proxy)
{
	int64_t unrouted_since_ms = proxy->unrouted_since_ms;
	struct status reason;

	proxy->unrouted_since_ms = 0;
	link_remove(&proxy->blocked);
	consumers_attach(proxy);
	for (struct step *step;
	     !proxy->departed && (step = list_first(&proxy->backlog, struct step, link));) {
		// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed step has left the list
		if (!try_step(proxy, step))
			break;
		step_free(proxy, step);
		unrouted_since_ms = 0;
	}
	if (proxy->unrouted_since_ms && unrouted_since_ms)
		proxy->unrouted_since_ms = unrouted_since_ms;
	if (proxy->departed) {
		status_set(&reason, STATUS_UNAVAILABLE, "The connection ended first.");
		drop_backlog(proxy, &reason);
	}
	finish_due(proxy);
	if (has_waited_too_long(proxy, &reason))
		proxy_terminate(proxy, &reason);
}
