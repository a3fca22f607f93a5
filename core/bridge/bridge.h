/*
 * A bridge: it carries messages between a destination here and one on another broker, and keeps its
 * link up. Loop thread. It settles a message at the source only once the target has confirmed it.
 */
#pragma once

#include "bridge/remote.h"
#include "bridge/seen.h"
#include "bridge/totals.h"
#include "broker/queue/discards.h"

enum bridge_state {
	BRIDGE_CONNECTING,
	BRIDGE_RUNNING,
	BRIDGE_WAITING, /* for its target, which is full or paused */
	BRIDGE_RETRYING,
	BRIDGE_PAUSED,
};

extern const char *const bridge_state_names[];

/* A pulled message that is not yet accepted at its source. */
struct landing;

struct bridge {
	uint64_t id;
	char name[LIMIT_NAME_BYTES + 1];
	struct bridge_attributes attributes;
	struct blob *encrypted_password; /* as it is stored, or NULL */
	bool password_needs_encrypting;  /* it is stored in clear, or under a former key */
	bool paused;
	struct broker *broker;
	struct dialer *dialer;

	struct remote *remote;
	struct stamp local_stamp;
	struct task tend;
	int64_t connect_at_ms; /* steady, as is the next */
	int64_t drop_at_ms;    /* 0 unless it is finishing what is under way */
	int64_t delay_ms;      /* before the next attempt */
	bool stopped;          /* with the broker */
	bool elsewhere;        /* another node runs it */
	uint32_t in_flight;

	struct bridge_totals totals;
	struct bridge_totals stored_totals;
	char last_error[STATUS_DETAIL_BYTES];
	int64_t last_error_ms;
	int64_t failing_since_ms; /* steady; 0 while it is well */

	/* See pull.c. */
	struct seen seen;
	struct list landings;
	struct landing *blocked;
	struct task land_again;
	int64_t pulled_ms;     /* steady: when the last message was stored */
	int64_t pulled_age_ms; /* its age then */

	/* See push.c. */
	struct session *session;
	struct consumer *consumer;
	struct id_map shipped; /* by tag */
	uint64_t last_tag;
	ARRAY_OF(uint64_t) looped;
	uint32_t singly; /* how many more go one at a time, to find which is refused */
	uint64_t suspect;
	unsigned strikes;
	int64_t awaiting_since_ms; /* steady: since when an answer or credit is due, or 0 */
	struct task notice_stall;
	bool stalled; /* that has lasted too long for a target with room */
};

/* It does nothing until bridge_restart(). */
struct bridge *bridge_create(struct broker *broker, struct dialer *dialer, uint64_t id,
			     struct slice name);
void bridge_free(struct bridge *bridge);

/* After a change: finishes what is under way, and then connects unless it is paused or stopped. */
void bridge_restart(struct bridge *bridge);

/* One that is to run elsewhere is disconnected at once. */
void bridge_set_elsewhere(struct bridge *bridge, bool elsewhere);

/* It runs where its destination here is served. */
unsigned bridge_slot(const struct bridge *bridge);

/* False if it has a password that no key here decrypts. */
bool bridge_check_password(const struct bridge *bridge, struct status *status);

enum bridge_state bridge_state(const struct bridge *bridge);

/*
 * A bridge's progress is its totals and the messages that it has seen. Only the node that serves
 * its slot has that in memory. Unloading leaves it in the store.
 */
bool bridge_restore_progress(struct bridge *bridge, const struct record *record);
void bridge_unload_progress(struct bridge *bridge);
void bridge_delete_progress(struct bridge *bridge);

#define BRIDGE_SUBSCRIPTION_PREFIX "bridge-"

/* The durable subscription by which it pushes from a topic. */
void bridge_add_subscription_name(struct buffer *out, struct slice bridge_name);

/* For pull.c and push.c. */

/* Drops the link, and tries again later. */
void bridge_fail(struct bridge *bridge, const struct status *reason);
void bridge_note_error(struct bridge *bridge, const char *detail);

/* Counts a message that the bridge drops. */
void bridge_note_discard(struct bridge *bridge, enum discard_reason reason);

/* Call in the turn in which the totals have changed. */
void bridge_save_totals(struct bridge *bridge);

/* A message has crossed. */
void bridge_succeed(struct bridge *bridge);

#define BRIDGE_LOOP_CAUSE "It has been here before, so the bridges form a loop."

/* pull.c */

void pull_init(struct bridge *bridge);
bool pull_may_take(void *owner);
void pull_take(void *owner, const struct parcel *parcel);
void pull_save(struct bridge *bridge);
void pull_stop(struct bridge *bridge);

/* How old the messages are that come now: 0 if none comes, and -1 without a link. */
int64_t pull_lag_ms(const struct bridge *bridge);

/* push.c */

void push_init(struct bridge *bridge);

/* The queue or subscription that it pushes from. NULL if that does not exist, or if it pulls. */
struct queue *push_source(const struct bridge *bridge);

/* The messages at the source, less those that its selector has turned down. */
uint64_t push_backlog(const struct bridge *bridge);

/* How long the oldest of those has been due. */
int64_t push_lag_ms(const struct bridge *bridge);

bool push_start(struct bridge *bridge, struct status *status);
void push_answered(void *owner, uint64_t tag, const char *refusal);
void push_go_on(struct bridge *bridge);

/* `objection` is what the other broker ended the link with, or NULL. */
void push_stop(struct bridge *bridge, const char *objection);
