#include "http/api/audit.h"

#include "admin/audit/audit_search.h"
#include "http/api/resources.h"
#include "http/json/output.h"

json_t *audit_entry_json(const struct audit_entry *entry)
{
	json_t *json = json_object();
	struct argument_spans spans;
	bool has_spans = template_decode_spans(entry->spans, entry->detail, &spans);

	output_set(json, "id", output_id(entry->id));
	output_set(json, "at", output_time(entry->at_ms));
	output_set(json, "user", output_text(entry->user));
	output_set(json, "from", output_text(entry->peer));
	output_set(json, "action", output_text(entry->action));
	output_set(json, "kind", output_text(entry->kind));
	output_set(json, "subject", output_text_or_null(entry->subject));
	output_set(json, "detail", output_text(entry->detail));
	output_set(json, "reason", output_text_or_null(entry->reason));
	output_set(json, "token", output_text_or_null(entry->token));
	output_set_template(json, entry->detail, has_spans ? &spans : NULL);
	return json;
}

struct audit_page {
	struct audit_search search;
	struct exchange *exchange;
	struct id_page page;
	json_t *terms; /* the query borrows its strings */
};

static void drop_page(void *state)
{
	struct audit_page *listing = state;

	audit_search_abandon(&listing->search);
	json_decref(listing->page.items);
	json_decref(listing->terms);
	for (size_t i = 0; i < listing->search.query.term_count; i++) {
		struct audit_term *term = &listing->search.query.terms[i];

		array_free(&term->actions);
		array_free(&term->kinds);
		array_free(&term->phrases);
	}
}

static bool add_entry(struct audit_search *search, const struct audit_entry *entry)
{
	struct id_page *page = &CONTAINER_OF(search, struct audit_page, search)->page;

	return id_page_has_room(page, entry->id + 1) && id_page_add(page, audit_entry_json(entry));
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

static void read_alternatives(const struct input *term, const char *name, audit_alternatives *out)
{
	json_t *list = input_value(term, name);
	size_t count = MIN(json_array_size(list), AUDIT_TERM_ALTERNATIVES);

	for (size_t i = 0; i < count && json_is_string(json_array_get(list, i)); i++)
		array_push(out, input_slice(json_array_get(list, i)));
	if (list && (!json_is_array(list) || out->count < json_array_size(list)))
		input_fail(term, "%s%s must be a list of up to %d strings.", term->prefix, name,
			   AUDIT_TERM_ALTERNATIVES);
}

static void read_term(const struct input *fields, struct audit_term *term)
{
	if (!json_is_object(fields->object)) {
		input_fail(fields,
			   "Each of terms must be an object, such as {\"text\": \"orders\"}.");
		return;
	}
	input_allow(fields, "text actions kinds phrases has_token");
	term->text = input_string(fields, "text");
	term->has_token = input_bool(fields, "has_token", false);
	read_alternatives(fields, "actions", &term->actions);
	read_alternatives(fields, "kinds", &term->kinds);
	read_alternatives(fields, "phrases", &term->phrases);
}

static void read_terms(const struct input *parameters, struct audit_page *listing)
{
	struct slice text = input_string(parameters, "terms");
	struct audit_query *query = &listing->search.query;

	if (!text.length)
		return;
	listing->terms = input_parse(text, "parameter terms", parameters->fault);
	if (!json_is_array(listing->terms) ||
	    json_array_size(listing->terms) > AUDIT_SEARCH_TERMS) {
		input_fail(parameters,
			   "terms must be a list of up to %d terms; search for fewer words.",
			   AUDIT_SEARCH_TERMS);
		return;
	}
	query->term_count = json_array_size(listing->terms);
	for (size_t i = 0; i < query->term_count; i++)
		read_term(&(struct input){.object = json_array_get(listing->terms, i),
					  .prefix = "terms.",
					  .fault = parameters->fault},
			  &query->terms[i]);
}

static void list_audit(struct exchange *exchange)
{
	const struct input *parameters = &exchange->query;
	struct audit_page *listing = exchange_new_state(exchange, sizeof(*listing), drop_page);
	int action = input_choice(parameters, "action", audit_action_names, -1);
	struct audit_query query = {
		.text = input_string(parameters, "q"),
		.user = input_string(parameters, "user"),
		.action = slice_of(action < 0 ? NULL : audit_action_names[action]),
		.subject = input_string(parameters, "subject"),
		.before_ms = input_time(parameters, "before"),
		.after_ms = input_time(parameters, "after"),
		.below_id = input_id_cursor(parameters, 0),
	};

	*listing = (struct audit_page){
		.search = {.query = query, .item = add_entry, .done = reply_page},
		.exchange = exchange,
		.page.limit = input_page_limit(parameters)};
	read_terms(parameters, listing);
	if (exchange_input_is_valid(exchange))
		audit_search_start(exchange->op.admin, &listing->search);
}

static const struct shape shapes[] = {
	{"AuditAction", .words = audit_action_names},
	{"AuditEntry", .fields = "id:id at:time? user:string from:string action:AuditAction "
				 "kind:string subject:string? detail:string reason:string? "
				 "token:string? template:string? arguments:[]string"},
};

static const struct http_route routes[] = {
	{"GET", "audit", list_audit, ALL(MANAGE),
	 .summary = "Search the audit trail, newest first.",
	 .parameters = "q terms user action subject before after " PAGED, .item = "AuditEntry"},
};

const struct http_resource audit_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
