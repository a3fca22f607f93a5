#include "cluster/proxy/proxy_consumer.h"

#include "broker/ingress/route.h"
#include "cluster/proxy/proxy_api.h"

void proxy_delivery_free(struct proxy *proxy, struct proxy_delivery *delivery)
{
	const struct proxy_consumer *consumer = delivery->attachment->consumer;

	if (id_map_get(&proxy->deliveries, delivery->tag) == delivery) {
		id_map_remove(&proxy->deliveries, delivery->tag);
		if (proxy->events->released && proxy_consumer_is_open(consumer))
			proxy->events->released(consumer->context, delivery->tag);
	}
	id_map_remove(&delivery->attachment->deliveries, delivery->node_tag);
	link_remove(&delivery->link);
	free(delivery);
}

static struct proxy_attachment *add_attachment(struct proxy_consumer *consumer,
					       struct address address)
{
	struct proxy_attachment *attachment =
		memory_zeroed(1, sizeof(*attachment) + address.name.length);

	slice_copy(attachment->name, address.name);
	attachment->address = address;
	attachment->address.name.data = attachment->name;
	attachment->consumer = consumer;
	attachment->node_index = -1;
	list_append(&consumer->attachments, &attachment->link);
	consumer->attachment_count++;
	return attachment;
}

static void detach(struct proxy_attachment *attachment)
{
	struct proxy *proxy = attachment->consumer->proxy;

	list_each(delivery, &attachment->consumer->deliveries, struct proxy_delivery, link)
		if (delivery->attachment == attachment)
			proxy_delivery_free(proxy, delivery);
	id_map_remove(&proxy->attachments_by_number, attachment->number);
	attachment->node_index = -1;
	attachment->received = attachment->received_to_settle = 0;
}

static void attachment_free(struct proxy_attachment *attachment)
{
	detach(attachment);
	attachment->consumer->attachment_count--;
	id_map_free(&attachment->deliveries);
	link_remove(&attachment->link);
	link_remove(&attachment->detached_link);
	free(attachment);
}

static void send_demand(struct proxy_attachment *attachment)
{
	const struct proxy_consumer *consumer = attachment->consumer;
	int64_t wait_ms = consumer->pull_until_ms == NEVER_MS
				  ? NEVER_MS
				  : MAX(consumer->pull_until_ms -
						local_node_now_ms(consumer->proxy->owner->local),
					0);

	if (attachment->node_index >= 0)
		proxy_send_frame(
			consumer->proxy, (unsigned)attachment->node_index,
			&(struct frame){
				FRAME_DEMAND, .attachment = attachment->number,
				.number = consumer->demand_version, .count = attachment->received,
				.prefetch = consumer->prefetch, .credit = consumer->credit,
				.draining = consumer->draining, .pulling = consumer->pulling,
				.delay_ms = (uint64_t)wait_ms},
			NULL);
}

void proxy_demand_invalidate(struct proxy_consumer *consumer)
{
	consumer->demand_version++;
	list_each(attachment, &consumer->attachments, struct proxy_attachment, link)
		attachment->exhausted = false;
}

void proxy_demand_send(struct proxy_consumer *consumer)
{
	list_each(attachment, &consumer->attachments, struct proxy_attachment, link)
		send_demand(attachment);
}

/* Pass `unsubscribes` as false when the node sessions are about to end anyway. */
static void consumer_free(struct proxy_consumer *consumer, bool unsubscribes,
			  struct proxy_call *call)
{
	struct proxy *proxy = consumer->proxy;

	list_each(attachment, &consumer->attachments, struct proxy_attachment, link) {
		if (attachment->node_index >= 0)
			proxy_send_frame(proxy, (unsigned)attachment->node_index,
					 &(struct frame){FRAME_RETRACT,
							 .attachment = attachment->number,
							 .count = attachment->received_to_settle},
					 NULL);
		if (attachment->node_index >= 0 && unsubscribes) {
			proxy_send_frame(proxy, (unsigned)attachment->node_index,
					 &(struct frame){FRAME_UNSUBSCRIBE,
							 .attachment = attachment->number},
					 call);
			proxy->nodes[attachment->node_index].needs_sync |= !call;
		}
		attachment_free(attachment);
	}
	id_map_remove(&proxy->consumers_by_number, consumer->number);
	proxy->consumer_count--;
	link_remove(&consumer->link);
	blob_release(consumer->subscribe_frame);
	free(consumer);
}

