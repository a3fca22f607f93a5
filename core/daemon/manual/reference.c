#include "daemon/manual/reference.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "admin/factories/factory.h"
#include "alert/attributes.h"
#include "bridge/attributes.h"
#include "broker/attributes/attributes.h"
#include "config/settings.h"
#include "format/keywords.h"
#include "format/quantity.h"
#include "http/api/metrics.h"
#include "http/api/resources.h"
#include "http/typescript.h"
#include "proto/amqp/amqp.h"
#include "proto/openwire/openwire.h"
#include "proto/stomp/stomp.h"

enum {
	COMMENT_COLUMNS = 78
};

static void print_comment(struct slice text)
{
	size_t column = 0;

	putchar('#');
	for (struct slice word; slice_next_part(&text, ' ', &word); column += 1 + word.length) {
		if (column + 1 + word.length > COMMENT_COLUMNS) {
			fputs("\n#", stdout);
			column = 0;
		}
		printf(" %.*s", SLICE_ARGS(word));
	}
	putchar('\n');
}

static void add_choices(struct buffer *out, const char *const *choices)
{
	if (!choices)
		return;
	buffer_add_string(out, " One of ");
	keywords_add_choices(out, choices);
	buffer_add_byte(out, '.');
}

void reference_print_configuration(void)
{
	struct slice section = {0};

	print_comment(SLICE("Penstock's settings, each at its default. To change one, take the # "
			    "off its line. \"penstock config check --config FILE\" tests it, and "
			    "\"penstock broker reload\" applies it. A value that the console or "
			    "\"penstock config set\" has stored wins over this file."));
	for (size_t i = 0; i < setting_count; i++) {
		const struct setting *setting = &setting_table[i];
		struct buffer help = {0};
		struct slice heading;
		struct slice name;

		slice_cut(slice_of(setting->key), '.', &heading, &name);
		if (!slice_equal(heading, section))
			printf("\n[%.*s]\n", SLICE_ARGS(heading));
		section = heading;
		buffer_add_string(&help, setting->help);
		add_choices(&help, setting->choices);
		putchar('\n');
		print_comment(buffer_slice(&help));
		printf("#%.*s =%s%s\n", SLICE_ARGS(name), *setting->default_text ? " " : "",
		       setting->default_text);
		buffer_free(&help);
	}
}

static void print_option_row(const char *name, bool live, const char *default_text,
			     const char *help, const char *const *choices)
{
	struct buffer meaning = {0};

	buffer_add_string(&meaning, help);
	add_choices(&meaning, choices);
	printf("| `%s`%s | %s | %s |\n", name, live ? " (live)" : "",
	       *default_text ? default_text : "none", buffer_string(&meaning));
	buffer_free(&meaning);
}

static void print_settings(void)
{
	puts("\n## Settings\n\n"
	     "The file has `key = value` lines, and `[listen]` followed by `http = ...` means "
	     "`listen.http`. A variable such as `PENSTOCK_LISTEN_HTTP` wins over the file, and "
	     "`--set` over both. A [stored value](running.md#settings) wins over all three. A `#` "
	     "or `;` after a space starts a comment, unless it is in "
	     "quotes. Sizes take KiB, MiB and GiB. A live "
	     "setting changes at a reload, and any other at a restart.\n\n"
	     "| key | default | meaning |\n|---|---|---|");
	for (const struct setting *row = setting_table; row < setting_table + setting_count; row++)
		print_option_row(row->key, row->live, row->default_text, row->help, row->choices);
}

static void print_schema(const struct schema *schema)
{
	puts("| attribute | default | meaning |\n|---|---|---|");
	for (const struct attribute *row = schema->table; row < schema->table + schema->count;
	     row++)
		print_option_row(row->name, false, row->default_text, row->help, row->choices);
}

static void print_attributes(void)
{
	puts("\n## Destination attributes\n\n"
	     "Choices are read in any letter case. Null, or -1, means no limit; for an attribute "
	     "that needs a value, it restores the default. `inherit` names attributes that are to "
	     "come from a policy or the defaults again.\n");
	print_schema(&destination_schema);
	puts("\n## Factory attributes\n\n[JMS](jms.md) says how a factory is used.\n");
	print_schema(&factory_schema);
	puts("\n## Bridge attributes\n\n[Bridges](bridges.md) says how they work.\n");
	print_schema(&bridge_schema);
	puts("\n## Alert attributes\n\n[Alerts](alerts.md) says how they work.\n");
	print_schema(&alert_schema);
}

static void print_names(const char *names)
{
	struct slice rest = slice_of(names);

	for (struct slice name; slice_next_part(&rest, ' ', &name);)
		printf(" `%.*s`", SLICE_ARGS(name));
	fputs(" |", stdout);
}

/* A body that is not attributes is explained in the section that is named after its route. */
static void print_body(const struct http_route *route)
{
	if (strstr(route->body, "Change"))
		fputs(" attributes", stdout);
	else
		printf(" see [Running](running.md#%s)", route->path);
}

