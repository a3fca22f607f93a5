#include "support/rig.h"

#include "broker/queue/policy.h"
#include "format/timestamp.h"
#include "support/unit.h"

static void hold_batch(struct store_port *port, struct batch *batch)
{
	struct rig *rig = CONTAINER_OF(port, struct rig, port);

	list_append(&rig->waiting_batches, &batch->link);
	rig->largest_batch_changes = MAX(rig->largest_batch_changes, batch->changes.count);
}

/* The store gets a copy of the broker's read, so that the rig learns when it is done. */
struct passed_read {
	struct store_read copy;
	struct store_read *read;
	struct rig *rig;
};

static void on_read(struct store_read *copy)
{
	struct passed_read *passed = CONTAINER_OF(copy, struct passed_read, copy);
	struct store_read *read = passed->read;

	copy->link = read->link;
	copy->done = read->done;
	*read = *copy;
	passed->rig->reads_in_store--;
	free(passed);
	read->done(read);
}

static void pass_read(struct store_port *port, struct store_read *read)
{
	struct rig *rig = CONTAINER_OF(port, struct rig, port);
	struct passed_read *passed = NEW(struct passed_read);

	*passed = (struct passed_read){.copy = *read, .read = read, .rig = rig};
	passed->copy.done = on_read;
	rig->reads_in_store++;
	rig->disk.port->read(rig->disk.port, &passed->copy);
}

static void fail_on_error(struct log *log, enum log_level level, struct slice line)
{
	(void)log;
	(void)level;
	fail_msg("%.*s", SLICE_ARGS(line));
}

static struct instant instant_of(const struct rig *rig)
{
	return (struct instant){.wall_ms = rig->now_ms + rig->wall_offset_ms,
				.steady_ms = rig->now_ms};
}

static void load(struct rig *rig)
{
	rig->largest_batch_changes = 0;
	rig->broker = broker_create(&rig->options, &rig->port, &rig->log, instant_of(rig));
	while (rig->broker->phase == BROKER_LOADING) {
		broker_run(rig->broker);
		if (!rig_commit(rig))
			scratch_store_await(&rig->disk);
	}
	assert_int_equal(rig->broker->phase, BROKER_SERVING);
}

void rig_start(struct rig *rig)
{
	*rig = (struct rig){
		.port = {.commit = hold_batch, .read = pass_read},
		.log = {.level = LOG_ERROR, .write = fail_on_error},
		.options = {.auto_create = true,
			    .idle_destination_ms = DAY_MS,
			    .message_bytes = MIB,
			    .cache_bytes = 4 * KIB,
			    .uncommitted_bytes = 64 * MIB,
			    .parked_bytes = MIB,
			    .transaction_bytes = MIB,
			    .resend_window_ms = DAY_MS,
			    .resend_bytes = MIB,
			    .fresh_identity = "rig"},
		.now_ms = RIG_START_MS,
	};
	list_init(&rig->waiting_batches);
	scratch_store_create(&rig->disk);
	load(rig);
}

void rig_keep_history(struct rig *rig)
{
	rig->options.history = (struct history_limits){.trace_ms = DAY_MS,
						       .trace_bytes = 64 * MIB,
						       .trash_ms = DAY_MS,
						       .trash_bytes = 64 * MIB,
						       .retention_bytes = 64 * MIB};
	broker_set_options(rig->broker, &rig->options);
}

void rig_run(struct rig *rig)
{
	do {
		broker_run(rig->broker);
		while (rig->reads_in_store)
			scratch_store_await(&rig->disk);
	} while (broker_next_ms(rig->broker) <= rig->now_ms);
}

bool rig_store_batch(struct rig *rig)
{
	struct batch *batch = list_take(&rig->waiting_batches, struct batch, link);
	uint64_t durable = rig->broker->journal.durable_batch;

	if (!batch)
		return false;
	rig->disk.port->commit(rig->disk.port, batch);
	while (rig->broker->journal.durable_batch == durable)
		scratch_store_await(&rig->disk);
	return true;
}

bool rig_commit(struct rig *rig)
{
	if (!rig_store_batch(rig))
		return false;
	rig_run(rig);
	return true;
}

void rig_turn(struct rig *rig)
{
	while (rig_store_batch(rig))
		continue;
	broker_run(rig->broker);
	while (rig->reads_in_store)
		scratch_store_await(&rig->disk);
}

void rig_settle(struct rig *rig)
{
	rig_run(rig);
	while (rig_commit(rig))
		continue;
}

void rig_advance(struct rig *rig, int64_t ms)
{
	rig->now_ms += ms;
	broker_set_time(rig->broker, instant_of(rig));
	rig_settle(rig);
}

