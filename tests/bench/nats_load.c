/*
 * What `penstock bench` does over STOMP, for a stream of NATS JetStream: a confirm for each send,
 * an acknowledgement for each message, and a check that each arrives once. Prints JSON.
 *
 * The stream must exist, with its own name as its subject. To be consumed it must be an empty work
 * queue, with a consumer that pushes to the group "all" on the subject "to.STREAM".
 *
 * Usage: nats-load PORT STREAM [FIELD=VALUE]...
 */
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>

#include "base/limits.h"
#include "cli/bench/run.h"
#include "cli/connect.h"
#include "os/clock.h"

/* The last three are those of `penstock bench`. */
enum {
	SECOND_US = 1000000,
	PATIENCE_US = 60 * SECOND_US,
	PREFETCH = 500,
	UNSENT_BYTES = 256 * KIB,
	LEAD_BYTES = 64 * MIB,
};

struct peer {
	struct bench_client client;
	int64_t awaited; /* answers that are outstanding */
};

struct load {
	struct workload workload;
	const char *stream;
	struct peer *peers; /* the consumers, and then the producers */
	struct pollfd *polls;
	int64_t peer_count;
	int64_t next_producer;
	struct buffer filler;
	struct buffer frame;
	struct arrivals arrivals;
	struct latencies latencies;
	int64_t started_us;
	int64_t last_read_us;
	int64_t now_us;
	int64_t sent;
	int64_t awaited; /* the sum of the peers' `awaited` */
	bool stream_is_empty;
};

static _Noreturn void fail(const char *what, struct slice detail)
{
	fprintf(stderr, "nats-load: %s %.*s\n", what, SLICE_ARGS(detail));
	exit(EXIT_FAILURE);
}

static void add_frame(struct load *load, struct peer *peer, int64_t answers)
{
	bench_client_add(&peer->client, buffer_slice(&load->frame));
	load->frame.length = 0;
	peer->awaited += answers;
	load->awaited += answers;
}

static void take_delivery(struct load *load, struct peer *peer, struct slice reply_to,
			  struct slice body)
{
	struct slice words[2];
	struct slice rest;
	uint64_t number;
	int64_t due_us;

	slice_cut(body, ' ', &words[0], &rest);
	slice_cut(rest, ' ', &words[1], &rest);
	if (!slice_to_u64(words[0], &number) || !slice_to_i64(words[1], &due_us) ||
	    number >= (uint64_t)load->sent ||
	    !slice_equal(rest, slice_skip(buffer_slice(&load->filler), body.length - rest.length)))
		fail("this run did not send message", words[0]);
	if (!arrivals_note(&load->arrivals, number))
		fail("a second copy came of message", words[0]);
	latencies_note(&load->latencies, (uint64_t)MAX(load->now_us - due_us, 0));
	buffer_add(&load->frame, SLICE("PUB "));
	buffer_add(&load->frame, reply_to);
	buffer_add(&load->frame, SLICE(" 0\r\n\r\n"));
	add_frame(load, peer, 0);
}

/* An answer is a confirm, the state of the stream, or empty for a PONG. */
static void take_answer(struct load *load, struct peer *peer, struct slice json)
{
	if (slice_contains(json, SLICE("\"error\"")))
		fail("the server refused:", json);
	load->stream_is_empty = slice_contains(json, SLICE("\"messages\":0,"));
	peer->awaited--;
	load->awaited--;
}

/* `line` is SUBJECT ID [REPLY_TO] BYTES. Takes the body off `input`, if all of it has come. */
static bool take_message(struct load *load, struct peer *peer, struct slice line,
			 struct slice *input)
{
	struct slice words[4] = {0};
	size_t count = 0;
	uint64_t bytes;

	while (count < COUNT_OF(words) && slice_next_part(&line, ' ', &words[count]))
		count++;
	if (count < 3 || !slice_to_u64(words[count - 1], &bytes))
		fail("a message has no length:", words[0]);
	if (input->length < bytes + strlen("\r\n"))
		return false;
	if (count == COUNT_OF(words))
		take_delivery(load, peer, words[2], slice_prefix(*input, bytes));
	else
		take_answer(load, peer, slice_prefix(*input, bytes));
	*input = slice_skip(*input, bytes + strlen("\r\n"));
	return true;
}

