/*
 * Requires a cause for each change: entries appear, go, move and are dead-lettered only by rule.
 */
#include "sim/step.h"

#include "sim/fail.h"
#include "sim/situations.h"

static struct transition *transition_of(const struct step *step, const struct item *item)
{
	return &step->transitions.items[item - step->model->items.items];
}

static void pair_up(struct step *step)
{
	const struct model *model = step->model;

	array_each(item, &model->items) {
		array_push(&step->transitions, (struct transition){.was = *item});
		step->depths_before[item->place]++;
	}
	array_each(entry, &step->observation->entries) {
		const struct item *item = model_find(model, entry->id);

		expect(entry->number && entry->number <= MAX_MESSAGES, "message %u was never sent",
		       entry->number);
		expect(!item ||
			       (item->number == entry->number && !transition_of(step, item)->entry),
		       "message %u has the id of another entry", entry->number);
		if (item)
			transition_of(step, item)->entry = entry;
		else
			array_push(&step->new_entries, entry);
	}
}

static void notice_commit(struct model *model, int tx)
{
	if (tx && model->transactions[tx].stage == TX_COMMITTING)
		model_set_stage(model, tx, TX_COMMITTED);
}

/* If any effect of a transaction is visible it has committed, and all must be visible. */
static void notice_commits(const struct step *step)
{
	struct model *model = step->model;

	array_each(entry, &step->new_entries)
		notice_commit(model, model->sends[(*entry)->number].tx);
	array_each(item, &model->items)
		if (!transition_of(step, item)->entry && !place_is_in(item->place, model->closing))
			notice_commit(model, item->acked_in);
}

static bool is_waiting(const struct item *item)
{
	return item->holder == NOBODY && !item->acked_in;
}

static bool is_covered_by_job(const struct model *model, const struct item *item, unsigned action)
{
	return item->covered && model->job.action == action && is_waiting(item);
}

static bool is_dead_letter(const struct item *item)
{
	return item->origin != NOWHERE;
}

static bool may_be_evicted(const struct step *step, const struct item *item)
{
	enum sim_place place = item->place;
	const struct destination_model *rules = model_rules(step->model, place);
	unsigned most_at_once =
		step->depths_before[place] + step->sent_to[place] + step->moved_to[place];

	return rules->evicts && step->sent_to[place] && most_at_once > rules->max_messages &&
	       is_waiting(item) && !item->acked && !is_dead_letter(item);
}

/* Only the destinations that the operator configures have `dead_letter_non_persistent`. */
static bool is_discarded_at_expiry(const struct model *model, const struct item *item)
{
	return !item->durable && !model_rules(model, item->place)->configured && is_waiting(item) &&
	       model_has_expired(model, item);
}

/* The events by which an item that is gone may have left. */
static void expect_departure(const struct step *step, const struct item *item, bool purged,
			     bool committed)
{
	struct model *model = step->model;
	bool is_closing = place_is_in(item->place, model->closing);
	bool may_be_acknowledged = item->acked || committed || (is_closing && item->acked_in);
	bool is_evicted = model_rules(model, item->place)->discards && may_be_evicted(step, item);
	struct expected_event *event = model_expect(
		model, item,
		(unsigned)may_be_acknowledged << TRACE_ACKNOWLEDGED |
			(unsigned)(purged || (is_closing && !item->acked)) << TRACE_DELETED |
			(unsigned)is_evicted << TRACE_EVICTED |
			(unsigned)is_discarded_at_expiry(model, item) << TRACE_EXPIRED);

	event->client = item->taker;
	event->job_id = purged ? model->job.id : 0;
	event->may_lag = is_closing;
}

static void check_removal(const struct step *step, const struct item *item)
{
	struct model *model = step->model;
	bool purged = is_covered_by_job(model, item, PURGES) && !item->acked;
	bool committed =
		item->acked_in && model->transactions[item->acked_in].stage == TX_COMMITTED;
	bool discarded =
		(model_rules(model, item->place)->discards && may_be_evicted(step, item)) ||
		is_discarded_at_expiry(model, item);

	expect(item->acked || purged || committed || discarded ||
		       place_is_in(item->place, model->closing),
	       "message %u is lost from %s", item->number, place_label(item->place));
	expect_departure(step, item, purged, committed);
	if (purged)
		model_trash(model, item);
	model->job.changed += purged && !discarded;
	model->job.unsure += item->covered && discarded;
	model->transactions[item->acked_in].stored |= item->durable;
}

static void arrive(struct step *step, struct item *item, enum sim_place place)
{
	transition_of(step, item)->arrived = true;
	item->place = place;
	item->changed_turn = step->model->turn;
	item->attempts = item->strict_rank = item->returned_turn = 0;
	item->covered = false;
}