/*
 * Completes the waiting batches without storing them, because a broker can be freed only when it is
 * idle.
 */
static void discard_broker(struct rig *rig)
{
	broker_stop(rig->broker);
	do {
		rig_run(rig);
		for (struct batch *batch;
		     (batch = list_take(&rig->waiting_batches, struct batch, link));)
			batch->done(batch);
	} while (!broker_is_idle(rig->broker));
	broker_free(rig->broker);
}

void rig_crash(struct rig *rig)
{
	discard_broker(rig);
	scratch_store_reopen(&rig->disk);
	load(rig);
}

void rig_stop(struct rig *rig)
{
	discard_broker(rig);
	scratch_store_destroy(&rig->disk);
}

struct queue *rig_queue(struct rig *rig, const char *name)
{
	struct address address = {.type = DESTINATION_QUEUE, .name = slice_of(name)};
	struct status status;

	return destination_own_queue(destination_obtain(rig->broker, address, &status));
}

void rig_configure(struct rig *rig, const char *name, const char *attribute, const char *value)
{
	struct queue_ref ref = {.type = DESTINATION_QUEUE, .name = slice_of(name)};
	struct buffer properties = {0};
	struct status status;

	properties_add(&properties, slice_of(attribute), value_string(slice_of(value)));
	assert_non_null(policies_configure(
		rig->broker, ref,
		(struct attribute_change){.properties = buffer_slice(&properties),
					  .replaces = false},
		&status));
	buffer_free(&properties);
}

static void on_answer(struct request *request, const struct status *refusal)
{
	struct answer *answer = CONTAINER_OF(request, struct answer, request);

	assert_false(answer->came);
	answer->came = true;
	answer->code = refusal ? refusal->code : STATUS_OK;
}

struct request *answer_of(struct answer *answer)
{
	*answer = (struct answer){.request.done = on_answer};
	return &answer->request;
}

static void on_delivery(void *context, const struct envelope *envelope, struct delivery_info info)
{
	struct client *client = context;

	assert_false(info.settled);
	client->last_id = envelope->entry->id;
	client->redeliveries += entry_is_redelivered(envelope->entry);
	buffer_add(&client->bodies, envelope->message->body);
}

static void on_cancelled(void *context, const struct status *reason)
{
	struct client *client = context;

	client->cancelled = reason->code;
}

static void on_resumed(void *context)
{
	struct client *client = context;

	client->resumed = true;
}

static void on_surprise(void *context, const struct status *reason)
{
	(void)context;
	assert_int_equal(reason->code, STATUS_UNAVAILABLE);
}

void client_open(struct client *client, struct rig *rig)
{
	static const struct session_events events = {
		.deliver = on_delivery,
		.cancelled = on_cancelled,
		.resumed = on_resumed,
		.refused = on_surprise,
		.terminated = on_surprise,
	};
	struct session_spec spec = {.protocol = "test",
				    .principal = principal_create(SLICE("test"), ROLE_APP),
				    .events = &events,
				    .context = client};
	struct status status;

	*client = (struct client){.session = session_open(rig->broker, &spec, &status)};
	principal_release(spec.principal);
}

void client_close(struct client *client)
{
	session_end(client->session, ENDING_CLEAN);
	session_free(client->session);
	buffer_free(&client->bodies);
}

void client_send(struct client *client, const char *name, const char *body, struct headers headers,
		 struct request *request)
{
	struct address address = {.type = DESTINATION_QUEUE, .name = slice_of(name)};
	struct status status;
	struct message *message =
		message_create(&headers, slice_of(body), session_now_ms(client->session), &status);

	session_send(client->session,
		     &(struct send_spec){.address = address,
					 .message = message,
					 .send_id = client->send_id,
					 .transaction = client->transaction},
		     request);
	message_release(message);
}

void client_consume(struct client *client, const char *name, uint32_t prefetch)
{
	struct consumer_spec spec = {
		.address = {.type = DESTINATION_QUEUE, .name = slice_of(name)},
		.ack_mode = ACK_INDIVIDUAL,
		.prefetch = prefetch,
		.redelivery_delay_ms = -1,
		.context = client,
	};

	assert_non_null(session_subscribe(client->session, &spec, NULL));
}

void client_settle_last(struct client *client, const char *failure, struct request *request)
{
	session_settle(client->session,
		       (struct settlement){.entry_id = client->last_id,
					   .outcome = failure ? OUTCOME_FAILED : OUTCOME_ACCEPTED,
					   .cause = failure},
		       request);
}
