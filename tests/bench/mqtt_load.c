/*
 * Sends MQTT 3.1.1 messages from one publisher to some subscribers on a loopback port, and prints
 * how many went through and in how many seconds. It fails unless each subscriber gets every
 * message.
 *
 * At most WINDOW messages are unconfirmed or undelivered, so no broker has cause to drop one.
 * Subscribers with QoS 1 have lasting sessions, or a broker would have nothing to store.
 *
 * Usage: mqtt-load PORT PASSWORD QOS SUBSCRIBERS COUNT TOPICS
 */
#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "os/clock.h"
#include "proto/mqtt/codec/packet.h"

enum {
	WINDOW = 1000,
	PAYLOAD_BYTES = 128,
	READ_BYTES = 256 * 1024,
	PATIENCE_MS = 30 * 1000,
	CLEAN_SESSION = 0x02,
	USER_AND_PASSWORD = 0xc0,
};

struct peer {
	int fd;
	struct buffer in;
	struct buffer out;
	uint64_t answers; /* CONNACK, SUBACK and PUBACK */
	uint64_t received;
};

struct load {
	uint16_t port;
	const char *password;
	uint8_t qos;
	uint64_t count;
	uint64_t topics;
	uint64_t sent;
	size_t peer_count;
	struct peer *peers; /* the publisher comes first */
	struct pollfd *polled;
};

static _Noreturn void fail(const char *what)
{
	fprintf(stderr, "mqtt-load: %s\n", what);
	exit(EXIT_FAILURE);
}

static void add_packet(struct peer *peer, enum mqtt_type type, uint8_t flags, struct buffer *body)
{
	mqtt_add_header(&peer->out, type, flags, body->length);
	buffer_add(&peer->out, buffer_slice(body));
	body->length = 0;
}

static void open_peer(const struct load *load, struct peer *peer, bool subscribes, bool lasts)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_port = htons(load->port),
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	struct buffer id = {0};
	struct buffer body = {0};

	*peer = (struct peer){.fd = socket(AF_INET, SOCK_STREAM, 0)};
	if (peer->fd < 0 || connect(peer->fd, (struct sockaddr *)&address, sizeof(address)))
		fail("cannot connect");
	setsockopt(peer->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	buffer_printf(&id, "load-%td", peer - load->peers);
	mqtt_add_sized(&body, SLICE("MQTT"));
	buffer_add_byte(&body, MQTT_3_1_1);
	buffer_add_byte(&body, USER_AND_PASSWORD | (lasts ? 0 : CLEAN_SESSION));
	buffer_add_big_endian(&body, 0, sizeof(uint16_t));
	mqtt_add_sized(&body, buffer_slice(&id));
	mqtt_add_sized(&body, SLICE("admin"));
	mqtt_add_sized(&body, slice_of(load->password));
	add_packet(peer, MQTT_CONNECT, 0, &body);
	if (subscribes) {
		buffer_add_big_endian(&body, 1, sizeof(uint16_t));
		mqtt_add_sized(&body, SLICE("load/#"));
		buffer_add_byte(&body, load->qos);
		add_packet(peer, MQTT_SUBSCRIBE, mqtt_fixed_flags(MQTT_SUBSCRIBE), &body);
	}
	buffer_free(&id);
	buffer_free(&body);
}

static void handle(struct peer *peer, const struct mqtt_packet *packet)
{
	struct reader body = reader_of(packet->body);

	if (packet->type != MQTT_PUBLISH) {
		peer->answers++;
		return;
	}
	peer->received++;
	if (packet->flags & 1 << PUBLISH_QOS_SHIFT) {
		mqtt_read_binary(&body);
		mqtt_add_header(&peer->out, MQTT_PUBACK, 0, sizeof(uint16_t));
		buffer_add(&peer->out, reader_bytes(&body, sizeof(uint16_t)));
	}
}

static void read_from(struct peer *peer)
{
	ssize_t bytes = recv(peer->fd, buffer_reserve(&peer->in, READ_BYTES), READ_BYTES, 0);
	struct mqtt_packet packet;
	struct mqtt_fault fault;

	if (bytes <= 0)
		fail("the broker has closed a connection");
	peer->in.length += (size_t)bytes;

	struct slice input = buffer_slice(&peer->in);

	while (mqtt_take_packet(&input, SIZE_MAX, &packet, &fault) == MQTT_COMPLETE)
		handle(peer, &packet);
	buffer_drop_front(&peer->in, peer->in.length - input.length);
}

