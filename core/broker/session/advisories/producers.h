/*
 * The producers that a client has declared, for advisories and statistics. Loop thread. A client
 * need not declare a producer in order to send.
 */
#pragma once

#include "broker/session/session_state.h"

struct open_producer {
	struct link link;
	uint64_t number;
	id_set destination_ids;
};

/* Adds destinations to the producer with that number, and creates it if need be. */
void producers_open(struct session *session, uint64_t number, const id_set *destination_ids);
void producers_close_all(struct session *session);
