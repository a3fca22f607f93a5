#include "broker/trace/trace_search.h"

#include "base/limits.h"
#include "broker/trace/trace.h"
#include "message/message_id.h"

enum {
	INDEX_PAGES_PER_READ = 256,
	/* Of too many events, this many at a time are dropped from the middle. */
	DROPPED_EVENTS = LIMIT_TRACE_EVENTS / 10,
};

struct found_event {
	struct trace_event event; /* first, so that the results can point to it */
	int64_t order_ms; /* its time or, if that node's clock was set back, the latest before it */
	uint64_t page_id;
	size_t number; /* rises within a page */
	char bytes[];
};

struct search_pass {
	enum page_stream index_stream;
	bool descending;
	bool (*wants_page)(struct search_run *run, struct slice index);
	/* Returns false to end the pass. */
	bool (*visit_page)(struct search_run *run, struct trace_page_reader *reader);
	/* Returns the next pass, or NULL. */
	const struct search_pass *(*end)(struct search_run *run);
};

struct search_run {
	struct trace_search *search;
	struct broker *broker;
	struct task task;
	int64_t horizon_ms; /* earlier events have expired, though they may still be stored */

	struct blob *wanted; /* an id, or an encoded place */
	struct wanted_spellings spellings;
	id_set hashes;       /* of the spellings, or of the place */
	size_t wanted_count; /* of departures */
	int64_t until_ms;    /* likewise */
	id_set numbers;      /* of messages or entries */
	size_t numbers_at_start;
	size_t kept_count;
	int64_t latest_ms[MAX_NODES]; /* of the events that this pass has kept of each node */

	const struct search_pass *pass;
	struct page_cursor index;
	struct page_cursor parts; /* has no task unless a page is being read */
	uint64_t page_id;
	struct buffer page;
};

static void move_slice(struct slice *slice, char **next)
{
	slice_copy(*next, *slice);
	slice->data = *next;
	*next += slice->length;
}

static void keep_event(struct search_run *run, const struct trace_page_reader *reader)
{
	struct trace_search *search = run->search;
	struct trace_event event = trace_page_event(reader);
	struct slice *slices[] = {&event.place.name, &event.place.subscription,
				  &event.to.name,    &event.to.subscription,
				  &event.actor,      &event.cause,
				  &event.message_id, &event.correlation_id};
	size_t bytes = 0;

	for (size_t i = 0; i < COUNT_OF(slices); i++)
		bytes += slices[i]->length;

	struct found_event *found = memory_allocate(sizeof(*found) + bytes);
	char *next = found->bytes;

	for (size_t i = 0; i < COUNT_OF(slices); i++)
		move_slice(slices[i], &next);
	found->event = event;
	found->page_id = run->page_id;
	found->number = run->kept_count++;
	found->order_ms = event.at_ms;
	if (!run->pass->descending) {
		int64_t *latest_ms = &run->latest_ms[run->page_id % MAX_NODES];

		found->order_ms = *latest_ms = MAX(*latest_ms, event.at_ms);
	}
	array_push(&search->events, &found->event);
}

static void drop_events(struct trace_search *search, size_t first, size_t count)
{
	struct trace_event **events = search->events.items;

	if (!count)
		return;
	for (size_t i = first; i < first + count; i++)
		free(events[i]);
	search->events.count -= count;
	memmove(events + first, events + first + count,
		(search->events.count - first) * sizeof(struct trace_event *));
}

static int compare_events(const void *a, const void *b)
{
	const struct found_event *one = *(struct found_event *const *)a;
	const struct found_event *other = *(struct found_event *const *)b;

	if (one->order_ms != other->order_ms)
		return one->order_ms < other->order_ms ? -1 : 1;
	if (one->page_id != other->page_id)
		return one->page_id < other->page_id ? -1 : 1;
	return (one->number > other->number) - (one->number < other->number);
}

static void sort_events(struct trace_search *search)
{
	if (search->events.count)
		qsort(search->events.items, search->events.count, sizeof(struct trace_event *),
		      compare_events);
}

/* Notes how far back the trace reaches. False if all of the page has expired. */
static bool is_current(struct search_run *run, const struct trace_summary *summary)
{
	int64_t *since_ms = &run->search->since_ms;
	int64_t first_ms = MAX(summary->first_ms, run->horizon_ms);

	if (summary->last_ms < run->horizon_ms && (summary->is_sealed || !trace_is_on(run->broker)))
		return false;
	*since_ms = *since_ms ? MIN(*since_ms, first_ms) : first_ms;
	return true;
}

static bool may_have_numbers(struct search_run *run, struct slice index)
{
	struct trace_summary summary = trace_summary_decode(index);

	return is_current(run, &summary) && run->numbers.count &&
	       trace_summary_may_have_any(&summary, &run->numbers);
}

static bool concerns_numbers(const struct trace_facts *facts, const id_set *numbers)
{
	return id_set_has(numbers, facts->message_number) ||
	       (facts->entry_id != facts->message_number && id_set_has(numbers, facts->entry_id)) ||
	       (facts->source_id && id_set_has(numbers, facts->source_id));
}

