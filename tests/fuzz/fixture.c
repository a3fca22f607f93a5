#include "fuzz/fixture.h"

#include "base/limits.h"
#include "format/timestamp.h"
#include "sim/fail.h"

static void hold_batch(struct store_port *port, struct batch *batch)
{
	list_append(&CONTAINER_OF(port, struct fixture, port)->batches, &batch->link);
}

static void hold_read(struct store_port *port, struct store_read *read)
{
	list_append(&CONTAINER_OF(port, struct fixture, port)->reads, &read->link);
}

static void on_log(struct log *log, enum log_level level, struct slice line)
{
	(void)log;
	expect(level != LOG_ERROR, "the broker logs: %.*s", SLICE_ARGS(line));
}

static bool take_any_record(void *context, const struct record *record, slot_set slots)
{
	(void)context;
	(void)slots;
	return record->kind >= RECORD_USER;
}

void fixture_run(struct fixture *fixture, int64_t ms)
{
	fixture->now_ms += ms;
	broker_set_time(fixture->broker, (struct instant){fixture->now_ms, fixture->now_ms});
	do {
		broker_run(fixture->broker);
		fixture->disk->commit(fixture->disk, &fixture->batches);
		for (struct batch *batch;
		     (batch = list_take(&fixture->batches, struct batch, link));)
			batch->done(batch);
		for (struct store_read *read;
		     (read = list_take(&fixture->reads, struct store_read, link));) {
			fixture->disk->read(fixture->disk, read);
			read->done(read);
		}
		expect(fixture->broker->phase != BROKER_FAILED, "%s",
		       fixture->broker->failure.detail);
	} while (fixture->broker->phase == BROKER_LOADING || !broker_is_idle(fixture->broker));
}

static void load(struct fixture *fixture)
{
	static const struct broker_options options = {
		.auto_create = true,
		.idle_destination_ms = DAY_MS,
		.attention_after_ms = 1000,
		.message_bytes = 64 * KIB,
		.cache_bytes = KIB,
		.uncommitted_bytes = 16 * KIB,
		.parked_bytes = KIB,
		.transaction_bytes = 64 * KIB,
		.history = {.trace_ms = DAY_MS,
			    .trace_bytes = 16 * KIB,
			    .trash_ms = DAY_MS,
			    .trash_bytes = 16 * KIB,
			    .retention_bytes = 16 * KIB},
		.resend_window_ms = DAY_MS,
		.resend_bytes = 4 * KIB,
		.fresh_identity = "fuzz",
		.restore_record = take_any_record,
	};

	fixture->broker = broker_create(&options, &fixture->port, &fixture->log,
					(struct instant){fixture->now_ms, fixture->now_ms});
	fixture_run(fixture, 0);
}

static void unload(struct fixture *fixture)
{
	broker_stop(fixture->broker);
	fixture_run(fixture, 0);
	broker_free(fixture->broker);
	fixture->disk->restart(fixture->disk);
}

void fixture_open(struct fixture *fixture)
{
	*fixture = (struct fixture){.port = {.commit = hold_batch, .read = hold_read},
				    .disk = memory_disk_create(),
				    .log = {LOG_DEBUG, on_log},
				    .now_ms = 50 * YEAR_MS};
	list_init(&fixture->batches);
	list_init(&fixture->reads);
	load(fixture);
}

void fixture_close(struct fixture *fixture)
{
	unload(fixture);
	load(fixture);
	unload(fixture);
	fixture->disk->free(fixture->disk);
}
