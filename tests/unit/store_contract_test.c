/* What store_port.h promises, whichever store is behind it. */
#include "support/scratch_store.h"
#include "support/unit.h"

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

static void commit(struct scratch_store *store, struct change change)
{
	struct waited_batch waited = {.batch = {.changes = {&change, 1, 1}, .done = on_batch}};

	store->port->commit(store->port, &waited.batch);
	while (!waited.done)
		scratch_store_await(store);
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

static void put_message(struct scratch_store *store, uint64_t id, uint32_t kept, uint32_t lent)
{
	struct status status;
	struct message *message =
		message_create(&(struct headers){.type = SLICE("t")}, SLICE("body"), 1, &status);

	commit(store, (struct change){CHANGE_PUT_MESSAGE,
				      .claims = {id, message, .kept = kept, .lent = lent}});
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

TEST(store_deletes_a_message_with_its_last_claim)
{
	const struct change drop = {CHANGE_DROP_CLAIMS, .claims = {7, .kept = 1}};
	struct scratch_store store;

	scratch_store_create(&store);
	put_message(&store, 7, 1, 0);
	commit(&store, (struct change){CHANGE_ADD_CLAIMS, .claims = {7, .kept = 1}});

	commit(&store, drop);
	assert_true(has_message(&store, 7, true));
	assert_true(has_message(&store, 7, false));
	commit(&store, drop);
	scratch_store_reopen(&store);
	assert_false(has_message(&store, 7, true));
	scratch_store_destroy(&store);
}

TEST(store_voids_lent_claims_when_it_reopens)
{
	struct scratch_store store;

	scratch_store_create(&store);
	put_message(&store, 1, 0, 2);
	put_message(&store, 2, 1, 1);
	assert_true(has_message(&store, 1, true));

	scratch_store_reopen(&store);

	assert_false(has_message(&store, 1, true));
	assert_true(has_message(&store, 2, true));
	commit(&store, (struct change){CHANGE_DROP_CLAIMS, .claims = {2, .kept = 1}});
	scratch_store_reopen(&store);
	assert_false(has_message(&store, 2, true));
	scratch_store_destroy(&store);
}

TEST(store_keeps_an_entrys_fields_and_replaces_it_by_id)
{
	struct blob *trail = blob_create(SLICE("trail"));
	const struct entry entry = {9, 8, 7, 6, 5, 4, trail, 3, 2, 0, 1, ENTRY_SEEN, 9, 0};
	struct scratch_store store;
	id_set queue_ids = {0};

	scratch_store_create(&store);
	commit(&store, (struct change){CHANGE_PUT_ENTRY, .row = {1, entry}});
	commit(&store, (struct change){CHANGE_PUT_ENTRY, .row = {2, entry}});
	scratch_store_reopen(&store);
	id_set_add(&queue_ids, 1);
	struct store_read ask = {.kind = READ_ENTRIES, .queue_ids = &queue_ids};

	assert_int_equal(perform(&store, ask).rows.count, 0);
	id_set_add(&queue_ids, 2);
	struct store_read read = perform(&store, ask);

	assert_int_equal(read.rows.count, 1);
	array_each(row, &read.rows) {
		assert_slice(blob_slice(row->entry.trail), "trail");
		blob_release(row->entry.trail);
		row->entry.trail = trail;
		assert_memory_equal(&row->entry, &entry, offsetof(struct entry, flags) + 1);
		assert_int_equal(row->entry.priority, 9);
	}
	array_free(&read.rows);
	array_free(&queue_ids);
	blob_release(trail);
	scratch_store_destroy(&store);
}

TEST(store_gives_records_by_kind_and_id)
{
	struct blob *bytes = blob_create(SLICE("bytes"));
	const struct record records[] = {
		{RECORD_BROKER, 5, bytes}, {RECORD_JOB, 1, bytes}, {RECORD_JOB, 2, bytes}};
	struct scratch_store store;

	scratch_store_create(&store);
	for (size_t i = COUNT_OF(records); i-- > 0;)
		commit(&store, (struct change){CHANGE_PUT_RECORD, .record = records[i]});
	commit(&store, (struct change){CHANGE_DELETE_RECORD, .record = records[2]});

	struct store_read read = perform(&store, (struct store_read){.kind = READ_RECORDS});

	assert_int_equal(read.records.count, 2);
	array_each(record, &read.records) {
		assert_int_equal(record->id, records[record - read.records.items].id);
		assert_slice(blob_slice(record->bytes), "bytes");
		blob_release(record->bytes);
	}
	array_free(&read.records);
	blob_release(bytes);
	scratch_store_destroy(&store);
}
