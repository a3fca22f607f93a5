#include "daemon/manual/man_pages.h"

#include <stdio.h>

#include "base/version.h"
#include "config/settings.h"
#include "format/keywords.h"

#define TITLE(name, section) \
	".TH " name " " section " \"\" \"Penstock " PENSTOCK_VERSION "\"\n.nh\n.ad l\n.SH NAME\n"

/* Text between backquotes becomes bold. */
static void print_text(const char *text)
{
	bool bold = false;

	fputs("\\&", stdout);
	for (; text && *text; text++) {
		if (*text == '`')
			fputs((bold = !bold) ? "\\fB" : "\\fR", stdout);
		else
			printf(*text == '-' || *text == '\\' ? "\\%c" : "%c", *text);
	}
}

static void print_term(const char *name, const char *more, const char *meaning)
{
	fputs(".TP\n\\fB", stdout);
	print_text(name);
	fputs("\\fR ", stdout);
	print_text(more);
	putchar('\n');
	print_text(meaning);
	putchar('\n');
}

static void print_command(const struct command *command)
{
	struct buffer text = {0};

	buffer_printf(&text, "%s%s%s", command->noun, command->verb ? " " : "",
		      command->verb ? command->verb : "");
	print_term(buffer_string(&text), command->operands, command->summary);
	text.length = 0;
	for (enum option_id option = 0; option < OPTION_COUNT; option++)
		if (option_list_has(command->options, option))
			buffer_printf(&text, "%s--%s",
				      text.length ? " " : "Options: ", option_name(option));
	print_text(buffer_string(&text));
	putchar('\n');
	buffer_free(&text);
}

void man_pages_print_commands(const command_list *commands)
{
	puts(TITLE(
		"PENSTOCK",
		"1") "penstock \\- message broker that is easy to repair\n"
		     ".SH SYNOPSIS\n.B penstock\n.I COMMAND\n.RI [ OPTION ]...\n.SH DESCRIPTION\n"
		     "Runs a broker for JMS, AMQP, STOMP and MQTT clients, or manages one. On the "
		     "broker's machine, its own user and root need no login.\n"
		     ".SH COMMANDS");
	array_each(command, commands)
		if ((*command)->summary)
			print_command(*command);
	puts(".SH OPTIONS");
#define PRINT_OPTION(constant, name, value, help) print_term("--" name, value, help);
	OPTION_TABLE(PRINT_OPTION)
	puts(".SH ENVIRONMENT");
	print_term("PENSTOCK_DATA, PENSTOCK_CONFIG, PENSTOCK_URL", "",
		   "In place of `--data`, `--config` and `--url`.");
	print_term("PENSTOCK_TIMEOUT", "",
		   "The seconds that a command waits for a silent broker: 60 by default, and 0 for "
		   "no limit. Scans, sends, jobs, imports and backups have no limit.");
	print_term("PENSTOCK_TOKEN, PENSTOCK_USER, PENSTOCK_PASSWORD", "",
		   "The login that goes with a URL.");
	print_term("PENSTOCK_CA", "",
		   "A PEM file of the authorities to trust for https, in place of the system's.");
	print_term("PENSTOCK_ADMIN_PASSWORD", "",
		   "The password of `admin` in a new data directory.");
	puts(".SH EXIT STATUS\n0 done, 1 refused or failed, 2 bad usage, 3 broker unreachable.\n"
	     ".SH SEE ALSO\n.BR penstock.conf (5),\nand the manual in /usr/share/doc/penstock.");
}

void man_pages_print_settings(void)
{
	puts(TITLE(
		"PENSTOCK.CONF",
		"5") "penstock.conf \\- settings of the Penstock message broker\n.SH DESCRIPTION");
	print_text(
		"The file has `key = value` lines, and `[listen]` followed by `http = ...` "
		"means `listen.http`. A variable such as "
		"`PENSTOCK_LISTEN_HTTP` wins over the file, and `--set` over both. A value "
		"that the console or `penstock config set` has stored wins over all three. A live "
		"setting changes at a reload, and any other at a restart.");
	puts("\n.SH SETTINGS");
	for (const struct setting *row = setting_table; row < setting_table + setting_count;
	     row++) {
		struct buffer text = {0};

		buffer_printf(&text, "%s%s%s", *row->default_text ? "= " : "", row->default_text,
			      row->live ? " (live)" : "");
		print_term(row->key, buffer_string(&text), row->help);
		if (row->choices) {
			text.length = 0;
			keywords_add_choices(&text, row->choices);
			printf("One of %s.\n", buffer_string(&text));
		}
		buffer_free(&text);
	}
	puts(".SH FILES\n/etc/penstock/penstock.conf\n.SH SEE ALSO\n.BR penstock (1)");
}
