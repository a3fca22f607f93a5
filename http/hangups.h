/*
 * Notices a client that closes while its request waits. Private to http. Loop thread.
 *
 * libmicrohttpd does not watch a suspended connection. A client that has only shut its sending side
 * looks like one that has gone, so a request that will end by itself gets a little time to do so.
 */
#pragma once

#include "http/exchange.h"

/* For as long as the exchange is suspended. */
void hangup_watch(struct exchange *exchange);
void hangup_unwatch(struct exchange *exchange);

/* Before an answer is written: takes back the messages in it if its client has closed. */
void hangup_check_answer(struct exchange *exchange);

/* After each read of an upload: makes the library see a close that came with the last bytes. */
void hangup_check_upload(struct exchange *exchange);

/* Ends the requests of clients that have closed. */
void hangups_run(struct http_server *server);
