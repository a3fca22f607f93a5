/*
 * The audit trail: who did what, when, from where and why. Loop thread.
 *
 * An entry joins the batch of the change that it tells of, so neither is stored without the other.
 * The trail lives in the store, and only its latest entries are in memory, for streams of events.
 */
#pragma once

#include "base/template.h"
#include "broker/ports/store_port.h"
#include "broker/repair/job/job.h"

struct admin;

/* Every action that an entry can have. NULL ends the list. */
extern const char *const audit_action_names[];

/* Borrows its slices. */
struct audit_entry {
	uint64_t id;
	int64_t at_ms;
	struct slice user;
	struct slice token; /* the name of the user's token, if it acted with one */
	struct slice peer;
	struct slice action;  /* one of audit_action_names */
	struct slice kind;    /* of the subject, such as "queue" */
	struct slice subject; /* its name or id */
	struct slice detail;  /* a sentence */
	struct slice spans;   /* of the arguments in `detail`, encoded; an entry may lack them */
	struct slice reason;
};

/* What a deed was done to. */
struct audit_subject {
	const char *kind;
	struct slice name;
	uint64_t id; /* in place of a name */
};

/* A place without a name is the broker. */
struct audit_subject audit_subject_of(struct queue_ref ref);

/* A record that is damaged gives an entry that says so, and has no time. */
struct audit_entry audit_entry_decode(const struct record *record);

struct audit *audit_create(struct admin *admin);

/* The store must owe it no read. */
void audit_free(struct audit *audit);

/* Gives the deed its id, its time and the formatted detail, stores it and logs it. */
PRINTF_LIKE(3)
void audit_add(struct admin *admin, struct audit_entry entry, const char *format, ...);
void audit_vadd(struct admin *admin, struct audit_entry entry, const char *format,
		va_list arguments) __attribute__((format(printf, 3, 0)));

/* How many entries this process has made or heard of. */
uint64_t audit_count_seen(const struct admin *admin);

/* Visits those after the first `count`, oldest first, as far as they are still in memory. */
void audit_list_since(const struct admin *admin, uint64_t count,
		      void (*item)(void *context, const struct audit_entry *entry), void *context);

/* For the daemon. The first is the broker's `note_job`. */
void audit_note_job(void *admin, const struct job_report *report);
void audit_note_remote_entry(struct admin *admin, const struct record *record);

/* Once the store is loaded, and whenever the node's slots change. */
void audit_slots_changed(struct admin *admin);
