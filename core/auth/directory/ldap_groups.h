/*
 * Finds which of the configured groups an LDAP user is in, directly or through nested groups.
 * Directory worker thread. The server does all matching of names and DNs, by its own rules.
 */
#pragma once

#include "auth/directory/directory.h"
#include "auth/directory/ldap_connection.h"

/* Sets the query's membership for the user at `dn`. The query's `known_as` must be set. */
void ldap_groups_find_membership(struct ldap_connection *connection, struct directory_query *query,
				 const char *dn);

/*
 * Tests the group settings. Fails on a bad filter or base, a DN that the server lacks, or a name
 * that several groups share.
 */
bool ldap_groups_test(struct ldap_connection *connection);
