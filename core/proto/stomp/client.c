/*
 * The life cycle of a STOMP connection: CONNECT, fatal errors and DISCONNECT. Loop thread. The
 * session is ended only from receive() or closed(), never from one of its own events.
 */

#include "proto/stomp/client.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/version.h"
#include "format/keywords.h"
#include "format/timestamp.h"
#include "proto/stomp/stomp.h"

enum {
	/* A heart-beat may be late by its own interval plus this margin. */
	HEART_BEAT_GRACE_MS = 250,
};

static const char *const version_names[] = {"1.0", "1.1", "1.2", NULL};

void stomp_update_writable(struct stomp_client *client)
{
	if (client->phase == STOMP_OPEN)
		client->ops->set_writable(client->session,
					  !client->backed_up && !client->unconfirmed_subscriptions);
	if (client->browser_count)
		client->transport->wake(client->transport);
}

void stomp_flush(struct stomp_client *client)
{
	buffer_add(&client->out, SLICE(STOMP_FRAME_END));
	if (!client->transport->write(client->transport, buffer_slice(&client->out)) &&
	    client->session) {
		client->backed_up = true;
		client->ops->set_writable(client->session, false);
	}
	client->out.length = 0;
}

/* May run inside a session event, so ending the session is left to receive(). */
static void start_closing(struct stomp_client *client)
{
	client->phase = STOMP_CLOSING;
	if (client->session)
		client->ops->set_writable(client->session, false);
	client->transport->wake(client->transport);
}

void stomp_fail(struct stomp_client *client, const struct status *reason, struct slice receipt)
{
	if (client->phase >= STOMP_CLOSING)
		return;
	protocol_log_closing(client->options, client->transport, "STOMP", reason);
	stomp_add_error(&client->last_frame, client, reason, receipt);
	start_closing(client);
}

/* The broker may still report releases, so the subscription stays until the session ends. */
static void on_cancelled(void *context, const struct status *reason)
{
	struct stomp_subscription *subscription = context;

	subscription->consumer = NULL;
	stomp_fail(subscription->client, reason, (struct slice){0});
}

static void on_released(void *context, uint64_t tag)
{
	struct stomp_subscription *subscription = context;

	unsettled_release(&subscription->unsettled, tag);
}

static void on_terminated(void *context, const struct status *reason)
{
	stomp_fail(context, reason, (struct slice){0});
}

static void on_refused(void *context, const struct status *reason)
{
	struct stomp_client *client = context;

	/* A reply to a deleted temporary destination must not disconnect the responder. */
	if (reason->code == STATUS_GONE)
		log_event(client->options->log, LOG_INFO,
			  "Dropped a message from the STOMP connection %s: %s",
			  client->transport->peer, reason->detail);
	else
		stomp_fail(client, reason, (struct slice){0});
}

static void on_resumed(void *context)
{
	struct stomp_client *client = context;

	client->transport->wake(client->transport);
}

static const struct session_events events = {
	.deliver = stomp_deliver,
	.cancelled = on_cancelled,
	.released = on_released,
	.refused = on_refused,
	.resumed = on_resumed,
	.terminated = on_terminated,
};

static bool choose_version(struct stomp_client *client, struct slice offered, struct status *status)
{
	struct slice shown = text_excerpt(offered);
	int best = offered.data ? -1 : STOMP_1_0;

	for (struct slice name; slice_next_part(&offered, ',', &name);) {
		int version = keywords_find(version_names, slice_trim(name));

		best = MAX(best, version);
	}
	if (best < 0)
		return status_fail(status, STATUS_INVALID,
				   "accept-version is \"%.*s\"; offer 1.0, 1.1 or 1.2.",
				   SLICE_ARGS(shown));
	client->parser.version = (enum stomp_version)best;
	return true;
}

static bool read_interval(const struct stomp_client *client, struct slice text,
			  int64_t *interval_ms)
{
	uint64_t asked;

	if (!slice_to_u64(slice_trim(text), &asked))
		return false;
	*interval_ms = (int64_t)MIN(asked, DAY_MS);
	if (asked)
		*interval_ms = MAX(*interval_ms, client->options->stomp_heart_beat_ms);
	return true;
}

static bool negotiate_heart_beats(struct stomp_client *client, struct slice header,
				  struct status *status)
{
	struct slice shown = text_excerpt(header);
	struct slice sends;
	struct slice wants;

	if (!header.data || client->parser.version == STOMP_1_0)
		return true;
	slice_cut(header, ',', &sends, &wants);
	if (read_interval(client, sends, &client->client_heart_beat_ms) &&
	    read_interval(client, wants, &client->server_heart_beat_ms))
		return true;
	return status_fail(
		status, STATUS_INVALID,
		"heart-beat is \"%.*s\"; give two numbers of milliseconds, such as 10000,10000.",
		SLICE_ARGS(shown));
}

