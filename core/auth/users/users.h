/*
 * The users and their API tokens, as they are stored. Loop thread.
 * Of a password only its verifier is kept, and of a token only its hash.
 */
#pragma once

#include "auth/crypto/password_verifier.h"
#include "auth/tls/client_certificate.h"
#include "base/name_map.h"
#include "broker/runtime/journal.h"
#include "config/settings.h"
#include "message/rights.h"

#define TOKEN_PREFIX "pst_"

/* What a directory has said of the account of a user without a password. See account_sync.h. */
struct directory_link {
	enum auth_source source; /* SOURCE_LOCAL until a directory has had the account */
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
	certificates; /* it has logged in by, since the start */

	struct directory_link link;       /* as this node last heard it */
	struct directory_link saved_link; /* as the user's record has it */
	uint64_t password_fingerprint;
	int64_t checked_ms; /* when the directory was last asked, by the steady clock; 0 if never */

	/* Scripts send the password with every request, so the last right one is remembered. */
	struct digest accepted;
	bool has_accepted;
};

/* Without one, it logs in by a certificate or a directory, or acts through its tokens. */
static inline bool user_has_password(const struct user *user)
{
	return user->verifier.iterations;
}

static inline bool user_is_linked(const struct user *user)
{
	return user->link.source != SOURCE_LOCAL;
}

struct api_token {
	struct named named; /* its hash */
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
	bool has_unsaved_links; /* whoever saves them clears it */
};

/* Whether the audit trail uses the name for something that has no login. */
bool user_name_is_reserved(struct slice name);

void users_init(struct users *users);
void users_free(struct users *users);

/* Takes a RECORD_USER or a RECORD_TOKEN. False on damage. */
bool users_restore(struct users *users, const struct record *record);

/* The same for another node's change. Whoever holds the user's principal has its new rights. */
bool users_apply_remote_change(struct users *users, const struct record *record, bool deleted);

struct user *users_by_id(const struct users *users, uint64_t id);
struct api_token *api_tokens_by_id(const struct users *users, uint64_t id);
struct user *users_find(const struct users *users, struct slice name);

/* The name must be free. The caller gives it its rights and its verifier, and then saves it. */
struct user *users_add(struct users *users, struct journal *journal, struct slice name,
		       int64_t now_ms);
void user_save(const struct user *user, struct journal *journal);

/* A password ends its link to a directory. The caller saves it. */
void user_set_verifier(struct user *user, const struct password_verifier *verifier);
bool user_link_is_unsaved(const struct user *user);

/*
 * Gives it a new principal and revokes the old one, which ends its connections and sessions. Its
 * tokens get new principals too, so what was begun with them ends, but they stay valid.
 */
void user_end_logins(struct users *users, struct user *user);

/* With its tokens. Whoever still holds its principal can do nothing more. */
void users_remove(struct users *users, struct journal *journal, struct user *user);

/* Borrows its name, and gives up its rights. */
struct api_token_spec {
	struct user *user;
	struct slice name;
	struct rights rights;
	int64_t created_ms;
	int64_t expires_ms;
};

/* Adds the secret to `secret`, which is the only time that it is known. */
struct api_token *api_tokens_issue(struct users *users, struct journal *journal,
				   const struct api_token_spec *spec, struct buffer *secret);
void api_tokens_revoke(struct users *users, struct journal *journal, struct api_token *token);

/* NULL if it is unknown or has expired, or its user is suspended. */
struct api_token *api_tokens_find(const struct users *users, struct slice secret, int64_t now_ms);
