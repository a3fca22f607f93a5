/*
 * Encrypts the passwords of other systems, so that a backup alone yields none of them. Loop thread.
 *
 * The keys are in a file of the data directory, which no backup has. A store that several nodes
 * share has a secret of its own, outside its backups too, and that gives the key in use. It is then
 * noted in the file as well, so that the passwords outlast a migration or a restore from there.
 */
#pragma once

#include "base/buffer.h"
#include "base/log.h"
#include "base/status.h"

#define KEYRING_FILE "secrets.key"

/* `store_secret` may be empty. Nothing is written until a key is first used. */
struct keyring *keyring_open(const char *directory, struct slice store_secret, struct log *log);
void keyring_free(struct keyring *keyring);

/* It can be decrypted only for the same `purpose`, such as the address that it is meant for. */
bool keyring_encrypt(struct keyring *keyring, struct slice text, struct slice purpose,
		     struct buffer *out, struct status *status);

enum decryption {
	DECRYPTION_FAILED,
	DECRYPTION_BY_FORMER_KEY, /* which other nodes may lack */
	DECRYPTION_BY_CURRENT_KEY,
};

enum decryption keyring_decrypt(struct keyring *keyring, struct slice encrypted,
				struct slice purpose, struct buffer *out);
