#include "http/cluster/forward_out.h"

#include "http/cluster/forward_in.h"
#include "http/cluster/merge.h"
#include "http/server/authentication.h"
#include "http/server/header_list.h"
#include "http/server/precondition.h"

enum {
	RETRY_MS = 20,
	SLOT_TRANSFER_MS = 1000,
};

struct forward_out {
	struct link link;
	struct exchange *exchange;
	uint64_t number;  /* of the latest attempt; modulo MAX_NODES, this node's index */
	node_set awaited; /* the nodes that have yet to respond */
	int64_t began_ms; /* on the steady clock */
	bool awaits_retry;
	bool has_begun;  /* a node has accepted the request */
	bool has_pulled; /* an RPC_PULL is outstanding */
	struct request barrier;
	ARRAY_OF(struct blob *) partials;
};

static void send_frame(const struct forward_out *forward, struct rpc_frame frame)
{
	frame.number = forward->number;
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		if (forward->awaited & node_bit(node_index))
			rpc_frame_send(forwarder_of(forward->exchange)->cluster, node_index,
				       &frame);
}

static void cancel_attempt(struct forward_out *forward)
{
	send_frame(forward, (struct rpc_frame){.kind = RPC_CANCEL,
					       .fate = forward->exchange->response.fate});
	id_map_remove(&forwarder_of(forward->exchange)->outgoing_by_number, forward->number);
	forward->awaited = 0;
	array_each(part, &forward->partials)
		blob_release(*part);
	array_free(&forward->partials);
}

void forward_out_end(struct exchange *exchange)
{
	struct forward_out *forward = exchange->forward;

	cancel_attempt(forward);
	request_abandon(&forward->barrier);
	link_remove(&forward->link);
	free(forward);
	exchange->forward = NULL;
}

static void refuse(struct forward_out *forward, const char *sentence)
{
	struct exchange *exchange = forward->exchange;
	struct status refusal;

	cancel_attempt(forward);
	status_set(&refusal, STATUS_UNAVAILABLE, "%s", sentence);
	reply_refusal(exchange, &refusal);
}

static bool may_wait(const struct forward_out *forward, int64_t limit_ms)
{
	const struct admin *admin = forward->exchange->op.admin;

	return admin_is_serving(admin) && admin_steady_ms(admin) - forward->began_ms < limit_ms;
}

static void retry_later(struct forward_out *forward)
{
	if (!may_wait(forward,
		      cluster_route_timeout_ms(forwarder_of(forward->exchange)->cluster))) {
		refuse(forward, "No node that serves this can be reached; see the nodes and the "
				"broker's warnings, and try again.");
		return;
	}
	cancel_attempt(forward);
	forward->awaits_retry = true;
	if (!evtimer_pending(forwarder_of(forward->exchange)->on_retry, NULL))
		evtimer_add(forwarder_of(forward->exchange)->on_retry,
			    &(struct timeval){.tv_usec = 1000L * RETRY_MS});
}

static void describe_caller(const struct exchange *exchange, struct rpc_frame *frame,
			    struct buffer *rights)
{
	const struct principal *principal = exchange->op.principal;
	const struct users *users = auth_users(exchange->op.admin->auth);
	const struct user *user = users_find(users, slice_of(principal->name));
	const struct api_token *token = admin_op_token(&exchange->op);

	principal_encode(principal, rights);
	frame->peer = slice_of(exchange->caller.peer.text);
	frame->user = slice_of(principal->name);
	frame->rights = buffer_slice(rights);
	frame->user_id = user && user->principal == principal ? user->id : 0;
	frame->local = exchange->caller.is_local;
	frame->saw_password = exchange->caller.used_password;
	frame->token_id = token ? token->id : 0;
}

