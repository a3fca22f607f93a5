/*
 * The Idempotency-Key of an import, kept in a file of the user's until the import has finished. The
 * same command, run again, therefore goes on from where it was interrupted.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

struct import_key {
	struct buffer text;
	bool is_resumed; /* an earlier command left it */
	struct buffer path;
	int fd; /* locked; -1 if the key is kept nowhere */
};

/*
 * `import` tells it from the user's other imports. With `renew`, a new key replaces an old one.
 * False if no file can keep the key, or another command is using that file. Close the key whatever
 * the result.
 */
bool import_key_open(struct import_key *key, struct slice import, bool renew,
		     struct status *status);

void import_key_close(struct import_key *key, bool keep);
