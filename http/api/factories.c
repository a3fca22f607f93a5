/* JMS connection factories. Loop thread. */
#include "admin/factories/factories.h"

#include "http/api/resources.h"
#include "http/json/output.h"

static const char *host_of(const struct exchange *exchange)
{
	return exchange->caller.is_local ? NULL : exchange_header(exchange, "Host");
}

static json_t *factory_json(const struct exchange *exchange, const struct factory *factory)
{
	struct buffer url = {0};

	admin_add_factory_url(&exchange->op, factory, host_of(exchange), &url);

	json_t *object = json_pack("{s:o, s:o}", "name", output_text(slice_of(factory->name)),
				   "url", output_text(buffer_slice(&url)));

	buffer_free(&url);
	return output_attributes(object, &factory_schema, &factory->attributes);
}

/* A cursor is the last name in hex, so it is safe in a URL as it stands. */
static void list_factories(struct exchange *exchange)
{
	size_t limit = input_page_limit(&exchange->query);
	struct buffer cursor = {0};

	if (!buffer_add_from_hex(&cursor, input_string(&exchange->query, "cursor")))
		input_fail_cursor(&exchange->query);
	if (exchange_input_is_valid(exchange)) {
		struct slice last = buffer_slice(&cursor);
		const struct factory *next;
		json_t *items = json_array();

		while ((next = admin_factory_after(&exchange->op, last)) &&
		       json_array_size(items) < limit) {
			json_array_append_new(items, factory_json(exchange, next));
			last = slice_of(next->name);
		}
		reply_json(exchange, MHD_HTTP_OK,
			   output_page(items, next ? output_value((struct value){VALUE_BYTES,
										 .text = last})
						   : json_null()));
	}
	buffer_free(&cursor);
}

static const struct factory *require(struct exchange *exchange)
{
	const struct factory *factory =
		admin_view_factory(&exchange->op, exchange->target.ref.name, &exchange->fault);

	if (!factory)
		reply_refusal(exchange, &exchange->fault);
	return factory;
}

static void show_factory(struct exchange *exchange)
{
	const struct factory *factory = require(exchange);

	if (factory)
		reply_json(exchange, exchange->handler.created ? MHD_HTTP_CREATED : MHD_HTTP_OK,
			   factory_json(exchange, factory));
}

static void show_factory_jndi(struct exchange *exchange)
{
	const struct factory *factory = require(exchange);
	struct buffer file = {0};

	if (!factory)
		return;
	admin_add_jndi(&exchange->op, factory, host_of(exchange), &file);
	reply_bytes(exchange, MHD_HTTP_OK, "text/plain; charset=us-ascii", buffer_slice(&file));
	buffer_free(&file);
}

/* `name` and `url` are ignored, so that a GET's response can be put back as it is. */
static void configure(struct exchange *exchange, bool replace)
{
	struct buffer attributes = {0};

	input_attributes(&exchange->fields, "name url", &attributes);
	if (exchange_input_is_valid(exchange))
		admin_put_factory(exchange_admin_op(exchange, show_factory),
				  exchange->target.ref.name, buffer_slice(&attributes), replace,
				  &exchange->handler.created);
	buffer_free(&attributes);
}

static void put_factory(struct exchange *exchange)
{
	configure(exchange, true);
}

static void change_factory(struct exchange *exchange)
{
	configure(exchange, false);
}

static void delete_factory(struct exchange *exchange)
{
	admin_delete_factory(exchange_admin_op(exchange, reply_no_content),
			     exchange->target.ref.name);
}

static bool factory_etag(const struct exchange *exchange, struct buffer *configuration)
{
	const struct factory *factory =
		admin_view_factory(&exchange->op, exchange->target.ref.name, &(struct status){0});

	if (factory)
		schema_encode(&factory_schema, &factory->attributes, configuration);
	return factory;
}

static const struct shape shapes[] = {
	{"FactoryAttributes", .attributes = &factory_schema},
	{"FactoryChange", .fields = "+FactoryAttributes inherit~[]string"},
	{"Factory", .fields = "name:string url:string +FactoryAttributes"},
};

static const struct http_route routes[] = {
	{"GET", "factories", list_factories, LOGIN, .summary = "List the JMS connection factories.",
	 .parameters = PAGED, .item = "Factory"},
	{"GET", "factories/{name}", show_factory, LOGIN,
	 .summary = "Show a connection factory, with its URL.", .response = "Factory",
	 .etag = factory_etag},
	{"PUT", "factories/{name}", put_factory, ADMIN,
	 .summary = "Create a connection factory, or replace its attributes.",
	 .body = "FactoryChange", .response = "Factory", MAY_CREATE, .owner = &main_slot_owner,
	 .etag = factory_etag},
	{"PATCH", "factories/{name}", change_factory, ADMIN,
	 .summary = "Change some attributes of a connection factory.", .body = "FactoryChange",
	 .response = "Factory", .audited = true, .owner = &main_slot_owner, .etag = factory_etag},
	{"DELETE", "factories/{name}", delete_factory, ADMIN,
	 .summary = "Delete a connection factory.", .audited = true, .owner = &main_slot_owner,
	 .etag = factory_etag},
	{"GET", "factories/{name}/jndi.properties", show_factory_jndi, LOGIN,
	 .summary = "Get a `jndi.properties` file that binds a connection factory and the "
		    "destinations.",
	 .content_type = "text/plain"},
};

const struct http_resource factories_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
