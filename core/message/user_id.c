#include "message/user_id.h"

struct slice user_id_of(struct slice properties)
{
	struct value value = properties_find(properties, SLICE(USER_ID_PROPERTY));

	return value.type == VALUE_STRING ? value.text : (struct slice){0};
}

/* Some STOMP clients trim a header's name. */
static bool reads_as_user_id(struct slice name)
{
	return slice_is(slice_trim(name), USER_ID_PROPERTY);
}

static bool is_unverified(const struct property *property, struct slice user)
{
	struct value value = property->value;

	return reads_as_user_id(property->name) && value.type != VALUE_NULL &&
	       !(value.type == VALUE_STRING && slice_equal(value.text, user));
}

/* The first JMSXUserID other than `user`, or the null value. */
static struct value find_unverified(struct slice properties, struct slice user)
{
	struct reader reader = reader_of(properties);

	for (struct property property; properties_next(&reader, &property);)
		if (is_unverified(&property, user))
			return property.value;
	return (struct value){.type = VALUE_NULL};
}

bool user_id_names_another(struct slice properties, struct slice user)
{
	return find_unverified(properties, user).type != VALUE_NULL;
}

static void replace_user_id(struct buffer *out, struct slice properties, struct property substitute)
{
	struct reader reader = reader_of(properties);

	for (struct property property; properties_next(&reader, &property);)
		if (!reads_as_user_id(property.name) &&
		    !slice_equal(property.name, substitute.name))
			properties_add(out, property.name, property.value);
	properties_add(out, substitute.name, substitute.value);
}

bool user_id_mark_as_claim(struct buffer *out, struct slice properties, struct slice user)
{
	struct value claim = find_unverified(properties, user);

	if (claim.type == VALUE_NULL)
		return false;
	replace_user_id(out, properties, (struct property){SLICE(CLAIMED_USER_ID_PROPERTY), claim});
	return true;
}

bool user_id_correct(struct buffer *out, struct slice properties, struct slice sender)
{
	if (!sender.length)
		return user_id_mark_as_claim(out, properties, sender);
	if (!user_id_names_another(properties, sender))
		return false;
	replace_user_id(out, properties,
			(struct property){SLICE(USER_ID_PROPERTY), value_string(sender)});
	return true;
}
