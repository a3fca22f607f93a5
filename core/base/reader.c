/* `inline` has the link-time optimiser copy the busiest of these into their callers. */
#include "base/reader.h"

struct reader reader_of(struct slice bytes)
{
	return (struct reader){.rest = bytes};
}

bool reader_has_more(const struct reader *reader)
{
	return reader->rest.length > 0;
}

void reader_fail(struct reader *reader)
{
	*reader = (struct reader){.failed = true};
}

inline struct slice reader_bytes(struct reader *reader, uint64_t length)
{
	if (length > reader->rest.length) {
		reader_fail(reader);
		return (struct slice){0};
	}
	struct slice bytes = slice_prefix(reader->rest, length);

	reader->rest = slice_skip(reader->rest, length);
	return bytes;
}

inline uint8_t reader_byte(struct reader *reader)
{
	struct slice byte = reader_bytes(reader, 1);

	return byte.length ? (uint8_t)byte.data[0] : 0;
}

inline uint64_t reader_varint(struct reader *reader)
{
	uint64_t number = 0;

	for (size_t i = 0; i < reader->rest.length && 7 * i < 64; i++) {
		uint8_t byte = (uint8_t)reader->rest.data[i];

		number |= (uint64_t)(byte & 0x7f) << 7 * i;
		if (!(byte & 0x80)) {
			reader->rest = slice_skip(reader->rest, i + 1);
			return number;
		}
	}
	reader_fail(reader);
	return 0;
}

inline struct slice reader_sized(struct reader *reader)
{
	return reader_bytes(reader, reader_varint(reader));
}

inline uint64_t reader_big_endian(struct reader *reader, size_t width)
{
	struct slice bytes = reader_bytes(reader, width);
	uint64_t number = 0;

	for (size_t i = 0; i < bytes.length; i++)
		number = number << 8 | (uint8_t)bytes.data[i];
	return number;
}
