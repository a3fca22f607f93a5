#include "broker/queue/discards.h"

#include <inttypes.h>

#include "broker/queue/destination.h"

#define DISCARD_NAME(constant, name, level, cause) name,
#define DISCARD_LOGGING(constant, name, level, cause) {level, cause},

const char *const discard_reason_names[] = {DISCARD_REASONS(DISCARD_NAME) NULL};

static const struct {
	enum log_level level;
	const char *cause;
} logging[] = {DISCARD_REASONS(DISCARD_LOGGING)};

void discards_add(struct broker *broker, enum discard_reason reason, struct queue_ref ref,
		  uint64_t messages)
{
	struct log_throttle *log = &broker->queues->discards.logs[reason];
	enum log_level level = logging[reason].level;
	const char *plural = messages == 1 ? "" : "s";

	if (!messages)
		return;
	uint64_t subject = slice_hash(ref.name);

	broker->queues->discards.counts[reason] += messages;
	if (ref.subscription.length)
		log_throttled(broker, log, subject, level,
			      "Discarded %" PRIu64
			      " message%s for subscription \"%.*s\" of topic \"%.*s\": %s.",
			      messages, plural, SLICE_ARGS(ref.subscription), SLICE_ARGS(ref.name),
			      logging[reason].cause);
	else if (ref.name.length)
		log_throttled(broker, log, subject, level,
			      "Discarded %" PRIu64 " message%s for %s \"%.*s\": %s.", messages,
			      plural, destination_type_names[ref.type], SLICE_ARGS(ref.name),
			      logging[reason].cause);
	else
		log_throttled(broker, log, subject, level,
			      "Discarded %" PRIu64 " message%s for a destination that is gone: %s.",
			      messages, plural, logging[reason].cause);
}

void discards_add_send(struct broker *broker, enum discard_reason reason,
		       const id_set *destination_ids)
{
	const struct destination *first =
		destination_ids->count
			? registry_destination(broker->registry, destination_ids->items[0])
			: NULL;
	struct queue_ref ref = {0};

	if (first)
		ref = (struct queue_ref){.type = first->type, .name = first->name};
	discards_add(broker, reason, ref, 1);
}

void discards_flush(struct discards *discards)
{
	for (enum discard_reason reason = 0; reason < DISCARD_REASON_COUNT; reason++)
		log_throttle_flush(&discards->logs[reason]);
}
