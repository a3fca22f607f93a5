/*
 * Notices a client that closes while its request waits. Private to http. Loop thread.
 *
 * libmicrohttpd does not watch a suspended connection. A client that has only shut its sending side
 * looks like one that has gone, so a request that will end by itself gets a little time to do so.
 */
#pragma once

#include "http/server/exchange.h"

/* For as long as the exchange is suspended. */
void disconnect_watch(struct exchange *exchange);
void disconnect_unwatch(struct exchange *exchange);

/* Before an answer is written: takes back the messages in it if its client has closed. */
void disconnect_check_answer(struct exchange *exchange);

/* After each read of an upload: makes the library see a close that came with the last bytes. */
void disconnect_check_upload(struct exchange *exchange);

/* Ends the requests of clients that have closed. */
void disconnects_run(struct http_service *server);
