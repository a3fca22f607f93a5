/*
 * The one status type: a stable code, and a sentence that names the cause and the remedy.
 * A function that can fail returns false or NULL and fills the caller's status. Any thread.
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"
#include "base/template.h"

/* X(constant, code, HTTP status, meaning) */
#define STATUS_CODES(X)                                                                            \
	X(INVALID, "invalid", 400, "The request is malformed, or has an unknown field or value.")  \
	X(BAD_SELECTOR, "bad_selector", 400, "The selector does not parse; see `position`.")       \
	X(UNSUPPORTED, "unsupported", 400,                                                         \
	  "Penstock does not have the feature that was asked for.")                                \
	X(UNAUTHORIZED, "unauthorized", 401, "The login is missing, wrong or expired.")            \
	X(FORBIDDEN, "forbidden", 403, "The caller may not do this.")                              \
	X(NOT_FOUND, "not_found", 404, "No such route, destination, message or job.")              \
	X(GONE, "gone", 404, "The temporary destination went with its connection.")                \
	X(METHOD_NOT_ALLOWED, "method_not_allowed", 405, "The route takes other methods.")         \
	X(NOT_PAUSED, "not_paused", 409, "A move needs both ends fully paused.")                   \
	X(PAUSED, "paused", 409, "The destination accepts no message until it is resumed.")        \
	X(BUSY, "busy", 409, "A job, a consumer or a prepared transaction is using it.")           \
	X(TARGET_LIMIT, "target_limit", 409, "The move would pass a limit of its target.")         \
	X(FULL, "full", 409,                                                                       \
	  "The destination is at `max_messages` or `max_bytes`, or the broker at "                 \
	  "`limits.memory_bytes`.")                                                                \
	X(NOT_EMPTY, "not_empty", 409, "It holds messages; deleting it needs `force`.")            \
	X(CHANGED, "changed", 409, "It is no longer as a dry run found it, or as was expected.")   \
	X(TOO_MANY_CONSUMERS, "too_many_consumers", 409, "It admits no further consumer.")         \
	X(TOO_MANY_PRODUCERS, "too_many_producers", 409, "It admits no further producer.")         \
	X(ORDERED_QUEUE, "ordered_queue", 409, "An ordered queue's priorities cannot be changed.") \
	X(CLIENT_ID_IN_USE, "client_id_in_use", 409, "Another connection has the client id.")      \
	X(LAST_ADMIN, "last_admin", 409, "No `admin` would be left who can log in.")               \
	X(WRONG_STATE, "wrong_state", 409,                                                         \
	  "The XA branch is in a state that does not allow this.")                                 \
	X(ROLLED_BACK, "rolled_back", 409, "The XA branch could only be rolled back.")             \
	X(FORCED_COMMIT, "forced_commit", 409, "An operator has committed the XA branch.")         \
	X(FORCED_ROLLBACK, "forced_rollback", 409, "An operator has rolled the XA branch back.")   \
	X(ALREADY_DONE, "already_done", 409,                                                       \
	  "A request with that key did it, and its answer is gone.")                               \
	X(OTHER_LINES, "other_lines", 409, "The key belongs to an import of other lines.")         \
	X(PRECONDITION_FAILED, "precondition_failed", 412,                                         \
	  "The condition in `If-Match` or `If-None-Match` does not hold.")                         \
	X(TOO_LARGE, "too_large", 413, "The input passes a stated limit.")                         \
	X(TOO_MANY_REQUESTS, "too_many_requests", 429, "Too much is waiting; try again shortly.")  \
	X(DAMAGED, "damaged", 500, "Stored data fails its check.")                                 \
	X(SYSTEM, "system", 500, "The operating system or the store refused.")                     \
	X(UNAVAILABLE, "unavailable", 503, "The broker is stopping or cannot be reached.")         \
	X(DISK_FULL, "disk_full", 507,                                                             \
	  "The broker is at `limits.disk_bytes` or `limits.disk_free_bytes`.")

#define STATUS_CONSTANT(constant, code, http, meaning) STATUS_##constant,
enum status_code {
	STATUS_OK,
	STATUS_CODES(STATUS_CONSTANT) STATUS_CODE_COUNT
};
#undef STATUS_CONSTANT

enum {
	STATUS_DETAIL_BYTES = 1024
};

struct status {
	enum status_code code;
	unsigned position; /* of a bad selector's fault, in characters from 1; otherwise 0 */
	char detail[STATUS_DETAIL_BYTES];
	struct argument_spans spans; /* of the arguments in `detail` */
};

struct status_description {
	const char *code;
	unsigned http_status;
	const char *meaning;
};

PRINTF_LIKE(3)
void status_set(struct status *status, enum status_code code, const char *format, ...);

void status_vset(struct status *status, enum status_code code, const char *format,
		 va_list arguments) __attribute__((format(printf, 3, 0)));

/* For `return status_fail(...)`. A macro, so that analysers see the false. */
#define status_fail(...) (status_set(__VA_ARGS__), false)

/* Puts context in front of the detail. The old detail becomes the template's last argument. */
PRINTF_LIKE(2) void status_prefix(struct status *status, const char *format, ...);

const struct status_description *status_describe(enum status_code code);
