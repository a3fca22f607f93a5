/*
 * The `status`, `attention` and `top` commands, and the text of a diagnosis and of the commands
 * that are suggested to the user. Main thread.
 */

#include "base/text.h"
#include "cli/commands.h"
#include "cli/print.h"

#include <ctype.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	STATUS_ATTENTION_ITEMS = 10,
	TOP_SECONDS = 2,
	TOP_OTHER_LINES = 5,
};

/*
 * The command line's advice for each remedy. %n is the destination's name, %p the command that
 * resumes it, and %d the command that sets its attributes. %c, %t and %l are the finding's
 * connection, transaction and limit.
 */
static const struct {
	const char *remedy;
	const char *words;
} advice[] = {
	{"resume", "penstock %p"},
	{"move", "connect a consumer, or penstock message move %n --to TARGET --auto-pause"},
	{"retry", "penstock dead-letter list, then penstock message retry %n"},
	{"deliver", "wait, or penstock message deliver %n"},
	{"see_schedules", "penstock schedule list"},
	{"purge", "restore a backup, or penstock message purge %n --id ID"},
	{"close_connection", "penstock connection close %c"},
	{"decide_transaction", "ask its manager, or penstock transaction commit (or rollback) %t"},
	{"raise_limit", "consume from it, or penstock %d %l=LIMIT"},
	{"free_disk", "free disk space, purge a queue, or change a limit in penstock config list"},
	{"free_memory", "consume the backlog, or penstock config set limits.memory_bytes=SIZE"},
};

static const char *text_of(json_t *object, const char *name)
{
	const char *text = json_string_value(json_object_get(object, name));

	return text ? text : "";
}

/* Appends a word, quoted for a shell if necessary, since the user may paste the advice. */
static void add_word(struct buffer *out, const char *before, const char *word)
{
	struct buffer quoted = {0};
	bool plain = true;

	for (const char *byte = word; *byte; byte++)
		plain &= isalnum((uint8_t)*byte) || strchr("._:/-", *byte);
	buffer_printf(&quoted, "%s%s", before, plain ? "" : "'");
	for (; *word; word++)
		buffer_printf(&quoted, *word == '\'' ? "'\\'%c" : "%c", *word);
	buffer_add_string(&quoted, plain ? "" : "'");
	text_add_printable(out, buffer_slice(&quoted));
	buffer_free(&quoted);
}

void add_follow_up(struct buffer *out, const struct arguments *arguments, const char *words,
		   json_t *id)
{
	buffer_printf(out, "penstock %s ", words);
	print_add_value(out, id);
	if (arguments_has(arguments, OPTION_URL))
		add_word(out, " --url ", arguments_text(arguments, OPTION_URL));
	else if (arguments_has(arguments, OPTION_DATA))
		add_word(out, " --data ", arguments_text(arguments, OPTION_DATA));
}

static void add_part(struct buffer *out, json_t *finding, char letter)
{
	json_t *destination = json_object_get(finding, "place");
	const char *subscription = text_of(destination, "subscription");

	if (letter == 'p' && !json_is_object(destination)) {
		buffer_add_string(out, "broker resume");
	} else if (letter == 'p' || letter == 'd' || letter == 'n') {
		if (letter != 'n')
			buffer_printf(out, "%s %s ",
				      *subscription && letter == 'p' ? "subscription"
								     : text_of(destination, "type"),
				      letter == 'p' ? "resume" : "set");
		add_word(out, "", text_of(destination, "name"));
		if (*subscription && letter != 'd')
			add_word(out, letter == 'n' ? " --subscription " : " ", subscription);
	} else {
		add_word(out, "",
			 text_of(finding, letter == 'c'   ? "connection"
					  : letter == 't' ? "transaction"
							  : "limit"));
	}
}

static void add_finding(struct buffer *out, json_t *finding)
{
	print_add_value(out, json_object_get(finding, "sentence"));
	for (size_t i = 0; i < COUNT_OF(advice); i++) {
		if (strcmp(advice[i].remedy, text_of(finding, "remedy")) != 0)
			continue;
		buffer_add_string(out, "\n  Remedy: ");
		for (const char *next = advice[i].words; *next; next++)
			if (*next == '%')
				add_part(out, finding, *++next);
			else
				buffer_add_byte(out, (uint8_t)*next);
	}
	buffer_add_byte(out, '\n');
}

void add_diagnosis(struct buffer *out, json_t *diagnosis)
{
	add_finding(out, diagnosis);
	if (json_is_object(json_object_get(diagnosis, "also")))
		add_finding(out, json_object_get(diagnosis, "also"));
}

static void print_attention_items(json_t *page)
{
	json_t *items = json_object_get(page, "items");
	size_t total = (size_t)json_integer_value(json_object_get(page, "total"));
	struct buffer text = {0};

	for (size_t i = 0; i < json_array_size(items); i++) {
		print_add_value(&text, json_object_get(json_array_get(items, i), "place"));
		buffer_add_string(&text, ": ");
		add_diagnosis(&text, json_object_get(json_array_get(items, i), "diagnosis"));
	}
	if (total > json_array_size(items))
		buffer_printf(&text, "%zu more need attention; see penstock attention.\n",
			      total - json_array_size(items));
	fputs(total ? buffer_string(&text) : "No destination needs attention.\n", stdout);
	buffer_free(&text);
}

