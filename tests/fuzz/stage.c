#include "fuzz/stage.h"

#include "base/limits.h"
#include "format/timestamp.h"
#include "sim/fail.h"

static void hold_batch(struct store_port *port, struct batch *batch)
{
	list_append(&CONTAINER_OF(port, struct stage, port)->batches, &batch->link);
}

static void hold_read(struct store_port *port, struct store_read *read)
{
	list_append(&CONTAINER_OF(port, struct stage, port)->reads, &read->link);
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

void stage_run(struct stage *stage, int64_t ms)
{
	stage->now_ms += ms;
	broker_set_time(stage->broker, (struct instant){stage->now_ms, stage->now_ms});
	do {
		broker_run(stage->broker);
		stage->disk->commit(stage->disk, &stage->batches);
		for (struct batch *batch; (batch = list_take(&stage->batches, struct batch, link));)
			batch->done(batch);
		for (struct store_read *read;
		     (read = list_take(&stage->reads, struct store_read, link));) {
			stage->disk->read(stage->disk, read);
			read->done(read);
		}
		expect(stage->broker->phase != BROKER_FAILED, "%s", stage->broker->failure.detail);
	} while (stage->broker->phase == BROKER_LOADING || !broker_is_idle(stage->broker));
}

static void load(struct stage *stage)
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
		.resend_window_ms = DAY_MS,
		.resend_bytes = 4 * KIB,
		.fresh_identity = "fuzz",
		.restore_record = take_any_record,
	};

	stage->broker = broker_create(&options, &stage->port, &stage->log,
				      (struct instant){stage->now_ms, stage->now_ms});
	stage_run(stage, 0);
}

static void unload(struct stage *stage)
{
	broker_stop(stage->broker);
	stage_run(stage, 0);
	broker_free(stage->broker);
	stage->disk->restart(stage->disk);
}

void stage_open(struct stage *stage)
{
	*stage = (struct stage){.port = {.commit = hold_batch, .read = hold_read},
				.disk = memory_disk_create(),
				.log = {LOG_DEBUG, on_log},
				.now_ms = 50 * YEAR_MS};
	list_init(&stage->batches);
	list_init(&stage->reads);
	load(stage);
}

void stage_close(struct stage *stage)
{
	unload(stage);
	load(stage);
	unload(stage);
	stage->disk->free(stage->disk);
}
