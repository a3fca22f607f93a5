#include "auth/users/directory_users.h"

struct directory_user {
	struct named named;
	struct link link;
	enum auth_source source;
	struct principal *principal;
	bool is_stored; /* the principal is a stored user's, whose rights the directory has no say
			   in */
	struct password_version password_version;
	struct digest accepted;
	int64_t accepted_ms;
	int64_t checked_ms;
	char name[];
};

void directory_users_init(struct directory_users *members, struct directory_worker *directories,
			  const struct settings *settings)
{
	*members = (struct directory_users){.directories = directories, .settings = settings};
	list_init(&members->by_age);
}

static struct directory_user *find(const struct directory_users *members, struct slice name)
{
	return name_map_find(&members->by_name, name, struct directory_user);
}

static void drop(struct directory_users *members, struct directory_user *member)
{
	if (!member)
		return;
	if (!member->is_stored) {
		member->principal->revoked = true;
		members->rights_changed |= member->principal->references > 1;
	}
	name_map_remove(&members->by_name, &member->named);
	link_remove(&member->link);
	principal_release(member->principal);
	free(member);
}

void directory_users_free(struct directory_users *members)
{
	list_each(member, &members->by_age, struct directory_user, link)
		drop(members, member);
}

static void set_role(struct directory_users *members, struct directory_user *member, enum role role)
{
	members->rights_changed |= member->principal->rights.role != role;
	member->principal->rights.role = role;
}

static struct directory_user *add(struct directory_users *members,
				  const struct directory_user_state *state,
				  const struct user *stored)
{
	struct directory_user *member =
		memory_zeroed(1, sizeof(*member) + state->login_name.length + 1);

	slice_copy(member->name, state->login_name);
	member->named.name = slice_of(member->name);
	member->source = state->source;
	member->is_stored = stored;
	member->password_version = state->password_version;
	member->principal = stored ? principal_retain(stored->principal)
				   : principal_create(state->name, state->role);
	name_map_put(&members->by_name, &member->named);
	return member;
}

bool directory_users_describe(const struct directory_users *members,
			      const struct principal *principal, struct directory_user_state *state)
{
	list_each(member, &members->by_age, struct directory_user, link) {
		if (member->principal != principal)
			continue;
		*state =
			(struct directory_user_state){.source = member->source,
						      .login_name = member->named.name,
						      .name = slice_of(principal->name),
						      .role = principal->rights.role,
						      .password_version = member->password_version};
		return true;
	}
	return false;
}

struct principal *directory_users_restore(struct directory_users *members,
					  const struct directory_user_state *state)
{
	struct directory_user *member = find(members, state->login_name);

	if (!member) {
		member = add(members, state, NULL);
		member->checked_ms = INT64_MIN;
		list_move_last(&members->by_age, &member->link);
	}
	return member->principal;
}

/* Whether the account is still there, can be used, and has the password that it logged in with. */
static bool keeps_logins(struct directory_user *member, const struct directory_query *query)
{
	return query->known_as && !query->disabled && member->source == query->source &&
	       !password_version_advance(&member->password_version, query->password_version);
}

struct principal *directory_users_admit(struct directory_users *members,
					const struct directory_query *query,
					const struct user *stored, const struct digest *attempt,
					int64_t now_ms)
{
	struct directory_user *member = find(members, slice_of(query->name));
	bool admitted = !query->disabled && (stored || query->has_role);

	if (member && (!admitted || member->is_stored || !keeps_logins(member, query))) {
		drop(members, member);
		member = NULL;
	}
	if (!admitted)
		return NULL;
	if (!member)
		member = add(
			members,
			&(struct directory_user_state){.source = query->source,
						       .login_name = slice_of(query->name),
						       .name = slice_of(query->known_as),
						       .role = query->role,
						       .password_version = query->password_version},
			stored);
	if (!member->is_stored)
		set_role(members, member, query->role);
	member->accepted = *attempt;
	member->accepted_ms = member->checked_ms = now_ms;
	list_move_last(&members->by_age, &member->link);
	return member->principal;
}

struct principal *directory_users_find_cached(const struct directory_users *members,
					      struct slice name, const struct digest *attempt,
					      int64_t now_ms)
{
	const struct directory_user *member = find(members, name);

	return member && !member->principal->revoked && digest_equal(&member->accepted, attempt) &&
			       now_ms - member->accepted_ms <
				       members->settings->directory_recheck_ms
		       ? member->principal
		       : NULL;
}

void directory_users_forget(struct directory_users *members, struct slice name)
{
	list_each(member, &members->by_age, struct directory_user, link)
		if (slice_is(name, member->principal->name))
			drop(members, member);
}

void directory_users_invalidate(struct directory_users *members)
{
	list_each(member, &members->by_age, struct directory_user, link) {
		member->checked_ms = INT64_MIN;
		if (!settings_use_source(members->settings, member->source))
			drop(members, member);
	}
}

/* While the directory is down, everyone keeps what they have. */
static void on_answer(struct directory_query *query)
{
	struct directory_users *members = query->context;
	struct directory_user *member = find(members, slice_of(query->name));

	members->asking = false;
	if (!member || member->is_stored || member->source != query->source ||
	    (query->failure.code && !query->known_as))
		return;
	if (!keeps_logins(member, query) || (!query->has_role && !query->failure.code))
		drop(members, member);
	else if (query->has_role)
		set_role(members, member, query->role);
}

/* One at a time, so that a login never waits behind them all. */
void directory_users_run(struct directory_users *members, int64_t now_ms)
{
	list_each(member, &members->by_age, struct directory_user, link) {
		if (members->asking ||
		    member->checked_ms > now_ms - members->settings->directory_recheck_ms)
			return;
		if (member->is_stored || member->principal->references == 1) {
			drop(members, member);
			continue;
		}
		struct directory_query *query = directory_query_create(
			DIRECTORY_QUERY_LOOK_UP, members->settings, on_answer, members);

		query->source = member->source;
		query->name = slice_to_string(member->named.name);
		directory_worker_submit(members->directories, query);
		members->asking = true;
		member->checked_ms = now_ms;
		list_move_last(&members->by_age, &member->link);
	}
}
