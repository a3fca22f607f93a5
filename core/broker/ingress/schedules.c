#include "broker/ingress/schedules.h"

#include <inttypes.h>
#include <limits.h>

#include "broker/ingress/enqueue.h"
#include "broker/queue/dead_letter.h"
#include "broker/queue/dispatch.h"
#include "broker/queue/fetch.h"
#include "broker/runtime/actor.h"
#include "message/schedule.h"

enum {
	/* How often a firing is tried while its destination is paused or full. */
	RETRY_MS = 1000,
	/* Missed ticks of a cron line are fired late, unless they are older than this. */
	CATCH_UP_DAYS = 7,
	/* Copying this much of a body is about as much work as appending an entry. */
	UNIT_BYTES = KIB,
};

/* The due schedules that are being read or fired. */
struct firings {
	struct fetch *fetch;
	size_t next_result;
};

/* One schedule that is due. */
struct firing {
	struct queue *queue;
	struct entry *entry;
	const struct message *message;
	struct schedule schedule;
	struct address destination;
	int64_t time_to_live_ms; /* 0: for ever */
	int64_t now_ms;
};

void schedules_init(struct broker *broker)
{
	broker->firings = NEW(struct firings);
}

void schedules_free(struct broker *broker)
{
	fetch_free(broker->firings->fetch);
	free(broker->firings);
}

struct destination *schedules_queue(struct broker *broker)
{
	return destination_obtain_permanent_queue(broker, SLICE(SCHEDULES_QUEUE));
}

static int64_t next_tick_ms(const struct broker *broker, struct slice line, int64_t after_ms)
{
	struct status unused;
	struct cron cron;

	cron_parse(line, SCHEDULE_CRON, &cron, &unused);
	return cron_next_ms(&cron, after_ms, broker->options.utc_offset_at);
}

static void add_number(struct buffer *properties, const char *name, int64_t number)
{
	if (number)
		properties_add(properties, slice_of(name), value_long(number));
}

/* The message of a schedule that has the content of `model`, and is next due at `due_ms`. */
static struct message *create_schedule(const struct message *model, const struct firing *firing,
				       int64_t due_ms, struct status *status)
{
	const struct schedule *schedule = &firing->schedule;
	struct headers headers = model->headers;
	struct buffer properties = {0};

	properties_add_except(&properties, headers.properties, schedule_owns_property);
	schedule_add_destination(&properties, firing->destination);
	if (schedule->cron.length)
		properties_add(&properties, SLICE(SCHEDULE_CRON), value_string(schedule->cron));
	add_number(&properties, SCHEDULE_DELAY, schedule->delay_ms);
	if (schedule->period_ms || schedule->repeats)
		properties_add(&properties, SLICE(SCHEDULE_PERIOD),
			       value_long(schedule->period_ms));
	if (schedule->repeats)
		properties_add(&properties, SLICE(SCHEDULE_REPEAT),
			       (struct value){VALUE_INT, .integer = schedule->repeats});
	add_number(&properties, SCHEDULE_TIME_TO_LIVE, firing->time_to_live_ms);
	headers.properties = buffer_slice(&properties);
	headers.is_schedule = headers.is_restamped = true;
	headers.deliver_at_ms = due_ms;
	headers.expires_ms = 0;
	if (firing->entry)
		headers.priority = firing->entry->priority;
	/* Each firing of a schedule that recurs gets an id of its own. */
	if (schedule_recurs(schedule))
		headers.message_id = headers.assigned_id = (struct slice){0};

	struct message *message = message_derive(model, &headers, status);

	buffer_free(&properties);
	return message;
}

/* With a cron line and repeats, each tick starts a series, and the delay belongs to that. */
static int64_t first_due_ms(const struct broker *broker, const struct schedule *schedule,
			    const struct headers *headers)
{
	int64_t wait_ms = schedule_first_wait_ms(schedule);

	if (!schedule->cron.length)
		return headers->deliver_at_ms;
	return next_tick_ms(broker, schedule->cron, headers->deliver_at_ms - wait_ms) +
	       (schedule->repeats ? 0 : wait_ms);
}

/* A message that may be copied must be routed when it is due, and be cancelled as one. */
static bool can_wait_in_place(struct address address, const struct destination *found)
{
	return address.temporary || (address.type == DESTINATION_QUEUE && !route_is_list(address) &&
				     !(found && found->forwards.count));
}

bool schedules_adopt(struct broker *broker, struct address address, struct message **message,
		     struct status *status)
{
	const struct headers *headers = &(*message)->headers;

	if (!headers->is_restamped || !headers->deliver_at_ms || headers->is_schedule ||
	    is_schedules_queue(address.type, address.name))
		return true;

	const struct destination *found = registry_find_address(broker->registry, address);
	struct firing firing = {
		.destination = address,
		.time_to_live_ms = headers->expires_ms
					   ? MAX(headers->expires_ms - headers->timestamp_ms, 1)
					   : 0,
	};

