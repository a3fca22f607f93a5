/*
 * How an operation ends, and what it leaves in the log. Private to admin.
 */
#pragma once

#include "admin/admin.h"

/* Records what the caller did. */
PRINTF_LIKE(2) void call_record(const struct admin_call *call, const char *format, ...);

/* Answers with the refusal unless `succeeded`; else once all that has changed is durable. */
void call_finish(struct admin_call *call, bool succeeded, const struct status *refusal);
