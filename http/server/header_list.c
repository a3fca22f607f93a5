#include "http/server/header_list.h"

#include <string.h>

void header_list_add(struct buffer *headers, const char *name, const char *value)
{
	if (!value)
		return;
	buffer_add(headers, (struct slice){name, strlen(name) + 1});
	buffer_add(headers, (struct slice){value, strlen(value) + 1});
}

bool header_list_next(struct slice *headers, const char **name, const char **value)
{
	struct slice first;
	struct slice second;

	if (!slice_cut(*headers, '\0', &first, headers) ||
	    !slice_cut(*headers, '\0', &second, headers))
		return false;
	*name = first.data;
	*value = second.data;
	return true;
}

const char *header_list_find(struct slice headers, const char *name)
{
	for (const char *found, *value; header_list_next(&headers, &found, &value);)
		if (strcmp(found, name) == 0)
			return value;
	return NULL;
}
