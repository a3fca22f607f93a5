/*
 * Encrypts the passwords that the broker holds for other systems, so that a backup alone reveals
 * none of them. Loop thread.
 *
 * The keys are in a file in the data directory, which backups leave out. A store that several nodes
 * share has a secret of its own, also outside its backups, from which the current key is derived.
 * That key is written to the file too, so that the passwords survive a migration or a restore.
 */
#pragma once

#include "base/buffer.h"
#include "base/log.h"
#include "base/status.h"

#define KEYRING_FILE "secrets.key"

/* `store_secret` may be empty. The file is not written until a key is first used. */
struct keyring *keyring_open(const char *directory, struct slice store_secret, struct log *log);
void keyring_free(struct keyring *keyring);

/*
 * Appends the ciphertext to `out`. `purpose`, such as the URL that a password is for, is
 * authenticated with it: decryption needs the same value.
 */
bool keyring_encrypt(struct keyring *keyring, struct slice text, struct slice purpose,
		     struct buffer *out, struct status *status);

enum decryption {
	DECRYPTION_FAILED,
	DECRYPTION_BY_FORMER_KEY, /* other nodes may lack that key */
	DECRYPTION_BY_CURRENT_KEY,
};

enum decryption keyring_decrypt(struct keyring *keyring, struct slice encrypted,
				struct slice purpose, struct buffer *out);
