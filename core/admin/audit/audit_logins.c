#include "admin/audit/audit_logins.h"

#include <inttypes.h>

#include "admin/audit/audit.h"
#include "admin/state/admin.h"
#include "base/quick_hash.h"
#include "base/text.h"
#include "format/timestamp.h"
#include "os/socket.h"

/* Limits the entries in each period, for each pair of name and host and in total. */
struct rate_limit {
	int64_t period_ms;
	unsigned max_per_source;
	size_t max_total;
	int64_t ends_ms; /* steady time */
	id_set used;     /* for each entry, the hash of its name and host plus its ordinal */
};

struct audit_logins {
	struct admin *admin;
	struct rate_limit accepted;
	struct rate_limit refused;
	uint64_t unrecorded; /* refusals beyond the rate limit */
	struct task summarise;
};

static bool take(struct rate_limit *limit, const struct login_outcome *outcome, int64_t now_ms)
{
	uint64_t source = quick_hash(outcome->name, slice_hash(socket_name_host(outcome->peer)));

	if (now_ms >= limit->ends_ms) {
		limit->ends_ms = now_ms + limit->period_ms;
		array_free(&limit->used);
	}
	for (unsigned i = 0; i < limit->max_per_source && limit->used.count < limit->max_total;
	     i++) {
		if (!id_set_has(&limit->used, source + i)) {
			id_set_add(&limit->used, source + i);
			return true;
		}
	}
	return false;
}

static void audit_login(struct admin *admin, const struct login_outcome *outcome)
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
		audit_login(admin, outcome);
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
		.accepted = {.period_ms = DAY_MS, .max_per_source = 1, .max_total = 10000},
		.refused = {.period_ms = DAY_MS / 24, .max_per_source = 10, .max_total = 1000},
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
