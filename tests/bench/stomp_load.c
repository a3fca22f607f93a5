/*
 * A STOMP load client: one producer that asks for a receipt for every send, and perhaps one
 * consumer that acknowledges each message. Loopback only. Prints messages a second.
 *
 * Usage: stomp-load PORT PASSWORD QUEUE COUNT BODY_BYTES WINDOW persistent|transient send|both
 */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/limits.h"

enum {
	READ_BYTES = 256 * KIB,
	PATIENCE_MS = 30000,
	PREFETCH = 500,
};

struct peer {
	int fd;
	struct buffer in;
	struct buffer out;
	uint64_t answers; /* CONNECTED and RECEIPT */
	uint64_t messages;
	uint64_t wanted; /* it acknowledges no more than this many */
};

static _Noreturn void die(struct slice why)
{
	fprintf(stderr, "stomp-load: %.*s\n", SLICE_ARGS(why));
	exit(EXIT_FAILURE);
}

static uint64_t number_of(const char *text)
{
	uint64_t number;

	if (!slice_to_u64(slice_of(text), &number))
		die(SLICE("an argument is not a number"));
	return number;
}

static double now_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void acknowledge(struct peer *peer, struct slice message)
{
	for (struct slice line; slice_next_part(&message, '\n', &line) && line.length;) {
		if (!slice_take_prefix(&line, "ack:"))
			continue;
		if (peer->messages == peer->wanted)
			return;
		buffer_add(&peer->out, SLICE("ACK\nid:"));
		buffer_add(&peer->out, line);
		buffer_add(&peer->out, SLICE("\n\n\0"));
		peer->messages++;
		return;
	}
	die(SLICE("a message has no ack header"));
}

/* Bodies hold no NUL, so each one ends a frame. */
static void receive(struct peer *peer)
{
	ssize_t got = read(peer->fd, buffer_reserve(&peer->in, READ_BYTES), READ_BYTES);

	if (got <= 0)
		die(SLICE("the broker closed the connection"));
	peer->in.length += (size_t)got;
	struct slice rest = buffer_slice(&peer->in);

	for (struct slice frame, after; slice_cut(rest, '\0', &frame, &after); rest = after) {
		while (slice_take_prefix(&frame, "\n"))
			continue;
		if (slice_take_prefix(&frame, "MESSAGE\n"))
			acknowledge(peer, frame);
		else if (slice_take_prefix(&frame, "ERROR\n"))
			die(frame);
		else
			peer->answers++;
	}
	buffer_drop_front(&peer->in, peer->in.length - rest.length);
}

static void transmit(struct peer *peer)
{
	ssize_t sent =
		send(peer->fd, peer->out.data, peer->out.length, MSG_DONTWAIT | MSG_NOSIGNAL);

	if (sent < 0 && errno != EAGAIN)
		die(slice_of(strerror(errno)));
	if (sent > 0)
		buffer_drop_front(&peer->out, (size_t)sent);
}

static void turn(struct peer peers[2])
{
	struct pollfd polls[2];

	for (size_t i = 0; i < 2; i++) {
		if (peers[i].out.length)
			transmit(&peers[i]);
		polls[i] = (struct pollfd){peers[i].fd,
					   peers[i].out.length ? POLLIN | POLLOUT : POLLIN, 0};
	}
	if (poll(polls, 2, PATIENCE_MS) <= 0)
		die(SLICE("the broker does not answer"));
	for (size_t i = 0; i < 2; i++)
		if (polls[i].revents & ~POLLOUT)
			receive(&peers[i]);
}

static struct peer dial(uint16_t port, const char *password)
{
	struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
	struct peer peer = {.fd = socket(AF_INET, SOCK_STREAM, 0)};
	const int on = 1;

	if (connect(peer.fd, (struct sockaddr *)&address, sizeof(address)))
		die(slice_of(strerror(errno)));
	setsockopt(peer.fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	buffer_printf(&peer.out,
		      "CONNECT\naccept-version:1.2\nhost:/\nlogin:admin\npasscode:%s\n\n%c",
		      password, 0);
	return peer;
}

static void await_answers(struct peer peers[2], struct peer *peer, uint64_t answers)
{
	while (peer->answers < answers)
		turn(peers);
	peer->answers = 0;
}

int main(int argc, char **argv)
{
	if (argc != 9)
		die(SLICE("usage: PORT PASSWORD QUEUE COUNT BODY_BYTES WINDOW persistent|transient "
			  "send|both"));
	uint16_t port = (uint16_t)number_of(argv[1]);
	struct peer peers[2] = {dial(port, argv[2]), dial(port, argv[2])};
	struct peer *producer = &peers[0];
	struct peer *consumer = &peers[1];
	uint64_t count = number_of(argv[4]);
	uint64_t window = number_of(argv[6]);
	bool consumes = strcmp(argv[8], "both") == 0;
	struct buffer frame = {0};

	consumer->wanted = count;
	buffer_printf(&frame, "SEND\ndestination:/queue/%s\npersistent:%s\nreceipt:r\n\n%*s%c",
		      argv[3], strcmp(argv[7], "persistent") == 0 ? "true" : "false",
		      (int)number_of(argv[5]), "", 0);
	if (consumes)
		buffer_printf(&consumer->out,
			      "SUBSCRIBE\ndestination:/queue/%s\nid:1\nack:client-individual\n"
			      "activemq.prefetchSize:%d\nreceipt:r\n\n%c",
			      argv[3], PREFETCH, 0);
	await_answers(peers, producer, 1);
	await_answers(peers, consumer, 1U + consumes);
	double start = now_seconds();

	for (uint64_t sent = 0;
	     producer->answers < count || (consumes && consumer->messages < count); turn(peers))
		for (; sent < count && sent - producer->answers < window; sent++)
			buffer_add(&producer->out, buffer_slice(&frame));
	/* The clock stops once the last acknowledgement is durable too. */
	buffer_add(&consumer->out, SLICE("BEGIN\ntransaction:end\nreceipt:r\n\n\0"));
	await_answers(peers, consumer, 1);
	printf("%.0f\n", (double)count / (now_seconds() - start));
	buffer_free(&frame);
	return EXIT_SUCCESS;
}
