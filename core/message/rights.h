/*
 * Authorisation: the one check behind every protocol and route. Loop thread.
 *
 * A role bounds what a user may do. Without grants it applies to every destination; with grants,
 * only where one matches. Every session and request holds a principal, which is updated in place,
 * so a change of rights applies from the next operation on.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "message/name.h"

/* Stored: never renumber. A higher number does not mean more rights. */
enum role {
	ROLE_APP,
	ROLE_VIEWER,
	ROLE_OPERATOR,
	ROLE_ADMIN,
	ROLE_BACKUP,
	ROLE_COUNT,
};

/* Stored: never renumber. The first four can be granted; `manage` implies `send` and `browse`. */
enum right {
	RIGHT_SEND,
	RIGHT_CONSUME,
	RIGHT_BROWSE,
	RIGHT_MANAGE,
	RIGHT_OBSERVE, /* read counts and states; any grant implies it */
	RIGHT_ADMINISTER,
	RIGHT_BACKUP, /* download a copy of the whole store */
	RIGHT_COUNT,
};

extern const char *const role_names[];
extern const char *const right_names[];
extern const char *const grantable_names[];

struct grant {
	char *pattern;
	int type;           /* an enum destination_type, or -1 for both */
	unsigned rights;    /* a bit for each enum right */
	unsigned variables; /* a bit for each enum grant_variable in the pattern */
};

struct rights {
	enum role role;
	bool has_grants; /* true with an empty list means access to no destination */
	ARRAY_OF(struct grant) grants;
	unsigned added_rights; /* a bit for each right that further groups add to the role */
};

void rights_free(struct rights *rights);
void rights_add_grant(struct rights *rights, struct slice pattern, int type, unsigned granted);

/* A bit for each right of the role. rights_held() also counts those that groups add. */
unsigned role_rights(enum role role);
unsigned rights_held(const struct rights *rights);

/* A copy for the caller to free. */
struct rights rights_copy(const struct rights *rights);
bool rights_equal(const struct rights *one, const struct rights *other);

/*
 * Adds `other` to `sum`, as for a member of two groups. Each right then holds only where one of the
 * two gave it, except that any grant implies `observe`. The role is the one with more rights.
 */
void rights_unite(struct rights *sum, const struct rights *other);

/*
 * Refuses grants on a role that takes none, a malformed pattern, and a granted right that the role
 * lacks.
 */
bool rights_check(const struct rights *rights, struct status *status);

void rights_encode(const struct rights *rights, struct buffer *out);
bool rights_decode(struct rights *rights, struct slice bytes);

/* Adds a description, such as `app, with send on any "orders.>"`. */
void rights_add_text(struct buffer *out, const struct rights *rights);

/*
 * An authenticated user or token, or one of its connections; see principal_bind_client().
 * Reference-counted.
 */
struct principal {
	size_t references;
	char *name;
	struct rights rights;
	struct principal *owner;   /* a token's user, whose rights bound the token's; else NULL */
	struct principal *account; /* a connection's user or token; else NULL */
	bool revoked;
	bool has_expired; /* it was revoked because its access token expired */
	char client_id[]; /* only if `account` is set */
};

NEVER_NULL struct principal *principal_create(struct slice name, enum role role);
struct principal *principal_retain(struct principal *principal);
void principal_release(struct principal *principal);

/*
 * Gives a connection's principal its client id, if a grant names ${client_id}. `*principal` is then
 * replaced with one for that connection alone, which follows the rights of the original. Of its
 * fields, only `name` may be read directly. Call this again whenever rights have changed.
 */
void principal_bind_client(struct principal **principal, struct slice client_id);

/* The form in which another node gets a principal. Decoding updates all but the name in place. */
void principal_encode(const struct principal *principal, struct buffer *out);
void principal_decode(struct principal *principal, struct slice bytes);

bool principal_is_revoked(const struct principal *principal);
bool principal_has_expired(const struct principal *principal);

/* Whether the principal's role has the right, regardless of grants. */
bool principal_has(const struct principal *principal, enum right right);

/* Whether the right holds on all that `ref` matches. An empty name means every destination. */
bool principal_may(const struct principal *principal, enum right right, struct queue_ref ref);

/* As principal_may(), for any right at all. An application may learn of such a destination. */
bool principal_knows(const struct principal *principal, struct queue_ref ref);

/*
 * A copy of the principal's own rights, for the caller to free. Variables are replaced, and a grant
 * that then matches nothing is left out.
 */
struct rights principal_expanded_rights(const struct principal *principal);

/*
 * Intersects a token's expanded rights with its owner's. Initialises `out` with the resulting
 * grants, and returns a bit for each right that the token has on some destination.
 */
unsigned principal_effective_rights(const struct principal *token, struct rights *out);

/* As principal_may(), with a refusal that names the remedy. */
bool principal_require(const struct principal *principal, enum right right, struct queue_ref ref,
		       struct status *status);

/* Whether the principal may observe some destination that matches. A `type` of -1 means both. */
bool principal_observes_any(const struct principal *principal, int type, struct slice pattern);
