#include "proto/idiom.h"

#include <string.h>

#include "base/text.h"

static bool may_begin(struct slice name, char initial)
{
	return initial == '*' || !name.length || name.data[0] == initial;
}

/* Some messages search a table, and the initials rule out most rows without a call. */
static bool matches(const struct idiom *row, const char *place, struct slice name)
{
	return row->place[0] == place[0] && may_begin(name, row->name[0]) &&
	       strcmp(row->place, place) == 0 && slice_fits(name, slice_of(row->name));
}

const struct idiom *idiom_find(const struct idiom_table *table, const char *place,
			       struct slice name)
{
	for (const struct idiom *row = table->rows; row < table->rows + table->count; row++)
		if (matches(row, place, name))
			return row;
	return NULL;
}

bool idiom_check(const struct idiom_table *table, const char *place, struct slice name,
		 struct status *status)
{
	/* Few rows refuse, so the others are searched only for an earlier match than such a row. */
	for (const struct idiom *row = table->rows; row < table->rows + table->count; row++)
		if (row->handling == IDIOM_REFUSED && matches(row, place, name))
			return idiom_find(table, place, name) != row ||
			       status_fail(status, STATUS_UNSUPPORTED,
					   "Penstock does not support %.*s; %s.",
					   SLICE_ARGS(text_excerpt(name)), row->note);
	return true;
}
