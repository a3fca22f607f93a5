#include "http/json/conversion_json.h"

#include "admin/convert/convert.h"
#include "format/base64.h"
#include "http/json/output.h"

/* The decoded files of a request. */
struct uploaded_files {
	struct buffer xml;
	ARRAY_OF(struct buffer) contents; /* storage for `properties` */
	ARRAY_OF(struct property_source) properties;
};

static struct buffer read_content(const struct input *input, const char *name)
{
	struct slice text = input_string(input, name);
	struct buffer bytes = {0};

	if (!text.data || !base64_decode(&bytes, text))
		input_fail(input, "%s must be a file's content in base64.", name);
	return bytes;
}

static void read_files(const struct input *fields, struct uploaded_files *files)
{
	json_t *list = input_value(fields, "properties");

	input_allow(fields, "configuration properties");
	files->xml = read_content(fields, "configuration");
	if (list && !json_is_array(list))
		input_fail(fields, "properties must be a list.");
	for (size_t i = 0; i < json_array_size(list); i++) {
		struct input file = input_of(json_array_get(list, i), "properties.", fields->fault);
		struct buffer content = read_content(&file, "content");

		input_allow(&file, "name content");
		array_push(&files->contents, content);
		array_push(&files->properties,
			   (struct property_source){.name = input_string(&file, "name"),
						    .bytes = buffer_slice(&content)});
	}
}

static json_t *result_json(const struct convert_result *result)
{
	json_t *notes = json_array();

	array_each(note, &result->notes) {
		json_t *json = json_pack(
			"{s:s, s:o, s:o, s:o}", "kind", note_kind_names[note->kind], "line",
			output_count(note->line), "subject", output_text(slice_of(note->subject)),
			"detail", output_text(slice_of(note->detail)));

		output_set_template(json, slice_of(note->detail), &note->spans);
		json_array_append_new(notes, json);
	}
	return json_pack("{s:O, s:O, s:o}", "definitions", result->definitions, "settings",
			 result->settings, "notes", notes);
}

json_t *conversion_json(const struct input *fields)
{
	struct uploaded_files files = {0};
	struct convert_result result = {0};

	read_files(fields, &files);

	struct convert_request request = {.xml = buffer_slice(&files.xml),
					  .properties = files.properties.items,
					  .property_count = files.properties.count};
	bool converted = fields->fault->code == STATUS_OK &&
			 convert_activemq(&request, &result, fields->fault);
	json_t *json = converted ? result_json(&result) : NULL;

	convert_result_free(&result);
	array_each(content, &files.contents)
		buffer_free(content);
	array_free(&files.contents);
	array_free(&files.properties);
	buffer_free(&files.xml);
	return json;
}
