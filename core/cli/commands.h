/*
 * The commands that speak REST, a table for each subject.
 */
#pragma once

#include "cli/rest.h"

extern const struct command destination_commands[];
extern const struct command message_commands[];
extern const struct command job_commands[];
extern const struct command transaction_commands[];
extern const struct command named_commands[];
extern const struct command broker_commands[];

#define PAUSE_OPTIONS (CLIENT_OPTIONS | WITH(OPTION_SCOPE) | WITH(OPTION_REASON))
#define SOURCE_OPTIONS (CLIENT_OPTIONS | WITH(OPTION_SUBSCRIPTION))
#define FILTER_OPTIONS                                                                          \
	(WITH(OPTION_SELECTOR) | WITH(OPTION_TEXT) | WITH(OPTION_STATES) | WITH(OPTION_KINDS) | \
	 WITH(OPTION_ORIGIN) | WITH(OPTION_BEFORE) | WITH(OPTION_AFTER))

/* Ends a `pause` or `resume` command, once the path names what it is for. */
enum exit_status finish_pause(struct rest *rest);
