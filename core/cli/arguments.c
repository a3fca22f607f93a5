#include "cli/arguments.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/status.h"
#include "base/text.h"
#include "base/version.h"
#include "format/keywords.h"

struct option_spec {
	const char *name;
	const char *value;
	const char *help;
};

#define OPTION_SPEC(constant, name, value, help) {name, value, help},
static const struct option_spec option_specs[] = {OPTION_TABLE(OPTION_SPEC)};

/* What an option means for one command, where the general help in OPTION_TABLE says too little. */
static const struct command_help {
	const char *noun;
	const char *verb;
	enum option_id option;
	const char *help;
} command_helps[] = {
	{"message", "move", OPTION_TO, "the target: a queue unless said otherwise"},
	{"message", "copy", OPTION_TO, "the target: a queue unless said otherwise"},
	{"message", "replay", OPTION_TO, "the target, if not NAME: a queue unless said otherwise"},
	{"queue", "delete", OPTION_FORCE, "even if it holds messages"},
	{"topic", "delete", OPTION_FORCE, "even if it holds messages"},
	{"subscription", "delete", OPTION_FORCE, "even if it has consumers"},
	{"definitions", "apply", OPTION_DRY_RUN, "list what differs, and change nothing"},
	{"store", "restore", OPTION_FORCE, "replace the present store"},
	{"store", "migrate", OPTION_TO, "the new store: a postgresql:// URL, sqlite or sqlite:DIR"},
	{"store", "migrate", OPTION_FORCE, "replace the new store even if it holds other data"},
	{"store", "drop", OPTION_FORCE, "even if the store holds data"},
};

bool option_list_has(const enum option_id *list, enum option_id option)
{
	for (; list && *list != OPTION_COUNT; list++)
		if (*list == option)
			return true;
	return false;
}

const char *option_name(enum option_id option)
{
	return option_specs[option].name;
}

bool option_takes_value(enum option_id option)
{
	return option_specs[option].value;
}

bool arguments_has(const struct arguments *arguments, enum option_id option)
{
	return arguments->values[option].count;
}

const char *arguments_text(const struct arguments *arguments, enum option_id option)
{
	size_t count = arguments->values[option].count;

	return count ? arguments->values[option].items[count - 1] : NULL;
}

enum exit_status cli_complain(enum exit_status status, const char *sentence)
{
	struct buffer line = {0};

	text_add_printable(&line, slice_of(sentence));
	fprintf(stderr, "penstock: %s\n", buffer_string(&line));
	buffer_free(&line);
	return status;
}

static void add_synopsis(struct buffer *out, const struct command *command)
{
	buffer_printf(out, "%s%s%s%s%s", command->noun, command->verb ? " " : "",
		      command->verb ? command->verb : "", *command->operands ? " " : "",
		      command->operands);
}

enum exit_status cli_misuse(const struct arguments *arguments, const char *format, ...)
{
	char sentence[STATUS_DETAIL_BYTES];
	struct buffer synopsis = {0};
	va_list values;

	va_start(values, format);
	vsnprintf(sentence, sizeof(sentence), format, values);
	va_end(values);
	cli_complain(EXIT_USAGE, sentence);
	if (arguments->command)
		add_synopsis(&synopsis, arguments->command);
	fprintf(stderr, "Usage: penstock %s [OPTION]...; --help says more.\n",
		synopsis.length ? buffer_string(&synopsis) : "COMMAND");
	buffer_free(&synopsis);
	return EXIT_USAGE;
}

