#include "admin/audit/audit_logins.h"

#include <inttypes.h>

#include "admin/audit/audit.h"
#include "admin/state/admin.h"
#include "base/quick_hash.h"
#include "base/text.h"
#include "format/endpoint.h"
#include "format/timestamp.h"

/* How many entries there may be in each period, for one name from one host and in all. */
struct allowance {
	int64_t period_ms;
	unsigned of_one;
	size_t of_all;
	int64_t ends_ms; /* steady */
	id_set used;     /* a hash of the name, the host and the entry's number */
};

struct audit_logins {
	struct admin *admin;
	struct allowance accepted;
	struct allowance refused;
	uint64_t unrecorded; /* refusals */
	struct task summarise;
};

static bool take(struct allowance *allowance, const struct login_outcome *outcome, int64_t now_ms)
{
	uint64_t source = quick_hash(outcome->name, slice_hash(socket_name_host(outcome->peer)));

	if (now_ms >= allowance->ends_ms) {
		allowance->ends_ms = now_ms + allowance->period_ms;
		array_free(&allowance->used);
	}
	for (unsigned i = 0; i < allowance->of_one && allowance->used.count < allowance->of_all;
	     i++) {
		if (!id_set_has(&allowance->used, source + i)) {
			id_set_add(&allowance->used, source + i);
			return true;
		}
	}
	return false;
}

static void record(struct admin *admin, const struct login_outcome *outcome)
{
	struct slice name = text_prefix(outcome->name, LIMIT_NAME_BYTES);
	struct audit_entry entry = {
		.user = name,
		.peer = slice_of(outcome->peer),
		.action = slice_of(outcome->refusal ? "login_failed" : "login"),
		.kind = SLICE("user"),
		.subject = name,
	};

	if (outcome->refusal)
		audit_add(admin, entry, "A login for %s was refused (%s)", outcome->service,
			  status_describe(outcome->refusal->code)->code);
	else
		audit_add(admin, entry, "A client logged in for %s", outcome->service);
}

void audit_note_login(void *context, const struct login_outcome *outcome)
{
	struct admin *admin = context;
	struct audit_logins *logins = admin->audit_logins;

	if (!admin_is_serving(admin))
		return;
	if (take(outcome->refusal ? &logins->refused : &logins->accepted, outcome,
		 admin_steady_ms(admin)))
		record(admin, outcome);
	else if (outcome->refusal && logins->unrecorded++ == 0)
		scheduler_wake_at(&admin->broker->scheduler, &logins->summarise,
				  logins->refused.ends_ms);
}

void audit_logins_flush(struct audit_logins *logins)
{
	struct audit_entry entry = {
		.user = SLICE("anonymous"),
		.peer = SLICE("the network"),
		.action = SLICE("login_failed"),
		.kind = SLICE("broker"),
	};

	if (!logins->unrecorded || !admin_is_serving(logins->admin))
		return;
	audit_add(logins->admin, entry, "%" PRIu64 " more logins were refused within the last hour",
		  logins->unrecorded);
	logins->unrecorded = 0;
}

static size_t summarise(struct task *task)
{
	audit_logins_flush(CONTAINER_OF(task, struct audit_logins, summarise));
	return 1;
}

struct audit_logins *audit_logins_create(struct admin *admin)
{
	struct audit_logins *logins = NEW(struct audit_logins);

	*logins = (struct audit_logins){
		.admin = admin,
		.accepted = {.period_ms = DAY_MS, .of_one = 1, .of_all = 10000},
		.refused = {.period_ms = DAY_MS / 24, .of_one = 10, .of_all = 1000},
		.summarise.run = summarise,
	};
	return logins;
}

void audit_logins_free(struct audit_logins *logins)
{
	if (logins->admin->broker)
		scheduler_cancel(&logins->admin->broker->scheduler, &logins->summarise);
	array_free(&logins->accepted.used);
	array_free(&logins->refused.used);
	free(logins);
}
