/*
 * The trash: what an operator has purged or deleted, and the priorities that one has changed, kept
 * in archives so that it can be undone. Loop thread.
 */
#pragma once

#include "broker/archive/archive.h"
#include "broker/queue/queue.h"

/* Whether what is deleted from the queue can be kept. A queue that ends with a connection cannot.
 */
bool trash_takes_from(const struct queue *queue);

/* Starts an archive for one purge, deletion or change of priority. `actor` must not be NULL. */
struct archive *trash_open(const struct queue *queue, enum archive_kind kind, struct blob *actor);

/* The archive with that id, unless it has expired or been emptied. Else NULL. */
struct archive *trash_find(const struct broker *broker, uint64_t id);

/* As trash_find(), but not an archive of priorities. */
struct archive *trash_find_messages(const struct broker *broker, uint64_t id);

/* Fills in the refusal for an id that is not in the trash, and returns false. */
bool trash_refuse_missing(uint64_t id, struct status *status);

/* Whether a restore would do anything. An empty subscription is worth restoring too. */
bool trash_has_contents(const struct archive *archive);

/* When the archive expires, if no job uses it by then. */
int64_t trash_expires_ms(const struct broker *broker, const struct archive *archive);
bool trash_has_expired(const struct broker *broker, const struct archive *archive);

/*
 * Ends an entry that is in no queue any more, and frees it. It is kept if `archive` is not NULL,
 * and else deleted for good.
 */
void trash_end_entry(struct broker *broker, struct archive *archive, struct entry *entry);

/* Hides all entries of an archive of any kind, and has them deleted. */
void trash_empty(struct broker *broker, struct archive *archive);

/* Empties every archive of a queue, a subscription, or all of a topic's subscriptions. */
void trash_empty_all_of(struct broker *broker, struct queue_ref ref);

/* The archive's queue or, if that has been deleted, one that has its name now. May be NULL. */
struct queue *trash_find_queue(const struct broker *broker, const struct archive *archive);

/* The attributes that the archive's destination set itself, as a list of properties. Borrowed. */
struct slice trash_attributes(const struct archive *archive);

/* As trash_find_queue(), but makes the queue again as it was, if there is none. NULL if refused. */
struct queue *trash_obtain_queue(struct broker *broker, const struct archive *archive,
				 struct status *status);

/* Gives the old attributes to a destination that a client has made again. False if refused. */
bool trash_restore_attributes(struct broker *broker, const struct archive *archive,
			      struct status *status);

/*
 * Turns a kept entry into one that a queue can take over. One that was durable only for the sake of
 * the archive stops being so.
 */
NEVER_NULL struct entry *trash_revive_entry(struct broker *broker, const struct entry *kept);
