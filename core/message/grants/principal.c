/*
 * Principals, and the checks of their rights. Loop thread. The interface is in message/rights.h.
 */
#include <assert.h>

#include "base/fields.h"
#include "base/limits.h"
#include "base/text.h"
#include "message/grants/variables.h"
#include "message/rights.h"

#define BIT(number) (1U << (number))

struct principal *principal_create(struct slice name, enum role role)
{
	struct principal *principal = NEW(struct principal);

	*principal = (struct principal){
		.references = 1, .name = slice_to_string(name), .rights.role = role};
	return principal;
}

struct principal *principal_retain(struct principal *principal)
{
	if (principal)
		principal->references++;
	return principal;
}

void principal_release(struct principal *principal)
{
	while (principal && --principal->references == 0) {
		struct principal *next = principal->account ? principal->account : principal->owner;

		rights_free(&principal->rights);
		if (!principal->account)
			free(principal->name);
		free(principal);
		principal = next;
	}
}

static bool names_client_id(const struct principal *principal)
{
	for (; principal; principal = principal->owner)
		array_each(grant, &principal->rights.grants)
			if (grant->variables & BIT(GRANT_CLIENT_ID))
				return true;
	return false;
}

void principal_bind_client(struct principal **principal, struct slice client_id)
{
	struct principal *account = *principal;

	if (!client_id.length || account->account || !names_client_id(account))
		return;

	struct principal *bound = memory_zeroed(1, sizeof(*bound) + client_id.length + 1);

	/* Its own list of grants is empty, so code that overlooks `account` allows nothing. */
	*bound = (struct principal){.references = 1,
				    .name = account->name,
				    .rights.has_grants = true,
				    .account = account};
	slice_copy(bound->client_id, client_id);
	*principal = bound;
}

/* The user or token that holds the principal's rights. */
static const struct principal *account_of(const struct principal *principal)
{
	return principal->account ? principal->account : principal;
}

/* A token has the name of its owner, so the same values serve the grants of both. */
static struct grant_values values_of(const struct principal *principal)
{
	return (struct grant_values){{
		[GRANT_USER] = slice_of(principal->name),
		[GRANT_CLIENT_ID] = slice_of(principal->account ? principal->client_id : ""),
	}};
}

/* The grant's pattern as it applies to the principal. Its `data` is NULL if it matches nothing. */
static struct slice pattern_for(const struct principal *principal, const struct grant *grant,
				struct expanded_pattern *storage)
{
	if (!grant->variables)
		return slice_of(grant->pattern);

	struct grant_values values = values_of(principal);

	return grant_variables_expand(slice_of(grant->pattern), &values, storage);
}

static void add_rights(const struct principal *principal, struct buffer *out)
{
	struct buffer encoded = {0};

	rights_encode(&principal->rights, &encoded);
	fields_add_sized(out, buffer_slice(&encoded));
	buffer_free(&encoded);
}

void principal_encode(const struct principal *principal, struct buffer *out)
{
	principal = account_of(principal);
	buffer_add_byte(out, principal_is_revoked(principal));
	add_rights(principal, out);
	if (principal->owner)
		add_rights(principal->owner, out);
}

static void take_rights(struct principal *principal, struct reader *reader)
{
	rights_free(&principal->rights);
	principal->rights = (struct rights){0};
	if (!rights_decode(&principal->rights, reader_sized(reader)))
		reader_fail(reader);
}

void principal_decode(struct principal *principal, struct slice bytes)
{
	struct reader reader = reader_of(bytes);

	if (principal->account)
		principal = principal->account;
	principal->revoked = reader_byte(&reader);
	take_rights(principal, &reader);
	if (reader_has_more(&reader)) {
		if (!principal->owner)
			principal->owner = principal_create(slice_of(principal->name), ROLE_APP);
		take_rights(principal->owner, &reader);
	}
	principal->revoked |= reader.failed;
}

bool principal_is_revoked(const struct principal *principal)
{
	principal = account_of(principal);
	return principal->revoked || (principal->owner && principal->owner->revoked);
}

bool principal_has_expired(const struct principal *principal)
{
	return account_of(principal)->has_expired;
}

