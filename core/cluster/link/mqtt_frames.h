/*
 * Puts the arguments of api/mqtt.h into frames, and takes them out. Any thread. Each result borrows
 * from its source.
 */
#pragma once

#include "broker/api/mqtt.h"
#include "cluster/link/frame.h"

void frame_set_filter(struct frame *frame, const struct topic_filter_spec *filter);
struct topic_filter_spec frame_filter(const struct frame *frame);

void frame_set_packet(struct frame *frame, struct packet_note note);
struct packet_note frame_packet(const struct frame *frame);