static void write_to(struct peer *peer)
{
	ssize_t bytes = send(peer->fd, peer->out.data, peer->out.length, MSG_DONTWAIT);

	if (bytes < 0 && errno != EAGAIN)
		fail("cannot write to the broker");
	buffer_drop_front(&peer->out, (size_t)MAX(bytes, 0));
}

/* Writes what is waiting, and then reads once something has come. */
static void exchange(struct load *load)
{
	for (size_t i = 0; i < load->peer_count; i++) {
		struct peer *peer = &load->peers[i];

		if (peer->out.length)
			write_to(peer);
		load->polled[i] = (struct pollfd){
			.fd = peer->fd, .events = peer->out.length ? POLLIN | POLLOUT : POLLIN};
	}
	if (poll(load->polled, load->peer_count, PATIENCE_MS) <= 0)
		fail("the broker has lost a message, or hangs");
	for (size_t i = 0; i < load->peer_count; i++)
		if (load->polled[i].revents & ~POLLOUT)
			read_from(&load->peers[i]);
}

static void await_subscriptions(struct load *load)
{
	for (size_t i = 0; i < load->peer_count; i++)
		while (load->peers[i].answers < (i ? 2 : 1))
			exchange(load);
	load->peers[0].answers = 0;
}

/* How many messages are confirmed, if they ask for that, and have reached every subscriber. */
static uint64_t finished(const struct load *load)
{
	uint64_t count = load->qos ? load->peers[0].answers : load->sent;

	for (size_t i = 1; i < load->peer_count; i++)
		count = MIN(count, load->peers[i].received);
	return count;
}

static void publish_next(struct load *load, struct buffer *body)
{
	static const char payload[PAYLOAD_BYTES];

	buffer_add_big_endian(body, 0, sizeof(uint16_t));
	buffer_add_string(body, "load/");
	buffer_add_decimal(body, load->sent % load->topics);
	buffer_set_big_endian(body, 0, body->length - sizeof(uint16_t), sizeof(uint16_t));
	if (load->qos)
		buffer_add_big_endian(body, load->sent % UINT16_MAX + 1, sizeof(uint16_t));
	buffer_add(body, (struct slice){payload, sizeof(payload)});
	add_packet(&load->peers[0], MQTT_PUBLISH, (uint8_t)(load->qos << PUBLISH_QOS_SHIFT), body);
	load->sent++;
}

static void run(struct load *load)
{
	struct buffer body = {0};

	for (uint64_t done; (done = finished(load)) < load->count;) {
		while (load->sent < MIN(done + WINDOW, load->count))
			publish_next(load, &body);
		exchange(load);
	}
	buffer_free(&body);
}

/* A second connection with a clean session ends the lasting one. */
static void close_peers(struct load *load)
{
	for (size_t i = 0; i < load->peer_count; i++) {
		struct peer *peer = &load->peers[i];

		if (peer->received != (i ? load->count : 0))
			fail("a message came twice");
		mqtt_add_header(&peer->out, MQTT_DISCONNECT, 0, 0);
		while (peer->out.length)
			write_to(peer);
		while (recv(peer->fd, &(char){0}, 1, 0) > 0)
			continue;
		close(peer->fd);
		buffer_free(&peer->in);
		buffer_free(&peer->out);
		open_peer(load, peer, false, false);
	}
	for (size_t i = 0; i < load->peer_count; i++)
		while (!load->peers[i].answers)
			exchange(load);
}

static uint64_t number_of(const char *text)
{
	uint64_t number;

	if (!slice_to_u64(slice_of(text), &number))
		fail("an argument is no number");
	return number;
}

int main(int count, char **words)
{
	if (count != 7)
		fail("usage: mqtt-load PORT PASSWORD QOS SUBSCRIBERS COUNT TOPICS");

	struct load load = {.port = (uint16_t)number_of(words[1]),
			    .password = words[2],
			    .qos = number_of(words[3]) > 0,
			    .peer_count = 1 + MAX(number_of(words[4]), 1),
			    .count = number_of(words[5]),
			    .topics = MAX(number_of(words[6]), 1)};

	load.peers = memory_zeroed(load.peer_count, sizeof(*load.peers));
	load.polled = memory_zeroed(load.peer_count, sizeof(*load.polled));
	for (size_t i = 0; i < load.peer_count; i++)
		open_peer(&load, &load.peers[i], i > 0, i > 0 && load.qos);
	await_subscriptions(&load);

	int64_t start_us = clock_steady_us();

	run(&load);
	printf("%" PRIu64 " %f\n", load.count, (double)(clock_steady_us() - start_us) / 1e6);
	close_peers(&load);
	free(load.peers);
	free(load.polled);
	return EXIT_SUCCESS;
}
