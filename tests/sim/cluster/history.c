#include "sim/cluster/history.h"

#include "sim/cluster/situations.h"
#include "sim/fail.h"
#include "sim/messages.h"

void history_release(struct history *history)
{
	for (unsigned number = 1; number <= MAX_MESSAGES; number++) {
		array_each(copy, &history->messages[number].copies)
			free(*copy);
		array_free(&history->messages[number].copies);
	}
	id_map_free(&history->copies_by_entry_id);
	array_free(&history->job_epochs);
	store_model_free(&history->store);
}

static struct copy_history *add_copy(struct history *history, unsigned number,
				     enum sim_place origin)
{
	struct copy_history *copy = NEW(struct copy_history);

	*copy = (struct copy_history){.number = number, .origin = origin, .stored_in = NOWHERE};
	array_push(&history->messages[number].copies, copy);
	return copy;
}

static size_t count_seen_copies(const struct message_history *message)
{
	size_t count = 0;

	array_each(copy, &message->copies)
		count += (*copy)->entry_id != 0;
	return count;
}

void history_send(struct history *history, unsigned number)
{
	struct message_history *message = &history->messages[number];
	struct copies due;

	coverage_count(SITUATION_RESEND_OF_STORED, count_seen_copies(message));
	if (message->attempts++)
		return;
	message->nodes_lost = history->nodes_lost;
	message->links_lost = history->links_lost;
	model_route(&history->model, number, &due);
	for (size_t i = 0; i < due.count; i++)
		add_copy(history, number, due.items[i].place);
}

/* A send to a list may be durable as a decision, which its participants have yet to apply. */
void history_send_confirmed(struct history *history, unsigned number)
{
	const struct send_model *send = &history->model.sends[number];
	struct message_history *message = &history->messages[number];

	if (send->tx)
		return;
	message->is_confirmed = true;
	expect(!send->persistent || place_set_is_list(send->destinations) ||
		       count_seen_copies(message) == message->copies.count,
	       "message %u was confirmed before it was durable", number);
}

/* If there was another attempt, that one may still have put the message in its queues. */
void history_send_refused(struct history *history, unsigned number)
{
	struct message_history *message = &history->messages[number];

	message->is_refused = true;
	if (message->attempts > 1)
		return;
	expect(!count_seen_copies(message), "message %u was refused, but had been queued", number);
	history->model.sends[number].stage = SEND_NONE;
}

void history_tx_committed(struct history *history, int tx)
{
	struct tx_history *transaction = &history->transactions[tx];

	expect(transaction->may_commit,
	       "transaction %d takes effect, though nobody has committed it", tx);
	expect(!transaction->is_rolled_back,
	       "transaction %d was rolled back, and has committed too", tx);
	transaction->is_committed = true;
}

void history_tx_rolled_back(struct history *history, int tx)
{
	struct tx_history *transaction = &history->transactions[tx];

	expect(!transaction->is_committed, "transaction %d has committed, and was rolled back too",
	       tx);
	expect(!transaction->must_survive, "prepared branch %d was rolled back by itself", tx);
	transaction->is_rolled_back = true;
}

static bool has_lost_node_since(const struct history *history, unsigned number)
{
	return history->nodes_lost != history->messages[number].nodes_lost;
}

/*
 * A non-persistent message is delivered before its transaction is durable. So it does not prove a
 * commit, and the new owner of a lost node's participant may enqueue it again.
 */
static struct copy_history *take_due_copy(struct history *history, unsigned number,
					  enum sim_place origin)
{
	const struct send_model *send = &history->model.sends[number];

	expect(send->stage != SEND_NONE, "message %u appears, though it was refused or never sent",
	       number);
	expect(!send->tx || history->transactions[send->tx].may_commit,
	       "message %u appears before its transaction commits", number);
	if (send->tx && send->persistent)
		history_tx_committed(history, send->tx);
	array_each(copy, &history->messages[number].copies)
		if (!(*copy)->entry_id && ((*copy)->origin == origin || origin == NOWHERE))
			return *copy;
	expect(!send->persistent && (send->tx || place_set_is_list(send->destinations)) &&
		       has_lost_node_since(history, number),
	       "message %u is doubled or astray, in %s", number, place_label(origin));
	return add_copy(history, number, origin);
}

