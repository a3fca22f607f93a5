/* The route for the audit trail. */
#include "admin/audit_search.h"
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
	output_set(json, "token", output_text_or_null(deed->token));
	return json;
}

struct audit_page {
	struct audit_search search;
	struct exchange *exchange;
	struct id_page page;
};

static void drop_page(void *work)
{
	struct audit_page *listing = work;

	audit_search_abandon(&listing->search);
	json_decref(listing->page.items);
}

static bool add_deed(struct audit_search *search, const struct deed *deed)
{
	struct id_page *page = &CONTAINER_OF(search, struct audit_page, search)->page;

	return id_page_has_room(page, deed->id + 1) && id_page_add(page, deed_json(deed));
}

static void reply_page(struct audit_search *search, const struct status *refusal)
{
	struct audit_page *listing = CONTAINER_OF(search, struct audit_page, search);

	if (refusal) {
		reply_refusal(listing->exchange, refusal);
		return;
	}
	reply_json(listing->exchange, MHD_HTTP_OK, id_page_json(&listing->page));
	listing->page.items = NULL;
}

void list_audit(struct exchange *exchange)
{
	const struct input *parameters = &exchange->query;
	struct audit_page *listing = exchange_keep(exchange, sizeof(*listing), drop_page);
	struct audit_query query = {
		.text = input_string(parameters, "q"),
		.user = input_string(parameters, "user"),
		.action = input_string(parameters, "action"),
		.subject = input_string(parameters, "subject"),
		.before_ms = input_time(parameters, "before"),
		.after_ms = input_time(parameters, "after"),
		.below_id = input_id_cursor(parameters, 0),
	};

	*listing = (struct audit_page){{query, add_deed, .done = reply_page},
				       exchange,
				       .page.limit = input_page_limit(parameters)};
	if (exchange_input_is_valid(exchange))
		audit_search_start(exchange->call.admin, &listing->search);
}
