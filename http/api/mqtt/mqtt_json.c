#include "http/api/mqtt/mqtt_json.h"

#include "http/json/output.h"
#include "message/mqtt/names.h"

void output_set_topic(json_t *object, struct address address)
{
	struct buffer name = {0};

	mqtt_add_address(&name, address);
	output_set(object, "topic", output_text(address.name));
	output_set(object, "mqtt_topic", output_text(buffer_slice(&name)));
	buffer_free(&name);
}

struct name_page input_name_page(const struct input *query, struct buffer *storage)
{
	if (!buffer_add_from_hex(storage, input_string(query, "cursor")))
		input_fail_cursor(query);
	return (struct name_page){.after = buffer_slice(storage), .limit = input_page_limit(query)};
}

json_t *output_name_cursor(struct slice name)
{
	struct buffer hex = {0};

	buffer_add_hex(&hex, name);

	json_t *cursor = output_text_or_null(buffer_slice(&hex));

	buffer_free(&hex);
	return cursor;
}

json_t *output_name_page(json_t *items, const struct name_page *page)
{
	json_t *json = output_page(items, output_name_cursor(name_page_next(page)));

	output_set(json, "total", output_count(page->total));
	return json;
}
