/*
 * A message: neutral headers, encoded properties, and the body as it arrived.
 *
 * It is immutable, so any thread may make or read one. Only the loop counts references.
 * What can change while it waits (priority, expiry, delivery count) belongs to its entries.
 */
#pragma once

#include "message/name.h"
#include "message/property.h"

enum {
	PRIORITY_COUNT = 10,
	PRIORITY_DEFAULT = 4,
};

/* Stored: never renumber. */
enum body_type {
	BODY_BYTES,
	BODY_TEXT,
	BODY_MAP, /* see java_values.h */
	BODY_STREAM,
	BODY_OBJECT, /* a serialised Java object: only ever bytes to us */
	BODY_NONE,
	BODY_NULL_TEXT, /* JMS tells a text that was never set from an empty one */
	BODY_TYPE_COUNT,
};

extern const char *const body_type_names[];

struct headers {
	uint8_t priority;
	bool persistent;
	enum body_type body_type;
	int64_t timestamp_ms;
	int64_t expires_ms;      /* 0: never */
	int64_t deliver_at_ms;   /* 0: at once */
	struct slice message_id; /* the producer's */
	struct slice correlation_id;
	struct slice type;
	struct slice content_type;
	struct address reply_to;
	struct slice properties; /* see property.h */
	size_t native_bytes;     /* that follow the body in `content` */

	/* The id that the broker gave it before an edit or an export; see envelope_message_id(). */
	struct slice assigned_id;

	/* The user who sends it, or empty if that is unknown; see user_id.h. It is not stored. */
	struct slice sender;

	/* Of a message that an operator has edited. */
	struct slice edited_by;
	int64_t edited_ms;
	size_t original_bytes; /* that end `content` */
};

struct message {
	size_t references;
	struct headers headers; /* its slices point into `head` */
	struct slice head;      /* the headers as stored */
	struct slice body;
	struct slice native;  /* what its protocol needs to pass it on unchanged, if anything */
	struct slice content; /* as stored: those two and, after an edit, the original message */
	bool has_body;        /* false if only the head was read back */
	char data[];
};

/*
 * Makes a message that a producer sent at `now_ms`, or refuses it. The properties that ask for
 * later delivery are read here, and JMSXUserID is corrected, so that every protocol has both.
 */
struct message *message_create(const struct headers *headers, struct slice body, int64_t now_ms,
			       struct status *status);

/* The same, with a native form, which the broker keeps unread. It must name no other sender. */
struct message *message_create_native(const struct headers *headers, struct slice body,
				      struct slice native, int64_t now_ms, struct status *status);

/*
 * Makes a message that is edited or imported, so its times and JMSXUserID stand as they are given.
 * If it has an `original`, it keeps that one, or what that was itself edited from.
 */
struct message *message_recreate(const struct headers *headers, struct slice body,
				 struct slice native, const struct message *original,
				 struct status *status);

/* Refuses a map or stream that is malformed. Making a message checks this too. */
bool message_check_body(enum body_type type, struct slice body, struct status *status);

/* The message as its producer sent it, for the caller to release. NULL unless it was edited. */
struct message *message_original(const struct message *message);

/* Makes a message from its stored form. `body` may be NULL. NULL if the head is damaged. */
struct message *message_restore(struct slice head, const struct slice *body);

struct message *message_retain(struct message *message);
void message_release(struct message *message);

/* A hash of its JMSXGroupID, or 0. */
uint32_t message_group(const struct message *message);

/* Its share of memory, for bounding caches and buffers. */
size_t message_footprint_bytes(const struct message *message);

/*
 * Adds a map or stream body as JSON, for those who do not speak JMS. It stops soon after `out` has
 * passed `enough_bytes`. False, and adds nothing, for any other body.
 */
bool message_add_json(struct buffer *out, const struct message *message, size_t enough_bytes);
