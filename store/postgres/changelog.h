/*
 * Encodes a row of the changelog (the table `news`): one commit's changes to shared records, in
 * order. Any thread. The encoding is stored, and read by other nodes.
 */
#pragma once

#include "broker/ports/lease_port.h"

void changelog_encode(const struct batch *batch, struct buffer *out);

/* Appends the changes to `poll->changelog`. `epoch` is their author's. False on damage. */
bool changelog_decode(struct slice bytes, uint64_t epoch, struct lease_poll *poll);
