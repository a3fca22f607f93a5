#include "admin/accounts/accounts.h"

#include "base/text.h"
#include "broker/session/session_state.h"

static struct users *users_of(const struct admin_op *op)
{
	return auth_users(op->admin->auth);
}

struct user *admin_view_user(const struct admin_op *op, struct slice name, struct status *status)
{
	struct user *user = users_find(users_of(op), name);
	struct slice shown = text_excerpt(name);

	if (!user)
		status_set(status, STATUS_NOT_FOUND,
			   "There is no user \"%.*s\"; check the name, or create it first.",
			   SLICE_ARGS(shown));
	return user;
}

bool user_name_check(struct slice name, struct status *status)
{
	if (!name_check(name, "The user's name", status))
		return false;
	if (slice_has(name, ':') || slice_trim(name).length != name.length)
		return status_fail(status, STATUS_INVALID,
				   "A login cannot carry a name with a colon, or a space at either "
				   "end; leave that out.");
	if (user_name_is_reserved(name))
		return status_fail(status, STATUS_INVALID,
				   "The audit trail uses the name \"%.*s\" for those without a "
				   "login; choose another.",
				   SLICE_ARGS(name));
	return true;
}

/* Whether `added` more users would be within the limit. */
static bool check_room(const struct admin_op *op, size_t added, struct status *status)
{
	return users_of(op)->all.count + added <= LIMIT_USERS ||
	       status_fail(status, STATUS_TOO_LARGE,
			   "There are %d users, which is the limit; delete one.", LIMIT_USERS);
}

static bool check_new_user(const struct admin_op *op, struct slice name,
			   const struct user_change *change, struct status *status)
{
	if (!user_name_check(name, status))
		return false;
	if (!change->has_role || !change->verifier)
		return status_fail(
			status, STATUS_INVALID,
			"A new user needs a role and a password; give both. For one that logs in "
			"by a certificate or a directory, the password is null.");
	return check_room(op, 1, status);
}

/* Counts only a login method that is known to work. A token does not count, since it expires. */
static bool can_log_in(const struct user *user, bool has_password, const struct settings *settings)
{
	if (user->link.is_suspended && !has_password)
		return false;
	if (user->certificates.count && *settings->tls_client_ca)
		return true;
	return has_password
		       ? settings_use_source(settings, SOURCE_LOCAL)
		       : user_is_linked(user) && settings_use_source(settings, user->link.source);
}

static bool is_working_admin(const struct user *user, const struct settings *settings)
{
	return user->principal->rights.role == ROLE_ADMIN &&
	       can_log_in(user, user_has_password(user), settings);
}

/* Call before a change after which `user` is not an admin that can log in. */
static bool check_not_last_admin(const struct admin_op *op, const struct user *user,
				 bool keeps_role, struct status *status)
{
	const struct settings *settings = op->admin->settings;
	const struct user *unable = NULL;

	if (user->principal->rights.role != ROLE_ADMIN)
		return true;
	array_each(other, &users_of(op)->all) {
		if (*other == user || (*other)->principal->rights.role != ROLE_ADMIN)
			continue;
		if (is_working_admin(*other, settings) || (*other)->principal == op->principal)
			return true;
		unable = *other;
	}
	/* An admin that cannot log in is no loss, as long as some user keeps the role. */
	if (!is_working_admin(user, settings) && (unable || keeps_role))
		return true;
	if (!unable)
		return status_fail(
			status, STATUS_LAST_ADMIN,
			"User \"%s\" is the last admin; give another user that role first.",
			user->principal->name);
	return status_fail(
		status, STATUS_LAST_ADMIN,
		"User \"%s\" is the last admin that is known to be able to log in; first "
		"give \"%s\" a password, or have it log in by its certificate or "
		"directory.",
		user->principal->name, unable->principal->name);
}

bool admin_can_log_in(const struct admin *admin, const struct settings *settings,
		      size_t admin_group_count)
{
	struct slice groups = slice_of(settings->directory_admin_groups);
	struct slice group;

	array_each(user, &auth_users(admin->auth)->all)
		if (is_working_admin(*user, settings))
			return true;
	return (settings_use_directory(settings) || settings_use_source(settings, SOURCE_OIDC)) &&
	       (admin_group_count || group_next(&groups, &group));
}

bool admin_check_admin_remains(const struct admin *admin, const struct settings *wanted,
			       struct status *status)
{
	size_t group_count = stored_groups_count_admins(auth_groups(admin->auth));

	return admin_can_log_in(admin, wanted, group_count) ||
	       !admin_can_log_in(admin, admin->settings, group_count) ||
	       status_fail(status, STATUS_LAST_ADMIN,
			   "No admin could log in with these settings; keep local in auth.source "
			   "and an admin with a password, or set directory.admin_groups.");
}

