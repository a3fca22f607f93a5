#include "bridge/bridge.h"

#include "broker/ports/slots.h"
#include "broker/runtime/actor.h"

#include <stdio.h>
#include <string.h>

enum {
	DRAIN_TIMEOUT_MS = 5000
};

const char *const bridge_state_names[] = {"connecting", "running", "waiting",
					  "retrying",   "paused",  NULL};

enum bridge_state bridge_state(const struct bridge *bridge)
{
	if (bridge->paused)
		return BRIDGE_PAUSED;
	if (bridge->client && bridge->client->ready)
		return bridge->pull.blocked || bridge->push.stalled ? BRIDGE_WAITING
								    : BRIDGE_RUNNING;
	return bridge->failing_since_ms ? BRIDGE_RETRYING : BRIDGE_CONNECTING;
}

void bridge_add_subscription_name(struct buffer *out, struct slice bridge_name)
{
	buffer_add_string(out, BRIDGE_SUBSCRIPTION_PREFIX);
	buffer_add(out, bridge_name);
}

static bool totals_equal(const struct bridge_totals *a, const struct bridge_totals *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

void bridge_save_totals(struct bridge *bridge)
{
	if (totals_equal(&bridge->totals, &bridge->stored_totals))
		return;
	bridge_totals_save(&bridge->totals, bridge->broker, bridge->id);
	bridge->stored_totals = bridge->totals;
}

bool bridge_restore_progress(struct bridge *bridge, const struct record *record)
{
	if (record->kind == RECORD_BRIDGE_ID_CACHE)
		return id_cache_restore(&bridge->pull.id_cache, record);
	if (!bridge_totals_restore(&bridge->totals, record))
		return false;
	bridge->stored_totals = bridge->totals;
	return true;
}

void bridge_unload_progress(struct bridge *bridge)
{
	id_cache_free(&bridge->pull.id_cache);
	id_cache_init(&bridge->pull.id_cache, bridge->id);
	bridge->totals = bridge->stored_totals = (struct bridge_totals){0};
}

void bridge_delete_progress(struct bridge *bridge)
{
	id_cache_save(&bridge->pull.id_cache, bridge->broker, 0);
	if (!totals_equal(&bridge->stored_totals, &(struct bridge_totals){0}))
		local_broker_delete_record(bridge->broker, RECORD_BRIDGE_TOTALS, bridge->id);
	bridge_unload_progress(bridge);
}

static void wake(struct bridge *bridge)
{
	scheduler_wake(local_broker_scheduler(bridge->broker), &bridge->supervise);
}

static void disconnect(struct bridge *bridge, const char *remote_error)
{
	if (bridge->client)
		bridge_client_close(bridge->client);
	bridge->client = NULL;
	pull_stop(bridge);
	push_stop(bridge, remote_error);
	bridge_save_totals(bridge);
	bridge->in_flight = 0;
	bridge->drain_deadline_ms = 0;
}

void bridge_note_error(struct bridge *bridge, const char *detail)
{
	if (!bridge->failing_since_ms || strcmp(detail, bridge->last_error) != 0)
		log_event(local_broker_log(bridge->broker), LOG_WARNING, "Bridge \"%s\": %s",
			  bridge->name, detail);
	snprintf(bridge->last_error, sizeof(bridge->last_error), "%s", detail);
	bridge->last_error_ms = local_broker_now_ms(bridge->broker);
	if (!bridge->failing_since_ms)
		bridge->failing_since_ms = local_broker_steady_ms(bridge->broker);
}

static void back_off(struct bridge *bridge, const struct status *reason, bool is_remote_error)
{
	const struct bridge_attributes *attributes = &bridge->attributes;

	bridge_note_error(bridge, reason->detail);
	bridge->delay_ms = MIN(MAX(2 * bridge->delay_ms, attributes->reconnect_delay_ms),
			       attributes->reconnect_max_delay_ms);
	bridge->connect_at_ms = local_broker_steady_ms(bridge->broker) + bridge->delay_ms;
	disconnect(bridge, is_remote_error ? reason->detail : NULL);
	wake(bridge);
}

void bridge_fail(struct bridge *bridge, const struct status *reason)
{
	back_off(bridge, reason, false);
}

void bridge_reset_back_off(struct bridge *bridge)
{
	bridge->delay_ms = 0;
	bridge->failing_since_ms = 0;
}

static void on_ready(void *owner)
{
	struct bridge *bridge = owner;
	struct status refusal;

	if (!bridge_client_pulls(bridge->client) && !push_start(bridge, &refusal)) {
		bridge_fail(bridge, &refusal);
		return;
	}
	if (bridge->failing_since_ms)
		log_event(local_broker_log(bridge->broker), LOG_INFO,
			  "Bridge \"%s\" is connected again.", bridge->name);
	bridge->failing_since_ms = 0;
}

static void on_progress(void *owner)
{
	struct bridge *bridge = owner;

	pull_save(bridge);
	push_resume(bridge);
	bridge_save_totals(bridge);
	if (bridge->drain_deadline_ms)
		wake(bridge);
}

static void on_lost(void *owner, const struct status *reason, bool is_remote_error)
{
	struct bridge *bridge = owner;

	/* A long-lived connection resets the back-off, even if no message crossed it. */
	if (local_broker_steady_ms(bridge->broker) - bridge->connect_at_ms >
		    bridge->attributes.reconnect_max_delay_ms &&
	    !bridge->failing_since_ms)
		bridge->delay_ms = 0;
	bridge->client = NULL;
	back_off(bridge, reason, is_remote_error);
}

bool bridge_check_password(const struct bridge *bridge, struct status *status)
{
	return !bridge->encrypted_password || *bridge->attributes.password ||
	       status_fail(status, STATUS_WRONG_STATE,
			   "Its password is encrypted with a key that this broker lacks; give the "
			   "password again, or copy secrets.key from the data directory that it "
			   "came from, and restart.");
}

static void connect_now(struct bridge *bridge)
{
	static const struct bridge_client_events events = {
		.ready = on_ready,
		.may_receive = pull_may_receive,
		.on_message = pull_on_message,
		.on_outcome = push_on_outcome,
		.progress = on_progress,
		.lost = on_lost,
	};
	struct address local = bridge_local_address(&bridge->attributes);
	struct bridge_client_spec spec = {
		.broker = bridge->broker,
		.connector = bridge->connector,
		.bridge_id = bridge->id,
		.is_test = false,
		.events = &events,
		.owner = bridge,
	};

	bridge->local_fingerprint =
		destination_fingerprint_of(slice_of(local_session_ops.identity(bridge->broker)),
					   local.type == DESTINATION_TOPIC, local.name);
	bridge->client = bridge_client_open(&spec, &bridge->attributes);
}

static size_t supervise(struct task *task)
{
	struct bridge *bridge = CONTAINER_OF(task, struct bridge, supervise);
	struct scheduler *scheduler = local_broker_scheduler(bridge->broker);
	struct status refusal;

	if (bridge->drain_deadline_ms && bridge->in_flight &&
	    scheduler->now_ms < bridge->drain_deadline_ms) {
		scheduler_wake_at(scheduler, task, bridge->drain_deadline_ms);
		return 0;
	}
	if (bridge->drain_deadline_ms)
		disconnect(bridge, NULL);
	if (bridge->client || bridge->paused || bridge->stopped || bridge->elsewhere)
		return 0;
	if (scheduler->now_ms < bridge->connect_at_ms)
		scheduler_wake_at(scheduler, task, bridge->connect_at_ms);
	else if (bridge_check_password(bridge, &refusal))
		connect_now(bridge);
	else
		bridge_note_error(bridge, refusal.detail);
	return 0;
}

void bridge_restart(struct bridge *bridge)
{
	int64_t now_ms = local_broker_steady_ms(bridge->broker);

	bridge_reset_back_off(bridge);
	bridge->connect_at_ms = now_ms;
	if (bridge->client && !bridge->drain_deadline_ms)
		bridge->drain_deadline_ms = now_ms + DRAIN_TIMEOUT_MS;
	if (!bridge->in_flight || bridge->pull.blocked || bridge->push.stalled)
		disconnect(bridge, NULL);
	push_resume(bridge);
	wake(bridge);
}

void bridge_set_elsewhere(struct bridge *bridge, bool elsewhere)
{
	if (elsewhere == bridge->elsewhere)
		return;
	bridge->elsewhere = elsewhere;
	disconnect(bridge, NULL);
	bridge_restart(bridge);
}

unsigned bridge_slot(const struct bridge *bridge)
{
	struct address local = bridge_local_address(&bridge->attributes);

	return slot_of(local.type, local.name);
}

struct bridge *bridge_create(struct broker *broker, struct connector *connector, uint64_t id,
			     struct slice name)
{
	struct bridge *bridge = NEW(struct bridge);

	bridge->id = id;
	slice_copy(bridge->name, name);
	bridge->actor = actor_encode((struct actor){.bridge = name});
	schema_init(&bridge_schema, &bridge->attributes);
	bridge->broker = broker;
	bridge->connector = connector;
	bridge->supervise.run = supervise;
	pull_init(bridge);
	push_init(bridge);
	return bridge;
}

void bridge_free(struct bridge *bridge)
{
	disconnect(bridge, NULL);
	scheduler_cancel(local_broker_scheduler(bridge->broker), &bridge->supervise);
	id_cache_free(&bridge->pull.id_cache);
	blob_release(bridge->encrypted_password);
	blob_release(bridge->actor);
	free(bridge);
}
