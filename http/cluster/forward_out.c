/* Finds the nodes that a request belongs to, asks them, and answers with what they say. */
#include "http/api/handlers.h"
#include "http/cluster/forwarder.h"
#include "http/server/route.h"

enum {
	RETRY_MS = 20,
	HANDOVER_MS = 1000,
};

struct forward_out {
	struct link link;
	struct exchange *exchange;
	uint64_t number;   /* of its latest attempt; its asker's seat is the remainder */
	node_set awaited;  /* none between attempts */
	int64_t began_ms;  /* steady */
	bool stalled;      /* until the next attempt */
	bool has_begun;    /* an upload or a stream, which cannot be repeated */
	bool wants_stream; /* and has said so */
	struct request barrier;
	ARRAY_OF(struct blob *) partials;
};

static struct forwarder *forwarder_of(const struct forward_out *forward)
{
	return forward->exchange->server->forwarder;
}

static void tell(const struct forward_out *forward, struct rpc_frame frame)
{
	frame.number = forward->number;
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		if (forward->awaited & node_bit(node_index))
			rpc_frame_send(forwarder_of(forward)->cluster, node_index, &frame);
}

static void withdraw(struct forward_out *forward)
{
	tell(forward, (struct rpc_frame){RPC_CANCEL, .fate = forward->exchange->fate});
	id_map_remove(&forwarder_of(forward)->outgoing_by_number, forward->number);
	forward->awaited = 0;
	array_each(partial_result, &forward->partials)
		blob_release(*partial_result);
	array_free(&forward->partials);
}

void forward_out_end(struct exchange *exchange)
{
	struct forward_out *forward = exchange->forward;

	if (!forward)
		return;
	withdraw(forward);
	request_abandon(&forward->barrier);
	link_remove(&forward->link);
	free(forward);
	exchange->forward = NULL;
}

static void refuse(struct forward_out *forward, const char *sentence)
{
	struct exchange *exchange = forward->exchange;
	struct status refusal;

	withdraw(forward);
	status_set(&refusal, STATUS_UNAVAILABLE, "%s", sentence);
	reply_refusal(exchange, &refusal);
}

static bool may_wait(const struct forward_out *forward, int64_t patience_ms)
{
	const struct admin *admin = forward->exchange->call.admin;

	return admin_is_serving(admin) && admin_steady_ms(admin) - forward->began_ms < patience_ms;
}

static void stall(struct forward_out *forward)
{
	if (!may_wait(forward, cluster_route_timeout_ms(forwarder_of(forward)->cluster))) {
		refuse(forward, "No node that serves this can be reached; see the nodes and the "
				"broker's warnings, and try again.");
		return;
	}
	withdraw(forward);
	forward->stalled = true;
	if (!evtimer_pending(forwarder_of(forward)->on_retry, NULL))
		evtimer_add(forwarder_of(forward)->on_retry,
			    &(struct timeval){.tv_usec = 1000L * RETRY_MS});
}

static void describe_caller(const struct exchange *exchange, struct rpc_frame *frame,
			    struct buffer *rights)
{
	const struct principal *principal = exchange->call.principal;
	const struct users *users = auth_users(exchange->call.admin->auth);
	const struct user *user = users_find(users, slice_of(principal->name));
	const struct api_token *token = admin_op_token(&exchange->call);

	principal_encode(principal, rights);
	frame->peer = slice_of(exchange->peer.text);
	frame->user = slice_of(principal->name);
	frame->rights = buffer_slice(rights);
	frame->user_id = user && user->principal == principal ? user->id : 0;
	frame->local = exchange->local;
	frame->saw_password = gate_saw_password(exchange);
	frame->token_id = token ? token->id : 0;
}

