/* A proxy's sends, and its temporary destinations. */
#include "broker/ingress/access.h"
#include "cluster/proxy/proxy.h"

bool proxy_may_send(struct session *session)
{
	struct proxy *proxy = proxy_of(session);

	proxy->held_back = proxy->backlog_bytes >= WINDOW_BYTES;
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		proxy->held_back |= proxy->limbs[node_index].untaken_bytes >= WINDOW_BYTES;
	return !proxy->held_back;
}

static void send_to(struct proxy *proxy, unsigned node_index, struct frame *frame,
		    struct call *call)
{
	struct limb *limb = &proxy->limbs[node_index];

	frame->consumes = proxy->consumer_count > 0;
	proxy_send(proxy, node_index, frame, call);
	limb->untaken_bytes += (uint32_t)frame_weight(frame);
	if (!call && !frame->key.length)
		limb->dirty = limb->has_blind_sends = true;
}

static bool take_send(struct proxy *proxy, struct step *step)
{
	if (venture_excuses(proxy, step))
		return true;

	int node_index = proxy->fences ? -1 : proxy_route(proxy, frame_address(&step->frame));

	if (node_index < 0 || !venture_reach(step->venture, (unsigned)node_index))
		return false;
	step->frame.key = venture_key(step->venture);
	send_to(proxy, (unsigned)node_index, &step->frame, step->call);
	return true;
}

/* The different members of a list, and their servers. */
struct members {
	size_t count;
	struct address addresses[LIMIT_LIST_DESTINATIONS];
	unsigned seats[LIMIT_LIST_DESTINATIONS];
};

static bool is_among(const struct members *members, struct address address)
{
	for (size_t i = 0; i < members->count; i++)
		if (members->addresses[i].type == address.type &&
		    slice_equal(members->addresses[i].name, address.name))
			return true;
	return false;
}

/* The list has passed route_check_list(). */
static bool route_members(struct proxy *proxy, struct address list, struct members *members)
{
	struct slice rest = list.name;

	members->count = 0;
	for (struct slice part; slice_next_part(&rest, ',', &part);) {
		struct address member = route_list_member(list, part);
		int node_index = proxy_route(proxy, member);

		if (node_index < 0)
			return false;
		if (is_among(members, member))
			continue;
		members->addresses[members->count] = member;
		members->seats[members->count++] = (unsigned)node_index;
	}
	return true;
}

static void address_frame(struct frame *frame, struct address address)
{
	frame->topic = address.type == DESTINATION_TOPIC;
	frame->name = address.name;
}

/* Each member counts as a producer of its own, or all but the first would be taken for repeats. */
static void send_to_members(struct proxy *proxy, struct step *step, const struct members *members,
			    struct venture *venture, struct call *call)
{
	struct buffer producer = {0};
	struct frame frame = step->frame;

	frame.key = venture_key(venture);
	frame.refuse_at_commit |= venture != step->venture;
	frame.refusal_fails_commit = true;
	for (size_t i = 0; i < members->count; i++) {
		producer.length = 0;
		buffer_add(&producer, step->frame.producer);
		if (producer.length)
			buffer_add_byte(&producer, (uint8_t)i);
		frame.producer = buffer_slice(&producer);
		address_frame(&frame, members->addresses[i]);
		venture_reach(venture, members->seats[i]);
		send_to(proxy, members->seats[i], &frame, call);
	}
	buffer_free(&producer);
}

/* All of a list or none get the message, so outside a transaction it gets one of its own. */
static bool take_list_send(struct proxy *proxy, struct step *step)
{
	struct members members;

	if (venture_excuses(proxy, step))
		return true;
	if (proxy->fences || !route_members(proxy, frame_address(&step->frame), &members))
		return false;
	for (size_t i = 0; i < members.count; i++)
		if (!venture_reach(step->venture, members.seats[i]))
			return false;

	struct venture *own = step->venture ? NULL : venture_create_local(proxy);

	send_to_members(proxy, step, &members, own ? own : step->venture, own ? NULL : step->call);
	if (own)
		venture_commit(own, step->call);
	return true;
}

/* One that is refused as a whole goes whole to this node's leg, which has the words for that. */
static bool take_at_home(struct proxy *proxy, struct step *step)
{
	unsigned node_index = proxy->cluster->self.node_index;

	if (venture_excuses(proxy, step))
		return true;
	if (!venture_reach(step->venture, node_index))
		return false;
	step->frame.key = venture_key(step->venture);
	if (step->frame.type == FRAME_SEND)
		send_to(proxy, node_index, &step->frame, step->call);
	else
		proxy_send(proxy, node_index, &step->frame, step->call);
	return true;
}

