/*
 * A proxy's transactions. One gets a part on each leg that it comes to use. With one part, that leg
 * commits it; with more, it becomes a pact, whose home is this node.
 */
#include "base/fields.h"
#include "cluster/proxy/proxy.h"

struct venture *venture_create(struct proxy *proxy, struct buffer *key)
{
	struct venture *venture = memory_zeroed(1, sizeof(*venture) + key->length);

	slice_copy(venture->key, buffer_slice(key));
	venture->named.name = (struct slice){venture->key, key->length};
	venture->proxy = proxy;
	list_append(&proxy->ventures, &venture->link);
	proxy->venture_count++;
	buffer_free(key);
	return venture;
}

struct venture *venture_create_local(struct proxy *proxy)
{
	struct buffer key = {0};

	key_add_number(&key, ++proxy->last_number);
	return venture_create(proxy, &key);
}

void venture_unlist(struct venture *venture)
{
	if (venture->is_listed)
		name_map_remove(&venture->proxy->ventures_by_key, &venture->named);
	venture->is_listed = false;
}

void venture_free(struct venture *venture)
{
	venture_unlist(venture);
	venture->proxy->venture_count--;
	link_remove(&venture->link);
	free(venture->doom);
	free(venture->refusal);
	free(venture);
}

void ventures_free(struct proxy *proxy)
{
	list_each(venture, &proxy->ventures, struct venture, link)
		venture_free(venture);
	buffer_free(&proxy->surveyed);
}

bool ventures_use_seat(const struct proxy *proxy, unsigned node_index)
{
	list_each(venture, &proxy->ventures, struct venture, link)
		if (venture->parts & node_bit(node_index))
			return true;
	return false;
}

void venture_send_to_parts(struct venture *venture, struct frame frame, struct call *call)
{
	frame.key = venture_key(venture);
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++) {
		if (!(venture->parts & node_bit(node_index)))
			continue;
		proxy_send(venture->proxy, node_index, &frame, call);
		venture->proxy->limbs[node_index].dirty |= !call;
	}
}

bool venture_reach(struct venture *venture, unsigned node_index)
{
	if (venture && venture->is_xa)
		return (venture->enlisted & node_bit(node_index) && !venture->awaited) ||
		       venture_enlist(venture, node_index);
	if (venture && !(venture->parts & node_bit(node_index))) {
		venture->parts |= node_bit(node_index);
		proxy_send(venture->proxy, node_index,
			   &(struct frame){FRAME_BEGIN, .key = venture_key(venture)}, NULL);
	}
	return true;
}

bool venture_excuses(struct proxy *proxy, const struct step *step)
{
	struct venture *venture = step->venture;

	if (!venture || venture->awaited || (!venture->refusal && !venture->repeats))
		return false;
	if (venture->refusal)
		venture_doom(venture, venture->refusal);
	if (venture->refusal && step->call && !step->frame.refuse_at_commit)
		call_refuse(proxy, step->call, venture->refusal);
	return true;
}

void venture_doom(struct venture *venture, const struct status *reason)
{
	if (!venture->doom)
		venture->doom = memcpy(NEW(struct status), reason, sizeof(*reason));
}

static bool take_doom(struct proxy *proxy, struct step *step)
{
	struct status room;

	(void)proxy;
	venture_doom(step->venture, frame_status(&step->frame, &room));
	return true;
}

void proxy_doom(struct transaction *transaction, const struct status *reason)
{
	struct step step = {take_doom, .venture = venture_of(transaction)};

	frame_set_status(&step.frame, reason);
	proxy_step(step.venture->proxy, &step);
}

struct transaction *proxy_begin(struct session *session, struct request *request)
{
	struct proxy *proxy = proxy_of(session);
	struct call *call = call_for(proxy, request);
	struct status refusal;
	bool allowed = transaction_check_count(proxy->venture_count, &refusal);

	if (!allowed)
		call_refuse(proxy, call, &refusal);
	if (call)
		proxy_step(proxy, &(struct step){step_pass, .call = call});
	return allowed ? (struct transaction *)venture_create_local(proxy) : NULL;
}

void venture_commit(struct venture *venture, struct call *call)
{
	struct proxy *proxy = venture->proxy;
	unsigned own_seat = proxy->cluster->self.node_index;
	struct frame frame = {FRAME_COMMIT, .key = venture_key(venture)};
	struct buffer epochs = {0};

	frame_set_status(&frame, venture->doom);
	if (!venture->parts && venture->doom)
		venture_reach(venture, own_seat);
	if (venture->doom || __builtin_popcount(venture->parts) <= 1) {
		venture_send_to_parts(venture, frame, call);
	} else {
		cluster_each_peer(peer,
				  proxy->cluster) if (venture->parts & node_bit(peer->node_index))
			fields_add_varint(&epochs, peer->epoch);
		frame.ids = buffer_slice(&epochs);
		call_fence(proxy, call);
		proxy_send(proxy, own_seat, &frame, call);
	}
	buffer_free(&epochs);
	venture_free(venture);
}

static bool take_commit(struct proxy *proxy, struct step *step)
{
	if (proxy->fences)
		return false;
	venture_commit(step->venture, step->call);
	return true;
}

void proxy_commit(struct session *session, struct transaction *transaction, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	proxy_step(proxy, &(struct step){take_commit, call_always(proxy, request),
					 .venture = venture_of(transaction)});
}

static bool take_rollback(struct proxy *proxy, struct step *step)
{
	(void)proxy;
	venture_send_to_parts(step->venture, (struct frame){.type = FRAME_ROLLBACK}, step->call);
	venture_free(step->venture);
	return true;
}

void proxy_rollback(struct session *session, struct transaction *transaction,
		    struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	proxy_step(proxy, &(struct step){take_rollback, call_for(proxy, request),
					 .venture = venture_of(transaction)});
}
