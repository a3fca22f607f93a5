/* Finds the nodes that a request belongs to, asks them, and answers with what they say. */
#include "http/handlers.h"
#include "http/network.h"
#include "http/routes.h"

enum {
	RETRY_MS = 20,
	HANDOVER_MS = 1000,
};

struct commission {
	struct link link;
	struct exchange *exchange;
	uint64_t number;   /* of its latest attempt; its asker's seat is the remainder */
	node_set awaited;  /* none between attempts */
	int64_t began_ms;  /* steady */
	bool stalled;      /* until the next attempt */
	bool has_begun;    /* an upload or a stream, which cannot be repeated */
	bool wants_stream; /* and has said so */
	struct request roll_call;
	ARRAY_OF(struct blob *) shares;
};

static struct network *network_of(const struct commission *commission)
{
	return commission->exchange->server->network;
}

static void tell(const struct commission *commission, struct note note)
{
	note.number = commission->number;
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		if (commission->awaited & node_bit(node_index))
			note_post(network_of(commission)->cluster, node_index, &note);
}

static void withdraw(struct commission *commission)
{
	tell(commission, (struct note){NOTE_CANCEL, .fate = commission->exchange->fate});
	id_map_remove(&network_of(commission)->commissions, commission->number);
	commission->awaited = 0;
	array_each(share, &commission->shares)
		blob_release(*share);
	array_free(&commission->shares);
}

void commission_end(struct exchange *exchange)
{
	struct commission *commission = exchange->commission;

	if (!commission)
		return;
	withdraw(commission);
	request_abandon(&commission->roll_call);
	link_remove(&commission->link);
	free(commission);
	exchange->commission = NULL;
}

static void refuse(struct commission *commission, const char *sentence)
{
	struct exchange *exchange = commission->exchange;
	struct status refusal;

	withdraw(commission);
	status_set(&refusal, STATUS_UNAVAILABLE, "%s", sentence);
	reply_refusal(exchange, &refusal);
}

static bool may_wait(const struct commission *commission, int64_t patience_ms)
{
	const struct admin *admin = commission->exchange->call.admin;

	return admin_is_serving(admin) &&
	       admin_steady_ms(admin) - commission->began_ms < patience_ms;
}

static void stall(struct commission *commission)
{
	if (!may_wait(commission, cluster_patience_ms(network_of(commission)->cluster))) {
		refuse(commission, "No node that serves this can be reached; see the nodes and the "
				   "broker's warnings, and try again.");
		return;
	}
	withdraw(commission);
	commission->stalled = true;
	if (!evtimer_pending(network_of(commission)->on_retry, NULL))
		evtimer_add(network_of(commission)->on_retry,
			    &(struct timeval){.tv_usec = 1000L * RETRY_MS});
}

static void describe_caller(const struct exchange *exchange, struct note *note,
			    struct buffer *rights)
{
	const struct principal *principal = exchange->call.principal;
	const struct users *users = auth_users(exchange->call.admin->auth);
	const struct user *user = users_find(users, slice_of(principal->name));
	const struct api_token *token = admin_op_token(&exchange->call);

	principal_encode(principal, rights);
	note->peer = slice_of(exchange->peer.text);
	note->user = slice_of(principal->name);
	note->rights = buffer_slice(rights);
	note->user_id = user && user->principal == principal ? user->id : 0;
	note->local = exchange->local;
	note->saw_password = gate_saw_password(exchange);
	note->token_id = token ? token->id : 0;
}

