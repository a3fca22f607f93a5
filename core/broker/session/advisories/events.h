/*
 * Advisories about connections, destinations, consumers and producers. Loop thread. In a cluster,
 * the client's node reports a connection, and a destination's owner the rest.
 */
#pragma once

#include "broker/session/advisories/listeners.h"

void advise_connection(const struct session *session, bool has_ended);
void advise_destination(const struct destination *destination, bool has_ended);

/* Call after the consumer has been counted in the queue's destination, or taken off that count. */
void advise_consumer(const struct consumer *consumer, const struct queue *queue, bool has_ended);
void advise_producer(const struct session *session, uint64_t number,
		     const struct destination *destination, bool has_ended);

/* Tells a new listener of everything that exists already. */
void advise_newcomer(const struct advisory_listener *listener);
