/*
 * Nested groups are found upwards from the user, which is quick however large the groups are. If
 * the user is in more groups than the server will list, they are found downwards from each
 * configured group instead, with searches that each return one entry at most.
 */
#include "auth/directory/ldap_groups.h"

#include <string.h>

#include "base/array.h"
#include "base/name_map.h"

enum {
	DNS_PER_FILTER = 50,
	MAX_GROUPS_ABOVE = 1000,    /* for one user; beyond it, the search goes downwards */
	MAX_ENTRIES_BELOW = 100000, /* under one configured group */
};

#define HAS_MEMBERS "(member=*)(uniqueMember=*)(memberUid=*)"
#define HAS_GROUP_CLASS                                                                          \
	"(objectClass=groupOfNames)(objectClass=groupOfUniqueNames)(objectClass=groupOfMembers)" \
	"(objectClass=groupOfURLs)(objectClass=posixGroup)(objectClass=group)"                   \
	"(objectClass=organizationalRole)"

struct listed_dn {
	struct named named;
	char text[];
};

/* DNs in insertion order. Duplicates are dropped, which ends a cycle of nested groups. */
struct dn_set {
	struct name_map by_text;
	ARRAY_OF(struct listed_dn *) all;
};

enum nesting {
	NESTING_UNKNOWN,
	NESTING_LISTED,   /* `above` has all of the user's groups */
	NESTING_TOO_MANY, /* the user has more groups than can be listed */
};

struct group_search {
	struct ldap_connection *connection;
	struct status *warning;
	const char *user;
	const char *user_dn;
	struct dn_set above; /* the user's own DN, followed by those of its groups */
	enum nesting nesting;
};

static void dn_set_add(struct dn_set *set, struct slice dn)
{
	if (name_map_get(&set->by_text, dn))
		return;

	struct listed_dn *listed = memory_zeroed(1, sizeof(*listed) + dn.length + 1);

	slice_copy(listed->text, dn);
	listed->named.name = (struct slice){listed->text, dn.length};
	name_map_put(&set->by_text, &listed->named);
	array_push(&set->all, listed);
}

static void dn_set_free(struct dn_set *set)
{
	array_each(listed, &set->all) {
		name_map_remove(&set->by_text, &(*listed)->named);
		free(*listed);
	}
	array_free(&set->all);
}

static bool has_failed(const struct group_search *search)
{
	return search->connection->failure->code;
}

static bool check_search(const struct group_search *search, int result)
{
	return ldap_connection_check(
		search->connection, result, "search for groups",
		result == LDAP_NO_SUCH_OBJECT
			? "check ldap.base and ldap.group_base, and that ldap.bind_dn may read them"
			: "check ldap.group_filter, and the server's log");
}

/* Appends `ldap.group_filter`, filled in for the member at `dn`. */
static void add_member_filter(struct buffer *filter, const struct group_search *search,
			      const char *dn)
{
	struct slice rest = slice_of(search->connection->settings->ldap_group_filter);
	bool is_bare = !slice_fits(rest, SLICE("(*"));

	buffer_add_string(filter, is_bare ? "(" : "");
	while (rest.length) {
		if (slice_take_prefix(&rest, "{dn}")) {
			ldap_filter_add_value(filter, dn);
		} else if (slice_take_prefix(&rest, "{user}")) {
			ldap_filter_add_value(filter, search->user);
		} else {
			buffer_add(filter, slice_prefix(rest, 1));
			rest = slice_skip(rest, 1);
		}
	}
	buffer_add_string(filter, is_bare ? ")" : "");
}

/*
 * Builds a filter for the groups that contain any of the next DNS_PER_FILTER DNs in `above`, and
 * advances `*next` past those DNs.
 */
static const char *next_filter(struct buffer *filter, const struct group_search *search,
			       size_t *next)
{
	size_t end = MIN(*next + DNS_PER_FILTER, search->above.all.count);

	filter->length = 0;
	buffer_add_string(filter, "(|");
	for (; *next < end; ++*next)
		add_member_filter(filter, search, search->above.all.items[*next]->text);
	buffer_add_byte(filter, ')');
	return buffer_string(filter);
}

/* The entry at `dn` if it exists and matches `filter`, else NULL. A referral counts as absent. */
static LDAPMessage *read_entry(const struct group_search *search, const char *dn,
			       const char *filter, const char *const *attributes)
{
	LDAPMessage *found;
	int result = ldap_connection_search(
		search->connection,
		(struct ldap_search){.base = dn, .filter = filter, .attributes = attributes},
		&found);
	bool is_absent = result == LDAP_NO_SUCH_OBJECT || result == LDAP_REFERRAL ||
			 result == LDAP_INVALID_DN_SYNTAX;

	if (!is_absent && check_search(search, result) &&
	    ldap_count_entries(search->connection->server, found) == 1)
		return found;
	ldap_msgfree(found);
	return NULL;
}

