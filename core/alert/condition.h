/*
 * A condition: the state of one subject at one moment, which an alert's rule may choose. Any
 * thread. It comes from the diagnosis of a queue or from one of the broker's warnings.
 */
#pragma once

#include "broker/repair/diagnosis.h"

/* Stored: never renumber. */
enum subject_kind {
	SUBJECT_QUEUE,
	SUBJECT_TOPIC,
	SUBJECT_SUBSCRIPTION,
	SUBJECT_BROKER, /* also of each warning whose code names no other kind */
	SUBJECT_STORE,
	SUBJECT_NODE,
	SUBJECT_BRIDGE,
	SUBJECT_CERTIFICATE,
	SUBJECT_TOKEN,
	SUBJECT_BACKUP,
	SUBJECT_LOGIN,
	SUBJECT_ALERT,
	SUBJECT_KIND_COUNT,
};

extern const char *const subject_kind_names[];

struct alert_subject {
	enum subject_kind kind;
	struct slice name;
	struct slice subscription;
};

/* Borrows everything. */
struct condition {
	struct alert_subject subject;
	unsigned slot; /* whose owner reports it */
	struct slice cause;
	bool needs_attention;
	struct slice detail; /* of a warning */

	/* Of a destination or a subscription. */
	const struct finding *finding;
	uint64_t depth;
	int64_t age_ms; /* of the oldest message, or -1 */
};

static inline bool subject_is_destination(enum subject_kind kind)
{
	return kind <= SUBJECT_SUBSCRIPTION;
}

enum subject_kind subject_kind_of_warning(struct slice code);

/* Appends words such as `Queue "orders"`. */
void subject_add_label(struct buffer *out, const struct alert_subject *subject);

/* Appends the fragment, such as "#/queues/orders", of the console's page that has the remedy. */
void subject_add_page(struct buffer *out, const struct alert_subject *subject);
