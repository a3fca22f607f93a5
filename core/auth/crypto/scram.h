/*
 * The server's side of SCRAM-SHA-256 (RFC 5802 and 7677), without channel binding. One thread at a
 * time. The client does the slow key derivation, so nothing here needs a worker.
 */
#pragma once

#include "auth/crypto/password_verifier.h"
#include "base/status.h"

struct scram;

/* Parses the client-first message. NULL if it is malformed. */
struct scram *scram_start(struct slice message, struct status *status);
void scram_free(struct scram *scram);

struct slice scram_name(const struct scram *scram);

/* Appends the server-first message to `reply`. */
void scram_challenge(struct scram *scram, const struct password_verifier *verifier,
		     struct buffer *reply);

/* Whether the client-final message proves the password. If so, appends the server-final message. */
bool scram_finish(struct scram *scram, const struct password_verifier *verifier,
		  struct slice message, struct buffer *reply);
