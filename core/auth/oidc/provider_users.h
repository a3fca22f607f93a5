/*
 * The users that the identity provider has vouched for, one for each token. Loop thread. Times are
 * wall-clock times.
 *
 * A user's principal is revoked when its token expires, its signing key is withdrawn, or its groups
 * no longer give it a role. That ends its connections and its session. A user that came with a
 * refresh token is renewed for as long as something uses it and the provider agrees.
 */
#pragma once

#include "auth/oidc/identity_request.h"
#include "auth/users/stored_groups.h"
#include "auth/users/users.h"

struct provider_users {
	struct provider *provider;
	const struct stored_groups *groups;
	const struct users *stored_users;
	struct name_map by_token;
	struct list all;
	size_t count;
	int64_t next_due_ms; /* no expiry or renewal is earlier */
	bool rights_changed; /* cleared by auth_run() */
};

/* Borrows its arguments. */
void provider_users_init(struct provider_users *users, struct provider *provider,
			 const struct stored_groups *groups, const struct users *stored_users);

/* Revokes and frees them all. */
void provider_users_clear(struct provider_users *users);

/*
 * Returns the principal of a verified identity, or NULL if it has no usable name or no role.
 * `access_token` is that by which provider_users_find() finds it, or empty. If a user with a
 * usable name is refused, that name is added to `refused_name`.
 */
struct principal *provider_users_admit(struct provider_users *users,
				       const struct identity *identity, struct slice access_token,
				       struct buffer *refused_name, struct status *status);

/* The principal of an access token that was admitted and is still valid, or NULL. */
struct principal *provider_users_find(const struct provider_users *users,
				      struct slice access_token);

/* Call after the stored groups, or the settings that give groups a role, have changed. */
void provider_users_update_rights(struct provider_users *users);

/* Call after the stored user `name` was created. Revokes the users that go by that name. */
void provider_users_give_up_name(struct provider_users *users, struct slice name);

/* Revokes the users whose token or key has ended, and starts the renewals that are due. */
void provider_users_run(struct provider_users *users);
