/* The `message` commands that start jobs, and the `job` commands. Main thread. */

#include <stdio.h>

#include "cli/commands.h"
#include "cli/print.h"

static bool has_state(json_t *job, const char *state)
{
	return slice_is(slice_of(json_string_value(json_object_get(job, "state"))), state);
}

static bool is_verb(const struct arguments *arguments, const char *verb)
{
	return strcmp(arguments->command->verb, verb) == 0;
}

static void add_counts(struct buffer *line, json_t *job, const char *done_word)
{
	json_t *skipped = json_object_get(job, "skipped");

	buffer_printf(line, "%" JSON_INTEGER_FORMAT " matched, %" JSON_INTEGER_FORMAT " %s",
		      json_integer_value(json_object_get(job, "matched")),
		      json_integer_value(json_object_get(job, "done")), done_word);
	for (void *reason = json_object_iter(skipped); reason;
	     reason = json_object_iter_next(skipped, reason))
		buffer_printf(line, ", %" JSON_INTEGER_FORMAT " skipped as %s",
			      json_integer_value(json_object_iter_value(reason)),
			      json_object_iter_key(reason));
}

static void add_job(struct buffer *line, json_t *job)
{
	bool dry_run = json_is_true(json_object_get(job, "dry_run"));
	json_t *connections = json_object_get(job, "connections");

	if (dry_run) {
		buffer_add_string(line, "Dry run");
	} else {
		buffer_add_string(line, "Job ");
		print_add_value(line, json_object_get(job, "id"));
		buffer_add_byte(line, ' ');
		print_add_value(line, json_object_get(job, "state"));
	}
	buffer_add_string(line, ": ");
	add_counts(line, job, dry_run ? "would be done" : "done");
	for (size_t i = 0; i < json_array_size(connections); i++) {
		buffer_add_string(line, i         ? ", "
					: dry_run ? "; it would close connections "
						  : "; it closed connections ");
		print_add_value(line, json_array_get(connections, i));
	}
	buffer_add_byte(line, '.');
}

static void print_job(json_t *job)
{
	struct buffer line = {0};

	add_job(&line, job);
	print_add_field(&line, " ", job, "failure");
	if (json_is_true(json_object_get(job, "dry_run")) && json_object_get(job, "mark")) {
		buffer_add_string(&line, "\nTo act on only these messages, add --mark ");
		print_add_value(&line, json_object_get(job, "mark"));
	}
	puts(buffer_string(&line));
	buffer_free(&line);
}

static void show_progress(struct rest *rest)
{
	json_t *skipped = json_object_get(rest->answer, "skipped");
	json_int_t dealt_with = json_integer_value(json_object_get(rest->answer, "done"));

	for (void *reason = json_object_iter(skipped); reason;
	     reason = json_object_iter_next(skipped, reason))
		dealt_with += json_integer_value(json_object_iter_value(reason));
	rest->progress.label = "messages; after Ctrl-C the job goes on";
	progress_show(&rest->progress, (uint64_t)dealt_with,
		      (uint64_t)json_integer_value(json_object_get(rest->answer, "matched")));
}

/* For a purge or a reprioritize that this command has started. */
static void add_undo_advice(struct buffer *line, const struct arguments *arguments, json_t *job)
{
	bool is_running = has_state(job, "running");

	if (arguments_has(arguments, OPTION_DRY_RUN) ||
	    arguments_has(arguments, OPTION_PERMANENT) ||
	    (!is_running && !json_integer_value(json_object_get(job, "done"))))
		return;
	if (json_object_get(job, "trash")) {
		buffer_add_string(line,
				  is_running ? "To undo it once it has ended: " : "To undo it: ");
		add_follow_up(line, arguments, "job undo", json_object_get(job, "id"));
		buffer_add_byte(line, '\n');
	} else if (!is_running) {
		buffer_add_string(
			line,
			"This cannot be undone: the trash is off, or the queue is not durable.\n");
	}
}

/*
 * Prints the job in the last response, after waiting for its end if `wait` is set. An awaited job
 * that ends in any state but "done" fails the command.
 */
static enum exit_status finish_job(struct rest *rest, bool wait)
{
	while (wait && !rest->status && has_state(rest->answer, "running")) {
		const char *id = json_string_value(json_object_get(rest->answer, "id"));

		rest->may_take_long = true;
		rest_path(rest, "jobs/");
		rest_path_value(rest, id ? id : "");
		rest_parameter(rest, "wait", progress_is_wanted() ? "0.2" : "30");
		show_progress(rest);
		if (!rest_call(rest, "GET") && rest->status == EXIT_UNREACHABLE)
			cli_complain(rest->status, "The job goes on when the broker is back; see "
						   "\"penstock job list\".");
	}
	bool unfinished = wait && !rest->status && !has_state(rest->answer, "done");
	const struct arguments *arguments = rest->arguments;
	struct buffer advice = {0};

