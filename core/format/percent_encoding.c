#include "format/percent_encoding.h"

void percent_decode(struct buffer *out, struct slice text, bool is_query)
{
	for (size_t i = 0; i < text.length; i++) {
		struct slice hex = slice_prefix(slice_skip(text, i + 1), 2);
		char byte = text.data[i];

		if (byte == '%' && hex.length == 2 && buffer_add_from_hex(out, hex))
			i += hex.length;
		else
			buffer_add_byte(out, is_query && byte == '+' ? ' ' : (uint8_t)byte);
	}
}
