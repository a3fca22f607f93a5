/*
 * The commands that read and write files: `message export`, `message import` and `definitions`.
 * Main thread. Messages are streamed to and from files, so those may be of any size.
 */
#include "base/limits.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/import_key.h"
#include "cli/output.h"
#include "cli/print.h"
#include "os/file.h"

#include <sys/stat.h>
#include <unistd.h>

/* JSON leaves some control characters unescaped, and a terminal would act on them. */
static void print_lines(struct slice text)
{
	struct buffer shown = {0};

	for (struct slice line; text.length && slice_next_part(&text, '\n', &line);
	     shown.length = 0) {
		text_add_printable(&shown, line);
		puts(buffer_string(&shown));
	}
	buffer_free(&shown);
}

static enum exit_status export_messages(const struct arguments *arguments)
{
	const char *path = arguments_text(arguments, OPTION_OUTPUT);
	bool to_stdout = !path || strcmp(path, "-") == 0;
	bool to_terminal = to_stdout && isatty(STDOUT_FILENO);
	bool is_retained = arguments_has(arguments, OPTION_RETAINED);

	for (const enum option_id *option = OPTIONS(DEPARTURE_OPTIONS); *option != OPTION_COUNT;
	     option++)
		if (arguments_has(arguments, *option) && !is_retained)
			return cli_misuse(arguments,
					  "--%s is for messages that have left; add --retained.",
					  option_name(*option));

	struct rest rest = start_on_source(arguments, is_retained ? "/retained/export" : "/export");

	/* No route counts retained messages, so their progress has no total. */
	if (progress_is_wanted() && !to_terminal && !is_retained) {
		struct rest count = start_on_source(arguments, "/count");

		rest_option_parameters(&count, OPTIONS(FILTER_OPTIONS, OPTION_LIMIT));
		rest.progress_total = (uint64_t)json_integer_value(
			json_object_get(rest_call(&count, "GET"), "count"));
		rest.status = rest_drop(&count);
	}
	rest.media_type = "application/x-ndjson";
	rest.progress.label = "messages";
	rest_option_parameters(
		&rest, OPTIONS(FILTER_OPTIONS, DEPARTURE_OPTIONS, OPTION_LIMIT, OPTION_REASON));
	if (!to_stdout) {
		output_download(&rest, path);
	} else {
		rest.download = to_terminal ? NULL : stdout;
		rest_call(&rest, "GET");
	}
	if (to_terminal && !rest.status)
		print_lines(buffer_slice(&rest.raw_answer));
	return rest_drop(&rest);
}

static json_int_t integer_field(const json_t *answer, const char *name)
{
	return json_integer_value(json_object_get(answer, name));
}

static void print_losses(const json_t *answer)
{
	if (integer_field(answer, "unrouted") || integer_field(answer, "evicted"))
		printf("%" JSON_INTEGER_FORMAT " kept: no subscription took %" JSON_INTEGER_FORMAT
		       ", and a limit removed %" JSON_INTEGER_FORMAT ".\n",
		       integer_field(answer, "kept"), integer_field(answer, "unrouted"),
		       integer_field(answer, "evicted"));
	if (integer_field(answer, "displaced"))
		printf("Other messages removed to make room: %" JSON_INTEGER_FORMAT ".\n",
		       integer_field(answer, "displaced"));
}

static void print_import(json_t *answer)
{
	json_t *bad_lines = json_object_get(answer, "bad_lines");
	struct buffer text = {0};

	for (size_t i = 0; i < json_array_size(bad_lines); i++) {
		buffer_add_string(&text, "Line ");
		print_add_value(&text, json_object_get(json_array_get(bad_lines, i), "line"));
		buffer_add_string(&text, ": ");
		print_add_value(&text, json_object_get(json_array_get(bad_lines, i), "detail"));
		buffer_add_byte(&text, '\n');
	}
	printf("%s%" JSON_INTEGER_FORMAT " %simported, %" JSON_INTEGER_FORMAT " skipped.\n",
	       buffer_string(&text), integer_field(answer, "imported"),
	       json_is_true(json_object_get(answer, "dry_run")) ? "would be " : "",
	       integer_field(answer, "skipped"));
	print_losses(answer);
	buffer_free(&text);
}

static void path_of_import(struct rest *rest)
{
	rest_path_destination(rest, arguments_has(rest->arguments, OPTION_TOPIC), NULL);
	rest_path(rest, "/import");
}

