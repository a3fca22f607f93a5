/*
 * A program that uses libpenstock as any other would, with only its installed header.
 * Usage: exercise URL STORY. It ends at the first thing that is not as it should be.
 */
#pragma once

#include <penstock.h>
#include <string.h>

#define USER "admin"
#define PASSWORD "correct horse"

enum {
	PATIENCE_MS = 30000
};

extern const char *url;

void insist(bool holds, const char *what, const char *file, int line);

#define CHECK(condition) insist(condition, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == PENSTOCK_OK)
#define SAME(a, b) CHECK(strcmp(a, b) == 0)

/* Asks the test for something, such as "crash", and waits until it is done. */
void ask_for(const char *action);

penstock_factory *open_factory(void);

/* Returns a started connection, and destroys the factory. */
penstock_connection *connect_with(penstock_factory *factory);
penstock_session *open_session(penstock_connection *connection, penstock_mode mode);
penstock_consumer *open_consumer(penstock_session *session, const char *queue);

/* Sends one message for each letter. */
void send_letters(penstock_session *session, penstock_destination destination, const char *letters);
penstock_message *take(penstock_consumer *consumer);

/* Receives the letters in order, each with that delivery count; 0 accepts any count. */
void expect_letters(penstock_consumer *consumer, const char *letters, int delivery_count);

/* Empties the queue, which must hold exactly those letters. */
void expect_queue(penstock_connection *connection, const char *queue, const char *letters);

typedef void story(void);

story exchange, conversions, modes, transactions, topics, listeners, replies, restart, refusals,
	tls, broken_broker, xa_before_crash, xa_after_crash;
