/*
 * A proxy's consumers. Each has a tap on the leg where its destination is; a list has one for each
 * member, and a wildcard over queues one on every node. A tap follows its destination to a new
 * owner.
 */
#include "cluster/proxy/proxy.h"

void handout_free(struct proxy *proxy, struct handout *handout)
{
	if (id_map_get(&proxy->handouts, handout->tag) == handout)
		id_map_remove(&proxy->handouts, handout->tag);
	id_map_remove(&handout->tap->handouts, handout->leg_tag);
	link_remove(&handout->link);
	free(handout);
}

static struct proxy_tap *add_tap(struct proxy_consumer *consumer, struct address address)
{
	struct proxy_tap *tap = memory_zeroed(1, sizeof(*tap) + address.name.length);

	slice_copy(tap->name, address.name);
	tap->address = address;
	tap->address.name.data = tap->name;
	tap->consumer = consumer;
	tap->node_index = -1;
	list_append(&consumer->taps, &tap->link);
	consumer->tap_count++;
	return tap;
}

static void detach(struct proxy_tap *tap)
{
	struct proxy *proxy = tap->consumer->proxy;

	list_each(handout, &tap->consumer->handouts, struct handout, link)
		if (handout->tap == tap)
			handout_free(proxy, handout);
	id_map_remove(&proxy->taps_by_number, tap->number);
	tap->node_index = -1;
	tap->received = tap->received_to_settle = 0;
}

static void tap_free(struct proxy_tap *tap)
{
	detach(tap);
	tap->consumer->tap_count--;
	id_map_free(&tap->handouts);
	link_remove(&tap->link);
	link_remove(&tap->loose);
	free(tap);
}

static void tell_wish(struct proxy_tap *tap)
{
	const struct proxy_consumer *consumer = tap->consumer;
	int64_t wait_ms =
		consumer->pull_until_ms == NEVER_MS
			? NEVER_MS
			: MAX(consumer->pull_until_ms - cluster_now_ms(consumer->proxy->cluster),
			      0);

	if (tap->node_index >= 0)
		proxy_send(consumer->proxy, (unsigned)tap->node_index,
			   &(struct frame){
				   FRAME_DEMAND, .tap = tap->number, .number = consumer->round,
				   .count = tap->received, .prefetch = consumer->prefetch,
				   .credit = consumer->credit, .draining = consumer->draining,
				   .pulling = consumer->pulling, .delay_ms = (uint64_t)wait_ms},
			   NULL);
}

void wish_renew(struct proxy_consumer *consumer)
{
	consumer->round++;
	list_each(tap, &consumer->taps, struct proxy_tap, link)
		tap->exhausted = false;
}

void wish_tell(struct proxy_consumer *consumer)
{
	list_each(tap, &consumer->taps, struct proxy_tap, link)
		tell_wish(tap);
}

static void consumer_free(struct proxy_consumer *consumer, bool unsubscribes, struct call *call)
{
	struct proxy *proxy = consumer->proxy;

	list_each(tap, &consumer->taps, struct proxy_tap, link) {
		if (tap->node_index >= 0)
			proxy_send(proxy, (unsigned)tap->node_index,
				   &(struct frame){FRAME_RETRACT, .tap = tap->number,
						   .count = tap->received_to_settle},
				   NULL);
		if (tap->node_index >= 0 && unsubscribes) {
			proxy_send(proxy, (unsigned)tap->node_index,
				   &(struct frame){FRAME_UNSUBSCRIBE, .tap = tap->number}, call);
			proxy->limbs[tap->node_index].dirty |= !call;
		}
		tap_free(tap);
	}
	id_map_remove(&proxy->consumers_by_number, consumer->number);
	proxy->consumer_count--;
	link_remove(&consumer->link);
	blob_release(consumer->wish);
	free(consumer);
}

void consumers_free(struct proxy *proxy)
{
	list_each(consumer, &proxy->consumers, struct proxy_consumer, link)
		consumer_free(consumer, false, NULL);
	id_map_free(&proxy->consumers_by_number);
	id_map_free(&proxy->taps_by_number);
	id_map_free(&proxy->handouts);
}

bool proxy_consumer_is_open(const struct proxy_consumer *consumer)
{
	return consumer->context && !consumer->proxy->ended;
}

void proxy_consumer_cancel(struct proxy_consumer *consumer, const struct status *reason)
{
	if (proxy_consumer_is_open(consumer))
		consumer->proxy->events->cancelled(consumer->context, reason);
	consumer_free(consumer, true, NULL);
}

static void on_subscribed(struct proxy *proxy, struct call *call)
{
	struct proxy_consumer *consumer =
		id_map_get(&proxy->consumers_by_number, call->subject_number);

	if (consumer && call->refusal)
		proxy_consumer_cancel(consumer, call->refusal);
}

