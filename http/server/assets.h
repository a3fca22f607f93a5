/*
 * The console's files, which packaging/embed-console builds into the binary. Constant, so any
 * thread may read them. The contents of each are followed by a NUL.
 */
#pragma once

#include <stddef.h>

struct asset {
	const char *path; /* NULL ends the table */
	const char *start;
	const char *end;
};

extern const struct asset asset_table[];