static void upload(struct rest *rest, FILE *file, bool dry_run)
{
	struct stat about;

	path_of_import(rest);
	rest_option_parameters(rest, OPTIONS(OPTION_SKIP_BAD, OPTION_IN_BATCHES));
	if (dry_run)
		rest_parameter(rest, "dry_run", "true");
	rest->may_take_long = true;
	rest->upload = file;
	rest->progress.label = dry_run ? "bytes checked" : "bytes";
	rest->progress_done = 0;
	rest->progress_total = fstat(fileno(file), &about) ? 0 : (uint64_t)about.st_size;
	rest_call(rest, "POST");
}

/* The path to read: the operand at `index`, or else --file, or else "-" for standard input. */
static const char *input_path(const struct arguments *arguments, size_t index)
{
	const char *path = arguments_text(arguments, OPTION_FILE);

	return arguments->operands.count > index ? arguments->operands.items[index]
	       : path                            ? path
						 : "-";
}

/* Two imports share a key if they have the same broker, destination and file. */
static bool open_key(struct import_key *key, const struct arguments *arguments, const char *path,
		     struct status *status)
{
	const char *url = rest_url(arguments);
	const char *broker = url ? url : arguments_text(arguments, OPTION_DATA);
	char *whole_path = realpath(path, NULL);
	struct buffer import = {0};

	buffer_printf(&import, "%s\n%d\n%s\n%s", broker ? broker : "",
		      arguments_has(arguments, OPTION_TOPIC), arguments->operands.items[0],
		      whole_path ? whole_path : path);

	bool opened = import_key_open(key, buffer_slice(&import),
				      arguments_has(arguments, OPTION_START_OVER), status);

	buffer_free(&import);
	free(whole_path);
	return opened;
}

static void report_earlier_progress(struct rest *rest)
{
	path_of_import(rest);

	json_int_t line = integer_field(rest_call(rest, "GET"), "line");

	if (line)
		fprintf(stderr,
			"Lines 1 to %" JSON_INTEGER_FORMAT
			" were imported earlier, and are passed over; --start-over imports "
			"them again.\n",
			line);
}

static void upload_with_key(struct rest *rest, FILE *file, const char *path)
{
	bool in_batches = arguments_has(rest->arguments, OPTION_IN_BATCHES);
	struct import_key key;
	struct status status;

	if (open_key(&key, rest->arguments, path, &status))
		rest->idempotency_key = buffer_string(&key.text);
	else if (in_batches)
		fprintf(stderr, "%s If this import is interrupted, it cannot go on from there.\n",
			status.detail);
	if (key.is_resumed)
		report_earlier_progress(rest);
	upload(rest, file, false);

	const char *code = json_string_value(json_object_get(rest->answer, "code"));
	bool is_other_file = slice_is(slice_of(code), status_describe(STATUS_OTHER_LINES)->code);
	bool may_have_begun = in_batches || key.is_resumed || rest->status == EXIT_UNREACHABLE;
	bool can_resume = rest->status && rest->idempotency_key && may_have_begun && !is_other_file;

	if (is_other_file)
		cli_complain(rest->status, "An interrupted import of this name had other lines. "
					   "Run the command again to import all of these.");
	else if (can_resume && arguments_has(rest->arguments, OPTION_START_OVER))
		cli_complain(rest->status, "Run the command again without --start-over to go on.");
	else if (can_resume)
		cli_complain(
			rest->status,
			"Run the same command again to go on; no line will be imported twice.");
	rest->idempotency_key = NULL;
	import_key_close(&key, can_resume);
}

static enum exit_status import_messages(const struct arguments *arguments)
{
	bool dry_run = arguments_has(arguments, OPTION_DRY_RUN);
	struct rest rest = {.arguments = arguments};
	const char *path = input_path(arguments, 1);
	FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");

	if (!file) {
		struct status status;

		file_fail("read", path, &status);
		return cli_complain(EXIT_REFUSED, status.detail);
	}
	/* Batches cannot be rolled back, so a seekable file is first checked in a dry run. */
	if (arguments_has(arguments, OPTION_IN_BATCHES) && !dry_run && ftell(file) == 0) {
		upload(&rest, file, true);
		rewind(file);
	}
	/*
	 * Standard input has no path by which to recognise a repeated import, so it gets a key only
	 * with --in-batches.
	 */
	if (dry_run || rest.status ||
	    (file == stdin && !arguments_has(arguments, OPTION_IN_BATCHES)))
		upload(&rest, file, dry_run);
	else
		upload_with_key(&rest, file, path);
	fclose(file);
	return rest_finish(&rest, print_import);
}

static enum exit_status export_definitions(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "definitions");
	rest_option_parameters(&rest, OPTIONS(OPTION_AUTO_CREATED));
	rest_call(&rest, "GET");
	return rest_finish(&rest, print_json);
}