void proxy_consumers_free(struct proxy *proxy)
{
	list_each(consumer, &proxy->consumers, struct proxy_consumer, link)
		consumer_free(consumer, false, NULL);
	id_map_free(&proxy->consumers_by_number);
	id_map_free(&proxy->attachments_by_number);
	id_map_free(&proxy->deliveries);
}

bool proxy_consumer_is_open(const struct proxy_consumer *consumer)
{
	return consumer->context && !consumer->proxy->ended;
}

static bool attempt_unsubscribe(struct proxy *proxy, struct proxy_op *op)
{
	struct proxy_consumer *consumer =
		id_map_get(&proxy->consumers_by_number, op->consumer_number);

	if (consumer)
		consumer_free(consumer, true, op->call);
	return true;
}

void proxy_consumer_cancel(struct proxy_consumer *consumer, const struct status *reason)
{
	if (proxy_consumer_is_open(consumer))
		consumer->proxy->events->cancelled(consumer->context, reason);
	consumer->context = NULL;
	pipeline_submit(consumer->proxy, &(struct proxy_op){.attempt = attempt_unsubscribe,
							    .consumer_number = consumer->number});
}

static void on_subscribed(struct proxy *proxy, struct proxy_call *call)
{
	struct proxy_consumer *consumer =
		id_map_get(&proxy->consumers_by_number, call->context_number);

	if (consumer && call->refusal)
		proxy_consumer_cancel(consumer, call->refusal);
}

static void attach(struct proxy_attachment *attachment, unsigned node_index,
		   struct proxy_call *call)
{
	struct proxy_consumer *consumer = attachment->consumer;
	struct proxy *proxy = consumer->proxy;
	struct frame frame = frame_from_blob(consumer->subscribe_frame);

	frame.topic = attachment->address.type == DESTINATION_TOPIC;
	frame.name = attachment->address.name;
	frame.prefetch = consumer->prefetch;
	frame.repeats = attachment->number != 0;
	frame.attachment = attachment->number = ++proxy->last_number;
	attachment->node_index = (int)node_index;
	link_remove(&attachment->detached_link);
	id_map_put(&proxy->attachments_by_number, attachment->number, attachment);
	call->on_finish = on_subscribed;
	call->context_number = consumer->number;
	proxy_send_frame(proxy, node_index, &frame, call);
	if (consumer->credit || consumer->draining || consumer->pulling)
		send_demand(attachment);
}

static void attach_unordered(struct proxy_attachment *attachment, unsigned node_index)
{
	struct proxy_call *call = proxy_call_create_unordered(attachment->consumer->proxy);

	attach(attachment, node_index, call);
	proxy_call_mark_sent(attachment->consumer->proxy, call);
}

void proxy_consumers_reattach(struct proxy *proxy)
{
	list_each(attachment, &proxy->detached, struct proxy_attachment, detached_link) {
		int node_index = proxy_route(proxy, attachment->address);

		if (node_index >= 0)
			attach_unordered(attachment, (unsigned)node_index);
	}
}

static struct address address_of(const struct proxy_consumer *consumer)
{
	struct frame frame = frame_from_blob(consumer->subscribe_frame);

	return frame_address(&frame);
}

void proxy_consumers_on_node_joined(struct proxy *proxy, unsigned node_index)
{
	list_each(consumer, &proxy->consumers, struct proxy_consumer, link)
		/* One without attachments is still in the backlog, and will attach later. */
		if (consumer->is_on_every_node && consumer->attachment_count)
			attach_unordered(add_attachment(consumer, address_of(consumer)),
					 node_index);
}

void proxy_demand_check_exhausted(struct proxy_consumer *consumer)
{
	list_each(attachment, &consumer->attachments, struct proxy_attachment, link)
		if (!attachment->exhausted)
			return;
	if (!consumer->pulling && !consumer->draining)
		return;
	consumer->pulling = consumer->draining = false;
	consumer->credit = 0;
	if (proxy_consumer_is_open(consumer))
		consumer->proxy->events->exhausted(consumer->context);
}