/* Where the entry was first enqueued, or NOWHERE if its provenance may have forgotten that. */
static enum sim_place origin_of(const struct provenance *provenance, enum sim_place place)
{
	if (provenance->hop_count == LIMIT_HISTORY_HOPS)
		return NOWHERE;
	return provenance->hop_count ? place_find(provenance->hops[provenance->hop_count - 1].from)
				     : place;
}

/* The model of the store checks which copies a replay makes. */
struct copy_history *history_identify(struct history *history, const struct entry *entry,
				      const struct provenance *provenance, enum sim_place place)
{
	struct copy_history *copy = id_map_get(&history->copies_by_entry_id, entry->id);
	unsigned number = entry->body_bytes;

	expect(number && number <= MAX_MESSAGES, "message %u was never sent", number);
	if (!copy) {
		copy = provenance_was_replayed(provenance)
			       ? add_copy(history, number, place)
			       : take_due_copy(history, number, origin_of(provenance, place));
		copy->is_replayed = provenance_was_replayed(provenance);
		copy->entry_id = entry->id;
		id_map_put(&history->copies_by_entry_id, entry->id, copy);
	}
	expect(copy->number == number, "message %u has the entry id of message %u", number,
	       copy->number);
	return copy;
}

/* A dead letter loses its flag when it is moved or retried. */
static bool may_have_lost_flag(const struct provenance *provenance)
{
	for (size_t i = 1; i < provenance->hop_count; i++)
		if (provenance->hops[i].kind == HOP_DEAD_LETTERED)
			return true;
	return provenance->hop_count == LIMIT_HISTORY_HOPS;
}

/* A new owner whose wall clock is behind may take a delivered message to be still scheduled. */
static void check_flag(const struct history *history, struct copy_history *copy,
		       const struct envelope *envelope, uint64_t turn)
{
	bool may_look_scheduled = history->model.sends[copy->number].due_ms &&
				  has_lost_node_since(history, copy->number);

	if (!copy->first_delivery || turn < copy->first_delivery)
		copy->first_delivery = turn;
	if (!entry_is_redelivered(envelope->entry) && !may_have_lost_flag(&envelope->provenance) &&
	    !may_look_scheduled)
		copy->last_unflagged_delivery = MAX(copy->last_unflagged_delivery, turn);
	expect(copy->last_unflagged_delivery <= copy->first_delivery,
	       "message %u comes again without its flag", copy->number);
}

struct copy_history *history_deliver(struct history *history, const struct envelope *envelope,
				     enum sim_place place, uint64_t delivery_turn)
{
	bool is_queue = place < QUEUE_COUNT;
	struct copy_history *copy =
		history_identify(history, envelope->entry, &envelope->provenance, place);
	unsigned number = copy->number;

	send_check_body(envelope->message, number);
	expect(copy->was_stored || !history->model.sends[number].persistent,
	       "message %u was delivered before it was durable", number);
	expect(!is_queue || !history->paused_since[place] ||
		       delivery_turn <= history->paused_since[place],
	       "message %u was delivered in a pause of %s", number, place_label(place));
	check_flag(history, copy, envelope, delivery_turn);
	if (delivery_turn > copy->acknowledged_delivery) {
		expect(!copy->is_consumed && !copy->is_removed,
		       "message %u comes again after it was acknowledged", number);
		if (copy->acknowledged_in)
			history_tx_rolled_back(history, copy->acknowledged_in);
	}
	coverage_count(SITUATION_SUBSCRIPTION_DELIVERY, !is_queue);
	coverage_count(SITUATION_REDELIVERY, copy->last_delivery);
	if (delivery_turn >= copy->last_delivery)
		copy->delivered_from = place;
	copy->last_delivery = MAX(copy->last_delivery, delivery_turn);
	return copy;
}

