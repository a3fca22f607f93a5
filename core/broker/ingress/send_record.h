/*
 * The stored form of a send that is not applied yet: a RECORD_UNAPPLIED_SEND. Loop thread.
 */
#pragma once

#include "base/fields.h"
#include "broker/ingress/enqueue.h"

/* Stored: never renumber. The tags that are marked say whose send it is, and are that owner's. */
enum send_tag {
	SEND_FORMAT = 1, /* this and the next two are a branch's xid */
	SEND_GLOBAL,
	SEND_BRANCH,
	SEND_DESTINATION_IDS, /* varints */
	SEND_HEAD,
	SEND_BODY,
	SEND_CLIENT_HASH,
	SEND_PRODUCER,
	SEND_NUMBER,
	SEND_PARTICIPANT_ID, /* this and the next are a participant's */
	SEND_PARTICIPANT_SLOT,
	SEND_COMMIT_SLOT_BIT, /* a pending commit's */
	SEND_ACTOR,
	SEND_GIVEN_ID,
	SEND_TAG_COUNT,
};

/* Stores the send with its owner's tags, which are encoded already, and sets its `record_id`. */
void send_record_save(struct enqueue *enqueue, struct journal *journal, struct slice owner_tags);

/*
 * Decodes a record's fields, leaves out the destinations that have gone, and routes the send. False
 * if the record is damaged; there is then nothing to free.
 */
bool send_record_restore(struct enqueue *enqueue, struct broker *broker, uint64_t record_id,
			 const struct field *field);
