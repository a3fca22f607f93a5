#include "broker/api/session_ops.h"

#include "broker/query/browse.h"
#include "broker/runtime/broker_state.h"
#include "broker/services/service.h"
#include "broker/session/session_state.h"

/* With one node, `sync` and `xa_collect` both only have to wait for the journal. */
static void sync_all(struct broker *broker, struct session *session, struct request *request)
{
	(void)session;
	broker_sync(broker, request);
}

static void recover(struct broker *broker, struct session *session,
		    void (*visit)(void *context, struct xid xid), void *context)
{
	(void)broker;
	if (session)
		xa_recover(session, visit, context);
}

static void send_or_request(struct session *session, const struct send_spec *spec,
			    struct request *request)
{
	if (address_is_service(spec->address))
		service_request(session, spec->address, spec->message, request);
	else
		session_send(session, spec, request);
}

const struct session_ops local_session_ops = {
	.identity = broker_identity,
	.warn_of_client = broker_warn_of_client,
	.open = session_open,
	.end = session_end,
	.free = session_free,
	.id = session_id,
	.now_ms = session_now_ms,
	.set_writable = session_set_writable,
	.drain = session_drain,
	.may_send = session_may_send,
	.note_peer_closed = session_note_peer_closed,
	.send = send_or_request,
	.declare = session_declare,
	.close_producer = session_close_producer,
	.destroy = session_destroy,
	.create_temporary = session_create_temporary,
	.delete_temporary = session_delete_temporary,
	.watch_temporaries = session_watch_temporaries,
	.browse = session_browse,
	.cancel_browse = browse_cancel,
	.subscribe = session_subscribe,
	.unsubscribe = session_unsubscribe,
	.recall_subscription = session_recall_subscription,
	.delete_subscription = session_delete_subscription,
	.set_prefetch = consumer_set_prefetch,
	.pull = consumer_pull,
	.set_credit = consumer_set_credit,
	.note_last_seen = consumer_note_last_seen,
	.settle = session_settle,
	.settle_range = consumer_settle,
	.begin = session_begin,
	.commit = session_commit,
	.rollback = session_rollback,
	.set_rollback_only = transaction_set_rollback_only,
	.xa_start = xa_start,
	.xa_end = xa_end,
	.xa_transaction = xa_transaction,
	.xa_prepare = xa_prepare,
	.xa_commit = xa_commit,
	.xa_rollback = xa_rollback,
	.xa_forget = xa_forget,
	.mqtt_connect = mqtt_connect,
	.mqtt_delay_will = mqtt_delay_will,
	.mqtt_set_expiry = mqtt_set_expiry,
	.mqtt_add_filter = mqtt_add_filter,
	.mqtt_remove_filter = mqtt_remove_filter,
	.mqtt_release = mqtt_release,
	.mqtt_note_packet = mqtt_note_packet,
	.mqtt_adopt = mqtt_adopt,
	.sync = sync_all,
	.xa_collect = sync_all,
	.xa_recover = recover,
};

const struct session_ops *session_ops_of(const struct broker *broker)
{
	return broker->ownership.ops->session_ops;
}

const char *broker_identity(const struct broker *broker)
{
	return broker->identity;
}

void broker_sync(struct broker *broker, struct request *request)
{
	journal_await(&broker->journal, request);
}

void broker_warn_of_client(struct broker *broker, uint64_t subject, const char *line)
{
	log_throttled(broker, &broker->sessions->client_log, subject, LOG_WARNING, "%s", line);
}
