/*
 * An incident: what one alert knows of one subject, and what its receiver has been told. Loop
 * thread.
 *
 * An incident is stored from when it fires until the receiver has heard that it is resolved. It
 * belongs to its subject's slot, so the slot's next owner goes on without telling anything twice.
 * The receiver is owed at most a firing and a resolution for each, which bounds the outbox.
 */
#pragma once

#include "alert/attributes.h"
#include "alert/condition.h"
#include "base/name_map.h"

enum {
	/*
	 * Of one alert on one node. Further destinations are taken up as room comes free. Warnings
	 * are few, and never wait.
	 */
	MAX_INCIDENTS = 50000
};

enum incident_phase {
	INCIDENT_QUIET,   /* it is over, and is remembered in case it comes back soon */
	INCIDENT_PENDING, /* the condition has not lasted for `for_ms` yet */
	INCIDENT_FIRING,
	INCIDENT_RESOLVED, /* and the receiver has yet to hear that */
};

struct incident {
	struct named named; /* by `key` */
	struct link link;
	struct link in_outbox; /* or in the notification that is being sent */
	struct alert_subject subject;
	unsigned slot;
	enum incident_phase phase;

	/* Set when it fires. The cause and the text are as the latest sweep saw them. */
	uint64_t id;
	char *cause;
	char *text;
	int64_t started_ms; /* wall clock */
	int64_t ended_ms;   /* wall clock; 0 unless it is resolved */
	bool is_announced;  /* the receiver has taken its firing */
	bool is_being_sent;

	/* For the monitor's sweeps. The times are steady. */
	bool is_seen; /* in the present sweep */
	bool is_restored;
	unsigned recurrences;
	int64_t seen_since_ms;
	int64_t missing_since_ms; /* NEVER_MS while the condition holds */

	char key[];
};

/* One alert's incidents. */
struct incidents {
	struct broker *broker;
	uint64_t alert_id;
	const struct alert_attributes *rule;
	struct name_map by_key;
	struct list all;
	size_t firing_count;

	/* Those about which the receiver is owed a notification, oldest first. */
	struct list outbox;
	int64_t first_change_ms; /* steady time at which the outbox ceased to be empty */
	int64_t last_change_ms;
};

void incidents_init(struct incidents *incidents, struct broker *broker, uint64_t alert_id,
		    const struct alert_attributes *rule);

/* Notes that a condition which the rule chooses holds now. */
void incidents_observe(struct incidents *incidents, const struct condition *condition);

/* Notes that it cannot be told whether the condition holds, so that its incident stays as it is. */
void incidents_keep(struct incidents *incidents, const struct condition *condition);

/*
 * Call after each sweep. Resolves the incident, or frees it, if its condition has been gone for
 * long enough. With `is_muted`, one that has come and gone untold is dropped.
 */
void incident_review(struct incidents *incidents, struct incident *incident, bool is_muted);

/* Notes that the receiver has taken what it was owed about the incident. */
void incident_confirm(struct incidents *incidents, struct incident *incident);

/* Returns the incident to the outbox, if the receiver is still owed something about it. */
void incident_requeue(struct incidents *incidents, struct incident *incident);

void incident_delete_record(struct incidents *incidents, struct incident *incident);

/* Changes nothing that is stored. */
void incident_free(struct incidents *incidents, struct incident *incident);

/* Whose a RECORD_ALERT_INCIDENT is. False if it is damaged. */
bool incident_record_owner(const struct record *record, uint64_t *alert_id, unsigned *slot);

/* The record must have passed incident_record_owner(). */
void incident_restore(struct incidents *incidents, const struct record *record);
