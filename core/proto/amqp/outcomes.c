/*
 * The outcomes that receivers give to their deliveries. Loop thread. The broker settles an outcome
 * only once it is durable, which in a transaction means committed.
 *
 * A delivery's context is NULL until it has an outcome. It is then its `amqp_acceptance` if it has
 * one, and otherwise its link.
 */
#include "proto/amqp/client.h"

static void settle_delivery(struct amqp_link *link, pn_delivery_t *delivery)
{
	pn_delivery_settle(delivery);
	if (link->size_limit.excess && link->consumer)
		amqp_schedule_flow(link);
}

/* False if the delivery has no terminal outcome and is not settled yet. */
static bool read_outcome(pn_delivery_t *delivery, uint64_t remote, struct buffer *cause,
			 enum outcome *outcome)
{
	pn_disposition_t *state = pn_delivery_remote(delivery);

	*outcome = OUTCOME_FAILED;
	if (remote == PN_ACCEPTED) {
		*outcome = OUTCOME_ACCEPTED;
	} else if (remote == PN_REJECTED) {
		*outcome = OUTCOME_REJECTED;
		buffer_add_string(cause, "The consumer rejected it. ");
		amqp_add_condition(cause, pn_disposition_condition(state));
	} else if (remote == PN_MODIFIED && pn_disposition_is_undeliverable(state)) {
		*outcome = OUTCOME_REJECTED;
		buffer_add_string(cause, "The consumer found it undeliverable.");
	} else if (remote == PN_MODIFIED && pn_disposition_is_failed(state)) {
		buffer_add_string(cause, "The consumer failed to process it.");
	} else if (remote == PN_MODIFIED || remote == PN_RELEASED) {
		*outcome = OUTCOME_RELEASED;
	} else {
		buffer_add_string(cause, "The consumer settled it without an outcome.");
		return pn_delivery_settled(delivery);
	}
	return true;
}

static void reply_to_disposition(const struct amqp_reply *reply, const struct status *refusal)
{
	uint64_t state = pn_delivery_remote_state(reply->delivery);

	if (refusal)
		amqp_fail(reply->link->client, NULL, refusal);
	if (state == PN_ACCEPTED || reply->transaction_id)
		pn_delivery_update(reply->delivery,
				   amqp_accept_in(reply->delivery, reply->transaction_id));
	settle_delivery(reply->link, reply->delivery);
}

static void accept_provisionally(struct amqp_link *link, pn_delivery_t *delivery,
				 const struct amqp_delivery_state *delivery_state)
{
	struct amqp_acceptance *acceptance = NEW(struct amqp_acceptance);

	acceptance->link = link;
	acceptance->delivery = delivery;
	list_append(&link->acceptances, &acceptance->in_link);
	list_append(delivery_state->acceptances, &acceptance->in_transaction);
	pn_delivery_set_context(delivery, acceptance);
	pn_delivery_update(delivery, amqp_accept_in(delivery, delivery_state->transaction_id));
	link->client->ops->settle(link->client->session,
				  (struct settlement){.entry_id = engine_tag(delivery),
						      .outcome = OUTCOME_PROVISIONAL,
						      .transaction = delivery_state->transaction},
				  NULL);
}

static void settle(struct amqp_link *link, pn_delivery_t *delivery,
		   const struct amqp_delivery_state *delivery_state, struct settlement settlement)
{
	struct request *request = NULL;

	if (delivery_state->transaction && settlement.outcome == OUTCOME_ACCEPTED &&
	    !pn_delivery_settled(delivery)) {
		accept_provisionally(link, delivery, delivery_state);
		return;
	}
	settlement.entry_id = engine_tag(delivery);
	if (delivery_state->transaction && settlement.outcome != OUTCOME_RELEASED) {
		settlement.transaction = delivery_state->transaction;
		if (settlement.outcome == OUTCOME_REJECTED)
			settlement.outcome = OUTCOME_FAILED;
	}
	/* A peer that has not settled waits until the outcome is durable. */
	pn_delivery_set_context(delivery, link);
	if (pn_delivery_settled(delivery))
		settle_delivery(link, delivery);
	else
		request = amqp_defer_reply(
			(struct amqp_reply){.link = link,
					    .delivery = delivery,
					    .transaction_id = delivery_state->transaction_id,
					    .send = reply_to_disposition});
	link->client->ops->settle(link->client->session, settlement, request);
}

void amqp_on_disposition(struct amqp_link *link, pn_delivery_t *delivery)
{
	struct settlement settlement = {0};
	struct buffer cause = {0};
	struct amqp_delivery_state delivery_state;
	struct status refusal;

	if (!link->consumer || pn_delivery_get_context(delivery))
		return;
	if (!amqp_read_delivery_state(link->client, delivery, &delivery_state, &refusal)) {
		/* After a rollback, a receiver may settle and keep the state that it gave. */
		if (pn_delivery_local_state(delivery) != AMQP_TRANSACTIONAL_STATE) {
			amqp_fail(link->client, AMQP_UNKNOWN_TRANSACTION, &refusal);
			return;
		}
		delivery_state = (struct amqp_delivery_state){0};
	}
	if (read_outcome(delivery, delivery_state.outcome, &cause, &settlement.outcome)) {
		settlement.cause = cause.length ? buffer_string(&cause) : NULL;
		settle(link, delivery, &delivery_state, settlement);
	}
	buffer_free(&cause);
}

void amqp_acceptance_free(struct amqp_acceptance *acceptance)
{
	pn_delivery_set_context(acceptance->delivery, acceptance->link);
	link_remove(&acceptance->in_link);
	link_remove(&acceptance->in_transaction);
	free(acceptance);
}

void amqp_settle_acceptances(struct list *acceptances, bool committed)
{
	list_each(acceptance, acceptances, struct amqp_acceptance, in_transaction) {
		struct amqp_link *link = acceptance->link;
		pn_delivery_t *delivery = acceptance->delivery;

		amqp_acceptance_free(acceptance);
		pn_delivery_update(delivery, committed ? PN_ACCEPTED : PN_RELEASED);
		settle_delivery(link, delivery);
	}
}

void amqp_revert_acceptances(struct list *acceptances)
{
	list_each(acceptance, acceptances, struct amqp_acceptance, in_transaction) {
		struct amqp_link *link = acceptance->link;
		pn_delivery_t *delivery = acceptance->delivery;

		amqp_acceptance_free(acceptance);
		pn_delivery_set_context(delivery, NULL);
		/* One that the receiver has settled in the meantime returns to its queue. */
		if (pn_delivery_settled(delivery) && link->consumer)
			settle(link, delivery, &(struct amqp_delivery_state){0},
			       (struct settlement){
				       .outcome = OUTCOME_FAILED,
				       .cause = "The consumer rolled back its transaction."});
	}
}