static bool matches(const struct group_search *search, const char *dn, const char *filter)
{
	LDAPMessage *found = read_entry(search, dn, filter, NULL);
	bool matched = found;

	ldap_msgfree(found);
	return matched;
}

static bool has_member(const struct group_search *search, const char *group, const char *dn)
{
	struct buffer filter = {0};

	add_member_filter(&filter, search, dn);

	bool has = matches(search, group, buffer_string(&filter));

	buffer_free(&filter);
	return has;
}

/* Adds to `set` the DNs under `base` that match `filter`. Returns the LDAP result code. */
static int collect(const struct group_search *search, const char *base, const char *filter,
		   int max_entries, struct dn_set *set)
{
	LDAP *server = search->connection->server;
	LDAPMessage *found;
	int result = ldap_connection_search(search->connection,
					    (struct ldap_search){.base = base,
								 .is_subtree = true,
								 .filter = filter,
								 .max_entries = max_entries},
					    &found);

	for (LDAPMessage *entry = found ? ldap_first_entry(server, found) : NULL; entry;
	     entry = ldap_next_entry(server, entry)) {
		char *dn = ldap_get_dn(server, entry);

		if (dn)
			dn_set_add(set, slice_of(dn));
		ldap_memfree(dn);
	}
	ldap_msgfree(found);
	return result;
}

static enum nesting list_groups_above(struct group_search *search)
{
	const struct settings *settings = search->connection->settings;
	struct dn_set *above = &search->above;
	struct buffer text = {0};
	int result = LDAP_SUCCESS;

	for (size_t next = 0; result == LDAP_SUCCESS && next < above->all.count;) {
		const char *filter = next_filter(&text, search, &next);

		result = collect(search, settings->ldap_base, filter, MAX_GROUPS_ABOVE, above);
		if (result == LDAP_SUCCESS && *settings->ldap_group_base)
			result = collect(search, settings->ldap_group_base, filter,
					 MAX_GROUPS_ABOVE, above);
		if (result == LDAP_SUCCESS && above->all.count > MAX_GROUPS_ABOVE)
			result = LDAP_SIZELIMIT_EXCEEDED;
	}
	buffer_free(&text);
	if (result == LDAP_SIZELIMIT_EXCEEDED || result == LDAP_ADMINLIMIT_EXCEEDED ||
	    result == LDAP_TIMELIMIT_EXCEEDED)
		return NESTING_TOO_MANY;
	return check_search(search, result) ? NESTING_LISTED : NESTING_UNKNOWN;
}

static bool has_group_above(const struct group_search *search, const char *group)
{
	struct buffer filter = {0};
	bool has = false;

	for (size_t next = 1; !has && !has_failed(search) && next < search->above.all.count;)
		has = matches(search, group, next_filter(&filter, search, &next));
	buffer_free(&filter);
	return has;
}

/* A DN that starts with the login attribute (other than cn) is a user's, which saves a search. */
static bool is_nested_group(const struct group_search *search, const char *group, const char *dn)
{
	const char *user_attribute = search->connection->settings->ldap_user_attribute;
	struct slice attribute;
	struct slice rest;

	slice_cut(slice_of(dn), '=', &attribute, &rest);
	return (slice_is_any_case(attribute, "cn") ||
		!slice_is_any_case(attribute, user_attribute)) &&
	       matches(search, dn, "(|" HAS_MEMBERS ")") && has_member(search, group, dn);
}

/* Adds to `below` the groups that are direct members of `group`. Returns its count of members. */
static size_t add_nested_groups(const struct group_search *search, const char *group,
				struct dn_set *below)
{
	static const char *const attributes[] = {"member", "uniqueMember", NULL};
	LDAP *server = search->connection->server;
	LDAPMessage *found = read_entry(search, group, "(objectClass=*)", attributes);
	size_t count = 0;

	for (const char *const *attribute = attributes; found && *attribute; attribute++) {
		struct berval **members =
			ldap_get_values_len(server, ldap_first_entry(server, found), *attribute);

		for (size_t i = 0; members && members[i] && !has_failed(search); i++, count++) {
			char *dn = slice_to_string(slice_of_value(members[i]));

			if (is_nested_group(search, group, dn))
				dn_set_add(below, slice_of(dn));
			free(dn);
		}
		ldap_value_free_len(members);
	}
	ldap_msgfree(found);
	return count;
}

