/*
 * Every management operation, once: check, act, record. REST calls these, and the console and the
 * command line call REST. Loop thread.
 *
 * An operation that changes something answers the call's request, once the change is durable.
 */
#pragma once

#include "auth/auth.h"
#include "auth/login_sessions.h"
#include "auth/tls/certificates.h"
#include "base/id_map.h"
#include "broker/ingress/send_batch.h"
#include "broker/query/browse.h"
#include "broker/repair/edit_message.h"
#include "broker/repair/job/job.h"
#include "cluster/cluster.h"
#include "config/settings.h"

/* The kinds of listener. */
enum listener_kind {
	LISTENER_MESSAGING,
	LISTENER_HTTP,
	LISTENER_MESSAGING_TLS,
	LISTENER_HTTPS,
	LISTENER_KIND_COUNT,
};

/* Each is also its setting's name, after "listen.". */
extern const char *const listener_kind_names[];

struct admin {
	struct broker *broker;
	struct auth *auth;
	struct login_sessions *login_sessions;
	struct principal *local; /* who comes by the Unix socket */
	struct log *log;
	struct settings *settings;
	struct cluster *cluster; /* NULL if it runs alone */
	const struct settings_origin *origin;
	struct settings_change *settings_change; /* of the settings, while it is being tested */
	struct stored_settings *stored;          /* and what they were configured with */
	struct certificates *certificates;       /* NULL without TLS */
	const char *directory;
	void (*follow_settings)(struct admin *admin); /* after one that is live has changed */
	const char *node_name;
	const char *host_name;
	const char *addresses[LISTENER_KIND_COUNT]; /* as bound, with commas between */
	bool stop_requested;
	ARRAY_OF(struct factory *) factories; /* by name */
	ARRAY_OF(struct bridge *) bridges;    /* the same */
	slot_set slots;                       /* whose bridges run here */
	struct dialer *dialer;
	struct id_map leases;
	struct audit *audit;
	struct audit_logins *audit_logins;
	struct keyring *keyring;
	bool had_clear_passwords; /* in the store, of bridges, until this run encrypted them */
	size_t import_bytes;      /* that all imports hold in memory */
};

/* Who asks. The asker owns it. */
struct admin_op {
	struct admin *admin;
	struct principal *principal;
	const char *peer;
	struct slice reason; /* why; goes into the audit trail */
	bool by_hand;        /* a person asks, so even a send is audited */
	/* It is answered in the turn of the change, and the asker then awaits the commit itself. */
	bool answers_before_commit;
	struct request request;
};

/* Answers the call's request once all that has changed is durable. */
void admin_op_await_commit(struct admin_op *op);

int64_t admin_now_ms(const struct admin *admin);
int64_t admin_steady_ms(const struct admin *admin);
bool admin_is_serving(const struct admin *admin);

/* An operation's route checks the right on its own place; see route.h. This is for any other. */
bool admin_op_require(const struct admin_op *op, enum right right, struct queue_ref ref,
		      struct status *status);

/* Logins. */

/* The API token with which the caller acts, or NULL. */
const struct api_token *admin_op_token(const struct admin_op *op);

/* Destinations and subscriptions. `attributes` is a list of properties. */

/* Creates it, or replaces all of its attributes. */
void admin_put_destination(struct admin_op *op, struct queue_ref ref, struct slice attributes,
			   bool *created);
void admin_change_destination(struct admin_op *op, struct queue_ref ref, struct slice attributes);

/* Creates a durable subscription, or changes its selector for messages that are yet to come. */
void admin_put_subscription(struct admin_op *op, struct queue_ref ref, struct slice selector,
			    bool *created);

/* A place without a name is the whole broker. `by` and `reason` come from the call. */
void admin_pause(struct admin_op *op, struct queue_ref ref, struct pause_command order);

/* Messages and jobs. */

/* All or none. With the `idempotency_key` of an earlier send, it only gives that one's ids. */
void admin_send(struct admin_op *op, struct send_batch batch, struct slice idempotency_key);

bool admin_browse(const struct admin_op *op, struct queue_ref ref, const struct filter_spec *filter,
		  struct browse *browse, struct status *status);

void admin_start_job(const struct admin_op *op, const struct job_spec *spec,
		     struct slice idempotency_key, struct job_waiter *watch);
void admin_watch_job(const struct admin_op *op, uint64_t id, struct job_waiter *watch);
void admin_cancel_job(const struct admin_op *op, uint64_t id, struct job_waiter *watch);

/* Starts the move that takes back what that one moved. Of `manner`, only the options count. */
void admin_undo_job(const struct admin_op *op, uint64_t id, struct job_spec manner,
		    struct slice idempotency_key, struct job_waiter *watch);

void admin_replace_message(struct admin_op *op, struct queue_ref ref,
			   const struct message_edit *replacement);

/* XA branches. */

void admin_force_transaction(struct admin_op *op, uint64_t id, bool commit);

/* Only one that has been forced or aborted, in place of a transaction manager that is gone. */
void admin_forget_transaction(struct admin_op *op, uint64_t id);

/* Connections, and the broker itself. */

void admin_close_connection(struct admin_op *op, uint64_t id);
void admin_stop_broker(struct admin_op *op);

/* Copies the store while traffic flows. The answer comes by the backup's request. */
void admin_back_up(const struct admin_op *op, struct store_backup *backup);
