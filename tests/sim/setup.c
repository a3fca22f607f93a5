#include "sim/setup.h"

#include "broker/queue/policy.h"
#include "broker/queue/registry.h"
#include "broker/queue/subscription.h"
#include "sim/fail.h"
#include "sim/messages.h"
#include "sim/roll.h"

static void roll_limits(const struct setup *setup, enum sim_place place, struct buffer *list)
{
	static const char *const behaviours[] = {"flow_control", "reject_newest", "remove_oldest",
						 "remove_low_priority"};
	struct destination_model *rules = &setup->model->destinations[place];
	unsigned behaviour = roll(setup->dice, COUNT_OF(behaviours));

	if (!setup->may_limit || roll(setup->dice, 2))
		return;
	rules->max_messages = 1 + roll(setup->dice, roll(setup->dice, 4) ? 12 : 2);
	rules->discards = behaviour >= 2 && setup->may_discard && roll(setup->dice, 2);
	/* The dead-letter queue would get back what it evicted, so it blocks producers instead. */
	rules->evicts = behaviour >= 2 && (place != DEAD || rules->discards);
	sim_trace("  at most %u, %s%s", rules->max_messages, behaviours[behaviour],
		  rules->discards ? ", discarding" : "");
	properties_add(list, SLICE("max_messages"), value_long(rules->max_messages));
	properties_add(list, SLICE("limit_behavior"),
		       value_string(slice_of(behaviours[behaviour])));
}

static void roll_forwards(const struct setup *setup, struct destination_model *rules,
			  place_set queues, struct buffer *list)
{
	struct buffer forwards = {0};

	for (enum sim_place queue = 0; queue < QUEUE_COUNT; queue++) {
		if (!place_is_in(queue, queues) || roll(setup->dice, 2))
			continue;
		bool only_odd = roll(setup->dice, 2);

		rules->forwards[queue] = only_odd ? FORWARDS_ODD : FORWARDS_ALL;
		sim_trace("  forwards to %s%s", place_label(queue), only_odd ? ", odd" : "");
		properties_add(&forwards, place_named(queue).name,
			       value_string(only_odd ? SLICE(ODD_SELECTOR) : SLICE("")));
	}
	if (forwards.length)
		properties_add(
			list, SLICE("forward_to"),
			(struct value){.type = VALUE_BYTES, .text = buffer_slice(&forwards)});
	buffer_free(&forwards);
}

/* Gives a destination random attributes. A topic may get `forward_to` for any of `queues`. */
static void configure(const struct setup *setup, enum sim_place place, place_set queues)
{
	struct destination_model *rules = &setup->model->destinations[place];
	struct buffer list = {0};
	struct status status;

	rules->configured = true;
	rules->redeliveries = roll(setup->dice, 4);
	rules->ordered = place < DEAD && !roll(setup->dice, 3);
	sim_trace("%s: %u redeliveries%s", place_label(place), rules->redeliveries,
		  rules->ordered ? ", ordered" : "");
	roll_limits(setup, place, &list);
	roll_forwards(setup, rules, queues, &list);
	if (rules->ordered)
		properties_add(&list, SLICE("ordered"), value_boolean(true));
	properties_add(&list, SLICE("max_redeliveries"), value_long(rules->redeliveries));
	properties_add(&list, SLICE("redelivery_delay_ms"),
		       value_long(100 * (int64_t)roll(setup->dice, 2)));
	properties_add(&list, SLICE("dead_letter_non_persistent"), value_boolean(true));
	properties_add(&list, SLICE("dead_letter_evicted"), value_boolean(!rules->discards));

	struct destination *destination =
		policies_configure(setup->broker, place_named(place),
				   (struct attribute_change){buffer_slice(&list), true}, &status);

	expect(destination, "%s", status.detail);
	buffer_free(&list);
}

static void create_subscription(const struct setup *setup, enum sim_place place)
{
	struct selector *selector;
	struct status status;

	expect(selector_parse(place == TAKES_ODD ? SLICE(ODD_SELECTOR) : SLICE(""), &selector,
			      &status),
	       "%s", status.detail);
	subscription_create_durable(
		registry_find(setup->broker->registry, DESTINATION_TOPIC, place_named(place).name),
		&(struct subscription_spec){.id = place_named(place).subscription}, selector);
}

void setup_run(const struct setup *setup)
{
	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++)
		setup->model->destinations[place].redeliveries = DEFAULT_REDELIVERIES;
	history_rules_apply(setup->history, setup->broker);
	for (enum sim_place place = QUEUE_A; place <= DEAD; place++)
		configure(setup, place, 0);
	configure(setup, TOPIC_X, place_bit(QUEUE_B) | place_bit(QUEUE_FORWARD));
	configure(setup, TOPIC_WILDCARD, 0);
	if (roll(setup->dice, 2))
		configure(setup, TOPIC_VIRTUAL,
			  place_bit(QUEUE_VIRTUAL) | place_bit(QUEUE_FORWARD));
	for (enum sim_place place = TAKES_ALL; place < FIRST_PLAIN; place++)
		create_subscription(setup, place);
}
