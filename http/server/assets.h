/*
 * The console's files, which the build puts into the binary. Each is followed by a NUL.
 */
#pragma once

#include <stddef.h>

struct asset {
	const char *path; /* NULL ends the table */
	const char *start;
	const char *end;
};

extern const struct asset asset_table[];