bool principal_has(const struct principal *principal, enum right right)
{
	assert(principal);
	for (principal = account_of(principal); principal; principal = principal->owner)
		if (principal->revoked || !(rights_held(&principal->rights) & BIT(right)))
			return false;
	return true;
}

/* `manage` implies `send` and `browse`, since moving and editing messages amounts to both. */
static unsigned rights_of_grant(const struct grant *grant)
{
	return grant->rights | BIT(RIGHT_OBSERVE) |
	       (grant->rights & BIT(RIGHT_MANAGE) ? BIT(RIGHT_SEND) | BIT(RIGHT_BROWSE) : 0);
}

static bool is_granted(const struct principal *principal, const struct rights *rights,
		       enum right right, struct queue_ref ref)
{
	/* The schedules and the retained messages may be for any destination. */
	bool means_all = !ref.name.length || is_broker_queue(ref.type, ref.name);
	struct slice name = means_all ? SLICE(">") : ref.name;
	int type = means_all ? -1 : (int)ref.type;

	array_each(grant, &rights->grants) {
		if (!(rights_of_grant(grant) & BIT(right)) ||
		    (grant->type >= 0 && grant->type != type))
			continue;

		struct expanded_pattern storage;
		struct slice pattern = pattern_for(principal, grant, &storage);

		if (pattern.data && name_covers(pattern, name))
			return true;
	}
	/* The grants of one group do not limit the right to back up that another gives. */
	return !rights->has_grants || right == RIGHT_BACKUP;
}

static bool is_granted_with_owner(const struct principal *principal, enum right right,
				  struct queue_ref ref)
{
	const struct principal *account = account_of(principal);

	return is_granted(principal, &account->rights, right, ref) &&
	       (!account->owner || is_granted(principal, &account->owner->rights, right, ref));
}

bool principal_may(const struct principal *principal, enum right right, struct queue_ref ref)
{
	return principal_has(principal, right) && is_granted_with_owner(principal, right, ref);
}

bool principal_knows(const struct principal *principal, struct queue_ref ref)
{
	return is_granted_with_owner(principal, RIGHT_OBSERVE, ref);
}

struct rights principal_expanded_rights(const struct principal *principal)
{
	const struct rights *rights = &account_of(principal)->rights;
	struct rights expanded = {.role = rights->role,
				  .has_grants = rights->has_grants,
				  .added_rights = rights->added_rights};

	array_each(grant, &rights->grants) {
		struct expanded_pattern storage;
		struct slice pattern = pattern_for(principal, grant, &storage);

		if (pattern.data)
			rights_add_grant(&expanded, pattern, grant->type, grant->rights);
	}
	return expanded;
}

/* Adds the pattern of the names that two overlapping patterns both match. */
static void add_common_pattern(struct buffer *out, struct slice one, struct slice other)
{
	while (one.data && other.data) {
		struct slice rest_of_one = one;
		struct slice rest_of_other = other;
		struct slice left;
		struct slice right;

		slice_next_part(&one, '.', &left);
		slice_next_part(&other, '.', &right);
		if (slice_is(left, ">") || slice_is(right, ">")) {
			buffer_add(out, slice_is(left, ">") ? rest_of_other : rest_of_one);
			return;
		}
		buffer_add(out, slice_is(left, "*") ? right : left);
		buffer_add_string(out, one.data && other.data ? "." : "");
	}
}

/* Adds the intersection of two grants, and returns its rights. 0 if the intersection is empty. */
static unsigned add_common_grant(struct rights *out, const struct grant *one,
				 const struct grant *other, unsigned allowed)
{
	unsigned common = rights_of_grant(one) & rights_of_grant(other) & allowed;
	struct buffer pattern = {0};

	if (!common || (one->type >= 0 && other->type >= 0 && one->type != other->type) ||
	    !name_overlaps(slice_of(one->pattern), slice_of(other->pattern)))
		return 0;
	if (out->grants.count < LIMIT_GRANTS) {
		add_common_pattern(&pattern, slice_of(one->pattern), slice_of(other->pattern));
		rights_add_grant(out, buffer_slice(&pattern), MAX(one->type, other->type), common);
		buffer_free(&pattern);
	}
	return common;
}