static void receive(struct load *load, struct peer *peer)
{
	struct bench_client *client = &peer->client;

	if (!bench_client_read(client))
		fail("the server has closed a connection of", slice_of(load->stream));
	load->last_read_us = load->now_us = clock_steady_us();
	for (struct slice line, rest = buffer_slice(&client->input);
	     slice_cut(rest, '\n', &line, &rest);) {
		line = slice_trim(line);
		if (slice_take_prefix(&line, "MSG ")) {
			if (!take_message(load, peer, line, &rest))
				return;
		} else if (slice_is(line, "PING")) {
			bench_client_add(client, SLICE("PONG\r\n"));
		} else if (slice_is(line, "PONG")) {
			take_answer(load, peer, SLICE(""));
		} else if (!slice_take_prefix(&line, "INFO ")) {
			fail("the server said:", line);
		}
		client->searched_bytes = client->used_bytes = client->input.length - rest.length;
	}
}

/* Writes queued output, and reads what arrives within `wait_us`. */
static void turn(struct load *load, int64_t wait_us)
{
	for (int64_t i = 0; i < load->peer_count; i++) {
		struct bench_client *client = &load->peers[i].client;

		bench_client_write(client);
		load->polls[i] = (struct pollfd){
			client->stream.fd,
			evbuffer_get_length(client->output) ? POLLIN | POLLOUT : POLLIN, 0};
		wait_us = client->stream.has_input ? 0 : wait_us;
	}
	ppoll(load->polls, (nfds_t)load->peer_count,
	      &(struct timespec){wait_us / SECOND_US, wait_us % SECOND_US * 1000}, NULL);
	load->now_us = clock_steady_us();
	for (int64_t i = 0; i < load->peer_count; i++)
		if (load->polls[i].revents & ~POLLOUT || load->peers[i].client.stream.has_input)
			receive(load, &load->peers[i]);
	if (load->now_us - load->last_read_us > PATIENCE_US)
		fail("the server hangs, or has lost a message of", slice_of(load->stream));
}

static void await_answers(struct load *load)
{
	while (load->awaited)
		turn(load, SECOND_US);
}

static void open_peer(struct load *load, const struct endpoint *endpoint)
{
	int64_t index = load->peer_count++;
	struct peer *peer = &load->peers[index];
	struct status status;
	int fd = connect_blocking_socket(endpoint, &status);

	peer->client =
		(struct bench_client){.stream.fd = fd, .output = memory_require(evbuffer_new())};
	/* The server's greeting comes before TLS starts. */
	for (char byte = 0; byte != '\n' && recv(fd, &byte, 1, 0) > 0;)
		continue;
	if (fd < 0 || (load->workload.tls &&
		       !connect_start_tls(&peer->client.stream, endpoint->host, &status)))
		fail("cannot connect:", slice_of(status.detail));
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	fcntl(fd, F_SETFL, O_NONBLOCK);
	buffer_add_string(&load->frame, "CONNECT {\"verbose\":false,\"pedantic\":false}\r\n");
	if (index < load->workload.consumers)
		buffer_printf(&load->frame, "SUB to.%s all 1\r\nPING\r\n", load->stream);
	else
		buffer_printf(&load->frame, "SUB inbox.%" PRId64 " 1\r\nPING\r\n", index);
	add_frame(load, peer, 1);
	load->last_read_us = clock_steady_us();
	await_answers(load);
}

static void add_send(struct load *load, struct peer *peer, int64_t due_us)
{
	struct buffer *frame = &load->frame;

	buffer_add(frame, SLICE("PUB "));
	buffer_add_string(frame, load->stream);
	buffer_add(frame, SLICE(" inbox."));
	buffer_add_decimal(frame, (uint64_t)(peer - load->peers));
	buffer_add_byte(frame, ' ');
	buffer_add_decimal(frame, load->filler.length);
	buffer_add(frame, SLICE("\r\n"));

	size_t head_bytes = frame->length;

	buffer_add_decimal(frame, (uint64_t)load->sent++);
	buffer_add_byte(frame, ' ');
	buffer_add_decimal(frame, (uint64_t)due_us);
	buffer_add_byte(frame, ' ');
	buffer_add(frame, slice_skip(buffer_slice(&load->filler), frame->length - head_bytes));
	buffer_add(frame, SLICE("\r\n"));
	add_frame(load, peer, 1);
}

static int64_t next_due_us(const struct load *load)
{
	int64_t rate = load->workload.rate;

	return rate ? load->started_us + load->sent * SECOND_US / rate : load->now_us;
}

