/*
 * Server-sent events. Private to http. Loop thread.
 *
 * While anyone listens, each second's news is written once and given to all. With no listener it
 * costs nothing, and the broker never waits for one: a listener that falls behind is cut off.
 */
#pragma once

#include <stdbool.h>

#include "admin/state/admin.h"

struct event_feed *event_feed_create(void);

/* Every stream must have ended. */
void event_feed_free(struct event_feed *feed);

/* Sends the news, if that is due. */
void event_feed_run(struct event_feed *feed);

/* A run serves one stream, since each looks at every destination. */
bool event_feed_has_work(const struct event_feed *feed);
