#include "message/rights.h"

#include <assert.h>

#include "base/fields.h"
#include "base/limits.h"
#include "base/text.h"

#define BIT(right) (1U << (right))
#define GRANTABLE_RIGHTS \
	(BIT(RIGHT_SEND) | BIT(RIGHT_CONSUME) | BIT(RIGHT_BROWSE) | BIT(RIGHT_MANAGE))

const char *const role_names[] = {"app", "viewer", "operator", "admin", "backup", NULL};
const char *const right_names[] = {"send",    "consume",    "browse", "manage",
				   "observe", "administer", "backup", NULL};
const char *const grantable_names[] = {"send", "consume", "browse", "manage", NULL};

static const unsigned rights_of_role[] = {
	[ROLE_APP] = BIT(RIGHT_SEND) | BIT(RIGHT_CONSUME) | BIT(RIGHT_BROWSE),
	[ROLE_VIEWER] = BIT(RIGHT_OBSERVE),
	[ROLE_OPERATOR] =
		BIT(RIGHT_OBSERVE) | BIT(RIGHT_SEND) | BIT(RIGHT_BROWSE) | BIT(RIGHT_MANAGE),
	[ROLE_ADMIN] = BIT(RIGHT_COUNT) - 1,
	[ROLE_BACKUP] = BIT(RIGHT_BACKUP),
};

enum rights_tag {
	TAG_ROLE = 1,
	TAG_HAS_GRANTS,
	TAG_GRANTS, /* for each: its pattern, its type plus one, and its rights */
	TAG_ADDED_RIGHTS,
	TAG_COUNT,
};

void rights_free(struct rights *rights)
{
	array_each(grant, &rights->grants)
		free(grant->pattern);
	array_free(&rights->grants);
}

void rights_add_grant(struct rights *rights, struct slice pattern, int type, unsigned granted)
{
	array_push(&rights->grants, (struct grant){.pattern = slice_to_string(pattern),
						   .type = type,
						   .rights = granted});
}

struct rights rights_copy(const struct rights *rights)
{
	struct rights copy = {.role = rights->role,
			      .has_grants = rights->has_grants,
			      .added_rights = rights->added_rights};

	array_each(grant, &rights->grants)
		rights_add_grant(&copy, slice_of(grant->pattern), grant->type, grant->rights);
	return copy;
}

static unsigned rights_held(const struct rights *rights)
{
	return rights_of_role[rights->role] | rights->added_rights;
}

static bool includes_everywhere(const struct rights *rights, const struct rights *other)
{
	return !rights->has_grants && !(rights_held(other) & ~rights_held(rights));
}

void rights_unite(struct rights *sum, const struct rights *other)
{
	if (includes_everywhere(sum, other))
		return;
	if (includes_everywhere(other, sum)) {
		rights_free(sum);
		*sum = rights_copy(other);
		return;
	}

	unsigned everywhere = rights_held(sum->has_grants ? other : sum) & ~BIT(RIGHT_BACKUP);

	/* A role without grants counts as a grant of its own rights on every destination. */
	if (sum->has_grants != other->has_grants && everywhere)
		rights_add_grant(sum, SLICE(">"), -1, everywhere);
	array_each(grant, &other->grants)
		rights_add_grant(sum, slice_of(grant->pattern), grant->type, grant->rights);
	sum->has_grants |= other->has_grants;
	sum->added_rights = rights_held(sum) | rights_held(other);
	if (__builtin_popcount(rights_of_role[other->role]) >
	    __builtin_popcount(rights_of_role[sum->role]))
		sum->role = other->role;
}

