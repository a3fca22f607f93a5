/*
 * Times round trips over STOMP, one after another: a request to the queue "requests", and a second
 * connection's reply to "replies". Both are persistent, confirmed and acknowledged. Prints JSON.
 *
 * Usage: reply-load HOST:PORT PASSWORD QUEUE_PREFIX SECONDS
 */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#include "base/limits.h"
#include "cli/bench/run.h"
#include "os/clock.h"

enum {
	SECOND_US = 1000000,
	PATIENCE_MS = 60 * 1000,
	BODY_BYTES = KIB,
};

struct party {
	struct bench_client client;
	const char *queue_prefix;
	struct buffer frame;
	int64_t awaited; /* RECEIPT and CONNECTED frames that are outstanding */
	int64_t sent;
	int64_t received;
};

static _Noreturn void fail(struct slice what)
{
	fprintf(stderr, "reply-load: %.*s\n", SLICE_ARGS(what));
	exit(EXIT_FAILURE);
}

static void add_frame(struct party *party)
{
	buffer_add_byte(&party->frame, '\0');
	bench_client_add(&party->client, buffer_slice(&party->frame));
	party->frame.length = 0;
}

/* The acknowledgement goes out with whatever the party writes next. */
static void take_frame(struct party *party, const struct bench_frame *frame)
{
	int64_t number;

	if (slice_is(frame->command, "ERROR"))
		fail(frame->headers);
	if (!slice_is(frame->command, "MESSAGE")) {
		party->awaited--;
		return;
	}
	if (!slice_to_i64(bench_header(frame, "correlation-id:"), &number) ||
	    number != party->received++ || frame->body.length != BODY_BYTES)
		fail(SLICE("a message is missing, repeated or changed"));
	buffer_printf(&party->frame, "ACK\nid:%.*s\n\n", SLICE_ARGS(bench_header(frame, "ack:")));
	add_frame(party);
}

static void receive(struct party *party)
{
	struct pollfd polled = {.fd = party->client.stream.fd, .events = POLLIN};
	struct bench_frame frame;

	if (poll(&polled, 1, PATIENCE_MS) <= 0 || !bench_client_read(&party->client))
		fail(SLICE("the broker hangs, or has closed a connection"));
	while (bench_client_next(&party->client, &frame))
		take_frame(party, &frame);
}

static void await_answers(struct party *party)
{
	while (party->awaited)
		receive(party);
}

/* Writes the frame that has been built, which has asked for a receipt. */
static void ask(struct party *party)
{
	add_frame(party);
	party->awaited++;
	bench_client_write(&party->client);
}

static void open_party(struct party *party, const struct bench_target *target, const char *queue)
{
	struct status status;

	if (!bench_client_open(&party->client, target, NULL, &status))
		fail(slice_of(status.detail));
	party->awaited++;
	bench_client_write(&party->client);
	await_answers(party);
	buffer_printf(&party->frame,
		      "SUBSCRIBE\ndestination:%s%s\nid:1\nack:client-individual\nreceipt:open\n"
		      "activemq.prefetchSize:500\nprefetch-count:500\n\n",
		      party->queue_prefix, queue);
	ask(party);
	await_answers(party);
}

static void close_party(struct party *party)
{
	buffer_add_string(&party->frame, "DISCONNECT\nreceipt:end\n\n");
	ask(party);
	await_answers(party);
	bench_client_close(&party->client);
	buffer_free(&party->frame);
}

static void pass_message(struct party *from, struct party *to, const char *queue)
{
	buffer_printf(&from->frame,
		      "SEND\ndestination:%s%s\npersistent:true\nreceipt:sent\ncontent-length:%d\n"
		      "correlation-id:%" PRId64 "\n\n%*s",
		      from->queue_prefix, queue, BODY_BYTES, from->sent++, BODY_BYTES, "");
	ask(from);
	while (to->received < from->sent)
		receive(to);
}

int main(int count, char **words)
{
	struct bench_target target = {.user = "admin"};
	struct latencies latencies = {0};
	struct status status;
	int64_t seconds;

	if (count != 5 || !endpoint_parse(slice_of(words[1]), &target.endpoint, &status) ||
	    !slice_to_i64(slice_of(words[4]), &seconds))
		fail(SLICE("usage: reply-load HOST:PORT PASSWORD QUEUE_PREFIX SECONDS"));
	target.password = words[2];

	struct party requester = {.queue_prefix = words[3]};
	struct party responder = requester;

	open_party(&requester, &target, "replies");
	open_party(&responder, &target, "requests");

	int64_t start_us = clock_steady_us();
	int64_t now_us = start_us;

	while (now_us < start_us + seconds * SECOND_US) {
		int64_t asked_us = now_us;

		pass_message(&requester, &responder, "requests");
		pass_message(&responder, &requester, "replies");
		await_answers(&requester);
		await_answers(&responder);
		now_us = clock_steady_us();
		latencies_note(&latencies, (uint64_t)(now_us - asked_us));
	}
	close_party(&requester);
	close_party(&responder);
	printf("{\"messages\": %" PRId64 ", \"seconds\": %f, \"p50_us\": %" PRIu64 "}\n",
	       requester.sent, (double)(now_us - start_us) / SECOND_US,
	       latencies_quantile_us(&latencies, 0.5));
	return EXIT_SUCCESS;
}
