#include "auth/crypto/scram.h"

#include <inttypes.h>

#include "auth/crypto/random.h"
#include "format/base64.h"

enum {
	NONCE_CHARACTERS = 24
};

struct scram {
	struct buffer name;
	struct buffer echo;       /* the prefix that the client-final message must have */
	struct buffer nonce;      /* the client's nonce followed by the server's */
	struct buffer transcript; /* the AuthMessage, which both sides sign */
};

static bool take_attribute(struct slice *rest, const char *prefix, struct slice *value)
{
	return slice_next_part(rest, ',', value) && slice_take_prefix(value, prefix);
}

static bool add_unescaped(struct buffer *out, struct slice name)
{
	while (name.length) {
		if (slice_take_prefix(&name, "=2C")) {
			buffer_add_byte(out, ',');
		} else if (slice_take_prefix(&name, "=3D")) {
			buffer_add_byte(out, '=');
		} else if (name.data[0] == '=') {
			return false;
		} else {
			buffer_add(out, slice_prefix(name, 1));
			name = slice_skip(name, 1);
		}
	}
	return true;
}

static bool read_first(struct scram *scram, struct slice message)
{
	struct slice rest = message;
	struct slice binding;
	struct slice acting_as;
	struct slice name;
	struct slice nonce;

	if (!slice_cut(rest, ',', &binding, &rest) || !slice_cut(rest, ',', &acting_as, &rest) ||
	    !(slice_is(binding, "n") || slice_is(binding, "y")))
		return false;
	buffer_add_string(&scram->echo, "c=");
	base64_encode(&scram->echo, slice_prefix(message, message.length - rest.length));
	buffer_add(&scram->transcript, rest);
	if (!take_attribute(&rest, "n=", &name) || !take_attribute(&rest, "r=", &nonce))
		return false;
	buffer_add(&scram->nonce, nonce);
	random_add_text(&scram->nonce, NONCE_CHARACTERS);
	buffer_add_string(&scram->echo, ",r=");
	buffer_add(&scram->echo, buffer_slice(&scram->nonce));
	buffer_add_byte(&scram->echo, ',');
	return add_unescaped(&scram->name, name) &&
	       (!acting_as.length ||
		(slice_take_prefix(&acting_as, "a=") && slice_equal(acting_as, name)));
}

struct scram *scram_start(struct slice message, struct status *status)
{
	struct scram *scram = NEW(struct scram);

	if (read_first(scram, message))
		return scram;
	scram_free(scram);
	status_set(status, STATUS_UNAUTHORIZED,
		   "The first message of SCRAM is malformed, binds the channel, or names a second "
		   "user; send n,,n=NAME,r=NONCE.");
	return NULL;
}

void scram_free(struct scram *scram)
{
	if (!scram)
		return;
	buffer_free(&scram->name);
	buffer_free(&scram->echo);
	buffer_free(&scram->nonce);
	buffer_free(&scram->transcript);
	free(scram);
}

struct slice scram_name(const struct scram *scram)
{
	return buffer_slice(&scram->name);
}

void scram_challenge(struct scram *scram, const struct password_verifier *verifier,
		     struct buffer *reply)
{
	size_t start = reply->length;

	buffer_add_string(reply, "r=");
	buffer_add(reply, buffer_slice(&scram->nonce));
	buffer_add_string(reply, ",s=");
	base64_encode(reply, (struct slice){(const char *)verifier->salt, SALT_BYTES});
	buffer_printf(reply, ",i=%" PRIu32, verifier->iterations);
	buffer_add_byte(&scram->transcript, ',');
	buffer_add(&scram->transcript, slice_skip(buffer_slice(reply), start));
}

static bool proves(const struct password_verifier *verifier, struct slice transcript,
		   struct slice proof)
{
	struct digest key = digest_of(&verifier->stored_key, transcript);
	struct buffer bytes = {0};
	bool well_formed = base64_decode(&bytes, proof) && bytes.length == DIGEST_BYTES;

	for (size_t i = 0; well_formed && i < DIGEST_BYTES; i++)
		key.bytes[i] ^= (uint8_t)bytes.data[i];
	buffer_free(&bytes);
	return well_formed && password_verifier_accepts_key(verifier, &key);
}

bool scram_finish(struct scram *scram, const struct password_verifier *verifier,
		  struct slice message, struct buffer *reply)
{
	struct slice rest = message;
	struct slice last = {0};

	if (!slice_equal(slice_prefix(message, scram->echo.length), buffer_slice(&scram->echo)))
		return false;
	for (struct slice part; slice_next_part(&rest, ',', &part);)
		last = part;
	buffer_add_byte(&scram->transcript, ',');
	buffer_add(&scram->transcript, slice_prefix(message, message.length - last.length - 1));
	if (!slice_take_prefix(&last, "p=") ||
	    !proves(verifier, buffer_slice(&scram->transcript), last))
		return false;

	struct digest signature =
		digest_of(&verifier->server_key, buffer_slice(&scram->transcript));

	buffer_add_string(reply, "v=");
	base64_encode(reply, digest_slice(&signature));
	return true;
}