	firing.destination.temporary = found && found->owner_session_id;
	if (!schedule_read(headers->properties, 0, &firing.schedule, status))
		return false;
	if (!schedule_recurs(&firing.schedule) && can_wait_in_place(firing.destination, found))
		return true;
	if (firing.destination.temporary && broker->ownership.cluster)
		return status_fail(status, STATUS_UNSUPPORTED,
				   "Penstock does not support a recurring schedule for a temporary "
				   "destination in a cluster; use a permanent one.");

	struct message *schedule = create_schedule(
		*message, &firing, first_due_ms(broker, &firing.schedule, headers), status);

	if (!schedule)
		return false;
	message_release(*message);
	/* Only a message that has been retained counts as memory. */
	*message = message_retain(schedule);
	message_release(schedule);
	return true;
}

/* The message that the schedule sends now. Its life starts here. */
static struct message *create_fired(const struct firing *firing, struct status *status)
{
	struct broker *broker = firing->queue->broker;
	struct headers headers = firing->message->headers;
	struct buffer properties = {0};
	struct buffer job_id = {0};
	struct buffer id = {0};

	buffer_add_decimal(&job_id, firing->entry->id);
	properties_add_except(&properties, headers.properties, schedule_owns_property);
	properties_add(&properties, SLICE(SCHEDULE_JOB_ID), value_string(buffer_slice(&job_id)));
	headers.properties = buffer_slice(&properties);
	if (!headers.message_id.length || schedule_recurs(&firing->schedule)) {
		buffer_printf(&id, "ID:penstock-%s:%" PRIu64, broker->identity,
			      journal_take_id(&broker->journal));
		headers.message_id = buffer_slice(&id);
	}
	headers.priority = firing->entry->priority;
	headers.is_restamped = true;
	headers.is_schedule = false;
	headers.deliver_at_ms = 0;
	if (firing->time_to_live_ms) {
		headers.timestamp_ms = firing->now_ms;
		headers.expires_ms = firing->now_ms + firing->time_to_live_ms;
	}

	struct message *message = message_derive(firing->message, &headers, status);

	buffer_free(&properties);
	buffer_free(&job_id);
	buffer_free(&id);
	return message;
}

/* The schedule of the repeats that one tick of a cron line starts. */
static struct message *create_series(const struct firing *firing, struct status *status)
{
	struct firing series = *firing;

	series.schedule.cron = (struct slice){0};
	return create_schedule(firing->message, &series,
			       firing->now_ms + schedule_first_wait_ms(&firing->schedule), status);
}

static bool send_firing(const struct firing *firing, struct status *status)
{
	struct broker *broker = firing->queue->broker;
	struct message *message = firing->schedule.cron.length && firing->schedule.repeats
					  ? create_series(firing, status)
					  : create_fired(firing, status);
	struct enqueue enqueue;

	if (!message)
		return false;

	bool admitted =
		enqueue_init(&enqueue, broker, firing->destination, false, message, status) &&
		enqueue_admit(&enqueue, broker, &(struct admission){0}, status);

	enqueue.origin.schedule_id = firing->entry->id;
	enqueue.origin.actor = actor_encode((struct actor){.user = firing->message->headers.sender,
							   .protocol = SLICE("scheduler")});
	if (admitted)
		enqueue_apply(&enqueue, broker);
	enqueue_free(&enqueue);
	message_release(message);
	return admitted;
}

/* A period keeps its rhythm, but a firing that is late does not make the next ones crowd. */
static int64_t next_due_ms(const struct firing *firing)
{
	const struct entry *entry = firing->entry;
	bool is_on_its_time = entry->due_ms && !(entry->flags & ENTRY_RETRY_DUE);
	int64_t fired_ms = is_on_its_time ? entry->due_ms : firing->now_ms;
	int64_t period_ms = firing->schedule.period_ms;

	if (firing->schedule.cron.length)
		return next_tick_ms(firing->queue->broker, firing->schedule.cron,
				    MAX(fired_ms, firing->now_ms - CATCH_UP_DAYS * DAY_MS));
	return (fired_ms + period_ms > firing->now_ms ? fired_ms : firing->now_ms) + period_ms;
}

static void advance(struct firing *firing)
{
	struct schedule *schedule = &firing->schedule;
	struct status refusal;

	if (!schedule_recurs(schedule)) {
		queue_discard(firing->queue, firing->entry, NULL,
			      "The schedule has sent its last message.");
		return;
	}

	int64_t due_ms = next_due_ms(firing);

	if (!schedule->cron.length && schedule->repeats != SCHEDULE_ENDLESS) {
		schedule->repeats--;

		struct message *rest = create_schedule(firing->message, firing, due_ms, &refusal);

		if (!rest) {
			dead_letter_send(firing->queue, firing->entry, MESSAGE_KIND_UNDELIVERABLE,
					 refusal.detail);
			return;
		}
		queue_replace_message(firing->queue, firing->entry, rest);
		message_release(rest);
	}
	queue_defer(firing->queue, firing->entry, due_ms, ENTRY_SCHEDULED);
}

