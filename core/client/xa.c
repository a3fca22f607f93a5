/*
 * The X/Open XA switch. Runs on the transaction manager's threads. Each thread has its own
 * connection and session for each resource manager that it opens.
 */
#include "client/client.h"

struct resource_manager {
	struct resource_manager *next;
	int rmid;
	penstock_connection *connection;
	penstock_session *session;
	struct xids found; /* the result of the xa_recover() scan in progress */
	size_t scanned;
	bool scanning;
};

static _Thread_local struct resource_manager *managers;

static struct resource_manager **find_manager(int rmid)
{
	struct resource_manager **at = &managers;

	while (*at && (*at)->rmid != rmid)
		at = &(*at)->next;
	return at;
}

penstock_status penstock_xa_session(int rmid, penstock_session **session)
{
	const struct resource_manager *manager = *find_manager(rmid);

	*session = manager ? manager->session : NULL;
	return manager ? PENSTOCK_OK
		       : client_fail(
				 PENSTOCK_ILLEGAL_STATE,
				 "This thread has not opened resource manager %d; call xa_open().",
				 rmid);
}

static penstock_status read_info(const char *info, penstock_factory **factory)
{
	static const char *const keys[] = {"url",       "user",    "password",
					   "client_id", "ca_file", "certificate_file"};
	char *values[COUNT_OF(keys)] = {0};
	struct slice rest = slice_of(info);
	penstock_status status = PENSTOCK_OK;

	for (struct slice part, key, value; slice_next_part(&rest, ';', &part);) {
		size_t i = 0;

		slice_cut(part, '=', &key, &value);
		while (i < COUNT_OF(keys) && !slice_is_any_case(slice_trim(key), keys[i]))
			i++;
		if (i < COUNT_OF(keys) && !values[i])
			values[i] = slice_to_string(value);
		else if (slice_trim(part).length)
			status = client_fail(PENSTOCK_INVALID,
					     "The string for xa_open() has an unknown or repeated "
					     "key; write it as url=URL;user=NAME;password=TEXT.");
	}
	if (!status)
		status = penstock_factory_create(values[0], factory);
	if (!status) {
		penstock_factory_set_login(*factory, values[1], values[2]);
		penstock_factory_set_client_id(*factory, values[3]);
		penstock_factory_set_tls(*factory, values[4], values[5]);
	}
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		free(values[i]);
	return status;
}

// NOLINTBEGIN(readability-non-const-parameter): the standard gives these their types

static int xa_open(char *info, int rmid, long flags)
{
	struct resource_manager manager = {.next = managers, .rmid = rmid};
	penstock_factory *factory = NULL;

	if (flags & TMASYNC)
		return XAER_ASYNC;
	if (*find_manager(rmid))
		return XA_OK;
	if (read_info(info, &factory))
		return XAER_INVAL;

	bool open =
		!penstock_connect(factory, &manager.connection) &&
		!penstock_session_create(manager.connection, PENSTOCK_TRANSACTED, &manager.session);

	penstock_factory_free(factory);
	if (!open) {
		penstock_connection_close(manager.connection);
		return XAER_RMERR;
	}
	manager.session->is_xa = true;
	penstock_connection_start(manager.connection);
	managers = NEW(struct resource_manager);
	*managers = manager;
	return XA_OK;
}

static int xa_close(char *info, int rmid, long flags)
{
	struct resource_manager **at = find_manager(rmid);
	struct resource_manager *manager = *at;

	(void)info;
	if (flags & TMASYNC)
		return XAER_ASYNC;
	if (!manager)
		return XA_OK;
	if (manager->session->tx)
		return XAER_PROTO;
	*at = manager->next;
	penstock_connection_close(manager->connection);
	array_free(&manager->found.list);
	free(manager);
	return XA_OK;
}

static int xa_complete(int *handle, int *result, int rmid, long flags)
{
	(void)handle;
	(void)result;
	(void)rmid;
	(void)flags;
	return XAER_PROTO;
}

// NOLINTEND(readability-non-const-parameter)

