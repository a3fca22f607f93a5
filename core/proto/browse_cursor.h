/*
 * Pages through a queue for a protocol's queue browser. Loop thread. One page is read at a time,
 * and the browse ends at the message that was newest when it began.
 */
#pragma once

#include "broker/api/browse_page.h"
#include "broker/api/session_ops.h"

enum {
	BROWSE_PAGE_MESSAGES = 256
};

struct browse_cursor_events {
	void (*message)(void *context, const struct envelope *envelope);

	/* A page is complete, and the cursor is idle or has ended. */
	void (*page_done)(void *context);
};

struct browse_cursor_spec {
	const struct session_ops *ops;
	struct session *session;
	struct address address;
	struct slice selector;
	const struct browse_cursor_events *events;
	void *context;
};

enum browse_cursor_state {
	BROWSE_CURSOR_IDLE,
	BROWSE_CURSOR_READING,
	BROWSE_CURSOR_ENDED, /* the last page has been read, or a page was refused */
};

struct browse_cursor {
	enum browse_cursor_state state;

	/* The rest is private. */
	struct browse_cursor_spec spec; /* its slices point into `name` and `selector` */
	struct buffer name;
	struct buffer selector;
	struct browse page;
	struct scan_point next;
};

/* Copies the spec's name and selector, and reads nothing yet. */
void browse_cursor_init(struct browse_cursor *cursor, const struct browse_cursor_spec *spec);

/* Cancels any page that is being read. No event follows. */
void browse_cursor_free(struct browse_cursor *cursor);

/* Starts a page of at most `limit` messages. The cursor must be idle. False if it is refused. */
bool browse_cursor_read_page(struct browse_cursor *cursor, size_t limit, struct status *status);

/* Refuses as browse_cursor_read_page() would, but delivers nothing. */
bool browse_cursor_check(struct browse_cursor *cursor, struct status *status);
