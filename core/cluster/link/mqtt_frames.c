#include "cluster/link/mqtt_frames.h"

void frame_set_filter(struct frame *frame, const struct topic_filter_spec *filter)
{
	frame->name = filter->pattern;
	frame->shared_name = filter->group;
	frame->qos = filter->options.qos;
	frame->no_local = filter->options.no_local;
	frame->retain_as_published = filter->options.retain_as_published;
	frame->retain_handling = filter->options.retain_handling;
	frame->subscription_id = filter->options.subscription_id;
}

struct topic_filter_spec frame_filter(const struct frame *frame)
{
	return (struct topic_filter_spec){
		.pattern = frame->name,
		.group = frame->shared_name,
		.options = {.qos = (enum qos)frame->qos,
			    .no_local = frame->no_local,
			    .retain_as_published = frame->retain_as_published,
			    .retain_handling = (enum retain_handling)frame->retain_handling,
			    .subscription_id = (uint32_t)frame->subscription_id},
	};
}

void frame_set_packet(struct frame *frame, struct packet_note note)
{
	frame->packet_id = note.packet_id;
	frame->stage = note.stage;
	frame->tag = note.tag;
}

struct packet_note frame_packet(const struct frame *frame)
{
	return (struct packet_note){.packet_id = (uint16_t)frame->packet_id,
				    .stage = (enum packet_stage)frame->stage,
				    .tag = frame->tag};
}
