#include "os/ip_address.h"

#include <arpa/inet.h>
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"

#define IPV4_MAPPED_PREFIX SLICE("\0\0\0\0\0\0\0\0\0\0\xff\xff")

struct ip_range {
	struct ip_address address;
	size_t prefix_bits;
};

struct ip_address ip_address_from_bytes(struct slice bytes, uint16_t port)
{
	struct ip_address address = {.port = port};

	assert(bytes.length == IPV4_BYTES || bytes.length == IPV6_BYTES);
	if (slice_equal(slice_prefix(bytes, IPV4_MAPPED_PREFIX.length), IPV4_MAPPED_PREFIX))
		bytes = slice_skip(bytes, IPV4_MAPPED_PREFIX.length);
	address.length = (uint8_t)bytes.length;
	slice_copy((char *)address.bytes, bytes);
	return address;
}

struct ip_address ip_address_from_socket(const struct sockaddr *socket)
{
	const struct sockaddr_in *four = (const struct sockaddr_in *)socket;
	const struct sockaddr_in6 *six = (const struct sockaddr_in6 *)socket;

	if (socket->sa_family == AF_INET)
		return ip_address_from_bytes(
			(struct slice){(const char *)&four->sin_addr, IPV4_BYTES},
			ntohs(four->sin_port));
	if (socket->sa_family == AF_INET6)
		return ip_address_from_bytes(
			(struct slice){(const char *)&six->sin6_addr, IPV6_BYTES},
			ntohs(six->sin6_port));
	return (struct ip_address){0};
}

socklen_t ip_address_to_socket(const struct ip_address *address, struct sockaddr_storage *socket)
{
	struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons(address->port)};
	struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(address->port)};

	if (address->length == IPV4_BYTES) {
		memcpy(&four.sin_addr, address->bytes, IPV4_BYTES);
		memcpy(socket, &four, sizeof(four));
		return sizeof(four);
	}
	memcpy(&six.sin6_addr, address->bytes, IPV6_BYTES);
	memcpy(socket, &six, sizeof(six));
	return sizeof(six);
}

bool ip_address_parse(struct slice text, struct ip_address *address)
{
	bool is_six = slice_has(text, ':');
	char string[INET6_ADDRSTRLEN] = "";
	char bytes[IPV6_BYTES];

	if (text.length >= sizeof(string) || slice_has(text, '\0'))
		return false;
	slice_copy(string, text);
	if (inet_pton(is_six ? AF_INET6 : AF_INET, string, bytes) != 1)
		return false;
	*address =
		ip_address_from_bytes((struct slice){bytes, is_six ? IPV6_BYTES : IPV4_BYTES}, 0);
	return true;
}

bool ip_address_parse_with_port(struct slice text, struct ip_address *address)
{
	struct slice host;
	struct slice port;
	uint64_t number;

	if (ip_address_parse(text, address))
		return true;
	if (!slice_take_prefix(&text, "["))
		slice_cut(text, ':', &host, &port);
	else if (!slice_cut(text, ']', &host, &port) ||
		 (port.length && !slice_take_prefix(&port, ":")))
		return false;
	if (!ip_address_parse(host, address))
		return false;
	if (slice_to_u64(port, &number) && number <= UINT16_MAX)
		address->port = (uint16_t)number;
	return true;
}

struct socket_name ip_address_name(const struct ip_address *address)
{
	struct sockaddr_storage socket;

	ip_address_to_socket(address, &socket);

	struct socket_name name = socket_name_of((struct sockaddr *)&socket);

	if (!address->port)
		name.text[socket_name_host(name.text).length] = '\0';
	return name;
}

static bool is_separator(char byte)
{
	return byte == ',' || isspace((uint8_t)byte);
}

/* Takes the text of the next range off a list. False at the end of the list. */
static bool range_next(struct slice *list, struct slice *text)
{
	while (list->length) {
		size_t length = 0;

		while (length < list->length && !is_separator(list->data[length]))
			length++;
		*text = slice_prefix(*list, length);
		*list = slice_skip(*list, length + 1);
		if (length && !slice_is_any_case(*text, "none"))
			return true;
	}
	return false;
}

static bool range_parse(struct slice text, struct ip_range *range)
{
	struct slice host;
	struct slice prefix;
	bool has_prefix = slice_cut(text, '/', &host, &prefix);
	size_t written_bits = (size_t)(slice_has(host, ':') ? IPV6_BYTES : IPV4_BYTES) * CHAR_BIT;
	uint64_t bits = written_bits;

	if (slice_fits(host, SLICE("[*]")))
		host = slice_prefix(slice_skip(host, 1), host.length - 2);
	if (!ip_address_parse(host, &range->address) ||
	    (has_prefix && !slice_to_u64(prefix, &bits)))
		return false;

	size_t mapped_bits = written_bits - (size_t)range->address.length * CHAR_BIT;

	range->prefix_bits = bits - mapped_bits;
	return bits >= mapped_bits && bits <= written_bits;
}

static bool range_contains(const struct ip_range *range, const struct ip_address *address)
{
	size_t whole_bytes = range->prefix_bits / CHAR_BIT;
	size_t further_bits = range->prefix_bits % CHAR_BIT;

	if (range->address.length != address->length ||
	    memcmp(range->address.bytes, address->bytes, whole_bytes) != 0)
		return false;
	return !further_bits ||
	       !((range->address.bytes[whole_bytes] ^ address->bytes[whole_bytes]) >>
		 (CHAR_BIT - further_bits));
}

bool ip_ranges_check(struct slice list, struct status *status)
{
	struct ip_range range;

	for (struct slice text; range_next(&list, &text);)
		if (!range_parse(text, &range))
			return status_fail(status, STATUS_INVALID,
					   "\"%.*s\" is no IP address or range; write it like "
					   "10.0.0.5, 10.0.0.0/24 or ::1, with no name or port.",
					   SLICE_ARGS(text_excerpt(text)));
	return true;
}

bool ip_ranges_contain(struct slice list, const struct ip_address *address)
{
	struct ip_range range;

	for (struct slice text; range_next(&list, &text);)
		if (range_parse(text, &range) && range_contains(&range, address))
			return true;
	return false;
}
