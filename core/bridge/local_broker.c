#include "bridge/local_broker.h"

#include "broker/ingress/send_batch.h"
#include "broker/queue/discards.h"
#include "broker/queue/queue_cursor.h"
#include "broker/repair/diagnosis.h"
#include "broker/session/consumer.h"

const int64_t local_broker_notable_wait_ms = NOTABLE_WAIT_MS;

int64_t local_broker_now_ms(const struct broker *broker)
{
	return broker_now_ms(broker);
}

int64_t local_broker_steady_ms(const struct broker *broker)
{
	return broker_steady_ms(broker);
}

struct scheduler *local_broker_scheduler(struct broker *broker)
{
	return &broker->scheduler;
}

struct log *local_broker_log(const struct broker *broker)
{
	return broker->log;
}

size_t local_broker_max_message_bytes(const struct broker *broker)
{
	return broker->options.message_bytes;
}

uint64_t local_broker_new_record_id(struct broker *broker)
{
	return journal_take_id(&broker->journal);
}

void local_broker_put_record(struct broker *broker, enum record_kind kind, uint64_t id,
			     struct slice bytes)
{
	journal_put_record(&broker->journal, kind, id, bytes);
}

void local_broker_delete_record(struct broker *broker, enum record_kind kind, uint64_t id)
{
	journal_delete_record(&broker->journal, kind, id);
}

enum pull_result local_broker_store(struct broker *broker, struct address address,
				    struct message *message, struct blob *actor, const char *fault,
				    struct status *status)
{
	struct destination *destination = destination_obtain(broker, address, status);
	const uint64_t *unrouted = &broker->queues->discards.counts[DISCARD_UNROUTED];
	uint64_t unrouted_before = *unrouted;
	uint64_t id;

	if (!destination)
		return PULL_REFUSED;
	if (!fault && send_batch_apply(broker,
				       &(struct send_batch){.address = address,
							    .messages = &message,
							    .count = 1,
							    .actor = actor,
							    .ids = &id},
				       status))
		return *unrouted == unrouted_before ? PULL_ENQUEUED : PULL_UNROUTED;
	if (!fault && status->code != STATUS_TOO_LARGE)
		return PULL_REFUSED;
	enqueue_dead_letter(destination, message, actor, fault ? fault : status->detail);
	return PULL_DEAD_LETTERED;
}

bool local_broker_wait_if_congested(struct broker *broker, struct task *task)
{
	if (!journal_is_congested(&broker->journal))
		return false;
	journal_wake_at_commit(&broker->journal, task);
	return true;
}

void local_broker_count_duplicate(struct broker *broker, struct address address)
{
	discards_add(broker, DISCARD_DUPLICATE,
		     (struct queue_ref){.type = address.type, .name = address.name}, 1);
}

void local_broker_count_echo(struct broker *broker, struct address address)
{
	discards_add(broker, DISCARD_ECHO,
		     (struct queue_ref){.type = address.type, .name = address.name}, 1);
}

void local_broker_label_session(struct session *session, const char *bridge_name)
{
	session->client.bridge = bridge_name;
	session_describe_actor(session);
}

struct queue *local_broker_find_queue(const struct broker *broker, struct queue_ref ref)
{
	return registry_find_queue(broker->registry, ref);
}

/* Returns the position before which the selector has skipped every entry of that priority. */
static uint64_t first_wanted(const struct consumer *consumer, const struct queue *source,
			     unsigned priority)
{
	struct queue_cursor *cursor =
		consumer ? list_first(&consumer->cursors, struct queue_cursor, in_consumer) : NULL;

	return cursor && cursor->queue_id == source->id
		       ? cursor_skipped_until(cursor, &source->index, priority)
		       : 0;
}

uint64_t local_broker_backlog(const struct queue *source, const struct consumer *consumer)
{
	uint64_t count = source ? source->load.messages : 0;

	for (unsigned priority = 0; source && priority < PRIORITY_COUNT; priority++)
		count -= entry_index_count_offered(&source->index, priority,
						   first_wanted(consumer, source, priority));
	return count;
}

static int64_t due_for_ms(const struct broker *broker, const struct entry *entry)
{
	return entry ? broker_now_ms(broker) - entry_due_since_ms(entry) : 0;
}

int64_t local_broker_lag_ms(struct broker *broker, const struct queue *source,
			    const struct consumer *consumer)
{
	const struct delivery *unconfirmed =
		consumer ? list_first(&consumer->deliveries, struct delivery, link) : NULL;
	struct queue *unused;
	int64_t lag_ms = 0;

	if (unconfirmed)
		lag_ms = due_for_ms(broker, delivery_entry(broker, unconfirmed, &unused));
	for (unsigned priority = 0; source && priority < PRIORITY_COUNT; priority++) {
		const struct entry *next =
			entry_index_next(&source->index, INDEX_OFFERED + priority,
					 first_wanted(consumer, source, priority));

		lag_ms = MAX(lag_ms, due_for_ms(broker, next));
	}
	return MAX(lag_ms, 0);
}