void proxy_attachment_reroute(struct proxy_attachment *attachment)
{
	struct proxy_consumer *consumer = attachment->consumer;

	if (consumer->is_on_every_node) {
		attachment_free(attachment);
		proxy_demand_check_exhausted(consumer);
		return;
	}
	detach(attachment);
	list_append_once(&consumer->proxy->detached, &attachment->detached_link);
	proxy_wake(consumer->proxy);
}

bool proxy_consumers_on_node_lost(struct proxy *proxy, unsigned node_index)
{
	bool unnoticed = true;

	list_each(consumer, &proxy->consumers, struct proxy_consumer, link) {
		list_each(attachment, &consumer->attachments, struct proxy_attachment, link) {
			if (attachment->node_index != (int)node_index)
				continue;
			unnoticed &= !attachment->deliveries.count &&
				     !consumer->is_non_durable_subscriber;
			proxy_attachment_reroute(attachment);
		}
	}
	return unnoticed;
}

static bool attempt_subscribe(struct proxy *proxy, struct proxy_op *op)
{
	struct proxy_consumer *consumer =
		id_map_get(&proxy->consumers_by_number, op->consumer_number);

	if (!consumer)
		return true;
	/* A new subscriber must find the effects of the session's earlier calls in place. */
	if (proxy->blocking_calls)
		return false;
	if (consumer->is_on_every_node) {
		peers_each(peer, proxy->owner->peers)
			attach(add_attachment(consumer, address_of(consumer)), peer->node_index,
			       op->call);
		return true;
	}
	list_each(attachment, &consumer->attachments, struct proxy_attachment, link)
		if (proxy_route(proxy, attachment->address) < 0)
			return false;
	list_each(attachment, &consumer->attachments, struct proxy_attachment, link)
		attach(attachment, (unsigned)proxy_route(proxy, attachment->address), op->call);
	return true;
}

static bool has_attachment(const struct proxy_consumer *consumer, struct address address)
{
	list_each(attachment, &consumer->attachments, struct proxy_attachment, link)
		if (attachment->address.type == address.type &&
		    slice_equal(attachment->address.name, address.name))
			return true;
	return false;
}

/* An invalid list is not split, so that a node session refuses it as a single broker would. */
static void add_attachments(struct proxy_consumer *consumer, const struct consumer_spec *spec)
{
	const struct broker *broker = proxy_broker(consumer->proxy);
	struct slice rest = spec->address.name;
	struct status unused;
	bool is_list = route_is_list(spec->address) && !address_is_advisory(spec->address);

	consumer->is_on_every_node = !is_list && (address_is_queue_pattern(spec->address) ||
						  address_is_advisory(spec->address));
	if (is_list && consumer_check_list(spec, &unused) &&
	    route_check_list(broker, spec->address, &unused)) {
		for (struct slice part; slice_next_part(&rest, ',', &part);)
			if (!has_attachment(consumer,
					    route_list_member(broker, spec->address, part)))
				add_attachment(consumer,
					       route_list_member(broker, spec->address, part));
	} else if (!consumer->is_on_every_node) {
		add_attachment(consumer, registry_resolve(broker->registry, spec->address));
	}
	list_each(attachment, &consumer->attachments, struct proxy_attachment, link)
		consumer->is_non_durable_subscriber |=
			attachment->address.type == DESTINATION_TOPIC && !spec->durable_name.length;
}

struct consumer *proxy_subscribe(struct session *session, const struct consumer_spec *spec,
				 struct request *request)
{
	struct proxy *proxy = proxy_of(session);
	struct proxy_call *call = proxy_call_create(proxy, request);
	struct status refusal;

	if (!consumer_check_count(proxy->consumer_count + 1, &refusal)) {
		proxy_call_refuse(proxy, call, &refusal);
		pipeline_submit(proxy, &(struct proxy_op){.attempt = pipeline_no_op, .call = call});
		return NULL;
	}

