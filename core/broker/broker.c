#include "broker/broker.h"

#include <inttypes.h>

#include "broker/partition/outbox.h"
#include "broker/ports/lease_port.h"
#include "broker/queue/destination.h"
#include "broker/queue/policy.h"
#include "broker/queue/redelivery.h"
#include "broker/recovery.h"
#include "broker/repair/job/job.h"
#include "broker/session/branch.h"
#include "broker/session/send.h"

/* Tags start from the time, so that those of an earlier run are lower than any of this one. */
enum {
	TAGS_PER_MS = 1 << 20
};

/* The two clocks are read one after the other, so a smaller change between them means nothing. */
enum {
	CLOCK_JUMP_MS = 250
};

struct broker *broker_create(const struct broker_options *options, struct store_port *store,
			     struct log *log, struct instant now)
{
	struct broker *broker = NEW(struct broker);

	broker->options = *options;
	broker->log = log;
	broker->started_ms = now.wall_ms;
	broker->charts.since_ms = now.steady_ms;
	broker->wall_lead_ms = broker->armed_lead_ms = now.wall_ms - now.steady_ms;
	scheduler_init(&broker->scheduler, now.steady_ms);
	journal_init(&broker->journal, store, &broker->scheduler, options->uncommitted_bytes);
	ownership_init(&broker->ownership, options->envoy,
		       store->lease_port ? store->lease_port->node_index : 0);
	broker->journal.ownership = &broker->ownership;
	cache_init(&broker->cache, &broker->journal, options->cache_bytes);
	list_init(&broker->deleted_queues);
	list_init(&broker->sessions);
	list_init(&broker->wildcard_consumers);
	list_init(&broker->temporary_watchers);
	list_init(&broker->branches);
	broker->last_tag = (uint64_t)now.wall_ms * TAGS_PER_MS;
	dedup_init(&broker->dedup);
	list_init(&broker->jobs);
	recovery_start(broker);
	return broker;
}

const char *broker_identity(const struct broker *broker)
{
	return broker->identity;
}

void broker_sync(struct broker *broker, struct request *request)
{
	journal_await(&broker->journal, request);
}

void broker_set_time(struct broker *broker, struct instant now)
{
	broker->scheduler.now_ms = now.steady_ms;
	broker->wall_lead_ms = now.wall_ms - now.steady_ms;

	int64_t jump_ms = broker->wall_lead_ms - broker->armed_lead_ms;

	if (jump_ms > -CLOCK_JUMP_MS && jump_ms < CLOCK_JUMP_MS)
		return;
	broker->armed_lead_ms = broker->wall_lead_ms;
	log_event(broker->log, LOG_WARNING, "The wall clock has moved by %+" PRId64 " ms.",
		  jump_ms);
	array_each(destination, &broker->registry.by_name) {
		list_each(queue, &(*destination)->queues, struct queue, link)
			redelivery_follow_clock(queue, jump_ms);
	}
}

/* Sends that wait for memory or disk look again by themselves. */
void broker_set_options(struct broker *broker, const struct broker_options *options)
{
	broker->options = *options;
	broker->cache.max_bytes = options->cache_bytes;
}

void broker_close_batch(struct broker *broker)
{
	outbox_save(broker);
	dedup_save(broker);
	journal_flush(&broker->journal);
}

void broker_run(struct broker *broker)
{
	/* A half-loaded queue must not expire or dispatch anything. */
	if (broker->phase == BROKER_SERVING || broker->phase == BROKER_STOPPING)
		scheduler_run(&broker->scheduler);
	cache_trim(&broker->cache);
	broker_close_batch(broker);
}

int64_t broker_next_ms(const struct broker *broker)
{
	if (broker->journal.open)
		return broker_steady_ms(broker);
	if (broker->phase == BROKER_LOADING || broker->phase == BROKER_FAILED)
		return NEVER_MS;
	return scheduler_next_ms(&broker->scheduler);
}

bool broker_is_idle(const struct broker *broker)
{
	return broker_next_ms(broker) > broker_steady_ms(broker) && !broker->reads_outstanding &&
	       journal_is_durable(&broker->journal);
}

void broker_stop(struct broker *broker)
{
	struct status reason;

	if (broker->phase != BROKER_SERVING)
		return;
	sends_store_unconfirmable(broker);
	broker->phase = BROKER_STOPPING;
	status_set(&reason, STATUS_UNAVAILABLE, "The broker is stopping; connect again later.");
	list_each(session, &broker->sessions, struct session, link)
		session_expel(session, &reason);
	jobs_suspend(broker, &reason);
	charts_stop_saving(broker);
	journal_close_ids(&broker->journal);
}

void broker_free(struct broker *broker)
{
	if (!broker)
		return;
	list_each(session, &broker->sessions, struct session, link)
		if (session->orphaned)
			session_expel(session, &(struct status){.code = STATUS_UNAVAILABLE});
	assert(list_empty(&broker->sessions) && journal_is_durable(&broker->journal));
	discards_flush(&broker->discards);
	log_throttle_flush(&broker->release_log);
	jobs_free(broker);
	coverage_cache_free(&broker->coverage_cache);
	branches_free(broker);
	dedup_free(broker);
	destinations_free(broker);
	policies_free(broker);
	blob_release(broker->last_dead_provenance);
	route_free(&broker->route);
	meter_free(&broker->meter);
	pause_clear(&broker->pause);
	ownership_free(&broker->ownership);
	cache_free(&broker->cache);
	scheduler_free(&broker->scheduler);
	free(broker->identity);
	free(broker);
}