bool rights_equal(const struct rights *one, const struct rights *other)
{
	bool equal = one->role == other->role && one->added_rights == other->added_rights &&
		     one->has_grants == other->has_grants &&
		     one->grants.count == other->grants.count;

	for (size_t i = 0; equal && i < one->grants.count; i++) {
		const struct grant *first = &one->grants.items[i];
		const struct grant *second = &other->grants.items[i];

		/* The other bits of a grant have no effect. */
		equal = first->type == second->type &&
			strcmp(first->pattern, second->pattern) == 0 &&
			!((first->rights ^ second->rights) & GRANTABLE_RIGHTS);
	}
	return equal;
}

static bool check_grant(enum role role, const struct grant *grant, struct status *status)
{
	if (!name_check_pattern(slice_of(grant->pattern), status))
		return false;
	if (role == ROLE_VIEWER && grant->rights & GRANTABLE_RIGHTS)
		return status_fail(status, STATUS_INVALID,
				   "A viewer only observes, so its grant names no right; give only "
				   "the pattern, as in --grant '=%s', or choose another role.",
				   grant->pattern);
	for (enum right right = 0; grantable_names[right]; right++)
		if (grant->rights & BIT(right) & ~rights_of_role[role])
			return status_fail(status, STATUS_INVALID,
					   "The role %s cannot %s, so that cannot be granted on "
					   "\"%s\"; leave it out, or choose another role.",
					   role_names[role], right_names[right], grant->pattern);
	return true;
}

bool rights_check(const struct rights *rights, struct status *status)
{
	if (rights->role == ROLE_ADMIN && rights->has_grants)
		return status_fail(status, STATUS_INVALID,
				   "An admin could lift any grants, so takes none; set them to "
				   "null, or choose the role operator.");
	if (rights->role == ROLE_BACKUP && rights->has_grants)
		return status_fail(status, STATUS_INVALID,
				   "A backup holds every destination, so the role backup takes no "
				   "grants; set them to null.");
	if (rights->grants.count > LIMIT_GRANTS)
		return status_fail(status, STATUS_TOO_LARGE,
				   "There are more than %d grants; use wildcards.", LIMIT_GRANTS);
	array_each(grant, &rights->grants)
		if (!check_grant(rights->role, grant, status))
			return false;
	return true;
}

void rights_encode(const struct rights *rights, struct buffer *out)
{
	struct buffer grants = {0};

	array_each(grant, &rights->grants) {
		fields_add_sized(&grants, slice_of(grant->pattern));
		fields_add_varint(&grants, (uint64_t)grant->type + 1);
		fields_add_varint(&grants, grant->rights);
	}
	fields_put_number(out, TAG_ROLE, rights->role);
	fields_put_number(out, TAG_HAS_GRANTS, rights->has_grants);
	fields_put_bytes(out, TAG_GRANTS, buffer_slice(&grants));
	fields_put_number(out, TAG_ADDED_RIGHTS, rights->added_rights);
	buffer_free(&grants);
}

bool rights_decode(struct rights *rights, struct slice bytes)
{
	struct field field[TAG_COUNT];

	if (!fields_read(bytes, field, TAG_COUNT) || field[TAG_ROLE].number >= ROLE_COUNT)
		return false;
	struct reader grants = reader_of(field[TAG_GRANTS].bytes);

	*rights = (struct rights){.role = (enum role)field[TAG_ROLE].number,
				  .has_grants = field[TAG_HAS_GRANTS].number,
				  .added_rights = (unsigned)field[TAG_ADDED_RIGHTS].number};
	while (reader_has_more(&grants)) {
		struct slice pattern = reader_sized(&grants);
		int type = (int)(reader_varint(&grants) % 3) - 1;

		rights_add_grant(rights, pattern, type, (unsigned)reader_varint(&grants));
	}
	return !grants.failed;
}

