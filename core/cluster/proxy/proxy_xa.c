/*
 * A proxy's share of XA branches. A branch is always a pact, whose home is the owner of its xid's
 * slot, since any connection to any node may decide it.
 */
#include "base/fields.h"
#include "cluster/proxy/proxy.h"

static int route_home(const struct venture *venture)
{
	struct xid xid;

	key_is_xid(venture_key(venture), &xid);
	return proxy_route_slot(venture->proxy, xid_slot(xid));
}

static void on_awaited(struct proxy *proxy, struct call *call)
{
	struct venture *venture = call->subject;

	venture->awaited--;
	if (call->refusal && !venture->refusal)
		venture->refusal = memcpy(NEW(struct status), call->refusal, sizeof(struct status));
	/* Its home has no use for the part that was begun, so it would never end it. */
	if ((call->refusal || venture->repeats) && call->subject_number && !proxy->departed)
		proxy_send(proxy, (unsigned)call->subject_number - 1,
			   &(struct frame){FRAME_ROLLBACK, .key = venture_key(venture),
					   .return_to = true},
			   NULL);
}

static struct call *await(struct venture *venture)
{
	struct call *call = call_aside(venture->proxy);

	venture->awaited++;
	call->subject = venture;
	call->then = on_awaited;
	return call;
}

static void on_enlisted(struct proxy *proxy, struct call *call, const struct frame *answer)
{
	(void)proxy;
	((struct venture *)call->subject)->repeats |= answer->repeats;
}

/* Its home hears of a part only once that is there, so that a dismissal cannot come before it. */
bool venture_enlist(struct venture *venture, unsigned node_index)
{
	struct proxy *proxy = venture->proxy;
	int home = venture->awaited ? -1 : route_home(venture);

	if (home < 0)
		return false;
	if (venture->enlisted & node_bit(node_index))
		return true;

	struct call *call = await(venture);

	if (!(venture->parts & node_bit(node_index))) {
		venture->parts |= node_bit(node_index);
		proxy_send(proxy, node_index,
			   &(struct frame){FRAME_BEGIN, .key = venture_key(venture)}, call);
	} else {
		venture->enlisted |= node_bit(node_index);
		call->hear = on_enlisted;
		call->subject_number = node_index + 1;
		proxy_send(proxy, (unsigned)home,
			   &(struct frame){FRAME_XA_ENLIST, .key = venture_key(venture),
					   .epoch = proxy->cluster->seats[node_index].peer->epoch},
			   call);
	}
	call_launch(proxy, call);
	return false;
}

/* Those that were only asked for, and have not been used. */
static void prune(struct proxy *proxy)
{
	list_each(venture, &proxy->ventures, struct venture, link)
		if (venture->is_listed && !venture->parts && !venture->doom)
			venture_free(venture);
}

static struct venture *venture_for(struct proxy *proxy, struct xid xid)
{
	struct buffer key = {0};

	key_add_xid(&key, xid);

	struct venture *venture =
		name_map_find(&proxy->ventures_by_key, buffer_slice(&key), struct venture);

	if (venture) {
		buffer_free(&key);
		return venture;
	}
	if (list_empty(&proxy->backlog))
		prune(proxy);
	venture = venture_create(proxy, &key);
	venture->is_xa = venture->is_listed = true;
	name_map_put(&proxy->ventures_by_key, &venture->named);
	return venture;
}

/* Only its home knows the branch, so what is wrong with it shows once it is used. */
struct transaction *proxy_xa_transaction(struct session *session, struct xid xid,
					 struct status *status)
{
	struct proxy *proxy = proxy_of(session);
	struct venture *venture = venture_for(proxy, xid);

	if (venture->refusal)
		*status = *venture->refusal;
	else if (venture->repeats)
		status->code = STATUS_OK;
	else if (venture->parts || transaction_check_count(proxy->venture_count - 1, status))
		return (struct transaction *)venture;
	return NULL;
}

