/*
 * A row of the table `news`: one commit's changes to shared records, in order. Any thread.
 */
#pragma once

#include "broker/ports/lease_port.h"

void changelog_encode(const struct batch *batch, struct buffer *out);

/* Adds them to the look's results. False on damage. */
bool changelog_decode(struct slice bytes, uint64_t epoch, struct lease_poll *poll);
