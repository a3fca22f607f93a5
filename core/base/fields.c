/* `inline` has the link-time optimiser copy the busiest of these into their callers. */
#include "base/fields.h"

#include <string.h>

enum {
	LONGEST_VARINT = 10
};

inline void fields_add_varint(struct buffer *out, uint64_t number)
{
	char *next = buffer_reserve(out, LONGEST_VARINT);

	for (; number >= 0x80; number >>= 7)
		*next++ = (char)(number | 0x80);
	*next++ = (char)number;
	out->length = (size_t)(next - out->data);
}

void fields_add_sized(struct buffer *out, struct slice bytes)
{
	fields_add_varint(out, bytes.length);
	buffer_add(out, bytes);
}

inline void fields_put_number(struct buffer *out, unsigned tag, uint64_t number)
{
	if (!number)
		return;
	fields_add_varint(out, (uint64_t)tag * 2);
	fields_add_varint(out, number);
}

inline void fields_put_bytes(struct buffer *out, unsigned tag, struct slice bytes)
{
	if (!bytes.length)
		return;
	fields_add_varint(out, (uint64_t)tag * 2 + 1);
	fields_add_sized(out, bytes);
}

inline bool fields_next(struct reader *reader, struct field *field)
{
	if (!reader_has_more(reader))
		return false;
	uint64_t key = reader_varint(reader);

	*field = (struct field){.tag = key / 2};
	if (key % 2)
		field->bytes = reader_sized(reader);
	else
		field->number = reader_varint(reader);
	return !reader->failed;
}

bool fields_read(struct slice bytes, struct field *by_tag, size_t tag_count)
{
	struct reader reader = reader_of(bytes);
	struct field field;

	memset(by_tag, 0, tag_count * sizeof(*by_tag));
	while (fields_next(&reader, &field))
		if (field.tag < tag_count)
			by_tag[field.tag] = field;
	return !reader.failed;
}
