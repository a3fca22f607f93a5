/*
 * One management request and its response, however the request arrived. Loop thread.
 *
 * A handler replies at once or from a callback. Until it has, the exchange is suspended, so it
 * outlives whatever it waits for. If it must end sooner, the handler's state is dropped first.
 */
#pragma once

#include <jansson.h>
#include <microhttpd.h>

#include "http/json/input.h"
#include "http/server/server.h"
#include "os/socket.h"

/*
 * What differs between a request on an HTTP connection (direct_request.h) and one that a node has
 * forwarded (cluster/forward_in.h). Each of those embeds its exchange, and frees it.
 */
struct exchange_ops {
	/* Each returns NULL if the request has no header, or no cookie, of that name. */
	const char *(*header)(const struct exchange *exchange, const char *name);
	const char *(*cookie)(const struct exchange *exchange, const char *name);

	/* Stops reading the request and writing the response. It may be called twice in a row. */
	void (*suspend)(struct exchange *exchange);

	/* Continues, and sends the response if there is one. The exchange need not be suspended. */
	void (*resume)(struct exchange *exchange);
};

/* Who sent the request. The principal is in the exchange's `op`. */
struct exchange_caller {
	struct socket_name peer;
	const struct client_certificate *certificate; /* or NULL */
	const struct forwarding *forwarding;          /* NULL in a request from another node */
	bool is_local;                                /* the request came by the Unix socket */
	bool is_secure;                               /* the request came by TLS */
	bool has_bearer;          /* it was authenticated by a login session or an API token */
	bool used_password;       /* it was authenticated by a password, with Basic */
	struct login login;       /* a password that is being checked or hashed */
	struct buffer login_name; /* as the client gave it, for the audit trail */
};

/* What the request's path names. */
struct exchange_target {
	const char *path;     /* still percent-encoded; NULL in a forwarded request */
	struct queue_ref ref; /* {name} and {subscription}; NULL data where the path has none */
	uint64_t id;
	struct slice base_path; /* what came before `path`; see public_path.h */
	struct buffer name;     /* storage for `ref`, as is the next */
	struct buffer subscription;
};

/* What a handler keeps until it replies. The exchange frees all of it. */
struct exchange_handler {
	void (*on_success)(struct exchange *exchange); /* see exchange_admin_op() */
	bool created; /* set by a PUT that has created its subject */
	json_t *result;
	void *state; /* see exchange_new_state() */
	void (*drop_state)(void *state);
};

/*
 * Whether the response reached the client. Nodes send these values to each other: never renumber.
 */
enum response_fate {
	RESPONSE_WRITTEN, /* or possibly written */
	RESPONSE_UNWRITTEN,
	RESPONSE_CUT_SHORT,
};

/* A response body that is sent as it is produced. */
struct response_stream {
	/* Called when `pending` has all been sent. NULL if the response is not a stream. */
	void (*refill)(struct exchange *exchange);
	struct buffer pending;
	size_t sent_bytes; /* of `pending` */
	bool ended;
	bool broken; /* it has ended before it was complete */
};

/* The body is one of `body`, the file and `stream`. */
struct exchange_response {
	unsigned status;       /* 0 until the handler has replied */
	struct buffer headers; /* see header_list.h */
	struct buffer body;
	bool has_file;
	int file_fd;
	uint64_t file_bytes;
	struct response_stream stream;
	enum response_fate fate;

	/* The lease and the number of messages in the response of a route that `takes_messages`. */
	uint64_t lease_id;
	size_t leased_count;
};

struct exchange {
	const struct exchange_ops *ops;
	struct http_server *server;
	struct admin_op op;
	struct exchange_caller caller;

	/* The request. */
	const struct http_route *route;
	struct exchange_target target;
	struct buffer body; /* freed once it has been parsed into `fields` */
	struct input query;
	struct input fields;
	struct status fault; /* the first error, which `query` and `fields` share */
	bool wants_csv;

