#include "cluster/proxy/proxy_mqtt.h"

#include "cluster/link/mqtt_frames.h"
#include "cluster/proxy/pipeline.h"
#include "cluster/proxy/proxy_consumer.h"
#include "message/mqtt/names.h"

static bool send_if_routed(struct proxy *proxy, struct proxy_op *op, int node_index)
{
	if (node_index < 0)
		return false;
	proxy_send_frame(proxy, (unsigned)node_index, &op->frame, op->call);
	proxy->nodes[node_index].has_mqtt_session |= op->frame.type == FRAME_MQTT_CONNECT;
	return true;
}

static bool attempt_on_main(struct proxy *proxy, struct proxy_op *op)
{
	return send_if_routed(proxy, op, proxy_route_slot(proxy, MAIN_SLOT));
}

/* A backlog's new owner takes these calls only once the consumer has followed it there. */
static bool attempt_on_backlog(struct proxy *proxy, struct proxy_op *op)
{
	proxy_consumers_reattach(proxy);
	return send_if_routed(proxy, op, proxy_route_slot(proxy, proxy->mqtt_slot));
}

static void submit(struct session *session, bool (*attempt)(struct proxy *, struct proxy_op *),
		   const struct frame *frame, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt,
						  .call = proxy_call_if_requested(proxy, request),
						  .frame = *frame});
}

void proxy_mqtt_connect(struct session *session, const struct mqtt_connect_spec *spec,
			struct request *request)
{
	struct proxy *proxy = proxy_of(session);
	struct frame frame = {FRAME_MQTT_CONNECT, FRAME_ADDRESS(spec->will.address),
			      .clean_start = spec->clean_start, .lasts = spec->lasts,
			      .delay_ms = (uint64_t)spec->will.delay_ms};
	struct buffer name = {0};
	struct address backlog =
		mqtt_session_address(&name, frame_from_blob(proxy->open_frame).client_id, true);

	proxy->mqtt_slot = slot_of(backlog.type, backlog.name);
	buffer_free(&name);
	if (spec->will.message) {
		frame.head = spec->will.message->head;
		frame.body = spec->will.message->content;
	}
	submit(session, attempt_on_main, &frame, request);
}

void proxy_mqtt_delay_will(struct session *session, int64_t delay_ms)
{
	submit(session, attempt_on_main,
	       &(struct frame){FRAME_MQTT_DELAY_WILL, .delay_ms = (uint64_t)delay_ms}, NULL);
}

void proxy_mqtt_set_expiry(struct session *session, int64_t expiry_ms)
{
	submit(session, attempt_on_backlog,
	       &(struct frame){FRAME_MQTT_SET_EXPIRY, .expiry_ms = (uint64_t)expiry_ms}, NULL);
}

static void change_filter(struct session *session, enum frame_type type,
			  const struct topic_filter_spec *spec, struct request *request)
{
	struct frame frame = {.type = type};

	frame_set_filter(&frame, spec);
	submit(session, attempt_on_main, &frame, request);
}

void proxy_mqtt_add_filter(struct session *session, const struct topic_filter_spec *spec,
			   struct request *request)
{
	change_filter(session, FRAME_MQTT_ADD_FILTER, spec, request);
}

void proxy_mqtt_remove_filter(struct session *session, const struct topic_filter_spec *spec,
			      struct request *request)
{
	change_filter(session, FRAME_MQTT_REMOVE_FILTER, spec, request);
}

void proxy_mqtt_release(struct session *session, uint16_t packet_id, struct request *request)
{
	submit(session, attempt_on_main,
	       &(struct frame){FRAME_MQTT_RELEASE, .packet_id = packet_id}, request);
}

void proxy_mqtt_note_packet(struct session *session, struct packet_note note,
			    struct request *request)
{
	struct frame frame = {.type = FRAME_MQTT_NOTE_PACKET};

	frame_set_packet(&frame, note);
	submit(session, attempt_on_backlog, &frame, request);
}

void proxy_mqtt_adopt(struct session *session, uint64_t tag, uint32_t subscription_id,
		      bool keeps_retain_flag, struct request *request)
{
	submit(session, attempt_on_main,
	       &(struct frame){FRAME_MQTT_ADOPT, .tag = tag, .subscription_id = subscription_id,
			       .retain_as_published = keeps_retain_flag},
	       request);
}

void proxy_mqtt_receive_recall(const struct proxy *proxy, const struct frame *frame)
{
	struct session_recall recall = {.kind = (enum recall_kind)frame->number,
					.filter = frame_filter(frame),
					.packet = frame_packet(frame)};

	if (!proxy->ended)
		proxy->events->recalled(proxy->context, &recall);
}
