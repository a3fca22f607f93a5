/*
 * What the queue layer keeps for the broker as a whole. Loop thread.
 */
#pragma once

#include "base/id_map.h"
#include "broker/attributes/attributes.h"
#include "broker/queue/chart_store.h"
#include "broker/queue/discards.h"
#include "broker/queue/pause.h"
#include "broker/queue/routing/retained.h"
#include "broker/queue/routing/spare_topics.h"
#include "broker/queue/routing/topic_filters.h"
#include "message/entry_index.h"
#include "message/name_tree.h"
#include "message/provenance.h"

struct destination;
struct queue;

/* How the layers above are notified of changes to destinations. */
struct destination_observer {
	void (*created)(struct destination *destination);
	void (*attributes_changed)(struct queue *queue);

	/* A deletion calls these in order, the second once for each queue of the destination. */
	void (*deleting)(struct destination *destination, const struct status *reason);
	void (*deleting_queue)(struct queue *queue, const struct status *reason);
	void (*deleted)(struct destination *destination);

	/* The backlog of an MQTT session is being deleted, by this node or by its owner. */
	void (*deleting_backlog)(struct queue *queue);

	/* An entry is about to be dead-lettered or, if it is not kept, discarded. */
	void (*undelivered)(struct queue *queue, struct entry *entry, enum message_kind kind,
			    bool is_kept);

	/* Runs as the dispatch task of the queue of schedules. */
	size_t (*fire_schedules)(struct task *task);

	/* Runs as a destination's `admit_parked` task, when its parked sends may have room. */
	size_t (*admit_parked)(struct task *task);

	/* Runs as the `close_stalled` task. */
	size_t (*close_stalled)(struct task *task);
};

/* Drops idle destinations. A sweep makes two passes over all of them, in time slices. */
struct idle_sweep {
	struct task task;
	enum {
		SWEEP_WAITING,
		SWEEP_MARKING, /* counts the queues that `forward_to` names as used */
		SWEEP_DROPPING,
	} phase;
	struct list rotation; /* all destinations; a visit moves the first to the end */
	size_t visits_left;   /* in this pass */
};

struct queues {
	struct broker *broker;
	const struct destination_observer *observer;
	struct pause pause;                 /* of the whole broker */
	ARRAY_OF(struct policy *) policies; /* least specific first */
	struct id_map policies_by_id;
	struct name_tree policy_patterns;
	struct attributes default_attributes; /* parsed once, since each new topic needs them */
	struct list deleted;                  /* queues whose entries are still being removed */
	struct idle_sweep idle_sweep;
	struct spare_topics spare_topics;
	struct topic_filters topic_filters;
	struct retained_index retained;
	id_set skipping_ids; /* of the queues that have skipped a message of a paused topic */
	struct blob *last_dead_provenance; /* messages that are dead-lettered together share it */

	struct entry_pool entry_pool;
	uint64_t entry_count;
	uint64_t routing_count; /* numbers the routings; see `last_routing` of a destination */
	struct meter meter;
	struct chart_store charts;
	struct discards discards;

	struct log_throttle blocked_log; /* of what makes producers wait */
	id_set blocking_ids; /* non-durable subscriptions that blocked a send since the last check
			      */
	struct task close_stalled;
	struct log_throttle stall_log;

	struct task reclaim_space;
	bool disk_was_full; /* a send has found the disk full since `reclaim_space` last ran */
};

/* Both also create or free the registry. Freeing changes nothing that is stored. */
void queues_init(struct broker *broker, const struct destination_observer *observer);
void queues_free(struct broker *broker);
