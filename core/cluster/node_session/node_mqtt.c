#include "cluster/node_session/node_mqtt.h"

#include "cluster/link/mqtt_frames.h"
#include "cluster/node_session/node_reply.h"

void node_mqtt_connect(struct node_session *node_session, const struct frame *frame)
{
	struct mqtt_connect_spec spec = {
		.clean_start = frame->clean_start,
		.lasts = frame->lasts,
		.will = {.address = frame_address(frame), .delay_ms = (int64_t)frame->delay_ms},
	};

	if (frame->head.length)
		spec.will.message = memory_require(message_restore(frame->head, &frame->body));
	mqtt_connect(node_session->session, &spec, node_reply_request(node_session, frame));
	message_release(spec.will.message);
}

void node_mqtt_delay_will(struct node_session *node_session, const struct frame *frame)
{
	mqtt_delay_will(node_session->session, (int64_t)frame->delay_ms);
}

void node_mqtt_set_expiry(struct node_session *node_session, const struct frame *frame)
{
	mqtt_set_expiry(node_session->session, (int64_t)frame->expiry_ms);
}

void node_mqtt_change_filter(struct node_session *node_session, const struct frame *frame)
{
	struct topic_filter_spec filter = frame_filter(frame);

	(frame->type == FRAME_MQTT_ADD_FILTER ? mqtt_add_filter : mqtt_remove_filter)(
		node_session->session, &filter, node_reply_request(node_session, frame));
}

void node_mqtt_release(struct node_session *node_session, const struct frame *frame)
{
	mqtt_release(node_session->session, (uint16_t)frame->packet_id,
		     node_reply_request(node_session, frame));
}

void node_mqtt_note_packet(struct node_session *node_session, const struct frame *frame)
{
	mqtt_note_packet(node_session->session, frame_packet(frame),
			 node_reply_request(node_session, frame));
}

void node_mqtt_adopt(struct node_session *node_session, const struct frame *frame)
{
	mqtt_adopt(node_session->session, frame->tag, (uint32_t)frame->subscription_id,
		   frame->retain_as_published, node_reply_request(node_session, frame));
}

void node_mqtt_on_recalled(void *node_session, const struct session_recall *recall)
{
	struct frame frame = {FRAME_RECALL, .number = recall->kind};

	frame_set_filter(&frame, &recall->filter);
	frame_set_packet(&frame, recall->packet);
	node_session_send_frame(node_session, &frame);
}
