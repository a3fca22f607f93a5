#include "broker/session/advisories/message_events.h"

#include "broker/queue/fetch.h"
#include "broker/session/advisories/listeners.h"

enum {
	/* As many as may wait for a listener. Further events are counted as evicted. */
	MOST_WAITING = 100000
};

struct message_event {
	struct link link;
	enum advisory_kind kind;
	uint64_t message_id;
	struct address destination;
	char name[];
};

struct message_advisories {
	struct broker *broker;
	struct task task;
	struct list waiting;
	size_t count;
	struct fetch *fetch; /* of the first that are waiting */
};

static size_t footprint_bytes(const struct message_event *event)
{
	return ALLOCATED_BYTES(sizeof(*event) + event->destination.name.length);
}

static void event_free(struct message_advisories *advisories, struct message_event *event)
{
	memory_budget_remove(&advisories->broker->memory, MEMORY_ENTRIES, footprint_bytes(event));
	advisories->count--;
	link_remove(&event->link);
	free(event);
}

/* `message` is NULL if it is damaged. */
static void publish(struct broker *broker, const struct message_event *event,
		    struct message *message)
{
	struct entry entry = {.message_id = event->message_id};
	struct advisory advisory = {.kind = event->kind, .destination = event->destination};
	struct buffer id = {0};

	if (message) {
		advisory.head = message->head;
		advisory.message_id =
			envelope_message_id(&(struct envelope){.entry = &entry, .message = message},
					    broker->identity, &id);
	}
	advisories_publish(broker, &advisory, NULL);
	buffer_free(&id);
}

static void on_fetched(void *context)
{
	struct message_advisories *advisories = context;

	scheduler_wake(&advisories->broker->scheduler, &advisories->task);
}

static void fetch_heads(struct message_advisories *advisories)
{
	advisories->fetch = fetch_create(advisories->broker, NEED_HEAD);
	list_each(event, &advisories->waiting, struct message_event, link) {
		if (fetch_is_full(advisories->fetch))
			break;
		fetch_add(advisories->fetch, &(struct entry){.message_id = event->message_id});
	}
	fetch_start(advisories->fetch, on_fetched, advisories);
}

static size_t run(struct task *task)
{
	struct message_advisories *advisories = CONTAINER_OF(task, struct message_advisories, task);
	struct broker *broker = advisories->broker;

	if (!advisories->fetch)
		fetch_heads(advisories);
	if (advisories->fetch->outstanding)
		return 0;
	for (size_t i = 0; i < advisories->fetch->count; i++) {
		struct message_event *event =
			list_take(&advisories->waiting, struct message_event, link);

		publish(broker, event, advisories->fetch->wanted[i].message);
		cache_release_spill(&broker->cache, event->message_id);
		event_free(advisories, event);
	}
	fetch_free(advisories->fetch);
	advisories->fetch = NULL;
	if (advisories->count)
		scheduler_wake(&broker->scheduler, task);
	return SLICE_UNITS;
}

static void note(struct queue *queue, struct entry *entry, enum advisory_kind kind)
{
	struct broker *broker = queue->broker;
	struct message_advisories *advisories = broker->advisories->about_messages;
	struct envelope envelope;

	queue_envelope(queue, entry, NULL, &envelope);

	struct address about = envelope.destination;

	if (!advisories_want(broker, &(struct advisory){.kind = kind, .destination = about}))
		return;
	if (advisories->count == MOST_WAITING) {
		discards_add(broker, DISCARD_EVICTED,
			     (struct queue_ref){.type = DESTINATION_TOPIC,
						.name = broker->advisories->topic->name},
			     1);
		return;
	}

	struct message_event *event = memory_zeroed(1, sizeof(*event) + about.name.length);

	slice_copy(event->name, about.name);
	event->kind = kind;
	event->message_id = entry->message_id;
	event->destination = about;
	event->destination.name.data = event->name;
	list_append(&advisories->waiting, &event->link);
	advisories->count++;
	memory_budget_add(&broker->memory, MEMORY_ENTRIES, footprint_bytes(event));
	entry->flags |= ENTRY_SHARED;
	cache_share(&broker->cache, entry->message_id, 0, 1);
	scheduler_wake(&broker->scheduler, &advisories->task);
}

void advise_undelivered(struct queue *queue, struct entry *entry, enum message_kind kind,
			bool is_kept)
{
	if (!advisories_have_listeners(queue->broker) || queue->destination->is_unlisted)
		return;
	if (kind == MESSAGE_KIND_EXPIRED)
		note(queue, entry, ADVISORY_EXPIRED);
	if (is_kept)
		note(queue, entry, ADVISORY_DEAD_LETTER);
}

void message_advisories_init(struct broker *broker)
{
	struct message_advisories *advisories = broker->advisories->about_messages =
		NEW(struct message_advisories);

	advisories->broker = broker;
	advisories->task.run = run;
	list_init(&advisories->waiting);
}

void message_advisories_free(struct broker *broker)
{
	struct message_advisories *advisories = broker->advisories->about_messages;

	list_each(event, &advisories->waiting, struct message_event, link)
		event_free(advisories, event);
	fetch_free(advisories->fetch);
	scheduler_cancel(&broker->scheduler, &advisories->task);
	free(advisories);
}
