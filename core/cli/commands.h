/*
 * The commands that call the REST API or prepare its input, in a table for each subject, and the
 * helpers that they share. Main thread.
 */
#pragma once

#include "cli/rest.h"

extern const struct command destination_commands[];
extern const struct command message_commands[];
extern const struct command file_commands[];
extern const struct command convert_commands[];
extern const struct command job_commands[];
extern const struct command schedule_commands[];
extern const struct command transaction_commands[];
extern const struct command named_commands[];
extern const struct command bridge_commands[];
extern const struct command account_commands[];
extern const struct command broker_commands[];
extern const struct command node_commands[];
extern const struct command status_commands[];
extern const struct command bench_commands[];
extern const struct command completion_commands[];

/* The number of items shown of a list that can be long, unless --limit or --csv is given. */
enum {
	DEFAULT_LIST_ITEMS = 50
};

#define PAUSE_OPTIONS CHANGE_OPTIONS, OPTION_SCOPE
#define SOURCE_OPTIONS OPTION_SUBSCRIPTION
#define FILTER_OPTIONS                                                                          \
	OPTION_SELECTOR, OPTION_TEXT, OPTION_STATES, OPTION_KINDS, OPTION_ORIGIN,               \
		OPTION_ORIGIN_SUBSCRIPTION, OPTION_CAUSE, OPTION_JOB, OPTION_ID, OPTION_BEFORE, \
		OPTION_AFTER

/* Adds a password to the request's body, read from the terminal or as a line of standard input. */
void add_password(struct rest *rest);

/*
 * Sends a `pause` or `resume` request for the resource that the path names so far, prints the
 * result, and frees `rest`.
 */
enum exit_status finish_pause(struct rest *rest);

/*
 * Starts a request to `route` under the queue or subscription that the arguments name. The request
 * may scan every message there, so it has no limit on silence.
 */
struct rest start_on_source(const struct arguments *arguments, const char *route);

/* Appends a destination's diagnosis as text, with the command that would remedy it. */
void add_diagnosis(struct buffer *out, json_t *diagnosis);
