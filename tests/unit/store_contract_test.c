/* Tests the contract of store_port.h against both stores. */
#include <inttypes.h>

#include "base/limits.h"
#include "support/scratch_store.h"
#include "support/unit.h"

/* Defines a test for each store. Its body gets `store`. */
#define CONTRACT(name)                                       \
	static void name(struct scratch_store *store);       \
	TEST(sqlite_store_##name)                            \
	{                                                    \
		run_on(scratch_store_create, name);          \
	}                                                    \
	TEST(postgres_store_##name)                          \
	{                                                    \
		run_on(scratch_store_create_postgres, name); \
	}                                                    \
	static void name(struct scratch_store *store)

static void run_on(void (*create)(struct scratch_store *), void (*test)(struct scratch_store *))
{
	struct scratch_store store;

	create(&store);
	test(&store);
	scratch_store_destroy(&store);
}

struct waited_batch {
	struct batch batch;
	bool done;
};

struct waited_read {
	struct store_read read;
	bool done;
};

static void on_batch(struct batch *batch)
{
	CONTAINER_OF(batch, struct waited_batch, batch)->done = true;
}

static void on_read(struct store_read *read)
{
	CONTAINER_OF(read, struct waited_read, read)->done = true;
}

static void commit_all(struct scratch_store *store, struct change *changes, size_t count)
{
	struct waited_batch waited = {
		.batch = {.changes = {changes, count, count}, .done = on_batch}};

	store->port->commit(store->port, &waited.batch);
	while (!waited.done)
		scratch_store_await(store);
}

static void commit(struct scratch_store *store, struct change change)
{
	commit_all(store, &change, 1);
}

static struct store_read perform(struct scratch_store *store, struct store_read read)
{
	struct waited_read waited = {.read = read};

	waited.read.done = on_read;
	store->port->read(store->port, &waited.read);
	while (!waited.done)
		scratch_store_await(store);
	return waited.read;
}

static void put_message(struct scratch_store *store, uint64_t id, uint32_t durable,
			uint32_t transient)
{
	struct status status;
	struct message *message =
		message_create(&(struct headers){.type = SLICE("t")}, SLICE("body"), 1, &status);

	commit(store,
	       (struct change){.kind = CHANGE_PUT_MESSAGE,
			       .refs = {id, message, .durable = durable, .transient = transient}});
	message_release(message);
}

static bool has_message(struct scratch_store *store, uint64_t id, bool with_body)
{
	struct wanted_message wanted = {.id = id};

	perform(store, (struct store_read){.kind = READ_MESSAGES,
					   .wanted = &wanted,
					   .wanted_count = 1,
					   .with_bodies = with_body});
	if (!wanted.message)
		return false;
	assert_slice(wanted.message->headers.type, "t");
	assert_slice(wanted.message->body, with_body ? "body" : "");
	message_release(wanted.message);
	return true;
}

CONTRACT(deletes_a_message_with_its_last_reference)
{
	const struct change drop = {.kind = CHANGE_DROP_REFS, .refs = {7, .durable = 1}};

	put_message(store, 7, 1, 0);
	commit(store, (struct change){.kind = CHANGE_ADD_REFS, .refs = {7, .durable = 1}});

	commit(store, drop);
	assert_true(has_message(store, 7, true));
	assert_true(has_message(store, 7, false));
	commit(store, drop);
	scratch_store_reopen(store);
	assert_false(has_message(store, 7, true));
}

CONTRACT(drops_transient_references_when_it_reopens)
{
	put_message(store, 1, 0, 2);
	put_message(store, 2, 1, 1);
	assert_true(has_message(store, 1, true));

	scratch_store_reopen(store);

	assert_false(has_message(store, 1, true));
	assert_true(has_message(store, 2, true));
	commit(store, (struct change){.kind = CHANGE_DROP_REFS, .refs = {2, .durable = 1}});
	scratch_store_reopen(store);
	assert_false(has_message(store, 2, true));
}

CONTRACT(keeps_an_entrys_fields_and_replaces_it_by_id)
{
	struct blob *provenance = blob_create(SLICE("provenance"));
	const struct entry entry = {.id = 9,
				    .position = 8,
				    .message_id = 7,
				    .arrived_ms = 6,
				    .due_ms = 5,
				    .expires_ms = 4,
				    .provenance = provenance,
				    .body_bytes = 3,
				    .group = 2,
				    .failures = 1,
				    .flags = ENTRY_SEEN,
				    .priority = 9,
				    .state = 0};
	id_set queue_ids = {0};

	commit(store, (struct change){.kind = CHANGE_PUT_ENTRY, .row = {1, entry}});
	commit(store, (struct change){.kind = CHANGE_PUT_ENTRY, .row = {2, entry}});
	scratch_store_reopen(store);
	id_set_add(&queue_ids, 1);
	struct store_read ask = {.kind = READ_ENTRIES, .queue_ids = &queue_ids};

	assert_int_equal(perform(store, ask).rows.count, 0);
	id_set_add(&queue_ids, 2);
	struct store_read read = perform(store, ask);

	assert_int_equal(read.rows.count, 1);
	array_each(row, &read.rows) {
		assert_slice(blob_slice(row->entry.provenance), "provenance");
		blob_release(row->entry.provenance);
		row->entry.provenance = provenance;
		assert_memory_equal(&row->entry, &entry, offsetof(struct entry, flags) + 1);
		assert_int_equal(row->entry.priority, 9);
	}
	array_free(&read.rows);
	array_free(&queue_ids);
	blob_release(provenance);
}

CONTRACT(gives_records_by_kind_and_id)
{
	struct blob *bytes = blob_create(SLICE("bytes"));
	const struct record records[] = {{RECORD_BROKER, 5, .bytes = bytes},
					 {RECORD_JOB, 1, .bytes = bytes},
					 {RECORD_JOB, 2, .bytes = bytes}};

	for (size_t i = COUNT_OF(records); i-- > 0;)
		commit(store, (struct change){.kind = CHANGE_PUT_RECORD, .record = records[i]});
	commit(store, (struct change){.kind = CHANGE_DELETE_RECORD, .record = records[2]});

	struct store_read read = perform(store, (struct store_read){.kind = READ_RECORDS});

	assert_int_equal(read.records.count, 2);
	array_each(record, &read.records) {
		assert_int_equal(record->id, records[record - read.records.items].id);
		assert_slice(blob_slice(record->bytes), "bytes");
		blob_release(record->bytes);
	}
	array_free(&read.records);
	blob_release(bytes);
}

CONTRACT(keeps_only_the_outcome_of_a_batch_that_changes_a_row_often)
{
	struct status status;
	struct message *message =
		message_create(&(struct headers){.type = SLICE("t")}, SLICE("body"), 1, &status);
	struct change changes[] = {
		{CHANGE_PUT_MESSAGE, .refs = {1, message, .durable = 2}},
		{CHANGE_PUT_MESSAGE, .refs = {2, message, .durable = 1}},
		{CHANGE_PUT_MESSAGE, .refs = {2, message, .transient = 1}},
		{CHANGE_PUT_ENTRY, .row = {5, {1, .position = 1, .message_id = 1}}},
		{CHANGE_PUT_ENTRY, .row = {5, {2, .position = 2, .message_id = 2}}},
		{CHANGE_DELETE_ENTRY, .entry_id = 1},
		{CHANGE_DELETE_ENTRY, .entry_id = 2},
		{CHANGE_PUT_ENTRY, .row = {6, {2, .position = 9, .message_id = 2}}},
		{CHANGE_DROP_REFS, .refs = {1, .durable = 1}},
		{CHANGE_DROP_REFS, .refs = {1, .durable = 1}},
		{CHANGE_DROP_REFS, .refs = {2, .transient = 1}},
		{CHANGE_PUT_RECORD, .record = {RECORD_JOB, 1, .bytes = NULL}},
		{CHANGE_DELETE_RECORD, .record = {RECORD_JOB, 1, .bytes = NULL}},
	};

	commit_all(store, changes, COUNT_OF(changes));
	message_release(message);
	scratch_store_reopen(store);

	struct store_read read = perform(store, (struct store_read){.kind = READ_ENTRIES});

	assert_int_equal(read.rows.count, 1);
	array_each(row, &read.rows) {
		assert_int_equal(row->queue_id, 6);
		assert_int_equal(row->entry.position, 9);
	}
	array_free(&read.rows);
	assert_false(has_message(store, 1, true));
	assert_true(has_message(store, 2, true));
	assert_int_equal(perform(store, (struct store_read){.kind = READ_RECORDS}).records.count,
			 0);
}

static struct change put_of(uint64_t id, struct message *message)
{
	return (struct change){.kind = CHANGE_PUT_MESSAGE,
			       .refs = {.message_id = id, .message = message, .durable = 1}};
}

static struct change sole_drop_of(uint64_t id)
{
	return (struct change){.kind = CHANGE_DROP_REFS,
			       .refs = {.message_id = id, .durable = 1, .sole = true}};
}

CONTRACT(reads_and_deletes_neighbours_of_any_size_one_by_one)
{
	const size_t sizes[] = {1, 0, 64 * KIB, 64 * KIB + 1, 7, 2 * MIB + 1, 9, 10, 11};
	struct message *messages[COUNT_OF(sizes)];
	struct change puts[COUNT_OF(sizes)];
	struct wanted_message wanted[COUNT_OF(sizes)] = {0};
	struct change drops[] = {sole_drop_of(7), sole_drop_of(8), sole_drop_of(1)};
	char *bytes = memory_allocate(3 * MIB);

	for (size_t i = 0; i < 3 * MIB; i++)
		bytes[i] = (char)(i % 251);
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		messages[i] =
			message_create(&(struct headers){0}, (struct slice){bytes + i, sizes[i]}, 1,
				       &(struct status){0});
		puts[i] = put_of(i + 1, messages[i]);
		wanted[i].id = i + 1;
	}
	commit_all(store, puts, COUNT_OF(puts));
	scratch_store_reopen(store);
	commit_all(store, drops, COUNT_OF(drops));
	scratch_store_reopen(store);

	perform(store, (struct store_read){.kind = READ_MESSAGES,
					   .wanted = wanted,
					   .wanted_count = COUNT_OF(wanted),
					   .with_bodies = true});

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		bool is_deleted = wanted[i].id == 1 || wanted[i].id == 7 || wanted[i].id == 8;

		assert_int_equal(!wanted[i].message, is_deleted);
		assert_true(is_deleted || slice_equal(wanted[i].message->body, messages[i]->body));
		message_release(wanted[i].message);
		message_release(messages[i]);
	}
	free(bytes);
}

