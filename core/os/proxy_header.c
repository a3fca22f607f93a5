#include "os/proxy_header.h"

#include "base/reader.h"

#define V1_SIGNATURE SLICE("PROXY ")
#define V2_SIGNATURE SLICE("\r\n\r\n\0\r\nQUIT\n")

enum {
	V1_MAX_BYTES = 107,
	V2_FIXED_BYTES = 16,
};

/* The byte with the version and the command. */
enum {
	V2_LOCAL = 0x20,
	V2_PROXY = 0x21,
};

/* The high and the low half of the byte after that. */
enum v2_family {
	V2_NO_FAMILY,
	V2_INET,
	V2_INET6,
	V2_UNIX,
};

enum v2_transport {
	V2_NO_TRANSPORT,
	V2_STREAM,
	V2_DATAGRAM,
};

static struct proxy_header invalid(const char *fault)
{
	return (struct proxy_header){.state = PROXY_HEADER_INVALID, .fault = fault};
}

static bool take_address(struct slice *words, struct ip_address *address)
{
	struct slice word;

	return slice_next_part(words, ' ', &word) && ip_address_parse(word, address);
}

static bool take_port(struct slice *words, uint16_t *port)
{
	struct slice word;
	uint64_t number;

	if (!slice_next_part(words, ' ', &word) || !slice_to_u64(word, &number) ||
	    number > UINT16_MAX)
		return false;
	*port = (uint16_t)number;
	return true;
}

/*
 * The addresses need not be of the family that the line names: nginx writes the client's and its
 * own as they are, which differ when it has learnt the client from another proxy.
 */
static struct proxy_header parse_v1(struct slice bytes)
{
	struct proxy_header header = {.state = PROXY_HEADER_COMPLETE};
	struct ip_address server;
	struct slice line;
	struct slice rest;

	if (!slice_cut(slice_prefix(bytes, V1_MAX_BYTES), '\n', &line, &rest))
		return bytes.length < V1_MAX_BYTES
			       ? (struct proxy_header){.state = PROXY_HEADER_PARTIAL}
			       : invalid("its line is too long");
	if (line.data[line.length - 1] != '\r')
		return invalid("its line does not end with CR LF");
	header.length = line.length + 1;

	struct slice words = slice_skip(slice_prefix(line, line.length - 1), V1_SIGNATURE.length);

	if (slice_take_prefix(&words, "UNKNOWN"))
		return header;
	if (!slice_take_prefix(&words, "TCP4 ") && !slice_take_prefix(&words, "TCP6 "))
		return invalid("its protocol is not TCP4, TCP6 or UNKNOWN");
	if (!take_address(&words, &header.client) || !take_address(&words, &server) ||
	    !take_port(&words, &header.client.port) || !take_port(&words, &server.port) ||
	    words.data)
		return invalid("it does not have two addresses and two ports");
	return header;
}

/* The block has the client's address, the server's, and then their ports in the same order. */
static bool read_v2_client(struct slice block, size_t address_bytes, struct ip_address *client)
{
	struct reader reader = reader_of(block);
	struct slice address = reader_bytes(&reader, address_bytes);

	reader_bytes(&reader, address_bytes);

	uint16_t port = (uint16_t)reader_big_endian(&reader, sizeof(port));

	reader_bytes(&reader, sizeof(port));
	if (!reader.failed)
		*client = ip_address_from_bytes(address, port);
	return !reader.failed;
}

static struct proxy_header parse_v2(struct slice bytes)
{
	struct reader reader = reader_of(slice_skip(bytes, V2_SIGNATURE.length));
	uint8_t command = reader_byte(&reader);
	uint8_t protocol = reader_byte(&reader);
	size_t block_bytes = reader_big_endian(&reader, sizeof(uint16_t));
	struct proxy_header header = {.state = PROXY_HEADER_COMPLETE,
				      .length = V2_FIXED_BYTES + block_bytes};

	if (!reader.failed && command != V2_LOCAL && command != V2_PROXY)
		return invalid("its version or command is unknown");
	if (header.length > MAX_PROXY_HEADER_BYTES)
		return invalid("its extensions are too long");

	struct slice block = reader_bytes(&reader, block_bytes);
	enum v2_family family = protocol >> 4;
	enum v2_transport transport = protocol & 0xf;

	if (reader.failed)
		return (struct proxy_header){.state = PROXY_HEADER_PARTIAL};
	if (command == V2_LOCAL)
		return header;
	if (family > V2_UNIX || transport > V2_DATAGRAM)
		return invalid("its address family or transport is unknown");
	if (transport == V2_STREAM && (family == V2_INET || family == V2_INET6) &&
	    !read_v2_client(block, family == V2_INET ? IPV4_BYTES : IPV6_BYTES, &header.client))
		return invalid("it is too short for its addresses");
	return header;
}

static bool starts_with(struct slice bytes, struct slice start)
{
	return slice_equal(slice_prefix(bytes, start.length), start);
}

struct proxy_header proxy_header_parse(struct slice first_bytes)
{
	if (starts_with(first_bytes, V1_SIGNATURE))
		return parse_v1(first_bytes);
	if (starts_with(first_bytes, V2_SIGNATURE))
		return parse_v2(first_bytes);
	if (starts_with(V1_SIGNATURE, first_bytes) || starts_with(V2_SIGNATURE, first_bytes))
		return (struct proxy_header){.state = PROXY_HEADER_UNDECIDED};
	return (struct proxy_header){.state = PROXY_HEADER_ABSENT};
}
