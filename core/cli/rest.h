/*
 * A command's call on the REST API: building it from the arguments, and reporting its outcome.
 *
 * The first fault sticks. It is printed at once, later steps do nothing, and rest_finish() gives
 * the status to exit with, so a command reads straight down.
 */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/status.h"
#include "cli/arguments.h"
#include "cli/progress.h"

/* The options that every command takes which speaks to a broker. */
#define CLIENT_OPTIONS OPTION_URL, OPTION_DATA, OPTION_JSON
#define PAGE_OPTIONS CLIENT_OPTIONS, OPTION_LIMIT, OPTION_CSV
#define CHANGE_OPTIONS CLIENT_OPTIONS, OPTION_REASON
#define DESTRUCTIVE_OPTIONS CHANGE_OPTIONS, OPTION_YES

/* Start with only `arguments` set. */
struct rest {
	const struct arguments *arguments;
	enum exit_status status;
	struct buffer path;
	struct buffer query;
	json_t *body;
	const char *idempotency_key; /* or NULL */
	json_t *answer;
	struct buffer raw_answer;  /* of one that is not JSON */
	struct buffer next_cursor; /* of a page of CSV */

	/* For the next call only. Progress is in bytes of an upload, and lines of a download. */
	struct slice raw_body;
	FILE *upload;
	FILE *download;
	struct progress progress;
	uint64_t progress_done;
	uint64_t progress_total;
};

/* NULL for a broker on this machine. */
const char *rest_url(const struct arguments *arguments);

/* As cli_complain(), with the exit status that suits the failure. */
enum exit_status rest_complain(const struct status *failure);

/* Starts a call on the member of `collection` that the first operand names. */
struct rest rest_on_member(const struct arguments *arguments, const char *collection);

void rest_path(struct rest *rest, const char *literal);
void rest_path_value(struct rest *rest, const char *value);

/* Adds the place that the first operand names. Without a subscription, `subscription` is NULL. */
void rest_path_destination(struct rest *rest, bool topic, const char *subscription);

void rest_parameter(struct rest *rest, const char *name, const char *value);

/* These pass an option on under its own name, with `_` for `-`, if it was given. */

void rest_option_text(struct rest *rest, json_t *object, enum option_id option);
void rest_option_number(struct rest *rest, json_t *object, enum option_id option);
void rest_option_flag(struct rest *rest, json_t *object, enum option_id option);

/* The same for each option in a set, as parameters. One that is repeated is joined by commas. */
void rest_option_parameters(struct rest *rest, const enum option_id *options);

/* The body's object, made on first use. */
json_t *rest_body(struct rest *rest);

/* A JSON string, or NULL and a fault if the text is not UTF-8. */
json_t *rest_string(struct rest *rest, const char *text);

/* Puts each operand from that index on, a NAME=VALUE, in the body. */
void rest_attributes(struct rest *rest, size_t first);

/* On a terminal, and without --yes, asks before going on. */
void rest_confirm(struct rest *rest, const char *question);
bool rest_would_ask(const struct rest *rest);

/* Whether the call was refused because the broker no longer matches what was confirmed. */
bool rest_found_change(const struct rest *rest);

/* Makes the call, and clears the path, query and body for another. Returns the answer, or NULL. */
json_t *rest_call(struct rest *rest, const char *method);

/*
 * Gets page after page, up to --limit items or else `default_limit`, as one page. That is 0 for a
 * list without pages. With --csv it prints them as they come, and leaves no answer.
 */
json_t *rest_list(struct rest *rest, size_t default_limit);

/* Prints the answer, as JSON if that was asked for and else by `print`, which may be NULL. */
enum exit_status rest_finish(struct rest *rest, void (*print)(json_t *answer));

/* Ends a call whose answer is not the command's, so it prints nothing. */
enum exit_status rest_drop(struct rest *rest);

/* The whole of a command that lists `collection`, with no parameter but --limit. */
enum exit_status rest_print_collection(const struct arguments *arguments, const char *collection,
				       void (*print)(json_t *page));
