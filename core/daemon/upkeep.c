#include "daemon/upkeep.h"

#include "admin/accounts/accounts.h"
#include "admin/server/warnings.h"
#include "admin/settings/settings.h"
#include "format/timestamp.h"

static void on_reloaded(struct request *request, const struct status *refusal)
{
	struct upkeep *upkeep = CONTAINER_OF(request, struct upkeep, call.request);

	upkeep->reloading = false;
	if (refusal)
		log_event(upkeep->call.admin->log, LOG_ERROR, "The reload failed. %s",
			  refusal->detail);
}

/* The broker runs all the same, or its administrator could not put it right. */
static void on_trial(struct login *trial, const struct status *refusal)
{
	if (refusal)
		log_event(CONTAINER_OF(trial, struct upkeep, trial)->call.admin->log, LOG_ERROR,
			  "%s To do without it, run \"penstock config set auth.source=local\" on "
			  "this machine.",
			  refusal->detail);
}

void upkeep_start(struct upkeep *upkeep, struct admin *admin)
{
	upkeep->call =
		(struct admin_op){admin, admin->local, "SIGHUP", .request.done = on_reloaded};
	upkeep->trial.done = on_trial;
	if (settings_use_directory(admin->settings))
		auth_test(admin->auth, admin->settings, &upkeep->trial);
	admin_run_daily_checks(admin);
	upkeep->inspect_at_ms = admin_steady_ms(admin) + DAY_MS;
}

void upkeep_run(struct upkeep *upkeep)
{
	struct admin *admin = upkeep->call.admin;

	if (!admin || !admin_is_serving(admin))
		return;
	admin_save_directory_links(admin);
	if (upkeep->reload_wanted && !upkeep->reloading && !admin->settings_change) {
		upkeep->reload_wanted = false;
		upkeep->reloading = true;
		admin_reload(&upkeep->call, NULL);
	}
	if (admin_steady_ms(admin) >= upkeep->inspect_at_ms) {
		upkeep->inspect_at_ms += DAY_MS;
		admin_run_daily_checks(admin);
	}
}

void upkeep_stop(struct upkeep *upkeep)
{
	login_abandon(&upkeep->trial);
	request_abandon(&upkeep->call.request);
}
