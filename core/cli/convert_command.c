/*
 * `penstock definitions convert`, which needs no running broker. Main thread.
 */

#include <stdio.h>

#include "admin/convert/convert.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "os/file.h"

static void add_settings(struct buffer *out, json_t *settings)
{
	const char *key;
	json_t *value;

	if (json_object_size(settings))
		buffer_add_string(out, "Settings to use, in penstock.conf or with --set:\n");
	json_object_foreach(settings, key, value) {
		buffer_printf(out, "  %s = ", key);
		text_add_printable(out, slice_of(json_string_value(value)));
		buffer_add_byte(out, '\n');
	}
}

static void add_notes(struct buffer *out, const conversion_notes *notes)
{
	static const char *const headings[] = {
		[NOTE_OMITTED] = "Not carried over",
		[NOTE_CHANGED] = "Carried over with a difference",
		[NOTE_UNNEEDED] = "Not needed",
	};

	array_each(note, notes) {
		if (note == notes->items || note->kind != note[-1].kind)
			buffer_printf(out, "%s%s:\n", out->length ? "\n" : "",
				      headings[note->kind]);
		buffer_printf(out, "  line %u: %s\n      ", note->line, note->subject);
		text_add_printable(out, slice_of(note->detail));
		buffer_add_byte(out, '\n');
	}
}

static void print_report(const struct convert_result *result)
{
	size_t users = json_array_size(json_object_get(result->definitions, "users"));
	struct buffer text = {0};

	add_settings(&text, result->settings);
	add_notes(&text, &result->notes);
	buffer_printf(&text, "%sPolicies: %zu. Destinations: %zu. Users: %zu.\n",
		      text.length ? "\n" : "",
		      json_array_size(json_object_get(result->definitions, "policies")),
		      json_array_size(json_object_get(result->definitions, "destinations")), users);
	if (users)
		buffer_add_string(
			&text,
			"The definitions hold the users' passwords, so keep them private.\n");
	fputs(buffer_string(&text), stderr);
	buffer_free(&text);
}

static enum exit_status run_convert(const struct arguments *arguments)
{
	const char *path = arguments->operands.items[0];
	size_t count = arguments->values[OPTION_PROPERTIES].count;
	struct buffer *contents = memory_zeroed(count + 1, sizeof(*contents));
	struct property_source *properties = memory_zeroed(count + 1, sizeof(*properties));
	struct buffer *xml = &contents[count];
	struct convert_result result = {0};
	struct status status;
	bool read = file_read(path, LIMIT_CONVERTED_BYTES, xml, &status);

	for (size_t i = 0; read && i < count; i++) {
		const char *name = arguments->values[OPTION_PROPERTIES].items[i];

		read = file_read(name, LIMIT_CONVERTED_BYTES, &contents[i], &status);
		properties[i] = (struct property_source){.name = slice_of(name),
							 .bytes = buffer_slice(&contents[i])};
	}
	struct convert_request request = {.xml = buffer_slice(xml),
					  .properties = properties,
					  .property_count = count,
					  .lookup = getenv};
	bool converted = read && convert_activemq(&request, &result, &status);

	if (converted) {
		print_json(result.definitions);
		fflush(stdout);
		print_report(&result);
	}
	convert_result_free(&result);
	for (size_t i = 0; i <= count; i++)
		buffer_free(&contents[i]);
	free(contents);
	free(properties);
	return converted ? EXIT_DONE : cli_complain(EXIT_REFUSED, status.detail);
}

const struct command convert_commands[] = {
	{"definitions", "convert", "FILE", OPTIONS(OPTION_PROPERTIES), run_convert,
	 "Print ActiveMQ's activemq.xml as definitions, and report the rest."},
	{0},
};
