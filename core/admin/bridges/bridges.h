/*
 * Operations on bridges. Loop thread.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "bridge/bridge.h"

/* With `replace`, what `attributes` leaves out returns to its default, and it may be new. */
void admin_put_bridge(struct admin_op *op, struct slice name, struct slice attributes, bool replace,
		      bool *created);

/*
 * A subscription by which it pushes goes with it. That needs `force` if it holds messages, and is
 * refused if it holds more than expected.
 */
void admin_delete_bridge(struct admin_op *op, struct slice name, bool force,
			 uint64_t expected_messages);
void admin_pause_bridge(struct admin_op *op, struct slice name, bool paused);

/* The asker owns it, and abandons it if it wants no answer. */
struct bridge_test {
	struct admin_op *op;
	struct remote *remote;

	/* Results. */
	char product[sizeof(((struct remote *)0)->product)];
	struct status failure;
};

/* Logs in and attaches as the bridge would with those attributes added. It need not exist. */
void admin_test_bridge(struct admin_op *op, struct slice name, struct slice attributes,
		       struct bridge_test *test);
void bridge_test_abandon(struct bridge_test *test);

struct bridge_view {
	const struct bridge *bridge;
	int64_t waiting; /* at the source, or -1 if that is the other broker */
	int64_t lag_ms;  /* or -1 */
};

bool admin_view_bridge(const struct admin *admin, struct slice name, struct bridge_view *view,
		       struct status *status);
struct bridge_view admin_view_of_bridge(const struct bridge *bridge);