static bool handle_connect(struct stomp_client *client, const struct stomp_frame *frame,
			   struct status *status)
{
	struct slice login = stomp_header(frame, "login");
	struct slice passcode = stomp_header(frame, "passcode");

	if (frame->command < STOMP_CONNECT)
		return status_fail(status, STATUS_INVALID, "%s came first; start with CONNECT.",
				   stomp_command_names[frame->command]);
	if (!choose_version(client, stomp_header(frame, "accept-version"), status) ||
	    !negotiate_heart_beats(client, stomp_header(frame, "heart-beat"), status))
		return false;
	client->client_id = slice_to_string(stomp_header(frame, "client-id"));
	client->request_id = slice_to_string(stomp_either_header(frame, "request-id", "receipt"));
	client->phase = STOMP_LOGGING_IN;
	if (client->parser.version == STOMP_1_0)
		client->transport->log_in(client->transport, slice_trim(login),
					  slice_trim(passcode));
	else
		client->transport->log_in(client->transport, login, passcode);
	return true;
}

/* CONNECTED has no escapes in any version, which is how STOMP 1.0 writes all headers. */
static void add_identifiers(struct stomp_client *client, uint64_t session_id)
{
	struct slice request_id = slice_of(client->request_id);

	if (*client->client_id)
		stomp_add_header(&client->out, STOMP_1_0, SLICE("session"),
				 slice_of(client->client_id));
	else
		stomp_add_number(&client->out, SLICE("session:"), session_id);
	if (request_id.length) {
		stomp_add_header(&client->out, STOMP_1_0, SLICE("response-id"), request_id);
		stomp_add_header(&client->out, STOMP_1_0, SLICE("receipt-id"), request_id);
	}
}

static void send_connected(struct stomp_client *client)
{
	uint64_t id = client->ops->id(client->session);

	/* The timestamp keeps a reply address from before a restart from being reused. */
	snprintf(client->temporary_prefix, sizeof(client->temporary_prefix),
		 "temp-%" PRIx64 "-%" PRIu64 ".", (uint64_t)client->ops->now_ms(client->session),
		 id);
	client->phase = STOMP_OPEN;
	client->parser.max_head_bytes = LIMIT_HEAD_BYTES;
	client->parser.max_body_bytes = client->options->message_bytes;
	buffer_printf(&client->out,
		      "CONNECTED\nversion:%s\nserver:Penstock/" PENSTOCK_VERSION
		      "\nheart-beat:%" PRId64 ",%" PRId64 "\n",
		      version_names[client->parser.version], client->server_heart_beat_ms,
		      client->client_heart_beat_ms);
	add_identifiers(client, id);
	buffer_add_byte(&client->out, '\n');
	stomp_flush(client);
	client->transport->keep_alive(client->transport, client->server_heart_beat_ms,
				      client->client_heart_beat_ms
					      ? 2 * client->client_heart_beat_ms +
							HEART_BEAT_GRACE_MS
					      : 0);
	client->transport->wake(client->transport);
}

static void logged_in(void *state, struct principal *principal, const struct status *refusal)
{
	struct stomp_client *client = state;
	struct status status;

	if (client->phase != STOMP_LOGGING_IN)
		return;
	if (!refusal) {
		struct session_spec spec = {
			.protocol = "stomp",
			.peer = slice_of(client->transport->peer),
			.principal = principal,
			.client_id = slice_of(client->client_id),
			.events = &events,
			.context = client,
			.own_temporary_names = true,
		};

		client->user = slice_to_string(slice_of(principal->name));
		client->session = client->ops->open(client->options->broker, &spec, &status);
	}
	if (client->session)
		send_connected(client);
	else
		stomp_fail(client, refusal ? refusal : &status, (struct slice){0});
}

static void on_drain(struct request *request, const struct status *refusal)
{
	struct stomp_client *client = CONTAINER_OF(request, struct stomp_client, drain);

	if (refusal || client->phase != STOMP_DRAINING)
		return;
	if (client->disconnect_receipt)
		stomp_add_receipt(&client->last_frame, client->parser.version,
				  slice_of(client->disconnect_receipt));
	start_closing(client);
}

static void handle_disconnect(struct stomp_client *client, const struct stomp_frame *frame)
{
	struct slice receipt = stomp_header(frame, "receipt");

	client->phase = STOMP_DRAINING;
	if (receipt.data)
		client->disconnect_receipt = slice_to_string(receipt);
	list_each(open, &client->transactions, struct stomp_transaction, link) {
		client->ops->rollback(client->session, open->transaction, NULL);
		stomp_forget_transaction(open);
	}
	list_each(subscription, &client->subscriptions, struct stomp_subscription, link)
		stomp_close_subscription(subscription, NULL);
	client->drain.done = on_drain;
	client->ops->drain(client->session, &client->drain);
}

