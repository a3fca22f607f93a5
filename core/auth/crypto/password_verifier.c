#include "auth/crypto/password_verifier.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>

#include "auth/crypto/random.h"
#include "base/fields.h"

enum verifier_tag {
	TAG_ITERATIONS = 1,
	TAG_SALT,
	TAG_STORED_KEY,
	TAG_SERVER_KEY,
	TAG_COUNT,
};

static void derive_keys(struct password_verifier *verifier, struct slice password)
{
	struct digest salted;

	digest_require(PKCS5_PBKDF2_HMAC(password.length ? password.data : "", (int)password.length,
					 verifier->salt, SALT_BYTES, (int)verifier->iterations,
					 EVP_sha256(), DIGEST_BYTES, salted.bytes));

	struct digest client_key = digest_of(&salted, SLICE("Client Key"));

	digest_require(SHA256(client_key.bytes, DIGEST_BYTES, verifier->stored_key.bytes));
	verifier->server_key = digest_of(&salted, SLICE("Server Key"));
	explicit_bzero(&salted, sizeof(salted));
	explicit_bzero(&client_key, sizeof(client_key));
}

void password_verifier_make(struct password_verifier *verifier, struct slice password,
			    uint32_t iterations)
{
	verifier->iterations = iterations;
	random_fill(verifier->salt, SALT_BYTES);
	derive_keys(verifier, password);
}

bool password_verifier_accepts(const struct password_verifier *verifier, struct slice password)
{
	struct password_verifier attempt = *verifier;

	derive_keys(&attempt, password);
	return digest_equal(&attempt.stored_key, &verifier->stored_key);
}

bool password_verifier_accepts_key(const struct password_verifier *verifier,
				   const struct digest *client_key)
{
	struct digest stored_key;

	digest_require(SHA256(client_key->bytes, DIGEST_BYTES, stored_key.bytes));
	return digest_equal(&stored_key, &verifier->stored_key);
}

void password_verifier_encode(const struct password_verifier *verifier, struct buffer *out)
{
	fields_put_number(out, TAG_ITERATIONS, verifier->iterations);
	fields_put_bytes(out, TAG_SALT, (struct slice){(const char *)verifier->salt, SALT_BYTES});
	fields_put_bytes(out, TAG_STORED_KEY, digest_slice(&verifier->stored_key));
	fields_put_bytes(out, TAG_SERVER_KEY, digest_slice(&verifier->server_key));
}

static bool copy_exactly(uint8_t *to, size_t length, struct slice bytes)
{
	if (bytes.length == length)
		slice_copy((char *)to, bytes);
	return bytes.length == length;
}

bool password_verifier_decode(struct password_verifier *verifier, struct slice bytes)
{
	struct field field[TAG_COUNT];

	if (!fields_read(bytes, field, TAG_COUNT) || !field[TAG_ITERATIONS].number ||
	    field[TAG_ITERATIONS].number > INT32_MAX)
		return false;
	verifier->iterations = (uint32_t)field[TAG_ITERATIONS].number;
	return copy_exactly(verifier->salt, SALT_BYTES, field[TAG_SALT].bytes) &&
	       copy_exactly(verifier->stored_key.bytes, DIGEST_BYTES,
			    field[TAG_STORED_KEY].bytes) &&
	       copy_exactly(verifier->server_key.bytes, DIGEST_BYTES, field[TAG_SERVER_KEY].bytes);
}

/* Every verifier has a random salt of its own, so the salt identifies it. */
bool password_verifier_equal(const struct password_verifier *a, const struct password_verifier *b)
{
	return a->iterations == b->iterations && memcmp(a->salt, b->salt, sizeof(a->salt)) == 0;
}