void rights_add_text(struct buffer *out, const struct rights *rights)
{
	buffer_printf(out, "%s%s", role_names[rights->role],
		      rights->has_grants && !rights->grants.count ? ", on no destination" : "");
	array_each(grant, &rights->grants) {
		buffer_add_string(out, grant == rights->grants.items ? ", with" : ";");
		for (enum right right = 0; grantable_names[right]; right++)
			if (grant->rights & BIT(right))
				buffer_printf(out, " %s", right_names[right]);
		buffer_printf(out, "%s on %s \"%s\"", grant->rights ? "" : " a view",
			      grant->type < 0 ? "any" : destination_type_names[grant->type],
			      grant->pattern);
	}
}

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
		struct principal *owner = principal->owner;

		rights_free(&principal->rights);
		free(principal->name);
		free(principal);
		principal = owner;
	}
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
	return principal->revoked || (principal->owner && principal->owner->revoked);
}

bool principal_has(const struct principal *principal, enum right right)
{
	assert(principal);
	for (; principal; principal = principal->owner)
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

static bool is_granted(const struct rights *rights, enum right right, struct queue_ref ref)
{
	/* What is in the queue of schedules is sent on, and may be for any destination. */
	bool means_all = !ref.name.length || is_schedules_queue(ref.type, ref.name);
	struct slice name = means_all ? SLICE(">") : ref.name;
	int type = means_all ? -1 : (int)ref.type;

	array_each(grant, &rights->grants)
		if (rights_of_grant(grant) & BIT(right) &&
		    (grant->type < 0 || grant->type == type) &&
		    name_covers(slice_of(grant->pattern), name))
			return true;
	/* The grants of one group do not limit the right to back up that another gives. */
	return !rights->has_grants || right == RIGHT_BACKUP;
}

bool principal_may(const struct principal *principal, enum right right, struct queue_ref ref)
{
	return principal_has(principal, right) && is_granted(&principal->rights, right, ref) &&
	       (!principal->owner || is_granted(&principal->owner->rights, right, ref));
}

bool principal_knows(const struct principal *principal, struct queue_ref ref)
{
	return is_granted(&principal->rights, RIGHT_OBSERVE, ref) &&
	       (!principal->owner || is_granted(&principal->owner->rights, RIGHT_OBSERVE, ref));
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

unsigned principal_effective_rights(const struct principal *token, struct rights *out)
{
	char all[] = ">";
	struct grant everything = {.pattern = all, .type = -1, .rights = BIT(RIGHT_COUNT) - 1};
	struct rights unlimited = {.grants = {.items = &everything, .count = 1}};
	const struct rights *own = &token->rights;
	const struct rights *owners = &token->owner->rights;
	unsigned allowed = rights_of_role[own->role] & rights_of_role[owners->role];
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

bool principal_require(const struct principal *principal, enum right right, struct queue_ref ref,
		       struct status *status)
{
	if (principal_may(principal, right, ref))
		return true;
	const char *through = principal->owner ? " with this token" : "";
	struct slice shown = text_prefix(ref.name, LIMIT_NAME_BYTES);

	if (principal->owner && !(rights_held(&principal->rights) & BIT(right)))
		return status_fail(status, STATUS_FORBIDDEN,
				   "This token has the role %s, which may not %s; use a token with "
				   "another role.",
				   role_names[principal->rights.role], right_names[right]);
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
	return status_fail(
		status, STATUS_FORBIDDEN,
		"User \"%s\" has no grant to %s on %s \"%.*s\"%s; ask an administrator for one.",
		principal->name, right_names[right], destination_type_names[ref.type],
		SLICE_ARGS(shown), through);
}

static bool has_overlapping_grant(const struct rights *rights, int type, struct slice pattern)
{
	array_each(grant, &rights->grants)
		if ((grant->type < 0 || type < 0 || grant->type == type) &&
		    name_overlaps(slice_of(grant->pattern), pattern))
			return true;
	return !rights->has_grants;
}

bool principal_observes_any(const struct principal *principal, int type, struct slice pattern)
{
	return principal_has(principal, RIGHT_OBSERVE) &&
	       has_overlapping_grant(&principal->rights, type, pattern) &&
	       (!principal->owner ||
		has_overlapping_grant(&principal->owner->rights, type, pattern));
}