	if (!rest->status && !arguments_has(arguments, OPTION_JSON) &&
	    (is_verb(arguments, "purge") || is_verb(arguments, "reprioritize")))
		add_undo_advice(&advice, arguments, rest->answer);

	enum exit_status status = rest_finish(rest, print_job);

	fputs(buffer_string(&advice), stdout);
	buffer_free(&advice);
	return unfinished ? EXIT_REFUSED : status;
}

static json_t *read_filter(struct rest *rest)
{
	const struct arguments *arguments = rest->arguments;
	json_t *filter = json_object();

	for (enum option_id option = 0; option < OPTION_COUNT; option++)
		if (option_list_has(OPTIONS(FILTER_OPTIONS, DEPARTURE_OPTIONS), option) &&
		    option != OPTION_ID && option != OPTION_ORIGIN_SUBSCRIPTION)
			rest_option_text(rest, filter, option);
	if (arguments_has(arguments, OPTION_ORIGIN_SUBSCRIPTION))
		json_object_set_new(
			filter, "origin",
			json_pack("{s:O*, s:o*}", "name", json_object_get(filter, "origin"),
				  "subscription",
				  rest_string(rest, arguments_text(arguments,
								   OPTION_ORIGIN_SUBSCRIPTION))));
	rest_option_number(rest, filter, OPTION_LIMIT);
	if (arguments_has(arguments, OPTION_ID))
		json_object_set_new(filter, "ids", json_array());
	array_each(id, &arguments->values[OPTION_ID])
		json_array_append_new(json_object_get(filter, "ids"), rest_string(rest, *id));
	return filter;
}

static void add_question(struct buffer *question, const struct arguments *arguments,
			 json_t *dry_run)
{
	const json_t *messages = json_object_get(dry_run, "done");
	bool is_permanent = arguments_has(arguments, OPTION_PERMANENT);

	add_job(question, dry_run);
	buffer_add_byte(question, '\n');
	if (is_verb(arguments, "purge")) {
		buffer_printf(question, "%sDelete the ", is_permanent ? "" : TRASH_NOTE);
		print_add_count(question, messages, "matching message");
		buffer_add_string(question, is_permanent ? " for good?" : "?");
	} else if (is_verb(arguments, "replay")) {
		buffer_add_string(question, "Send the ");
		print_add_count(question, messages, "matching message");
		print_add_field(question, " again, to ", dry_run,
				json_object_get(dry_run, "to") ? "to" : "from");
		buffer_add_byte(question, '?');
	} else {
		buffer_add_string(question,
				  "Close the connections that hold any of these messages?");
	}
}

/*
 * Asks for confirmation with the counts of a dry run, and limits the job to the messages that were
 * counted.
 */
static void confirm_job(struct rest *rest)
{
	struct rest preview = {.arguments = rest->arguments,
			       .body = json_deep_copy(rest->body),
			       .may_take_long = true};
	struct buffer question = {0};

	buffer_add(&preview.path, buffer_slice(&rest->path));
	buffer_add(&preview.query, buffer_slice(&rest->query));
	json_object_set_new(preview.body, "dry_run", json_true());
	if (rest_call(&preview, "POST")) {
		add_question(&question, rest->arguments, preview.answer);
		json_object_set(rest->body, "mark", json_object_get(preview.answer, "mark"));
	}
	rest->status = rest_drop(&preview);
	rest_confirm(rest, buffer_string(&question));
	buffer_free(&question);
}

static bool needs_confirmation(const struct arguments *arguments)
{
	return !arguments_has(arguments, OPTION_DRY_RUN) &&
	       (arguments_has(arguments, OPTION_RELEASE) || is_verb(arguments, "purge") ||
		is_verb(arguments, "replay"));
}

enum exit_status run_job(struct rest *rest)
{
	json_t *body = rest_body(rest);

	rest_option_flag(rest, body, OPTION_AUTO_PAUSE);
	rest_option_flag(rest, body, OPTION_DRY_RUN);
	rest_option_flag(rest, body, OPTION_RELEASE);
	rest_option_flag(rest, body, OPTION_PERMANENT);
	rest_option_number(rest, body, OPTION_RATE);
	rest_option_text(rest, body, OPTION_MARK);
	if (needs_confirmation(rest->arguments) && rest_would_ask(rest))
		confirm_job(rest);
	rest_call(rest, "POST");
	return finish_job(rest, !arguments_has(rest->arguments, OPTION_NO_WAIT));
}

static struct rest prepare_job(const struct arguments *arguments)
{
	struct rest rest = start_on_source(arguments, "/");

	rest_path(&rest, arguments->command->verb);
	json_object_set_new(rest_body(&rest), "filter", read_filter(&rest));
	return rest;
}

static enum exit_status transfer(const struct arguments *arguments)
{
	const char *subscription = arguments_text(arguments, OPTION_TO_SUBSCRIPTION);
	const char *name = arguments_text(arguments, OPTION_TO);
	bool topic = subscription || arguments_has(arguments, OPTION_TO_TOPIC);