static void audit_user_change(const struct admin_op *op, const struct user *user,
			      const struct user_change *change, bool created)
{
	struct buffer what = {0};

	if (change->has_role || change->sets_grants)
		rights_add_text(&what, &user->principal->rights);
	if (change->verifier && !created)
		buffer_printf(&what, "%s%s password", what.length ? ", and " : "",
			      user_has_password(user) ? "a new" : "no");
	if (what.length)
		admin_op_audit(op, created ? "create" : "configure",
			       (struct audit_subject){.kind = "user", .name = user->named.name},
			       "User \"%s\" was %s: %s", user->principal->name,
			       created ? "created" : "changed", buffer_string(&what));
	buffer_free(&what);
}

/* Leaves the user's former grants in `change`, for the caller to free. */
static void apply(const struct admin_op *op, struct user *user, struct user_change *change)
{
	struct rights *rights = &user->principal->rights;
	struct rights before = *rights;

	if (change->sets_grants) {
		*rights = change->rights;
		change->rights.grants = before.grants;
	}
	rights->role = change->has_role ? change->rights.role : before.role;
	if (change->verifier) {
		user_set_verifier(user, change->verifier);
		login_sessions_revoke_all(op->admin->login_sessions, user->principal);
	}
	user_save(user, &op->admin->broker->journal);
}

static bool check_change(const struct admin_op *op, const struct user *user,
			 const struct user_change *change, struct status *status)
{
	struct rights wanted =
		change->sets_grants || !user ? change->rights : user->principal->rights;

	wanted.role =
		change->has_role || !user ? change->rights.role : user->principal->rights.role;
	if (!rights_check(&wanted, status))
		return false;
	if (!user)
		return true;

	bool keeps_role = wanted.role == ROLE_ADMIN;
	bool has_password =
		change->verifier ? change->verifier->iterations : user_has_password(user);

	return (keeps_role && can_log_in(user, has_password, op->admin->settings)) ||
	       check_not_last_admin(op, user, keeps_role, status);
}

static bool changes_rights(const struct user *user, const struct user_change *change)
{
	const struct rights *present = &user->principal->rights;
	struct rights wanted = change->sets_grants ? change->rights : *present;

	wanted.role = change->has_role ? change->rights.role : present->role;
	return !rights_equal(present, &wanted);
}

/* Removes from `change` what the user already has. Returns whether anything is left. */
static bool reduce(const struct user *user, struct user_change *change)
{
	if (!changes_rights(user, change))
		change->has_role = change->sets_grants = false;
	if (change->verifier && password_verifier_equal(change->verifier, &user->verifier))
		change->verifier = NULL;
	return change->has_role || change->sets_grants || change->verifier;
}

/* Makes a change that has been checked. `user` is NULL for a new one. */
static void change_user(const struct admin_op *op, struct user *user, struct slice name,
			struct user_change *change)
{
	struct admin *admin = op->admin;
	bool created = !user;

	if (created)
		user = users_add(users_of(op), &admin->broker->journal, name, admin_now_ms(admin));
	else if (!reduce(user, change))
		return;
	apply(op, user, change);
	auth_user_changed(admin->auth, name);
	audit_user_change(op, user, change, created);
}

void admin_put_user(struct admin_op *op, struct slice name, struct user_change change,
		    bool may_create, bool *created)
{
	struct status status;
	struct user *user = admin_view_user(op, name, &status);
	bool allowed = (user || (may_create && check_new_user(op, name, &change, &status))) &&
		       check_change(op, user, &change, &status);

	*created = !user;
	if (allowed) {
		change_user(op, user, name, &change);
		sessions_recheck_rights(op->admin->broker);
	}
	rights_free(&change.rights);
	admin_op_finish(op, allowed, &status);
}

/* `user` is NULL if it is new. Without a `change`, this tells of the present. */
static bool will_be_working_admin(const struct admin_op *op, const struct user *user,
				  const struct user_change *change)
{
	static const struct user new_user;
	const struct user *known = user ? user : &new_user;
	bool has_password = change && change->verifier ? change->verifier->iterations
						       : user_has_password(known);
	/* The requester has just logged in, in a way that only a new verifier could end. */
	bool is_logged_in = known->principal == op->principal && !(change && change->verifier);

	return (change ? change->rights.role : known->principal->rights.role) == ROLE_ADMIN &&
	       (is_logged_in || can_log_in(known, has_password, op->admin->settings));
}

