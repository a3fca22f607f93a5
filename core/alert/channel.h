/*
 * An alert's channel: hands one notification to a webhook or a mail server. Loop thread. No
 * sentence from here has more of the URL than its scheme, host and port, since the rest is a
 * secret.
 */
#pragma once

#include "alert/notification.h"
#include "os/outbound.h"

/* Refuses a bad URL or address, an attribute that the channel has no use for, and a leak. */
bool channel_check(const struct alert_attributes *attributes, struct status *status);

/* Never ALERT_FORMAT_AUTO. */
enum alert_format channel_format(const struct alert_attributes *attributes,
				 const struct outbound_target *target);
enum starttls channel_starttls(const struct alert_attributes *attributes,
			       const struct outbound_target *target);

/* Appends the part of `url` that may be shown, such as "https://example.com:8443". */
void channel_add_receiver(struct buffer *out, const struct alert_attributes *attributes);

/* The attributes must have a `url`. */
void channel_send(struct outbound *outbound, const struct alert_attributes *attributes,
		  const struct notification_origin *origin, const json_t *notification,
		  struct outbound_call *call);

/* Whether the receiver took the notification, be it for only some of a mail's recipients. */
bool channel_was_taken(const struct outbound_answer *answer);

/* False, with the cause and the remedy, unless it was taken for every recipient. */
bool channel_check_answer(const struct outbound_answer *answer, struct status *status);