static void print_commands(FILE *out, const command_list *commands, const char *noun)
{
	fputs("Usage: penstock COMMAND [OPTION]...\n\n", out);
	array_each(command, commands) {
		struct buffer synopsis = {0};

		add_synopsis(&synopsis, *command);
		if ((*command)->summary && (!noun || strcmp(noun, (*command)->noun) == 0))
			fprintf(out, "  %-40s %s\n", buffer_string(&synopsis), (*command)->summary);
		buffer_free(&synopsis);
	}
	fputs("\nOn the broker's machine, commands need no login. With --url, set PENSTOCK_TOKEN, "
	      "or\n"
	      "PENSTOCK_USER and PENSTOCK_PASSWORD. \"penstock COMMAND --help\" lists a command's "
	      "options.\n"
	      "Exit status: 0 done, 1 refused or failed, 2 bad usage, 3 broker unreachable.\n",
	      out);
}

static const char *help_of(const struct command *command, enum option_id option)
{
	for (size_t i = 0; i < COUNT_OF(command_helps); i++) {
		const struct command_help *own = &command_helps[i];

		if (own->option == option && strcmp(command->noun, own->noun) == 0 &&
		    slice_is(slice_of(command->verb), own->verb))
			return own->help;
	}
	return option_specs[option].help;
}

static void print_help(const struct command *command)
{
	struct buffer text = {0};

	add_synopsis(&text, command);
	printf("Usage: penstock %s [OPTION]...\n%s\n\n", buffer_string(&text),
	       command->summary ? command->summary : "");
	for (enum option_id option = 0; option < OPTION_COUNT; option++) {
		const struct option_spec *spec = &option_specs[option];

		text.length = 0;
		buffer_printf(&text, "--%s %s", spec->name, spec->value ? spec->value : "");
		if (option_list_has(command->options, option))
			printf("  %-26s %s\n", buffer_string(&text), help_of(command, option));
	}
	buffer_free(&text);
}

/*
 * getopt_long() is not used because it accepts any unambiguous prefix of an option, so an option
 * added in a later release could break a script.
 */
static bool read_option(struct arguments *arguments, char ***next, struct slice *unknown)
{
	struct slice value;
	struct slice name;
	bool joined = slice_cut(slice_skip(slice_of(**next), 2), '=', &name, &value);

	for (enum option_id option = 0; option < OPTION_COUNT; option++) {
		const struct option_spec *spec = &option_specs[option];

		if (!slice_is(name, spec->name))
			continue;
		if (spec->value ? !joined && !(*next)[1] : joined) {
			cli_misuse(arguments, "--%s takes %s value.", spec->name,
				   spec->value ? "a" : "no");
			return false;
		}
		array_push(&arguments->values[option], joined        ? value.data
						       : spec->value ? *++*next
								     : "");
		return true;
	}
	if (!unknown->data)
		*unknown = name;
	return true;
}

struct general_options {
	struct slice unknown_option;
	bool wants_help;
	bool wants_version;
};

static bool read_words(struct arguments *arguments, char **next, struct general_options *general)
{
	for (bool only_operands = false; *next; next++) {
		if (only_operands || (strncmp(*next, "--", 2) != 0 && strcmp(*next, "-h") != 0))
			array_push(&arguments->operands, *next);
		else if (strcmp(*next, "--") == 0)
			only_operands = true;
		else if (strcmp(*next, "--help") == 0 || strcmp(*next, "-h") == 0)
			general->wants_help = true;
		else if (strcmp(*next, "--version") == 0)
			general->wants_version = true;
		else if (!read_option(arguments, &next, &general->unknown_option))
			return false;
	}
	return true;
}

/*
 * Sets the command, and removes its noun and verb from the operands. If there is no such command,
 * suggests the nearest, or lists the noun's verbs.
 */