bool admin_check_user_updates(const struct admin_op *op, const struct user_update *updates,
			      size_t count, size_t *refused, struct status *status)
{
	size_t admins = 0;
	size_t working_admins = 0;
	size_t added = 0;
	size_t last_demoted = count;
	size_t last_lost = count;

	array_each(user, &users_of(op)->all) {
		admins += (*user)->principal->rights.role == ROLE_ADMIN;
		working_admins += will_be_working_admin(op, *user, NULL);
	}
	for (*refused = 0; *refused < count; ++*refused) {
		const struct user_update *update = &updates[*refused];
		const struct user *user = users_find(users_of(op), update->name);
		bool was_admin = user && user->principal->rights.role == ROLE_ADMIN;
		bool worked = user && will_be_working_admin(op, user, NULL);
		bool is_admin = update->change.rights.role == ROLE_ADMIN;
		bool works = will_be_working_admin(op, user, &update->change);

		if (!rights_check(&update->change.rights, status) ||
		    (!user &&
		     !(user_name_check(update->name, status) && check_room(op, ++added, status))))
			return false;
		admins = admins + is_admin - was_admin;
		working_admins = working_admins + works - worked;
		last_demoted = was_admin && !is_admin ? *refused : last_demoted;
		last_lost = worked && !works ? *refused : last_lost;
	}
	*refused = !admins ? last_demoted : !working_admins ? last_lost : count;
	return *refused == count ||
	       status_fail(
		       status, STATUS_LAST_ADMIN,
		       "No admin would be left who can log in; keep this one, or declare another "
		       "with a password.");
}

void admin_update_users(const struct admin_op *op, struct user_update *updates, size_t count)
{
	for (struct user_update *update = updates; update < updates + count; update++)
		change_user(op, users_find(users_of(op), update->name), update->name,
			    &update->change);
	sessions_recheck_rights(op->admin->broker);
}

void admin_delete_user(struct admin_op *op, struct slice name)
{
	struct status status;
	struct user *user = admin_view_user(op, name, &status);
	bool allowed = user && check_not_last_admin(op, user, false, &status);

	if (allowed) {
		admin_op_audit(op, "delete", (struct audit_subject){.kind = "user", .name = name},
			       "%s was deleted", label_of_named("User", name).text);
		auth_user_changed(op->admin->auth, name);
		users_remove(users_of(op), &op->admin->broker->journal, user);
		sessions_recheck_rights(op->admin->broker);
	}
	admin_op_finish(op, allowed, &status);
}

struct user *admin_own_user(const struct admin_op *op, struct status *status)
{
	struct user *user = users_find(users_of(op), slice_of(op->principal->name));

	if (user && user->principal == op->principal)
		return user;
	status_set(status, STATUS_INVALID,
		   "This needs a stored user, and \"%s\" is none; name an owner, or have an "
		   "administrator create one without a password.",
		   op->principal->name);
	return NULL;
}

static void save_link(const struct admin_op *op, struct user *user)
{
	struct audit_subject subject = {.kind = "user", .name = user->named.name};
	struct journal *journal = &op->admin->broker->journal;
	struct directory_link saved = user->saved_link;
	bool is_same_account = user->link.source == saved.source;
	/* Relinking a suspended user to another directory must not revive its tokens. */
	bool ends_tokens = is_same_account
				   ? user->link.password_changed_ms > saved.password_changed_ms
				   : saved.is_suspended;

	if (user->link.is_suspended != saved.is_suspended)
		admin_op_audit(op, "configure", subject, "User \"%s\" %s", user->principal->name,
			       user->link.is_suspended
				       ? "was suspended, as the directory no longer admits it"
				       : "was resumed, as the directory admits it again");
	if (ends_tokens && user->token_count) {
		admin_op_audit(op, "configure", subject,
			       "The tokens of user \"%s\" were deleted, as its password in the "
			       "directory has changed",
			       user->principal->name);
		list_each(token, &users_of(op)->tokens, struct api_token, link)
			if (token->user == user)
				api_tokens_revoke(users_of(op), journal, token);
		sessions_recheck_rights(op->admin->broker);
	}
	user->saved_link = user->link;
	if (is_same_account && !ends_tokens)
		user->saved_link.password_changed_ms = saved.password_changed_ms;
	user_save(user, journal);
}

/* In a cluster, only the owner of the main slot writes user records. */
void admin_save_directory_links(struct admin *admin)
{
	struct admin_op op = {.admin = admin, .principal = admin->local, .peer = "directory"};
	struct users *users = auth_users(admin->auth);

	if (!users->has_unsaved_links || !ownership_serves(&admin->broker->ownership, MAIN_SLOT))
		return;
	users->has_unsaved_links = false;
	array_each(user, &users->all)
		if (user_link_is_unsaved(*user))
			save_link(&op, *user);
}

bool accounts_apply_remote_change(struct admin *admin, const struct record *record, bool deleted)
{
	struct users *users = auth_users(admin->auth);
	const struct user *user = users_by_id(users, record->id);
	struct password_verifier before = user ? user->verifier : (struct password_verifier){0};

	if (user)
		auth_user_changed(admin->auth, user->named.name);

	bool intact = users_apply_remote_change(users, record, deleted);

	user = users_by_id(users, record->id);
	if (user)
		auth_user_changed(admin->auth, user->named.name);
	if (user && !password_verifier_equal(&before, &user->verifier))
		login_sessions_revoke_all(admin->login_sessions, user->principal);
	sessions_recheck_rights(admin->broker);
	return intact;
}