/* Checks the cause of a dead-lettering. A dead letter in DEAD has no limit on attempts. */
static void dead_letter(struct step *step, struct item *item)
{
	struct model *model = step->model;
	enum sim_place place = item->place;
	const struct destination_model *rules = model_rules(model, place);
	bool is_spent =
		item->attempts > rules->redeliveries && !(place == DEAD && is_dead_letter(item));
	bool is_evicted = !rules->discards && may_be_evicted(step, item);

	expect(is_waiting(item) && (model_has_expired(model, item) || is_spent || is_evicted),
	       "message %u died in %s without a cause", item->number, place_label(place));
	model_expect(model, item,
		     (unsigned)model_has_expired(model, item) << TRACE_EXPIRED |
			     (unsigned)is_evicted << TRACE_EVICTED)
		->is_optional = is_spent;
	model_expect(model, item, 1U << TRACE_DEAD_LETTERED)->to = DEAD;
	model->job.unsure += item->covered;
	item->origin = place;
	item->was_dead_lettered = item->is_timeless = true;
	arrive(step, item, DEAD);
}

static void move(struct step *step, struct item *item, enum sim_place place)
{
	struct model *model = step->model;
	bool retried = is_covered_by_job(model, item, RETRIES) && place == item->origin;

	expect(retried || (is_covered_by_job(model, item, MOVES) && place == model->job.target),
	       "message %u moved from %s to %s by itself", item->number, place_label(item->place),
	       place_label(place));

	struct expected_event *event = model_expect(model, item, 1U << TRACE_MOVED);

	event->to = place;
	event->job_id = model->job.id;
	model->job.changed++;
	if (retried)
		item->origin = NOWHERE;
	arrive(step, item, place);
}

/* An entry that is dead-lettered within DEAD shows only by moving to the tail. */
static bool is_dead_lettered(const struct transition *transition)
{
	const struct observed_entry *entry = transition->entry;

	if (entry->place != DEAD)
		return false;
	if (transition->is_new)
		return entry->is_dead_letter;
	return transition->was.place != DEAD ||
	       (entry->is_dead_letter && entry->position != transition->was.position);
}

/* A retry of an entry that was dead-lettered within DEAD keeps its queue, but is a move. */
static bool has_moved(const struct transition *transition)
{
	return transition->entry->place != transition->was.place ||
	       (is_dead_letter(&transition->was) && !transition->entry->is_dead_letter);
}

static void change_priority(struct model *model, struct item *item, unsigned priority)
{
	const struct job_model *job = &model->job;

	expect(((is_covered_by_job(model, item, REPRIORITIZES) && priority == job->priority) ||
		(is_covered_by_job(model, item, RESTORES_PRIORITIES) &&
		 item->priority == job->priority)) &&
		       !model_rules(model, item->place)->ordered,
	       "message %u changed its priority by itself", item->number);
	model_expect(model, item, 1U << TRACE_REPRIORITIZED)->job_id = job->id;
	item->priority = priority;
	item->changed_turn = model->turn;
	model->job.changed++;
}

static void check_remaining(struct step *step, struct item *item)
{
	const struct observed_entry *entry = transition_of(step, item)->entry;
	struct model *model = step->model;

	expect(!item->acked && (!item->acked_in ||
				model->transactions[item->acked_in].stage != TX_COMMITTED),
	       "message %u is acknowledged, and still there", entry->number);
	if (entry->priority != item->priority)
		change_priority(model, item, entry->priority);
	if (is_dead_lettered(transition_of(step, item)))
		dead_letter(step, item);
	else if (has_moved(transition_of(step, item)))
		move(step, item, entry->place);
	expect((entry->state == SEEN_HELD) == !!item->acked_in &&
		       (entry->state == SEEN_IN_FLIGHT) == (item->holder != NOBODY) &&
		       entry->is_dead_letter == is_dead_letter(item),
	       "message %u is in the wrong state, %d", entry->number, entry->state);
	item->position = entry->position;
	item->state = entry->state;
}

/* Entries that stay keep their positions. Arrivals join the tail, in the order that they had. */
static void check_position(const struct step *step, const struct item *item)
{
	const struct transition *own = transition_of(step, item);

	if (!own->arrived) {
		expect(own->was.position == item->position, "message %u changed its position",
		       item->number);
		return;
	}
	array_each(other, &step->model->items) {
		const struct transition *its = transition_of(step, other);

		if (!its->entry || other->place != item->place)
			continue;
		bool same_order = own->is_new && its->is_new && !is_dead_lettered(own) &&
				  !is_dead_lettered(its) &&
				  sends_are_ordered(step->model, other->number, item->number);
		bool same_move = !own->is_new && !its->is_new && item->place != DEAD &&
				 its->was.place == own->was.place &&
				 other->priority == item->priority &&
				 its->was.position < own->was.position;

		expect(other->position < item->position ||
			       !(same_order || same_move || !its->arrived),
		       "message %u overtook %u", item->number, other->number);
	}
}

