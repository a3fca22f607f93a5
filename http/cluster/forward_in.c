#include "http/cluster/forward_in.h"

#include "http/cluster/forward_out.h"
#include "http/server/header_list.h"

static struct forward_in *incoming_of(const struct exchange *exchange)
{
	return CONTAINER_OF(exchange, struct forward_in, exchange);
}

static void make_due(struct forward_in *incoming)
{
	list_append_once(&forwarder_of(&incoming->exchange)->due_incoming, &incoming->due);
}

static const char *find_header(const struct exchange *exchange, const char *name)
{
	return header_list_find(buffer_slice(&incoming_of(exchange)->headers), name);
}

/* Cookies are not forwarded, since the asking node has authenticated the caller. */
static const char *find_cookie(const struct exchange *exchange, const char *name)
{
	(void)exchange;
	(void)name;
	return NULL;
}

static void suspend(struct exchange *exchange)
{
	incoming_of(exchange)->is_suspended = true;
}

static void resume(struct exchange *exchange)
{
	incoming_of(exchange)->is_suspended = false;
	make_due(incoming_of(exchange));
}

static const struct exchange_ops forwarded_ops = {
	.header = find_header,
	.cookie = find_cookie,
	.suspend = suspend,
	.resume = resume,
};

struct forward_in *forward_in_create(struct forwarder *forwarder, const struct http_route *route,
				     struct principal *principal, struct slice peer)
{
	struct forward_in *incoming = NEW(struct forward_in);
	struct exchange *exchange = &incoming->exchange;

	exchange_init(exchange, forwarder->server, &forwarded_ops);
	exchange->route = route;
	exchange->op.principal = principal_retain(principal);
	snprintf(exchange->caller.peer.text, sizeof(exchange->caller.peer.text), "%.*s",
		 SLICE_ARGS(peer));
	list_append(&forwarder->incoming, &incoming->link);
	return incoming;
}

void forward_in_free(struct forward_in *incoming)
{
	id_map_remove(&forwarder_of(&incoming->exchange)->incoming_by_number, incoming->number);
	exchange_release(&incoming->exchange);
	link_remove(&incoming->link);
	link_remove(&incoming->due);
	buffer_free(&incoming->headers);
	free(incoming);
}

static void send_frame(const struct forward_in *incoming, struct rpc_frame frame)
{
	frame.number = incoming->number;
	rpc_frame_send(forwarder_of(&incoming->exchange)->cluster, incoming->number % MAX_NODES,
		       &frame);
}

bool forward_in_decline(struct exchange *exchange)
{
	if (exchange->ops != &forwarded_ops || !incoming_of(exchange)->number)
		return false;

	struct forward_in *incoming = incoming_of(exchange);

	send_frame(incoming, (struct rpc_frame){.kind = RPC_NOT_OWNER});
	incoming->has_responded = true;
	make_due(incoming);
	return true;
}

/*
 * Returns a reference to the caller's principal. A stored user or token is looked up here, since
 * some operations act on the caller's own account; if it has been deleted, the caller is revoked.
 */
static struct principal *caller_of(const struct admin *admin, const struct rpc_frame *request)
{
	const struct api_token *token =
		api_tokens_by_id(auth_users(admin->auth), request->token_id);
	const struct user *user = users_by_id(auth_users(admin->auth), request->user_id);

	if (token || user)
		return principal_retain(token ? token->principal : user->principal);

	struct principal *principal = principal_create(request->user, ROLE_APP);

	principal_decode(principal, request->rights);
	principal->revoked |= request->token_id || request->user_id;
	return principal;
}

static struct slice copy_name(struct buffer *storage, bool is_given, struct slice text)
{
	buffer_add(storage, text);
	return is_given ? (struct slice){buffer_string(storage), storage->length}
			: (struct slice){0};
}

