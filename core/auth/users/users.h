/*
 * The stored users and their API tokens. Loop thread. Only a password's verifier and a token's hash
 * are kept, never the secrets themselves.
 */
#pragma once

#include "auth/crypto/password_verifier.h"
#include "auth/tls/client_certificate.h"
#include "base/name_map.h"
#include "broker/runtime/journal.h"
#include "config/settings.h"
#include "message/rights.h"

#define TOKEN_PREFIX "pst_"

/* The state of the directory account behind a user without a password. See account_sync.h. */
struct directory_link {
	enum auth_source source; /* SOURCE_LOCAL until a directory has known the account */
	bool is_suspended;       /* the account is locked, disabled or removed */
	int64_t password_changed_ms;
};

struct user {
	struct named named;
	uint64_t id;
	struct principal *principal;
	struct password_verifier verifier;
	int64_t created_ms;
	size_t token_count;
	ARRAY_OF(struct client_certificate *)
	certificates; /* those that the user has logged in with since start-up */

	struct directory_link link;       /* as of this node's last check */
	struct directory_link saved_link; /* as in the user's stored record */
	uint64_t password_fingerprint;
	int64_t checked_ms; /* steady time of the last directory check, or 0 */

	/* The last correct attempt, cached because scripts send the password with every request. */
	struct digest accepted;
	struct digest accepted_epoch; /* of the settings under which it was accepted */
	bool has_accepted;
};

/* A user without a password logs in by certificate, directory or API token. */
static inline bool user_has_password(const struct user *user)
{
	return user->verifier.iterations;
}

static inline bool user_is_linked(const struct user *user)
{
	return user->link.source != SOURCE_LOCAL;
}

struct api_token {
	struct named named; /* keyed by `hash` */
	struct link link;
	uint64_t id;
	char *name;
	struct digest hash;
	struct user *user;
	struct principal *principal;
	int64_t created_ms;
	int64_t expires_ms;
};

struct users {
	struct name_map by_name;
	ARRAY_OF(struct user *) all; /* by id */
	struct name_map tokens_by_hash;
	struct list tokens;     /* by id */
	bool has_unsaved_links; /* cleared by whoever saves the links */
};

/* Whether the audit trail uses `name` for an actor that has no login, such as "local". */
bool user_name_is_reserved(struct slice name);

void users_init(struct users *users);
void users_free(struct users *users);

/* Loads a RECORD_USER or a RECORD_TOKEN. False if it is damaged. */
bool users_restore(struct users *users, const struct record *record);

/*
 * Applies another node's change to a user or token. The user's principal is updated in place, so
 * open connections get the new rights. False if the record is damaged.
 */
bool users_apply_remote_change(struct users *users, const struct record *record, bool deleted);

struct user *users_by_id(const struct users *users, uint64_t id);
struct api_token *api_tokens_by_id(const struct users *users, uint64_t id);
struct user *users_find(const struct users *users, struct slice name);

/*
 * `name` must be unused. The user starts as an admin: the caller sets its rights and verifier, and
 * then saves it.
 */
struct user *users_add(struct users *users, struct journal *journal, struct slice name,
		       int64_t now_ms);
void user_save(const struct user *user, struct journal *journal);

/* Setting a password unlinks the user from its directory. The caller saves the user. */
void user_set_verifier(struct user *user, const struct password_verifier *verifier);
bool user_link_is_unsaved(const struct user *user);

/*
 * Replaces the user's principal and revokes the old one, which ends its connections and login
 * sessions. The principals of its tokens are replaced too: their connections end, but the tokens
 * stay valid.
 */
void user_end_logins(struct users *users, struct user *user);

/* Deletes the user and its tokens, and revokes their principals. */
void users_remove(struct users *users, struct journal *journal, struct user *user);

/* `name` is borrowed. The token takes ownership of `rights`. */
struct api_token_spec {
	struct user *user;
	struct slice name;
	struct rights rights;
	int64_t created_ms;
	int64_t expires_ms;
};

/* Writes the token's secret to `secret`, which must be empty. It cannot be recovered later. */
struct api_token *api_tokens_issue(struct users *users, struct journal *journal,
				   const struct api_token_spec *spec, struct buffer *secret);
void api_tokens_revoke(struct users *users, struct journal *journal, struct api_token *token);

/* The token with that secret. NULL if it is unknown or expired, or its user is suspended. */
struct api_token *api_tokens_find(const struct users *users, struct slice secret, int64_t now_ms);
