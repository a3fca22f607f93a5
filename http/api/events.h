/*
 * The stream of server-sent events. Loop thread.
 *
 * Once a second, each listener is sent what has changed. With no listener this costs nothing, and
 * the broker never waits for one: a listener that falls behind is disconnected.
 */
#pragma once

#include <stdbool.h>

#include "admin/state/admin.h"

struct event_feed *event_feed_create(void);

/* Every stream must have ended. */
void event_feed_free(struct event_feed *feed);

/* Sends events to one listener that is due. Only one, since each looks at every destination. */
void event_feed_run(struct event_feed *feed);

/* Whether any listener is due. */
bool event_feed_has_work(const struct event_feed *feed);