static void ask(struct forward_out *forward, node_set seats)
{
	static const char *const passed_on[] = {"Host", "X-Penstock-Console"};
	const struct exchange *exchange = forward->exchange;
	struct forwarder *forwarder = forwarder_of(forward);
	char *query = memory_require(json_dumps(exchange->query.object, JSON_COMPACT));
	struct queue_ref place = exchange->place;
	struct buffer headers = {0};
	struct buffer rights = {0};

	for (size_t i = 0; i < COUNT_OF(passed_on); i++)
		header_list_add(&headers, passed_on[i], exchange_header(exchange, passed_on[i]));
	/* A request that holds its key here is only asking for parts of its answer. */
	if (!exchange->idempotency)
		header_list_add(&headers, "Idempotency-Key",
				exchange_header(exchange, "Idempotency-Key"));

	struct rpc_frame frame = {RPC_REQUEST,
				  .headers = buffer_slice(&headers),
				  .body = buffer_slice(&exchange->body),
				  .method = slice_of(exchange->route->method),
				  .route = slice_of(exchange->route->path),
				  .query = slice_of(query),
				  .id = exchange->id,
				  .is_topic = place.type == DESTINATION_TOPIC,
				  .has_name = place.name.data != NULL,
				  .name = place.name,
				  .has_subscription = place.subscription.data != NULL,
				  .subscription = place.subscription,
				  .is_partial = exchange->route->merge != NULL};

	describe_caller(exchange, &frame, &rights);
	forward->number = forwarder->last_number =
		node_next_id(cluster_own_index(forwarder->cluster), forwarder->last_number);
	forward->awaited = seats;
	id_map_put(&forwarder->outgoing_by_number, forward->number, forward);
	tell(forward, frame);
	buffer_free(&headers);
	buffer_free(&rights);
	free(query);
}

static void attempt(struct forward_out *forward, bool passed_barrier)
{
	struct exchange *exchange = forward->exchange;
	const struct http_route *route = exchange->route;
	struct cluster *cluster = forwarder_of(forward)->cluster;
	int owner = route->merge ? -1 : route->owner(exchange);
	bool is_here = owner == (int)cluster_own_index(cluster);

	forward->stalled = false;
	if (route->merge) {
		ask(forward, cluster_linked_nodes(cluster));
	} else if (is_here && route->needs_barrier && !passed_barrier) {
		cluster_barrier(cluster, &forward->barrier);
	} else if (is_here) {
		forward_out_end(exchange);
		exchange_handle(exchange);
		exchange_resume(exchange);
	} else if (exchange->incoming && exchange->incoming->number) {
		forward_in_decline(exchange->incoming);
	} else if (owner >= 0) {
		ask(forward, node_bit((unsigned)owner));
	} else {
		stall(forward);
	}
}

static void on_barrier(struct request *request, const struct status *refusal)
{
	(void)refusal;
	attempt(CONTAINER_OF(request, struct forward_out, barrier), true);
}

void forward_out_begin(struct exchange *exchange)
{
	const struct http_route *route = exchange->route;
	struct forwarder *forwarder = exchange->server->forwarder;

	if (!forwarder || exchange->is_partial || (!route->owner && !route->merge)) {
		exchange_handle(exchange);
		return;
	}
	if (!exchange_authorize(exchange, &exchange->fault)) {
		reply_refusal(exchange, &exchange->fault);
		return;
	}

	struct forward_out *forward = exchange->forward = NEW(struct forward_out);

	forward->exchange = exchange;
	forward->began_ms = admin_steady_ms(exchange->call.admin);
	forward->barrier.done = on_barrier;
	list_append(&forwarder->outgoing, &forward->link);
	attempt(forward, false);
}

static void on_redirect_due(struct request *request, const struct status *refusal)
{
	(void)refusal;
	forward_out_begin(CONTAINER_OF(request, struct exchange, call.request));
}

void forward_out_redirect(struct exchange *exchange, const struct http_route *route,
			  struct slice body)
{
	exchange->route = route;
	exchange->body.length = 0;
	buffer_add(&exchange->body, body);
	json_object_clear(exchange->query.object);
	if (!exchange->call.answers_before_commit) {
		forward_out_begin(exchange);
		return;
	}
	/* The other nodes hear of the change only with its commit. */
	exchange->call.answers_before_commit = false;
	exchange->call.request.done = on_redirect_due;
	admin_op_await_commit(&exchange->call);
}

void forward_out_retry_all(struct forwarder *forwarder)
{
	list_each(forward, &forwarder->outgoing, struct forward_out, link)
		if (forward->stalled && !forward->exchange->response)
			attempt(forward, false);
}

/* No more is read until the other node has taken it. */
void forward_out_upload(struct exchange *exchange, struct slice part)
{
	tell(exchange->forward, (struct rpc_frame){RPC_UPLOAD, .body = part, .ends = !part.data});
	exchange_suspend(exchange);
}

static void want_stream(struct exchange *exchange)
{
	struct forward_out *forward = exchange->forward;
	struct status unused;

	if (!exchange_authorize(exchange, &unused)) {
		withdraw(forward);
		reply_stream_end(exchange, false);
	} else if (!forward->wants_stream) {
		tell(forward, (struct rpc_frame){.kind = RPC_PULL});
		forward->wants_stream = true;
	}
}

