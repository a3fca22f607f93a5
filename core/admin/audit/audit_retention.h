/*
 * Forgets the oldest entries of the audit trail, to keep it within its limits. Private to admin.
 * Loop thread. In a cluster, the node with the main slot does this for all.
 *
 * The trail may have millions of entries, so it is measured in the background, a page at a time,
 * and only its oldest page is kept in memory.
 */
#pragma once

#include "broker/ports/store_port.h"

struct admin;

struct audit_retention *audit_retention_create(struct admin *admin);
void audit_retention_free(struct audit_retention *retention);

/* Starts or stops, as the node has the main slot or not. */
void audit_retention_review(struct audit_retention *retention);

/* Takes each new entry, of any node. */
void audit_retention_count(struct audit_retention *retention, const struct record *record);
