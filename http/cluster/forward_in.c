/* Carries out a request that has no connection, and sends its answer back. */
#include "http/cluster/forwarder.h"
#include "http/server/idempotency.h"
#include "http/server/route.h"

static struct forwarder *forwarder_of(const struct forward_in *incoming)
{
	return incoming->exchange->server->forwarder;
}

struct forward_in *forward_in_create(struct forwarder *forwarder, const struct http_route *route,
				     struct principal *principal, struct slice peer)
{
	struct forward_in *incoming = NEW(struct forward_in);
	struct exchange *exchange = incoming->exchange = exchange_create(forwarder->server);

	exchange->incoming = incoming;
	exchange->route = route;
	exchange->call.principal = principal_retain(principal);
	snprintf(exchange->peer.text, sizeof(exchange->peer.text), "%.*s", SLICE_ARGS(peer));
	list_append(&forwarder->incoming, &incoming->link);
	return incoming;
}

void forward_in_free(struct forward_in *incoming)
{
	id_map_remove(&forwarder_of(incoming)->incoming_by_number, incoming->number);
	exchange_free(incoming->exchange);
	link_remove(&incoming->link);
	link_remove(&incoming->due);
	buffer_free(&incoming->headers);
	buffer_free(&incoming->answer);
	free(incoming);
}

void forward_in_wake(struct forward_in *incoming)
{
	list_append_once(&forwarder_of(incoming)->due_incoming, &incoming->due);
}

static void tell(const struct forward_in *incoming, struct rpc_frame frame)
{
	frame.number = incoming->number;
	rpc_frame_send(forwarder_of(incoming)->cluster, incoming->number % MAX_NODES, &frame);
}

void forward_in_decline(struct forward_in *incoming)
{
	tell(incoming, (struct rpc_frame){.kind = RPC_NOT_OWNER});
	incoming->answered = true;
	forward_in_wake(incoming);
}

/* A stored user is that very user here too, since some operations are on the caller's account. */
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

static struct slice keep(struct buffer *room, bool is_given, struct slice text)
{
	buffer_add(room, text);
	return is_given ? (struct slice){buffer_string(room), room->length} : (struct slice){0};
}

static void begin(struct forwarder *forwarder, const struct rpc_frame *request)
{
	const struct admin *admin = forwarder->server->admin;
	struct principal *caller = caller_of(admin, request);
	struct forward_in *incoming = forward_in_create(
		forwarder, route_find(request->method, request->route), caller, request->peer);
	struct exchange *exchange = incoming->exchange;
	json_t *query =
		json_loadb(request->query.data, request->query.length, JSON_ALLOW_NUL, NULL);

	incoming->number = request->number;
	incoming->slots = admin->broker->ownership.served;
	incoming->saw_password = request->saw_password;
	id_map_put(&forwarder->incoming_by_number, incoming->number, incoming);
	buffer_add(&incoming->headers, request->headers);
	buffer_add(&exchange->body, request->body);
	json_object_update_new(exchange->query.object, query);
	exchange->local = request->local;
	exchange->is_partial = request->is_partial;
	exchange->id = request->id;
	exchange->place = (struct queue_ref){
		request->is_topic ? DESTINATION_TOPIC : DESTINATION_QUEUE,
		keep(&exchange->name, request->has_name, request->name),
		keep(&exchange->subscription, request->has_subscription, request->subscription)};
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
		incoming->owes_ready =
			incoming->exchange->route && incoming->exchange->route->upload;
	} else if (!incoming) {
		return;
	} else if (frame->kind == RPC_CANCEL) {
		incoming->exchange->fate = (enum response_fate)frame->fate;
		forward_in_free(incoming);
		return;
	} else if (frame->kind == RPC_PULL) {
		incoming->wanted = true;
	} else if (incoming->exchange->work && !incoming->exchange->response) {
		incoming->owes_ready = !frame->ends;
		incoming->exchange->route->upload(incoming->exchange,
						  frame->ends ? (struct slice){0} : frame->body);
	}
	forward_in_wake(incoming);
}

void forward_in_node_lost(struct forwarder *forwarder, unsigned node_index)
{
	list_each(incoming, &forwarder->incoming, struct forward_in, link)
		if (incoming->number && incoming->number % MAX_NODES == node_index)
			forward_in_free(incoming);
}

static enum MHD_Result add_header(void *headers, enum MHD_ValueKind kind, const char *name,
				  const char *value)
{
	(void)kind;
	header_list_add(headers, name, value);
	return MHD_YES;
}

static void send_answer(struct forward_in *incoming)
{
	struct exchange *exchange = incoming->exchange;
	struct buffer headers = {0};

	MHD_get_response_headers(exchange->response, add_header, &headers);
	tell(incoming,
	     (struct rpc_frame){RPC_RESPONSE, .headers = buffer_slice(&headers),
				.body = buffer_slice(&incoming->answer),
				.ends = !exchange->stream.refill, .status = exchange->http_status,
				.slots = incoming->slots &
					 exchange->call.admin->broker->ownership.served});
	incoming->answered = true;
	buffer_free(&headers);
	/* It may stay for long, to hear what became of the answer. */
	buffer_free(&incoming->answer);
	json_decref(exchange->result);
	exchange->result = NULL;
}

/* False once it is over. */
static bool send_stream(struct forward_in *incoming)
{
	struct response_stream *stream = &incoming->exchange->stream;

	if (incoming->wanted && !stream->pending.length && !stream->ended)
		stream->refill(incoming->exchange);
	if (!incoming->wanted || (!stream->pending.length && !stream->ended))
		return true;
	tell(incoming, (struct rpc_frame){RPC_STREAM, .body = buffer_slice(&stream->pending),
					  .ends = stream->ended, .broken = stream->broken});
	incoming->wanted = false;
	stream->pending.length = 0;
	return !stream->ended;
}

/* False once it is over. */
static bool go_on(struct forward_in *incoming)
{
	struct exchange *exchange = incoming->exchange;

	if (idempotency_holds_back(exchange))
		return true;
	if (exchange->response && incoming->done) {
		incoming->done(incoming);
		return false;
	}
	if (exchange->response && !incoming->answered)
		send_answer(incoming);
	if (incoming->answered)
		return exchange->stream.refill ? send_stream(incoming)
					       : exchange->route && exchange->route->takes_messages;
	if (incoming->owes_ready && !incoming->busy) {
		tell(incoming, (struct rpc_frame){.kind = RPC_READY});
		incoming->owes_ready = false;
	}
	return true;
}

void forward_in_run_due(struct forwarder *forwarder)
{
	for (struct forward_in *incoming;
	     (incoming = list_take(&forwarder->due_incoming, struct forward_in, due));)
		if (!go_on(incoming))
			forward_in_free(incoming);
}
