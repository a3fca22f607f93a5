#include "cli/bench/workload.h"

#include <inttypes.h>

#include "base/limits.h"
#include "format/keywords.h"
#include "format/quantity.h"

enum field_kind {
	NUMBER,
	SIZE,
	TRUTH,
	TEXT,
	HEADER,
};

/* X(name, member, kind, lowest, highest). The smallest body still holds its number and its time. */
#define FIELDS(X)                                    \
	X("producers", producers, NUMBER, 1, 500)    \
	X("consumers", consumers, NUMBER, 0, 500)    \
	X("window", window, NUMBER, 1, 100000)       \
	X("batch", batch, NUMBER, 1, 100000)         \
	X("size", size, SIZE, 32, 64 * (int64_t)MIB) \
	X("rate", rate, NUMBER, 0, 100000000)        \
	X("seconds", seconds, NUMBER, 1, 3600)       \
	X("count", count, NUMBER, 0, 1000000000)     \
	X("persistent", persistent, TRUTH, 0, 0)     \
	X("topic", topic, TRUTH, 0, 0)               \
	X("verify", verify, TRUTH, 0, 0)             \
	X("tls", tls, TRUTH, 0, 0)                   \
	X("stomp", stomp, TEXT, 0, 0)                \
	X("destination", destination, TEXT, 0, 0)    \
	X("header", headers, HEADER, 0, 0)

#define FIELD_NAME(name, member, kind, lowest, highest) name,
#define FIELD_ROW(name, member, kind, lowest, highest) \
	{offsetof(struct workload, member), kind, lowest, highest},

static const char *const names[] = {FIELDS(FIELD_NAME) NULL};

static const struct workload_field {
	size_t offset;
	enum field_kind kind;
	int64_t lowest;
	int64_t highest;
} fields[] = {FIELDS(FIELD_ROW)};

struct workload workload_defaults(void)
{
	return (struct workload){.producers = 1,
				 .consumers = 1,
				 .window = 1,
				 .batch = 1,
				 .size = KIB,
				 .seconds = 3,
				 .persistent = true,
				 .verify = true};
}

static bool read_number(const struct workload_field *field, struct slice text, int64_t *number,
			struct status *status)
{
	bool read = field->kind == SIZE ? quantity_read_bytes(text, number)
					: slice_to_i64(text, number);

	return (read && *number >= field->lowest && *number <= field->highest) ||
	       status_fail(status, STATUS_INVALID,
			   "give a whole number from %" PRId64 " to %" PRId64 ".", field->lowest,
			   field->highest);
}

static bool read_value(struct workload *workload, const struct workload_field *field,
		       struct slice value, struct status *status)
{
	void *member = (char *)workload + field->offset;

	if (field->kind == NUMBER || field->kind == SIZE)
		return read_number(field, slice_trim(value), member, status);
	if (field->kind == TRUTH)
		return quantity_read_bool(slice_trim(value), member) ||
		       status_fail(status, STATUS_INVALID, "give true or false.");
	/* A line break would start another header. */
	if (!value.length || slice_has(value, '\n') || slice_has(value, '\r'))
		return status_fail(status, STATUS_INVALID, "give some text, on one line.");
	if (field->kind == TEXT)
		*(const char **)member = value.data;
	else if (slice_has(value, ':'))
		array_push(&workload->headers, value.data);
	else
		return status_fail(status, STATUS_INVALID, "give NAME:VALUE.");
	return true;
}

bool workload_read_field(struct workload *workload, const char *text, struct status *status)
{
	struct slice name;
	struct slice value;
	int index;

	slice_cut(slice_of(text), '=', &name, &value);
	if (!keywords_choose(names, name, "The field", &index, status))
		return false;
	if (read_value(workload, &fields[index], value, status))
		return true;
	status_prefix(status, "\"%s\" has a wrong value; ", text);
	return false;
}

bool workload_check(const struct workload *workload, struct status *status)
{
	if (!workload->stomp != !workload->destination)
		return status_fail(status, STATUS_INVALID,
				   "stomp and destination go together; give both, as in "
				   "stomp=127.0.0.1:61613 destination=/queue/bench, or neither.");
	return true;
}