static bool gather_events(struct search_run *run, struct trace_page_reader *reader)
{
	const struct trace_facts *facts = &reader->event.facts;

	while (trace_page_next(reader)) {
		if (reader->event.at_ms < run->horizon_ms ||
		    !concerns_numbers(facts, &run->numbers))
			continue;
		if (run->search->events.count == LIMIT_TRACE_EVENTS) {
			run->search->truncated = true;
			drop_events(run->search, LIMIT_TRACE_EVENTS / 2, DROPPED_EVENTS);
		}
		if (run->numbers.count < LIMIT_TRACE_EVENTS)
			id_set_add(&run->numbers, facts->message_number);
		if (facts->kind == TRACE_EDITED)
			id_set_add(&run->numbers, facts->source_id);
		keep_event(run, reader);
	}
	return true;
}

static const struct search_pass *gather_again_if_wider(struct search_run *run)
{
	if (run->numbers.count == run->numbers_at_start)
		return NULL;
	drop_events(run->search, 0, run->search->events.count);
	memset(run->latest_ms, 0, sizeof(run->latest_ms));
	return run->pass;
}

static const struct search_pass gathering = {.index_stream = STREAM_TRACE_SUMMARIES,
					     .wants_page = may_have_numbers,
					     .visit_page = gather_events,
					     .end = gather_again_if_wider};

static bool may_have_id(struct search_run *run, struct slice filter)
{
	return !filter.length || trace_filter_may_have(filter, &run->hashes);
}

/* Goes from the newest page back. Of a page that has too many, it takes the last. */
static bool find_numbers(struct search_run *run, struct trace_page_reader *reader)
{
	const struct trace_event *event = &reader->event;
	ARRAY_OF(uint64_t) found = {0};

	while (trace_page_next(reader))
		if (event->has_ids && event->at_ms >= run->horizon_ms &&
		    (message_id_matches(event->message_id, &run->spellings) ||
		     message_id_matches(event->correlation_id, &run->spellings)))
			array_push(&found, event->facts.message_number);
	for (size_t i = found.count; i-- > 0 && !run->search->truncated;) {
		if (run->numbers.count < LIMIT_TRACE_MESSAGES)
			id_set_add(&run->numbers, found.items[i]);
		else
			run->search->truncated = !id_set_has(&run->numbers, found.items[i]);
	}
	array_free(&found);
	return !run->search->truncated;
}

static const struct search_pass *add_own_number(struct search_run *run)
{
	uint64_t number = message_id_number(blob_slice(run->wanted), run->broker->identity);

	if (number)
		id_set_add(&run->numbers, number);
	return &gathering;
}

static const struct search_pass resolving = {.index_stream = STREAM_TRACE_FILTERS,
					     .descending = true,
					     .wants_page = may_have_id,
					     .visit_page = find_numbers,
					     .end = add_own_number};

/* In a cluster, a page that was opened earlier can still have later events. */
static bool may_have_departures(struct search_run *run, struct slice index)
{
	struct trace_summary summary = trace_summary_decode(index);
	bool has_enough = run->search->events.count == run->wanted_count && summary.is_sealed &&
			  summary.last_ms <= run->search->events.items[0]->at_ms;

	return is_current(run, &summary) && !has_enough && summary.first_ms <= run->until_ms &&
	       trace_summary_may_have_place(&summary, run->hashes.items[0]);
}

static bool next_departure(const struct search_run *run, struct trace_page_reader *reader)
{
	while (trace_page_next(reader))
		if (reader->event.facts.departs && reader->event.at_ms >= run->horizon_ms &&
		    reader->event.at_ms <= run->until_ms &&
		    slice_equal(reader->place, blob_slice(run->wanted)))
			return true;
	return false;
}

static bool gather_departures(struct search_run *run, struct trace_page_reader *reader)
{
	struct trace_page_reader counter = {.in = reader->in};
	size_t left = 0;

	while (next_departure(run, &counter))
		left++;
	trace_page_reader_free(&counter);
	for (; next_departure(run, reader); left--)
		if (left <= run->wanted_count)
			keep_event(run, reader);
	sort_events(run->search);
	drop_events(run->search, 0,
		    run->search->events.count - MIN(run->search->events.count, run->wanted_count));
	return true;
}

static const struct search_pass departing = {.index_stream = STREAM_TRACE_SUMMARIES,
					     .descending = true,
					     .wants_page = may_have_departures,
					     .visit_page = gather_departures};

static void spread_ids(struct trace_search *search)
{
	struct id_map with_ids = {0};

	array_each(event, &search->events)
		if ((*event)->has_ids && !id_map_get(&with_ids, (*event)->facts.message_number))
			id_map_put(&with_ids, (*event)->facts.message_number, *event);
	array_each(event, &search->events) {
		const struct trace_event *model =
			id_map_get(&with_ids, (*event)->facts.message_number);

		if (!model)
			continue;
		(*event)->has_ids = true;
		(*event)->message_id = model->message_id;
		(*event)->correlation_id = model->correlation_id;
	}
	id_map_free(&with_ids);
}

