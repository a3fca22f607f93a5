/*
 * A connection to the first LDAP server that answers, bound as the searching account. The
 * directories' thread. Each call blocks for up to `ldap.timeout_ms`.
 */
#pragma once

#include <ldap.h>

#include "config/settings.h"

struct ldap_connection {
	const struct settings *settings;
	struct status *failure;
	LDAP *server;
	char *url;
	struct timeval patience;
};

/* Borrows both. The caller closes it whatever the result. */
bool ldap_connection_open(struct ldap_connection *connection, const struct settings *settings,
			  struct status *failure);
void ldap_connection_close(struct ldap_connection *connection);

/* False unless `result` is LDAP_SUCCESS. The failure then says which step failed, and the remedy.
 */
bool ldap_connection_check(struct ldap_connection *connection, int result, const char *step,
			   const char *remedy);

/* Returns LDAP's result. Afterwards, bind as the searching account again before any search. */
int ldap_connection_bind_user(struct ldap_connection *connection, const char *dn,
			      const char *password, bool *must_change);
bool ldap_connection_bind_searcher(struct ldap_connection *connection);

struct ldap_search {
	const char *base;
	bool is_subtree; /* else it looks at the base entry alone */
	const char *filter;
	const char *const *attributes; /* NULL for none */
	int most_entries;              /* 0 for the server's limit */
};

/* Returns LDAP's result. The caller frees `*found` whatever that is. */
int ldap_connection_search(struct ldap_connection *connection, struct ldap_search search,
			   LDAPMessage **found);

/* Adds it escaped as RFC 4515 has it, so that a name is never more than a name. */
void filter_add_value(struct buffer *filter, const char *value);

static inline struct slice slice_of_value(const struct berval *value)
{
	return (struct slice){value->bv_val, value->bv_len};
}