static void attach(struct proxy_tap *tap, unsigned node_index, struct call *call)
{
	struct proxy_consumer *consumer = tap->consumer;
	struct proxy *proxy = consumer->proxy;
	struct slice wish = blob_slice(consumer->wish);
	struct frame frame;

	frame_decode(&wish, &frame);
	frame.topic = tap->address.type == DESTINATION_TOPIC;
	frame.name = tap->address.name;
	frame.prefetch = consumer->prefetch;
	frame.tap = tap->number = ++proxy->last_number;
	tap->node_index = (int)node_index;
	link_remove(&tap->loose);
	id_map_put(&proxy->taps_by_number, tap->number, tap);
	call->then = on_subscribed;
	call->subject_number = consumer->number;
	proxy_send(proxy, node_index, &frame, call);
	if (consumer->credit || consumer->draining || consumer->pulling)
		tell_wish(tap);
}

static void attach_aside(struct proxy_tap *tap, unsigned node_index)
{
	struct call *call = call_aside(tap->consumer->proxy);

	attach(tap, node_index, call);
	call_launch(tap->consumer->proxy, call);
}

void consumers_attach(struct proxy *proxy)
{
	list_each(tap, &proxy->loose_taps, struct proxy_tap, loose) {
		int node_index = proxy_route(proxy, tap->address);

		if (node_index >= 0)
			attach_aside(tap, (unsigned)node_index);
	}
}

static struct address address_of(const struct proxy_consumer *consumer)
{
	struct slice wish = blob_slice(consumer->wish);
	struct frame frame;

	frame_decode(&wish, &frame);
	return frame_address(&frame);
}

void consumers_gain_seat(struct proxy *proxy, unsigned node_index)
{
	list_each(consumer, &proxy->consumers, struct proxy_consumer, link)
		if (consumer->is_everywhere && consumer->tap_count)
			attach_aside(add_tap(consumer, address_of(consumer)), node_index);
}

void wish_review(struct proxy_consumer *consumer)
{
	list_each(tap, &consumer->taps, struct proxy_tap, link)
		if (!tap->exhausted)
			return;
	if (!consumer->pulling && !consumer->draining)
		return;
	consumer->pulling = consumer->draining = false;
	consumer->credit = 0;
	if (proxy_consumer_is_open(consumer))
		consumer->proxy->events->exhausted(consumer->context);
}

void tap_loosen(struct proxy_tap *tap)
{
	struct proxy_consumer *consumer = tap->consumer;

	if (consumer->is_everywhere) {
		tap_free(tap);
		wish_review(consumer);
		return;
	}
	detach(tap);
	list_append_once(&consumer->proxy->loose_taps, &tap->loose);
	proxy_wake(consumer->proxy);
}

bool consumers_lose_seat(struct proxy *proxy, unsigned node_index)
{
	bool unnoticed = true;

	list_each(consumer, &proxy->consumers, struct proxy_consumer, link) {
		list_each(tap, &consumer->taps, struct proxy_tap, link) {
			if (tap->node_index != (int)node_index)
				continue;
			unnoticed &= !tap->handouts.count && !consumer->is_fleeting;
			tap_loosen(tap);
		}
	}
	return unnoticed;
}

static bool take_subscribe(struct proxy *proxy, struct step *step)
{
	struct proxy_consumer *consumer =
		id_map_get(&proxy->consumers_by_number, step->consumer_number);

	if (!consumer)
		return true;
	/* It is to get what this session has sent before it. */
	if (proxy->fences)
		return false;
	if (consumer->is_everywhere) {
		cluster_each_peer(peer, proxy->cluster) attach(
			add_tap(consumer, address_of(consumer)), peer->node_index, step->call);
		return true;
	}
	list_each(tap, &consumer->taps, struct proxy_tap, link)
		if (proxy_route(proxy, tap->address) < 0)
			return false;
	list_each(tap, &consumer->taps, struct proxy_tap, link)
		attach(tap, (unsigned)proxy_route(proxy, tap->address), step->call);
	return true;
}

static bool has_tap(const struct proxy_consumer *consumer, struct address address)
{
	list_each(tap, &consumer->taps, struct proxy_tap, link)
		if (tap->address.type == address.type &&
		    slice_equal(tap->address.name, address.name))
			return true;
	return false;
}

/* A list that is to be refused stays whole, so that a leg refuses it. */
static void add_taps(struct proxy_consumer *consumer, const struct consumer_spec *spec)
{
	const struct broker *broker = consumer->proxy->cluster->broker;
	struct slice rest = spec->address.name;
	struct status unused;
	bool is_list = route_is_list(spec->address);

	consumer->is_everywhere = !is_list && address_is_queue_pattern(spec->address);
	if (is_list && consumer_check_list(spec, &unused) &&
	    route_check_list(broker, spec->address, &unused)) {
		for (struct slice part; slice_next_part(&rest, ',', &part);)
			if (!has_tap(consumer, route_list_member(spec->address, part)))
				add_tap(consumer, route_list_member(spec->address, part));
	} else if (!consumer->is_everywhere) {
		add_tap(consumer, spec->address);
	}
	list_each(tap, &consumer->taps, struct proxy_tap, link)
		consumer->is_fleeting |=
			tap->address.type == DESTINATION_TOPIC && !spec->durable_name.length;
}

