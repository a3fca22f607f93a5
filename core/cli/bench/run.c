#include "cli/bench/run.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/text.h"
#include "os/clock.h"

enum {
	SECOND_US = 1000000,
	TIMEOUT_SECONDS = 60,
	PREFETCH = 500,
	UNSENT_BYTES = 256 * KIB, /* the most output that a producer may have queued */
	/* The most that producers may be ahead of consumers. */
	LEAD_BYTES = 64 * MIB,
};

/* One connection of the run: a consumer or a producer. */
struct bench_peer {
	struct bench_client client;
	int64_t awaited; /* RECEIPT and CONNECTED frames that are outstanding */
	bool leaving;
	struct arrivals arrivals; /* on a queue, all consumers share the first one's */
};

struct run {
	const struct workload *workload;
	const volatile sig_atomic_t *interrupted;
	struct bench_result *result;
	struct status failure;

	struct bench_peer *peers; /* the consumers, and then the producers */
	struct pollfd *polls;
	int64_t peer_count; /* peers opened so far */
	int64_t next_producer;

	struct buffer send_head; /* what every SEND starts with */
	struct buffer filler;
	struct buffer frame;

	int64_t started_us; /* 0 until the first send */
	int64_t last_read_us;
	int64_t now_us;
	int64_t sent;
	int64_t awaited; /* the sum of the peers' `awaited` */
};

static void expect_answer(struct run *run, struct bench_peer *peer)
{
	peer->awaited++;
	run->awaited++;
}

static void add_frame(struct run *run, struct bench_peer *peer)
{
	bench_client_add(&peer->client, buffer_slice(&run->frame));
	run->frame.length = 0;
}

/* The number of messages that have reached every consumer that should get them. */
static int64_t count_arrived(const struct run *run)
{
	const struct workload *workload = run->workload;
	int64_t arrived = run->sent;

	for (int64_t i = 0; i < MIN(workload->consumers, workload->topic ? INT64_MAX : 1); i++)
		arrived = MIN(arrived, (int64_t)run->peers[i].arrivals.count);
	return arrived;
}

static void note_latency(struct run *run, int64_t due_us)
{
	latencies_note(&run->result->latencies, (uint64_t)MAX(run->now_us - due_us, 0));
}

/*
 * Checks a received body, and records its latency. Messages from before this run are ignored: an
 * earlier run leaves some if its last acknowledgements are lost.
 */
static void verify(struct run *run, struct arrivals *arrivals, struct slice body)
{
	struct slice rest = body;
	struct slice words[2];
	uint64_t number;
	int64_t due_us;

	slice_cut(rest, ' ', &words[0], &rest);
	slice_cut(rest, ' ', &words[1], &rest);

	bool numbered = slice_to_u64(words[0], &number) && slice_to_i64(words[1], &due_us);

	if (numbered && (!run->started_us || due_us < run->started_us))
		return;
	if (!numbered || number >= (uint64_t)run->sent || body.length != run->filler.length ||
	    !slice_equal(rest, slice_skip(buffer_slice(&run->filler), body.length - rest.length)))
		status_set(&run->failure, STATUS_DAMAGED,
			   "A message came that this run did not send, or not as it was sent; use "
			   "an empty destination.");
	else if (!arrivals_note(arrivals, number))
		status_set(&run->failure, STATUS_DAMAGED,
			   "Message %" PRIu64 " came twice; look in the broker's log.", number);
	else
		note_latency(run, due_us);
}

static void take_message(struct run *run, struct bench_peer *peer, const struct bench_frame *frame)
{
	struct arrivals *arrivals = &(run->workload->topic ? peer : run->peers)->arrivals;

	if (run->workload->verify)
		verify(run, arrivals, frame->body);
	else if (peer->leaving)
		return;
	else
		arrivals->count++;
	if (run->failure.code)
		return;
	buffer_add(&run->frame, SLICE("ACK\nid:"));
	buffer_add(&run->frame, bench_header(frame, "ack:"));
	buffer_add(&run->frame, SLICE("\n\n\0"));
	add_frame(run, peer);
}

static void take_frame(struct run *run, struct bench_peer *peer, const struct bench_frame *frame)
{
	struct buffer reason = {0};
	int64_t due_us;

	if (slice_is(frame->command, "MESSAGE")) {
		take_message(run, peer, frame);
	} else if (slice_is(frame->command, "RECEIPT") || slice_is(frame->command, "CONNECTED")) {
		peer->awaited--;
		run->awaited--;
		if (!run->workload->consumers &&
		    slice_to_i64(bench_header(frame, "receipt-id:"), &due_us))
			note_latency(run, due_us);
	} else {
		text_add_printable(&reason, frame->body.length ? frame->body
							       : bench_header(frame, "message:"));
		status_set(&run->failure, STATUS_SYSTEM, "The broker refused: %s",
			   buffer_string(&reason));
		buffer_free(&reason);
	}
}