static void send_request(struct forward_out *forward, node_set nodes)
{
	static const char *const forwarded_headers[] = {"Host", "X-Penstock-Console"};
	static const char *const preconditions[] = {PRECONDITION_HEADERS};
	const struct exchange *exchange = forward->exchange;
	struct forwarder *forwarder = forwarder_of(forward->exchange);
	char *query = memory_require(json_dumps(exchange->query.object, JSON_COMPACT));
	struct queue_ref ref = exchange->target.ref;
	struct buffer headers = {0};
	struct buffer rights = {0};

	for (size_t i = 0; i < COUNT_OF(forwarded_headers); i++)
		header_list_add(&headers, forwarded_headers[i],
				exchange_header(exchange, forwarded_headers[i]));
	/* A request that was handled here and then redirected has had its preconditions checked. */
	for (size_t i = 0; !exchange->op.precondition && i < COUNT_OF(preconditions); i++)
		header_list_add(&headers, preconditions[i],
				exchange_header(exchange, preconditions[i]));
	/*
	 * A request that holds its key on this node has been redirected, and is not to be
	 * deduplicated a second time.
	 */
	if (!exchange->idempotency)
		header_list_add(&headers, "Idempotency-Key",
				exchange_header(exchange, "Idempotency-Key"));

	struct rpc_frame frame = {.kind = RPC_REQUEST,
				  .headers = buffer_slice(&headers),
				  .body = buffer_slice(&exchange->body),
				  .method = slice_of(exchange->route->method),
				  .route = slice_of(exchange->route->path),
				  .query = slice_of(query),
				  .id = exchange->target.id,
				  .is_topic = ref.type == DESTINATION_TOPIC,
				  .has_name = ref.name.data != NULL,
				  .name = ref.name,
				  .has_subscription = ref.subscription.data != NULL,
				  .subscription = ref.subscription,
				  .is_partial = exchange->route->merge != NULL};

	describe_caller(exchange, &frame, &rights);
	forward->number = forwarder->last_number =
		node_next_id(cluster_own_index(forwarder->cluster), forwarder->last_number);
	forward->awaited = nodes;
	id_map_put(&forwarder->outgoing_by_number, forward->number, forward);
	send_frame(forward, frame);
	buffer_free(&headers);
	buffer_free(&rights);
	free(query);
}