/* All that the session has sent to the parts must be there before their home can ask for them. */
static bool take_xa_step(struct proxy *proxy, struct step *step)
{
	struct venture *venture = step->venture;
	struct frame doom = {FRAME_XA_ENLIST, .key = venture_key(venture)};

	if (venture->awaited || proxy->fences)
		return false;
	if (venture->parts && !venture->is_flushed) {
		struct call *call = await(venture);

		venture->is_flushed = true;
		venture_send_to_parts(venture, (struct frame){.type = FRAME_SYNC}, call);
		call_launch(proxy, call);
		return false;
	}

	int home = route_home(venture);

	if (home < 0)
		return false;
	frame_set_status(&doom, venture->doom);
	if (venture->doom)
		proxy_send(proxy, (unsigned)home, &doom, NULL);
	step->frame.key = venture_key(venture);
	proxy_send(proxy, (unsigned)home, &step->frame, step->call);
	/* After a reconnect, a client repeats its prepare and its commit without waiting between.
	 */
	if (step->frame.type == FRAME_XA_PREPARE || step->frame.type == FRAME_XA_COMMIT)
		call_fence(proxy, step->call);
	venture_free(venture);
	return true;
}

/* Each of them ends the session's venture in the branch. Further work begins another. */
static struct call *xa_step(struct session *session, struct xid xid, struct frame frame,
			    struct request *request)
{
	struct proxy *proxy = proxy_of(session);
	struct step step = {take_xa_step, call_always(proxy, request), frame,
			    .venture = venture_for(proxy, xid)};

	venture_unlist(step.venture);
	proxy_step(proxy, &step);
	return step.call;
}

void proxy_xa_start(struct session *session, struct xid xid, struct request *request)
{
	xa_step(session, xid, (struct frame){.type = FRAME_XA_START}, request);
}

void proxy_xa_end(struct session *session, struct xid xid, struct request *request)
{
	xa_step(session, xid, (struct frame){.type = FRAME_XA_END}, request);
}

static void on_prepared(struct proxy *proxy, struct call *call, const struct frame *answer)
{
	(void)proxy;
	if (!list_empty(&call->asker))
		*(bool *)call->subject |= answer->read_only;
}

void proxy_xa_prepare(struct session *session, struct xid xid, bool *read_only,
		      struct request *request)
{
	struct call *call =
		xa_step(session, xid, (struct frame){.type = FRAME_XA_PREPARE}, request);

	*read_only = false;
	call->hear = on_prepared;
	call->subject = read_only;
}

void proxy_xa_commit(struct session *session, struct xid xid, bool one_phase,
		     struct request *request)
{
	xa_step(session, xid, (struct frame){FRAME_XA_COMMIT, .one_phase = one_phase}, request);
}

void proxy_xa_rollback(struct session *session, struct xid xid, struct request *request)
{
	xa_step(session, xid, (struct frame){.type = FRAME_XA_ROLLBACK}, request);
}

void proxy_xa_forget(struct session *session, struct xid xid, struct request *request)
{
	xa_step(session, xid, (struct frame){.type = FRAME_XA_FORGET}, request);
}

/* A branch in a slot that has no server yet would be missed. */
static bool take_survey(struct proxy *proxy, struct step *step)
{
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
		if (proxy->fences || proxy_route_slot(proxy, slot) < 0)
			return false;
	proxy->surveyed.length = 0;
	call_fence(proxy, step->call);
	cluster_each_peer(peer, proxy->cluster)
		proxy_send(proxy, peer->node_index, &step->frame, step->call);
	return true;
}

void proxy_xa_collect(struct broker *broker, struct session *session, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	(void)broker;
	proxy_step(proxy, &(struct step){take_survey, call_always(proxy, request),
					 .frame.type = FRAME_XA_COLLECT});
}

void proxy_xa_recover(struct broker *broker, struct session *session,
		      void (*visit)(void *context, struct xid xid), void *context)
{
	struct reader keys =
		reader_of(session ? buffer_slice(&proxy_of(session)->surveyed) : SLICE(""));
	struct xid xid;

	(void)broker;
	while (reader_has_more(&keys) && key_is_xid(reader_sized(&keys), &xid))
		visit(context, xid);
}
