/*
 * A notification: one message to a receiver, about any number of incidents. Loop thread.
 *
 * It is held as the JSON that a webhook gets, from which the other formats are made. Its size is
 * bounded: it describes the first incidents, and counts all.
 */
#pragma once

#include <jansson.h>

#include "alert/incident.h"

enum {
	NOTIFICATION_INCIDENTS = 100
};

/* Who sends a notification. Borrows everything. */
struct notification_origin {
	struct slice alert_name;
	struct slice node_name;
	struct slice host_name;
	struct slice console_url; /* without a slash at its end; empty if there is no console */
	int64_t now_ms;
};

/*
 * Each returns a new reference. `incidents` are linked by `in_outbox`; either none of them is
 * announced, and the notification is of their firing, or all are, and it is of their resolution.
 */
NEVER_NULL json_t *notification_create(const struct notification_origin *origin,
				       const struct list *incidents);
NEVER_NULL json_t *notification_create_test(const struct notification_origin *origin);

/* One item of a notification's `incidents`. */
NEVER_NULL json_t *notification_describe(const struct incident *incident, struct slice console_url);

/* A string of a notification or of one of its items. Empty if it is null. */
struct slice notification_text(const json_t *object, const char *name);

/* Appends an item as one line for people: its subject and its text. */
void notification_add_line(struct buffer *out, const json_t *notification, const json_t *item);

/* Appends the sentence that ends a message for people, in which the first `shown` items appear. */
void notification_add_footer(struct buffer *out, const json_t *notification, size_t shown);
