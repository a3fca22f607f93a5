#include "auth/crypto/random.h"

#include <stdlib.h>

void random_fill(void *bytes, size_t count)
{
	arc4random_buf(bytes, count);
}

void random_add_text(struct buffer *out, size_t count)
{
	static const char alphabet[] = "abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789";

	while (count--)
		buffer_add_byte(out, (uint8_t)alphabet[arc4random_uniform(sizeof(alphabet) - 1)]);
}
