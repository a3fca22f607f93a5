/* Reads the events that a batch adds to the trace, and checks each one's actor, job and cause. */
#include <inttypes.h>

#include "broker/runtime/actor.h"
#include "broker/trace/trace.h"
#include "sim/messages.h"
#include "sim/stored/batch_check.h"

static struct trace_page_model *find_page(const struct store_model *store, uint64_t id)
{
	array_each(page, &store->trace_pages)
		if (page->id == id)
			return page;
	return NULL;
}

bool event_is_stored(const struct store_model *store, const struct stored_event *event)
{
	return find_page(store, event->page_id);
}

/* Where the page's parts start among all stored pages. */
static size_t index_of_parts(const struct store_model *store, uint64_t page_id)
{
	return store_model_page_index(store, STREAM_TRACE_EVENTS, page_id * TRACE_PAGE_PARTS);
}

/* Adds what the stored parts have beyond the bytes that are known, with which they must agree. */
static void join_parts(const struct store_model *store, struct trace_page_model *page)
{
	size_t first = index_of_parts(store, page->id);
	size_t end = index_of_parts(store, page->id + 1);
	size_t offset = 0;

	for (size_t i = first; i < end; i++) {
		struct slice part = blob_slice(store->pages.items[i].bytes);
		size_t known = MIN(part.length, page->bytes.length - offset);

		expect(store->pages.items[i].id == page->id * TRACE_PAGE_PARTS + (i - first) &&
			       (!known || !memcmp(part.data, page->bytes.data + offset, known)),
		       "the parts of a page of the trace do not fit together");
		buffer_add(&page->bytes, slice_skip(part, known));
		offset += part.length;
	}
	expect(first == end || offset == page->bytes.length, "a page of the trace has lost events");
}

void events_note_page(struct store_model *store, uint64_t page_id, bool is_put)
{
	if (!find_page(store, page_id) && is_put)
		array_push(&store->trace_pages, (struct trace_page_model){.id = page_id});

	struct trace_page_model *page = find_page(store, page_id);

	if (!page)
		return;
	page->is_touched = true;
	if (is_put)
		join_parts(store, page);
}

int client_of_actor(struct slice actor)
{
	struct actor decoded = actor_decode(actor);

	return decoded.protocol.length && decoded.address.length == 1 ? *decoded.address.data - '0'
								      : NOBODY;
}

static enum actor_role role_of(struct slice actor)
{
	struct slice user = actor_decode(actor).user;

	if (slice_is(user, OPERATOR_NAME))
		return BY_OPERATOR;
	if (slice_is(user, ERASER_NAME))
		return BY_ERASER;
	expect(!actor.length || (slice_is(user, "sim") && client_of_actor(actor) != NOBODY),
	       "an event has an unknown actor");
	return actor.length ? BY_CLIENT : BY_NOBODY;
}

static enum sim_place place_of(struct queue_ref ref)
{
	if (!ref.name.length || place_find(ref) != NOWHERE)
		return ref.name.length ? place_find(ref) : NOWHERE;
	return place_of_plain(0, place_find((struct queue_ref){.name = ref.name}));
}

static unsigned number_of(const struct store_model *store, const struct trace_event *event)
{
	unsigned known = store_model_number(store, event->facts.message_number);

	if (!event->has_ids)
		return known;

	unsigned number = send_number_of_ids(event->message_id, event->correlation_id);

	expect(number && (!known || number == known), "an event of message %u has the ids of %u",
	       known, number);
	return number;
}

struct stored_event event_convert(const struct store_model *store, const struct trace_event *event)
{
	return (struct stored_event){
		.facts = event->facts,
		.at_ms = event->at_ms,
		.number = number_of(store, event),
		.has_ids = event->has_ids,
		.place = place_of(event->place),
		.to = place_of(event->to),
		.role = role_of(event->actor),
		.client = client_of_actor(event->actor),
		.job_id = actor_decode(event->actor).job_id,
		.cause_hash = event->cause.length ? slice_hash(event->cause) : 0,
	};
}

static bool job_may_cause(const struct stored_job *job, const struct stored_event *event)
{
	switch (event->facts.kind) {
	case TRACE_MOVED:
		return job->action == JOB_RETRY ||
		       (job->action == JOB_MOVE && job->target == event->to);
	case TRACE_REPRIORITIZED:
		return (job->action == JOB_REPRIORITIZE &&
			event->facts.priority == job->priority) ||
		       (job->action == JOB_RESTORE_PRIORITIES &&
			event->facts.previous_priority == job->priority);
	case TRACE_DELETED:
		return job->action == JOB_PURGE;
	case TRACE_RESTORED:
		return job->action == JOB_RESTORE;
	case TRACE_REPLAYED:
		return job->action == JOB_REPLAY &&
		       (job->target == event->to || place_is_topic(job->target));
	default:
		return false;
	}
}

