/*
 * Shell completion. Main thread. Each shell's script only passes the typed words to `penstock
 * complete`, so the suggestions always come from the tables of the installed program.
 */
#include "base/limits.h"
#include "cli/commands.h"
#include "format/keywords.h"

static const char *const shells[] = {"bash", "zsh", "fish", NULL};

static const char bash_script[] =
	"_penstock() {\n"
	"\tlocal word\n"
	"\tCOMPREPLY=()\n"
	"\twhile IFS= read -r word; do\n"
	"\t\tCOMPREPLY+=(\"$(printf %q \"$word\")\")\n"
	"\tdone < <(\"$1\" complete -- \"${COMP_WORDS[@]:1:COMP_CWORD}\" 2>/dev/null)\n"
	"}\n"
	"complete -o default -F _penstock penstock\n";

static const char zsh_script[] =
	"#compdef penstock\n"
	"_penstock() {\n"
	"\tlocal -a found\n"
	"\tfound=(${(f)\"$(\"$words[1]\" complete -- \"${(@Q)words[2,CURRENT]}\" 2>/dev/null)\"})\n"
	"\tcompadd -a found || _files\n"
	"}\n"
	"if [[ $funcstack[1] == _penstock ]]; then _penstock; else compdef _penstock penstock; "
	"fi\n";

static const char fish_script[] =
	"complete -c penstock -a "
	"'(penstock complete -- (commandline -opc)[2..] (commandline -ct)\"\" 2>/dev/null)'\n";

static const char *const scripts[] = {bash_script, zsh_script, fish_script};

static enum exit_status print_script(const struct arguments *arguments)
{
	struct status status;
	int shell;

	if (!keywords_choose(shells, slice_of(arguments->operands.items[0]), "The shell", &shell,
			     &status))
		return cli_misuse(arguments, "%s", status.detail);
	fputs(scripts[shell], stdout);
	return EXIT_DONE;
}

static void offer(const char *typed, const char *before, const char *word)
{
	struct buffer whole = {0};

	buffer_printf(&whole, "%s%s", before, word);
	if (strncmp(buffer_string(&whole), typed, strlen(typed)) == 0)
		puts(whole.data);
	buffer_free(&whole);
}

static bool is_first_of_noun(const command_list *commands, const struct command *command)
{
	array_each(other, commands)
		if (strcmp((*other)->noun, command->noun) == 0)
			return *other == command;
	return false;
}

static void offer_destinations(const struct arguments *arguments, const char *type,
			       const char *typed)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "destinations");
	rest_parameter(&rest, "type", type);
	rest_parameter(&rest, "q", typed);

	json_t *items = json_object_get(rest_list(&rest, LIMIT_PAGE_ITEMS), "items");

	for (size_t i = 0; i < json_array_size(items); i++) {
		const char *name =
			json_string_value(json_object_get(json_array_get(items, i), "name"));

		if (name)
			offer(typed, "", name);
	}
	rest_drop(&rest);
}

/* `index` is the number of words between the command and the word being typed. */
static void offer_for_command(const struct arguments *arguments, const struct command *command,
			      size_t index)
{
	const char *const *last = arguments->operands.items + arguments->operands.count - 1;
	bool of_topic =
		strcmp(command->noun, "topic") == 0 || strncmp(command->operands, "TOPIC", 5) == 0;

	if (**last == '-') {
		for (enum option_id option = 0; option < OPTION_COUNT; option++)
			if (option_list_has(command->options, option))
				offer(*last, "--", option_name(option));
	} else if (strcmp(last[-1], "--to") == 0) {
		offer_destinations(arguments, "queue", *last);
	} else if (!index && (of_topic || strstr(command->operands, "NAME")) &&
		   strcmp(command->noun, "factory") != 0 && strcmp(command->noun, "bridge") != 0 &&
		   strcmp(command->noun, "alert") != 0) {
		offer_destinations(arguments, of_topic ? "topic" : "queue", *last);
	}
}

/* The last operand is the word being typed, which may be empty. */
static enum exit_status complete(const struct arguments *arguments)
{
	const char *const *words = arguments->operands.items;
	size_t count = arguments->operands.count;

	array_each(item, arguments->commands) {
		const struct command *command = *item;
		size_t length = command->verb ? 2 : 1;

		if (!command->summary)
			continue;
		if (count == 1 && is_first_of_noun(arguments->commands, command))
			offer(words[0], "", command->noun);
		if (count == 1 || strcmp(words[0], command->noun) != 0)
			continue;
		if (count == length)
			offer(words[1], "", command->verb);
		else if (!command->verb || strcmp(words[1], command->verb) == 0)
			offer_for_command(arguments, command, count - length - 1);
	}
	return EXIT_DONE;
}

const struct command completion_commands[] = {
	{"completion", NULL, "SHELL", NULL, print_script,
	 "Print the completion for bash, zsh or fish."},
	{"complete", NULL, "WORD...", NULL, complete, NULL},
	{0},
};
