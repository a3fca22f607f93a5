/*
 * The Idempotency-Key of an import, kept in a file in the user's state directory until the import
 * has finished. Running the same command again therefore resumes an interrupted import. Main
 * thread.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

struct import_key {
	struct buffer text;
	bool is_resumed; /* the key was left by an interrupted run */
	struct buffer path;
	int fd; /* the key's file, which is locked; or -1 */
};

/*
 * Loads or creates the key. `import` is text that identifies the import among the user's others.
 * With `renew`, a new key replaces any old one. False if the file cannot be written, or another
 * command has locked it. The caller closes the key whatever the result.
 */
bool import_key_open(struct import_key *key, struct slice import, bool renew,
		     struct status *status);

/* Deletes the key's file, unless `keep` is set so that a later run can resume. */
void import_key_close(struct import_key *key, bool keep);