static void print_routes(void)
{
	puts("\n## Routes\n\n"
	     "Paths without a leading slash are under `/api/v1`. `D` is `queues/{name}` or "
	     "`topics/{name}`. `S` is `queues/{name}` or "
	     "`topics/{name}/subscriptions/{subscription}`. `P` is any of the three. "
	     "Every list also takes `format`, and every change `reason`. "
	     "[REST](rest.md) has the conventions and examples.\n\n"
	     "| route | does | [needs](security.md#roles-and-grants) | parameters | fields |\n"
	     "|---|---|---|---|---|");
	for (size_t i = 0; i < route_count(&rest_api); i++) {
		const struct http_route *route = route_at(&rest_api, i);
		struct buffer rule = {0};

		route_add_rule(&rule, route);
		printf("| `%s %s` | %s | %s |", route->method, route->path, route->summary,
		       buffer_string(&rule));
		buffer_free(&rule);
		print_names(route->parameters);
		if (route->body && !route->fields)
			print_body(route);
		print_names(route->fields);
		putchar('\n');
	}
}

static void print_metrics(void)
{
	puts("\n## Metrics\n\n"
	     "Those of a destination have the labels `type` and `name`. A durable subscription has "
	     "the type `subscription` and a label of that name; its topic's figures include it. "
	     "Temporary destinations are left out.\n\n"
	     "| metric | meaning |\n|---|---|");
	for (const struct metric *row = metric_table; row < metric_table + metric_count; row++)
		if (row->help)
			printf("| `%s` | %s |\n", row->name, row->help);
}

static void print_errors(void)
{
	puts("\n## Error codes\n\n"
	     "REST gives the code in `code`, and STOMP in the `code` header of `ERROR`.\n\n"
	     "| code | HTTP status | meaning |\n|---|---|---|");
	for (enum status_code code = STATUS_OK + 1; code < STATUS_CODE_COUNT; code++) {
		const struct status_description *about = status_describe(code);

		printf("| `%s` | %u | %s |\n", about->code, about->http_status, about->meaning);
	}
}

static void print_limit(const char *meaning, int64_t value, const char *name)
{
	struct buffer text = {0};

	if (strstr(name, "_BYTES"))
		quantity_add_bytes(&text, value);
	else
		buffer_printf(&text, "%" PRId64, value);
	printf("| %s | %s |\n", meaning, buffer_string(&text));
	buffer_free(&text);
}

static void print_limits(void)
{
	puts("\n## Fixed limits\n\n| what | limit |\n|---|---|");
#define PRINT_LIMIT(name, value, meaning) print_limit(meaning, value, #name);
	LIMITS(PRINT_LIMIT)
}

void reference_print_page(void)
{
	puts("# Reference\n\nThis page is generated from the tables in the code by `make "
	     "generate`.");
	print_settings();
	print_attributes();
	print_routes();
	print_metrics();
	print_errors();
	print_limits();
}

void reference_print_typescript(void)
{
	struct buffer text = {0};

	typescript_add_declarations(&text);
	fputs(buffer_string(&text), stdout);
	buffer_free(&text);
}

static void print_origins(unsigned origins)
{
	static const char *const names[] = {"ActiveMQ", "Artemis", "RabbitMQ"};

	for (unsigned i = 0; i < COUNT_OF(names); i++)
		if (origins >> i & 1)
			printf("%s%s", names[i], origins >> (i + 1) ? ", " : "");
}

static void print_idiom_table(const struct idiom_table *table)
{
	static const char *const openings[] = {[IDIOM_HONOURED] = "",
					       [IDIOM_REFUSED] = "**Refused**; ",
					       [IDIOM_HARMLESS] = "No effect. "};

	printf("\n## %s\n\n%s\n\n| where | name | from | in Penstock |\n|---|---|---|---|\n",
	       table->title, table->introduction);
	for (const struct idiom *row = table->rows; row < table->rows + table->count; row++) {
		printf("| %s | `%s` | ", row->place, row->name);
		print_origins(row->origins);
		printf(" | %s%s%s |\n", openings[row->handling], row->note,
		       row->handling == IDIOM_REFUSED ? "." : "");
	}
}

void reference_print_idioms(void)
{
	puts("# Idioms of other brokers\n\n"
	     "This page lists the headers, properties, options and forms of address to which "
	     "ActiveMQ, "
	     "Artemis or RabbitMQ gives a meaning. Penstock honours each of them, or refuses it by "
	     "name, "
	     "unless ignoring it cannot change what is delivered. Where those brokers disagree, "
	     "ActiveMQ's meaning wins. `make generate` writes the page from the tables in the "
	     "code.");
	print_idiom_table(&common_idioms);
	print_idiom_table(&amqp_idioms);
	print_idiom_table(&openwire_idioms);
	print_idiom_table(&stomp_idioms);
}