	struct exchange_handler handler;
	struct exchange_response response;
	struct idempotency *idempotency; /* NULL unless this node handles a request with a key */

	/* In a cluster. */
	struct forward_out *forward; /* NULL unless other nodes are being asked */
	bool is_partial;    /* the response is this node's partial result, which another merges */
	bool is_incomplete; /* the partial results that it merges miss a slot, or have one twice */
};

/* For the two forms of request. */

/* `exchange` must be zeroed, and must not move afterwards. */
void exchange_init(struct exchange *exchange, struct http_server *server,
		   const struct exchange_ops *ops);

/* Cancels whatever the exchange waits for, and frees what it holds. */
void exchange_release(struct exchange *exchange);

/*
 * Cancels the work, and then cuts the stream or has `refuse` reply in place of any other response.
 */
void exchange_abort(struct exchange *exchange, void (*refuse)(struct exchange *));

/* Has the request handled on the node that it belongs to. */
void exchange_dispatch(struct exchange *exchange);

/* Handles the request on this node: authorizes it, parses it, and calls its route's handler. */
void exchange_handle(struct exchange *exchange);

/* Whether there is a response that need not wait for a commit. */
bool exchange_response_is_ready(const struct exchange *exchange);

/* For handlers. */

/* NULL if the request has no such header. Behind a trusted proxy, Host is what the client used. */
const char *exchange_header(const struct exchange *exchange, const char *name);

/* The console marks its requests with a header, which a page on another site cannot add. */
bool exchange_is_from_console(const struct exchange *exchange);

bool exchange_has_response(const struct exchange *exchange);

/* If `fault` is set, refuses the request with it and returns false. */
bool exchange_input_is_valid(struct exchange *exchange);

/*
 * Refuses, and returns false, if `fault` is set, the caller has lost its right, or the broker is
 * stopping.
 */
bool exchange_may_proceed(struct exchange *exchange);

/* Reads the parameter `format`. Returns false if it has refused the request. */
bool exchange_read_format(struct exchange *exchange);

/*
 * Allocates `handler.state`, zeroed, at most once. When the exchange ends, `drop` cancels and frees
 * what the state refers to, and the exchange frees the state itself.
 */
NEVER_NULL void *exchange_new_state(struct exchange *exchange, size_t bytes,
				    void (*drop)(void *state));

/*
 * Returns the argument for an admin operation. If the operation fails, the request is refused with
 * its error; otherwise `on_success` runs, and must reply.
 */
struct admin_op *exchange_admin_op(struct exchange *exchange,
				   void (*on_success)(struct exchange *));

/* Stops reading an upload until exchange_resume(). */
void exchange_suspend(struct exchange *exchange);
void exchange_resume(struct exchange *exchange);

/* Replies, in reply.c. An exchange gets exactly one, which also resumes it. */

void reply_bytes(struct exchange *exchange, unsigned http_status, const char *content_type,
		 struct slice bytes);

/* Takes the descriptor, and sends the whole file. Only for a route that is never forwarded. */
void reply_file(struct exchange *exchange, const char *content_type, int fd, uint64_t bytes);

/* Takes the value. A page is sent as CSV if the request asks for that. */
void reply_json(struct exchange *exchange, unsigned http_status, json_t *value);

/* Takes a page with all of a short list, and sends the items that `limit` and `cursor` select. */
void reply_paged(struct exchange *exchange, json_t *page);

void reply_no_content(struct exchange *exchange);
void reply_refusal(struct exchange *exchange, const struct status *refusal);
void reply_as_stopping(struct exchange *exchange);

/* Starts a stream. To send more, add to `response.stream.pending` and resume the exchange. */
void reply_stream(struct exchange *exchange, const char *content_type,
		  void (*refill)(struct exchange *));

/* Unless `whole`, the connection is cut after the pending bytes, so the client sees the failure. */
void reply_stream_end(struct exchange *exchange, bool whole);

/* Adds a header to the response. Call it after the reply, in the same turn. */
void reply_header(struct exchange *exchange, const char *name, const char *value);
