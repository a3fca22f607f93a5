#include "message/send_id.h"

#include "base/fields.h"

struct send_id send_id_of_user(struct buffer *name, struct slice user, struct send_id send_id)
{
	fields_add_sized(name, user);
	buffer_add(name, send_id.producer);
	return (struct send_id){.producer = buffer_slice(name), .number = send_id.number};
}

struct send_id send_id_of_key(struct buffer *name, const char *protocol, struct address address,
			      struct slice key)
{
	fields_add_sized(name, slice_of(protocol));
	fields_add_varint(name, address.type);
	fields_add_sized(name, address.name);
	buffer_add(name, key);
	return (struct send_id){.producer = buffer_slice(name), .number = 0};
}