static void begin(struct forwarder *forwarder, const struct rpc_frame *request)
{
	const struct admin *admin = forwarder->server->admin;
	struct principal *caller = caller_of(admin, request);
	struct forward_in *incoming = forward_in_create(
		forwarder, route_find(forwarder->server->api, request->method, request->route),
		caller, request->peer);
	struct exchange *exchange = &incoming->exchange;
	json_t *query =
		json_loadb(request->query.data, request->query.length, JSON_ALLOW_NUL, NULL);

	incoming->number = request->number;
	incoming->slots = admin->broker->ownership.served;
	exchange->caller.used_password = request->saw_password;
	id_map_put(&forwarder->incoming_by_number, incoming->number, incoming);
	buffer_add(&incoming->headers, request->headers);
	buffer_add(&exchange->body, request->body);
	json_object_update_new(exchange->query.object, query);
	exchange->caller.is_local = request->local;
	exchange->is_partial = request->is_partial;
	exchange->target.id = request->id;
	exchange->target.ref = (struct queue_ref){
		.type = request->is_topic ? DESTINATION_TOPIC : DESTINATION_QUEUE,
		.name = copy_name(&exchange->target.name, request->has_name, request->name),
		.subscription = copy_name(&exchange->target.subscription, request->has_subscription,
					  request->subscription)};
	principal_release(caller);
	if (!exchange->route)
		status_set(&exchange->fault, STATUS_UNAVAILABLE,
			   "Node \"%s\" is of a version without this route; upgrade it.",
			   admin->node_name);
	if (exchange_input_is_valid(exchange))
		forward_out_begin(exchange);
}

void forward_in_receive(struct forwarder *forwarder, const struct rpc_frame *frame)
{
	struct forward_in *incoming = id_map_get(&forwarder->incoming_by_number, frame->number);

	if (frame->kind == RPC_REQUEST && !incoming) {
		begin(forwarder, frame);
		incoming = id_map_get(&forwarder->incoming_by_number, frame->number);
		incoming->owes_ready = incoming->exchange.route && incoming->exchange.route->upload;
	} else if (!incoming) {
		return;
	} else if (frame->kind == RPC_CANCEL) {
		incoming->exchange.response.fate = (enum response_fate)frame->fate;
		forward_in_free(incoming);
		return;
	} else if (frame->kind == RPC_PULL) {
		incoming->is_pulled = true;
	} else if (incoming->exchange.handler.state &&
		   !exchange_has_response(&incoming->exchange)) {
		incoming->owes_ready = !frame->ends;
		incoming->exchange.route->upload(&incoming->exchange,
						 frame->ends ? (struct slice){0} : frame->body);
	}
	make_due(incoming);
}

void forward_in_node_lost(struct forwarder *forwarder, unsigned node_index)
{
	list_each(incoming, &forwarder->incoming, struct forward_in, link)
		if (incoming->number && incoming->number % MAX_NODES == node_index)
			forward_in_free(incoming);
}

static void send_response(struct forward_in *incoming)
{
	struct exchange *exchange = &incoming->exchange;

	send_frame(incoming,
		   (struct rpc_frame){.kind = RPC_RESPONSE,
				      .headers = buffer_slice(&exchange->response.headers),
				      .body = buffer_slice(&exchange->response.body),
				      .ends = !exchange->response.stream.refill,
				      .status = exchange->response.status,
				      .slots = incoming->slots &
					       exchange->op.admin->broker->ownership.served});
	incoming->has_responded = true;
	/* A request that has leased messages stays until RPC_CANCEL, so free these early. */
	buffer_free(&exchange->response.body);
	json_decref(exchange->handler.result);
	exchange->handler.result = NULL;
}

/* Returns false once the request is over. */
static bool send_stream(struct forward_in *incoming)
{
	struct response_stream *stream = &incoming->exchange.response.stream;

	if (incoming->is_pulled && !stream->pending.length && !stream->ended)
		stream->refill(&incoming->exchange);
	if (!incoming->is_pulled || (!stream->pending.length && !stream->ended))
		return true;
	send_frame(incoming, (struct rpc_frame){.kind = RPC_STREAM,
						.body = buffer_slice(&stream->pending),
						.ends = stream->ended,
						.broken = stream->broken});
	incoming->is_pulled = false;
	stream->pending.length = 0;
	return !stream->ended;
}

/* Returns false once the request is over. */
static bool advance(struct forward_in *incoming)
{
	struct exchange *exchange = &incoming->exchange;

	if (idempotency_holds_back(exchange))
		return true;
	if (exchange_has_response(exchange) && incoming->done) {
		incoming->done(incoming);
		return false;
	}
	if (exchange_has_response(exchange) && !incoming->has_responded)
		send_response(incoming);
	if (incoming->has_responded)
		return exchange->response.stream.refill
			       ? send_stream(incoming)
			       : exchange->route && exchange->route->takes_messages;
	if (incoming->owes_ready && !incoming->is_suspended) {
		send_frame(incoming, (struct rpc_frame){.kind = RPC_READY});
		incoming->owes_ready = false;
	}
	return true;
}

void forward_in_run_due(struct forwarder *forwarder)
{
	for (struct forward_in *incoming;
	     (incoming = list_take(&forwarder->due_incoming, struct forward_in, due));)
		if (!advance(incoming))
			forward_in_free(incoming);
}
