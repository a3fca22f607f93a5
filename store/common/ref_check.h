/*
 * Compares each message's stored count of references with the entries that point to it. One thread
 * at a time. Add every message first, and then the entries.
 *
 * Too few references are a fault, since the body would be deleted while an entry needs it. Too many
 * are a leak: the body would never be deleted.
 */
#pragma once

#include "store/common/codec.h"
#include "store/common/report.h"

/* The zero value is empty. */
struct ref_check {
	ARRAY_OF(struct counted_message) messages; /* sorted by id */
	ARRAY_OF(uint64_t) in_outbox; /* the message id of each entry in an outbox record */
};

void ref_check_free(struct ref_check *ref_check);

/* NULL if the message has not been added. Valid until the next message is added. */
struct counted_message *ref_check_find(const struct ref_check *ref_check, uint64_t message_id);

/* The message must not have been added before. */
void ref_check_add_message(struct ref_check *ref_check, struct counted_message message);

/* Reports a fault if the entry's message is not stored. */
void ref_check_add_entry(struct ref_check *ref_check, uint64_t entry_id, uint64_t message_id,
			 struct store_report *report);

/* Counts the entries of a RECORD_OUTBOX. Unlike entries, it may be added before the messages. */
void ref_check_add_outbox(struct ref_check *ref_check, uint64_t record_id, struct slice record,
			  struct store_report *report);

/* Counts the entries that a page keeps, if it is an archive's. */
void ref_check_add_page(struct ref_check *ref_check, const struct stored_row *page,
			struct store_report *report);

/* Reports faults and leaks. Call it once, and only if the whole store has been read. */
void ref_check_compare(struct ref_check *ref_check, struct store_report *report);
