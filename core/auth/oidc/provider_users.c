#include "auth/oidc/provider_users.h"

#include "auth/oidc/claims.h"
#include "base/fields.h"
#include "base/text.h"
#include "os/clock.h"

/* No stored user's name has a colon. */
#define NAME_PREFIX "oidc:"

enum {
	/* Beyond this many users, a new one displaces those that nothing is using. */
	MAX_CACHED_USERS = 2000,
	EVICTION_STEPS = 4,
	MIN_RENEWAL_PAUSE_MS = 1000,
	/* With the user's name, the list of groups in a refusal has to fit in a status. */
	MAX_SHOWN_GROUPS_BYTES = 400,
	MAX_SHOWN_GROUP_BYTES = 128,
};

struct provider_user {
	struct named named; /* `token_hash`, or empty for a login by the code flow */
	struct link link;
	struct provider_users *users;
	struct digest token_hash;
	struct principal *principal;
	struct user_groups membership;
	struct digest key;
	int64_t expires_ms;

	char *subject;
	char *refresh_token; /* or NULL */
	int64_t renew_at_ms; /* INT64_MAX unless a renewal is to start */
	struct identity_request *renewal;
};

void provider_users_init(struct provider_users *users, struct provider *provider,
			 const struct stored_groups *groups, const struct users *stored_users)
{
	*users = (struct provider_users){.provider = provider,
					 .groups = groups,
					 .stored_users = stored_users,
					 .next_due_ms = INT64_MAX};
	list_init(&users->all);
}

static bool is_in_use(const struct provider_user *user)
{
	return user->principal->references > 1;
}

static void set_refresh_token(struct provider_user *user, struct slice token)
{
	if (user->refresh_token)
		explicit_bzero(user->refresh_token, strlen(user->refresh_token));
	free(user->refresh_token);
	user->refresh_token = token.length ? slice_to_string(token) : NULL;
}

static void drop(struct provider_user *user)
{
	struct provider_users *users = user->users;

	user->principal->revoked = true;
	users->rights_changed |= is_in_use(user);
	users->count--;
	if (user->named.name.length)
		name_map_remove(&users->by_token, &user->named);
	link_remove(&user->link);
	identity_request_free(user->renewal);
	set_refresh_token(user, SLICE(""));
	principal_release(user->principal);
	user_groups_free(&user->membership);
	free(user->subject);
	free(user);
}

void provider_users_clear(struct provider_users *users)
{
	list_each(user, &users->all, struct provider_user, link)
		drop(user);
}

static bool is_listed(void *membership, const char *group)
{
	struct reader names = reader_of(buffer_slice(&((struct user_groups *)membership)->groups));

	while (reader_has_more(&names))
		if (slice_is(reader_sized(&names), group))
			return true;
	return false;
}

/* False if the user's groups give it no role. */
static bool update_rights(struct provider_user *user)
{
	struct provider_users *users = user->users;
	bool changed = false;

	user_groups_find_role(&user->membership, users->provider->settings, is_listed,
			      &user->membership);

	bool has_role = stored_groups_update_principal(users->groups, &user->membership,
						       user->principal, &changed);

	users->rights_changed |= changed && is_in_use(user);
	return has_role;
}

/* Each attempt comes after half of the time that is left, so a short outage ends no session. */
static void schedule(struct provider_user *user)
{
	int64_t now_ms = clock_wall_ms();
	int64_t pause_ms = MAX((user->expires_ms - now_ms) / 2, MIN_RENEWAL_PAUSE_MS);

	user->renew_at_ms = user->refresh_token ? now_ms + pause_ms : INT64_MAX;
	user->users->next_due_ms =
		MIN(user->users->next_due_ms, MIN(user->renew_at_ms, user->expires_ms));
}

/* False if the identity has no role. A provider that sends no new refresh token keeps the old. */
static bool take_identity(struct provider_user *user, const struct identity *identity)
{
	user->key = identity->key;
	user->expires_ms = identity->expires_ms;
	if (identity->refresh_token.length)
		set_refresh_token(user, identity->refresh_token);
	user->membership.groups.length = 0;
	claims_add_groups(identity->claims, user->users->provider->settings,
			  &user->membership.groups);
	schedule(user);
	return update_rights(user);
}

/*
 * The audit trail, XA branches and the ids of sends know a user by its name. So a name that belongs
 * to someone else here gets a prefix.
 */
static struct principal *create_principal(const struct provider_users *users, const json_t *claims,
					  struct status *status)
{
	const struct settings *settings = users->provider->settings;
	struct slice claimed = claims_user_name(claims, settings);
	struct principal *principal = NULL;
	struct buffer name = {0};

	if (users_find(users->stored_users, claimed) || user_name_is_reserved(claimed) ||
	    slice_fits(claimed, SLICE(NAME_PREFIX "*")))
		buffer_add_string(&name, NAME_PREFIX);
	buffer_add(&name, claimed);
	if (name_check(buffer_slice(&name), "It", status))
		principal = principal_create(buffer_slice(&name), ROLE_APP);
	else
		status_set(
			status, STATUS_UNAUTHORIZED,
			"The token has no usable name in the claim \"%s\"; check oidc.name_claim.",
			settings->oidc_name_claim);
	buffer_free(&name);
	return principal;
}

