/*
 * What the routes do. Private to http. Each ends in an answer, now or from a callback.
 */
#pragma once

#include "exchange.h"

typedef void handler_fn(struct exchange *exchange);

/* destinations.c */
handler_fn list_destinations, list_subscriptions, show_place;
handler_fn put_destination, change_destination, delete_destination;
handler_fn put_subscription, delete_subscription, pause_place, resume_place, list_attributes;

/* messages.c */
handler_fn send_messages, list_messages, show_message, show_message_body;

/* jobs.c */
handler_fn start_move, start_retry, start_reprioritize, start_purge;
handler_fn list_jobs, show_job, cancel_job;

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

/* broker.c */
handler_fn show_health, show_readiness, show_broker, stop_broker, list_connections,
	close_connection;

/* gate.c */
handler_fn open_session, show_session, close_session;

/* Refuses another site's request, and checks the login. It may leave the exchange waiting. */
void gate_admit(struct exchange *exchange);

/* console.c */
handler_fn serve_console;

/* For the caller to free. */
char *console_page_policy(void);
