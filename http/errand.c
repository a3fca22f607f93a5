/* Carries out a request that has no connection, and sends its answer back. */
#include "http/idempotency.h"
#include "http/network.h"
#include "http/routes.h"

static struct network *network_of(const struct errand *errand)
{
	return errand->exchange->server->network;
}

struct errand *errand_create(struct network *network, const struct http_route *route,
			     struct principal *principal, struct slice peer)
{
	struct errand *errand = NEW(struct errand);
	struct exchange *exchange = errand->exchange = exchange_create(network->server);

	exchange->errand = errand;
	exchange->route = route;
	exchange->call.principal = principal_retain(principal);
	snprintf(exchange->peer.text, sizeof(exchange->peer.text), "%.*s", SLICE_ARGS(peer));
	list_append(&network->all_errands, &errand->link);
	return errand;
}

void errand_free(struct errand *errand)
{
	id_map_remove(&network_of(errand)->errands, errand->number);
	exchange_free(errand->exchange);
	link_remove(&errand->link);
	link_remove(&errand->due);
	buffer_free(&errand->headers);
	buffer_free(&errand->answer);
	free(errand);
}

void errand_wake(struct errand *errand)
{
	list_append_once(&network_of(errand)->due_errands, &errand->due);
}

static void tell(const struct errand *errand, struct note note)
{
	note.number = errand->number;
	note_post(network_of(errand)->cluster, errand->number % MAX_NODES, &note);
}

void errand_decline(struct errand *errand)
{
	tell(errand, (struct note){.kind = NOTE_ELSEWHERE});
	errand->answered = true;
	errand_wake(errand);
}

/* A stored user is that very user here too, since some operations are on the caller's account. */
static struct principal *caller_of(const struct admin *admin, const struct note *request)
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

static void begin(struct network *network, const struct note *request)
{
	const struct admin *admin = network->server->admin;
	struct principal *caller = caller_of(admin, request);
	struct errand *errand = errand_create(network, route_find(request->method, request->route),
					      caller, request->peer);
	struct exchange *exchange = errand->exchange;
	json_t *query =
		json_loadb(request->query.data, request->query.length, JSON_ALLOW_NUL, NULL);

	errand->number = request->number;
	errand->slots = admin->broker->ownership.served;
	errand->saw_password = request->saw_password;
	id_map_put(&network->errands, errand->number, errand);
	buffer_add(&errand->headers, request->headers);
	buffer_add(&exchange->body, request->body);
	json_object_update_new(exchange->query.object, query);
	exchange->local = request->local;
	exchange->is_share = request->is_share;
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
		commission_begin(exchange);
}

void errands_take(struct network *network, const struct note *note)
{
	struct errand *errand = id_map_get(&network->errands, note->number);

	if (note->kind == NOTE_REQUEST && !errand) {
		begin(network, note);
		errand = id_map_get(&network->errands, note->number);
		errand->owes_ready = errand->exchange->route && errand->exchange->route->take_part;
	} else if (!errand) {
		return;
	} else if (note->kind == NOTE_CANCEL) {
		errand->exchange->fate = (enum answer_fate)note->fate;
		errand_free(errand);
		return;
	} else if (note->kind == NOTE_WANT) {
		errand->wanted = true;
	} else if (errand->exchange->work && !errand->exchange->response) {
		errand->owes_ready = !note->ends;
		errand->exchange->route->take_part(errand->exchange,
						   note->ends ? (struct slice){0} : note->body);
	}
	errand_wake(errand);
}

void errands_lose_seat(struct network *network, unsigned node_index)
{
	list_each(errand, &network->all_errands, struct errand, link)
		if (errand->number && errand->number % MAX_NODES == node_index)
			errand_free(errand);
}

static enum MHD_Result add_header(void *headers, enum MHD_ValueKind kind, const char *name,
				  const char *value)
{
	(void)kind;
	headers_add(headers, name, value);
	return MHD_YES;
}

static void send_answer(struct errand *errand)
{
	struct exchange *exchange = errand->exchange;
	struct buffer headers = {0};

	MHD_get_response_headers(exchange->response, add_header, &headers);
	tell(errand,
	     (struct note){NOTE_ANSWER, .headers = buffer_slice(&headers),
			   .body = buffer_slice(&errand->answer), .ends = !exchange->stream.refill,
			   .status = exchange->http_status,
			   .slots =
				   errand->slots & exchange->call.admin->broker->ownership.served});
	errand->answered = true;
	buffer_free(&headers);
	/* It may stay for long, to hear what became of the answer. */
	buffer_free(&errand->answer);
	json_decref(exchange->result);
	exchange->result = NULL;
}

/* False once it is over. */
static bool send_stream(struct errand *errand)
{
	struct stream *stream = &errand->exchange->stream;

	if (errand->wanted && !stream->pending.length && !stream->ended)
		stream->refill(errand->exchange);
	if (!errand->wanted || (!stream->pending.length && !stream->ended))
		return true;
	tell(errand, (struct note){NOTE_STREAM, .body = buffer_slice(&stream->pending),
				   .ends = stream->ended, .broken = stream->broken});
	errand->wanted = false;
	stream->pending.length = 0;
	return !stream->ended;
}

/* False once it is over. */
static bool go_on(struct errand *errand)
{
	struct exchange *exchange = errand->exchange;

	if (idempotency_holds_back(exchange))
		return true;
	if (exchange->response && errand->done) {
		errand->done(errand);
		return false;
	}
	if (exchange->response && !errand->answered)
		send_answer(errand);
	if (errand->answered)
		return exchange->stream.refill ? send_stream(errand)
					       : exchange->route && exchange->route->takes_messages;
	if (errand->owes_ready && !errand->busy) {
		tell(errand, (struct note){.kind = NOTE_READY});
		errand->owes_ready = false;
	}
	return true;
}

void errands_run(struct network *network)
{
	for (struct errand *errand;
	     (errand = list_take(&network->due_errands, struct errand, due));)
		if (!go_on(errand))
			errand_free(errand);
}