static void pass_on(struct exchange *exchange, const struct rpc_frame *answer)
{
	struct slice headers = answer->headers;
	const char *name;
	const char *value;

	if (answer->ends)
		reply_bytes(exchange, (unsigned)answer->status, NULL, answer->body);
	else
		reply_stream(exchange, NULL, want_stream);
	while (header_list_next(&headers, &name, &value))
		if (!MHD_get_response_header(exchange->response, name))
			reply_header(exchange, name, value);
}

/* A node that does not know what is asked for, or is stopping, leaves the word to the others. */
static void conclude(struct forward_out *forward)
{
	struct exchange *exchange = forward->exchange;
	json_t *partials = json_array();
	struct rpc_frame refusal = {0};
	struct rpc_frame missing = {0};
	slot_set covered = 0;
	slot_set twice = 0;

	array_each(partial_result, &forward->partials) {
		struct rpc_frame answer = rpc_frame_decode(blob_slice(*partial_result));
		slot_set slots = answer.status == MHD_HTTP_SERVICE_UNAVAILABLE ? 0 : answer.slots;

		twice |= covered & slots;
		covered |= slots;
		if (answer.status == MHD_HTTP_NOT_FOUND ||
		    answer.status == MHD_HTTP_SERVICE_UNAVAILABLE)
			missing = missing.status == MHD_HTTP_NOT_FOUND ? missing : answer;
		else if (answer.status >= MHD_HTTP_BAD_REQUEST ||
			 exchange->route->merge == merge_single)
			refusal = answer;
		else
			json_array_append_new(partials,
					      json_loadb(answer.body.data, answer.body.length,
							 JSON_ALLOW_NUL, NULL));
	}
	exchange->is_incomplete = covered != ALL_SLOTS || twice;
	if (refusal.status)
		pass_on(exchange, &refusal);
	else if (exchange->is_incomplete &&
		 (!exchange->route->may_be_incomplete || may_wait(forward, HANDOVER_MS)))
		stall(forward);
	else if (!json_array_size(partials))
		pass_on(exchange, &missing);
	else if (exchange_read_format(exchange))
		exchange->route->merge(exchange, partials);
	json_decref(partials);
}

void forward_out_receive(struct forwarder *forwarder, unsigned node_index,
			 const struct rpc_frame *frame, struct slice encoded)
{
	struct forward_out *forward = id_map_get(&forwarder->outgoing_by_number, frame->number);

	if (!forward || !(forward->awaited & node_bit(node_index)))
		return;

	struct exchange *exchange = forward->exchange;

	/* A node that has given out messages waits to hear whether they reached the client. */
	if (frame->ends && !exchange->route->takes_messages)
		forward->awaited &= ~node_bit(node_index);
	forward->has_begun |= frame->kind != RPC_NOT_OWNER;
	if (frame->kind == RPC_NOT_OWNER) {
		stall(forward);
	} else if (frame->kind == RPC_READY) {
		exchange_resume(exchange);
	} else if (frame->kind == RPC_STREAM) {
		forward->wants_stream = false;
		buffer_add(&exchange->stream.pending, frame->body);
		exchange_resume(exchange);
		if (frame->ends)
			reply_stream_end(exchange, !frame->broken);
	} else if (!exchange->route->merge) {
		pass_on(exchange, frame);
	} else {
		array_push(&forward->partials, blob_create(encoded));
		if (!forward->awaited)
			conclude(forward);
	}
}

bool forward_out_is_pending(const struct exchange *exchange)
{
	return exchange->forward && !exchange->forward->has_begun && !exchange->response;
}

void forward_out_node_lost(struct forwarder *forwarder, unsigned node_index)
{
	list_each(forward, &forwarder->outgoing, struct forward_out, link) {
		struct exchange *exchange = forward->exchange;

		if (!(forward->awaited & node_bit(node_index)))
			continue;
		if (exchange->response) {
			withdraw(forward);
			reply_stream_end(exchange, false);
		} else if (exchange->route->merge || strcmp(exchange->route->method, "GET") == 0) {
			stall(forward);
		} else {
			refuse(forward, "The node that was carrying this out has gone, so it may "
					"or may not have been done; look, or repeat it with its "
					"Idempotency-Key.");
		}
	}
}
