/*
 * The commands that speak REST, a table for each subject.
 */
#pragma once

#include "cli/rest.h"

extern const struct command destination_commands[];
extern const struct command message_commands[];
extern const struct command file_commands[];
extern const struct command job_commands[];
extern const struct command transaction_commands[];
extern const struct command named_commands[];
extern const struct command bridge_commands[];
extern const struct command account_commands[];
extern const struct command broker_commands[];
extern const struct command node_commands[];
extern const struct command status_commands[];
extern const struct command bench_commands[];
extern const struct command completion_commands[];

/* Of a list that can be long, unless --limit or --csv is given. */
enum {
	DEFAULT_LIST_ITEMS = 50
};

#define PAUSE_OPTIONS CHANGE_OPTIONS, OPTION_SCOPE
#define SOURCE_OPTIONS OPTION_SUBSCRIPTION
#define FILTER_OPTIONS                                                                          \
	OPTION_SELECTOR, OPTION_TEXT, OPTION_STATES, OPTION_KINDS, OPTION_ORIGIN,               \
		OPTION_ORIGIN_SUBSCRIPTION, OPTION_CAUSE, OPTION_JOB, OPTION_ID, OPTION_BEFORE, \
		OPTION_AFTER

/* Puts a password in the body: from the terminal, or a line of standard input. */
void add_password(struct rest *rest);

/* Ends a `pause` or `resume` command, once the path names what it is for. */
enum exit_status finish_pause(struct rest *rest);

/* Starts a call on a route of the queue or subscription that the arguments name. */
struct rest start_on_source(const struct arguments *arguments, const char *route);

/* Adds a destination's diagnosis in words, and the command that would cure it. */
void add_diagnosis(struct buffer *out, json_t *diagnosis);

/* Gets what the call's path names into a private file, which has that name only once it is whole.
 */
void download_to(struct rest *rest, const char *path);
