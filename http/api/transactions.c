/* XA transaction branches. Loop thread. */
#include "admin/server/transactions.h"
#include "admin/server/server.h"
#include "http/api/resources.h"
#include "http/json/output.h"

static json_t *hex_json(struct slice bytes)
{
	return output_value((struct value){VALUE_BYTES, .text = bytes});
}

static json_t *transaction_json(const struct transaction_view *view)
{
	json_t *transaction = json_object();
	json_t *destinations = json_array();

	array_each(ref, &view->destinations)
		json_array_append_new(destinations, output_ref(*ref));
	output_set(transaction, "id", output_id(view->id));
	output_set(transaction, "state", json_string(view->state));
	output_set(transaction, "xid",
		   json_pack("{s:i, s:o, s:o}", "format", view->xid.format, "global",
			     hex_json(view->xid.global), "branch", hex_json(view->xid.branch)));
	output_set(transaction, "user", output_text(slice_of(view->user)));
	output_set(transaction, "client_id", output_text_or_null(slice_of(view->client_id)));
	output_set(transaction, "started_at", output_time(view->started_ms));
	output_set(transaction, "prepared_at", output_time(view->prepared_ms));
	output_set(transaction, "forced_by", output_text_or_null(slice_of(view->forced_by)));
	output_set(transaction, "sends", output_count(view->sends));
	output_set(transaction, "acknowledgements", output_count(view->acknowledgements));
	output_set(transaction, "destinations", destinations);
	return transaction;
}

static bool add_transaction(void *page, const struct transaction_view *view)
{
	return id_page_has_room(page, view->id) && id_page_add(page, transaction_json(view));
}

static void list_transactions(struct exchange *exchange)
{
	struct id_page page = {.limit = input_page_limit(&exchange->query)};
	uint64_t first_id = input_id_cursor(&exchange->query, 0);

	if (!exchange_input_is_valid(exchange))
		return;

	admin_list_transactions(&exchange->op, first_id, add_transaction, &page);
	reply_json(exchange, MHD_HTTP_OK, id_page_json(&page));
}

static bool store_result(void *exchange, const struct transaction_view *view)
{
	((struct exchange *)exchange)->handler.result = transaction_json(view);
	return false;
}

static void reply_result(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, json_incref(exchange->handler.result));
}

static void show_transaction(struct exchange *exchange)
{
	if (admin_view_transaction(&exchange->op, exchange->target.id, store_result, exchange,
				   &exchange->fault))
		reply_result(exchange);
	else
		reply_refusal(exchange, &exchange->fault);
}

/* The transaction manager may have forgotten the branch while the decision was being committed. */
static void reply_forced(struct exchange *exchange)
{
	struct status unused;

	if (admin_view_transaction(&exchange->op, exchange->target.id, store_result, exchange,
				   &unused))
		reply_result(exchange);
	else
		reply_no_content(exchange);
}

static void commit_transaction(struct exchange *exchange)
{
	admin_force_transaction(exchange_admin_op(exchange, reply_forced), exchange->target.id,
				true);
}

static void roll_back_transaction(struct exchange *exchange)
{
	admin_force_transaction(exchange_admin_op(exchange, reply_forced), exchange->target.id,
				false);
}

static void forget_transaction(struct exchange *exchange)
{
	admin_forget_transaction(exchange_admin_op(exchange, reply_no_content),
				 exchange->target.id);
}

static const struct shape shapes[] = {
	{"Xid", .fields = "format:integer global:string branch:string"},
	{"Transaction",
	 .fields = "id:id state:string xid:Xid user:string client_id:string? started_at:time "
		   "prepared_at:time? forced_by:string? sends:integer acknowledgements:integer "
		   "destinations:[]DestinationRef"},
};

static const struct http_route routes[] = {
	{"GET", "transactions", list_transactions, ALL(OBSERVE),
	 .summary = "List the XA transaction branches.", .parameters = PAGED, .item = "Transaction",
	 .merge = merge_numbered},
	{"GET", "transactions/{id}", show_transaction, ALL(OBSERVE),
	 .summary = "Show an XA branch.", .response = "Transaction", .merge = merge_single},
	{"POST", "transactions/{id}/commit", commit_transaction, ALL(MANAGE),
	 .summary = "Force a prepared XA branch to commit.", .response = "Transaction",
	 .statuses = "200 204", .audited = true, .merge = merge_single},
	{"POST", "transactions/{id}/rollback", roll_back_transaction, ALL(MANAGE),
	 .summary = "Force an XA branch to roll back.", .response = "Transaction",
	 .statuses = "200 204", .audited = true, .merge = merge_single},
	{"DELETE", "transactions/{id}", forget_transaction, ALL(MANAGE),
	 .summary = "Forget a forced XA branch, if its transaction manager never will.",
	 .audited = true, .merge = merge_single},
};

const struct http_resource transactions_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
