/*
 * What the routes do. Private to http. Each ends in an answer, now or from a callback.
 */
#pragma once

#include "admin/audit/audit.h"
#include "http/server/exchange.h"

typedef void handler_fn(struct exchange *exchange);

/* For a cluster; see route.h. Each merge is beside its handler. */
typedef int home_fn(const struct exchange *exchange);
typedef void merge_fn(struct exchange *exchange, json_t *partials);

home_fn home_of_place, home_of_all, home_of_settings, home_of_job, home_of_undo;
home_fn home_of_connection, home_of_node, home_of_bridge;
merge_fn merge_places, merge_histories, merge_connections, merge_connection, merge_numbered;
merge_fn merge_dead_letters, merge_bridges, merge_brokers, merge_nodes;
merge_fn merge_definitions, merge_snapshots;

/* For what only one node has: its answer stands as it is. */
merge_fn merge_single;

/* nodes.c */
handler_fn show_nodes, drain_node, resume_node, forget_node;

/* destinations.c */
handler_fn list_destinations, list_subscriptions, show_place;
handler_fn put_destination, change_destination, delete_place;
handler_fn put_subscription, pause_place, resume_place, list_attributes;
handler_fn list_attention, show_history;

/* messages.c */
handler_fn send_messages, list_messages, show_message, show_message_body, edit_message;

/* searches.c */
handler_fn count_messages, export_messages, search_messages, list_dead_letters;

/* import.c */
handler_fn begin_import, show_import_progress;
void take_upload(struct exchange *exchange, struct slice part);

/* jobs.c */
handler_fn start_move, start_copy, start_retry, start_reprioritize, start_deliver, start_purge;
handler_fn list_jobs, show_job, cancel_job, undo_job;

/* leases.c */
handler_fn receive_messages, settle_messages;

/* policies.c */
handler_fn list_policies, show_policy, put_policy, change_policy, delete_policy;

/* transactions.c */
handler_fn list_transactions, show_transaction;
handler_fn commit_transaction, roll_back_transaction, forget_transaction;

/* factories.c */
handler_fn list_factories, show_factory, show_factory_jndi;
handler_fn put_factory, change_factory, delete_factory;

/* bridges.c */
handler_fn list_bridges, show_bridge, put_bridge, change_bridge, delete_bridge;
handler_fn pause_bridge, resume_bridge, test_bridge;

/* broker.c */
handler_fn show_health, show_readiness, show_broker, stop_broker, download_backup;
handler_fn show_changed_broker;

/* settings.c */
handler_fn list_settings, change_settings, reload_broker, list_certificates, show_authority;

/* connections.c */
handler_fn list_connections, show_connection, close_connection;

/* Each in the file of its name. */
handler_fn export_definitions, apply_definitions, list_audit, stream_events, show_metrics,
	show_openapi;

/* Of the routes that only nodes call. */
handler_fn apply_share, show_snapshot;

/* What the events share with the routes. */
json_t *brokers_json(const struct exchange *exchange, const json_t *partials);
json_t *broker_json(const struct admin_op *call);
json_t *job_json(const struct job_report *report);
json_t *audit_entry_json(const struct audit_entry *deed);

/* The share of the node with that name, or NULL. */
const json_t *broker_among(const json_t *partials, const char *name);

/* accounts.c */
json_t *grants_json(const struct rights *rights);
handler_fn list_users, show_user, put_user, delete_user, change_own_password;
handler_fn list_tokens, issue_token, revoke_token;

/* authentication.c */
handler_fn open_session, show_session, close_session;

/* Refuses another site's request, and checks login and rule. It may leave the exchange waiting. */
void authentication_begin(struct exchange *exchange);

/* Whether its login still holds, and has what the route's rule asks for. */
bool exchange_authorize(const struct exchange *exchange, struct status *status);

/* Whether it came with a password, and not a session or a token. */
bool gate_saw_password(const struct exchange *exchange);

/* console.c */
handler_fn serve_console;

/* For the caller to free. */
char *console_page_policy(void);
