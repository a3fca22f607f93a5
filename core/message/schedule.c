#include "message/schedule.h"

#include <inttypes.h>

#include "base/limits.h"
#include "format/cron.h"
#include "format/timestamp.h"

#define TEMPORARY_PREFIX "temp-"

bool schedule_read_ms(struct property property, int64_t highest_ms, int64_t *ms,
		      struct status *status)
{
	return (value_to_integer(property.value, ms) && *ms >= 0 && *ms <= highest_ms) ||
	       status_fail(status, STATUS_INVALID,
			   "%.*s must be a whole number of milliseconds from 0 to %" PRId64 ".",
			   SLICE_ARGS(property.name), highest_ms);
}

static bool read_repeats(struct value value, int64_t *repeats, struct status *status)
{
	return (value_to_integer(value, repeats) && *repeats >= SCHEDULE_ENDLESS &&
		*repeats <= LIMIT_SCHEDULE_REPEATS) ||
	       status_fail(status, STATUS_INVALID,
			   "AMQ_SCHEDULED_REPEAT must be a whole number from 0 to %d, or -1 to "
			   "repeat until the schedule is cancelled.",
			   LIMIT_SCHEDULE_REPEATS);
}

static bool read_cron(struct value value, struct slice *line, struct status *status)
{
	struct cron unused;

	*line = value.type == VALUE_STRING ? slice_trim(value.text) : SLICE("?");
	return !line->length || cron_parse(*line, SCHEDULE_CRON, &unused, status);
}

static bool read_property(struct property property, int64_t now_ms, struct schedule *schedule,
			  struct status *status)
{
	int64_t *ms = slice_is(property.name, SCHEDULE_DELAY)    ? &schedule->delay_ms
		      : slice_is(property.name, SCHEDULE_PERIOD) ? &schedule->period_ms
								 : NULL;

	if (property.value.type == VALUE_NULL)
		return true;
	schedule->is_given |= ms != NULL;
	if (ms)
		return schedule_read_ms(property, TIMESTAMP_MAX_MS - now_ms, ms, status);
	if (slice_is(property.name, SCHEDULE_REPEAT))
		return read_repeats(property.value, &schedule->repeats, status);
	return !slice_is(property.name, SCHEDULE_CRON) ||
	       read_cron(property.value, &schedule->cron, status);
}

bool schedule_read(struct slice properties, int64_t now_ms, struct schedule *schedule,
		   struct status *status)
{
	struct reader reader = reader_of(properties);

	*schedule = (struct schedule){0};
	for (struct property property; properties_next(&reader, &property);)
		if (!read_property(property, now_ms, schedule, status))
			return false;
	schedule->is_given |= schedule->cron.length > 0;
	if (schedule->repeats && !schedule->is_given)
		return status_fail(status, STATUS_UNSUPPORTED,
				   "AMQ_SCHEDULED_REPEAT does nothing by itself; add "
				   "AMQ_SCHEDULED_PERIOD.");
	if (schedule->repeats == SCHEDULE_ENDLESS &&
	    (!schedule->period_ms || schedule->cron.length))
		return status_fail(
			status, STATUS_INVALID,
			"An endless AMQ_SCHEDULED_REPEAT would flood its destination; give "
			"it an AMQ_SCHEDULED_PERIOD above 0, and no AMQ_SCHEDULED_CRON.");
	return true;
}

bool schedule_owns_property(struct slice name)
{
	return slice_is(name, SCHEDULE_DELAY) || slice_is(name, SCHEDULE_PERIOD) ||
	       slice_is(name, SCHEDULE_REPEAT) || slice_is(name, SCHEDULE_CRON) ||
	       slice_is(name, SCHEDULE_JOB_ID) || slice_is(name, SCHEDULE_DESTINATION) ||
	       slice_is(name, SCHEDULE_TIME_TO_LIVE);
}

struct address schedule_destination(struct slice properties)
{
	struct value value = properties_find(properties, SLICE(SCHEDULE_DESTINATION));

	if (value.type != VALUE_STRING)
		return (struct address){0};

	bool temporary = slice_take_prefix(&value.text, TEMPORARY_PREFIX);
	struct address address = address_parse(value.text, DESTINATION_QUEUE);

	address.temporary = temporary;
	return address;
}

void schedule_add_destination(struct buffer *properties, struct address destination)
{
	struct buffer text = {0};

	buffer_printf(&text, "%s%s://%.*s", destination.temporary ? TEMPORARY_PREFIX : "",
		      destination_type_names[destination.type], SLICE_ARGS(destination.name));
	properties_add(properties, SLICE(SCHEDULE_DESTINATION), value_string(buffer_slice(&text)));
	buffer_free(&text);
}
