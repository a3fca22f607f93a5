/*
 * What we know of each HTTP connection, and the timers on it. Private to http. Loop thread.
 * The library drops only a peer that is wholly silent, so one byte a minute would keep a place.
 */
#pragma once

#include "auth/tls/client_certificate.h"
#include "base/id_map.h"
#include "base/timeout_list.h"
#include "config/settings.h"

struct visitors {
	struct id_map by_fd;
	struct timeout_list strangers; /* that have shown no login */
	struct timeout_list awaited;   /* the others, while a request is to come or is coming */
};

struct visitor {
	struct timeout_entry timeout;
	struct visitors *visitors;
	int fd;
	bool known;
	bool secure;
	struct client_certificate *certificate; /* or NULL */
};

void visitors_init(struct visitors *visitors);
void visitors_free(struct visitors *visitors);

/* Takes its `certificate`. */
void visitor_add(struct visitors *visitors, struct visitor visitor);
struct visitor *visitor_find(const struct visitors *visitors, int fd);
void visitor_remove(struct visitors *visitors, int fd);

/* Starts its time anew. */
void visitor_await(struct visitor *visitor);

/* Cuts off those that are overdue, which the library then takes for closed. */
void visitors_run(struct visitors *visitors, const struct settings *settings);
