#include "broker/log_throttle.h"

#include <inttypes.h>
#include <stdarg.h>

#include "broker/broker.h"

enum {
	INTERVAL_MS = 60 * 1000
};

static void write_withheld(struct log_throttle *throttle)
{
	struct buffer *line = &throttle->first_withheld;

	if (throttle->withheld > 1)
		buffer_printf(line, " The like happened %" PRIu64 " times in the last minute.",
			      throttle->withheld);
	if (throttle->withheld)
		log_event(throttle->broker->log, throttle->level, "%s", buffer_string(line));
	throttle->withheld = 0;
	buffer_free(line);
}

static void start_interval(struct log_throttle *throttle)
{
	write_withheld(throttle);
	scheduler_wake_at(&throttle->broker->scheduler, &throttle->end_interval,
			  broker_steady_ms(throttle->broker) + INTERVAL_MS);
}

static size_t end_interval(struct task *task)
{
	struct log_throttle *throttle = CONTAINER_OF(task, struct log_throttle, end_interval);

	if (throttle->withheld)
		start_interval(throttle);
	else
		throttle->broker = NULL;
	return 0;
}

void log_throttled(struct broker *broker, struct log_throttle *throttle, enum log_level level,
		   const char *format, ...)
{
	va_list arguments;

	if (throttle->withheld++)
		return;
	va_start(arguments, format);
	buffer_vprintf(&throttle->first_withheld, format, arguments);
	va_end(arguments);
	throttle->level = level;
	if (throttle->broker)
		return;
	throttle->broker = broker;
	throttle->end_interval.run = end_interval;
	start_interval(throttle);
}

void log_throttle_flush(struct log_throttle *throttle)
{
	if (!throttle->broker)
		return;
	write_withheld(throttle);
	scheduler_cancel(&throttle->broker->scheduler, &throttle->end_interval);
	throttle->broker = NULL;
}
