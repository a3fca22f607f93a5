/* Chooses what a run traces, keeps in the trash and retains, and for how long. */
#include "broker/queue/policy.h"
#include "sim/fail.h"
#include "sim/roll.h"
#include "sim/stored/store_model.h"

/* Off, soon reached, or not reached while the clients work. */
static int64_t roll_age_ms(uint64_t *dice, int64_t longest_ms)
{
	unsigned choice = roll(dice, 8);

	if (choice == 0)
		return 0;
	return choice < 3 ? 1 + roll(dice, (unsigned)longest_ms / 16) : longest_ms;
}

static uint64_t roll_bound_bytes(uint64_t *dice, unsigned low_bytes)
{
	return roll(dice, 4) ? MIB : roll(dice, low_bytes);
}

struct history_rules history_rules_roll(uint64_t *dice, int64_t longest_ms)
{
	struct history_rules rules = {0};
	bool traces_all = roll(dice, 2);

	rules.limits.trace_ms = roll_age_ms(dice, longest_ms);
	rules.limits.trace_bytes = roll_bound_bytes(dice, 4 * KIB);
	rules.limits.trash_ms = roll_age_ms(dice, longest_ms);
	rules.limits.trash_bytes = roll_bound_bytes(dice, 4 * KIB);
	rules.limits.retention_bytes = roll_bound_bytes(dice, 8 * KIB);
	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++) {
		rules.traced[place] = traces_all ? TRACED_ALL : roll(dice, TRACED_NONE + 1);
		rules.retain_ms[place] = roll_age_ms(dice, longest_ms);
	}
	/* The policy for the pattern also applies to the topics that match it. */
	for (enum sim_place topic = TOPIC_X; topic <= TOPIC_Y; topic++) {
		rules.traced[topic] = rules.traced[TOPIC_WILDCARD];
		rules.retain_ms[topic] = rules.retain_ms[TOPIC_WILDCARD];
	}
	return rules;
}

void history_rules_apply(const struct history_rules *rules, struct broker *broker)
{
	static const char *const choices[] = {
		[TRACED_PERSISTENT] = "persistent", [TRACED_ALL] = "all", [TRACED_NONE] = "off"};
	struct buffer list = {0};
	struct status status;

	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++) {
		if (place == TOPIC_X || place == TOPIC_Y)
			continue;
		sim_trace("%s: trace %s, retains for %d ms", place_label(place),
			  choices[rules->traced[place]], (int)rules->retain_ms[place]);
		list.length = 0;
		properties_add(&list, SLICE("trace"),
			       value_string(slice_of(choices[rules->traced[place]])));
		if (rules->retain_ms[place])
			properties_add(&list, SLICE("retain_ms"),
				       value_long(rules->retain_ms[place]));
		expect(policy_put(broker, place_named(place).name, POLICY_FOR_BOTH,
				  (struct attribute_change){buffer_slice(&list), true}, &status),
		       "%s", status.detail);
	}
	buffer_free(&list);
}

bool history_rules_keep_trash(const struct history_rules *rules)
{
	return rules->limits.trash_ms && rules->limits.trash_bytes;
}

struct slice client_address(int client)
{
	return (struct slice){&"0123456789"[client], 1};
}

bool store_model_traces(const struct store_model *store, enum sim_place place, unsigned number)
{
	const struct history_rules *rules = &store->rules;

	if (place == NOWHERE || !rules->limits.trace_ms || !rules->limits.trace_bytes)
		return false;

	enum traced_messages traced = rules->traced[place_destination(place)];

	return traced == TRACED_ALL ||
	       (traced == TRACED_PERSISTENT && store->sends[number].persistent);
}
