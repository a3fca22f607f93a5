/*
 * Converts <redeliveryPlugin> to the attributes of redelivery. Any thread.
 *
 * The plugin starts to count when the client gives up, whereas the attributes also count the
 * client's own redeliveries. They are converted for a Java client that makes the default number.
 */

#include <inttypes.h>
#include <math.h>

#include "admin/convert/destination_map.h"
#include "admin/convert/parts.h"
#include "format/timestamp.h"

/* ActiveMQ's defaults, for the plugin and the client alike. */
enum {
	DEFAULT_REDELIVERIES = 6,
	DEFAULT_DELAY_MS = 1000,
	DEFAULT_MULTIPLIER = 5,
};

/* A delay that is rounded to at least this many milliseconds is off by at most a tenth. */
enum {
	MIN_ROUNDED_DELAY_MS = 5,
};

struct backoff {
	int64_t delay_ms;
	double multiplier;
};

/*
 * Returns a backoff that has grown to the wanted delay when the client gives up. If that would
 * start too low for whole milliseconds, it grows at another rate.
 */
static struct backoff start_earlier(struct backoff wanted)
{
	double delay_ms = (double)wanted.delay_ms / pow(wanted.multiplier, DEFAULT_REDELIVERIES);
	struct backoff early = {MAX(llround(delay_ms), 1), wanted.multiplier};

	if (early.delay_ms < MIN_ROUNDED_DELAY_MS) {
		double growth = (double)wanted.delay_ms / (double)early.delay_ms;

		early.multiplier = round(pow(growth, 1.0 / DEFAULT_REDELIVERIES) * 100) / 100;
	}
	return early;
}

static void set_backoff(struct conversion *conversion, struct xml_place place, json_t *attributes,
			struct backoff backoff)
{
	if (backoff.delay_ms > 0 && backoff.multiplier > 1) {
		char multiplier[32];

		snprintf(multiplier, sizeof(multiplier), "%g", backoff.multiplier);
		conversion_note(conversion, NOTE_CHANGED, place,
				"The delay also grows during a Java client's own redeliveries, so "
				"it starts lower. For clients that make none, set "
				"redelivery_delay_ms to %" PRId64
				" and redelivery_multiplier to %s.",
				backoff.delay_ms, multiplier);
		backoff = start_earlier(backoff);
	}
	map_set_attribute(conversion, place, attributes, "redelivery_delay_ms",
			  value_long(backoff.delay_ms));
	map_set_attribute(conversion, place, attributes, "redelivery_multiplier",
			  value_double(backoff.multiplier));
}

static void read_delays(struct conversion *conversion, struct xml_element *policy,
			json_t *attributes)
{
	struct xml_place whole = AT(policy, NULL);
	bool backs_off = conversion_flag(conversion, AT(policy, "useExponentialBackOff"), false);
	double multiplier =
		conversion_real(conversion, AT(policy, "backOffMultiplier"), DEFAULT_MULTIPLIER);
	int64_t first_ms = conversion_integer(conversion, AT(policy, "initialRedeliveryDelay"),
					      DEFAULT_DELAY_MS);
	int64_t later_ms =
		conversion_integer(conversion, AT(policy, "redeliveryDelay"), DEFAULT_DELAY_MS);
	int64_t longest_ms =
		conversion_integer(conversion, AT(policy, "maximumRedeliveryDelay"), -1);
	bool grows = backs_off && multiplier > 1;
	/* Without growth, the one delay is that which the file states. */
	bool uses_first = grows ? first_ms > 0 : !xml_find_attribute(policy, "redeliveryDelay");
	int64_t delay_ms = MIN(uses_first ? first_ms : later_ms, YEAR_MS);

	if (delay_ms != first_ms || (!grows && delay_ms != later_ms))
		conversion_note(
			conversion, NOTE_CHANGED, whole,
			"The first redelivery has no delay of its own, so the delays start at "
			"%" PRId64 " ms; change redelivery_delay_ms if that does not suit.",
			delay_ms);
	if (!grows || longest_ms < 0 || longest_ms > YEAR_MS)
		longest_ms = YEAR_MS;
	set_backoff(conversion, whole, attributes,
		    (struct backoff){delay_ms, grows ? multiplier : 1});
	map_set_attribute(conversion, whole, attributes, "redelivery_max_delay_ms",
			  value_long(MAX(longest_ms, delay_ms)));
}

static void read_policy(struct conversion *conversion, struct xml_element *policy,
			enum destination_type type, json_t *attributes)
{
	struct xml_place limit = AT(policy, "maximumRedeliveries");
	int64_t most = conversion_integer(conversion, limit, DEFAULT_REDELIVERIES);

	(void)type;
	map_set_attribute(conversion, limit, attributes, "max_redeliveries",
			  most < 0 ? (struct value){.type = VALUE_NULL}
				   : value_long(most + DEFAULT_REDELIVERIES));
	if (most >= 0)
		conversion_note(conversion, NOTE_CHANGED, limit,
				"max_redeliveries is %" PRId64
				", since it includes the %d that a Java client makes by default. "
				"For clients that make none, such as those of STOMP and AMQP, set "
				"it to %" PRId64 ".",
				most + DEFAULT_REDELIVERIES, DEFAULT_REDELIVERIES, most);
	read_delays(conversion, policy, attributes);
}

void convert_redelivery_plugin(struct conversion *conversion, struct xml_element *plugins)
{
	static const struct map_syntax syntax = {.list = "redeliveryPolicyEntries",
						 .entry = "redeliveryPolicy",
						 .read = read_policy};
	static const char *const keeps[] = {"fallbackToDeadLetter",
					    "sendToDlqIfMaxRetriesExceeded"};
	struct xml_element *plugin = xml_take_child(plugins, "redeliveryPlugin");
	struct xml_element *property = xml_take_child(plugin, "redeliveryPolicyMap");

	if (!plugin)
		return;
	for (size_t i = 0; i < COUNT_OF(keeps); i++)
		if (!conversion_flag(conversion, AT(plugin, keeps[i]), true))
			conversion_note(conversion, NOTE_OMITTED, AT(plugin, keeps[i]),
					"Dead letters are kept; to discard them, set "
					"dead_letter_queue to null in a policy.");
	destination_map_convert(conversion, xml_take_child(property, "redeliveryPolicyMap"),
				&syntax);
}
