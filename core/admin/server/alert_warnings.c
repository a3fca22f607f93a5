#include "admin/server/alert_warnings.h"

#include "alert/alert.h"

void warn_of_alerts(const struct admin *admin, warning_item *item, void *context)
{
	struct status failure;

	array_each(alert, &admin->alerts) {
		if (alert_check_health(*alert, &failure))
			continue;
		status_prefix(&failure, "Alert \"%s\" cannot notify. ", (*alert)->name);
		item(context, &(struct admin_warning){.code = "alert_failing",
						      .detail = failure.detail,
						      .subject = slice_of((*alert)->name)});
	}
}
