/*
 * Creates and frees the state that all sessions of a broker share. Loop thread. It outlives every
 * session.
 */
#include "broker/ingress/retained_copies.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/pending_commit.h"

/*
 * Delivery tags start from the time, so that every tag of an earlier run is lower than those of
 * this run.
 */
enum {
	TAGS_PER_MS = 1 << 20
};

void sessions_init(struct broker *broker)
{
	struct sessions *sessions = broker->sessions = NEW(struct sessions);

	sessions->broker = broker;
	sessions->last_tag = (uint64_t)broker_now_ms(broker) * TAGS_PER_MS;
	list_init(&sessions->all);
	sessions->free_sends.run = transactions_free_sends;
	list_init(&sessions->pending_commits);
	list_init(&sessions->tx_turns);
	list_init(&sessions->temporary_watchers);
	list_init(&sessions->retained_copies);
	mqtt_sessions_init(broker);
}

void sessions_terminate_orphans(struct broker *broker)
{
	list_each(session, &broker->sessions->all, struct session, link)
		if (session->orphaned)
			session_terminate(session, &(struct status){.code = STATUS_UNAVAILABLE});
}

void sessions_free(struct broker *broker)
{
	assert(list_empty(&broker->sessions->all));
	mqtt_sessions_free(broker);
	retained_copies_cancel_all(&broker->sessions->retained_copies);
	pending_commits_free(broker);
	while (broker->sessions->unfreed_sends.count)
		transactions_free_sends(&broker->sessions->free_sends);
	array_free(&broker->sessions->unfreed_sends);
	scheduler_cancel(&broker->scheduler, &broker->sessions->free_sends);
	log_throttle_flush(&broker->sessions->release_log);
	log_throttle_flush(&broker->sessions->client_log);
	scheduler_cancel(&broker->scheduler, &broker->sessions->break_deadlocks);
	id_map_free(&broker->sessions->wildcard_consumers.by_id);
	id_map_free(&broker->sessions->tx_turns_by_destination);
	free(broker->sessions);
}
