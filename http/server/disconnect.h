/*
 * Notices a client that closes while its request waits. Private to http/server. Loop thread.
 *
 * libmicrohttpd does not watch a suspended connection. A client that has only shut down its sending
 * side looks like one that has gone, so its request gets a grace period in which to finish.
 */
#pragma once

#include "http/server/direct_request.h"

/* A request is watched for as long as it is suspended. */
void disconnect_watch(struct direct_request *request);
void disconnect_unwatch(struct direct_request *request);

/* Call before a response is sent. If the client has closed, its messages return to their queue. */
void disconnect_check_response(struct direct_request *request);

/*
 * Call after each read of an upload, so that libmicrohttpd sees a close that came with the bytes.
 */
void disconnect_check_upload(struct direct_request *request);

/* Aborts the requests whose clients have closed, once their grace period is over. */
void disconnects_run(struct http_transport *transport);
