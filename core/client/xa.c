/* The X/Open switch. Each thread has its own connection to each resource manager that it opens. */
#include "client/client.h"

struct manager {
	struct manager *next;
	int rmid;
	penstock_connection *connection;
	penstock_session *session;
	struct xids found; /* by the scan that is under way */
	size_t scanned;
	bool scanning;
};

static _Thread_local struct manager *managers;

static struct manager **find_manager(int rmid)
{
	struct manager **at = &managers;

	while (*at && (*at)->rmid != rmid)
		at = &(*at)->next;
	return at;
}

penstock_status penstock_xa_session(int rmid, penstock_session **session)
{
	const struct manager *manager = *find_manager(rmid);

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
	struct manager manager = {managers, .rmid = rmid};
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
	managers = NEW(struct manager);
	*managers = manager;
	return XA_OK;
}

static int xa_close(char *info, int rmid, long flags)
{
	struct manager **at = find_manager(rmid);
	struct manager *manager = *at;

	(void)info;
	if (flags & TMASYNC)
		return XAER_ASYNC;
	if (!manager)
		return XA_OK;
	if (manager->session->work)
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

static int code_of(penstock_status status, const struct call *call)
{
	if (!status)
		return XA_OK;
	if (!call->answered)
		return XAER_RMFAIL;
	return call->outcome.xa_code ? call->outcome.xa_code : XAER_RMERR;
}

/* One step of a branch, with the lock held. `own` is this session's part in it, if it has one. */
struct step {
	penstock_session *session;
	struct work named;
	struct work *own;
	long flags;
};

static int ask(const struct step *step, enum ow_step kind)
{
	struct call call;
	int code = code_of(work_ask(step->session->connection, &step->named, kind, &call), &call);

	return !code && kind == OW_PREPARE && call.result == XA_RDONLY ? XA_RDONLY : code;
}

static bool is_rolled_back(int code)
{
	return (code >= XA_RBROLLBACK && code <= XA_RBEND) || code == XA_HEURRB;
}

static int start(struct step *step)
{
	bool returns = step->flags & (TMJOIN | TMRESUME);

	if (step->session->work)
		return XAER_PROTO;
	if (step->own && !returns)
		return XAER_DUPID;
	if (step->own && work_is_lost(step->session->connection, step->own))
		return XA_RBROLLBACK;

	uint64_t generation = step->session->connection->generation;
	int code = ask(step, OW_BEGIN);

	if (code)
		return code;
	step->session->work = step->own ? step->own : work_add(step->session);
	step->session->work->xid = step->named.xid;
	step->session->work->generation = generation;
	return XA_OK;
}

static int end(struct step *step)
{
	bool was_current = step->own && step->own == step->session->work;

	if (!step->own)
		return XAER_NOTA;
	if (was_current)
		step->session->work = NULL;
	if (step->own->generation != step->session->connection->generation)
		return XA_RBCOMMFAIL;

	int code = was_current ? ask(step, OW_END) : XA_OK;

	step->own->doomed |= code || step->flags & TMFAIL;
	return code == XAER_RMFAIL ? XA_RBCOMMFAIL : code;
}

static int roll_back(struct step *step)
{
	bool went_with_wire =
		step->own && step->own->generation != step->session->connection->generation;
	int code = ask(step, OW_ROLLBACK);

	if (step->own && code != XAER_RMFAIL)
		work_end(step->session, step->own, code == XA_HEURCOM);
	return code == XAER_NOTA && went_with_wire ? XA_OK : code;
}

static int conclude(struct step *step, enum ow_step kind)
{
	if (step->own && step->own == step->session->work)
		return XAER_PROTO;
	if (kind != OW_COMMIT_TWO_PHASE && step->own &&
	    work_is_lost(step->session->connection, step->own)) {
		roll_back(step);
		return XA_RBROLLBACK;
	}
	int code = ask(step, kind);
	bool goes_on = code < 0 || (kind == OW_PREPARE && !code);

	if (step->own && !goes_on)
		work_end(step->session, step->own, !is_rolled_back(code));
	return code;
}

static int prepare(struct step *step)
{
	return conclude(step, OW_PREPARE);
}

static int commit(struct step *step)
{
	return conclude(step, step->flags & TMONEPHASE ? OW_COMMIT_ONE_PHASE : OW_COMMIT_TWO_PHASE);
}

static int forget(struct step *step)
{
	return ask(step, OW_FORGET);
}

static bool is_same(const XID *a, const XID *b)
{
	return a->formatID == b->formatID && a->gtrid_length == b->gtrid_length &&
	       a->bqual_length == b->bqual_length &&
	       !memcmp(a->data, b->data, (size_t)(a->gtrid_length + a->bqual_length));
}

static int take_step(int (*act)(struct step *step), const XID *xid, int rmid, long flags)
{
	const struct manager *manager = *find_manager(rmid);

	if (flags & TMASYNC)
		return XAER_ASYNC;
	if (!manager)
		return XAER_PROTO;
	if (!xid || xid->formatID == -1 || xid->gtrid_length < 1 ||
	    xid->gtrid_length > MAXGTRIDSIZE || xid->bqual_length < 0 ||
	    xid->bqual_length > MAXBQUALSIZE)
		return XAER_INVAL;

	struct step step = {manager->session, .named.xid = *xid, .flags = flags};

	connection_lock(manager->connection);
	list_each(work, &manager->session->works, struct work, link)
		if (is_same(&work->xid, xid))
			step.own = work;

	/* Ending needs no broker, and must always leave the thread free for another branch. */
	bool reachable = act == end || !client_await_wire(manager->connection,
							  client_deadline(manager->connection));
	int code = reachable ? act(&step) : XAER_RMFAIL;

	connection_unlock(manager->connection, PENSTOCK_OK);
	return code;
}

static int xa_start(XID *xid, int rmid, long flags)
{
	return take_step(start, xid, rmid, flags);
}

static int xa_end(XID *xid, int rmid, long flags)
{
	return take_step(end, xid, rmid, flags);
}

static int xa_rollback(XID *xid, int rmid, long flags)
{
	return take_step(roll_back, xid, rmid, flags);
}

static int xa_prepare(XID *xid, int rmid, long flags)
{
	return take_step(prepare, xid, rmid, flags);
}

static int xa_commit(XID *xid, int rmid, long flags)
{
	return take_step(commit, xid, rmid, flags);
}

static int xa_forget(XID *xid, int rmid, long flags)
{
	return take_step(forget, xid, rmid, flags);
}

static int start_scan(struct manager *manager)
{
	struct call call = {0};

	connection_lock(manager->connection);

	penstock_status status =
		client_await_wire(manager->connection, client_deadline(manager->connection));

	if (!status)
		status = work_ask(manager->connection, NULL, OW_RECOVER, &call);
	connection_unlock(manager->connection, status);
	array_free(&manager->found.list);
	manager->found = call.xids;
	manager->scanned = 0;
	manager->scanning = !status;
	return code_of(status, &call);
}

static int xa_recover(XID *xids, long count, int rmid, long flags)
{
	struct manager *manager = *find_manager(rmid);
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
	"Penstock",  TMNOMIGRATE, 0,         xa_open,    xa_close,  xa_start,    xa_end,
	xa_rollback, xa_prepare,  xa_commit, xa_recover, xa_forget, xa_complete,
};
