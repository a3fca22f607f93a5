/*
 * A message: protocol-neutral headers, encoded properties, and the body as it arrived.
 *
 * A message is immutable, so any thread may create or read one. Only the loop counts references.
 * What can change while it waits (priority, expiry, delivery count) belongs to its entries.
 */
#pragma once

#include "message/name.h"
#include "message/property.h"
#include "message/shared_input.h"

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
	BODY_OBJECT, /* a serialised Java object, which the broker never parses */
	BODY_NONE,
	BODY_NULL_TEXT, /* JMS distinguishes a null text from an empty one */
	BODY_TYPE_COUNT,
};

extern const char *const body_type_names[];

struct headers {
	uint8_t priority;
	bool persistent;

	/* See schedule.h. The broker sets both, and a producer cannot. */
	bool is_restamped; /* the scheduler has changed the id, times or properties in `native` */
	bool is_schedule;  /* it is bound for SCHEDULES_QUEUE, whatever its address */

	enum body_type body_type;
	int64_t timestamp_ms;
	int64_t expires_ms;      /* 0: never */
	int64_t deliver_at_ms;   /* 0: at once */
	struct slice message_id; /* as the producer set it, or empty */
	struct slice correlation_id;
	struct slice type;
	struct slice content_type;
	struct address reply_to;
	struct slice properties; /* see property.h */
	size_t native_bytes;     /* the length of the message's `native` */

	/* The original destination that the producer gave, as when it sends a copy on. */
	struct address sent_to;

	/* The id that the broker assigned before an edit or export; see envelope_message_id(). */
	struct slice assigned_id;

	struct slice advisory; /* empty unless the broker made it as one; see advisory.h */

	/* The sending user, or empty if unknown; see user_id.h. Stored only if it is scheduled. */
	struct slice sender;

	/* The input that a new message's body lies in, or NULL. Not stored. */
	struct shared_input *input;

	/* Set only if an operator has edited the message. */
	struct slice edited_by;
	int64_t edited_ms;
	size_t original_bytes; /* the length of the original message at the end of `content` */
};

struct message {
	size_t references;
	struct headers headers; /* its slices point into `head` */
	struct slice head;      /* the headers as stored */
	struct slice body;
	struct slice native;  /* protocol-specific bytes for passing it on unchanged, if any */
	struct slice content; /* as stored: body, native and, after an edit, the original */
	struct shared_input *input; /* holds `content`; if NULL, that follows the head in `data` */
	bool has_body;              /* false if only the head was read back */
	bool is_counted;            /* in message_total_bytes() */
	char data[];
};

/*
 * Creates a message that a producer sent at `now_ms`. NULL if it is refused. The properties that
 * schedule delivery are read here, and JMSXUserID and the group are corrected, so that all
 * protocols agree.
 */
struct message *message_create(const struct headers *headers, struct slice body, int64_t now_ms,
			       struct status *status);

/*
 * As message_create(), with native bytes. The broker does not parse them, so the caller must make
 * sure that they name no other sender.
 */
struct message *message_create_native(const struct headers *headers, struct slice body,
				      struct slice native, int64_t now_ms, struct status *status);

/*
 * Creates an edited or imported message, whose times and JMSXUserID are taken as given. `original`
 * is the message that was edited, or NULL. After several edits, only the first original is kept.
 */
struct message *message_recreate(const struct headers *headers, struct slice body,
				 struct slice native, const struct message *original,
				 struct status *status);

/* A message with the content of `model` and other headers, which are taken as given. */
struct message *message_derive(const struct message *model, const struct headers *headers,
			       struct status *status);

/* Refuses a malformed map or stream body. Creating a message checks this too. */
bool message_check_body(enum body_type type, struct slice body, struct status *status);

/* The message as its producer sent it, for the caller to release. NULL unless it was edited. */
struct message *message_original(const struct message *message);

/* Creates a message from its stored head and content; `body` may be NULL. NULL if malformed. */
struct message *message_restore(struct slice head, const struct slice *body);

/* As message_restore(), but the caller has yet to write the content, at `*content`. */
struct message *message_restore_unread(struct slice head, size_t content_bytes, char **content);

struct message *message_retain(struct message *message);
void message_release(struct message *message);

/* A hash of the message's JMSXGroupID, or 0 if it has none. */
uint32_t message_group(const struct message *message);

/* The memory that the message takes, for bounding caches and buffers. */
size_t message_footprint_bytes(const struct message *message);

/* The memory of all messages that have been retained, each counted once, whoever holds it. */
size_t message_total_bytes(void);

/*
 * Adds a map or stream body as JSON, for clients without JMS. Stops soon after `out` exceeds
 * `enough_bytes`. False, with nothing added, for any other body.
 */
bool message_add_json(struct buffer *out, const struct message *message, size_t enough_bytes);
