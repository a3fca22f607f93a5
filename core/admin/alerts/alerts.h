/* Operations on alerts. Loop thread. A stored secret is never shown or audited. */
#pragma once

#include "admin/alerts/alert_list.h"
#include "admin/operation/admin_op.h"

#define LONGEST_SILENCE_MS YEAR_MS

/* With `replace`, omitted attributes return to their defaults, and a missing alert is created. */
void admin_put_alert(struct admin_op *op, struct slice name, struct slice attributes, bool replace,
		     bool *created);
void admin_delete_alert(struct admin_op *op, struct slice name);

/* A `duration_ms` of 0 ends the silence. */
void admin_silence_alert(struct admin_op *op, struct slice name, int64_t duration_ms);

/* A test notification. The caller owns it, and calls alert_test_abandon() to cancel it. */
struct alert_test {
	struct admin_op *op;
	struct outbound_call call;
	uint64_t alert_id;     /* 0 if there is no such alert yet */
	struct status failure; /* the result */
};

/* Sends a test with `attributes` applied, even during a silence. The alert need not exist. */
void admin_test_alert(struct admin_op *op, struct slice name, struct slice attributes,
		      struct alert_test *test);
void alert_test_abandon(struct alert_test *test);