	if (!name)
		return cli_misuse(arguments, "--to is missing; name the target.");
	struct rest rest = prepare_job(arguments);

	json_object_set_new(rest_body(&rest), "to",
			    json_pack("{s:s, s:o, s:o*}", "type", topic ? "topic" : "queue", "name",
				      rest_string(&rest, name), "subscription",
				      subscription ? rest_string(&rest, subscription) : NULL));
	return run_job(&rest);
}

static enum exit_status reprioritize(const struct arguments *arguments)
{
	if (!arguments_has(arguments, OPTION_PRIORITY))
		return cli_misuse(arguments, "--priority is missing; give one from 0 to 9.");
	struct rest rest = prepare_job(arguments);

	rest_option_number(&rest, rest_body(&rest), OPTION_PRIORITY);
	return run_job(&rest);
}

static enum exit_status plain_job(const struct arguments *arguments)
{
	struct rest rest = prepare_job(arguments);

	return run_job(&rest);
}

static enum exit_status replay(const struct arguments *arguments)
{
	bool has_target = arguments_has(arguments, OPTION_TO) ||
			  arguments_has(arguments, OPTION_TO_TOPIC) ||
			  arguments_has(arguments, OPTION_TO_SUBSCRIPTION);

	return has_target ? transfer(arguments) : plain_job(arguments);
}

static enum exit_status undo(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "jobs");

	rest.may_take_long = true;
	rest_path(&rest, "/undo");
	return run_job(&rest);
}

static void print_jobs(json_t *page)
{
	static const struct table_column columns[] = {
		{"ID", "id", true},        {"ACTION", "action", false},
		{"STATE", "state", false}, {"FROM", "from", false},
		{"TO", "to", false},       {"MATCHED", "matched", true},
		{"DONE", "done", true},    {"STARTED", "started_at", false},
		{"BY", "by", false},       {0},
	};

	print_table(page, columns, "No job has run.");
}

static enum exit_status list_jobs(const struct arguments *arguments)
{
	return rest_print_collection(arguments, "jobs", print_jobs);
}

static enum exit_status on_job(const struct arguments *arguments)
{
	bool cancel = is_verb(arguments, "cancel");
	struct rest rest = rest_on_member(arguments, "jobs");

	rest_path(&rest, cancel ? "/cancel" : "");
	rest_call(&rest, cancel ? "POST" : "GET");
	return finish_job(&rest, arguments_has(arguments, OPTION_WAIT));
}

#define SELECTING_OPTIONS JOB_CONTROL_OPTIONS, SOURCE_OPTIONS, FILTER_OPTIONS, OPTION_LIMIT
#define JOB_OPTIONS SELECTING_OPTIONS, OPTION_RELEASE
#define TARGET_OPTIONS OPTION_TO, OPTION_TO_TOPIC, OPTION_TO_SUBSCRIPTION

const struct command job_commands[] = {
	{"message", "move", "NAME", OPTIONS(JOB_OPTIONS, TARGET_OPTIONS, OPTION_AUTO_PAUSE),
	 transfer, "Move messages to another destination."},
	{"message", "copy", "NAME", OPTIONS(JOB_OPTIONS, TARGET_OPTIONS), transfer,
	 "Copy messages to another destination."},
	{"message", "retry", "NAME", OPTIONS(JOB_OPTIONS), plain_job,
	 "Return dead letters to where they failed."},
	{"message", "reprioritize", "NAME", OPTIONS(JOB_OPTIONS, OPTION_PRIORITY), reprioritize,
	 "Change the priority of messages."},
	{"message", "deliver", "NAME", OPTIONS(SELECTING_OPTIONS), plain_job,
	 "Deliver scheduled and retrying messages now."},
	{"message", "purge", "NAME", OPTIONS(JOB_OPTIONS, OPTION_PERMANENT), plain_job,
	 "Delete messages, and keep them in the trash."},
	{"message", "replay", "NAME", OPTIONS(SELECTING_OPTIONS, DEPARTURE_OPTIONS, TARGET_OPTIONS),
	 replay, "Send retained messages again, here or elsewhere."},
	{"job", "list", "", OPTIONS(PAGE_OPTIONS), list_jobs, "List jobs, newest first."},
	{"job", "show", "ID", OPTIONS(CLIENT_OPTIONS, OPTION_WAIT), on_job,
	 "Show how far a job has come."},
	{"job", "cancel", "ID", OPTIONS(CHANGE_OPTIONS), on_job,
	 "Stop a job. What it has done stays done."},
	{"job", "undo", "ID", OPTIONS(JOB_CONTROL_OPTIONS, OPTION_AUTO_PAUSE, OPTION_RELEASE), undo,
	 "Undo a purge, a reprioritize, or what still waits of a move."},
	{0},
};
