/*
 * What the management services of two nodes say to each other. Private to http. Any thread.
 * As with the cluster's frames, only ever add at the ends.
 */
#pragma once

#include "base/buffer.h"

enum note_kind {
	/* From the asker. */
	NOTE_REQUEST,
	NOTE_UPLOAD, /* body, or `ends` */
	NOTE_WANT,   /* more of a stream */
	NOTE_CANCEL, /* fate; it also follows an answer that has taken messages */

	/* To it. */
	NOTE_ANSWER,    /* status, headers, body, slots; unless it `ends`, a stream follows */
	NOTE_STREAM,    /* body, ends, broken */
	NOTE_READY,     /* for more of an upload */
	NOTE_ELSEWHERE, /* the request is not this node's */
};

/* clang-format off */
#define NOTE_FIELDS(NUMBER, BYTES) \
	NUMBER(kind) NUMBER(number) BYTES(headers) BYTES(body) NUMBER(ends) NUMBER(broken) \
	NUMBER(status) NUMBER(slots) \
	/* A request. */ BYTES(method) BYTES(route) BYTES(query) NUMBER(id) NUMBER(is_topic) \
	NUMBER(has_name) BYTES(name) NUMBER(has_subscription) BYTES(subscription) NUMBER(is_share) \
	/* Its caller. */ BYTES(peer) BYTES(user) BYTES(rights) NUMBER(user_id) NUMBER(token_id) \
	NUMBER(local) NUMBER(saw_password) \
	/* A cancel. */ NUMBER(fate)
/* clang-format on */

/* Borrows its slices. Headers are names and values in turn, each ended by a NUL. */
#define NOTE_NUMBER(name) uint64_t name;
#define NOTE_BYTES(name) struct slice name;
struct note {
	NOTE_FIELDS(NOTE_NUMBER, NOTE_BYTES)
};
#undef NOTE_NUMBER
#undef NOTE_BYTES

struct cluster;

void note_post(struct cluster *cluster, unsigned node_index, const struct note *note);
struct note note_decode(struct slice bytes);

void headers_add(struct buffer *headers, const char *name, const char *value);

/* Takes the next off them. */
bool headers_next(struct slice *headers, const char **name, const char **value);
