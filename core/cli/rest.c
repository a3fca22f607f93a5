#include "cli/rest.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "base/limits.h"
#include "cli/http_client.h"
#include "cli/print.h"
#include "format/keywords.h"

enum {
	DEFAULT_SILENCE_SECONDS = 60,
	MAX_SILENCE_SECONDS = 24 * 60 * 60,
};

static void add_escaped(struct buffer *out, const char *text)
{
	for (; *text; text++)
		if (isalnum((uint8_t)*text) || strchr("-._~", *text))
			buffer_add_byte(out, (uint8_t)*text);
		else
			buffer_printf(out, "%%%02X", (uint8_t)*text);
}

void rest_path(struct rest *rest, const char *literal)
{
	buffer_add_string(&rest->path, literal);
}

void rest_path_value(struct rest *rest, const char *value)
{
	if (!*value && !rest->status)
		rest->status = cli_misuse(rest->arguments, "A name or id is empty.");
	add_escaped(&rest->path, value);
}

struct rest rest_on_member(const struct arguments *arguments, const char *collection)
{
	static const char *const with_ids[] = {"connections",  "jobs",  "schedules", "tokens",
					       "transactions", "trash", NULL};
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, collection);
	rest_path(&rest, "/");
	if (keywords_find(with_ids, slice_of(collection)) >= 0)
		rest_path_value(&rest, arguments->operands.items[0]);
	else
		rest_path_name(&rest, "name", arguments->operands.items[0]);
	return rest;
}

void rest_parameter(struct rest *rest, const char *name, const char *value)
{
	buffer_printf(&rest->query, "%c%s=", rest->query.length ? '&' : '?', name);
	add_escaped(&rest->query, value);
}

void rest_path_name(struct rest *rest, const char *parameter, const char *name)
{
	bool is_fragile =
		strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strpbrk(name, "/\\%?#; ");

	rest_path_value(rest, is_fragile ? "_" : name);
	if (is_fragile)
		rest_parameter(rest, parameter, name);
}

void rest_path_destination(struct rest *rest, bool topic, const char *subscription)
{
	rest_path(rest, topic || subscription ? "topics/" : "queues/");
	rest_path_name(rest, "name", rest->arguments->operands.items[0]);
	if (subscription) {
		rest_path(rest, "/subscriptions/");
		rest_path_name(rest, "subscription", subscription);
	}
}

json_t *rest_body(struct rest *rest)
{
	if (!rest->body)
		rest->body = json_object();
	return rest->body;
}

json_t *rest_string(struct rest *rest, const char *text)
{
	json_t *string = json_string(text);

	if (!string && !rest->status)
		rest->status = cli_misuse(rest->arguments,
					  "\"%s\" is not UTF-8; use a UTF-8 locale.", text);
	return string;
}

/* A list, such as forward_to with selectors, is given as JSON. Any other value is a string. */
static json_t *attribute_value(struct rest *rest, const char *text)
{
	json_t *list = text[0] == '[' ? json_loads(text, 0, NULL) : NULL;

	return list ? list : rest_string(rest, text);
}

/* Values are sent as text, so that only the broker needs to know each attribute's type. */
void rest_attributes(struct rest *rest, size_t first)
{
	const struct arguments *arguments = rest->arguments;

	for (size_t i = first; i < arguments->operands.count && !rest->status; i++) {
		struct slice value;
		struct slice name;

		if (slice_cut(slice_of(arguments->operands.items[i]), '=', &name, &value))
			json_object_setn_new(rest_body(rest), name.data, name.length,
					     attribute_value(rest, value.data));
		else
			rest->status = cli_misuse(
				arguments, "\"%s\" has no value; write it as in max_messages=1000.",
				arguments->operands.items[i]);
	}
}

/* Returns the API's name for the option, for the caller to free. */
static char *field_name(enum option_id option)
{
	char *name = slice_to_string(slice_of(option == OPTION_SEARCH ? "q"
					      : option == OPTION_ID   ? "ids"
								      : option_name(option)));

	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	return name;
}

