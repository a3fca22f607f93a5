#include "auth/users/directory_users.h"

struct directory_user {
	struct named named;
	struct link link;
	enum auth_source source;
	struct principal *principal;
	/* The principal is a stored user's, so the directory does not set its rights. */
	bool is_stored;
	struct user_groups membership;
	struct password_version password_version;
	struct digest accepted;
	bool has_accepted; /* under the present settings */
	int64_t accepted_ms;
	int64_t checked_ms;
	char name[];
};

void directory_users_init(struct directory_users *users, struct directory_worker *directory_worker,
			  const struct settings *settings, const struct stored_groups *groups)
{
	*users = (struct directory_users){
		.directory_worker = directory_worker, .settings = settings, .groups = groups};
	list_init(&users->by_age);
}

static struct directory_user *find(const struct directory_users *users, struct slice name)
{
	return name_map_find(&users->by_name, name, struct directory_user);
}

static void drop(struct directory_users *users, struct directory_user *user)
{
	if (!user)
		return;
	if (!user->is_stored) {
		user->principal->revoked = true;
		users->rights_changed |= user->principal->references > 1;
	}
	name_map_remove(&users->by_name, &user->named);
	link_remove(&user->link);
	principal_release(user->principal);
	user_groups_free(&user->membership);
	free(user);
}

void directory_users_free(struct directory_users *users)
{
	list_each(user, &users->by_age, struct directory_user, link)
		drop(users, user);
}

/* Gives the user the rights of its membership. If that has no role, drops it and returns false. */
static bool update_rights(struct directory_users *users, struct directory_user *user)
{
	bool changed = false;
	bool has_role =
		user->is_stored || stored_groups_update_principal(users->groups, &user->membership,
								  user->principal, &changed);

	users->rights_changed |= changed && user->principal->references > 1;
	if (!has_role)
		drop(users, user);
	return has_role;
}

static struct directory_user *add(struct directory_users *users,
				  const struct directory_user_state *state,
				  const struct user *stored)
{
	struct directory_user *user =
		memory_zeroed(1, sizeof(*user) + state->login_name.length + 1);

	slice_copy(user->name, state->login_name);
	user->named.name = slice_of(user->name);
	user->source = state->source;
	user->is_stored = stored;
	user->password_version = state->password_version;
	user->membership = (struct user_groups){.has_role = state->has_role, .role = state->role};
	buffer_add(&user->membership.groups, state->groups);
	user->principal = stored ? principal_retain(stored->principal)
				 : principal_create(state->name, state->role);
	name_map_put(&users->by_name, &user->named);
	return user;
}

bool directory_users_describe(const struct directory_users *users,
			      const struct principal *principal, struct directory_user_state *state)
{
	list_each(user, &users->by_age, struct directory_user, link) {
		if (user->principal != principal)
			continue;
		*state = (struct directory_user_state){
			.source = user->source,
			.login_name = user->named.name,
			.name = slice_of(principal->name),
			.has_role = user->membership.has_role,
			.role = user->membership.role,
			.groups = buffer_slice(&user->membership.groups),
			.password_version = user->password_version};
		return true;
	}
	return false;
}

struct principal *directory_users_restore(struct directory_users *users,
					  const struct directory_user_state *state)
{
	struct directory_user *user = find(users, state->login_name);

	if (!user) {
		user = add(users, state, NULL);
		user->checked_ms = INT64_MIN;
		list_move_last(&users->by_age, &user->link);
	}
	return update_rights(users, user) ? user->principal : NULL;
}

/* Whether the account still exists, is usable, and has the password that it logged in with. */
static bool keeps_logins(struct directory_user *user, const struct directory_query *query)
{
	return query->known_as && !query->disabled && user->source == query->source &&
	       !password_version_advance(&user->password_version, query->password_version);
}

struct principal *directory_users_admit(struct directory_users *users,
					const struct directory_query *query,
					const struct user *stored, const struct digest *attempt,
					int64_t now_ms)
{
	struct directory_user *user = find(users, slice_of(query->name));

	if (user && (user->is_stored || !keeps_logins(user, query))) {
		drop(users, user);
		user = NULL;
	}
	if (query->disabled)
		return NULL;
	if (!user)
		user = add(
			users,
			&(struct directory_user_state){.source = query->source,
						       .login_name = slice_of(query->name),
						       .name = slice_of(query->known_as),
						       .password_version = query->password_version},
			stored);
	user_groups_assign(&user->membership, &query->membership);
	if (!update_rights(users, user))
		return NULL;
	user->accepted = *attempt;
	user->has_accepted = true;
	user->accepted_ms = user->checked_ms = now_ms;
	list_move_last(&users->by_age, &user->link);
	return user->principal;
}

struct cached_password directory_users_find_cached(const struct directory_users *users,
						   struct slice name, int64_t now_ms)
{
	const struct directory_user *user = find(users, name);

	if (!user || !user->has_accepted || user->principal->revoked ||
	    now_ms - user->accepted_ms >= users->settings->directory_recheck_ms)
		return (struct cached_password){0};
	return (struct cached_password){.principal = user->principal, .attempt = user->accepted};
}

void directory_users_forget(struct directory_users *users, struct slice name)
{
	list_each(user, &users->by_age, struct directory_user, link)
		if (slice_is(name, user->principal->name))
			drop(users, user);
}

void directory_users_invalidate(struct directory_users *users)
{
	list_each(user, &users->by_age, struct directory_user, link) {
		user->checked_ms = INT64_MIN;
		user->has_accepted = false;
		if (!settings_use_source(users->settings, user->source))
			drop(users, user);
	}
}

void directory_users_update_rights(struct directory_users *users)
{
	list_each(user, &users->by_age, struct directory_user, link) {
		user->checked_ms = INT64_MIN;
		user->has_accepted = false;
		update_rights(users, user);
	}
}

/* A failed query changes nothing, so users keep their access while the directory is down. */
static void on_query_done(struct directory_query *query)
{
	struct directory_users *users = query->context;
	struct directory_user *user = find(users, slice_of(query->name));

	users->query_pending = false;
	if (!user || user->is_stored || user->source != query->source ||
	    (query->failure.code && !query->known_as))
		return;
	if (!keeps_logins(user, query)) {
		drop(users, user);
	} else if (!query->failure.code) {
		user_groups_assign(&user->membership, &query->membership);
		update_rights(users, user);
	}
}

/* Only one recheck is pending at a time, so that logins never queue behind many. */
void directory_users_run(struct directory_users *users, int64_t now_ms)
{
	list_each(user, &users->by_age, struct directory_user, link) {
		if (users->query_pending ||
		    user->checked_ms > now_ms - users->settings->directory_recheck_ms)
			return;
		if (user->is_stored || user->principal->references == 1) {
			drop(users, user);
			continue;
		}
		struct directory_query *query = directory_query_create(
			DIRECTORY_QUERY_LOOK_UP, users->settings, on_query_done, users);

		query->source = user->source;
		query->name = slice_to_string(user->named.name);
		stored_groups_add_names(users->groups, &query->stored_groups);
		directory_worker_submit(users->directory_worker, query);
		users->query_pending = true;
		user->checked_ms = now_ms;
		list_move_last(&users->by_age, &user->link);
	}
}