static bool has_waited_throughout(const struct transition *transition)
{
	return transition->entry && !transition->arrived &&
	       transition->was.state < SEEN_IN_FLIGHT && transition->entry->state < SEEN_IN_FLIGHT;
}

/* The entries of a subscription that were in flight or held, which its limit leaves out. */
static unsigned uncounted_entries(const struct step *step, enum sim_place place)
{
	unsigned count = 0;

	array_each(transition, &step->transitions) {
		const struct observed_entry *entry = transition->entry;

		count += place >= DESTINATION_COUNT && entry && entry->place == place &&
			 (entry->state >= SEEN_IN_FLIGHT ||
			  (!transition->arrived && transition->was.state >= SEEN_IN_FLIGHT));
	}
	return count;
}

/* A queue that evicts exceeds its limit only if it has nothing left that it may evict. */
static void check_evictions(const struct step *step, enum sim_place place, unsigned depth)
{
	const struct model *model = step->model;
	unsigned most = MAX(model_rules(model, place)->max_messages, step->depths_before[place]);
	bool spared = false;

	array_each(item, &model->items) {
		if (item->place != place || !has_waited_throughout(transition_of(step, item)))
			continue;
		spared |= is_dead_letter(item);
		expect(depth <= most + step->moved_to[place] || is_dead_letter(item),
		       "%s is over its limit, and has not evicted message %u", place_label(place),
		       item->number);
	}
	array_each(transition, &step->transitions)
		coverage_count(SITUATION_DEAD_LETTER_SPARED,
			       spared && transition->was.place == place && !transition->was.acked &&
				       is_waiting(&transition->was) &&
				       (!transition->entry || is_dead_lettered(transition)));
}

/*
 * Two kinds of queue may exceed their limit: DEAD, which takes dead letters when full, and a
 * non-durable subscription that was made after a transaction had reserved its room.
 */
static void check_limits(const struct step *step)
{
	unsigned depths[PLACE_COUNT] = {0};

	array_each(entry, &step->observation->entries)
		depths[entry->place]++;
	for (enum sim_place place = 0; place < PLACE_COUNT; place++) {
		const struct destination_model *rules = model_rules(step->model, place);

		if (rules->evicts && step->sent_to[place])
			check_evictions(step, place,
					depths[place] - uncounted_entries(step, place));
		else if (!rules->evicts && place != DEAD && place < FIRST_PLAIN)
			expect(!rules->max_messages || depths[place] <= rules->max_messages,
			       "%s is over its limit", place_label(place));
	}
}

static int compare_items(const void *a, const void *b)
{
	uint64_t one = ((const struct item *)a)->id;
	uint64_t other = ((const struct item *)b)->id;

	return (one > other) - (one < other);
}

/* Keeps only the items that the broker still has, sorted by id. */
static void drop_removed_items(const struct step *step)
{
	struct model *model = step->model;
	bool has_new = model->items.count > step->old_item_count;
	size_t kept = 0;

	for (size_t i = 0; i < step->transitions.count; i++)
		if (step->transitions.items[i].entry)
			model->items.items[kept++] = model->items.items[i];
	model->items.count = kept;
	if (has_new)
		qsort(model->items.items, kept, sizeof(struct item), compare_items);
}

void model_step(struct model *model, const struct observation *observation)
{
	struct step step = {
		.model = model, .observation = observation, .old_item_count = model->items.count};

	model->now_ms = observation->now_ms;
	pair_up(&step);
	step_follow_destinations(&step);
	step_match_returns(&step);
	notice_commits(&step);
	step_match_sends(&step);
	array_each(transition, &step.transitions)
		if (transition->entry && (is_dead_lettered(transition) || has_moved(transition)))
			step.moved_to[transition->entry->place]++;
	array_each(item, &model->items) {
		if (transition_of(&step, item)->entry)
			check_remaining(&step, item);
		else
			check_removal(&step, item);
	}
	array_each(item, &model->items)
		if (transition_of(&step, item)->entry)
			check_position(&step, item);
	check_limits(&step);
	drop_removed_items(&step);
	step_end_groups(&step);
	step_note_use(&step);
	model->closing = 0;
	array_free(&step.transitions);
	array_free(&step.new_entries);
}
