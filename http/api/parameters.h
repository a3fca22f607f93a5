/*
 * The type and the meaning of every query parameter and request field that a route names. Constant,
 * so any thread may read them. One name has one meaning throughout the API.
 */
#pragma once

#include "base/slice.h"

struct parameter {
	const char *name;
	const char *type; /* as in shape.h */
	const char *help;
};

/* A parameter with that name must exist. */
const struct parameter *parameter_find(struct slice name);

/* False also for a name that is no parameter. */
bool parameter_is_list(struct slice name);
