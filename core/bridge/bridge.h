/*
 * A bridge moves messages between a local destination and one on a remote broker, and reconnects by
 * itself. Loop thread. It settles a message at the source only once the target has confirmed it.
 */
#pragma once

#include "bridge/client.h"
#include "bridge/id_cache.h"
#include "bridge/totals.h"

enum bridge_state {
	BRIDGE_CONNECTING,
	BRIDGE_RUNNING,
	BRIDGE_WAITING, /* the target is full or paused */
	BRIDGE_RETRYING,
	BRIDGE_PAUSED,
};

extern const char *const bridge_state_names[];

/* A pulled message that has not been acknowledged to the remote broker yet. */
struct pulled_message;

/* Owned by pull.c. */
struct pull_state {
	struct id_cache id_cache;
	struct list unacknowledged;
	struct pulled_message *blocked; /* refused by the local destination, or NULL */
	struct task retry;
	int64_t stored_at_ms;  /* steady clock: when the last message was stored */
	int64_t stored_age_ms; /* the age of that message when it was stored */
};

/* Owned by push.c. */
struct push_state {
	struct session *session;
	struct consumer *consumer;
	/* The tags of messages that the remote broker has not confirmed. */
	struct id_map unconfirmed_tags;
	uint64_t last_tag;
	ARRAY_OF(uint64_t) looped; /* the tags of looping messages, for push_resume() to settle */
	/* How many more messages go one at a time, to find a poison message. */
	uint32_t isolate_count;
	uint64_t suspect_tag; /* the message that was alone in flight at the last failure */
	unsigned suspect_failures;
	/* Steady clock: since when a confirm or credit is awaited, or 0. */
	int64_t awaiting_since_ms;
	struct task check_stall;
	bool stalled; /* the wait has been so long that the target must be full or paused */
};

struct bridge {
	uint64_t id;
	char name[LIMIT_NAME_BYTES + 1];
	struct blob *actor; /* the sender of what it pulls, for the trace */
	struct bridge_attributes attributes;
	struct blob *encrypted_password; /* as stored, or NULL */
	bool password_needs_encrypting;  /* it is stored in clear, or under an old key */
	bool paused;
	struct broker *broker;
	struct connector *connector;

	struct bridge_client *client;
	struct destination_fingerprint local_fingerprint;
	struct task supervise;
	int64_t connect_at_ms; /* steady clock */
	/* Steady clock; 0 unless messages in flight are being drained. */
	int64_t drain_deadline_ms;
	int64_t delay_ms; /* the current reconnect back-off */
	bool stopped;     /* the broker is stopping */
	bool elsewhere;   /* another node of the cluster runs the bridge */
	uint32_t in_flight;

	struct bridge_totals totals;
	struct bridge_totals stored_totals;
	char last_error[STATUS_DETAIL_BYTES];
	int64_t last_error_ms;
	int64_t failing_since_ms; /* steady clock; 0 while the bridge is healthy */

	struct pull_state pull;
	struct push_state push;
};

/* The new bridge is idle until bridge_restart(). */
struct bridge *bridge_create(struct broker *broker, struct connector *connector, uint64_t id,
			     struct slice name);
void bridge_free(struct bridge *bridge);

/* Call after a change. Drains messages in flight, then reconnects unless paused or stopped. */
void bridge_restart(struct bridge *bridge);

/* Says whether another node runs the bridge. A change disconnects it at once. */
void bridge_set_elsewhere(struct bridge *bridge, bool elsewhere);

/* Returns the slot of the local destination. The node that serves that slot runs the bridge. */
unsigned bridge_slot(const struct bridge *bridge);

/* False if the bridge has a password that none of this broker's keys decrypts. */
bool bridge_check_password(const struct bridge *bridge, struct status *status);

enum bridge_state bridge_state(const struct bridge *bridge);

/*
 * A bridge's progress is its totals and its id cache. Only the node that serves the bridge's slot
 * has it in memory. Unloading leaves it in the store. Restoring returns false for a damaged record.
 */
bool bridge_restore_progress(struct bridge *bridge, const struct record *record);
void bridge_unload_progress(struct bridge *bridge);
void bridge_delete_progress(struct bridge *bridge);

#define BRIDGE_SUBSCRIPTION_PREFIX "bridge-"

/* Appends the name of the durable subscription that a bridge uses to push from a topic. */
void bridge_add_subscription_name(struct buffer *out, struct slice bridge_name);

/* Returns the age of the messages now arriving: 0 if there are none, and -1 if not connected. */
int64_t bridge_pull_lag_ms(const struct bridge *bridge);

/* Returns the queue or subscription to push from. NULL if it is missing, or the bridge pulls. */
struct queue *bridge_source_queue(const struct bridge *bridge);

/* Counts the messages at the source, less those that the bridge's selector has skipped. */
uint64_t bridge_push_backlog(const struct bridge *bridge);

/* Returns how long the oldest message of the backlog has been due. */
int64_t bridge_push_lag_ms(const struct bridge *bridge);

/* The rest is private to this folder. */

/* Disconnects, and reconnects after the back-off. */
void bridge_fail(struct bridge *bridge, const struct status *reason);
void bridge_note_error(struct bridge *bridge, const char *detail);

/* Call in the turn in which the totals changed, so that they join the batch of their messages. */
void bridge_save_totals(struct bridge *bridge);

/* Resets the back-off and the failing state, as after a message has crossed. */
void bridge_reset_back_off(struct bridge *bridge);

#define BRIDGE_LOOP_CAUSE "It has been here before, so the bridges form a loop."

/* pull.c */

void pull_init(struct bridge *bridge);
bool pull_may_receive(void *owner);
void pull_on_message(void *owner, const struct incoming_message *incoming);
void pull_save(struct bridge *bridge);
void pull_stop(struct bridge *bridge);

/* push.c */

void push_init(struct bridge *bridge);

bool push_start(struct bridge *bridge, struct status *status);
void push_on_outcome(void *owner, uint64_t tag, const char *refusal);

/* Settles looping messages, and passes the remote credit on to the local consumer. */
void push_resume(struct bridge *bridge);

/* `remote_error` is the error with which the remote broker ended the connection, or NULL. */
void push_stop(struct bridge *bridge, const char *remote_error);
