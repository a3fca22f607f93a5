/* Grants that name ${user} or ${client_id}. */
#include "base/limits.h"
#include "message/grants/variables.h"
#include "message/rights.h"
#include "support/unit.h"

#define SEND (1U << RIGHT_SEND)

static void add_grant(struct principal *principal, const char *pattern)
{
	principal->rights.has_grants = true;
	rights_add_grant(&principal->rights, slice_of(pattern), -1, SEND);
}

static struct principal *user_with(struct slice name, const char *pattern)
{
	struct principal *user = principal_create(name, ROLE_APP);

	add_grant(user, pattern);
	return user;
}

static struct principal *connection_of(struct principal *user, struct slice client_id)
{
	struct principal *connection = principal_retain(user);

	principal_bind_client(&connection, client_id);
	return connection;
}

static bool may_send(const struct principal *principal, const char *topic)
{
	return principal_may(
		principal, RIGHT_SEND,
		(struct queue_ref){.type = DESTINATION_TOPIC, .name = slice_of(topic)});
}

TEST(grant_variable_matches_one_part_with_slashes_for_dots)
{
	struct principal *user = user_with(SLICE("a.b"), "d.${user}.>");

	assert_true(may_send(user, "d.a/b.x"));
	assert_true(may_send(user, "d.a/b.*"));
	assert_false(may_send(user, "d.a.b.x"));
	assert_false(may_send(user, "d.*.x"));
	assert_false(may_send(user, "d.${user}.x"));
	principal_release(user);
}

TEST(grant_variable_costs_a_connection_nothing_until_a_grant_names_its_client_id)
{
	struct principal *user = user_with(SLICE("ann"), "u.${user}");
	struct principal *connection = connection_of(user, SLICE("one"));

	assert_true(connection == user);
	add_grant(user, "c.${client_id}");
	principal_bind_client(&connection, SLICE("one"));
	assert_true(may_send(connection, "c.one") && may_send(connection, "u.ann"));
	assert_false(may_send(user, "c.one") || may_send(user, "c."));

	user->revoked = user->has_expired = true;
	principal_release(user);
	assert_true(principal_is_revoked(connection) && principal_has_expired(connection));
	assert_false(may_send(connection, "c.one"));
	principal_release(connection);
}

TEST(grant_variable_survives_the_way_to_another_node)
{
	struct principal *token = user_with(SLICE("ann"), "d.*.${client_id}");
	struct principal *remote = user_with(SLICE("ann"), "old.${client_id}");
	struct buffer encoded = {0};

	token->owner = user_with(SLICE("ann"), "d.${user}.*");
	principal_bind_client(&token, SLICE("one"));
	principal_bind_client(&remote, SLICE("one"));
	principal_encode(token, &encoded);
	principal_decode(remote, buffer_slice(&encoded));

	assert_true(may_send(remote, "d.ann.one"));
	assert_false(may_send(remote, "d.bob.one") || may_send(remote, "d.ann.two"));
	assert_false(may_send(remote, "old.one"));
	buffer_free(&encoded);
	principal_release(remote);
	principal_release(token);
}

TEST(grant_variable_that_is_unknown_stays_literal_in_a_stored_grant)
{
	struct principal *old = user_with(SLICE("ann"), "${team}.x${user}");
	struct principal *loaded = principal_create(SLICE("ann"), ROLE_APP);
	struct buffer stored = {0};
	struct status status;

	rights_encode(&old->rights, &stored);
	assert_true(rights_decode(&loaded->rights, buffer_slice(&stored)));
	assert_true(rights_check(&loaded->rights, &status));
	assert_true(may_send(loaded, "${team}.x${user}"));
	assert_false(may_send(loaded, "${team}.xann"));
	buffer_free(&stored);
	principal_release(loaded);
	principal_release(old);
}

TEST(grant_variable_works_up_to_the_longest_name)
{
	char name[LIMIT_NAME_BYTES + 1] = {0};

	memset(name, 'n', LIMIT_NAME_BYTES);

	struct principal *fits = user_with(slice_of(name), "${user}.>");
	struct principal *too_long = user_with(slice_of(name), "${user}.${user}.>");

	assert_true(may_send(fits, name));
	assert_false(may_send(too_long, name));
	principal_release(fits);
	principal_release(too_long);
}

/* Few and short pieces, so that values often differ only in characters with a meaning. */
static void roll_text(uint64_t *seed, struct buffer *out)
{
	static const char *const pieces[] = {"a", "a", "b", ".", ".",     "/",      "*",      ">",
					     "+", "#", ",", " ", "queue", "queue:", "${user}"};

	for (uint64_t count = dice_roll(seed, 4); count > 0; count--)
		buffer_add_string(out, pieces[dice_roll(seed, sizeof(pieces) / sizeof(*pieces))]);
}

/* Asserts that the value's only part is a literal one that no reader of addresses changes. */
static void check_part(struct slice part)
{
	assert_true(part.length > 0);
	assert_false(slice_has(part, '.') || slice_has(part, ',') || name_is_pattern(part));
	assert_true(slice_equal(address_parse(slice_trim(part), DESTINATION_TOPIC).name, part));
}

/* Asserts that `one` may use no name of `other`, and nothing outside its own part. */
static void check_isolation(const struct principal *one, const struct principal *other,
			    bool is_same_value, struct slice probe)
{
	struct rights own = principal_expanded_rights(one);
	struct rights others = principal_expanded_rights(other);
	struct slice part = {0};
	struct slice probed = {0};
	struct slice rest = probe;
	struct queue_ref ref = {.type = DESTINATION_TOPIC, .name = probe};

	array_each(grant, &own.grants) {
		part = slice_prefix(slice_of(grant->pattern),
				    strlen(grant->pattern) - strlen(".>"));
		check_part(part);
		assert_true(may_send(one, grant->pattern));
		array_each(foreign, &others.grants)
			assert_true(name_overlaps(slice_of(grant->pattern),
						  slice_of(foreign->pattern)) == is_same_value);
	}
	slice_next_part(&rest, '.', &probed);
	assert_true(principal_may(one, RIGHT_SEND, ref) ==
		    (part.length && slice_equal(part, probed)));
	rights_free(&own);
	rights_free(&others);
}

TEST(grant_variable_is_widened_by_no_value)
{
	struct principal *fleet = user_with(SLICE("fleet"), "${client_id}.>");
	uint64_t seed = 1;
	int usable = 0;

	for (int round = 0; round < 50000; round++) {
		struct buffer name = {0};
		struct buffer client_id = {0};
		struct buffer probe = {0};

		roll_text(&seed, &name);
		roll_text(&seed, &client_id);
		roll_text(&seed, &probe);

		struct principal *user = user_with(buffer_slice(&name), "${user}.>");
		struct principal *device = connection_of(fleet, buffer_slice(&client_id));
		bool is_same = slice_equal(buffer_slice(&name), buffer_slice(&client_id));

		check_isolation(user, device, is_same, buffer_slice(&probe));
		check_isolation(device, user, is_same, buffer_slice(&probe));
		usable += grant_value_is_usable(buffer_slice(&name));
		principal_release(user);
		principal_release(device);
		buffer_free(&name);
		buffer_free(&client_id);
		buffer_free(&probe);
	}
	assert_true(usable > 5000);
	principal_release(fleet);
}