static bool has_right_actor(const struct store_model *store, const struct stored_entry *entry,
			    const struct stored_event *event)
{
	const struct stored_job *job = store_model_job(store, event->job_id);

	if (event->job_id)
		return job && job->is_touched && event->role >= BY_OPERATOR &&
		       job->source == event->place && job_may_cause(job, event);
	switch (event->facts.kind) {
	case TRACE_SENT:
		return event->number && event->client == store->sends[event->number].sender;
	case TRACE_DELIVERED:
		return event->role == BY_CLIENT;
	case TRACE_FAILED:
	case TRACE_ACKNOWLEDGED:
		return event->role == BY_CLIENT &&
		       (event->client == entry->consumer || store->has_lost_node);
	case TRACE_EXPIRED:
	case TRACE_EVICTED:
	case TRACE_DEAD_LETTERED:
		return event->role == BY_NOBODY;
	case TRACE_DELETED:
		return event->role != BY_CLIENT && event->cause_hash;
	default:
		return false;
	}
}

static void check_event(struct store_model *store, const struct stored_event *event)
{
	struct stored_entry *entry = store_model_touch(store, event->facts.entry_id);
	enum trace_kind kind = event->facts.kind;
	const char *name = trace_kind_names[kind];

	sim_trace("  the trace has: %u (entry %" PRIu64 ") %s in %s, client %d, job %" PRIu64,
		  event->number, entry->id, name, place_label(event->place), event->client,
		  event->job_id);
	expect(store_model_traces(store, event->place, event->number) ||
		       store_model_traces(store, event->to, event->number),
	       "message %u is traced in %s, against the rules", event->number,
	       place_label(event->place));
	expect(has_right_actor(store, entry, event), "message %u is %s by the wrong actor",
	       event->number, name);
	expect(event->cause_hash || (kind != TRACE_FAILED && kind != TRACE_DEAD_LETTERED),
	       "message %u is %s without a cause", event->number, name);
	expect(event->at_ms <= store->now_ms, "message %u is %s in the future", event->number,
	       name);
	expect(!entry->event_counts[TRACE_ACKNOWLEDGED] || !entry->is_persistent,
	       "message %u is %s after its acknowledgement", event->number, name);
	entry->event_counts[kind]++;
	expect(entry->event_counts[TRACE_SENT] + entry->event_counts[TRACE_REPLAYED] <= 1,
	       "the trace has the start of message %u twice", event->number);
	if (kind == TRACE_DELIVERED)
		entry->consumer = event->client;
	if (kind == TRACE_ACKNOWLEDGED)
		entry->acknowledger = event->client;
}

static void add_event(struct store_model *store, struct trace_page_model *page,
		      const struct trace_event *read)
{
	struct stored_event event = event_convert(store, read);

	event.page_id = page->id;
	page->event_count++;
	page->last_ms = event.at_ms;
	if (event.number && !id_map_get(&store->bodies, event.facts.message_number))
		id_map_put(&store->bodies, event.facts.message_number,
			   (void *)&store->sends[event.number]);
	array_push(&store->events, event);
	array_push(&store->new_events, event);
	check_event(store, &event);
}

static void check_pruning(const struct store_model *store, const struct trace_page_model *page)
{
	const struct history_limits *limits = &store->rules.limits;

	expect(page->last_ms < store->now_ms - limits->trace_ms || limits->trace_bytes < MIB ||
		       store->disk_has_been_short,
	       "a page of the trace is pruned before its time");
	coverage_count(SITUATION_TRACE_PRUNED, true);
}

static void read_page(struct store_model *store, struct trace_page_model *page)
{
	struct trace_page_reader reader = {.in = reader_of(buffer_slice(&page->bytes))};

	for (size_t known = page->event_count; trace_page_next(&reader);) {
		if (known) {
			known--;
			continue;
		}

		struct trace_event event = trace_page_event(&reader);

		add_event(store, page, &event);
	}
	expect(!reader.in.failed, "a page of the trace does not decode");
	trace_page_reader_free(&reader);
}

void events_read_new(struct store_model *store)
{
	store->new_events.count = 0;
	for (size_t i = 0; i < store->trace_pages.count; i++) {
		struct trace_page_model *page = &store->trace_pages.items[i];

		if (!page->is_touched)
			continue;
		page->is_touched = false;
		read_page(store, page);
		if (index_of_parts(store, page->id) < index_of_parts(store, page->id + 1))
			continue;
		check_pruning(store, page);
		buffer_free(&page->bytes);
		array_remove(&store->trace_pages, i--);
	}
}
