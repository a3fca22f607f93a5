/*
 * The audit trail: who did what, when, from where and why. Loop thread.
 *
 * An entry is committed in the same batch as the change that it describes, so neither is stored
 * without the other. The trail is in the store; memory holds only the latest entries, for event
 * streams.
 */
#pragma once

#include "base/template.h"
#include "broker/ports/store_port.h"
#include "broker/repair/job/job.h"

struct admin;

/* Every action that an entry can have, ending with NULL. */
extern const char *const audit_action_names[];

/* All slices are borrowed. */
struct audit_entry {
	uint64_t id;
	int64_t at_ms;
	struct slice user;
	struct slice token; /* the name of the API token that was used, if any */
	struct slice peer;
	struct slice action;  /* one of audit_action_names */
	struct slice kind;    /* of the subject, such as "queue" */
	struct slice subject; /* the subject's name or id */
	struct slice detail;  /* a sentence */
	struct slice spans;   /* the encoded positions of the arguments in `detail`; may be empty */
	struct slice reason;
};

/* What an audited action was done to. */
struct audit_subject {
	const char *kind;
	struct slice name;
	uint64_t id; /* used in place of `name` if not 0 */
};

/* A reference without a name stands for the broker. */
struct audit_subject audit_subject_of(struct queue_ref ref);

/* Borrows from `record`. A damaged record yields an entry with the action "damaged" and no time. */
struct audit_entry audit_entry_decode(const struct record *record);

struct audit *audit_create(struct admin *admin);

/* No read of the audit trail may be outstanding. */
void audit_free(struct audit *audit);

/* Gives the entry its id, its time and the formatted detail, and then stores and logs it. */
PRINTF_LIKE(3)
void audit_add(struct admin *admin, struct audit_entry entry, const char *format, ...);
void audit_vadd(struct admin *admin, struct audit_entry entry, const char *format,
		va_list arguments) __attribute__((format(printf, 3, 0)));

/* How many entries this process has made, or received from other nodes. */
uint64_t audit_count_seen(const struct admin *admin);

/*
 * Visits the entries seen after the first `count`, oldest first, as far as they are still in
 * memory.
 */
void audit_list_since(const struct admin *admin, uint64_t count,
		      void (*item)(void *context, const struct audit_entry *entry), void *context);

/* The broker's callback for a job that starts or ends. */
void audit_note_job(void *admin, const struct job_report *report);

/* The broker's callback for a destination that a messaging client deletes. */
void audit_note_deletion(void *admin, const struct destination *destination, const char *user,
			 const char *peer);

/* Takes note of an entry that another node has stored. */
void audit_note_remote_entry(struct admin *admin, const struct record *record);

/* Call once the store is loaded, and whenever this node's slots change. */
void audit_slots_changed(struct admin *admin);
