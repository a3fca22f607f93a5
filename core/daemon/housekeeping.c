#include "daemon/housekeeping.h"

#include "admin/accounts/accounts.h"
#include "admin/alerts/monitor.h"
#include "admin/backups/backups.h"
#include "admin/server/warnings.h"
#include "admin/settings/settings.h"
#include "format/timestamp.h"

static void on_reloaded(struct request *request, const struct status *refusal)
{
	struct housekeeping *housekeeping =
		CONTAINER_OF(request, struct housekeeping, reload_op.request);

	housekeeping->reloading = false;
	if (refusal)
		log_event(housekeeping->reload_op.admin->log, LOG_ERROR, "The reload failed. %s",
			  refusal->detail);
}

/* A failed test is only logged: the broker must run for an administrator to fix the setting. */
static void on_directory_test(struct login *directory_test, const struct status *refusal)
{
	if (refusal)
		log_event(CONTAINER_OF(directory_test, struct housekeeping, directory_test)
				  ->reload_op.admin->log,
			  LOG_ERROR,
			  "%s To do without it, run \"penstock config set auth.source=local\" on "
			  "this machine.",
			  refusal->detail);
}

void housekeeping_start(struct housekeeping *housekeeping, struct admin *admin)
{
	housekeeping->reload_op = (struct admin_op){.admin = admin,
						    .principal = admin->local,
						    .peer = "SIGHUP",
						    .request.done = on_reloaded};
	housekeeping->directory_test.done = on_directory_test;
	if (settings_use_directory(admin->settings))
		auth_test_sources(admin->auth, admin->settings, &housekeeping->directory_test);
	admin_run_daily_checks(admin);
	housekeeping->check_certificates_at_ms = admin_steady_ms(admin) + DAY_MS;
	alert_monitor_start(admin->alert_monitor);
}

void housekeeping_run(struct housekeeping *housekeeping)
{
	struct admin *admin = housekeeping->reload_op.admin;

	if (!admin || !admin_is_serving(admin))
		return;
	admin_save_directory_links(admin);
	backups_run(admin->backups);
	if (housekeeping->reload_wanted && !housekeeping->reloading && !admin->settings_change) {
		housekeeping->reload_wanted = false;
		housekeeping->reloading = true;
		admin_reload(&housekeeping->reload_op, NULL);
	}
	if (admin_steady_ms(admin) >= housekeeping->check_certificates_at_ms) {
		housekeeping->check_certificates_at_ms += DAY_MS;
		admin_run_daily_checks(admin);
	}
}

void housekeeping_stop(struct housekeeping *housekeeping)
{
	login_abandon(&housekeeping->directory_test);
	request_abandon(&housekeeping->reload_op.request);
}
