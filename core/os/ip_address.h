/*
 * IP addresses in binary, and lists of address ranges as people write them. Any thread. Nothing is
 * resolved.
 */
#pragma once

#include <sys/socket.h>

#include "base/status.h"
#include "os/socket.h"

enum {
	IPV4_BYTES = 4,
	IPV6_BYTES = 16,
};

/* An IPv4-mapped IPv6 address is held as IPv4, so that each host has one form. */
struct ip_address {
	uint8_t bytes[IPV6_BYTES];
	uint8_t length; /* IPV4_BYTES or IPV6_BYTES; 0 for no address */
	uint16_t port;  /* 0 if it is not known */
};

/* `bytes` are in network order, and number IPV4_BYTES or IPV6_BYTES. */
struct ip_address ip_address_from_bytes(struct slice bytes, uint16_t port);

/* A Unix socket gives no address. */
struct ip_address ip_address_from_socket(const struct sockaddr *socket);
socklen_t ip_address_to_socket(const struct ip_address *address, struct sockaddr_storage *socket);

/* Parses an address that has neither brackets nor a port. */
bool ip_address_parse(struct slice text, struct ip_address *address);

/* Also takes ADDRESS:PORT, [ADDRESS] and [ADDRESS]:PORT. A port that is no number is left out. */
bool ip_address_parse_with_port(struct slice text, struct ip_address *address);

/* As socket_name_of(), but without the port if that is not known. */
struct socket_name ip_address_name(const struct ip_address *address);

/* A list has addresses and CIDR ranges, with commas or spaces between. It may be "none". */
bool ip_ranges_check(struct slice list, struct status *status);
bool ip_ranges_contain(struct slice list, const struct ip_address *address);
