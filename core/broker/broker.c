#include "broker/broker.h"

#include <inttypes.h>

#include "broker/api/session_ops.h"
#include "broker/ingress/duplicate_detection.h"
#include "broker/ingress/schedules.h"
#include "broker/partition/outbox.h"
#include "broker/partition/partition.h"
#include "broker/ports/lease_port.h"
#include "broker/queue/departures/pruning.h"
#include "broker/queue/destination.h"
#include "broker/queue/redelivery.h"
#include "broker/recovery.h"
#include "broker/repair/job/job.h"
#include "broker/services/service.h"
#include "broker/session/advisories/listeners.h"
#include "broker/session/branch.h"
#include "broker/session/flow_control.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/observer.h"
#include "broker/trace/trace.h"

/* The two clocks are read one after the other, so a smaller change in their difference is noise. */
enum {
	CLOCK_JUMP_MS = 250
};

static void commit_alone(struct journal *journal, struct batch *batch)
{
	journal->store->commit(journal->store, batch);
}

static void release_no_participants(struct transaction *transaction, const char *cause,
				    enum return_to return_to)
{
	(void)transaction;
	(void)cause;
	(void)return_to;
}

/*
 * For a broker that runs alone. It has no remote destination and starts no two-phase commit, so the
 * other operations stay NULL. It can still restore and decide a distributed transaction that a
 * cluster prepared in the same store.
 */
static const struct cluster_ops single_node_ops = {
	.session_ops = &local_session_ops,
	.commit = commit_alone,
	.release_participants = release_no_participants,
};

struct broker *broker_create(const struct broker_options *options, struct store_port *store,
			     struct log *log, struct instant now)
{
	struct broker *broker = NEW(struct broker);

	broker->options = *options;
	broker->log = log;
	broker->started_ms = now.wall_ms;
	broker->clock.wall_offset_ms = broker->clock.armed_offset_ms = now.wall_ms - now.steady_ms;
	scheduler_init(&broker->scheduler, now.steady_ms);
	send_budget_init(&broker->send_budget);
	journal_init(&broker->journal, store, &broker->scheduler, options->uncommitted_bytes);
	broker->ownership = (struct ownership){
		.ops = options->cluster ? options->cluster_ops : &single_node_ops,
		.cluster = options->cluster,
		.node_index = store->lease_port ? store->lease_port->node_index : 0,
		.served = options->cluster ? 0 : ALL_SLOTS,
	};
	broker->journal.ownership = &broker->ownership;
	broker->memory.limit_bytes = options->memory_bytes;
	cache_init(&broker->cache, &broker->journal,
		   memory_budget_cache_bytes(&broker->memory, options->cache_bytes));
	trace_init(broker);
	archives_init(broker);
	queues_init(broker, &session_observer);
	pruning_init(broker);
	broker->route = NEW(struct route);
	dedup_init(broker);
	sessions_init(broker);
	schedules_init(broker);
	advisories_init(broker);
	services_init(broker);
	branches_init(broker);
	jobs_init(broker);
	partition_init(broker);
	recovery_start(broker);
	return broker;
}

void broker_set_time(struct broker *broker, struct instant now)
{
	broker->scheduler.now_ms = now.steady_ms;
	broker->clock.wall_offset_ms = now.wall_ms - now.steady_ms;

	int64_t jump_ms = broker->clock.wall_offset_ms - broker->clock.armed_offset_ms;

	if (jump_ms > -CLOCK_JUMP_MS && jump_ms < CLOCK_JUMP_MS)
		return;
	broker->clock.armed_offset_ms = broker->clock.wall_offset_ms;
	log_event(broker->log, LOG_WARNING, "The wall clock has moved by %+" PRId64 " ms.",
		  jump_ms);
	array_each(destination, &broker->registry->all) {
		list_each(queue, &(*destination)->queues, struct queue, link)
			redelivery_adjust_to_clock(queue, jump_ms);
	}
}

/* Sends that are parked for memory or disk poll, so they need no wake-up when a limit is raised. */
void broker_set_options(struct broker *broker, const struct broker_options *options)
{
	broker->options = *options;
	broker->memory.limit_bytes = options->memory_bytes;
	broker->cache.max_bytes = memory_budget_cache_bytes(&broker->memory, options->cache_bytes);
	if (broker->phase != BROKER_SERVING)
		return;
	if (!trace_is_on(broker))
		trace_seal(broker);
	pruning_wake(broker);
}

void broker_close_batch(struct broker *broker)
{
	outbox_save(broker);
	dedup_save(broker);
	mqtt_sessions_save(broker);
	archives_save(broker);
	trace_save(broker);
	journal_flush(&broker->journal);
}

void broker_run(struct broker *broker)
{
	send_budget_renew(&broker->send_budget, &broker->scheduler);
	/* A half-loaded queue must not expire or dispatch anything. */
	if (broker->phase == BROKER_SERVING || broker->phase == BROKER_STOPPING)
		scheduler_run(&broker->scheduler);
	cache_trim(&broker->cache);
	broker_close_batch(broker);
	entry_pool_trim(&broker->queues->entry_pool);
}

int64_t broker_next_ms(const struct broker *broker)
{
	if (broker->journal.open || send_budget_has_waiters(&broker->send_budget))
		return broker_steady_ms(broker);
	if (broker->phase == BROKER_LOADING || broker->phase == BROKER_FAILED)
		return NEVER_MS;
	if (broker->queues->entry_pool.is_behind)
		return broker_steady_ms(broker);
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
	flow_control_flush_unconfirmed(broker);
	broker->phase = BROKER_STOPPING;
	status_set(&reason, STATUS_UNAVAILABLE, "The broker is stopping; connect again later.");
	list_each(session, &broker->sessions->all, struct session, link)
		session_terminate(session, &reason);
	jobs_suspend(broker, &reason);
	chart_store_stop(broker);
	trace_seal(broker);
	journal_close_ids(&broker->journal);
}

void broker_free(struct broker *broker)
{
	if (!broker)
		return;
	sessions_terminate_orphans(broker);
	assert(journal_is_durable(&broker->journal));
	services_free(broker);
	jobs_free(broker);
	branches_free(broker);
	sessions_free(broker);
	advisories_free(broker);
	schedules_free(broker);
	dedup_free(broker);
	route_free(broker->route);
	free(broker->route);
	pruning_free(broker);
	queues_free(broker);
	archives_free(broker);
	trace_free(broker);
	partition_free(broker);
	array_free(&broker->ownership.stuck_session_ids);
	cache_free(&broker->cache);
	scheduler_free(&broker->scheduler);
	free(broker->identity);
	free(broker);
}
