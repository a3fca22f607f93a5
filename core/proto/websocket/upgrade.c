#include "proto/websocket/upgrade.h"

#include <string.h>

#include "base/limits.h"
#include "base/sha1.h"
#include "base/text.h"
#include "format/base64.h"

#define TOO_LONG "The request is too long; send fewer cookies to this host."
#define OLD_VERSION "This port speaks version 13 of WebSocket, and needs Sec-WebSocket-Key."
#define NOT_SERVED                                                                              \
	"This port speaks STOMP and MQTT over WebSocket; ask for the subprotocol v12.stomp or " \
	"mqtt."

/* Returns the value of the first header with that name, or the zero slice. */
static struct slice header_of(struct slice head, const char *wanted)
{
	struct slice name;
	struct slice value;

	for (struct slice line; text_next_line(&head, &line);)
		if (slice_cut(line, ':', &name, &value) && slice_is_any_case(name, wanted))
			return slice_trim(value);
	return (struct slice){0};
}

static bool list_has_token(struct slice list, struct slice word)
{
	for (struct slice part; slice_next_part(&list, ',', &part);)
		if (slice_equal_any_case(slice_trim(part), word))
			return true;
	return false;
}

/* Sets `name` to the name that the response confirms. NULL if none of those offered is served. */
static const struct subprotocol *choose_subprotocol(const struct subprotocol *subprotocols,
						    struct slice offered, struct slice *name)
{
	*name = SLICE("");
	if (!offered.length)
		return subprotocols;
	for (const struct subprotocol *row = subprotocols; row->names; row++)
		for (struct slice names = slice_of(row->names); slice_next_part(&names, ',', name);)
			if (list_has_token(offered, *name))
				return row;
	return NULL;
}

static void add_acceptance(struct buffer *out, struct slice key, struct slice subprotocol)
{
	struct buffer salted = {0};

	buffer_add(&salted, key);
	buffer_add_string(&salted, "258EAFA5-E914-47DA-95CA-C5AB0DC85B11");

	struct sha1 hash = sha1_of(buffer_slice(&salted));

	buffer_add_string(out, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
			       "Connection: Upgrade\r\nSec-WebSocket-Accept: ");
	base64_encode(out, (struct slice){hash.bytes, sizeof(hash.bytes)});
	if (subprotocol.length)
		buffer_printf(out, "\r\nSec-WebSocket-Protocol: %.*s", SLICE_ARGS(subprotocol));
	buffer_add_string(out, "\r\n\r\n");
	buffer_free(&salted);
}

/*
 * The origin of the web page that connects, or the zero slice. Libraries such as Paho for Python
 * give the broker's own address as their origin. So can a page whose name has been rebound to that
 * address, but no page can keep its browser from sending User-Agent.
 */
static struct slice page_origin_of(struct slice head)
{
	struct slice origin = header_of(head, "Origin");
	struct slice host = origin;
	bool is_library =
		(slice_take_prefix(&host, "https://") || slice_take_prefix(&host, "http://")) &&
		slice_equal_any_case(host, header_of(head, "Host")) &&
		!header_of(head, "User-Agent").data;

	return is_library ? (struct slice){0} : origin;
}

static struct upgrade add_response(struct buffer *out, struct slice head,
				   const struct subprotocol *subprotocols)
{
	struct slice key = header_of(head, "Sec-WebSocket-Key");
	struct slice offered = header_of(head, "Sec-WebSocket-Protocol");
	struct slice name;
	const struct subprotocol *subprotocol = choose_subprotocol(subprotocols, offered, &name);

	if (!list_has_token(header_of(head, "Upgrade"), SLICE("websocket"))) {
		buffer_add_string(out, HTTP_REFUSAL("400 Bad Request", NOT_THE_CONSOLE));
		return (struct upgrade){.refusal =
						"It speaks HTTP, and this is the messaging port."};
	}
	if (!key.length || !slice_is(header_of(head, "Sec-WebSocket-Version"), "13")) {
		buffer_add_string(out,
				  HTTP_REFUSAL("426 Upgrade Required\r\nSec-WebSocket-Version: 13",
					       OLD_VERSION));
		return (struct upgrade){.refusal = OLD_VERSION};
	}
	if (!subprotocol) {
		buffer_add_string(out, HTTP_REFUSAL("400 Bad Request", NOT_SERVED));
		return (struct upgrade){.refusal = NOT_SERVED};
	}
	add_acceptance(out, key, name);
	return (struct upgrade){.origin = page_origin_of(head), .subprotocol = subprotocol};
}

struct upgrade upgrade_respond(struct slice input, const struct subprotocol *subprotocols,
			       struct buffer *out)
{
	struct slice head = slice_prefix(input, LIMIT_HANDSHAKE_BYTES);
	const char *end = head.length ? memmem(head.data, head.length, "\r\n\r\n", 4) : NULL;

	if (!end && head.length < LIMIT_HANDSHAKE_BYTES)
		return (struct upgrade){0};
	if (!end) {
		buffer_add_string(out,
				  HTTP_REFUSAL("431 Request Header Fields Too Large", TOO_LONG));
		return (struct upgrade){.used_bytes = head.length, .refusal = TOO_LONG};
	}
	head.length = (size_t)(end - head.data) + 4;

	struct upgrade upgrade = add_response(out, head, subprotocols);

	upgrade.used_bytes = head.length;
	return upgrade;
}
