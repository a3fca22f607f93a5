/*
 * The table through which protocols make the calls of session.h, xa.h and mqtt.h. Loop thread.
 *
 * A broker that runs alone handles the calls itself. A cluster supplies a proxy that forwards them
 * to the owner of each destination, so a session, consumer or transaction may be passed only to the
 * table that created it. A proxy can refuse a consumer after returning it; the `cancelled` event
 * then follows the refusal.
 */
#pragma once

#include "broker/api/mqtt.h"
#include "broker/api/xa.h"

struct session_ops {
	__typeof__(broker_identity) *identity;
	__typeof__(broker_warn_of_client) *warn_of_client;
	__typeof__(session_open) *open;
	__typeof__(session_end) *end;
	__typeof__(session_free) *free;
	__typeof__(session_id) *id;
	__typeof__(session_now_ms) *now_ms;
	__typeof__(session_set_writable) *set_writable;
	__typeof__(session_drain) *drain;
	__typeof__(session_may_send) *may_send;
	__typeof__(session_note_peer_closed) *note_peer_closed;
	__typeof__(session_send) *send;
	__typeof__(session_declare) *declare;
	__typeof__(session_close_producer) *close_producer;
	__typeof__(session_destroy) *destroy;
	__typeof__(session_create_temporary) *create_temporary;
	__typeof__(session_delete_temporary) *delete_temporary;
	__typeof__(session_watch_temporaries) *watch_temporaries;
	__typeof__(session_browse) *browse;
	void (*cancel_browse)(struct browse *browse);

	__typeof__(session_subscribe) *subscribe;
	__typeof__(session_unsubscribe) *unsubscribe;
	__typeof__(session_recall_subscription) *recall_subscription;
	__typeof__(session_delete_subscription) *delete_subscription;
	__typeof__(consumer_set_prefetch) *set_prefetch;
	__typeof__(consumer_pull) *pull;
	__typeof__(consumer_set_credit) *set_credit;
	__typeof__(consumer_note_last_seen) *note_last_seen;
	__typeof__(session_settle) *settle;
	__typeof__(consumer_settle) *settle_range;

	__typeof__(session_begin) *begin;
	__typeof__(session_commit) *commit;
	__typeof__(session_rollback) *rollback;
	__typeof__(transaction_set_rollback_only) *set_rollback_only;
	__typeof__(xa_start) *xa_start;
	__typeof__(xa_end) *xa_end;
	__typeof__(xa_transaction) *xa_transaction;
	__typeof__(xa_prepare) *xa_prepare;
	__typeof__(xa_commit) *xa_commit;
	__typeof__(xa_rollback) *xa_rollback;
	__typeof__(xa_forget) *xa_forget;

	__typeof__(mqtt_connect) *mqtt_connect;
	__typeof__(mqtt_delay_will) *mqtt_delay_will;
	__typeof__(mqtt_set_expiry) *mqtt_set_expiry;
	__typeof__(mqtt_add_filter) *mqtt_add_filter;
	__typeof__(mqtt_remove_filter) *mqtt_remove_filter;
	__typeof__(mqtt_release) *mqtt_release;
	__typeof__(mqtt_note_packet) *mqtt_note_packet;
	__typeof__(mqtt_adopt) *mqtt_adopt;

	/*
	 * For the rest, `session` may be NULL. `sync` answers as broker_sync() does. `xa_collect`
	 * does too, once the prepared branches of all nodes are known.
	 */
	void (*sync)(struct broker *broker, struct session *session, struct request *request);
	void (*xa_collect)(struct broker *broker, struct session *session, struct request *request);
	/* As xa_recover(). Call it once `xa_collect` has been answered. */
	void (*xa_recover)(struct broker *broker, struct session *session,
			   void (*visit)(void *context, struct xid xid), void *context);
};

/* The table that acts on this broker directly. */
extern const struct session_ops local_session_ops;

/* The table that protocols must use with this broker. */
const struct session_ops *session_ops_of(const struct broker *broker);
