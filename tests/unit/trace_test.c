/* A trace with many pages and parts: what a search finds in it, and how much it reads in a turn. */
#include "broker/trace/trace.h"

#include <stdio.h>

#include "broker/trace/trace_search.h"
#include "support/rig.h"
#include "support/unit.h"

/* A rig that counts the pages of events that are read. */
struct traced_rig {
	struct rig rig;
	void (*pass_read)(struct store_port *port, struct store_read *read);
	size_t pages_read;
	struct trace_search search;
	bool is_done;
};

static void count_read(struct store_port *port, struct store_read *read)
{
	struct traced_rig *traced = CONTAINER_OF(port, struct traced_rig, rig.port);

	traced->pages_read += read->kind == READ_PAGES && read->stream == STREAM_TRACE_EVENTS;
	traced->pass_read(port, read);
}

static struct rig *start(struct traced_rig *traced)
{
	*traced = (struct traced_rig){0};
	rig_start(&traced->rig);
	rig_keep_history(&traced->rig);
	traced->pass_read = traced->rig.port.read;
	traced->rig.port.read = count_read;
	return &traced->rig;
}

static void stop(struct traced_rig *traced)
{
	trace_search_free(&traced->search);
	rig_stop(&traced->rig);
}

static void send_order(struct client *client, unsigned number, const char *correlation_id)
{
	char id[32];

	snprintf(id, sizeof(id), "order-%u", number);
	client_send(client, "q", "x",
		    (struct headers){.persistent = true,
				     .message_id = slice_of(id),
				     .correlation_id = slice_of(correlation_id)},
		    NULL);
}

static void on_done(struct trace_search *search)
{
	CONTAINER_OF(search, struct traced_rig, search)->is_done = true;
}

/* Returns how many events it finds. No turn may start on more than one page. */
static size_t look_up(struct traced_rig *traced, const char *id)
{
	struct rig *rig = &traced->rig;

	trace_search_free(&traced->search);
	traced->search = (struct trace_search){.done = on_done};
	traced->is_done = false;
	trace_search_id(&traced->search, rig->broker, slice_of(id));
	for (traced->pages_read = 0; !traced->is_done;) {
		size_t before = traced->pages_read;

		rig_turn(rig);
		assert_in_range(traced->pages_read - before, 0, 1);
	}
	assert_false(traced->search.is_damaged);
	return traced->search.events.count;
}

TEST(trace_finds_every_event_of_an_open_page_that_has_had_more_batches_than_parts)
{
	const unsigned count = TRACE_PAGE_PARTS + 20;
	struct traced_rig traced;
	struct rig *rig = start(&traced);
	struct client client;

	client_open(&client, rig);
	for (unsigned number = 0; number < count; number++) {
		send_order(&client, number, "all");
		broker_run(rig->broker);
	}
	client_close(&client);
	rig_settle(rig);

	assert_in_range(rig->broker->trace->part_count, 2, count - TRACE_PAGE_PARTS);
	assert_int_equal(look_up(&traced, "all"), count);
	rig_crash(rig);
	assert_int_equal(look_up(&traced, "all"), count);
	for (unsigned number = 1; number < count; number++)
		assert_true(traced.search.events.items[number]->facts.entry_id >
			    traced.search.events.items[number - 1]->facts.entry_id);
	assert_int_equal(look_up(&traced, "order-0"), 1);
	stop(&traced);
}

/* Each page has one send. The ids of two pages are in different runs, as in a busy broker. */
static void fill_pages(struct rig *rig, unsigned count)
{
	struct client client;

	client_open(&client, rig);
	for (unsigned number = 0; number < count; number++) {
		send_order(&client, number, number % 100 == 7 ? "rare" : "");
		trace_seal(rig->broker);
		for (unsigned skipped = 0; skipped < 1024; skipped++)
			journal_take_id(&rig->broker->journal);
	}
	client_close(&client);
	rig_settle(rig);
}

TEST(trace_search_reads_only_the_pages_that_have_the_id_among_more_than_one_read_lists)
{
	struct traced_rig traced;

	fill_pages(start(&traced), 600);

	assert_int_equal(look_up(&traced, "order-0"), 1);
	assert_in_range(traced.pages_read, 2, 4);
	assert_int_equal(look_up(&traced, "order-599"), 1);
	assert_int_equal(look_up(&traced, "rare"), 6);
	assert_in_range(traced.pages_read, 12, 14);
	assert_int_equal(look_up(&traced, "order-600"), 0);
	assert_in_range(traced.pages_read, 0, 2);
	assert_int_equal(traced.search.since_ms, RIG_START_MS);
	stop(&traced);
}

TEST(trace_that_a_restart_finds_too_large_loses_its_oldest_pages_a_slice_at_a_time)
{
	struct traced_rig traced;
	struct rig *rig = start(&traced);
	const unsigned count = 600;

	fill_pages(rig, count);
	rig->options.history.trace_bytes = rig->broker->trace->directory.bytes / 10;
	rig_crash(rig);
	rig_settle(rig);

	assert_in_range(rig->largest_batch_changes, 1, TURN_UNITS / 2);
	assert_in_range(rig->broker->trace->directory.pages.count, count / 10 - 2, count / 10);
	assert_int_equal(look_up(&traced, "order-530"), 0);
	assert_int_equal(look_up(&traced, "order-550"), 1);
	stop(&traced);
}

TEST(trace_search_gives_the_newest_messages_when_too_many_have_the_id)
{
	struct traced_rig traced;
	struct rig *rig = start(&traced);
	struct client client;

	client_open(&client, rig);
	for (unsigned number = 0; number < LIMIT_TRACE_MESSAGES + 50; number++) {
		send_order(&client, number, "all");
		if (number % 300 == 0)
			trace_seal(rig->broker);
	}
	client_close(&client);
	rig_settle(rig);

	assert_int_equal(look_up(&traced, "all"), LIMIT_TRACE_MESSAGES);
	assert_true(traced.search.truncated);
	assert_slice(traced.search.events.items[0]->message_id, "order-50");
	stop(&traced);
}