/* A change to a page. It deletes the page if `text` is NULL. */
struct page_change {
	uint64_t stream;
	uint64_t id;
	const char *text;
};

static void commit_pages(struct scratch_store *store, const struct page_change *pages, size_t count)
{
	ARRAY_OF(struct change) changes = {0};

	for (const struct page_change *page = pages; page < pages + count; page++)
		array_push(&changes,
			   (struct change){
				   .kind = page->text ? CHANGE_PUT_RECORD : CHANGE_DELETE_RECORD,
				   .record = {RECORD_PAGE, page->id,
					      page->text ? blob_create(slice_of(page->text)) : NULL,
					      page->stream}});
	commit_all(store, changes.items, changes.count);
	array_each(change, &changes)
		blob_release(change->record.bytes);
	array_free(&changes);
}

/* `expected` lists the pages, as in "1=a 2=b ". */
static void assert_pages(struct scratch_store *store, struct store_read read, const char *expected)
{
	struct buffer found = {0};

	read.kind = READ_PAGES;
	read.max_pages = read.max_pages ? read.max_pages : 100;
	read = perform(store, read);
	array_each(page, &read.records) {
		buffer_printf(&found, "%" PRIu64 "=%.*s ", page->id,
			      SLICE_ARGS(blob_slice(page->bytes)));
		blob_release(page->bytes);
	}
	assert_slice(buffer_slice(&found), expected);
	assert_false(read.truncated);
	array_free(&read.records);
	buffer_free(&found);
}

