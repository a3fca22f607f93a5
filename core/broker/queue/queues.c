#include "broker/queue/queues.h"

#include "broker/queue/policy.h"

void queues_init(struct broker *broker, const struct destination_observer *observer)
{
	struct queues *queues = broker->queues = NEW(struct queues);

	broker->registry = NEW(struct registry);
	registry_init(broker->registry);
	queues->broker = broker;
	queues->observer = observer;
	queues->close_stalled.run = observer->close_stalled;
	queues->charts.since_ms = broker_steady_ms(broker);
	list_init(&queues->deleted);
	list_init(&queues->idle_sweep.rotation);
	entry_pool_init(&queues->entry_pool);
	schema_init(&destination_schema, &queues->default_attributes);
	spare_topics_init(broker);
}

void queues_free(struct broker *broker)
{
	struct queues *queues = broker->queues;

	discards_flush(&queues->discards);
	log_throttle_flush(&queues->blocked_log);
	log_throttle_flush(&queues->stall_log);
	scheduler_cancel(&broker->scheduler, &queues->close_stalled);
	array_free(&queues->blocking_ids);
	destinations_free(broker);
	spare_topics_free(broker);
	topic_filters_free(&queues->topic_filters);
	array_free(&queues->skipping_ids);
	policies_free(broker);
	scheduler_cancel(&broker->scheduler, &queues->idle_sweep.task);
	scheduler_cancel(&broker->scheduler, &queues->reclaim_space);
	scheduler_cancel(&broker->scheduler, &queues->charts.save);
	blob_release(queues->last_dead_provenance);
	entry_pool_free(&queues->entry_pool);
	meter_free(&queues->meter);
	pause_clear(&queues->pause);
	free(broker->registry);
	free(queues);
}
