#include "cluster/membership/node_info.h"

#include "base/fields.h"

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

void node_info_encode(const struct node_info *card, struct buffer *out)
{
	fields_put_bytes(out, TAG_ADDRESS, card->address);
	fields_put_bytes(out, TAG_MESSAGING, card->messaging);
	fields_put_bytes(out, TAG_MESSAGING_TLS, card->messaging_tls);
	fields_put_bytes(out, TAG_CONSOLE, card->console);
	fields_put_bytes(out, TAG_VERSION, card->version);
	fields_put_number(out, TAG_STARTED, (uint64_t)card->started_ms);
	fields_put_number(out, TAG_LEASE, (uint64_t)card->lease_ms);
}

struct node_info node_info_decode(struct slice bytes)
{
	struct field field[TAG_COUNT];

	fields_read(bytes, field, TAG_COUNT);
	return (struct node_info){
		field[TAG_ADDRESS].bytes,        field[TAG_MESSAGING].bytes,
		field[TAG_MESSAGING_TLS].bytes,  field[TAG_CONSOLE].bytes,
		field[TAG_VERSION].bytes,        (int64_t)field[TAG_STARTED].number,
		(int64_t)field[TAG_LEASE].number};
}