static void receive(struct run *run, struct bench_peer *peer)
{
	struct bench_frame frame;
	bool open = bench_client_read(&peer->client);

	run->last_read_us = run->now_us = clock_steady_us();
	while (!run->failure.code && bench_client_next(&peer->client, &frame))
		take_frame(run, peer, &frame);
	if (!open && !run->failure.code)
		status_set(&run->failure, STATUS_UNAVAILABLE,
			   "The broker closed a connection; check that the port speaks STOMP, "
			   "whether it needs TLS, and the broker's log.");
}

/* Writes queued output, and reads what arrives within `wait_us`. */
static void turn(struct run *run, int64_t wait_us)
{
	for (int64_t i = 0; i < run->peer_count; i++) {
		struct bench_peer *peer = &run->peers[i];
		struct bench_client *client = &peer->client;

		bench_client_write(client);
		run->polls[i] = (struct pollfd){
			peer->leaving && !peer->awaited ? -1 : client->stream.fd,
			evbuffer_get_length(client->output) ? POLLIN | POLLOUT : POLLIN, 0};
		wait_us = client->stream.has_input ? 0 : wait_us;
	}
	ppoll(run->polls, (nfds_t)run->peer_count,
	      &(struct timespec){wait_us / SECOND_US, wait_us % SECOND_US * 1000}, NULL);
	run->now_us = clock_steady_us();
	for (int64_t i = 0; i < run->peer_count && !run->failure.code; i++)
		if (run->polls[i].revents & ~POLLOUT ||
		    (run->polls[i].fd >= 0 && run->peers[i].client.stream.has_input))
			receive(run, &run->peers[i]);
	if (*run->interrupted)
		status_set(&run->failure, STATUS_SYSTEM, "The run was interrupted.");
	else if (run->now_us - run->last_read_us > TIMEOUT_SECONDS * (int64_t)SECOND_US)
		status_set(&run->failure, STATUS_SYSTEM,
			   "Nothing came for %d s, with %" PRId64 " of %" PRId64
			   " messages received; check that the broker is not paused or full.",
			   TIMEOUT_SECONDS, count_arrived(run), run->sent);
}

static void await_answers(struct run *run)
{
	while (!run->failure.code && run->awaited > 0)
		turn(run, SECOND_US);
}

static void subscribe(struct run *run, struct bench_peer *peer, const char *destination,
		      const char *id)
{
	buffer_printf(&run->frame, "SUBSCRIBE\ndestination:%s\nid:%s\nreceipt:open\n", destination,
		      id);
	array_each(header, &run->workload->headers)
		buffer_printf(&run->frame, "%s\n", *header);
	if (run->workload->topic)
		buffer_printf(&run->frame, "activemq.subscriptionName:%s\n", id);
	buffer_printf(&run->frame,
		      "ack:client-individual\nactivemq.prefetchSize:%d\nprefetch-count:%d\n\n%c",
		      PREFETCH, PREFETCH, 0);
	add_frame(run, peer);
	expect_answer(run, peer);
}

/* Opens the next peer and waits for its login, since a broker may limit concurrent logins. */
static void open_peer(struct run *run, const struct bench_target *target)
{
	bool consumes = run->peer_count < run->workload->consumers;
	struct bench_peer *peer = &run->peers[run->peer_count++];
	char id[64];

	snprintf(id, sizeof(id), "bench-%" PRIx64 "-%" PRId64,
		 slice_hash(slice_of(target->destination)), run->peer_count);
	bench_client_open(&peer->client, target, consumes && run->workload->topic ? id : NULL,
			  &run->failure);
	run->last_read_us = clock_steady_us();
	expect_answer(run, peer);
	await_answers(run);
	if (consumes)
		subscribe(run, peer, target->destination, id);
	await_answers(run);
}

static void add_send(struct run *run, struct bench_peer *peer, int64_t due_us)
{
	struct buffer *frame = &run->frame;

	buffer_add(frame, buffer_slice(&run->send_head));
	if (run->workload->batch == 1) {
		buffer_add(frame, SLICE("receipt:"));
		buffer_add_decimal(frame, (uint64_t)due_us);
	} else {
		buffer_add(frame, SLICE("transaction:t"));
	}
	buffer_add(frame, SLICE("\n\n"));

	size_t head_bytes = frame->length;

	buffer_add_decimal(frame, (uint64_t)run->sent++);
	buffer_add_byte(frame, ' ');
	buffer_add_decimal(frame, (uint64_t)due_us);
	buffer_add_byte(frame, ' ');
	buffer_add(frame, slice_skip(buffer_slice(&run->filler), frame->length - head_bytes));
	buffer_add_byte(frame, '\0');
	add_frame(run, peer);
}

