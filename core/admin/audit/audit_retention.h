/*
 * Deletes the oldest audit entries, to keep the trail within its limits of age and size. Private to
 * the audit trail. Loop thread. In a cluster, only the owner of the main slot does this.
 *
 * The trail may have millions of entries, so it is measured in the background, a page at a time,
 * and only its oldest page is kept in memory.
 */
#pragma once

#include "broker/ports/store_port.h"

struct admin;

struct audit_retention *audit_retention_create(struct admin *admin);
void audit_retention_free(struct audit_retention *retention);

/* Starts or stops retention, according to whether this node owns the main slot. */
void audit_retention_review(struct audit_retention *retention);

/* Call for each new entry, from any node. */
void audit_retention_count(struct audit_retention *retention, const struct record *record);
