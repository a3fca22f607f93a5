/*
 * A command's requests to the REST API: builds them from the arguments, sends them, and reports the
 * outcome. Main thread.
 *
 * The first error sticks. It is printed at once, no later request is sent, and rest_finish()
 * returns the exit status, so a command needs no check after each step.
 */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/status.h"
#include "cli/arguments.h"
#include "cli/progress.h"

/* The options of every command that calls a broker, and common extensions of that list. */
#define CLIENT_OPTIONS OPTION_URL, OPTION_DATA, OPTION_JSON
#define PAGE_OPTIONS CLIENT_OPTIONS, OPTION_LIMIT, OPTION_CSV
#define CHANGE_OPTIONS CLIENT_OPTIONS, OPTION_REASON
#define DESTRUCTIVE_OPTIONS CHANGE_OPTIONS, OPTION_YES

/* For the commands on something that has an entity tag. rest_call() and rest_finish() obey them. */
#define SHOW_OPTIONS CLIENT_OPTIONS, OPTION_ETAG
#define SET_OPTIONS CHANGE_OPTIONS, OPTION_IF_MATCH
#define CREATE_OPTIONS SET_OPTIONS, OPTION_IF_NEW
#define REMOVE_OPTIONS DESTRUCTIVE_OPTIONS, OPTION_IF_MATCH

/* Initialise with only `arguments` set, and end with rest_finish() or rest_drop(). */
struct rest {
	const struct arguments *arguments;
	enum exit_status status;
	struct buffer path;
	struct buffer query;
	json_t *body;
	const char *idempotency_key; /* or NULL */
	const char *media_type;      /* that responses must have; NULL for JSON */
	/* Lifts the limit on silence, for requests that scan, copy or wait for any length of time.
	 */
	bool may_take_long;
	/* For a request that only adds to the output: its failure sets `status`, but is not
	 * printed. */
	bool is_optional;
	/* The last response; NULL if it was not JSON. */
	json_t *answer;
	struct buffer raw_answer;  /* the bytes of the last response */
	struct buffer next_cursor; /* the Next-Cursor header of a page of CSV */
	struct buffer etag;        /* of the last response */

	/*
	 * rest_call() resets the first three members. Progress counts the bytes of an upload, or
	 * the lines of a download.
	 */
	struct slice raw_body;
	FILE *upload;
	FILE *download;
	struct progress progress;
	uint64_t progress_done;
	uint64_t progress_total;
};

/* The URL from --url or PENSTOCK_URL, or NULL to use the local socket. */
const char *rest_url(const struct arguments *arguments);

/* As cli_complain(), with the exit status that suits the failure. */
enum exit_status rest_complain(const struct status *failure);

/* Starts a request for the member of `collection` that the first operand names. */
struct rest rest_on_member(const struct arguments *arguments, const char *collection);

/* Append to the path: a literal as it is, and a value percent-encoded. */
void rest_path(struct rest *rest, const char *literal);
void rest_path_value(struct rest *rest, const char *value);

/* A name that would not survive a proxy that decodes or normalises paths goes in `parameter`. */
void rest_path_name(struct rest *rest, const char *parameter, const char *name);

/*
 * Appends the path of the queue or topic that the first operand names, and of its `subscription`
 * unless that is NULL.
 */
void rest_path_destination(struct rest *rest, bool topic, const char *subscription);

void rest_parameter(struct rest *rest, const char *name, const char *value);

/*
 * rest_option_*() copy an option, if it was given, into a JSON field of the same name, with `_` for
 * `-`.
 */

void rest_option_text(struct rest *rest, json_t *object, enum option_id option);
void rest_option_number(struct rest *rest, json_t *object, enum option_id option);
void rest_option_flag(struct rest *rest, json_t *object, enum option_id option);

/* Reads an option's whole number. False if it was not given, or on an error. */
bool rest_read_number(struct rest *rest, enum option_id option, int64_t *number);

/*
 * Copies each listed option that was given into a query parameter. The values of a repeated --id
 * are joined by commas.
 */
void rest_option_parameters(struct rest *rest, const enum option_id *options);

/* The request's JSON body, which is created on first use. */
json_t *rest_body(struct rest *rest);

/* Returns a new JSON string, or NULL with the error set if the text is not UTF-8. */
json_t *rest_string(struct rest *rest, const char *text);

/* Adds the operands from index `first` on, each a NAME=VALUE, to the body. */
void rest_attributes(struct rest *rest, size_t first);

/* On a terminal and without --yes, asks the question, and sets the error unless the user agrees. */
void rest_confirm(struct rest *rest, const char *question);
bool rest_would_ask(const struct rest *rest);

/*
 * Whether the last request was refused because the broker's state has changed since the user
 * confirmed.
 */
bool rest_found_change(const struct rest *rest);

/*
 * Sends the request, and clears the path, query and body for the next. Returns the response, which
 * `rest` owns until the next request, or NULL on an error or if it is not JSON.
 */
json_t *rest_call(struct rest *rest, const char *method);

/*
 * Gets pages until it has --limit items, or else `default_limit`, and returns them as one page.
 * `default_limit` is 0 for a list that has no pages. With --csv, the pages are printed as they
 * come, and the result is NULL.
 */
json_t *rest_list(struct rest *rest, size_t default_limit);

/* As rest_list(), but gets every item, whatever --limit and --csv say. */
json_t *rest_list_all(struct rest *rest);

/*
 * Prints the last response, as JSON with --json and otherwise by `print`, which may be NULL. Then
 * frees `rest`, and returns the exit status.
 */
enum exit_status rest_finish(struct rest *rest, void (*print)(json_t *answer));

/* As rest_finish(), but prints nothing. */
enum exit_status rest_drop(struct rest *rest);

/* Runs a whole command that lists `collection` and has no filter. */
enum exit_status rest_print_collection(const struct arguments *arguments, const char *collection,
				       void (*print)(json_t *page));
