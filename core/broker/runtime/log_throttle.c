#include "broker/runtime/log_throttle.h"

#include <inttypes.h>
#include <stdarg.h>

#include "broker/runtime/broker_state.h"

enum {
	INTERVAL_MS = 60 * 1000,
	INTERVAL_SUBJECTS = 20,
};

static void write_withheld(struct log_throttle *throttle)
{
	struct buffer *line = &throttle->first_withheld;

	if (throttle->withheld > 1)
		buffer_printf(line,
			      " The like happened %" PRIu64
			      " times in the last minute, there or elsewhere.",
			      throttle->withheld);
	if (throttle->withheld)
		log_event(throttle->broker->log, throttle->level, "%s", buffer_string(line));
	throttle->withheld = 0;
	buffer_free(line);
}

static size_t end_interval(struct task *task)
{
	log_throttle_flush(CONTAINER_OF(task, struct log_throttle, end_interval));
	return 0;
}

static void start_interval(struct broker *broker, struct log_throttle *throttle)
{
	throttle->broker = broker;
	throttle->end_interval.run = end_interval;
	scheduler_wake_at(&broker->scheduler, &throttle->end_interval,
			  broker_steady_ms(broker) + INTERVAL_MS);
}

void log_throttled(struct broker *broker, struct log_throttle *throttle, uint64_t subject,
		   enum log_level level, const char *format, ...)
{
	bool is_due = throttle->subjects.count < INTERVAL_SUBJECTS &&
		      !id_set_has(&throttle->subjects, subject);
	struct buffer line = {0};
	va_list arguments;

	if (!is_due && throttle->withheld++)
		return;
	if (!throttle->broker)
		start_interval(broker, throttle);
	throttle->level = level;
	va_start(arguments, format);
	buffer_vprintf(is_due ? &line : &throttle->first_withheld, format, arguments);
	va_end(arguments);
	if (is_due) {
		id_set_add(&throttle->subjects, subject);
		log_event(broker->log, level, "%s", buffer_string(&line));
	}
	buffer_free(&line);
}

void log_throttle_flush(struct log_throttle *throttle)
{
	if (!throttle->broker)
		return;
	write_withheld(throttle);
	array_free(&throttle->subjects);
	scheduler_cancel(&throttle->broker->scheduler, &throttle->end_interval);
	throttle->broker = NULL;
}
