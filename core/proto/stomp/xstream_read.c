/*
 * Parses XStream's forms of a map, by Expat and Jansson. Any thread.
 */
#include <expat.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "format/base64.h"
#include "format/java_text.h"
#include "format/keywords.h"
#include "format/quantity.h"
#include "proto/stomp/xstream.h"

enum {
	COUNT_BYTES = 4,

	/* The depths of the elements of a map. */
	DEPTH_MAP = 1,
	DEPTH_ENTRY,
	DEPTH_SCALAR,
};

/* An entry has two scalars: its name, and then its value. The first error sticks. */
struct map_builder {
	struct buffer body;
	uint32_t count;
	unsigned scalars; /* of the current entry */
	struct buffer name;
	struct buffer text; /* of the current scalar */
	bool failed;

	XML_Parser xml;
	unsigned depth;
};

static bool read_integer(struct slice text, struct value *value)
{
	static const int64_t highest[] = {[VALUE_BYTE] = INT8_MAX,
					  [VALUE_SHORT] = INT16_MAX,
					  [VALUE_INT] = INT32_MAX,
					  [VALUE_LONG] = INT64_MAX};

	return slice_to_i64(text, &value->integer) && value->integer <= highest[value->type] &&
	       value->integer >= -highest[value->type] - 1;
}

static bool read_character(struct slice text, struct buffer *scratch)
{
	uint32_t point = 0;

	if (text_character(text, &point) != text.length || point > UINT16_MAX)
		return false;
	java_value_add_start(scratch, (struct java_value){.kind = JAVA_VALUE_CHARACTER,
							  .value = value_long(point)});
	return true;
}

/* `value` comes with its type, and may end up pointing into `text` or `scratch`. */
static bool read_scalar(struct buffer *text, struct value *value, struct buffer *scratch)
{
	const char *start = buffer_string(text);
	struct slice all = buffer_slice(text);
	bool valid = true;
	bool truth = false;
	char *end;

	if (value_is_integer(*value))
		return read_integer(slice_trim(all), value);
	if (value_is_real(*value)) {
		value->real = strtod(start, &end);
		return end > start && !slice_trim(slice_of(end)).length;
	}
	if (value->type == VALUE_BOOLEAN) {
		valid = quantity_read_bool(slice_trim(all), &truth);
		value->integer = truth;
	} else if (value->type == VALUE_STRING) {
		value->text = all;
	} else if (value->type != VALUE_NULL) {
		valid = value->type == VALUE_BYTES ? base64_decode(scratch, all)
						   : read_character(all, scratch);
		value->text = buffer_slice(scratch);
	}
	return valid;
}

static void end_scalar(struct map_builder *builder, const char *element)
{
	int type = keywords_find(xstream_type_names, slice_of(element));
	struct property member = {.name = buffer_slice(&builder->name)};
	struct buffer scratch = {0};

	if (type < 0) {
		builder->failed = true;
	} else if (builder->scalars++ == 0) {
		builder->name.length = 0;
		buffer_add(&builder->name, buffer_slice(&builder->text));
		builder->failed |=
			type != VALUE_STRING || !java_text_is_short(buffer_slice(&builder->name));
	} else {
		member.value.type = (enum value_type)type;
		builder->failed |= builder->scalars > 2 ||
				   !read_scalar(&builder->text, &member.value, &scratch);
		if (!builder->failed)
			java_value_add_named(&builder->body, member, STRING_ENCODING_JAVA);
	}
	builder->text.length = 0;
	buffer_free(&scratch);
}

static void end_entry(struct map_builder *builder)
{
	builder->failed |= builder->scalars != 2;
	builder->scalars = 0;
	builder->count++;
}

static void refuse_xml(struct map_builder *builder)
{
	builder->failed = true;
	XML_StopParser(builder->xml, XML_FALSE);
}

static void on_start(void *context, const XML_Char *element, const XML_Char **attributes)
{
	struct map_builder *builder = context;
	struct slice name = slice_of(element);

	/* XStream writes an attribute for a reference to an earlier value. */
	if (++builder->depth > DEPTH_SCALAR ||
	    (builder->depth == DEPTH_MAP && !slice_is(name, "map")) ||
	    (builder->depth == DEPTH_ENTRY && !slice_is(name, "entry")) ||
	    (builder->depth == DEPTH_SCALAR && attributes[0]))
		refuse_xml(builder);
}

