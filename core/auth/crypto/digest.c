#include "auth/crypto/digest.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <stdio.h>
#include <stdlib.h>

void digest_require(bool succeeded)
{
	if (succeeded)
		return;
	fputs("penstock: OpenSSL cannot compute SHA-256; check its installation\n", stderr);
	_Exit(EXIT_FAILURE);
}

struct digest digest_of(const struct digest *key, struct slice bytes)
{
	struct digest digest;

	digest_require(HMAC(EVP_sha256(), key->bytes, DIGEST_BYTES, (const uint8_t *)bytes.data,
			    bytes.length, digest.bytes, NULL));
	return digest;
}

bool digest_equal(const struct digest *a, const struct digest *b)
{
	return CRYPTO_memcmp(a->bytes, b->bytes, DIGEST_BYTES) == 0;
}

struct digest digest_of_secret(struct slice secret)
{
	return digest_of(&(struct digest){0}, secret);
}
