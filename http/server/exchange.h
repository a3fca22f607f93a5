/*
 * One request and its answer. Private to http. Loop thread.
 *
 * A handler answers at once or from a callback. Until it has, the connection is suspended, and the
 * library leaves a suspended connection alone, so the exchange outlives whatever it waits for.
 */
#pragma once

#include <jansson.h>
#include <microhttpd.h>

#include "admin/messages/receive.h"
#include "admin/server/server.h"
#include "broker/query/browse.h"
#include "format/endpoint.h"
#include "http/json/input.h"
#include "http/server/connection.h"

struct http_service {
	struct MHD_Daemon *daemon;
	struct admin *admin;
	struct event *on_activity;
	struct event *on_timeout;
	bool has_work;
	struct list suspended;
	struct timeout_list
		disconnected; /* those of them whose clients have closed; see disconnect.h */
	struct http_connections connections;
	char *page_policy; /* the console's Content-Security-Policy */
	struct event_feed *feed;
	struct forwarder *forwarder; /* NULL outside a cluster */

	/* See idempotency.h. */
	struct name_map held_keys;
	struct list woken_repeats;
	struct digest digest_key; /* random, and never stored */
};

struct exchange;

enum exchange_stage {
	STAGE_ADMITTING,
	STAGE_READING,
	STAGE_HANDLING,
};

/* Between nodes too: never renumber. */
enum response_fate {
	RESPONSE_WRITTEN, /* or it may have been */
	RESPONSE_UNWRITTEN,
	RESPONSE_CUT_SHORT,
};

/* An answer that is written as it comes. */
struct response_stream {
	void (*refill)(
		struct exchange *exchange); /* when all has gone out; NULL if it is no stream */
	struct buffer pending;
	size_t sent_bytes; /* of those */
	bool ended;
	bool broken;
};

struct exchange {
	struct admin_op call;
	struct http_service *server;
	struct MHD_Connection *connection; /* NULL for an errand, as is the next */
	struct http_connection *visitor;
	struct forward_in *incoming;
	struct forward_out *forward;
	struct idempotency *idempotency; /* NULL unless it has a key, and is carried out here */
	struct link among_suspended;
	struct event *on_input; /* while it is suspended; NULL before the first time */
	struct timeout_entry among_disconnected;
	enum exchange_stage stage;
	struct socket_name peer;
	bool local;         /* it came by the Unix socket */
	bool is_partial;    /* it is answered for this node alone, to be merged */
	bool is_incomplete; /* the shares that it merges leave out some slots, or have them twice */
	struct login login;
	struct buffer login_name; /* as it was given */
	bool has_bearer;          /* it came with a session or a token */

	/* The request. */
	const char *path;
	const struct http_route *route;
	struct queue_ref place; /* from the path; a part that it does not name has NULL data */
	uint64_t id;
	struct buffer name;
	struct buffer subscription;
	struct buffer allowed; /* the methods that the path takes, if the request has another */
	struct buffer body;
	size_t body_bytes; /* counts what was thrown away too */
	struct input query;
	struct input fields; /* of the body; its error is the query's */
	bool wants_csv;
	struct status fault;

	/* For handlers. */
	void (*when_done)(struct exchange *exchange);
	bool created;
	void *work;
	void (*drop_work)(void *work);

	json_t *result;
	size_t max_body_bytes;
	struct browse browse;
	struct job_waiter watch;
	struct receive_request receiving;
	uint64_t *ids;
	size_t id_count;

	/* The answer. */
	unsigned http_status;
	struct MHD_Response *response;
	struct response_stream stream;
	enum response_fate fate;
};

struct exchange *exchange_create(struct http_service *server);
void exchange_free(struct exchange *exchange);

/* Gives up whatever would have answered it. */
void exchange_cancel_work(struct exchange *exchange);

/* The same, and ends it with a refusal, or cuts its stream. */
void exchange_abort(struct exchange *exchange, void (*refuse)(struct exchange *));

/* Checks the request, and calls its route's handler. */
void exchange_handle(struct exchange *exchange);

/* Refuses a request that is faulty, or whose caller has lost the right, or if the broker stops. */
bool exchange_may_proceed(struct exchange *exchange);

/* Whether it has an answer that may be sent. */
bool exchange_response_is_ready(const struct exchange *exchange);

/* False once it has refused. */
bool exchange_read_format(struct exchange *exchange);

/* NULL if it is absent. */
const char *exchange_header(const struct exchange *exchange, const char *name);

/* The console marks its requests, which a page on another site cannot do. */
bool exchange_is_from_console(const struct exchange *exchange);

/* Zeroed memory for a handler. `drop` is called before it is freed, when the exchange ends. */
NEVER_NULL void *exchange_new_state(struct exchange *exchange, size_t bytes,
				    void (*drop)(void *work));

void exchange_suspend(struct exchange *exchange);

/* Lets a suspended connection go on. */
void exchange_resume(struct exchange *exchange);

/* The call to pass to an operation. A refusal is answered here; on success `when_done` runs. */
struct admin_op *exchange_call(struct exchange *exchange, void (*when_done)(struct exchange *));

/* Answers with the fault, if reading the query or the fields met one. */
bool exchange_input_is_valid(struct exchange *exchange);

void reply_bytes(struct exchange *exchange, unsigned http_status, const char *content_type,
		 struct slice bytes);

/* Takes the descriptor, which is of a whole file. */
void reply_file(struct exchange *exchange, const char *content_type, int fd, uint64_t bytes);

/* Takes the value. */
void reply_json(struct exchange *exchange, unsigned http_status, json_t *value);

/* Takes a page that has all of a short list, and answers with the part that `limit` and `cursor`
 * ask for. */
void reply_paged(struct exchange *exchange, json_t *page);

void reply_no_content(struct exchange *exchange);
void reply_refusal(struct exchange *exchange, const struct status *refusal);
void reply_as_stopping(struct exchange *exchange);

/* The body follows: add to `stream.pending`, and then resume the exchange. */
void reply_stream(struct exchange *exchange, const char *content_type,
		  void (*refill)(struct exchange *));

/* Unless it is `whole`, the connection is cut after what is pending, so the client can tell. */
void reply_stream_end(struct exchange *exchange, bool whole);

/* After one of the above. */
void reply_header(struct exchange *exchange, const char *name, const char *value);