static void stop(struct trace_search *search)
{
	struct search_run *run = search->run;

	if (!run)
		return;
	scheduler_cancel(&run->broker->scheduler, &run->task);
	page_cursor_free(&run->index);
	page_cursor_free(&run->parts);
	blob_release(run->wanted);
	array_free(&run->numbers);
	array_free(&run->hashes);
	buffer_free(&run->page);
	free(run);
	search->run = NULL;
}

static void finish(struct trace_search *search)
{
	stop(search);
	sort_events(search);
	spread_ids(search);
	search->done(search);
}

static void start_pass(struct search_run *run, const struct search_pass *pass)
{
	page_cursor_free(&run->index);
	run->index = (struct page_cursor){.broker = run->broker,
					  .task = &run->task,
					  .stream = pass->index_stream,
					  .beyond_id = pass->descending ? INT64_MAX : 0,
					  .last_id = pass->descending ? 0 : INT64_MAX,
					  .descending = pass->descending,
					  .pages_per_read = INDEX_PAGES_PER_READ,
					  .freshness = run->pass ? PAGES_AS_READ : PAGES_CURRENT};
	run->pass = pass;
	run->numbers_at_start = run->numbers.count;
	scheduler_wake(&run->broker->scheduler, &run->task);
}

static void end_pass(struct search_run *run)
{
	const struct search_pass *next = run->pass->end ? run->pass->end(run) : NULL;

	run->search->is_damaged |= run->index.is_damaged;
	if (next)
		start_pass(run, next);
	else
		finish(run->search);
}

/* All parts come in one read, since the writer may merge them at any time. */
static void start_page(struct search_run *run, uint64_t page_id)
{
	run->page_id = page_id;
	run->page.length = 0;
	run->parts = (struct page_cursor){.broker = run->broker,
					  .task = &run->task,
					  .stream = STREAM_TRACE_EVENTS,
					  .beyond_id = page_id * TRACE_PAGE_PARTS - 1,
					  .last_id = (page_id + 1) * TRACE_PAGE_PARTS - 1,
					  .pages_per_read = TRACE_PAGE_PARTS + 1,
					  .freshness = PAGES_AS_READ};
}

/* A damaged part hides the rest of its page, and the search goes on with the next. */
static size_t read_page(struct search_run *run)
{
	const struct record *part;
	enum cursor_step step;

	while ((step = page_cursor_next(&run->parts, &part)) == CURSOR_READY && part->bytes)
		buffer_add(&run->page, blob_slice(part->bytes));
	if (step == CURSOR_WAITING)
		return 0;

	struct trace_page_reader reader = {.in = reader_of(buffer_slice(&run->page))};
	bool goes_on = run->pass->visit_page(run, &reader);

	run->search->is_damaged |=
		step == CURSOR_READY || run->parts.is_damaged || reader.in.failed;
	trace_page_reader_free(&reader);
	page_cursor_free(&run->parts);
	run->parts.task = NULL;
	if (goes_on)
		scheduler_wake(&run->broker->scheduler, &run->task);
	else
		end_pass(run);
	return TURN_UNITS;
}

static size_t step(struct task *task)
{
	struct search_run *run = CONTAINER_OF(task, struct search_run, task);
	const struct record *index;
	enum cursor_step result;

	if (run->parts.task)
		return read_page(run);
	while ((result = page_cursor_next(&run->index, &index)) == CURSOR_READY) {
		if (run->pass->wants_page(run, blob_slice(index->bytes))) {
			start_page(run, index->id);
			return read_page(run);
		}
	}
	if (result == CURSOR_ENDED)
		end_pass(run);
	return SLICE_UNITS;
}

static struct search_run *create_run(struct trace_search *search, struct broker *broker,
				     struct slice wanted)
{
	struct search_run *run = search->run = NEW(struct search_run);

	*run = (struct search_run){
		.search = search,
		.broker = broker,
		.task.run = step,
		.horizon_ms = trace_is_on(broker)
				      ? broker_now_ms(broker) - broker->options.history.trace_ms
				      : NEVER_MS,
		.wanted = blob_create(wanted),
	};
	trace_flush(broker);
	return run;
}

void trace_search_id(struct trace_search *search, struct broker *broker, struct slice id)
{
	struct search_run *run = create_run(search, broker, trace_cut_id(id));

	run->spellings = message_id_spellings(blob_slice(run->wanted));
	trace_hash_wanted(&run->spellings, &run->hashes);
	start_pass(run, &resolving);
}

void trace_search_departures(struct trace_search *search, struct broker *broker,
			     struct queue_ref ref, int64_t until_ms, size_t count)
{
	struct buffer place = {0};

	queue_ref_add(&place, ref);

	struct search_run *run = create_run(search, broker, buffer_slice(&place));

	id_set_add(&run->hashes, trace_hash_place(buffer_slice(&place)));
	run->wanted_count = count;
	run->until_ms = until_ms;
	start_pass(run, &departing);
	buffer_free(&place);
}

void trace_search_free(struct trace_search *search)
{
	stop(search);
	drop_events(search, 0, search->events.count);
	array_free(&search->events);
}
