/* The `trash` commands. Main thread. */

#include <stdio.h>

#include "cli/commands.h"
#include "cli/print.h"

static struct rest start_listing(const struct arguments *arguments, const char *name)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "trash");
	if (name)
		rest_parameter(&rest, "name", name);
	return rest;
}

json_t *fetch_trash_items(const struct arguments *arguments, const char *name)
{
	struct rest rest = start_listing(arguments, name);

	rest.is_optional = true;

	json_t *items = json_incref(json_object_get(rest_list_all(&rest), "items"));

	rest_drop(&rest);
	return items;
}

static const char *id_of(const json_t *item)
{
	return json_string_value(json_object_get(item, "id"));
}

json_t *find_trash_item(const json_t *items, const char *id)
{
	for (size_t i = 0; i < json_array_size(items); i++)
		if (slice_equal(slice_of(id_of(json_array_get(items, i))), slice_of(id)))
			return json_array_get(items, i);
	return NULL;
}

static void print_items(json_t *page)
{
	static const struct table_column columns[] = {
		{"ID", "id", true},
		{"KIND", "kind", false},
		{"FROM", "from", false},
		{"MESSAGES", "messages", true},
		{"GAVE WAY", "dropped", true},
		{"BYTES", "bytes", true},
		{"BY", "by", false},
		{"DELETED", "deleted_at", false},
		{"KEPT UNTIL", "expires_at", false},
		{0},
	};

	print_table(page, columns, "There is nothing to restore.");
}

static enum exit_status list_items(const struct arguments *arguments)
{
	struct rest rest = start_listing(
		arguments, arguments->operands.count ? arguments->operands.items[0] : NULL);

	rest_list(&rest, SIZE_MAX);
	return rest_finish(&rest, print_items);
}

/* Prints the fields of the item that the first operand names, if it is listed. */
static void print_named_item(const struct arguments *arguments)
{
	json_t *items = fetch_trash_items(arguments, NULL);
	json_t *item = find_trash_item(items, arguments->operands.items[0]);

	if (item) {
		print_fields(item);
		putchar('\n');
	}
	json_decref(items);
}

static void print_messages(json_t *page)
{
	static const struct table_column columns[] = {
		{"ID", "id", true},
		{"PRIORITY", "priority", true},
		{"KIND", "kind", false},
		{"ARRIVED", "arrived_at", false},
		{"BYTES", "body_bytes", true},
		{"BODY", "body", false},
		{0},
	};

	print_table(page, columns, "No message matches.");
}

static enum exit_status show_item(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "trash");

	if (!arguments_has(arguments, OPTION_JSON) && !arguments_has(arguments, OPTION_CSV))
		print_named_item(arguments);
	rest.may_take_long = true;
	rest_path(&rest, "/messages");
	browse_messages(&rest);
	return rest_finish(&rest, print_messages);
}

static enum exit_status restore_item(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "trash");

	rest.may_take_long = true;
	rest_path(&rest, "/restore");
	return run_job(&rest);
}

static enum exit_status delete_item(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "trash");

	if (rest_would_ask(&rest))
		print_named_item(arguments);
	rest_confirm(&rest, "Delete this item for good?");
	rest_call(&rest, "DELETE");
	return rest_finish(&rest, NULL);
}

static bool has_new_item(const json_t *items, const json_t *known_items)
{
	for (size_t i = 0; i < json_array_size(items); i++)
		if (!find_trash_item(known_items, id_of(json_array_get(items, i))))
			return true;
	return false;
}

/* If an item has been added since the user confirmed, the user is asked again. */
static void confirm_emptying(struct rest *rest)
{
	json_t *shown_items = NULL;

	for (bool asks = true; asks && !rest->status;) {
		struct rest listing = start_listing(rest->arguments, NULL);
		json_t *items = json_object_get(rest_list_all(&listing), "items");

		asks = items && (!shown_items || has_new_item(items, shown_items));
		if (asks) {
			print_items(listing.answer);
			json_decref(shown_items);
			shown_items = json_incref(items);
		}
		rest->status = rest_drop(&listing);
		if (asks)
			rest_confirm(rest, "Delete for good all of the trash that you may manage?");
	}
	json_decref(shown_items);
}

static enum exit_status empty_trash(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	if (rest_would_ask(&rest))
		confirm_emptying(&rest);
	rest_path(&rest, "trash");
	rest_call(&rest, "DELETE");
	return rest_finish(&rest, NULL);
}

const struct command trash_commands[] = {
	{"trash", "list", "[NAME]", OPTIONS(PAGE_OPTIONS), list_items,
	 "List the purges and deletions that can be undone, newest first."},
	{"trash", "show", "ID", OPTIONS(FILTER_OPTIONS, OPTION_NEWEST, PAGE_OPTIONS), show_item,
	 "Show an item of the trash, and browse its messages."},
	{"trash", "restore", "ID", OPTIONS(JOB_CONTROL_OPTIONS), restore_item,
	 "Return an item's messages to their queue, which is made again if need be."},
	{"trash", "delete", "ID", OPTIONS(DESTRUCTIVE_OPTIONS), delete_item,
	 "Delete an item of the trash for good."},
	{"trash", "empty", "", OPTIONS(DESTRUCTIVE_OPTIONS), empty_trash,
	 "Delete for good all of the trash that you may manage."},
	{0},
};
