/*
 * A connection to the first server in `ldap.url` that answers, bound as the search account
 * (`ldap.bind_dn`). Directory worker thread. Each request blocks for up to `ldap.timeout_ms`.
 */
#pragma once

#include <ldap.h>

#include "config/settings.h"

struct ldap_connection {
	const struct settings *settings;
	struct status *failure;
	LDAP *server;
	char *url;
	struct timeval timeout;
};

/* Borrows `settings` and `failure`. The caller closes the connection even if this fails. */
bool ldap_connection_open(struct ldap_connection *connection, const struct settings *settings,
			  struct status *failure);
void ldap_connection_close(struct ldap_connection *connection);

/*
 * Whether `result` is LDAP_SUCCESS. If not, sets the connection's failure from `step` and `remedy`.
 */
bool ldap_connection_check(struct ldap_connection *connection, int result, const char *step,
			   const char *remedy);

/* Returns the LDAP result code. Bind as the search account again before the next search. */
int ldap_connection_bind_user(struct ldap_connection *connection, const char *dn,
			      const char *password, bool *must_change);
bool ldap_connection_bind_search_account(struct ldap_connection *connection);

struct ldap_search {
	const char *base;
	bool is_subtree; /* otherwise only the base entry is examined */
	const char *filter;
	const char *const *attributes; /* NULL for none */
	int max_entries;               /* 0 for the server's limit */
};

/* Returns the LDAP result code. The caller frees `*found` whatever the result. */
int ldap_connection_search(struct ldap_connection *connection, struct ldap_search search,
			   LDAPMessage **found);

/* Appends `value` escaped as in RFC 4515, so that a name cannot inject filter syntax. */
void ldap_filter_add_value(struct buffer *filter, const char *value);

static inline struct slice slice_of_value(const struct berval *value)
{
	return (struct slice){value->bv_val, value->bv_len};
}
