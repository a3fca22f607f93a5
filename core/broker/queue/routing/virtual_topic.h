/*
 * Virtual topics: topics whose messages are copied to every queue that is named by a prefix and
 * then the topic. Loop thread.
 *
 * `Consumer.*.` is a prefix of every topic under `VirtualTopic.`, and the attribute
 * `virtual_prefix` adds another. After the prefix, a queue's name may be a pattern. Such a queue
 * collects for a wildcard consumer what no more specific queue with its prefix gets.
 */
#pragma once

#include "broker/queue/destination.h"

/* The name or pattern of the topics that feed a queue of that name. Empty if none would. */
struct slice virtual_topic_feeding(const struct broker *broker, struct slice queue_name);

/* Whether a queue may have that name although it has a wildcard. */
bool virtual_topic_allows_pattern(const struct broker *broker, struct slice queue_name);

/* Adds the ids of the queues that get the topic's messages. */
void virtual_topic_add_queues(const struct destination *topic, id_set *ids);

bool virtual_topic_check_prefix(struct slice prefix, struct status *status);