static void attempt(struct forward_out *forward, bool passed_barrier)
{
	struct exchange *exchange = forward->exchange;
	const struct http_route *route = exchange->route;
	struct cluster *cluster = forwarder_of(forward->exchange)->cluster;
	int owner = route->merge ? -1 : route->owner->find(exchange);
	bool is_here = owner == (int)cluster_own_index(cluster);

	forward->awaits_retry = false;
	if (route->merge) {
		send_request(forward, cluster_linked_nodes(cluster));
	} else if (is_here && route->needs_barrier && !passed_barrier) {
		cluster_barrier(cluster, &forward->barrier);
	} else if (is_here) {
		forward_out_end(exchange);
		exchange_handle(exchange);
		exchange_resume(exchange);
	} else if (forward_in_decline(exchange)) {
		return;
	} else if (owner >= 0) {
		send_request(forward, node_bit((unsigned)owner));
	} else {
		retry_later(forward);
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
	struct forwarder *forwarder = forwarder_of(exchange);

	if (exchange->is_partial || (!route->owner && !route->merge)) {
		exchange_handle(exchange);
		return;
	}
	if (!exchange_authorize(exchange, &exchange->fault)) {
		reply_refusal(exchange, &exchange->fault);
		return;
	}

	struct forward_out *forward = exchange->forward = NEW(struct forward_out);

	forward->exchange = exchange;
	forward->began_ms = admin_steady_ms(exchange->op.admin);
	forward->barrier.done = on_barrier;
	list_append(&forwarder->outgoing, &forward->link);
	attempt(forward, false);
}

static void on_redirect_due(struct request *request, const struct status *refusal)
{
	(void)refusal;
	forward_out_begin(CONTAINER_OF(request, struct exchange, op.request));
}

void forward_out_redirect(struct exchange *exchange, const struct http_route *route,
			  struct slice body)
{
	exchange->route = route;
	exchange->body.length = 0;
	buffer_add(&exchange->body, body);
	json_object_clear(exchange->query.object);
	if (!exchange->op.answers_before_commit) {
		forward_out_begin(exchange);
		return;
	}
	/* The other nodes see the change only once it is committed. */
	exchange->op.answers_before_commit = false;
	exchange->op.request.done = on_redirect_due;
	admin_op_await_commit(&exchange->op);
}

void forward_out_retry_all(struct forwarder *forwarder)
{
	list_each(forward, &forwarder->outgoing, struct forward_out, link)
		if (forward->awaits_retry && !exchange_has_response(forward->exchange))
			attempt(forward, false);
}

void forward_out_upload(struct exchange *exchange, struct slice part)
{
	send_frame(exchange->forward,
		   (struct rpc_frame){.kind = RPC_UPLOAD, .body = part, .ends = !part.data});
	exchange_suspend(exchange);
}

static void pull_stream(struct exchange *exchange)
{
	struct forward_out *forward = exchange->forward;
	struct status unused;

	if (!exchange_authorize(exchange, &unused)) {
		cancel_attempt(forward);
		reply_stream_end(exchange, false);
	} else if (!forward->has_pulled) {
		send_frame(forward, (struct rpc_frame){.kind = RPC_PULL});
		forward->has_pulled = true;
	}
}

static void relay_response(struct exchange *exchange, const struct rpc_frame *response)
{
	struct slice headers = response->headers;
	const char *name;
	const char *value;

	if (response->ends)
		reply_bytes(exchange, (unsigned)response->status, NULL, response->body);
	else
		reply_stream(exchange, NULL, pull_stream);
	while (header_list_next(&headers, &name, &value))
		if (!header_list_find(buffer_slice(&exchange->response.headers), name))
			reply_header(exchange, name, value);
}

/*
 * Replies once every node has responded. An error or a 304 is relayed as it is, but a 404 or a 503
 * only if no node has a result. The results count only if they cover each slot exactly once.
 */
static void merge_responses(struct forward_out *forward)
{
	struct exchange *exchange = forward->exchange;
	json_t *partials = json_array();
	struct rpc_frame decisive = {0};
	struct rpc_frame missing = {0};
	slot_set covered = 0;
	slot_set twice = 0;

	array_each(part, &forward->partials) {
		struct rpc_frame response = rpc_frame_decode(blob_slice(*part));
		slot_set slots =
			response.status == MHD_HTTP_SERVICE_UNAVAILABLE ? 0 : response.slots;

		twice |= covered & slots;
		covered |= slots;
		if (response.status == MHD_HTTP_NOT_FOUND ||
		    response.status == MHD_HTTP_SERVICE_UNAVAILABLE)
			missing = missing.status == MHD_HTTP_NOT_FOUND ? missing : response;
		else if (response.status >= MHD_HTTP_NOT_MODIFIED ||
			 exchange->route->merge == merge_single)
			decisive = response;
		else
			json_array_append_new(partials,
					      json_loadb(response.body.data, response.body.length,
							 JSON_ALLOW_NUL, NULL));
	}
	exchange->is_incomplete = covered != ALL_SLOTS || twice;
	if (decisive.status)
		relay_response(exchange, &decisive);
	else if (exchange->is_incomplete &&
		 (!exchange->route->may_be_incomplete || may_wait(forward, SLOT_TRANSFER_MS)))
		retry_later(forward);
	else if (!json_array_size(partials))
		relay_response(exchange, &missing);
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

	/*
	 * A node that has leased messages waits for RPC_CANCEL, which says whether they reached the
	 * client.
	 */
	if (frame->ends && !exchange->route->takes_messages)
		forward->awaited &= ~node_bit(node_index);
	forward->has_begun |= frame->kind != RPC_NOT_OWNER;
	if (frame->kind == RPC_NOT_OWNER) {
		retry_later(forward);
	} else if (frame->kind == RPC_READY) {
		exchange_resume(exchange);
	} else if (frame->kind == RPC_STREAM) {
		forward->has_pulled = false;
		buffer_add(&exchange->response.stream.pending, frame->body);
		exchange_resume(exchange);
		if (frame->ends)
			reply_stream_end(exchange, !frame->broken);
	} else if (!exchange->route->merge) {
		relay_response(exchange, frame);
	} else {
		array_push(&forward->partials, blob_create(encoded));
		if (!forward->awaited)
			merge_responses(forward);
	}
}

bool forward_out_is_pending(const struct exchange *exchange)
{
	return !exchange->forward->has_begun && !exchange_has_response(exchange);
}

void forward_out_node_lost(struct forwarder *forwarder, unsigned node_index)
{
	list_each(forward, &forwarder->outgoing, struct forward_out, link) {
		struct exchange *exchange = forward->exchange;

		if (!(forward->awaited & node_bit(node_index)))
			continue;
		if (exchange_has_response(exchange)) {
			cancel_attempt(forward);
			reply_stream_end(exchange, false);
		} else if (exchange->route->merge || strcmp(exchange->route->method, "GET") == 0) {
			retry_later(forward);
		} else {
			refuse(forward, "The node that was carrying this out has gone, so it may "
					"or may not have been done; look, or repeat it with its "
					"Idempotency-Key.");
		}
	}
}