static void add_change(struct buffer *out, json_t *change)
{
	const char *const sides[] = {"before", "after"};
	const char *name = json_string_value(json_object_get(change, "name"));
	bool is_grants = slice_is(slice_of(name), "grants");

	buffer_add_string(out, "    ");
	print_add_value(out, json_object_get(change, "name"));
	for (size_t i = 0; i < COUNT_OF(sides); i++) {
		json_t *value = json_object_get(change, sides[i]);

		buffer_add_string(out, i ? " -> " : ": ");
		if (value && (is_grants || !json_is_null(value)))
			print_add_named(out, name, value);
		else
			buffer_add_string(out, value ? "null" : "(not set)");
	}
	buffer_add_byte(out, '\n');
}

static void print_differences(json_t *answer)
{
	json_t *differences = json_object_get(answer, "differences");
	struct buffer text = {0};

	for (size_t i = 0; i < json_array_size(differences); i++) {
		json_t *difference = json_array_get(differences, i);
		json_t *changes = json_object_get(difference, "changes");

		buffer_add_string(
			&text, json_is_true(json_object_get(difference, "created")) ? "+ " : "~ ");
		print_add_value(&text, json_object_get(difference, "kind"));
		buffer_add_byte(&text, ' ');
		print_add_value(&text, json_object_get(difference, "name"));
		buffer_add_byte(&text, '\n');
		for (size_t k = 0; k < json_array_size(changes); k++)
			add_change(&text, json_array_get(changes, k));
	}
	printf("%s%zu %s.\n", buffer_string(&text), json_array_size(differences),
	       json_is_true(json_object_get(answer, "dry_run")) ? "would change" : "changed");
	buffer_free(&text);
}

static void post_definitions(struct rest *rest, struct slice text, bool dry_run)
{
	rest_path(rest, "definitions");
	rest_option_parameters(rest, OPTIONS(OPTION_REPLACE));
	if (dry_run)
		rest_parameter(rest, "dry_run", "true");
	rest->may_take_long = true;
	rest->raw_body = text;
	rest_call(rest, "POST");
}

/* If the differences have changed since the user confirmed, the user is asked again. */
static void confirm_and_post_definitions(struct rest *rest, struct slice text)
{
	do {
		rest->status = 0;
		post_definitions(rest, text, true);
		if (rest->status)
			return;
		if (json_array_size(json_object_get(rest->answer, "differences"))) {
			print_differences(rest->answer);
			rest_confirm(rest, "Apply this?");
		}
		const char *digest = json_string_value(json_object_get(rest->answer, "digest"));

		if (digest)
			rest_parameter(rest, "expect_digest", digest);
		post_definitions(rest, text, false);
	} while (rest_found_change(rest));
}

static enum exit_status apply_definitions(const struct arguments *arguments)
{
	bool dry_run = arguments_has(arguments, OPTION_DRY_RUN);
	struct rest rest = {.arguments = arguments};
	struct buffer text = {0};
	struct status status;

	if (!file_read(input_path(arguments, 0), LIMIT_DEFINITIONS_BYTES, &text, &status))
		rest.status = cli_complain(EXIT_REFUSED, status.detail);
	if (rest_would_ask(&rest) && !dry_run)
		confirm_and_post_definitions(&rest, buffer_slice(&text));
	else
		post_definitions(&rest, buffer_slice(&text), dry_run);
	buffer_free(&text);
	return rest_finish(&rest, print_differences);
}

const struct command file_commands[] = {
	{"message", "export", "NAME",
	 OPTIONS(SOURCE_OPTIONS, CHANGE_OPTIONS, FILTER_OPTIONS, OPTION_RETAINED, DEPARTURE_OPTIONS,
		 OPTION_LIMIT, OPTION_OUTPUT),
	 export_messages, "Print messages as JSON Lines that lose nothing."},
	{"message", "import", "NAME [FILE]",
	 OPTIONS(CHANGE_OPTIONS, OPTION_TOPIC, OPTION_FILE, OPTION_DRY_RUN, OPTION_SKIP_BAD,
		 OPTION_IN_BATCHES, OPTION_START_OVER),
	 import_messages, "Import messages from JSON Lines, all or none."},
	{"definitions", "export", "", OPTIONS(SHOW_OPTIONS, OPTION_AUTO_CREATED),
	 export_definitions,
	 "Print policies, destinations, subscriptions, factories, bridges, alerts and accounts."},
	{"definitions", "apply", "[FILE]",
	 OPTIONS(REMOVE_OPTIONS, OPTION_FILE, OPTION_DRY_RUN, OPTION_REPLACE), apply_definitions,
	 "Apply a definitions file, and list what differs."},
	{0},
};
