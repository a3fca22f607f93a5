#include "http/note.h"

#include "base/fields.h"
#include "cluster/cluster.h"

#define TAG_CONSTANT(name) TAG_##name,
enum note_tag {
	NOTE_FIELDS(TAG_CONSTANT, TAG_CONSTANT) TAG_COUNT
};

void note_post(struct cluster *cluster, unsigned node_index, const struct note *note)
{
	struct buffer out = {0};

#define PUT_NUMBER(name) fields_put_number(&out, TAG_##name, note->name);
#define PUT_BYTES(name) fields_put_bytes(&out, TAG_##name, note->name);
	NOTE_FIELDS(PUT_NUMBER, PUT_BYTES)
	cluster_post(cluster, node_index, buffer_slice(&out));
	buffer_free(&out);
}

struct note note_decode(struct slice bytes)
{
	struct field field[TAG_COUNT];

	fields_read(bytes, field, TAG_COUNT);
#define TAKE_NUMBER(name) .name = field[TAG_##name].number,
#define TAKE_BYTES(name) .name = field[TAG_##name].bytes,
	return (struct note){NOTE_FIELDS(TAKE_NUMBER, TAKE_BYTES)};
}

void headers_add(struct buffer *headers, const char *name, const char *value)
{
	if (!value)
		return;
	buffer_add(headers, (struct slice){name, strlen(name) + 1});
	buffer_add(headers, (struct slice){value, strlen(value) + 1});
}

bool headers_next(struct slice *headers, const char **name, const char **value)
{
	struct slice first;
	struct slice second;

	if (!slice_cut(*headers, '\0', &first, headers) ||
	    !slice_cut(*headers, '\0', &second, headers))
		return false;
	*name = first.data;
	*value = second.data;
	return true;
}