static void set_field(json_t *object, enum option_id option, json_t *value)
{
	char *name = field_name(option);

	json_object_set_new(object, name, value);
	free(name);
}

void rest_option_parameters(struct rest *rest, const enum option_id *options)
{
	for (enum option_id option = 0; option < OPTION_COUNT; option++) {
		if (!option_list_has(options, option) || !arguments_has(rest->arguments, option))
			continue;
		char *name = field_name(option);

		rest_parameter(rest, name,
			       option_takes_value(option) ? arguments_text(rest->arguments, option)
							  : "true");
		for (size_t i = 1; option == OPTION_ID && i < rest->arguments->values[option].count;
		     i++) {
			buffer_add_byte(&rest->query, ',');
			add_escaped(&rest->query, rest->arguments->values[option].items[i - 1]);
		}
		free(name);
	}
}

void rest_option_text(struct rest *rest, json_t *object, enum option_id option)
{
	if (arguments_has(rest->arguments, option))
		set_field(object, option,
			  rest_string(rest, arguments_text(rest->arguments, option)));
}

bool rest_read_number(struct rest *rest, enum option_id option, int64_t *number)
{
	const char *text = arguments_text(rest->arguments, option);

	if (!text || rest->status)
		return false;
	if (!slice_to_i64(slice_of(text), number) || *number < 0)
		rest->status = cli_misuse(rest->arguments, "--%s takes a whole number, not \"%s\".",
					  option_name(option), text);
	return !rest->status;
}

void rest_option_number(struct rest *rest, json_t *object, enum option_id option)
{
	int64_t number;

	if (rest_read_number(rest, option, &number))
		set_field(object, option, json_integer(number));
}

void rest_option_flag(struct rest *rest, json_t *object, enum option_id option)
{
	if (arguments_has(rest->arguments, option))
		set_field(object, option, json_true());
}

bool rest_would_ask(const struct rest *rest)
{
	return !rest->status && !arguments_has(rest->arguments, OPTION_YES) && isatty(STDIN_FILENO);
}

void rest_confirm(struct rest *rest, const char *question)
{
	char reply[16];

	if (!rest_would_ask(rest))
		return;
	fprintf(stderr, "%s [y/N] ", question);
	if (!fgets(reply, sizeof(reply), stdin) || tolower((uint8_t)reply[0]) != 'y')
		rest->status = cli_complain(EXIT_REFUSED, "Nothing was changed.");
}

bool rest_found_change(const struct rest *rest)
{
	return slice_is(slice_of(json_string_value(json_object_get(rest->answer, "code"))),
			"changed");
}

static void take_response(struct rest *rest, const struct http_response *response)
{
	json_decref(rest->answer);
	rest->answer = json_loadb(response->body.data, response->body.length, JSON_ALLOW_NUL, NULL);
	rest->raw_answer.length = rest->next_cursor.length = rest->etag.length = 0;
	buffer_add(&rest->etag, buffer_slice(&response->etag));
	buffer_add(&rest->raw_answer, buffer_slice(&response->body));
	buffer_add(&rest->next_cursor, buffer_slice(&response->next_cursor));
	/* A body that is to be JSON must also parse. */
	if (response->is_success && (rest->media_type || rest->answer || !response->body.length))
		return;
	if (rest->is_optional) {
		rest->status = EXIT_REFUSED;
		return;
	}
	const char *detail = json_string_value(json_object_get(rest->answer, "detail"));

	rest->status =
		cli_complain(response->status == 503 ? EXIT_UNREACHABLE : EXIT_REFUSED,
			     detail ? detail : "The answer is not Penstock's; check the URL.");
	if (response->status == 401)
		cli_complain(rest->status,
			     "Set PENSTOCK_USER and PENSTOCK_PASSWORD, or PENSTOCK_TOKEN.");
}

