/*
 * An alert: a rule, the incidents that it has found on this node, and their delivery to one
 * receiver. Loop thread.
 *
 * One notification is under way at a time. It is sent again until the receiver takes it, so later
 * ones keep their order, and an incident counts as told only after that.
 */
#pragma once

#include "alert/channel.h"

/* The incidents that this node may act on now. */
struct alert_scope {
	slot_set slots;
	bool only_store; /* its lease has lapsed, so another node may have taken over the others */
};

struct alert_delivery {
	json_t *notification;  /* the one under way, or NULL */
	struct list incidents; /* those in it or, once it is taken, those yet to be confirmed */
	bool is_outdated;      /* some of its incidents have gone to another node */
	struct outbound_call call;
	struct task confirm;

	unsigned failures;                    /* since the receiver last took one */
	int64_t retry_at_ms;                  /* steady clock */
	char last_error[STATUS_DETAIL_BYTES]; /* of the latest attempt, even if only partial */
	int64_t last_error_ms;
	int64_t last_sent_ms;
};

struct alert {
	struct broker *broker;
	uint64_t id;
	char name[LIMIT_NAME_BYTES + 1];
	struct alert_attributes attributes;
	struct blob *encrypted_secrets; /* kept even if they are unreadable */
	bool secrets_are_unreadable;    /* no key here decrypts them */
	bool secrets_need_encrypting;   /* with the current key, which other nodes have too */
	int64_t silenced_until_ms;      /* wall clock */
	struct incidents incidents;
	struct alert_delivery delivery;
};

NEVER_NULL struct alert *alert_create(struct broker *broker, uint64_t id, struct slice name);

/* Changes nothing that is stored. */
void alert_free(struct alert *alert);

bool alert_is_silenced(const struct alert *alert);

/* Whether it sends nothing, because it is silenced or has no `url`. */
bool alert_is_muted(const struct alert *alert);

/* False, with the cause and the remedy, if it has no `url` or its latest attempt failed. */
bool alert_check_health(const struct alert *alert, struct status *status);

bool alert_scope_has(struct alert_scope scope, const struct incident *incident);

/* Sends a notification if one is due. */
void alert_deliver(struct alert *alert, struct outbound *outbound,
		   const struct notification_origin *origin, struct alert_scope scope);

/* Ends the delay before the next attempt. Call when the receiver may have been mended. */
void alert_retry_now(struct alert *alert);

/* Clears the error of a mail that was taken for only some recipients. */
void alert_forget_refused_recipients(struct alert *alert);

/* Changes nothing that is stored. */
void alert_set_attributes(struct alert *alert, const struct alert_attributes *attributes);

/* Whether the receiver's answer is awaited, or is not yet in the journal. */
bool alert_is_sending(const struct alert *alert);

/* Ignores the answer that is awaited, and stores nothing more. */
void alert_abandon_delivery(struct alert *alert);

/*
 * Call before this node gives up slots, and afterwards. Stores what the receiver has taken, and
 * drops the incidents of slots that the node no longer serves.
 */
void alert_release_slots(struct alert *alert);
