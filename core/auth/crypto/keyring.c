#include "auth/crypto/keyring.h"

#include <openssl/evp.h>
#include <string.h>
#include <unistd.h>

#include "auth/crypto/digest.h"
#include "auth/crypto/random.h"
#include "base/array.h"
#include "base/limits.h"
#include "os/file.h"

/* A ciphertext is the nonce, the text under AES-256-GCM, and the GCM tag. */
enum {
	NONCE_BYTES = 12,
	TAG_BYTES = 16,
};

struct keyring {
	struct path path;
	struct log *log;
	struct buffer text; /* the file's contents: a key in hex on each line */
	/* Why the file could not be read; it is then never overwritten. */
	struct status unreadable;
	ARRAY_OF(struct digest) keys; /* the last is the current one */
	bool is_saved;                /* the file holds the current key */
	bool is_from_store;
};

static void read_keys(struct keyring *keyring)
{
	struct slice rest = buffer_slice(&keyring->text);
	struct buffer bytes = {0};
	struct digest key;

	for (struct slice line; slice_next_part(&rest, '\n', &line); bytes.length = 0) {
		if (!buffer_add_from_hex(&bytes, slice_trim(line)) || bytes.length != sizeof(key))
			continue;
		slice_copy((char *)key.bytes, buffer_slice(&bytes));
		array_push(&keyring->keys, key);
	}
	buffer_free(&bytes);
}

static void use_new_key(struct keyring *keyring, struct digest key)
{
	keyring->is_saved = false;
	array_each(known, &keyring->keys)
		keyring->is_saved |= digest_equal(known, &key);
	array_push(&keyring->keys, key);
}

struct keyring *keyring_open(const char *directory, struct slice store_secret, struct log *log)
{
	struct keyring *keyring = NEW(struct keyring);
	struct digest key;

	*keyring = (struct keyring){.path = path_in(directory, KEYRING_FILE),
				    .log = log,
				    .is_saved = true,
				    .is_from_store = store_secret.length};
	if (access(keyring->path.text, F_OK) == 0 &&
	    !file_read_text(keyring->path.text, MIB, &keyring->text, &keyring->unreadable))
		log_event(log, LOG_ERROR, "%s", keyring->unreadable.detail);
	read_keys(keyring);
	if (keyring->is_from_store) {
		use_new_key(keyring,
			    digest_of(&(struct digest){.bytes = KEYRING_FILE}, store_secret));
	} else if (!keyring->keys.count) {
		random_fill(&key, sizeof(key));
		use_new_key(keyring, key);
	}
	return keyring;
}

void keyring_free(struct keyring *keyring)
{
	if (!keyring)
		return;
	buffer_free(&keyring->text);
	array_free(&keyring->keys);
	free(keyring);
}

static const struct digest *current_key(const struct keyring *keyring)
{
	return &keyring->keys.items[keyring->keys.count - 1];
}

/* Appends the current key to the file if it is missing. False if the key would be lost on exit. */
static bool save_current_key(struct keyring *keyring, struct status *status)
{
	struct buffer text = {0};

	if (keyring->is_saved)
		return true;
	buffer_add(&text, slice_trim(buffer_slice(&keyring->text)));
	buffer_add_string(&text, text.length ? "\n" : "");
	buffer_add_hex(&text, digest_slice(current_key(keyring)));
	buffer_add_byte(&text, '\n');
	*status = keyring->unreadable;
	keyring->is_saved = !status->code &&
			    file_write_private(keyring->path.text, buffer_slice(&text), status);
	buffer_free(&text);
	if (!keyring->is_saved && keyring->is_from_store)
		log_event(keyring->log, LOG_WARNING, "%s", status->detail);
	return keyring->is_saved || keyring->is_from_store;
}

struct cipher_job {
	bool encrypts;
	const struct digest *key;
	const uint8_t *nonce;
	struct slice purpose;
	struct slice input;
	uint8_t tag[TAG_BYTES]; /* output when encrypting, input when decrypting */
};

static bool run_cipher(struct cipher_job *job, struct buffer *out)
{
	EVP_CIPHER_CTX *context = memory_require(EVP_CIPHER_CTX_new());
	uint8_t *room = (uint8_t *)buffer_reserve(out, job->input.length + 1);
	int length;
	bool done = EVP_CipherInit_ex(context, EVP_aes_256_gcm(), NULL, job->key->bytes, job->nonce,
				      job->encrypts) &&
		    EVP_CipherUpdate(context, NULL, &length, (const uint8_t *)job->purpose.data,
				     (int)job->purpose.length) &&
		    EVP_CipherUpdate(context, room, &length, (const uint8_t *)job->input.data,
				     (int)job->input.length) &&
		    (job->encrypts ||
		     EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, TAG_BYTES, job->tag)) &&
		    EVP_CipherFinal_ex(context, room + length, &length) &&
		    (!job->encrypts ||
		     EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, TAG_BYTES, job->tag));

	EVP_CIPHER_CTX_free(context);
	if (done)
		out->length += job->input.length;
	return done;
}

bool keyring_encrypt(struct keyring *keyring, struct slice text, struct slice purpose,
		     struct buffer *out, struct status *status)
{
	uint8_t nonce[NONCE_BYTES];
	struct cipher_job job = {.encrypts = true,
				 .key = current_key(keyring),
				 .nonce = nonce,
				 .purpose = purpose,
				 .input = text};

	if (!save_current_key(keyring, status))
		return false;
	random_fill(nonce, sizeof(nonce));
	buffer_add(out, (struct slice){(const char *)nonce, sizeof(nonce)});
	if (!run_cipher(&job, out))
		return status_fail(
			status, STATUS_SYSTEM,
			"OpenSSL cannot encrypt with AES-256-GCM; check its configuration.");
	buffer_add(out, (struct slice){(const char *)job.tag, TAG_BYTES});
	return true;
}

enum decryption keyring_decrypt(struct keyring *keyring, struct slice encrypted,
				struct slice purpose, struct buffer *out)
{
	struct cipher_job job = {.nonce = (const uint8_t *)encrypted.data, .purpose = purpose};
	struct status unused;

	if (encrypted.length < NONCE_BYTES + TAG_BYTES)
		return DECRYPTION_FAILED;
	job.input = slice_skip(slice_prefix(encrypted, encrypted.length - TAG_BYTES), NONCE_BYTES);
	memcpy(job.tag, encrypted.data + encrypted.length - TAG_BYTES, TAG_BYTES);
	for (size_t i = keyring->keys.count; i-- > 0;) {
		job.key = &keyring->keys.items[i];
		if (!run_cipher(&job, out))
			continue;
		if (job.key != current_key(keyring))
			return DECRYPTION_BY_FORMER_KEY;
		save_current_key(keyring, &unused);
		return DECRYPTION_BY_CURRENT_KEY;
	}
	return DECRYPTION_FAILED;
}