static bool has_more_to_send(const struct load *load)
{
	if (load->workload.count)
		return load->sent < load->workload.count;
	return next_due_us(load) < load->started_us + load->workload.seconds * SECOND_US;
}

static int64_t count_undelivered(const struct load *load)
{
	return load->workload.consumers ? load->sent - (int64_t)load->arrivals.count : 0;
}

/* Returns how long to wait for input before trying to send again. */
static int64_t send_what_is_due(struct load *load)
{
	const struct workload *workload = &load->workload;
	int64_t lead = MIN(2 * workload->producers * workload->window + PREFETCH,
			   LEAD_BYTES / MAX(workload->size, 1));

	for (int64_t passed = 0; passed < workload->producers && count_undelivered(load) < lead &&
				 has_more_to_send(load);) {
		struct peer *peer = &load->peers[workload->consumers +
						 load->next_producer++ % workload->producers];
		int64_t due_us = next_due_us(load);

		if (due_us > load->now_us)
			return due_us - load->now_us;
		if (evbuffer_get_length(peer->client.output) >= UNSENT_BYTES)
			bench_client_write(&peer->client);
		if (peer->awaited < workload->window &&
		    evbuffer_get_length(peer->client.output) < UNSENT_BYTES) {
			add_send(load, peer, due_us);
			passed = 0;
		} else {
			passed++;
		}
	}
	return load->awaited || count_undelivered(load) ? SECOND_US : 0;
}

/* A work queue is empty once every acknowledgement has taken effect. */
static void await_empty_stream(struct load *load)
{
	int64_t deadline_us = load->now_us + PATIENCE_US;
	int64_t last = load->peer_count - 1;

	while (!load->stream_is_empty) {
		if (load->now_us > deadline_us)
			fail("acknowledged messages stay in", slice_of(load->stream));
		turn(load, 1000);
		buffer_printf(&load->frame,
			      "PUB $JS.API.STREAM.INFO.%s inbox.%" PRId64 " 0\r\n\r\n",
			      load->stream, last);
		add_frame(load, &load->peers[last], 1);
		await_answers(load);
	}
}

static void run(struct load *load)
{
	load->started_us = load->now_us = clock_steady_us();
	while (has_more_to_send(load) || load->awaited || count_undelivered(load))
		turn(load, send_what_is_due(load));
	if (load->workload.consumers)
		await_empty_stream(load);
	printf("{\"messages\": %" PRId64 ", \"seconds\": %f, \"p50_us\": %" PRIu64
	       ", \"p99_us\": %" PRIu64 "}\n",
	       load->sent, (double)(load->now_us - load->started_us) / SECOND_US,
	       latencies_quantile_us(&load->latencies, 0.5),
	       latencies_quantile_us(&load->latencies, 0.99));
}

/* The letters are pseudo-random, in case the server compresses. */
static void add_letters(struct buffer *out, int64_t count)
{
	for (int64_t i = 0; i < count; i++)
		buffer_add_byte(
			out,
			(uint8_t)('a' + slice_hash((struct slice){(char *)&i, sizeof(i)}) % 26));
}

int main(int count, char **words)
{
	struct load load = {.workload = workload_defaults()};
	struct endpoint endpoint = {.host = "127.0.0.1"};
	struct status status;

	if (count < 3)
		fail("usage:", SLICE("nats-load PORT STREAM [FIELD=VALUE]..."));
	snprintf(endpoint.port, sizeof(endpoint.port), "%s", words[1]);
	load.stream = words[2];
	for (int i = 3; i < count; i++)
		if (!workload_read_field(&load.workload, words[i], &status))
			fail("usage:", slice_of(status.detail));
	if (load.workload.topic || load.workload.batch > 1)
		fail("usage:", SLICE("there are no topics or transactions here"));
	add_letters(&load.filler, load.workload.size);

	int64_t peer_count = load.workload.consumers + load.workload.producers;

	load.peers = memory_zeroed((size_t)peer_count, sizeof(*load.peers));
	load.polls = memory_zeroed((size_t)peer_count, sizeof(*load.polls));
	while (load.peer_count < peer_count)
		open_peer(&load, &endpoint);
	run(&load);
	for (int64_t i = 0; i < peer_count; i++)
		bench_client_close(&load.peers[i].client);
	free(load.peers);
	free(load.polls);
	buffer_free(&load.arrivals.bits);
	buffer_free(&load.filler);
	buffer_free(&load.frame);
	return EXIT_SUCCESS;
}
