#include "cluster/membership/node_info.h"

#include "base/fields.h"

/* Stored: never renumber. */
enum node_info_tag {
	TAG_ADDRESS = 1,
	TAG_MESSAGING,
	TAG_MESSAGING_TLS,
	TAG_CONSOLE,
	TAG_VERSION,
	TAG_STARTED,
	TAG_LEASE,
	TAG_COUNT,
};

void node_info_encode(const struct node_info *info, struct buffer *out)
{
	fields_put_bytes(out, TAG_ADDRESS, info->address);
	fields_put_bytes(out, TAG_MESSAGING, info->messaging);
	fields_put_bytes(out, TAG_MESSAGING_TLS, info->messaging_tls);
	fields_put_bytes(out, TAG_CONSOLE, info->console);
	fields_put_bytes(out, TAG_VERSION, info->version);
	fields_put_number(out, TAG_STARTED, (uint64_t)info->started_ms);
	fields_put_number(out, TAG_LEASE, (uint64_t)info->lease_ms);
}

struct node_info node_info_decode(struct slice bytes)
{
	struct field field[TAG_COUNT];

	fields_read(bytes, field, TAG_COUNT);
	return (struct node_info){.address = field[TAG_ADDRESS].bytes,
				  .messaging = field[TAG_MESSAGING].bytes,
				  .messaging_tls = field[TAG_MESSAGING_TLS].bytes,
				  .console = field[TAG_CONSOLE].bytes,
				  .version = field[TAG_VERSION].bytes,
				  .started_ms = (int64_t)field[TAG_STARTED].number,
				  .lease_ms = (int64_t)field[TAG_LEASE].number};
}