static void ask(struct commission *commission, node_set seats)
{
	static const char *const passed_on[] = {"Host", "X-Penstock-Console"};
	const struct exchange *exchange = commission->exchange;
	struct network *network = network_of(commission);
	char *query = memory_require(json_dumps(exchange->query.object, JSON_COMPACT));
	struct queue_ref place = exchange->place;
	struct buffer headers = {0};
	struct buffer rights = {0};

	for (size_t i = 0; i < COUNT_OF(passed_on); i++)
		headers_add(&headers, passed_on[i], exchange_header(exchange, passed_on[i]));
	/* A request that holds its key here is only asking for parts of its answer. */
	if (!exchange->idempotency)
		headers_add(&headers, "Idempotency-Key",
			    exchange_header(exchange, "Idempotency-Key"));

	struct note note = {NOTE_REQUEST,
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
			    .is_share = exchange->route->merge != NULL};

	describe_caller(exchange, &note, &rights);
	commission->number = network->last_number =
		node_next_id(cluster_own_seat(network->cluster), network->last_number);
	commission->awaited = seats;
	id_map_put(&network->commissions, commission->number, commission);
	tell(commission, note);
	buffer_free(&headers);
	buffer_free(&rights);
	free(query);
}

static void attempt(struct commission *commission, bool has_called_roll)
{
	struct exchange *exchange = commission->exchange;
	const struct http_route *route = exchange->route;
	struct cluster *cluster = network_of(commission)->cluster;
	int home = route->merge ? -1 : route->home(exchange);
	bool is_here = home == (int)cluster_own_seat(cluster);

	commission->stalled = false;
	if (route->merge) {
		ask(commission, cluster_linked_seats(cluster));
	} else if (is_here && route->calls_roll && !has_called_roll) {
		cluster_roll_call(cluster, &commission->roll_call);
	} else if (is_here) {
		commission_end(exchange);
		exchange_handle(exchange);
		exchange_resume(exchange);
	} else if (exchange->errand && exchange->errand->number) {
		errand_decline(exchange->errand);
	} else if (home >= 0) {
		ask(commission, node_bit((unsigned)home));
	} else {
		stall(commission);
	}
}

static void on_roll_called(struct request *request, const struct status *refusal)
{
	(void)refusal;
	attempt(CONTAINER_OF(request, struct commission, roll_call), true);
}

void commission_begin(struct exchange *exchange)
{
	const struct http_route *route = exchange->route;
	struct network *network = exchange->server->network;

	if (!network || exchange->is_share || (!route->home && !route->merge)) {
		exchange_handle(exchange);
		return;
	}
	if (!gate_allows(exchange, &exchange->fault)) {
		reply_refusal(exchange, &exchange->fault);
		return;
	}

	struct commission *commission = exchange->commission = NEW(struct commission);

	commission->exchange = exchange;
	commission->began_ms = admin_steady_ms(exchange->call.admin);
	commission->roll_call.done = on_roll_called;
	list_append(&network->all_commissions, &commission->link);
	attempt(commission, false);
}

static void on_redirect_due(struct request *request, const struct status *refusal)
{
	(void)refusal;
	commission_begin(CONTAINER_OF(request, struct exchange, call.request));
}

void commission_redirect(struct exchange *exchange, const struct http_route *route,
			 struct slice body)
{
	exchange->route = route;
	exchange->body.length = 0;
	buffer_add(&exchange->body, body);
	json_object_clear(exchange->query.object);
	if (!exchange->call.answers_before_commit) {
		commission_begin(exchange);
		return;
	}
	/* The other nodes hear of the change only with its commit. */
	exchange->call.answers_before_commit = false;
	exchange->call.request.done = on_redirect_due;
	admin_op_await_commit(&exchange->call);
}

void commissions_retry(struct network *network)
{
	list_each(commission, &network->all_commissions, struct commission, link)
		if (commission->stalled && !commission->exchange->response)
			attempt(commission, false);
}

/* No more is read until the other node has taken it. */
void commission_upload(struct exchange *exchange, struct slice part)
{
	tell(exchange->commission, (struct note){NOTE_UPLOAD, .body = part, .ends = !part.data});
	exchange_suspend(exchange);
}

static void want_stream(struct exchange *exchange)
{
	struct commission *commission = exchange->commission;
	struct status unused;

	if (!gate_allows(exchange, &unused)) {
		withdraw(commission);
		reply_stream_end(exchange, false);
	} else if (!commission->wants_stream) {
		tell(commission, (struct note){.kind = NOTE_WANT});
		commission->wants_stream = true;
	}
}

