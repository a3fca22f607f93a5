/*
 * The read-only part of Jolokia, the HTTP bridge to JMX that ActiveMQ comes with. Loop thread. All
 * the requests in one call are answered from one snapshot, and a long response is streamed.
 */
#include "http/activemq/gather.h"
#include "http/activemq/jolokia_answer.h"
#include "http/api/resources.h"

#define CONTENT_TYPE "application/json"

/* A piece of the response ends at whichever of these comes first. */
enum {
	PIECE_BYTES = 64 * KIB,
	PIECE_STEPS = 1024,
};

struct jolokia_call {
	json_t *sources; /* a list of the requests */
	bool is_bulk;    /* the response is a list too */
	size_t answered;
	struct jolokia_answer answer; /* to the next request; see start_answer() */
	struct snapshot snapshot;
	struct beans beans;
	int64_t taken_ms;
};

static void drop_call(void *state)
{
	struct jolokia_call *call = state;

	jolokia_request_free(&call->answer.request);
	beans_free(&call->beans);
	snapshot_free(&call->snapshot);
	json_decref(call->sources);
}

static const struct registry *registry_of(const struct exchange *exchange)
{
	return exchange->op.admin->broker->registry;
}

static void start_answer(struct exchange *exchange, struct jolokia_call *call)
{
	jolokia_request_free(&call->answer.request);
	call->answer = (struct jolokia_answer){.beans = &call->beans, .taken_ms = call->taken_ms};
	jolokia_request_init(&call->answer.request, json_array_get(call->sources, call->answered),
			     exchange->query.object, registry_of(exchange));
}

/* A POST has its requests in the body, whatever its path. NULL if it has refused the call. */
static struct jolokia_call *start_call(struct exchange *exchange)
{
	struct jolokia_call *call = exchange_new_state(exchange, sizeof(*call), drop_call);
	json_t *given = strcmp(exchange->route->method, "GET") == 0
				? jolokia_source_of_path(input_string(&exchange->query, "p"))
				: json_incref(exchange->fields.object);

	call->is_bulk = json_is_array(given);
	call->sources = call->is_bulk ? given : json_pack("[o]", given);
	call->taken_ms = admin_now_ms(exchange->op.admin);
	if (json_array_size(call->sources) > LIMIT_JOLOKIA_REQUESTS)
		status_set(&exchange->fault, STATUS_TOO_LARGE,
			   "The list has %zu requests, and the limit is %d; use a pattern, or send "
			   "it in several parts.",
			   json_array_size(call->sources), LIMIT_JOLOKIA_REQUESTS);
	if (!exchange_input_is_valid(exchange))
		return NULL;
	start_answer(exchange, call);
	return call;
}

/*
 * The name of the only destination that the call can be about, or else an empty slice. A scaler
 * polls one queue, and should not cost a snapshot of all.
 */
static struct slice sole_destination(const struct exchange *exchange,
				     const struct jolokia_call *call)
{
	const struct jolokia_request *request = &call->answer.request;
	struct slice name = bean_destination_named(&request->name, &request->naming);
	struct slice type = object_name_value(&request->name, "destinationType");

	if (json_array_size(call->sources) != 1 || request->name.is_pattern || !name.length)
		return (struct slice){0};
	if (object_name_is_verbatim(name))
		return name;
	for (enum destination_type each = 0; each <= DESTINATION_TOPIC; each++)
		if (slice_is_any_case(type, destination_type_names[each]) &&
		    registry_find_permanent(registry_of(exchange), each, name))
			return name;
	return (struct slice){0};
}

/* Returns false once the response is complete. */
static bool add_piece(struct exchange *exchange, struct buffer *out)
{
	struct jolokia_call *call = exchange->handler.state;
	size_t count = json_array_size(call->sources);

	for (size_t steps = 0; call->answered < count; steps++) {
		if (steps == PIECE_STEPS || out->length >= PIECE_BYTES)
			return true;
		if (jolokia_answer_step(&call->answer, out) || ++call->answered == count)
			continue;
		buffer_add_byte(out, ',');
		start_answer(exchange, call);
	}
	buffer_add_string(out, call->is_bulk ? "]\n" : "\n");
	return false;
}

/* An empty piece would suspend the stream, and JSON allows a space between any two steps. */
static void write_piece(struct exchange *exchange)
{
	struct buffer *out = &exchange->response.stream.pending;

	if (!add_piece(exchange, out))
		reply_stream_end(exchange, true);
	else if (!out->length)
		buffer_add_byte(out, ' ');
}

static void reply_from_snapshot(struct exchange *exchange, struct jolokia_call *call)
{
	struct buffer first = {0};

	beans_init(&call->beans, &call->snapshot);
	buffer_add_string(&first, call->is_bulk ? "[" : "");
	if (add_piece(exchange, &first)) {
		buffer_add(&exchange->response.stream.pending, buffer_slice(&first));
		reply_stream(exchange, CONTENT_TYPE, write_piece);
	} else {
		reply_bytes(exchange, MHD_HTTP_OK, CONTENT_TYPE, buffer_slice(&first));
	}
	buffer_free(&first);
}

static void handle_call(struct exchange *exchange)
{
	struct jolokia_call *call = start_call(exchange);

	if (call && gather_here(exchange, sole_destination(exchange, call), &call->snapshot))
		reply_from_snapshot(exchange, call);
}

/* The node that merges has only forwarded the body so far. */
static void merge_call(struct exchange *exchange, json_t *partials)
{
	exchange->fields.object =
		input_parse(buffer_slice(&exchange->body), "body", &exchange->fault);

	struct jolokia_call *call = start_call(exchange);

	if (!call)
		return;
	gather_partials(partials, &call->snapshot);
	reply_from_snapshot(exchange, call);
}

static const struct shape shapes[] = {
	{"JolokiaRequest",
	 .fields = "type:string mbean~string attribute~any path~string config~{}any"},
};

#define JOLOKIA                                                                          \
	.parameters = "p " JOLOKIA_OPTIONS, .subpath_parameter = "p", .response = "any", \
	.merge = merge_call, .is_for_monitors = true

static const struct http_route routes[] = {
	{"GET", "/api/jolokia", handle_call, SOMEWHERE(OBSERVE),
	 .summary = "Answer the Jolokia request in the rest of the path, with ActiveMQ's MBeans.",
	 JOLOKIA},
	{"POST", "/api/jolokia", handle_call, SOMEWHERE(OBSERVE),
	 .summary = "Answer one Jolokia request, or a list of them. It changes nothing.", JOLOKIA,
	 .body = "JolokiaRequest", .fields = "type mbean attribute path config", .takes_list = true,
	 .key_use = KEY_UNUSED},
};

const struct http_resource jolokia_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