static bool has_user_below(const struct group_search *search, const char *group)
{
	struct dn_set below = {0};
	size_t entries = 0;
	bool has = false;

	dn_set_add(&below, slice_of(group));
	for (size_t i = 0; !has && !has_failed(search) && i < below.all.count; i++) {
		const char *dn = below.all.items[i]->text;

		has = i && has_member(search, dn, search->user_dn);
		if (!has)
			entries += add_nested_groups(search, dn, &below);
		if (entries > MAX_ENTRIES_BELOW)
			ldap_connection_check(search->connection, LDAP_SIZELIMIT_EXCEEDED,
					      "list the user's groups",
					      "raise its size limit for ldap.bind_dn");
	}
	dn_set_free(&below);
	return has;
}

static bool has_user(struct group_search *search, const char *group)
{
	if (has_member(search, group, search->user_dn))
		return true;
	if (search->nesting == NESTING_UNKNOWN && !has_failed(search))
		search->nesting = list_groups_above(search);
	return has_group_above(search, group) ||
	       (search->nesting == NESTING_TOO_MANY && has_user_below(search, group));
}

/*
 * The DN of the only group called `name`, for the caller to free, or NULL. If several have the
 * name, none counts: someone who wants the role could have created any of them.
 */
static char *find_named(const struct group_search *search, const char *name)
{
	const struct settings *settings = search->connection->settings;
	const char *base =
		*settings->ldap_group_base ? settings->ldap_group_base : settings->ldap_base;
	struct buffer filter = {0};
	struct dn_set found = {0};
	char *dn = NULL;

	buffer_add_string(&filter, "(&(cn=");
	ldap_filter_add_value(&filter, name);
	buffer_add_string(&filter, ")(|" HAS_GROUP_CLASS HAS_MEMBERS);
	add_member_filter(&filter, search, search->user_dn);
	buffer_add_string(&filter, "))");

	int result = collect(search, base, buffer_string(&filter), 2, &found);

	if (found.all.count > 1 || (found.all.count && result == LDAP_SIZELIMIT_EXCEEDED))
		status_set(search->warning, STATUS_INVALID,
			   "Several groups in LDAP have the name \"%s\" (%s; %s), so it gives no "
			   "role; give the group's DN, or set ldap.group_base.",
			   name, found.all.items[0]->text,
			   found.all.count > 1 ? found.all.items[1]->text : "and others");
	else if (check_search(search, result) && found.all.count)
		dn = slice_to_string(found.all.items[0]->named.name);
	dn_set_free(&found);
	buffer_free(&filter);
	return dn;
}

static bool is_member(void *context, const char *group)
{
	struct group_search *search = context;

	if (group_is_dn(slice_of(group)))
		return has_user(search, group);

	char *dn = find_named(search, group);
	bool has = dn && has_user(search, dn);

	free(dn);
	return has;
}

void ldap_groups_find_membership(struct ldap_connection *connection, struct directory_query *query,
				 const char *dn)
{
	struct group_search search = {.connection = connection,
				      .warning = &query->warning,
				      .user = query->known_as,
				      .user_dn = dn};

	dn_set_add(&search.above, slice_of(dn));
	directory_query_find_groups(query, is_member, &search);
	dn_set_free(&search.above);
}

static void test_group(const struct group_search *search, struct slice item)
{
	char *group = slice_to_string(item);

	if (!group_is_dn(item))
		free(find_named(search, group));
	else if (!matches(search, group, "(objectClass=*)") && !has_failed(search))
		status_set(search->connection->failure, STATUS_INVALID,
			   "LDAP has no group \"%s\"; check that DN, that ldap.bind_dn may read "
			   "it, and that a semicolon parts it from the next group.",
			   group);
	free(group);
}

bool ldap_groups_test(struct ldap_connection *connection)
{
	const struct settings *settings = connection->settings;
	struct group_search search = {.connection = connection,
				      .warning = connection->failure,
				      .user = TEST_USER,
				      .user_dn = settings->ldap_base};

	if (!strstr(settings->ldap_group_filter, "{dn}") &&
	    !strstr(settings->ldap_group_filter, "{user}"))
		return status_fail(connection->failure, STATUS_INVALID,
				   "ldap.group_filter finds the same groups for everyone; put "
				   "{dn} or {user} in it.");
	dn_set_add(&search.above, slice_of(settings->ldap_base));
	list_groups_above(&search);
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		struct slice rest = groups_of_role(settings, role);

		for (struct slice group; !has_failed(&search) && group_next(&rest, &group);)
			test_group(&search, group);
	}
	dn_set_free(&search.above);
	return !has_failed(&search);
}