static void pass_on(struct exchange *exchange, const struct note *answer)
{
	struct slice headers = answer->headers;
	const char *name;
	const char *value;

	if (answer->ends)
		reply_bytes(exchange, (unsigned)answer->status, NULL, answer->body);
	else
		reply_stream(exchange, NULL, want_stream);
	while (headers_next(&headers, &name, &value))
		if (!MHD_get_response_header(exchange->response, name))
			reply_header(exchange, name, value);
}

/* A node that does not know what is asked for, or is stopping, leaves the word to the others. */
static void conclude(struct commission *commission)
{
	struct exchange *exchange = commission->exchange;
	json_t *shares = json_array();
	struct note refusal = {0};
	struct note missing = {0};
	slot_set covered = 0;
	slot_set twice = 0;

	array_each(share, &commission->shares) {
		struct note answer = note_decode(blob_slice(*share));
		slot_set slots = answer.status == MHD_HTTP_SERVICE_UNAVAILABLE ? 0 : answer.slots;

		twice |= covered & slots;
		covered |= slots;
		if (answer.status == MHD_HTTP_NOT_FOUND ||
		    answer.status == MHD_HTTP_SERVICE_UNAVAILABLE)
			missing = missing.status == MHD_HTTP_NOT_FOUND ? missing : answer;
		else if (answer.status >= MHD_HTTP_BAD_REQUEST ||
			 exchange->route->merge == merge_none)
			refusal = answer;
		else
			json_array_append_new(shares,
					      json_loadb(answer.body.data, answer.body.length,
							 JSON_ALLOW_NUL, NULL));
	}
	exchange->is_partial = covered != ALL_SLOTS || twice;
	if (refusal.status)
		pass_on(exchange, &refusal);
	else if (exchange->is_partial &&
		 (!exchange->route->may_be_partial || may_wait(commission, HANDOVER_MS)))
		stall(commission);
	else if (!json_array_size(shares))
		pass_on(exchange, &missing);
	else if (exchange_read_format(exchange))
		exchange->route->merge(exchange, shares);
	json_decref(shares);
}

void commissions_take(struct network *network, unsigned node_index, const struct note *note,
		      struct slice encoded)
{
	struct commission *commission = id_map_get(&network->commissions, note->number);

	if (!commission || !(commission->awaited & node_bit(node_index)))
		return;

	struct exchange *exchange = commission->exchange;

	/* A node that has given out messages waits to hear whether they reached the client. */
	if (note->ends && !exchange->route->takes_messages)
		commission->awaited &= ~node_bit(node_index);
	commission->has_begun |= note->kind != NOTE_ELSEWHERE;
	if (note->kind == NOTE_ELSEWHERE) {
		stall(commission);
	} else if (note->kind == NOTE_READY) {
		exchange_resume(exchange);
	} else if (note->kind == NOTE_STREAM) {
		commission->wants_stream = false;
		buffer_add(&exchange->stream.pending, note->body);
		exchange_resume(exchange);
		if (note->ends)
			reply_stream_end(exchange, !note->broken);
	} else if (!exchange->route->merge) {
		pass_on(exchange, note);
	} else {
		array_push(&commission->shares, blob_create(encoded));
		if (!commission->awaited)
			conclude(commission);
	}
}

bool commission_is_pending(const struct exchange *exchange)
{
	return exchange->commission && !exchange->commission->has_begun && !exchange->response;
}

void commissions_lose_seat(struct network *network, unsigned node_index)
{
	list_each(commission, &network->all_commissions, struct commission, link) {
		struct exchange *exchange = commission->exchange;

		if (!(commission->awaited & node_bit(node_index)))
			continue;
		if (exchange->response) {
			withdraw(commission);
			reply_stream_end(exchange, false);
		} else if (exchange->route->merge || strcmp(exchange->route->method, "GET") == 0) {
			stall(commission);
		} else {
			refuse(commission,
			       "The node that was carrying this out has gone, so it may "
			       "or may not have been done; look, or repeat it with its "
			       "Idempotency-Key.");
		}
	}
}