static void on_end(void *context, const XML_Char *element)
{
	struct map_builder *builder = context;

	if (builder->depth == DEPTH_SCALAR)
		end_scalar(builder, element);
	else if (builder->depth == DEPTH_ENTRY)
		end_entry(builder);
	builder->depth--;
}

static void on_text(void *context, const XML_Char *bytes, int length)
{
	struct map_builder *builder = context;
	struct slice text = {bytes, (size_t)length};

	if (builder->depth == DEPTH_SCALAR)
		buffer_add(&builder->text, text);
	else if (slice_trim(text).length)
		refuse_xml(builder);
}

/* Without a document type there are no entities, whether external or recursive. */
static void on_document_type(void *context, const XML_Char *name, const XML_Char *system_id,
			     const XML_Char *public_id, int has_subset)
{
	(void)name, (void)system_id, (void)public_id, (void)has_subset;
	refuse_xml(context);
}

static void read_xml(struct map_builder *builder, struct slice text)
{
	builder->xml = XML_ParserCreate("UTF-8");
	if (!builder->xml) {
		builder->failed = true;
		return;
	}
	XML_SetUserData(builder->xml, builder);
	XML_SetElementHandler(builder->xml, on_start, on_end);
	XML_SetCharacterDataHandler(builder->xml, on_text);
	XML_SetStartDoctypeDeclHandler(builder->xml, on_document_type);
	if (XML_Parse(builder->xml, text.data, (int)text.length, XML_TRUE) != XML_STATUS_OK)
		builder->failed = true;
	XML_ParserFree(builder->xml);
}

/* In JSON, elements of one name form an array, and a single one may stand alone. */
static json_t *element_at(json_t *elements, size_t index)
{
	if (json_is_array(elements))
		return json_array_get(elements, index);
	return index ? NULL : elements;
}

/* XStream writes any text that looks like a number or a boolean without quotes. */
static void read_json_scalars(struct map_builder *builder, const char *element, json_t *scalars)
{
	json_t *scalar;

	for (size_t i = 0; (scalar = element_at(scalars, i)); i++) {
		if (json_is_string(scalar))
			buffer_add(&builder->text, (struct slice){json_string_value(scalar),
								  json_string_length(scalar)});
		else if (json_is_integer(scalar))
			value_add_plain(&builder->text, value_long(json_integer_value(scalar)));
		else if (json_is_real(scalar))
			value_add_plain(&builder->text, value_double(json_real_value(scalar)));
		else if (json_is_boolean(scalar))
			value_add_plain(&builder->text, value_boolean(json_is_true(scalar)));
		else
			builder->failed |= !json_is_null(scalar) || strcmp(element, "null") != 0;
		end_scalar(builder, element);
	}
}

static void read_json_entry(struct map_builder *builder, json_t *entry)
{
	read_json_scalars(builder, "string", json_object_get(entry, "string"));
	for (void *at = json_object_iter(entry); at; at = json_object_iter_next(entry, at))
		if (strcmp(json_object_iter_key(at), "string") != 0)
			read_json_scalars(builder, json_object_iter_key(at),
					  json_object_iter_value(at));
	end_entry(builder);
}

static void read_json(struct map_builder *builder, struct slice text)
{
	json_t *root =
		json_loadb(text.data, text.length, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
	json_t *maps = json_object_get(root, "map");
	json_t *map = element_at(maps, 0);
	json_t *entries = json_object_get(map, "entry");
	bool is_map = json_is_string(map)
			      ? !json_string_length(map)
			      : json_is_object(map) && json_object_size(map) == (entries != NULL);
	json_t *entry;

	builder->failed = !is_map || json_object_size(root) != 1 || element_at(maps, 1);
	for (size_t i = 0; !builder->failed && (entry = element_at(entries, i)); i++)
		read_json_entry(builder, entry);
	json_decref(root);
}

bool xstream_read_map(struct buffer *out, struct slice text, enum xstream_form form)
{
	struct map_builder builder = {0};

	if (form == XSTREAM_XML)
		read_xml(&builder, text);
	else
		read_json(&builder, text_skip_bom(text));
	if (!builder.failed) {
		buffer_add_big_endian(out, builder.count, COUNT_BYTES);
		buffer_add(out, buffer_slice(&builder.body));
	}
	buffer_free(&builder.body);
	buffer_free(&builder.name);
	buffer_free(&builder.text);
	return !builder.failed;
}