struct consumer *proxy_subscribe(struct session *session, const struct consumer_spec *spec,
				 struct request *request)
{
	struct proxy *proxy = proxy_of(session);
	struct call *call = call_always(proxy, request);
	struct buffer wish = {0};
	struct status refusal;

	if (!consumer_check_count(proxy->consumer_count + 1, &refusal)) {
		call_refuse(proxy, call, &refusal);
		proxy_step(proxy, &(struct step){step_pass, .call = call});
		return NULL;
	}

	struct proxy_consumer *consumer = NEW(struct proxy_consumer);

	frame_encode(
		&(struct frame){FRAME_SUBSCRIBE, FRAME_ADDRESS(spec->address),
				.selector = spec->selector, .durable_name = spec->durable_name,
				.shared_name = spec->shared_name, .shared = spec->durable_is_shared,
				.global = spec->durable_is_global, .ack_mode = spec->ack_mode,
				.batches_acks = spec->batches_acks, .no_local = spec->no_local,
				.exclusive = spec->exclusive, .priority = (uint8_t)spec->priority,
				.delay_ms = (uint64_t)spec->redelivery_delay_ms},
		&wish);
	*consumer = (struct proxy_consumer){.proxy = proxy,
					    .number = ++proxy->last_number,
					    .context = spec->context,
					    .wish = blob_create(buffer_slice(&wish)),
					    .ack_mode = spec->ack_mode,
					    .prefetch = spec->prefetch};
	buffer_free(&wish);
	list_init(&consumer->taps);
	list_init(&consumer->handouts);
	list_append(&proxy->consumers, &consumer->link);
	id_map_put(&proxy->consumers_by_number, consumer->number, consumer);
	proxy->consumer_count++;
	add_taps(consumer, spec);
	proxy_step(proxy,
		   &(struct step){take_subscribe, call, .consumer_number = consumer->number});
	return (struct consumer *)consumer;
}

static bool take_unsubscribe(struct proxy *proxy, struct step *step)
{
	struct proxy_consumer *consumer =
		id_map_get(&proxy->consumers_by_number, step->consumer_number);

	if (consumer)
		consumer_free(consumer, true, step->call);
	return true;
}

void proxy_unsubscribe(struct session *session, struct consumer *handle, struct request *request)
{
	struct proxy_consumer *consumer = proxy_consumer_of(handle);
	struct proxy *proxy = proxy_of(session);

	consumer->context = NULL;
	proxy_step(proxy, &(struct step){take_unsubscribe, call_for(proxy, request),
					 .consumer_number = consumer->number});
}

bool proxy_recall_subscription(const struct session *session, struct consumer_spec *spec,
			       struct status *status)
{
	const struct session *home = proxy_require_home(proxy_of(session), status);

	return home && session_recall_subscription(home, spec, status);
}

static bool take_deletion(struct proxy *proxy, struct step *step)
{
	int node_index = proxy_route_slot(proxy, MAIN_SLOT);

	if (node_index >= 0)
		proxy_send(proxy, (unsigned)node_index, &step->frame, step->call);
	return node_index >= 0;
}

void proxy_delete_subscription(struct session *session, struct slice durable_name, bool global,
			       struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	proxy_step(proxy,
		   &(struct step){take_deletion, call_always(proxy, request),
				  .frame = {FRAME_DELETE_SUBSCRIPTION, .durable_name = durable_name,
					    .global = global}});
}

static bool take_wish(struct proxy *proxy, struct step *step)
{
	struct proxy_consumer *consumer =
		id_map_get(&proxy->consumers_by_number, step->consumer_number);

	if (consumer)
		wish_tell(consumer);
	return true;
}

static void change_wish(struct proxy_consumer *consumer)
{
	wish_renew(consumer);
	proxy_step(consumer->proxy, &(struct step){take_wish, .consumer_number = consumer->number});
}

void proxy_set_prefetch(struct consumer *handle, uint32_t prefetch)
{
	proxy_consumer_of(handle)->prefetch = prefetch;
	change_wish(proxy_consumer_of(handle));
}

void proxy_pull(struct consumer *handle, int64_t wait_ms)
{
	struct proxy_consumer *consumer = proxy_consumer_of(handle);

	if (consumer->prefetch)
		return;
	consumer->pulling = true;
	consumer->pull_until_ms = wait_ms == NEVER_MS ? NEVER_MS
						      : cluster_now_ms(consumer->proxy->cluster) +
								MIN(wait_ms, INT32_MAX);
	change_wish(consumer);
}

void proxy_set_credit(struct consumer *handle, uint32_t credit, bool drain)
{
	struct proxy_consumer *consumer = proxy_consumer_of(handle);

	if (consumer->credit == credit && consumer->draining == drain)
		return;
	consumer->credit = credit;
	consumer->draining = drain;
	change_wish(consumer);
}
