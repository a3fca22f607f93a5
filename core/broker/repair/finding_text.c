/* Puts a diagnosis finding into English. Loop thread. Every cause has exactly one sentence. */
#include "broker/repair/diagnosis.h"

#include "format/quantity.h"
#include "format/timestamp.h"

#include <inttypes.h>

/* A % and the letter after it stand for a member of the finding; see add_member(). */
static const char *const sentences[] = {
	[CAUSE_DISK_LOW] = "The broker is short of disk space, so persistent sends wait.",
	[CAUSE_MEMORY_LOW] = "The broker is at its limit on memory, so sends to this backlog wait.",
	[CAUSE_FULL] = "It is full at %l, so it takes no more.",
	[CAUSE_PAUSED] = "%p",
	[CAUSE_PREPARED] = "Prepared transaction %b has held %m for %d.",
	[CAUSE_TARGET_FULL] = ("The target of bridge \"%B\" is probably full or paused. It has "
			       "taken nothing for %d, with %m waiting."),
	[CAUSE_UNACKNOWLEDGED] = "The consumer at %c has held %m for %d without acknowledging.",
	[CAUSE_UNCOMMITTED] = "The consumer at %c has held %m for %d without committing.",
	[CAUSE_DAMAGED] = "%m cannot be read from the store.",
	[CAUSE_NO_MATCH] = "No consumer's selector matches %m, waiting for up to %d.",
	[CAUSE_NOT_ASKING] = "The consumer at %c has asked for nothing for %d, with %m ready.",
	[CAUSE_NO_CONSUMER] = "No consumer is attached, with %m ready for up to %d.",
	[CAUSE_CLIENT_AWAY] = "The MQTT client is not connected, with %m ready for up to %d.",
	[CAUSE_DEAD_LETTERS] = "%m failed elsewhere and came here as dead letters.",
	[CAUSE_REDELIVERY_DELAY] = "A redelivery delay holds back %m%u.",
	[CAUSE_SCHEDULE_BLOCKED] = "The scheduler cannot send %m to a paused or full destination.",
	[CAUSE_TAKING_TURNS] =
		"Open transactions hold half of its room, so their sends take turns.",
	[CAUSE_HELD_BY_MOVE] = "Job %j holds it paused while it moves messages.",
	[CAUSE_COMMITTING] = "A large commit is being applied, and later messages wait behind it.",
	[CAUSE_SCHEDULED] = "A delivery time holds back %m%u.",
	[CAUSE_RETAINED] = "The broker keeps %m here for new subscribers.",
	[CAUSE_SCHEDULES] = "The scheduler keeps %m here as schedules%u.",
	[CAUSE_MOVING] = "Consumers are working on %m.",
	[CAUSE_EMPTY] = "Nothing is waiting.",
};

_Static_assert(COUNT_OF(sentences) == CAUSE_COUNT, "each cause has a sentence");

static void add_pause(struct buffer *out, const struct finding *finding)
{
	const struct pause *pause = finding->pause;

	buffer_printf(out, "%s paused %s%s ", pause->by,
		      finding->ref.name.length ? "it" : "the whole broker",
		      pause->scope == PAUSE_ALL         ? ""
		      : pause->scope == PAUSE_PRODUCERS ? " for producers"
							: " for consumers");
	quantity_add_duration(out, finding->for_ms);
	buffer_printf(out, " ago%s%s", *pause->reason ? ": " : ".", pause->reason);
}

static void add_member(struct buffer *out, const struct finding *finding, char letter)
{
	switch (letter) {
	case 'm':
		buffer_printf(out, "%" PRIu64 " message%s", finding->messages,
			      finding->messages == 1 ? "" : "s");
		break;
	case 'd':
		quantity_add_duration(out, finding->for_ms);
		break;
	case 'u':
		if (finding->until_ms)
			buffer_printf(out, ", the next until %s",
				      timestamp_format(finding->until_ms).text);
		break;
	case 'c':
		buffer_printf(out, "%s (connection %" PRIu64 ")", finding->peer,
			      finding->session_id);
		break;
	case 'l':
		buffer_printf(out, "%s = %" PRIu64, finding->excess.attribute,
			      finding->excess.limit);
		break;
	case 'b':
		buffer_add_decimal(out, finding->branch_id);
		break;
	case 'B':
		buffer_add_string(out, finding->bridge);
		break;
	case 'j':
		buffer_add_decimal(out, finding->job_id);
		break;
	default:
		add_pause(out, finding);
	}
}

void finding_add_sentence(struct buffer *out, const struct finding *finding)
{
	for (const char *next = sentences[finding->cause]; *next; next++)
		if (*next == '%')
			add_member(out, finding, *++next);
		else
			buffer_add_byte(out, (uint8_t)*next);
}