/* The acknowledgement of a delivery that a later one has replaced can have no effect. */
void history_acknowledge(struct history *history, struct copy_history *copy, uint64_t delivery_turn,
			 int client, int tx)
{
	if (delivery_turn == copy->last_delivery) {
		copy->acknowledged_delivery = delivery_turn;
		copy->acknowledger = client;
		copy->acknowledged_in = tx;
	} else if (tx) {
		history_tx_rolled_back(history, tx);
	}
}

void history_acknowledgement_confirmed(struct copy_history *copy, uint64_t delivery_turn)
{
	expect(delivery_turn == copy->last_delivery,
	       "the acknowledgement of message %u was confirmed, but the message came again",
	       copy->number);
	expect(!copy->was_stored || copy->is_removed,
	       "the acknowledgement of message %u was confirmed before it was durable",
	       copy->number);
	copy->is_consumed = true;
}

static void check_trace(const struct history *history, const struct copy_history *copy)
{
	const struct store_model *store = &history->store;
	const struct stored_entry *entry = store_model_entry(store, copy->entry_id);

	if (!history->model.sends[copy->number].persistent)
		return;
	expect(copy->is_replayed || entry->event_counts[TRACE_SENT] ==
					    store_model_traces(store, copy->origin, copy->number),
	       "the trace has the send of message %u %u times", copy->number,
	       entry->event_counts[TRACE_SENT]);
	expect(entry->event_counts[TRACE_ACKNOWLEDGED] ==
		       store_model_traces(store, copy->delivered_from, copy->number),
	       "the trace has the acknowledgement of message %u %u times", copy->number,
	       entry->event_counts[TRACE_ACKNOWLEDGED]);
	expect(!entry->event_counts[TRACE_ACKNOWLEDGED] ||
		       entry->acknowledger == copy->acknowledger,
	       "the trace has the wrong consumer of message %u", copy->number);
	coverage_count(SITUATION_TRACED_ONCE,
		       entry->event_counts[TRACE_SENT] && entry->event_counts[TRACE_ACKNOWLEDGED]);
}

/* The model of the store checks that nothing leaves the trash without a cause. */
static bool has_ended_in_trash(const struct history *history, const struct copy_history *copy)
{
	const struct stored_entry *entry = store_model_entry(&history->store, copy->entry_id);

	if (copy->entry_id)
		return entry && entry->is_trashed;
	/* Neither a client nor a row has shown which id a non-persistent copy has. */
	array_each(other, &history->store.entries)
		if ((*other)->is_trashed && (*other)->trashed_number == copy->number &&
		    !id_map_get(&history->copies_by_entry_id, (*other)->id))
			return true;
	return false;
}

static void check_message(const struct history *history, unsigned number)
{
	const struct send_model *send = &history->model.sends[number];
	const struct message_history *message = &history->messages[number];
	bool is_owed = send->tx ? history->transactions[send->tx].is_committed
				: message->is_confirmed || count_seen_copies(message);

	/* A non-persistent message ends with its node, or is discarded when it expires. */
	if (!is_owed ||
	    (!send->persistent && (send->expires_ms || has_lost_node_since(history, number))))
		return;
	array_each(item, &message->copies) {
		const struct copy_history *copy = *item;

		if (has_ended_in_trash(history, copy))
			continue;
		expect(copy->last_delivery && copy->acknowledged_delivery == copy->last_delivery,
		       "the copy of message %u for %s is lost", number, place_label(copy->origin));
		check_trace(history, copy);
	}
}

void history_check_complete(const struct history *history)
{
	for (unsigned number = 1; number <= MAX_MESSAGES; number++)
		check_message(history, number);
	for (int tx = 1; tx <= MAX_TRANSACTIONS; tx++)
		coverage_count(SITUATION_COMMITTED_IN_DOUBT,
			       history->transactions[tx].is_committed &&
				       !history->transactions[tx].is_confirmed);
}
