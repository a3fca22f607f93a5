/* The tables through which the broker and the protocols call the cluster. Loop thread. */
#include "broker/partition/outbox.h"
#include "cluster/cluster_state.h"
#include "cluster/proxy/proxy_api.h"
#include "cluster/proxy/proxy_mqtt.h"

static struct session *open_session(struct broker *broker, const struct session_spec *spec,
				    struct status *status)
{
	struct cluster *cluster = broker->ownership.cluster;

	if (!cluster_accepts_clients(cluster, status))
		return NULL;
	return proxy_open(&cluster->proxies, spec, status);
}

static const struct session_ops proxy_session_ops = {
	.identity = broker_identity,
	.warn_of_client = broker_warn_of_client,
	.open = open_session,
	.end = proxy_end,
	.free = proxy_release,
	.id = proxy_id,
	.now_ms = proxy_now_ms,
	.set_writable = proxy_set_writable,
	.drain = proxy_drain,
	.may_send = proxy_may_send,
	.note_peer_closed = proxy_note_peer_closed,
	.send = proxy_send_message,
	.declare = proxy_declare,
	.close_producer = proxy_close_producer,
	.destroy = proxy_destroy,
	.create_temporary = proxy_create_temporary,
	.delete_temporary = proxy_delete_temporary,
	.watch_temporaries = proxy_watch_temporaries,
	.browse = proxy_browse,
	.cancel_browse = proxy_cancel_browse,
	.subscribe = proxy_subscribe,
	.unsubscribe = proxy_unsubscribe,
	.recall_subscription = proxy_recall_subscription,
	.delete_subscription = proxy_delete_subscription,
	.set_prefetch = proxy_set_prefetch,
	.pull = proxy_pull,
	.set_credit = proxy_set_credit,
	.note_last_seen = proxy_note_last_seen,
	.settle = proxy_settle,
	.settle_range = proxy_settle_range,
	.begin = proxy_begin,
	.commit = proxy_commit,
	.rollback = proxy_rollback,
	.set_rollback_only = proxy_set_rollback_only,
	.xa_start = proxy_xa_start,
	.xa_end = proxy_xa_end,
	.xa_transaction = proxy_xa_transaction,
	.xa_prepare = proxy_xa_prepare,
	.xa_commit = proxy_xa_commit,
	.xa_rollback = proxy_xa_rollback,
	.xa_forget = proxy_xa_forget,
	.xa_collect = proxy_xa_collect,
	.xa_recover = proxy_xa_recover,
	.mqtt_connect = proxy_mqtt_connect,
	.mqtt_delay_will = proxy_mqtt_delay_will,
	.mqtt_set_expiry = proxy_mqtt_set_expiry,
	.mqtt_add_filter = proxy_mqtt_add_filter,
	.mqtt_remove_filter = proxy_mqtt_remove_filter,
	.mqtt_release = proxy_mqtt_release,
	.mqtt_note_packet = proxy_mqtt_note_packet,
	.mqtt_adopt = proxy_mqtt_adopt,
	.sync = proxy_sync,
};

static void commit(struct journal *journal, struct batch *batch)
{
	changelog_sync_commit(&journal->ownership->cluster->changelog_sync, batch);
}

static struct coordinator *coordinator_of(const struct transaction *transaction)
{
	return &transaction->broker->ownership.cluster->coordinator;
}

static void prepare_participants(struct transaction *transaction)
{
	coordinator_prepare(coordinator_of(transaction), transaction);
}

static void release_participants(struct transaction *transaction, const char *cause,
				 enum return_to return_to)
{
	coordinator_release(coordinator_of(transaction), transaction, cause, return_to);
}

const struct cluster_ops clustered_ops = {
	.session_ops = &proxy_session_ops,
	.commit = commit,
	.forward = outbox_send,
	.publish = outbox_publish,
	.prepare_participants = prepare_participants,
	.release_participants = release_participants,
};
