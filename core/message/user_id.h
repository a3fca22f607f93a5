/*
 * The property JMSXUserID, which names a message's sender. Any thread.
 *
 * Consumers may trust it, so it holds only a name that this broker has verified. A message has it
 * only if its producer set it.
 */
#pragma once

#include "message/property.h"

#define USER_ID_PROPERTY "JMSXUserID"
#define CLAIMED_USER_ID_PROPERTY "PenstockClaimedUserID"

/* The user that the properties name, or the zero slice. */
struct slice user_id_of(struct slice properties);

/* Whether a consumer could find in the properties a JMSXUserID other than `user`. */
bool user_id_names_another(struct slice properties, struct slice user);

/*
 * Adds the properties to `out`, with `sender` in place of any other JMSXUserID. If `sender` is
 * empty, as for a message from another broker, acts as user_id_mark_as_claim(). False, with nothing
 * added, if the properties need no change.
 */
bool user_id_correct(struct buffer *out, struct slice properties, struct slice sender);

/*
 * Adds the properties to `out`, with a JMSXUserID other than `user` renamed to
 * PenstockClaimedUserID. False, with nothing added, if the properties need no change.
 */
bool user_id_mark_as_claim(struct buffer *out, struct slice properties, struct slice user);