static struct store_read pages_between(uint64_t stream, uint64_t beyond_id, uint64_t last_id)
{
	return (struct store_read){.stream = stream,
				   .beyond_id = beyond_id,
				   .last_id = last_id,
				   .descending = last_id < beyond_id};
}

CONTRACT(gives_the_pages_of_one_stream_by_range_in_either_order)
{
	const uint64_t far_stream = UINT64_C(1) << 50;
	const struct page_change pages[] = {
		{2, 300, "c"},   {2, 1, "a"}, {1, 7, "before"},      {2, INT64_MAX - 1, "d"},
		{3, 7, "after"}, {2, 7, "b"}, {far_stream, 7, "far"}};
	struct store_read two_up = pages_between(2, 0, INT64_MAX);
	struct store_read two_down = pages_between(2, INT64_MAX, 0);

	commit_pages(store, pages, COUNT_OF(pages));

	assert_pages(store, two_up, "1=a 7=b 300=c 9223372036854775806=d ");
	assert_pages(store, two_down, "9223372036854775806=d 300=c 7=b 1=a ");
	assert_pages(store, pages_between(2, 1, 300), "7=b 300=c ");
	assert_pages(store, pages_between(2, 300, 1), "7=b 1=a ");
	assert_pages(store, pages_between(2, 7, 299), "");
	assert_pages(store, pages_between(4, 0, INT64_MAX), "");
	assert_pages(store, pages_between(far_stream, 0, INT64_MAX), "7=far ");
	two_up.max_pages = two_down.max_pages = 2;
	assert_pages(store, two_up, "1=a 7=b ");
	assert_pages(store, two_down, "9223372036854775806=d 300=c ");
	assert_int_equal(perform(store, (struct store_read){.kind = READ_RECORDS}).records.count,
			 0);
}