/* Adds the first of the groups, each in quotes, and an ellipsis for whatever is left out. */
static void add_shown_groups(struct buffer *out, const struct user_groups *membership)
{
	struct reader names = reader_of(buffer_slice(&membership->groups));

	while (reader_has_more(&names)) {
		struct slice name = reader_sized(&names);
		struct slice shown = text_prefix(name, MAX_SHOWN_GROUP_BYTES);

		buffer_add_string(out, out->length ? ", " : "");

		size_t start = out->length;

		buffer_add_byte(out, '"');
		text_add_printable(out, shown);
		buffer_add_string(out, shown.length < name.length ? "...\"" : "\"");
		if (out->length > MAX_SHOWN_GROUPS_BYTES) {
			out->length = start;
			buffer_add_string(out, "...");
			return;
		}
	}
}

static void refuse_for_groups(const struct provider_user *user, const json_t *claims,
			      struct status *status)
{
	const char *name = user->principal->name;
	struct buffer groups = {0};

	add_shown_groups(&groups, &user->membership);
	if (groups.length)
		status_set(status, STATUS_FORBIDDEN,
			   "User \"%s\" is in no group that has a role here; the identity provider "
			   "names %s. Ask an administrator to give one of them a role, in exactly "
			   "that spelling.",
			   name, buffer_string(&groups));
	else if (json_object_get(claims, "_claim_names") || json_object_get(claims, "hasgroups"))
		status_set(status, STATUS_FORBIDDEN,
			   "User \"%s\" has too many groups for a token; have the identity "
			   "provider send only those that are assigned to the broker.",
			   name);
	else
		status_set(
			status, STATUS_FORBIDDEN,
			"The identity provider names no group of user \"%s\" in the claim \"%s\"; "
			"ask an administrator to check the user's groups, and oidc.groups_claim.",
			name, user->users->provider->settings->oidc_groups_claim);
	buffer_free(&groups);
}

static void make_room(struct provider_users *users)
{
	for (int i = 0; i < EVICTION_STEPS && users->count >= MAX_CACHED_USERS; i++) {
		struct provider_user *oldest = list_take(&users->all, struct provider_user, link);

		if (is_in_use(oldest))
			list_append(&users->all, &oldest->link);
		else
			drop(oldest);
	}
}

struct principal *provider_users_admit(struct provider_users *users,
				       const struct identity *identity, struct slice access_token,
				       struct buffer *refused_name, struct status *status)
{
	struct principal *principal = provider_users_find(users, access_token);

	if (principal || !(principal = create_principal(users, identity->claims, status)))
		return principal;
	make_room(users);

	struct provider_user *user = NEW(struct provider_user);

	*user = (struct provider_user){
		.users = users,
		.principal = principal,
		.token_hash = digest_of_secret(access_token),
		.subject = slice_to_string(json_member_text(identity->claims, "sub"))};
	list_append(&users->all, &user->link);
	users->count++;
	if (access_token.length) {
		user->named.name = digest_slice(&user->token_hash);
		name_map_put(&users->by_token, &user->named);
	}
	if (take_identity(user, identity))
		return principal;
	refuse_for_groups(user, identity->claims, status);
	buffer_add_string(refused_name, principal->name);
	drop(user);
	return NULL;
}

struct principal *provider_users_find(const struct provider_users *users, struct slice access_token)
{
	if (!users->by_token.count)
		return NULL;

	struct digest hash = digest_of_secret(access_token);
	const struct provider_user *user =
		name_map_find(&users->by_token, digest_slice(&hash), struct provider_user);

	return user ? user->principal : NULL;
}

void provider_users_update_rights(struct provider_users *users)
{
	list_each(user, &users->all, struct provider_user, link)
		if (!is_in_use(user) || !update_rights(user))
			drop(user);
}

void provider_users_give_up_name(struct provider_users *users, struct slice name)
{
	list_each(user, &users->all, struct provider_user, link)
		if (slice_is(name, user->principal->name))
			drop(user);
}

/* A user that the provider will not renew stays until its token expires. */
static void on_renewed(void *context, const struct identity *identity, const struct status *refusal)
{
	struct provider_user *user = context;
	bool has_role = refusal || take_identity(user, identity);

	if (refusal && refusal->code == STATUS_UNAVAILABLE)
		schedule(user);
	identity_request_free(user->renewal);
	user->renewal = NULL;
	if (!has_role)
		drop(user);
}

static void renew(struct provider_user *user)
{
	struct former_identity former = {.refresh_token = slice_of(user->refresh_token),
					 .subject = slice_of(user->subject),
					 .key = user->key};

	user->renew_at_ms = INT64_MAX;
	user->renewal = identity_request_by_refresh(user->users->provider, &former, on_renewed,
						    user, &(struct status){0});
	if (!user->renewal)
		schedule(user);
}

void provider_users_run(struct provider_users *users)
{
	struct provider *provider = users->provider;
	int64_t now_ms = clock_wall_ms();

	if (now_ms < users->next_due_ms && !provider->keys_changed)
		return;
	users->next_due_ms = INT64_MAX;
	list_each(user, &users->all, struct provider_user, link) {
		user->principal->has_expired = now_ms >= user->expires_ms;
		if (user->principal->has_expired ||
		    (now_ms >= user->renew_at_ms && !is_in_use(user)) ||
		    (provider->keys_changed && !key_set_has(&provider->keys, &user->key))) {
			drop(user);
			continue;
		}
		if (now_ms >= user->renew_at_ms)
			renew(user);
		users->next_due_ms =
			MIN(users->next_due_ms, MIN(user->renew_at_ms, user->expires_ms));
	}
	provider->keys_changed = false;
}
