#include "message/rights.h"

#include "base/fields.h"
#include "base/limits.h"
#include "message/grants/variables.h"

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
						   .rights = granted,
						   .variables = grant_variables_in(pattern)});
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

unsigned role_rights(enum role role)
{
	return rights_of_role[role];
}

unsigned rights_held(const struct rights *rights)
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
