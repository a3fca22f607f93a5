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
extern const struct command trace_commands[];
extern const struct command retention_commands[];
extern const struct command trash_commands[];
extern const struct command schedule_commands[];
extern const struct command mqtt_commands[];
extern const struct command transaction_commands[];
extern const struct command named_commands[];
extern const struct command bridge_commands[];
extern const struct command alert_commands[];
extern const struct command account_commands[];
extern const struct command broker_commands[];
extern const struct command backup_commands[];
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
		OPTION_AFTER, OPTION_TOPICS, OPTION_SPELLING
/* What the filter gains for messages that have left their queue. */
#define DEPARTURE_OPTIONS OPTION_LEFT_BEFORE, OPTION_LEFT_AFTER, OPTION_LEFT_BY, OPTION_CONSUMER
#define JOB_CONTROL_OPTIONS \
	DESTRUCTIVE_OPTIONS, OPTION_DRY_RUN, OPTION_MARK, OPTION_RATE, OPTION_NO_WAIT

/* A line before a question. The broker does not tell beforehand whether the trash will be used. */
#define TRASH_NOTE "The messages go to the trash, unless it is off or their queue is not durable.\n"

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

/*
 * Gets the messages that the path names and the filter selects. For a table, each has the start of
 * its text in `body`.
 */
json_t *browse_messages(struct rest *rest);

/* Starts the job that the path names, follows and prints it, and frees `rest`. */
enum exit_status run_job(struct rest *rest);

/*
 * Returns a new list of the items in the trash that came from destinations called `name`, or of all
 * if that is NULL. Returns NULL, and prints nothing, if the broker does not give the list.
 */
json_t *fetch_trash_items(const struct arguments *arguments, const char *name);

/* The item with that id in such a list, or NULL. */
json_t *find_trash_item(const json_t *items, const char *id);

/* Appends "penstock WORDS ID", with the option that leads it to the same broker as this command. */
void add_follow_up(struct buffer *out, const struct arguments *arguments, const char *words,
		   json_t *id);

/* Waits briefly for the broker to check backup.directory, and prints any fault that it finds. */
void warn_of_backup_directory(const struct arguments *arguments);

/* Appends a destination's diagnosis as text, with the command that would remedy it. */
void add_diagnosis(struct buffer *out, json_t *diagnosis);