static bool is_sound_list(const struct proxy *proxy, struct address list, enum right right)
{
	const struct broker *broker = proxy->cluster->broker;
	struct status unused;

	return access_require_each(proxy->principal, right, broker, list, &unused) &&
	       route_check_list(broker, list, &unused);
}

void proxy_send_message(struct session *session, const struct send_spec *spec,
			struct request *request)
{
	struct proxy *proxy = proxy_of(session);
	bool is_list = route_is_list(spec->address);
	struct step step = {
		take_send,
		is_list && !spec->transaction ? call_always(proxy, request)
					      : call_for(proxy, request),
		{FRAME_SEND, FRAME_ADDRESS(spec->address), .head = spec->message->head,
		 .body = spec->message->content, .producer = spec->send_id.producer,
		 .number = spec->send_id.number,
		 .refuse_at_commit = spec->transaction && spec->refuse_at_commit,
		 .refusal_fails_commit = spec->refusal_fails_commit,
		 .unconfirmed = !request || spec->unconfirmed},
		.venture = venture_of(spec->transaction),
	};

	if (is_list)
		step.take = is_sound_list(proxy, spec->address, RIGHT_SEND) ? take_list_send
									    : take_at_home;
	proxy_step(proxy, &step);
}

static bool take_declare(struct proxy *proxy, struct step *step)
{
	struct members members = {1, .addresses = {frame_address(&step->frame)}};

	if (route_is_list(members.addresses[0])) {
		if (!is_sound_list(proxy, members.addresses[0], RIGHT_SEND) &&
		    !is_sound_list(proxy, members.addresses[0], RIGHT_CONSUME))
			return take_at_home(proxy, step);
		if (!route_members(proxy, members.addresses[0], &members))
			return false;
	} else {
		int node_index = proxy_route(proxy, members.addresses[0]);

		if (node_index < 0)
			return false;
		members.seats[0] = (unsigned)node_index;
	}
	for (size_t i = 0; i < members.count; i++) {
		address_frame(&step->frame, members.addresses[i]);
		proxy_send(proxy, members.seats[i], &step->frame, step->call);
	}
	return true;
}

void proxy_declare(struct session *session, struct address address, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	proxy_step(proxy, &(struct step){take_declare, call_always(proxy, request),
					 .frame = {FRAME_DECLARE, FRAME_ADDRESS(address)}});
}

void proxy_tell_temporaries(struct proxy *proxy, unsigned node_index)
{
	const struct session *home = proxy_home(proxy);

	for (size_t i = 0; home && i < home->temporaries.ids.count; i++) {
		const struct destination *destination = registry_destination(
			home->broker->registry, home->temporaries.ids.items[i]);

		if (destination)
			proxy_send(proxy, node_index,
				   &(struct frame){FRAME_TEMPORARY,
						   FRAME_ADDRESS(destination_address(destination)),
						   .exists = true},
				   NULL);
	}
}

/* Every node has to know it before a message names it as the place for a reply. */
static bool take_temporary(struct proxy *proxy, struct step *step)
{
	call_fence(proxy, step->call);
	cluster_each_peer(peer, proxy->cluster)
		proxy_send(proxy, peer->node_index, &step->frame, step->call);
	return true;
}

static void announce_temporary(struct proxy *proxy, struct address address, bool exists)
{
	proxy_step(proxy, &(struct step){take_temporary, call_always(proxy, NULL),
					 .frame = {FRAME_TEMPORARY, FRAME_ADDRESS(address),
						   .exists = exists}});
}

bool proxy_create_temporary(struct session *session, struct address address, struct status *status)
{
	struct proxy *proxy = proxy_of(session);
	struct session *home = proxy_require_home(proxy, status);
	size_t count = home ? home->temporaries.ids.count : 0;

	if (!home || !session_create_temporary(home, address, status))
		return false;
	/* With steps still to be answered, one of them may be its deletion. */
	if (home->temporaries.ids.count != count || proxy->fences)
		announce_temporary(proxy, address, true);
	return true;
}

bool proxy_delete_temporary(struct session *session, struct address address, struct status *status)
{
	struct proxy *proxy = proxy_of(session);
	struct session *home = proxy_require_home(proxy, status);
	const struct destination *found = registry_find_temporary(proxy->cluster->broker->registry,
								  address.type, address.name);

	if (!home || !found || found->owner_session_id != proxy->id)
		return home && session_delete_temporary(home, address, status);
	announce_temporary(proxy, address, false);
	return true;
}

void proxy_watch_temporaries(struct session *session, bool watch)
{
	proxy_step(proxy_of(session),
		   &(struct step){take_at_home, .frame = {FRAME_WATCH, .exists = watch}});
}
