#include "proto/idiom.h"

#include <string.h>

#include "base/text.h"

const struct idiom *idiom_find(const struct idiom_table *table, const char *place,
			       struct slice name)
{
	for (const struct idiom *row = table->rows; row < table->rows + table->count; row++)
		if (slice_fits(name, slice_of(row->name)) && strcmp(row->place, place) == 0)
			return row;
	return NULL;
}

bool idiom_check(const struct idiom_table *table, const char *place, struct slice name,
		 struct status *status)
{
	const struct idiom *idiom = idiom_find(table, place, name);

	return !idiom || idiom->handling != IDIOM_REFUSED ||
	       status_fail(status, STATUS_UNSUPPORTED, "Penstock does not support %.*s; %s.",
			   SLICE_ARGS(text_excerpt(name)), idiom->note);
}
