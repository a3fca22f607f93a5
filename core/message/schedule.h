/*
 * ActiveMQ's properties that schedule a message. Any thread.
 *
 * A message that is only delayed waits in its queue. One that recurs, or is bound for a topic,
 * waits in SCHEDULES_QUEUE as a schedule, and each firing sends a new message.
 */
#pragma once

#include "message/name.h"
#include "message/property.h"

#define SCHEDULE_PROPERTY_PREFIX "AMQ_SCHEDULED_"
#define SCHEDULE_DELAY SCHEDULE_PROPERTY_PREFIX "DELAY"
#define SCHEDULE_PERIOD SCHEDULE_PROPERTY_PREFIX "PERIOD"
#define SCHEDULE_REPEAT SCHEDULE_PROPERTY_PREFIX "REPEAT"
#define SCHEDULE_CRON SCHEDULE_PROPERTY_PREFIX "CRON"
#define SCHEDULE_JOB_ID "scheduledJobId"

/* The broker adds these to a schedule. */
#define SCHEDULE_DESTINATION "PenstockScheduleDestination"
#define SCHEDULE_TIME_TO_LIVE "PenstockScheduleTimeToLive"

enum {
	SCHEDULE_ENDLESS = -1
};

struct schedule {
	bool is_given; /* there is a delay, a period or a cron line, even one of 0 */
	int64_t delay_ms;
	int64_t period_ms;
	int64_t repeats; /* firings after the next, or SCHEDULE_ENDLESS */
	struct slice cron;
};

/* The schedule borrows from the properties. */
bool schedule_read(struct slice properties, int64_t now_ms, struct schedule *schedule,
		   struct status *status);

/* Reads a property whose value is a number of milliseconds, up to `highest_ms`. */
bool schedule_read_ms(struct property property, int64_t highest_ms, int64_t *ms,
		      struct status *status);

static inline int64_t schedule_first_wait_ms(const struct schedule *schedule)
{
	return schedule->delay_ms ? schedule->delay_ms : schedule->period_ms;
}

static inline bool schedule_recurs(const struct schedule *schedule)
{
	return schedule->repeats || schedule->cron.length;
}

/* Whether the property belongs to the scheduler, and so never reaches a consumer. */
bool schedule_owns_property(struct slice name);

/* Where a schedule sends its messages. The name is empty if the properties do not say. */
struct address schedule_destination(struct slice properties);
void schedule_add_destination(struct buffer *properties, struct address destination);
