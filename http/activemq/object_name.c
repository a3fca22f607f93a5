#include "http/activemq/object_name.h"

#include "base/limits.h"
#include "base/text.h"

/* Takes the next `key=value` off `rest`. A comma between quotes belongs to the value. */
static struct slice take_property(struct slice *rest)
{
	bool is_quoted = false;
	size_t end = 0;

	for (; end < rest->length && (is_quoted || rest->data[end] != ','); end++) {
		if (is_quoted && rest->data[end] == '\\')
			end++;
		else if (rest->data[end] == '"')
			is_quoted = !is_quoted;
	}

	struct slice property = slice_prefix(*rest, end);

	*rest = end < rest->length ? slice_skip(*rest, end + 1) : (struct slice){0};
	return property;
}

static int compare_properties(const void *a, const void *b)
{
	return slice_compare(((const struct name_property *)a)->key,
			     ((const struct name_property *)b)->key);
}

/* False if a property is malformed, or a key occurs twice. */
static bool parse_properties(struct slice rest, struct object_name *name)
{
	while (rest.data) {
		struct slice text = take_property(&rest);
		struct name_property property;

		if (slice_is(text, "*")) {
			name->is_pattern = name->admits_more_keys = true;
			continue;
		}
		if (!slice_cut(text, '=', &property.key, &property.value) || !property.key.length)
			return false;
		name->is_pattern |= object_name_has_wildcard(property.value);
		array_push(&name->properties, property);
	}

	struct name_property *all = name->properties.items;

	if (all)
		qsort(all, name->properties.count, sizeof(*all), compare_properties);
	for (size_t i = 1; all && i < name->properties.count; i++)
		if (slice_equal(all[i - 1].key, all[i].key))
			return false;
	return true;
}

bool object_name_parse(struct slice text, struct object_name *name, struct status *status)
{
	struct slice shown = text_excerpt(text);
	struct slice rest;

	if (text.length > LIMIT_MBEAN_NAME_BYTES)
		return status_fail(status, STATUS_INVALID,
				   "The name of the MBean has %zu bytes, and the limit is %d; "
				   "shorten it.",
				   text.length, LIMIT_MBEAN_NAME_BYTES);
	name->text = text;
	if (!slice_cut(text, ':', &name->domain, &rest) || !rest.length ||
	    !parse_properties(rest, name))
		return status_fail(status, STATUS_INVALID,
				   "\"%.*s\" is not the name of an MBean; write "
				   "DOMAIN:KEY=VALUE,KEY=VALUE, with each key once.",
				   SLICE_ARGS(shown));
	name->is_pattern |= object_name_has_wildcard(name->domain);
	return true;
}

void object_name_free(struct object_name *name)
{
	array_free(&name->properties);
}

struct slice object_name_value(const struct object_name *name, const char *key)
{
	array_each(property, &name->properties)
		if (slice_is(property->key, key))
			return property->value;
	return (struct slice){0};
}

void object_name_add_canonical(struct buffer *out, const struct object_name *name)
{
	const char *separator = "";

	buffer_add(out, name->domain);
	buffer_add_byte(out, ':');
	array_each(property, &name->properties) {
		buffer_add_string(out, separator);
		buffer_add(out, property->key);
		buffer_add_byte(out, '=');
		buffer_add(out, property->value);
		separator = ",";
	}
	if (name->admits_more_keys)
		buffer_printf(out, "%s*", separator);
}

void object_name_add_encoded(struct buffer *out, struct slice text)
{
	for (size_t i = 0; i < text.length; i++) {
		char byte = text.data[i];

		if (byte == '?')
			buffer_add_string(out, "&qe;");
		else if (byte == '=')
			buffer_add_string(out, "&amp;");
		else if (byte == '*')
			buffer_add_string(out, "&ast;");
		else
			buffer_add_byte(out, slice_has(SLICE(":,'\""), byte) ? '_' : (uint8_t)byte);
	}
}

bool object_name_is_verbatim(struct slice value)
{
	return !slice_has(value, '_') && !slice_has(value, '&');
}

bool object_name_has_wildcard(struct slice value)
{
	return slice_has(value, '*') || slice_has(value, '?');
}

static struct slice skip_character(struct slice text)
{
	uint32_t unused;
	size_t length = text_character(text, &unused);

	return slice_skip(text, MAX(length, 1));
}

/* At a mismatch, the latest `*` takes one more character, and the match resumes behind it. */
bool object_name_fits(struct slice value, struct slice pattern)
{
	struct slice resumed_pattern = {0};
	struct slice resumed_value = {0};
	bool has_star = false;

	while (value.length) {
		if (slice_take_prefix(&pattern, "*")) {
			if (!pattern.length)
				return true;
			has_star = true;
			resumed_pattern = pattern;
			resumed_value = value;
		} else if (slice_take_prefix(&pattern, "?")) {
			value = skip_character(value);
		} else if (pattern.length && pattern.data[0] == value.data[0]) {
			pattern = slice_skip(pattern, 1);
			value = slice_skip(value, 1);
		} else if (has_star) {
			pattern = resumed_pattern;
			value = resumed_value = skip_character(resumed_value);
		} else {
			return false;
		}
	}
	while (slice_take_prefix(&pattern, "*"))
		continue;
	return !pattern.length;
}