static bool handle(struct stomp_client *client, const struct stomp_frame *frame,
		   struct status *status)
{
	if (client->phase == STOMP_AWAITING_CONNECT)
		return handle_connect(client, frame, status);
	if (frame->command >= STOMP_CONNECT)
		return status_fail(status, STATUS_INVALID,
				   "The connection is open; send CONNECT only once.");
	if (frame->command != STOMP_DISCONNECT)
		return stomp_handle_frame(client, frame, status);
	handle_disconnect(client, frame);
	return true;
}

static void end_session(struct stomp_client *client)
{
	list_each(subscription, &client->subscriptions, struct stomp_subscription, link)
		if (subscription->browser)
			stomp_forget_subscription(subscription);
	if (client->session)
		client->ops->end(client->session, client->ending);
	list_each(subscription, &client->subscriptions, struct stomp_subscription, link)
		stomp_forget_subscription(subscription);
	list_each(open, &client->transactions, struct stomp_transaction, link)
		stomp_forget_transaction(open);
}

static void close_when_settled(struct stomp_client *client)
{
	end_session(client);
	if (!list_empty(&client->receipts))
		return;
	if (client->last_frame.length) {
		buffer_add(&client->out, buffer_slice(&client->last_frame));
		stomp_flush(client);
	}
	client->phase = STOMP_CLOSED;
	client->transport->close(client->transport);
}

static struct receive_result receive(void *state, struct slice input)
{
	struct stomp_client *client = state;
	struct slice rest = input;
	struct stomp_frame frame;
	struct status fault;
	bool pause_reading = false;

	while (!pause_reading &&
	       (client->phase == STOMP_AWAITING_CONNECT || client->phase == STOMP_OPEN)) {
		struct slice after = rest;
		enum stomp_parsed parsed = stomp_parse(&client->parser, &after, &frame, &fault);

		pause_reading =
			parsed == STOMP_PARSED_FRAME && frame.command == STOMP_SEND &&
			client->session &&
			protocol_holds_send(client->transport, client->ops, client->session);
		if (pause_reading)
			break;
		rest = after;
		if (parsed == STOMP_PARSED_NEEDS_MORE)
			break;
		if (parsed == STOMP_PARSED_FAULT || !handle(client, &frame, &fault))
			stomp_fail(client, &fault, stomp_header(&frame, "receipt"));
	}
	if (client->transport->has_turn && rest.length && client->phase == STOMP_OPEN)
		pause_reading |=
			protocol_holds_send(client->transport, client->ops, client->session);
	stomp_continue_browsers(client);
	if (client->phase == STOMP_CLOSING)
		close_when_settled(client);
	pause_reading |= client->phase != STOMP_AWAITING_CONNECT && client->phase != STOMP_OPEN;
	return (struct receive_result){
		.used_bytes = input.length - rest.length,
		.pause_reading = pause_reading,
		.confirms_pending = !list_empty(&client->receipts),
	};
}

static void *open_client(struct transport *transport, const struct protocol_options *options)
{
	struct stomp_client *client = NEW(struct stomp_client);

	client->transport = transport;
	client->options = options;
	client->ops = options->session_ops;
	client->parser.max_head_bytes = client->parser.max_body_bytes = LIMIT_LOGIN_FRAME_BYTES;
	list_init(&client->subscriptions);
	list_init(&client->transactions);
	list_init(&client->receipts);
	return client;
}

static void drained(void *state)
{
	struct stomp_client *client = state;

	client->backed_up = false;
	stomp_update_writable(client);
}

static void send_heart_beat(void *state)
{
	struct stomp_client *client = state;

	client->transport->write(client->transport, SLICE("\n"));
}

static void timed_out(void *state, const struct status *reason)
{
	struct stomp_client *client = state;

	client->ending = ENDING_LOST;
	stomp_fail(client, reason, (struct slice){0});
}

static void closed(void *state)
{
	struct stomp_client *client = state;

	if (client->phase == STOMP_OPEN)
		client->ending = ENDING_LOST;
	client->phase = STOMP_CLOSED;
	end_session(client);
	client->ops->free(client->session);
	request_abandon(&client->drain);
	stomp_abandon_receipts(client);
	unsettled_free_index(&client->unsettled);
	stomp_parser_free(&client->parser);
	buffer_free(&client->out);
	buffer_free(&client->value_buffer);
	buffer_free(&client->last_frame);
	free(client->client_id);
	free(client->request_id);
	free(client->user);
	free(client->disconnect_receipt);
	free(client);
}

const struct protocol stomp_protocol = {
	.open = open_client,
	.receive = receive,
	.logged_in = logged_in,
	.drained = drained,
	.send_heart_beat = send_heart_beat,
	.timed_out = timed_out,
	.closed = closed,
};