static enum exit_status find_command(struct arguments *arguments, const command_list *commands,
				     bool wants_help)
{
	const char *noun = arguments->operands.items[0];
	const char *verb = arguments->operands.count > 1 ? arguments->operands.items[1] : NULL;
	struct nearest nearest_noun = {.typed = slice_of(noun)};
	struct nearest nearest_verb = {.typed = slice_of(verb)};

	array_each(item, commands) {
		const struct command *command = *item;

		nearest_consider(&nearest_noun, command->noun);
		if (strcmp(noun, command->noun) != 0)
			continue;
		if (command->verb && (!verb || strcmp(verb, command->verb) != 0)) {
			nearest_consider(&nearest_verb, command->verb);
			continue;
		}
		arguments->command = command;
		array_remove(&arguments->operands, 0);
		if (command->verb)
			array_remove(&arguments->operands, 0);
		return EXIT_DONE;
	}
	if (!nearest_verb.word)
		return cli_misuse(arguments, "There is no command \"%s\"; did you mean \"%s\"?",
				  noun, nearest_noun.word);
	if (verb)
		return cli_misuse(arguments,
				  "There is no command \"%s %s\"; did you mean \"%s %s\"?", noun,
				  verb, noun, nearest_verb.word);
	print_commands(wants_help ? stdout : stderr, commands, noun);
	return wants_help ? EXIT_DONE : EXIT_USAGE;
}

static enum exit_status check_options(const struct arguments *arguments, struct slice unknown)
{
	struct nearest nearest = {.typed = unknown};

	for (enum option_id option = 0; option < OPTION_COUNT; option++) {
		if (option_list_has(arguments->command->options, option))
			nearest_consider(&nearest, option_name(option));
		else if (arguments_has(arguments, option))
			return cli_misuse(arguments, "This command does not take --%s.",
					  option_name(option));
	}
	if (unknown.data)
		return cli_misuse(arguments, "There is no option --%.*s; did you mean --%s?",
				  SLICE_ARGS(unknown), nearest.word ? nearest.word : "help");
	return EXIT_DONE;
}

static enum exit_status check_operands(const struct arguments *arguments)
{
	struct slice rest = slice_of(arguments->command->operands);
	size_t most = 0;

	for (struct slice word; slice_next_part(&rest, ' ', &word) && word.length; most++)
		if (word.data[0] != '[' && most >= arguments->operands.count)
			return cli_misuse(arguments, "%.*s is missing.", SLICE_ARGS(word));
	if (arguments->operands.count > most && !strstr(arguments->command->operands, "..."))
		return cli_misuse(
			arguments,
			"\"%s\" is one word too many; put quotes around text with spaces.",
			arguments->operands.items[most]);
	return EXIT_DONE;
}

static enum exit_status dispatch(struct arguments *arguments, const command_list *commands,
				 char **words)
{
	struct general_options general = {0};

	if (!read_words(arguments, words, &general))
		return EXIT_USAGE;
	if (general.wants_version) {
		puts("penstock " PENSTOCK_VERSION);
		return EXIT_DONE;
	}
	if (arguments->operands.count && strcmp(arguments->operands.items[0], "help") == 0) {
		general.wants_help = true;
		array_remove(&arguments->operands, 0);
	}
	if (!arguments->operands.count) {
		print_commands(general.wants_help ? stdout : stderr, commands, NULL);
		return general.wants_help ? EXIT_DONE : EXIT_USAGE;
	}
	enum exit_status status = find_command(arguments, commands, general.wants_help);

	if (!arguments->command)
		return status;
	if (general.wants_help) {
		print_help(arguments->command);
		return EXIT_DONE;
	}
	if (check_options(arguments, general.unknown_option) || check_operands(arguments))
		return EXIT_USAGE;
	return arguments->command->run(arguments);
}

enum exit_status cli_main(const struct command *const *tables, int argc, char **argv)
{
	command_list commands = {0};
	struct arguments arguments = {.commands = &commands};

	for (; *tables; tables++)
		for (const struct command *command = *tables; command->noun; command++)
			array_push(&commands, command);

	enum exit_status status = dispatch(&arguments, &commands, argv + (argc > 0));

	if (fflush(stdout) && status == EXIT_DONE)
		status = cli_complain(EXIT_REFUSED,
				      "Cannot write the output; check the disk's free space.");
	array_free(&commands);
	array_free(&arguments.operands);
	for (enum option_id option = 0; option < OPTION_COUNT; option++)
		array_free(&arguments.values[option]);
	return status;
}