static unsigned intersect(const struct rights *own, const struct rights *owners, struct rights *out)
{
	char all[] = ">";
	struct grant everything = {.pattern = all, .type = -1, .rights = BIT(RIGHT_COUNT) - 1};
	struct rights unlimited = {.grants = {.items = &everything, .count = 1}};
	unsigned allowed = role_rights(own->role) & role_rights(owners->role);
	unsigned held = 0;

	*out = (struct rights){.role = own->role,
			       .has_grants = own->has_grants || owners->has_grants};
	if (!out->has_grants)
		return allowed;
	array_each(one, &(own->has_grants ? own : &unlimited)->grants)
		array_each(other, &(owners->has_grants ? owners : &unlimited)->grants)
			held |= add_common_grant(out, one, other, allowed);
	return held;
}

unsigned principal_effective_rights(const struct principal *token, struct rights *out)
{
	struct rights own = principal_expanded_rights(token);
	struct rights owners = principal_expanded_rights(token->owner);
	unsigned held = intersect(&own, &owners, out);

	rights_free(&own);
	rights_free(&owners);
	return held;
}

/* Returns a bit for each variable that a grant of the right names, and that has no usable value. */
static unsigned unusable_variables(const struct principal *principal, enum right right)
{
	struct grant_values values = values_of(principal);
	unsigned named = 0;

	for (const struct principal *holder = account_of(principal); holder; holder = holder->owner)
		array_each(grant, &holder->rights.grants)
			if (rights_of_grant(grant) & BIT(right))
				named |= grant->variables;
	for (enum grant_variable variable = 0; variable < GRANT_VARIABLE_COUNT; variable++)
		if (grant_value_is_usable(values.of[variable]))
			named &= ~BIT(variable);
	return named;
}

bool principal_require(const struct principal *principal, enum right right, struct queue_ref ref,
		       struct status *status)
{
	if (principal_may(principal, right, ref))
		return true;
	const struct principal *account = account_of(principal);
	const char *through = account->owner ? " with this token" : "";
	struct slice shown = text_prefix(ref.name, LIMIT_NAME_BYTES);

	if (account->owner && !(rights_held(&account->rights) & BIT(right)))
		return status_fail(status, STATUS_FORBIDDEN,
				   "This token has the role %s, which may not %s; use a token with "
				   "another role.",
				   role_names[account->rights.role], right_names[right]);
	if (!principal_has(principal, right))
		return status_fail(
			status, STATUS_FORBIDDEN,
			"User \"%s\" has no role that may %s; ask an administrator for one.",
			principal->name, right_names[right]);
	if (!ref.name.length)
		return status_fail(status, STATUS_FORBIDDEN,
				   "User \"%s\" may %s only some destinations%s, and this concerns "
				   "them all; ask an administrator for a grant on \">\".",
				   principal->name, right_names[right], through);

	unsigned unusable = unusable_variables(principal, right);

	if (unusable)
		return status_fail(status, STATUS_FORBIDDEN,
				   "User \"%s\" has no grant to %s on %s \"%.*s\"%s. A grant with "
				   "%s does not apply, because that value is missing or cannot be "
				   "a part of a name; use one such as sensor-7.",
				   principal->name, right_names[right],
				   destination_type_names[ref.type], SLICE_ARGS(shown), through,
				   grant_variable_names[__builtin_ctz(unusable)]);
	return status_fail(
		status, STATUS_FORBIDDEN,
		"User \"%s\" has no grant to %s on %s \"%.*s\"%s; ask an administrator for one.",
		principal->name, right_names[right], destination_type_names[ref.type],
		SLICE_ARGS(shown), through);
}

static bool has_overlapping_grant(const struct principal *principal, const struct rights *rights,
				  int type, struct slice pattern)
{
	array_each(grant, &rights->grants) {
		struct expanded_pattern storage;
		struct slice granted = pattern_for(principal, grant, &storage);

		if ((grant->type < 0 || type < 0 || grant->type == type) && granted.data &&
		    name_overlaps(granted, pattern))
			return true;
	}
	return !rights->has_grants;
}

bool principal_observes_any(const struct principal *principal, int type, struct slice pattern)
{
	const struct principal *account = account_of(principal);

	return principal_has(principal, RIGHT_OBSERVE) &&
	       has_overlapping_grant(principal, &account->rights, type, pattern) &&
	       (!account->owner ||
		has_overlapping_grant(principal, &account->owner->rights, type, pattern));
}