static void note_progress(void *context, struct slice part)
{
	struct rest *rest = context;

	rest->progress_done += rest->upload ? part.length : 0;
	for (struct slice line;
	     rest->download && rest->progress.label && slice_cut(part, '\n', &line, &part);)
		rest->progress_done++;
	if (rest->progress.label)
		progress_show(&rest->progress, rest->progress_done, rest->progress_total);
}

enum exit_status rest_complain(const struct status *failure)
{
	if (failure->code == STATUS_UNAVAILABLE)
		return cli_complain(EXIT_UNREACHABLE, failure->detail);
	return cli_complain(failure->code == STATUS_INVALID ? EXIT_USAGE : EXIT_REFUSED,
			    failure->detail);
}

const char *rest_url(const struct arguments *arguments)
{
	const char *url = arguments_text(arguments, OPTION_URL);

	if (!url && !arguments_has(arguments, OPTION_DATA))
		url = getenv("PENSTOCK_URL");
	return url && *url ? url : NULL;
}

static long silence_seconds(struct rest *rest)
{
	struct slice text = slice_of(getenv(TIMEOUT_VARIABLE));
	uint64_t seconds = DEFAULT_SILENCE_SECONDS;

	if (text.length && !slice_to_u64(text, &seconds))
		rest->status =
			cli_complain(EXIT_USAGE, TIMEOUT_VARIABLE
				     " is not a whole number; give seconds, or 0 for no limit.");
	return rest->may_take_long ? 0 : (long)MIN(seconds, MAX_SILENCE_SECONDS);
}

/* libcurl leaves out an empty header, which would make the change unconditional. */
static const char *expected_tag(struct rest *rest)
{
	const char *tag = arguments_text(rest->arguments, OPTION_IF_MATCH);

	if (tag && !rest->status && (!slice_trim(slice_of(tag)).length || strpbrk(tag, "\r\n")))
		rest->status = cli_misuse(rest->arguments,
					  "--if-match has no tag; give what --etag printed.");
	return tag;
}

static void perform(struct rest *rest, const char *method)
{
	long silence = silence_seconds(rest);
	bool is_change = strcmp(method, "GET") != 0;
	const char *tag = expected_tag(rest);

	if (rest->status)
		return;
	char *body = rest->body ? json_dumps(rest->body, JSON_COMPACT) : NULL;
	struct http_response response;
	struct buffer target = {0};
	struct status status;

	buffer_add(&target, buffer_slice(&rest->path));
	buffer_add(&target, buffer_slice(&rest->query));

	struct http_request request = {
		.url = rest_url(rest->arguments),
		.directory = arguments_text(rest->arguments, OPTION_DATA),
		.method = method,
		.path = buffer_string(&target),
		.body = body ? slice_of(body) : rest->raw_body,
		.idempotency_key = rest->idempotency_key,
		.if_match = is_change ? tag : NULL,
		.must_be_new = is_change && arguments_has(rest->arguments, OPTION_IF_NEW),
		.media_type = rest->media_type ? rest->media_type : JSON_MEDIA_TYPE,
		.silence_seconds = silence,
		.upload = rest->upload,
		.download = rest->download,
		.progress = note_progress,
		.context = rest,
	};
	bool answered = http_client_request(&request, &response, &status);

	if (!answered || !response.is_success || rest->upload || rest->download)
		progress_end(&rest->progress);
	if (answered)
		take_response(rest, &response);
	else
		rest->status = rest->is_optional ? EXIT_UNREACHABLE : rest_complain(&status);
	http_response_free(&response);
	buffer_free(&target);
	free(body);
}

json_t *rest_call(struct rest *rest, const char *method)
{
	if (strcmp(method, "GET") != 0)
		rest_option_parameters(rest, OPTIONS(OPTION_REASON));
	if (!rest->status)
		perform(rest, method);
	rest->path.length = rest->query.length = 0;
	json_decref(rest->body);
	rest->body = NULL;
	rest->raw_body = (struct slice){0};
	rest->upload = rest->download = NULL;
	return rest->status ? NULL : rest->answer;
}