static bool read_firing(struct firing *firing, struct status *status)
{
	struct slice properties = firing->message->headers.properties;

	firing->destination = schedule_destination(properties);
	value_to_integer(properties_find(properties, SLICE(SCHEDULE_TIME_TO_LIVE)),
			 &firing->time_to_live_ms);
	firing->time_to_live_ms = MIN(MAX(firing->time_to_live_ms, 0), TIMESTAMP_MAX_MS);
	if (!firing->destination.name.length ||
	    is_schedules_queue(firing->destination.type, firing->destination.name))
		return status_fail(
			status, STATUS_INVALID,
			"It is in the queue of schedules, but PenstockScheduleDestination "
			"names no other destination.");
	return schedule_read(properties, 0, &firing->schedule, status);
}

static void fire(struct queue *queue, struct entry *entry, const struct message *message)
{
	struct firing firing = {.queue = queue,
				.entry = entry,
				.message = message,
				.now_ms = broker_now_ms(queue->broker)};
	uint64_t position = entry->position;
	struct status refusal;

	if (read_firing(&firing, &refusal) && send_firing(&firing, &refusal)) {
		/* A series joins this queue, and may have evicted the schedule that started it. */
		firing.entry = entry_index_at(&queue->index, position);
		if (firing.entry)
			advance(&firing);
	} else if (refusal.code == STATUS_PAUSED || refusal.code == STATUS_FULL ||
		   refusal.code == STATUS_DISK_FULL) {
		log_throttled(queue->broker, &queue->broker->queues->blocked_log,
			      entry->id << CHAR_BIT, LOG_INFO, "Schedule %" PRIu64 " waits: %s",
			      entry->id, refusal.detail);
		/* All that wait come due together, and so are fired in the order of the queue. */
		queue_defer(queue, entry, (firing.now_ms / RETRY_MS + 1) * RETRY_MS,
			    ENTRY_RETRYING);
	} else if (refusal.code == STATUS_GONE) {
		discards_add(queue->broker, DISCARD_ABANDONED, queue_ref_of(queue), 1);
		queue_discard(queue, entry, NULL, "The schedule's temporary destination has gone.");
	} else {
		dead_letter_send(queue, entry, MESSAGE_KIND_UNDELIVERABLE, refusal.detail);
	}
}

static void on_fetched(void *broker)
{
	const struct destination *found = registry_find_permanent(
		((struct broker *)broker)->registry, DESTINATION_QUEUE, SLICE(SCHEDULES_QUEUE));

	if (found)
		dispatch_wake(destination_own_queue(found));
}

/* False if no schedule is due. */
static bool fetch_due(struct queue *queue)
{
	struct firings *firings = queue->broker->firings;

	fetch_free(firings->fetch);
	*firings = (struct firings){.fetch = fetch_create(queue->broker, NEED_BODY)};
	for (unsigned bit = INDEX_OFFERED + PRIORITY_COUNT; bit-- > INDEX_OFFERED;)
		for (const struct entry *entry = entry_index_next(&queue->index, bit, 0);
		     entry && entry->position < queue_first_reserved(queue) &&
		     !fetch_is_full(firings->fetch);
		     entry = entry_index_next(&queue->index, bit, entry->position + 1))
			fetch_add(firings->fetch, entry);
	fetch_start(firings->fetch, on_fetched, queue->broker);
	return firings->fetch->count;
}

size_t schedules_fire(struct task *task)
{
	struct queue *queue = CONTAINER_OF(task, struct queue, dispatch.task);
	struct broker *broker = queue->broker;
	struct firings *firings = broker->firings;
	size_t used = 0;

	if (broker->phase != BROKER_SERVING || queue->destination->remote ||
	    dispatch_is_held(queue))
		return 0;
	if (journal_is_congested(&broker->journal)) {
		journal_wake_at_commit(&broker->journal, task);
		return 0;
	}
	if (((!firings->fetch || firings->next_result == firings->fetch->count) &&
	     !fetch_due(queue)) ||
	    firings->fetch->outstanding)
		return 0;
	while (firings->next_result < firings->fetch->count && used < SLICE_UNITS) {
		struct message *message;
		struct entry *entry =
			fetch_result(firings->fetch, firings->next_result++, queue, &message);

		if (!entry || !message ||
		    !entry_index_has_bit(&queue->index, entry, INDEX_OFFERED + entry->priority))
			continue;
		fire(queue, entry, message);
		used += 1 + broker->route->targets.count + message->content.length / UNIT_BYTES;
	}
	dispatch_wake(queue);
	return used;
}
