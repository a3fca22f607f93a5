/*
 * Compares the references (claims) that a store counts on each message with the entries that need
 * the message. One thread at a time. Give it every message first, and then the entries.
 *
 * With too few references, a body would be deleted while an entry needs it, which is a fault. With
 * too many, the body would stay for ever, which only wastes room.
 */
#pragma once

#include "store/common/report.h"

/* The zero value is empty. */
struct ref_check {
	ARRAY_OF(struct counted_message) messages; /* by id */
	ARRAY_OF(uint64_t) in_outbox; /* the message of each entry that is between two nodes */
};

void ref_check_free(struct ref_check *ref_check);

/* NULL if it is not stored. Valid until the next message is added. */
struct counted_message *ref_check_find(const struct ref_check *ref_check, uint64_t message_id);

/* It must not be there yet. */
void ref_check_add_message(struct ref_check *ref_check, struct counted_message message);

/* Reports a fault if the entry's message is not stored. */
void ref_check_add_entry(struct ref_check *ref_check, uint64_t entry_id, uint64_t message_id,
			 struct store_report *report);

/* Counts the entries in a RECORD_OUTBOX, which may come before the messages. */
void ref_check_add_outbox(struct ref_check *ref_check, uint64_t record_id, struct slice record,
			  struct store_report *report);

/* Reports each difference. Call it once, and only if the whole store has been read. */
void ref_check_compare(struct ref_check *ref_check, struct store_report *report);
