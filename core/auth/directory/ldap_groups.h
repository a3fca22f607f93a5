/*
 * Which of the configured groups an LDAP user is in, directly or through nested groups. The
 * directories' thread. The server does all matching of names and DNs, by its own rules.
 */
#pragma once

#include "auth/directory/directory.h"
#include "auth/directory/ldap_connection.h"

/* Sets the role of the user at `dn`, whom the inquiry knows by name. */
void ldap_groups_find_role(struct ldap_connection *connection, struct directory_query *query,
			   const char *dn);

/* Refuses a bad filter or base, a DN that the server lacks, and a name that several groups have. */
bool ldap_groups_test(struct ldap_connection *connection);
