/*
 * The proxy's implementation of struct session_ops. Loop thread.
 * Each function keeps the contract of its namesake in broker/api/session.h.
 */
#pragma once

#include "broker/api/session_ops.h"
#include "cluster/proxy/proxies.h"

/* proxy.c */
struct session *proxy_open(struct proxies *proxies, const struct session_spec *spec,
			   struct status *status);
__typeof__(session_end) proxy_end;
__typeof__(session_free) proxy_release;
__typeof__(session_set_writable) proxy_set_writable;
__typeof__(session_drain) proxy_drain;
__typeof__(session_close_producer) proxy_close_producer;
uint64_t proxy_id(const struct session *session);
int64_t proxy_now_ms(const struct session *session);
void proxy_sync(struct broker *broker, struct session *session, struct request *request);

/* proxy_send.c */
__typeof__(session_may_send) proxy_may_send;
__typeof__(session_note_peer_closed) proxy_note_peer_closed;
__typeof__(session_send) proxy_send_message;
__typeof__(session_declare) proxy_declare;
__typeof__(session_destroy) proxy_destroy;

/* proxy_temporaries.c */
__typeof__(session_create_temporary) proxy_create_temporary;
__typeof__(session_delete_temporary) proxy_delete_temporary;
__typeof__(session_watch_temporaries) proxy_watch_temporaries;

/* proxy_browse.c */
__typeof__(session_browse) proxy_browse;
void proxy_cancel_browse(struct browse *browse);

/* proxy_consumer.c */
__typeof__(session_subscribe) proxy_subscribe;
__typeof__(session_unsubscribe) proxy_unsubscribe;
__typeof__(session_recall_subscription) proxy_recall_subscription;
__typeof__(session_delete_subscription) proxy_delete_subscription;
__typeof__(consumer_set_prefetch) proxy_set_prefetch;
__typeof__(consumer_pull) proxy_pull;
__typeof__(consumer_set_credit) proxy_set_credit;

/* proxy_settlement.c */
__typeof__(session_settle) proxy_settle;
__typeof__(consumer_settle) proxy_settle_range;
__typeof__(consumer_note_last_seen) proxy_note_last_seen;

/* proxy_tx.c */
__typeof__(session_begin) proxy_begin;
__typeof__(session_commit) proxy_commit;
__typeof__(session_rollback) proxy_rollback;
__typeof__(transaction_set_rollback_only) proxy_set_rollback_only;

/* proxy_xa.c */
__typeof__(xa_start) proxy_xa_start, proxy_xa_end, proxy_xa_rollback, proxy_xa_forget;
__typeof__(xa_transaction) proxy_xa_transaction;
__typeof__(xa_prepare) proxy_xa_prepare;
__typeof__(xa_commit) proxy_xa_commit;
void proxy_xa_collect(struct broker *broker, struct session *session, struct request *request);
void proxy_xa_recover(struct broker *broker, struct session *session,
		      void (*visit)(void *context, struct xid xid), void *context);
