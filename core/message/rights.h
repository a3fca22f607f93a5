/*
 * Who may do what: the one check behind every protocol and route. Loop thread.
 *
 * A role says what someone may do at most. Without grants that holds for every destination; with
 * them, only where one matches. Whoever acts holds a principal, which is changed in place, so a
 * change of rights counts from the next step on.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "message/name.h"

/* Stored: never renumber. */
enum role {
	ROLE_APP,
	ROLE_VIEWER,
	ROLE_OPERATOR,
	ROLE_ADMIN,
	ROLE_COUNT,
};

/* Stored: never renumber. The first four can be granted, and `manage` brings `send` and `browse`.
 */
enum right {
	RIGHT_SEND,
	RIGHT_CONSUME,
	RIGHT_BROWSE,
	RIGHT_MANAGE,
	RIGHT_OBSERVE, /* counts and states; any grant brings it */
	RIGHT_ADMINISTER,
	RIGHT_COUNT,
};

extern const char *const role_names[];
extern const char *const right_names[];
extern const char *const grantable_names[];

struct grant {
	char *pattern;
	int type;        /* an enum destination_type, or -1 for both */
	unsigned rights; /* a bit for each */
};

struct rights {
	enum role role;
	bool has_grants; /* even an empty list of them restricts */
	ARRAY_OF(struct grant) grants;
};

void rights_free(struct rights *rights);
void rights_add_grant(struct rights *rights, struct slice pattern, int type, unsigned granted);

/* Refuses a grant that could not mean what it seems to. */
bool rights_check(const struct rights *rights, struct status *status);

void rights_encode(const struct rights *rights, struct buffer *out);
bool rights_decode(struct rights *rights, struct slice bytes);

/* Adds such as `app, with send on "orders.>"`. */
void rights_add_text(struct buffer *out, const struct rights *rights);

struct principal {
	size_t references;
	char *name;
	struct rights rights;
	struct principal *owner; /* of a token, which can never do more than that; else NULL */
	bool revoked;
};

NEVER_NULL struct principal *principal_create(struct slice name, enum role role);
struct principal *principal_retain(struct principal *principal);
void principal_release(struct principal *principal);

/* For another node. Decoding changes a principal in place, all but its name. */
void principal_encode(const struct principal *principal, struct buffer *out);
void principal_decode(struct principal *principal, struct slice bytes);

bool principal_is_revoked(const struct principal *principal);

/* Whether its role has the right at all. */
bool principal_has(const struct principal *principal, enum right right);

/* On all that the name, which may have wildcards, stands for. No name stands for everything. */
bool principal_may(const struct principal *principal, enum right right, struct queue_ref place);

/*
 * What a token can really do, which is what both it and its owner may. Returns a bit for each right
 * that it has somewhere, and starts `out` with the grants that say where.
 */
unsigned principal_effective_rights(const struct principal *token, struct rights *out);

/* As principal_may(), with a refusal that names the remedy. */
bool principal_require(const struct principal *principal, enum right right, struct queue_ref place,
		       struct status *status);

/* Whether it may observe any of the destinations that a pattern stands for. -1 is either type. */
bool principal_observes_any(const struct principal *principal, int type, struct slice pattern);