	struct proxy_consumer *consumer = NEW(struct proxy_consumer);
	struct frame subscribe = {FRAME_SUBSCRIBE,
				  FRAME_ADDRESS(spec->address),
				  .selector = spec->selector,
				  .durable_name = spec->durable_name,
				  .shared_name = spec->shared_name,
				  .shared = spec->durable_is_shared,
				  .global = spec->durable_is_global,
				  .ack_mode = spec->ack_mode,
				  .batches_acks = spec->batches_acks,
				  .no_local = spec->no_local,
				  .retroactive = spec->retroactive,
				  .exclusive = spec->exclusive,
				  .priority = (uint8_t)spec->priority,
				  .delay_ms = (uint64_t)spec->redelivery_delay_ms,
				  .clean_start = spec->clean_start,
				  .expiry_ms = (uint64_t)spec->expiry_ms};

	*consumer = (struct proxy_consumer){.proxy = proxy,
					    .number = ++proxy->last_number,
					    .context = spec->context,
					    .subscribe_frame = frame_to_blob(&subscribe),
					    .ack_mode = spec->ack_mode,
					    .prefetch = spec->prefetch};
	list_init(&consumer->attachments);
	list_init(&consumer->deliveries);
	list_append(&proxy->consumers, &consumer->link);
	id_map_put(&proxy->consumers_by_number, consumer->number, consumer);
	proxy->consumer_count++;
	add_attachments(consumer, spec);
	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt_subscribe,
						  .call = call,
						  .consumer_number = consumer->number});
	return (struct consumer *)consumer;
}

void proxy_unsubscribe(struct session *session, struct consumer *handle, struct request *request)
{
	struct proxy_consumer *consumer = proxy_consumer_of(handle);
	struct proxy *proxy = proxy_of(session);

	consumer->context = NULL;
	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt_unsubscribe,
						  .call = proxy_call_if_requested(proxy, request),
						  .consumer_number = consumer->number});
}

bool proxy_recall_subscription(const struct session *session, struct consumer_spec *spec,
			       struct status *status)
{
	const struct session *local = proxy_require_local_session(proxy_of(session), status);

	return local && session_recall_subscription(local, spec, status);
}

static bool attempt_delete_subscription(struct proxy *proxy, struct proxy_op *op)
{
	int node_index = proxy_route_slot(proxy, MAIN_SLOT);

	if (node_index >= 0)
		proxy_send_frame(proxy, (unsigned)node_index, &op->frame, op->call);
	return node_index >= 0;
}

void proxy_delete_subscription(struct session *session, struct slice durable_name, bool global,
			       struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt_delete_subscription,
						  .call = proxy_call_create(proxy, request),
						  .frame = {FRAME_DELETE_SUBSCRIPTION,
							    .durable_name = durable_name,
							    .global = global}});
}

static bool attempt_demand(struct proxy *proxy, struct proxy_op *op)
{
	struct proxy_consumer *consumer =
		id_map_get(&proxy->consumers_by_number, op->consumer_number);

	if (consumer)
		proxy_demand_send(consumer);
	return true;
}

static void submit_demand(struct proxy_consumer *consumer)
{
	proxy_demand_invalidate(consumer);
	pipeline_submit(consumer->proxy, &(struct proxy_op){.attempt = attempt_demand,
							    .consumer_number = consumer->number});
}

void proxy_set_prefetch(struct consumer *handle, uint32_t prefetch)
{
	proxy_consumer_of(handle)->prefetch = prefetch;
	submit_demand(proxy_consumer_of(handle));
}

void proxy_pull(struct consumer *handle, int64_t wait_ms)
{
	struct proxy_consumer *consumer = proxy_consumer_of(handle);

	if (consumer->prefetch)
		return;
	consumer->pulling = true;
	consumer->pull_until_ms = wait_ms == NEVER_MS
					  ? NEVER_MS
					  : local_node_now_ms(consumer->proxy->owner->local) +
						    MIN(wait_ms, INT32_MAX);
	submit_demand(consumer);
}

void proxy_set_credit(struct consumer *handle, uint32_t credit, bool drain)
{
	struct proxy_consumer *consumer = proxy_consumer_of(handle);

	if (consumer->credit == credit && consumer->draining == drain)
		return;
	consumer->credit = credit;
	consumer->draining = drain;
	submit_demand(consumer);
}
