/*
 * Ends each non-durable subscription that holds up its topic's producers while its subscriber makes
 * no progress. Loop thread. Progress is to take or to acknowledge any message, however slowly.
 */
#pragma once

#include "broker/runtime/scheduler.h"

/* The `close_stalled` task: checks the subscriptions that backlog_note_blocking() has listed. */
size_t stalled_subscribers_close(struct task *task);