static int code_of(penstock_status status, const struct client_call *call)
{
	if (!status)
		return XA_OK;
	if (!call->answered)
		return XAER_RMFAIL;
	return call->outcome.xa_code ? call->outcome.xa_code : XAER_RMERR;
}

/*
 * One XA call on a branch, made with the lock held. `by_xid` only names the branch. `session_tx` is
 * this session's transaction in the branch, or NULL.
 */
struct xa_operation {
	penstock_session *session;
	struct client_tx by_xid;
	struct client_tx *session_tx;
	long flags;
};

static int request(const struct xa_operation *operation, enum ow_step kind)
{
	struct client_call call;
	int code = code_of(
		client_tx_request(operation->session->connection, &operation->by_xid, kind, &call),
		&call);

	return !code && kind == OW_PREPARE && call.result == XA_RDONLY ? XA_RDONLY : code;
}

static bool is_rolled_back(int code)
{
	return (code >= XA_RBROLLBACK && code <= XA_RBEND) || code == XA_HEURRB;
}

static int start(struct xa_operation *operation)
{
	bool rejoins = operation->flags & (TMJOIN | TMRESUME);

	if (operation->session->tx)
		return XAER_PROTO;
	if (operation->session_tx && !rejoins)
		return XAER_DUPID;
	if (operation->session_tx &&
	    client_tx_must_roll_back(operation->session->connection, operation->session_tx))
		return XA_RBROLLBACK;

	uint64_t generation = operation->session->connection->generation;
	int code = request(operation, OW_BEGIN);

	if (code)
		return code;
	operation->session->tx = operation->session_tx ? operation->session_tx
						       : client_tx_create(operation->session);
	operation->session->tx->xid = operation->by_xid.xid;
	operation->session->tx->generation = generation;
	return XA_OK;
}

static int end(struct xa_operation *operation)
{
	bool was_current = operation->session_tx && operation->session_tx == operation->session->tx;

	if (!operation->session_tx)
		return XAER_NOTA;
	if (was_current)
		operation->session->tx = NULL;
	if (operation->session_tx->generation != operation->session->connection->generation)
		return XA_RBCOMMFAIL;

	int code = was_current ? request(operation, OW_END) : XA_OK;

	operation->session_tx->rollback_only |= code || operation->flags & TMFAIL;
	return code == XAER_RMFAIL ? XA_RBCOMMFAIL : code;
}

static int roll_back(struct xa_operation *operation)
{
	bool lost_on_disconnect =
		operation->session_tx &&
		operation->session_tx->generation != operation->session->connection->generation;
	int code = request(operation, OW_ROLLBACK);

	if (operation->session_tx && code != XAER_RMFAIL)
		client_tx_end(operation->session, operation->session_tx, code == XA_HEURCOM);
	return code == XAER_NOTA && lost_on_disconnect ? XA_OK : code;
}

static int conclude(struct xa_operation *operation, enum ow_step kind)
{
	if (operation->session_tx && operation->session_tx == operation->session->tx)
		return XAER_PROTO;
	if (kind != OW_COMMIT_TWO_PHASE && operation->session_tx &&
	    client_tx_must_roll_back(operation->session->connection, operation->session_tx)) {
		roll_back(operation);
		return XA_RBROLLBACK;
	}
	int code = request(operation, kind);
	bool stays_open = code < 0 || (kind == OW_PREPARE && !code);

	if (operation->session_tx && !stays_open)
		client_tx_end(operation->session, operation->session_tx, !is_rolled_back(code));
	return code;
}

static int prepare(struct xa_operation *operation)
{
	return conclude(operation, OW_PREPARE);
}

static int commit(struct xa_operation *operation)
{
	return conclude(operation,
			operation->flags & TMONEPHASE ? OW_COMMIT_ONE_PHASE : OW_COMMIT_TWO_PHASE);
}

static int forget(struct xa_operation *operation)
{
	return request(operation, OW_FORGET);
}

