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
 * For a send by `sender`: adds the properties with that name in place of any other. Without a
 * sender, as for a message from another broker, it does what user_id_mark_as_claim() does.
 * False, and adds nothing, if the properties can stay as they are.
 */
bool user_id_correct(struct buffer *out, struct slice properties, struct slice sender);

/* The same, but a name other than `user` moves to PenstockClaimedUserID. */
bool user_id_mark_as_claim(struct buffer *out, struct slice properties, struct slice user);
