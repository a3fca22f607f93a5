/*
 * The form of exchange that came on an HTTP connection, and libmicrohttpd's state. Private to
 * http/server. Loop thread.
 *
 * libmicrohttpd never closes a suspended connection, so a request lives for as long as it waits.
 */
#pragma once

#include "http/server/exchange.h"
#include "http/server/forwarding.h"

struct http_transport {
	struct MHD_Daemon *daemon;
	struct event *on_activity;
	struct event *on_timeout;
	bool has_work; /* MHD_run() is due */
	struct http_connections connections;
	struct list suspended;            /* of direct requests */
	struct timeout_list disconnected; /* the suspended requests whose clients have closed */
	int64_t quiet_until_ms;           /* no untrusted proxy is logged before this */
};

enum request_stage {
	STAGE_AUTHENTICATING,
	STAGE_READING,
	STAGE_HANDLING,
};

struct direct_request {
	struct exchange exchange;
	struct MHD_Connection *mhd;
	struct http_connection *connection;
	struct forwarding forwarding;
	enum request_stage stage;
	size_t body_bytes;    /* received so far, including any that were discarded */
	size_t counted_bytes; /* in the memory budget, until the request ends */
	struct link among_suspended;

	/* See disconnect.h. */
	struct event *on_input; /* NULL until the request is first suspended */
	struct timeout_entry among_disconnected;
};

/*
 * libmicrohttpd's access handler. It is called after the headers, with each part of the body, at
 * the end of the body, and again after each resume.
 */
enum MHD_Result direct_request_advance(void *server, struct MHD_Connection *mhd, const char *path,
				       const char *method, const char *version, const char *upload,
				       size_t *upload_bytes, void **state);

/* libmicrohttpd's callback for the end of a request. It frees the request. */
void direct_request_complete(void *server, struct MHD_Connection *mhd, void **state,
			     enum MHD_RequestTerminationCode reason);

int direct_request_fd(struct MHD_Connection *mhd);