static bool is_same(const XID *a, const XID *b)
{
	return a->formatID == b->formatID && a->gtrid_length == b->gtrid_length &&
	       a->bqual_length == b->bqual_length &&
	       !memcmp(a->data, b->data, (size_t)(a->gtrid_length + a->bqual_length));
}

static int run_operation(int (*act)(struct xa_operation *operation), const XID *xid, int rmid,
			 long flags)
{
	const struct resource_manager *manager = *find_manager(rmid);

	if (flags & TMASYNC)
		return XAER_ASYNC;
	if (!manager)
		return XAER_PROTO;
	if (!xid || xid->formatID == -1 || xid->gtrid_length < 1 ||
	    xid->gtrid_length > MAXGTRIDSIZE || xid->bqual_length < 0 ||
	    xid->bqual_length > MAXBQUALSIZE)
		return XAER_INVAL;

	struct xa_operation operation = {
		.session = manager->session, .by_xid.xid = *xid, .flags = flags};

	connection_lock(manager->connection);
	list_each(tx, &manager->session->transactions, struct client_tx, link)
		if (is_same(&tx->xid, xid))
			operation.session_tx = tx;

	/*
	 * xa_end() does not wait for a reconnect, since it must always free the thread for another
	 * branch.
	 */
	bool reachable =
		act == end ||
		!client_await_connected(manager->connection, client_deadline(manager->connection));
	int code = reachable ? act(&operation) : XAER_RMFAIL;

	connection_unlock(manager->connection, PENSTOCK_OK);
	return code;
}

static int xa_start(XID *xid, int rmid, long flags)
{
	return run_operation(start, xid, rmid, flags);
}

static int xa_end(XID *xid, int rmid, long flags)
{
	return run_operation(end, xid, rmid, flags);
}

static int xa_rollback(XID *xid, int rmid, long flags)
{
	return run_operation(roll_back, xid, rmid, flags);
}

static int xa_prepare(XID *xid, int rmid, long flags)
{
	return run_operation(prepare, xid, rmid, flags);
}

static int xa_commit(XID *xid, int rmid, long flags)
{
	return run_operation(commit, xid, rmid, flags);
}

static int xa_forget(XID *xid, int rmid, long flags)
{
	return run_operation(forget, xid, rmid, flags);
}

static int start_scan(struct resource_manager *manager)
{
	struct client_call call = {0};

	connection_lock(manager->connection);

	penstock_status status =
		client_await_connected(manager->connection, client_deadline(manager->connection));

	if (!status)
		status = client_tx_request(manager->connection, NULL, OW_RECOVER, &call);
	connection_unlock(manager->connection, status);
	array_free(&manager->found.list);
	manager->found = call.xids;
	manager->scanned = 0;
	manager->scanning = !status;
	return code_of(status, &call);
}

static int xa_recover(XID *xids, long count, int rmid, long flags)
{
	struct resource_manager *manager = *find_manager(rmid);
	int given = 0;

	if (!manager)
		return XAER_PROTO;
	if (count < 0 || (count && !xids) || (!manager->scanning && !(flags & TMSTARTRSCAN)))
		return XAER_INVAL;

	int code = flags & TMSTARTRSCAN ? start_scan(manager) : XA_OK;

	if (code)
		return code < 0 ? code : XAER_RMERR;
	while (given < count && manager->scanned < manager->found.list.count)
		xids[given++] = manager->found.list.items[manager->scanned++];
	manager->scanning = !(flags & TMENDRSCAN);
	return given;
}

struct xa_switch_t penstock_xa_switch = {
	.name = "Penstock",
	.flags = TMNOMIGRATE,
	.version = 0,
	.xa_open_entry = xa_open,
	.xa_close_entry = xa_close,
	.xa_start_entry = xa_start,
	.xa_end_entry = xa_end,
	.xa_rollback_entry = xa_rollback,
	.xa_prepare_entry = xa_prepare,
	.xa_commit_entry = xa_commit,
	.xa_recover_entry = xa_recover,
	.xa_forget_entry = xa_forget,
	.xa_complete_entry = xa_complete,
};