static void add_batch(struct run *run, struct bench_peer *peer, int64_t due_us)
{
	const struct workload *workload = run->workload;
	int64_t end =
		MIN(run->sent + workload->batch, workload->count ? workload->count : INT64_MAX);

	if (workload->batch > 1)
		buffer_add(&run->frame, SLICE("BEGIN\ntransaction:t\n\n\0"));
	while (run->sent < end)
		add_send(run, peer, due_us);
	if (workload->batch > 1) {
		buffer_printf(&run->frame, "COMMIT\ntransaction:t\nreceipt:%" PRId64 "\n\n%c",
			      due_us, 0);
		add_frame(run, peer);
	}
	expect_answer(run, peer);
}

static int64_t next_due_us(const struct run *run)
{
	int64_t rate = run->workload->rate;

	return rate ? run->started_us + run->sent * SECOND_US / rate : run->now_us;
}

static bool has_more_to_send(const struct run *run)
{
	const struct workload *workload = run->workload;

	return workload->count ? run->sent < workload->count
			       : next_due_us(run) < run->started_us + workload->seconds * SECOND_US;
}

/*
 * The most messages that may have been sent by now. Producers get only a little ahead of consumers,
 * so the measured rate is sustainable.
 */
static int64_t most_sent(const struct run *run)
{
	const struct workload *workload = run->workload;
	int64_t lead = 2 * workload->producers * workload->window * workload->batch + PREFETCH;

	return workload->consumers ? count_arrived(run) + MIN(lead, LEAD_BYTES / workload->size)
				   : INT64_MAX;
}

/* Returns how long to wait for input before trying to send again. */
static int64_t send_what_is_due(struct run *run)
{
	const struct workload *workload = run->workload;
	int64_t most = most_sent(run);

	for (int64_t passed = 0;
	     passed < workload->producers && run->sent < most && has_more_to_send(run);) {
		struct bench_peer *peer = &run->peers[workload->consumers +
						      run->next_producer++ % workload->producers];
		int64_t due_us = next_due_us(run);

		if (due_us > run->now_us)
			return due_us - run->now_us;
		if (evbuffer_get_length(peer->client.output) >= UNSENT_BYTES)
			bench_client_write(&peer->client);
		if (peer->awaited < workload->window &&
		    evbuffer_get_length(peer->client.output) < UNSENT_BYTES) {
			add_batch(run, peer, due_us);
			passed = 0;
		} else {
			passed++;
		}
	}
	return run->awaited || count_arrived(run) < run->sent ? SECOND_US : 0;
}

static void exchange_messages(struct run *run)
{
	run->started_us = run->now_us = clock_steady_us();
	while (!run->failure.code &&
	       (has_more_to_send(run) || run->awaited > 0 || count_arrived(run) < run->sent))
		turn(run, send_what_is_due(run));
	/* The receipt of a DISCONNECT comes after the acknowledgements have taken effect. */
	for (int64_t i = 0; i < run->peer_count; i++) {
		bench_client_add(&run->peers[i].client, SLICE("DISCONNECT\nreceipt:end\n\n\0"));
		run->peers[i].leaving = true;
		expect_answer(run, &run->peers[i]);
	}
	await_answers(run);
	run->result->messages = (uint64_t)run->sent;
	run->result->elapsed_us = run->now_us - run->started_us;
}

static void prepare_sends(struct run *run, const char *destination)
{
	const struct workload *workload = run->workload;

	buffer_printf(&run->send_head,
		      "SEND\ndestination:%s\npersistent:%s\ncontent-length:%" PRId64 "\n",
		      destination, workload->persistent ? "true" : "false", workload->size);
	/* Pseudo-random letters, in case the broker or the network compresses. */
	for (uint64_t i = 0; i < (uint64_t)workload->size; i++)
		buffer_add_byte(
			&run->filler,
			(uint8_t)('a' + slice_hash((struct slice){(char *)&i, sizeof(i)}) % 26));
}

bool bench_run(const struct workload *workload, const struct bench_target *target,
	       const volatile sig_atomic_t *interrupted, struct bench_result *result,
	       struct status *status)
{
	int64_t count = workload->consumers + workload->producers;
	struct run run = {.workload = workload,
			  .interrupted = interrupted,
			  .result = result,
			  .peers = memory_zeroed((size_t)count, sizeof(struct bench_peer)),
			  .polls = memory_zeroed((size_t)count, sizeof(struct pollfd))};

	*result = (struct bench_result){0};
	prepare_sends(&run, target->destination);
	while (!run.failure.code && run.peer_count < count)
		open_peer(&run, target);
	exchange_messages(&run);
	for (int64_t i = 0; i < run.peer_count; i++) {
		bench_client_close(&run.peers[i].client);
		buffer_free(&run.peers[i].arrivals.bits);
	}
	free(run.peers);
	free(run.polls);
	buffer_free(&run.send_head);
	buffer_free(&run.filler);
	buffer_free(&run.frame);
	*status = run.failure;
	return !run.failure.code;
}