static void get_page(struct rest *rest, size_t wanted, const char *cursor)
{
	size_t query_length = rest->query.length;
	char count[sizeof("1000")];

	snprintf(count, sizeof(count), "%u", (unsigned)MIN(wanted, LIMIT_PAGE_ITEMS));
	if (wanted)
		rest_parameter(rest, "limit", count);
	if (cursor)
		rest_parameter(rest, "cursor", cursor);
	perform(rest, "GET");
	rest->query.length = query_length;
}

/* Counts the rows of CSV. A line break within quotes is part of a cell. */
static size_t count_rows(struct slice csv)
{
	bool quoted = false;
	size_t rows = 0;

	for (size_t i = 0; i < csv.length; i++) {
		quoted ^= csv.data[i] == '"';
		rows += !quoted && csv.data[i] == '\n';
	}
	return rows;
}

static void print_csv(struct rest *rest, size_t limit)
{
	size_t lines = 0; /* printed so far, including the headings */

	rest->media_type = "text/csv";
	rest_parameter(rest, "format", "csv");
	do {
		get_page(rest, limit - (lines ? lines - 1 : 0),
			 lines ? buffer_string(&rest->next_cursor) : NULL);
		if (!rest->status)
			fputs(buffer_string(&rest->raw_answer), stdout);
		lines += count_rows(buffer_slice(&rest->raw_answer));
	} while (!rest->status && rest->next_cursor.length && lines <= limit);
}

static json_t *get_items(struct rest *rest, size_t limit)
{
	json_t *items = json_array();
	const char *cursor = NULL;

	while (!rest->status) {
		get_page(rest, limit - json_array_size(items), cursor);
		json_array_extend(items, json_object_get(rest->answer, "items"));
		cursor = json_string_value(json_object_get(rest->answer, "next"));
		if (!cursor || json_array_size(items) >= limit)
			break;
	}
	if (!rest->status)
		json_object_set(rest->answer, "items", items);
	json_decref(items);
	rest->path.length = rest->query.length = 0;
	return rest->status ? NULL : rest->answer;
}

json_t *rest_list_all(struct rest *rest)
{
	return get_items(rest, SIZE_MAX);
}

json_t *rest_list(struct rest *rest, size_t default_limit)
{
	bool csv = arguments_has(rest->arguments, OPTION_CSV) &&
		   !arguments_has(rest->arguments, OPTION_ETAG);
	size_t limit = csv && default_limit ? SIZE_MAX : default_limit;
	int64_t given;

	if (rest_read_number(rest, OPTION_LIMIT, &given))
		limit = (size_t)given;
	if (!limit && default_limit)
		rest->status = cli_misuse(rest->arguments, "--limit is 0; give 1 or more.");
	if (!csv || rest->status)
		return get_items(rest, limit);
	print_csv(rest, limit);
	rest->path.length = rest->query.length = 0;
	return rest->status ? NULL : rest->answer;
}

enum exit_status rest_finish(struct rest *rest, void (*print)(json_t *answer))
{
	progress_end(&rest->progress);
	if (!rest->status && arguments_has(rest->arguments, OPTION_ETAG)) {
		puts(buffer_string(&rest->etag));
	} else if (rest->answer && arguments_has(rest->arguments, OPTION_JSON)) {
		print_json(rest->answer);
	} else if (rest->answer && print && !rest->status) {
		print(rest->answer);
	}
	return rest_drop(rest);
}

enum exit_status rest_drop(struct rest *rest)
{
	json_decref(rest->answer);
	json_decref(rest->body);
	buffer_free(&rest->path);
	buffer_free(&rest->query);
	buffer_free(&rest->raw_answer);
	buffer_free(&rest->next_cursor);
	buffer_free(&rest->etag);
	return rest->status;
}

enum exit_status rest_print_collection(const struct arguments *arguments, const char *collection,
				       void (*print)(json_t *page))
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, collection);
	rest_list(&rest, SIZE_MAX);
	return rest_finish(&rest, print);
}
