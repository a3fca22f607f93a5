#include "broker/runtime/actor.h"

#include "base/fields.h"

enum actor_tag {
	TAG_USER = 1,
	TAG_CLIENT_ID,
	TAG_ADDRESS,
	TAG_PROTOCOL,
	TAG_BRIDGE,
	TAG_JOB_ID,
	TAG_COUNT,
};

struct blob *actor_encode(struct actor actor)
{
	struct buffer out = {0};

	fields_put_bytes(&out, TAG_USER, actor.user);
	fields_put_bytes(&out, TAG_CLIENT_ID, actor.client_id);
	fields_put_bytes(&out, TAG_ADDRESS, actor.address);
	fields_put_bytes(&out, TAG_PROTOCOL, actor.protocol);
	fields_put_bytes(&out, TAG_BRIDGE, actor.bridge);
	fields_put_number(&out, TAG_JOB_ID, actor.job_id);

	struct blob *blob = blob_create(buffer_slice(&out));

	buffer_free(&out);
	return blob;
}

struct actor actor_decode(struct slice bytes)
{
	struct field field[TAG_COUNT];

	fields_read(bytes, field, TAG_COUNT);
	return (struct actor){.user = field[TAG_USER].bytes,
			      .client_id = field[TAG_CLIENT_ID].bytes,
			      .address = field[TAG_ADDRESS].bytes,
			      .protocol = field[TAG_PROTOCOL].bytes,
			      .bridge = field[TAG_BRIDGE].bytes,
			      .job_id = field[TAG_JOB_ID].number};
}

void actor_list_add(struct actor_list_writer *writer, const struct blob *actor)
{
	buffer_add_byte(&writer->bytes, actor != writer->last);
	if (actor != writer->last)
		fields_add_sized(&writer->bytes, blob_slice(actor));
	writer->last = actor;
}

struct blob *actor_list_next(struct actor_list_reader *reader)
{
	if (reader_byte(&reader->in)) {
		struct slice bytes = reader_sized(&reader->in);

		blob_release(reader->last);
		reader->last = bytes.length ? blob_create(bytes) : NULL;
	}
	return reader->last;
}