static void print_warnings(const json_t *warnings)
{
	struct buffer text = {0};

	for (size_t i = 0; i < json_array_size(warnings); i++) {
		buffer_add_string(&text, "Warning: ");
		print_add_value(&text, json_object_get(json_array_get(warnings, i), "detail"));
		buffer_add_byte(&text, '\n');
	}
	if (text.length)
		puts(buffer_string(&text));
	buffer_free(&text);
}

/* Like the console's overview, the list starts with the broker's own warnings. */
static enum exit_status list_attention(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	if (!arguments_has(arguments, OPTION_JSON) && !arguments_has(arguments, OPTION_CSV)) {
		rest_path(&rest, "broker");
		if (!rest_call(&rest, "GET"))
			return rest_finish(&rest, NULL);
		print_warnings(json_object_get(rest.answer, "warnings"));
	}
	rest_path(&rest, "attention");
	rest_list(&rest, SIZE_MAX);
	return rest_finish(&rest, print_attention_items);
}

static enum exit_status status(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "broker");
	if (!rest_call(&rest, "GET") || arguments_has(arguments, OPTION_JSON))
		return rest_finish(&rest, NULL);

	json_t *warnings = json_incref(json_object_get(rest.answer, "warnings"));

	json_object_del(rest.answer, "warnings");
	print_fields(rest.answer);
	putchar('\n');
	print_warnings(warnings);
	json_decref(warnings);
	rest_path(&rest, "attention");
	rest_list(&rest, STATUS_ATTENTION_ITEMS);
	return rest_finish(&rest, print_attention_items);
}

static void print_summary(json_t *broker, json_t *attention)
{
	json_t *rates = json_object_get(broker, "rates");
	struct buffer name = {0};

	print_add_value(&name, json_object_get(broker, "name"));
	printf("%s is %s%s: %" JSON_INTEGER_FORMAT
	       " messages, %.1f/s in, %.1f/s out, %" JSON_INTEGER_FORMAT
	       " connections, %" JSON_INTEGER_FORMAT " to attend to\n\n",
	       buffer_string(&name), text_of(broker, "state"),
	       json_is_true(json_object_get(json_object_get(broker, "disk"), "full"))
		       ? " and short of disk"
		       : "",
	       json_integer_value(json_object_get(broker, "depth")),
	       json_number_value(json_object_get(rates, "in")),
	       json_number_value(json_object_get(rates, "out")),
	       json_integer_value(json_object_get(broker, "connections")),
	       json_integer_value(json_object_get(attention, "total")));
	buffer_free(&name);
}

static size_t rows_on_screen(void)
{
	struct winsize screen;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) || screen.ws_row <= TOP_OTHER_LINES)
		return DEFAULT_LIST_ITEMS;
	return screen.ws_row - TOP_OTHER_LINES;
}

/* All requests are made before the screen is cleared, so that it does not flicker. */
static void draw_top(struct rest *rest, bool wipes)
{
	static const struct table_column columns[] = {
		{"NAME", "name", false},           {"TYPE", "type", false},
		{"DEPTH", "depth", true},          {"IN/S", "rates.in", true},
		{"OUT/S", "rates.out", true},      {"OLDEST", "oldest_age_ms", true},
		{"DRAINS IN", "drain_ms", true},   {"CONSUMERS", "consumers", true},
		{"WHY", "diagnosis.cause", false}, {0},
	};
	const char *sort = arguments_text(rest->arguments, OPTION_SORT);

	rest_path(rest, "broker");

	json_t *broker = json_incref(rest_call(rest, "GET"));

	rest_path(rest, "attention?limit=1");

	json_t *attention = json_incref(rest_call(rest, "GET"));

	rest_path(rest, "destinations");
	rest_parameter(rest, "sort", sort ? sort : "-depth");
	rest_option_parameters(rest, OPTIONS(OPTION_SEARCH));
	if (rest_list(rest, rows_on_screen()) && !arguments_has(rest->arguments, OPTION_JSON)) {
		fputs(wipes ? "\033[H\033[J" : "", stdout);
		print_summary(broker, attention);
		json_object_del(rest->answer, "next");
		print_table(rest->answer, columns, "There is no destination.");
		fflush(stdout);
	}
	json_decref(broker);
	json_decref(attention);
}

static enum exit_status top(const struct arguments *arguments)
{
	bool repeats = isatty(STDOUT_FILENO) && !arguments_has(arguments, OPTION_ONCE) &&
		       !arguments_has(arguments, OPTION_JSON);
	struct rest rest = {.arguments = arguments};

	do
		draw_top(&rest, repeats);
	while (repeats && !rest.status && sleep(TOP_SECONDS) == 0);
	return rest_finish(&rest, NULL);
}

const struct command status_commands[] = {
	{"status", NULL, "", OPTIONS(CLIENT_OPTIONS), status,
	 "Show the broker's state, and what is stuck."},
	{"attention", NULL, "", OPTIONS(PAGE_OPTIONS), list_attention,
	 "List all that is stuck, why, and what to do."},
	{"top", NULL, "",
	 OPTIONS(CLIENT_OPTIONS, OPTION_SORT, OPTION_SEARCH, OPTION_LIMIT, OPTION_ONCE), top,
	 "Watch the deepest destinations, until Ctrl-C."},
	{0},
};
