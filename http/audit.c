/* The route for the audit trail. */
#include "handlers.h"
#include "output.h"

json_t *deed_json(const struct deed *deed)
{
	json_t *json = json_object();

	output_set(json, "id", output_id(deed->id));
	output_set(json, "at", output_time(deed->at_ms));
	output_set(json, "user", output_text(deed->user));
	output_set(json, "from", output_text(deed->peer));
	output_set(json, "action", output_text(deed->action));
	output_set(json, "kind", output_text(deed->kind));
	output_set(json, "subject", output_text_or_null(deed->subject));
	output_set(json, "detail", output_text(deed->detail));
	output_set(json, "reason", output_text_or_null(deed->reason));
	return json;
}

static bool add_deed(void *page, const struct deed *deed)
{
	return id_page_has_room(page, deed->id + 1) && id_page_add(page, deed_json(deed));
}

void list_audit(struct exchange *exchange)
{
	const struct input *parameters = &exchange->query;
	struct id_page page = {.limit = input_page_limit(parameters)};
	struct audit_query query = {
		.text = input_string(parameters, "q"),
		.user = input_string(parameters, "user"),
		.action = input_string(parameters, "action"),
		.subject = input_string(parameters, "subject"),
		.before_ms = input_time(parameters, "before"),
		.after_ms = input_time(parameters, "after"),
		.below_id = input_id_cursor(parameters, 0),
	};

	if (!exchange_input_is_valid(exchange))
		return;

	audit_list(exchange->call.admin, &query, add_deed, &page);
	reply_json(exchange, MHD_HTTP_OK, id_page_json(&page));
}
