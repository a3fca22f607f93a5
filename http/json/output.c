#include "http/json/output.h"

#include <inttypes.h>
#include <math.h>

#include "admin/definitions.h"
#include "base/text.h"
#include "format/base64.h"
#include "format/timestamp.h"

json_t *output_text(struct slice text)
{
	json_t *string = json_stringn(text.length ? text.data : "", text.length);
	struct buffer repaired = {0};

	if (string)
		return string;
	text_add_repaired(&repaired, text);
	string = json_stringn(repaired.data, repaired.length);
	buffer_free(&repaired);
	return string;
}

json_t *output_text_or_null(struct slice text)
{
	return text.length ? output_text(text) : json_null();
}

json_t *output_id(uint64_t id)
{
	return id ? json_sprintf("%" PRIu64, id) : json_null();
}

json_t *output_count(uint64_t count)
{
	return json_integer((json_int_t)count);
}

json_t *output_time(int64_t ms)
{
	return ms ? json_string(timestamp_format(ms).text) : json_null();
}

void output_set(json_t *object, const char *name, json_t *value)
{
	if (json_object_set_new(object, name, value))
		memory_exhausted();
}

json_t *output_ref(struct queue_ref ref)
{
	json_t *object = json_pack("{s:s, s:o}", "type", destination_type_names[ref.type], "name",
				   output_text(ref.name));

	if (ref.subscription.length)
		output_set(object, "subscription", output_text(ref.subscription));
	return object;
}

json_t *output_value(struct value value)
{
	struct buffer text = {0};

	if (value.type == VALUE_NULL)
		return json_null();
	if (value.type == VALUE_BOOLEAN)
		return json_boolean(value.integer);
	if (value_is_integer(value))
		return json_integer(value.integer);
	/* Through its text, so that the float 0.1 does not show the tail that a double gives it. */
	value_add_text(&text, value);

	json_t *json = value_is_real(value) && isfinite(value.real)
			       ? json_real(strtod(buffer_string(&text), NULL))
			       : output_text(buffer_slice(&text));

	buffer_free(&text);
	return json;
}

json_t *output_pause(const struct pause *pause)
{
	if (pause->scope == PAUSE_NONE)
		return json_null();
	return json_pack("{s:s, s:o, s:o, s:o}", "state", pause_state_names[pause->scope], "by",
			 output_text(slice_of(pause->by)), "at", output_time(pause->at_ms),
			 "reason", output_text_or_null(slice_of(pause->reason)));
}

void output_set_text(json_t *object, const char *name, struct slice text)
{
	if (text.length)
		output_set(object, name, output_text(text));
}

void output_set_template(json_t *object, struct slice sentence, const struct argument_spans *spans)
{
	struct buffer template = {0};
	json_t *arguments = json_array();

	if (spans)
		template_add_text(&template, sentence, spans);
	for (size_t i = 0; spans && i < spans->count; i++)
		json_array_append_new(arguments,
				      output_text(template_argument(sentence, spans, i)));
	output_set(object, "template", output_text_or_null(buffer_slice(&template)));
	output_set(object, "arguments", arguments);
	buffer_free(&template);
}

json_t *output_page(json_t *items, json_t *next)
{
	return json_pack("{s:o, s:o}", "items", items, "next", next);
}

json_t *output_attribute(const struct attribute *attribute, const void *values)
{
	struct value value = attribute_get(attribute, values);

	if (attribute->type != ATTRIBUTE_FORWARDS || value.type == VALUE_NULL)
		return output_value(value);

	struct reader reader = reader_of(value.text);
	json_t *forwards = json_array();

	for (struct property forward; properties_next(&reader, &forward);)
		json_array_append_new(forwards, json_pack("{s:o, s:o}", "queue",
							  output_text(forward.name), "selector",
							  output_text_or_null(forward.value.text)));
	return forwards;
}

json_t *output_attributes(json_t *object, const struct schema *schema, const void *values)
{
	for (size_t i = 0; i < schema->count; i++)
		if (!schema->table[i].secret)
			output_set(object, schema->table[i].name,
				   output_attribute(&schema->table[i], values));
	return object;
}

json_t *output_own_attributes(const struct schema *schema, struct slice properties)
{
	json_t *object = json_object();
	struct status unused;
	union attribute_values values;

	schema_init(schema, &values);
	schema_set(schema, &values, properties, &unused);
	for (const struct attribute *row = schema->table; row < schema->table + schema->count;
	     row++)
		if (schema_is_own(schema, row, &values))
			output_set(object, row->name, output_attribute(row, &values));
	return object;
}

json_t *output_base64(struct slice bytes)
{
	struct buffer text = {0};

	base64_encode(&text, bytes);

	json_t *json = output_text(buffer_slice(&text));

	buffer_free(&text);
	return json;
}

json_t *output_words(const char *const *words)
{
	json_t *list = words ? json_array() : json_null();

	for (; words && *words; words++)
		json_array_append_new(list, json_string(*words));
	return list;
}

json_t *output_duration(int64_t ms)
{
	return ms < 0 ? json_null() : json_integer(ms);
}

static int add_json_text(const char *text, size_t length, void *out)
{
	buffer_add(out, (struct slice){text, length});
	return 0;
}

void output_add_line(struct buffer *out, json_t *value)
{
	json_dump_callback(memory_require(value), add_json_text, out, JSON_COMPACT);
	buffer_add_byte(out, '\n');
	json_decref(value);
}

bool id_page_has_room(struct id_page *page, uint64_t id)
{
	if (json_array_size(page->items) == page->limit)
		page->next_id = id;
	return !page->next_id;
}

bool id_page_add(struct id_page *page, json_t *item)
{
	if (!page->items)
		page->items = json_array();
	json_array_append_new(page->items, item);
	return true;
}

json_t *id_page_json(struct id_page *page)
{
	return output_page(page->items ? page->items : json_array(), output_id(page->next_id));
}