CONTRACT(replaces_and_deletes_a_page_only_in_its_own_stream)
{
	const struct page_change first[] = {
		{1, 1, "a"}, {1, 2, "b"}, {1, 3, "c"}, {2, 1, "x"}, {2, 2, "y"}};
	const struct page_change second[] = {{1, 1, "A"}, {1, 2, NULL}, {1, 9, NULL}};

	commit_pages(store, first, COUNT_OF(first));
	scratch_store_reopen(store);
	commit_pages(store, second, COUNT_OF(second));

	assert_pages(store, pages_between(1, 0, 9), "1=A 3=c ");
	scratch_store_reopen(store);
	assert_pages(store, pages_between(1, 0, 9), "1=A 3=c ");
	assert_pages(store, pages_between(2, 0, 9), "1=x 2=y ");
}

CONTRACT(keeps_only_the_outcome_of_batches_that_change_a_page_often)
{
	const struct page_change stored[] = {{1, 4, "old"}, {1, 5, "old"}};
	const struct page_change first[] = {{1, 1, "a"},    {2, 1, "x"},  {1, 1, "b"},
					    {1, 2, "gone"}, {1, 2, NULL}, {1, 3, "gone"},
					    {1, 4, "new"},  {1, 4, NULL}, {1, 5, NULL},
					    {1, 5, "back"}, {2, 2, "y"},  {1, 6, NULL}};
	const struct page_change second[] = {{1, 3, NULL}, {1, 6, "late"}};

	commit_pages(store, stored, COUNT_OF(stored));
	scratch_store_reopen(store);
	commit_pages(store, first, COUNT_OF(first));
	commit_pages(store, second, COUNT_OF(second));
	scratch_store_reopen(store);

	assert_pages(store, pages_between(1, 0, 9), "1=b 5=back 6=late ");
	assert_pages(store, pages_between(2, 0, 9), "1=x 2=y ");
}

CONTRACT(finds_a_page_that_was_just_stored_when_a_later_read_would_find_no_other)
{
	struct store_read later = pages_between(1, 1, 9);

	commit_pages(store, &(struct page_change){1, 1, "a"}, 1);
	scratch_store_reopen(store);
	commit_pages(store, &(struct page_change){1, 2, "b"}, 1);

	later.is_later_page = true;
	assert_pages(store, later, "2=b ");
}
