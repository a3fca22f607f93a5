/*
 * The LDAP driver: finds the user's entry, binds as that entry, and then finds its groups.
 * Directory worker thread. Each query opens a connection of its own.
 */
#include "auth/directory/directory.h"
#include "auth/directory/ldap_account.h"
#include "auth/directory/ldap_groups.h"
#include "auth/tls/pem.h"
#include "os/clock.h"

static bool is_server_failure(int result)
{
	return LDAP_API_ERROR(result) || result == LDAP_BUSY || result == LDAP_UNAVAILABLE;
}

/* Returns the LDAP result code. The caller frees `*found` whatever the result. */
static int search_user(struct ldap_connection *connection, const char *name, LDAPMessage **found)
{
	const struct settings *settings = connection->settings;
	const char *const attributes[] = {settings->ldap_user_attribute, ACCOUNT_ATTRIBUTES, NULL};
	struct buffer filter = {0};

	buffer_printf(&filter, "(&%s(%s=", settings->ldap_user_filter,
		      settings->ldap_user_attribute);
	ldap_filter_add_value(&filter, name);
	buffer_add_string(&filter, "))");

	int result = ldap_connection_search(connection,
					    (struct ldap_search){.base = settings->ldap_base,
								 .is_subtree = true,
								 .filter = buffer_string(&filter),
								 .attributes = attributes},
					    found);

	buffer_free(&filter);
	ldap_connection_check(connection, result, "search",
			      result == LDAP_NO_SUCH_OBJECT
				      ? "check ldap.base, and that ldap.bind_dn may read it"
				      : "check ldap.user_filter and ldap.user_attribute");
	return result;
}

/* NULL unless the search found exactly one entry. */
static LDAPMessage *only_entry(const struct ldap_connection *connection, LDAPMessage *found)
{
	return !connection->failure->code && ldap_count_entries(connection->server, found) == 1
		       ? ldap_first_entry(connection->server, found)
		       : NULL;
}

/*
 * The entry's spelling of `name`, for the caller to free, or NULL unless the two differ only in
 * letter case. A server also ignores spaces and accents, and each such variant would escape the
 * throttle.
 */
static char *canonical_name(const struct ldap_connection *connection, LDAPMessage *entry,
			    const char *name)
{
	struct berval **names = ldap_get_values_len(connection->server, entry,
						    connection->settings->ldap_user_attribute);
	char *spelling = NULL;

	for (size_t i = 0; names && names[i] && !spelling; i++)
		if (slice_is_any_case(slice_of_value(names[i]), name))
			spelling = slice_to_string(slice_of_value(names[i]));
	ldap_value_free_len(names);
	return spelling;
}

/* An expired lockout stays in the entry until a bind succeeds, so the entry is read again then. */
static bool reread_account(struct ldap_connection *connection, struct directory_query *query)
{
	LDAPMessage *found;

	search_user(connection, query->name, &found);

	LDAPMessage *entry = only_entry(connection, found);
	bool exists = entry;

	if (exists)
		query->disabled =
			ldap_account_why_disabled(connection->server, entry, clock_wall_ms());
	ldap_msgfree(found);
	return exists;
}

/*
 * Checks the password by a bind. An empty one is refused, since that bind would succeed as
 * anonymous.
 */
static bool log_in(struct ldap_connection *connection, struct directory_query *query,
		   const char *dn)
{
	bool must_change = false;
	int result = *query->password ? ldap_connection_bind_user(connection, dn, query->password,
								  &must_change)
				      : LDAP_INVALID_CREDENTIALS;

	if (is_server_failure(result))
		ldap_connection_check(connection, result, "check a password",
				      "look at the server's log");
	if (result != LDAP_SUCCESS || !ldap_connection_bind_search_account(connection) ||
	    (query->disabled && !reread_account(connection, query)))
		return false;
	if (must_change)
		query->disabled = MUST_CHANGE_PASSWORD;
	return true;
}

static void read_account(struct ldap_connection *connection, struct directory_query *query,
			 LDAPMessage *entry)
{
	char *name = canonical_name(connection, entry, query->name);
	char *dn = ldap_get_dn(connection->server, entry);

	query->disabled = ldap_account_why_disabled(connection->server, entry, clock_wall_ms());
	query->password_version.changed_ms =
		ldap_account_password_changed_ms(connection->server, entry);
	if (name && dn && (query->kind == DIRECTORY_QUERY_LOOK_UP || log_in(connection, query, dn)))
		query->known_as = name;
	else
		free(name);
	if (query->known_as && !query->disabled && !query->skips_groups)
		ldap_groups_find_membership(connection, query, dn);
	ldap_memfree(dn);
}

/* Only the steps that are the same for every user can indicate an outage. */
static void answer(struct directory_query *query)
{
	struct ldap_connection connection;
	LDAPMessage *found = NULL;

	query->is_outage = !ldap_connection_open(&connection, &query->settings, &query->failure) ||
			   is_server_failure(search_user(&connection, query->name, &found));

	LDAPMessage *entry = only_entry(&connection, found);

	if (entry)
		read_account(&connection, query, entry);
	ldap_msgfree(found);
	ldap_connection_close(&connection);
}

static bool test(const struct settings *settings, struct status *status)
{
	struct ldap_connection connection = {0};
	struct pem authorities = {0};
	LDAPMessage *found = NULL;
	bool works = (!*settings->ldap_ca ||
		      pem_read_certificates(&authorities, settings->ldap_ca, status)) &&
		     ldap_connection_open(&connection, settings, status) &&
		     search_user(&connection, TEST_USER, &found) == LDAP_SUCCESS &&
		     ldap_groups_test(&connection);

	ldap_msgfree(found);
	ldap_connection_close(&connection);
	pem_free(&authorities);
	return works;
}

const struct directory_driver ldap_directory = {.test = test, .answer = answer};
