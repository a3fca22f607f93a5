#include "base/sha1.h"

#include <openssl/sha.h>

struct sha1 sha1_of(struct slice bytes)
{
	struct sha1 hash;

	if (!SHA1((const uint8_t *)bytes.data, bytes.length, (uint8_t *)hash.bytes))
		memory_exhausted();
	return hash;
}
