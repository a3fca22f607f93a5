/*
 * Operations on bridges. Loop thread. A stored password is never shown or audited.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "bridge/bridge.h"

/* With `replace`, omitted attributes return to their defaults, and a missing bridge is created. */
void admin_put_bridge(struct admin_op *op, struct slice name, struct slice attributes, bool replace,
		      bool *created);

/*
 * Also deletes the subscription that the bridge pushes from. That needs `force` if it holds
 * messages, and is refused if it holds more than `expected_messages`.
 */
void admin_delete_bridge(struct admin_op *op, struct slice name, bool force,
			 uint64_t expected_messages);
void admin_pause_bridge(struct admin_op *op, struct slice name, bool paused);

/* A trial connection. The caller owns it, and calls bridge_test_abandon() to cancel it. */
struct bridge_test {
	struct admin_op *op;
	struct bridge_client *client;

	/* Results. */
	char product[sizeof(((struct bridge_client *)0)->product)];
	struct status failure;
};

/* Logs in and attaches as the bridge would with `attributes` applied. The bridge need not exist. */
void admin_test_bridge(struct admin_op *op, struct slice name, struct slice attributes,
		       struct bridge_test *test);
void bridge_test_abandon(struct bridge_test *test);

struct bridge_view {
	const struct bridge *bridge;
	int64_t waiting; /* messages at the source, or -1 if the source is the remote broker */
	int64_t lag_ms;  /* -1 if unknown */
};

bool admin_view_bridge(const struct admin *admin, struct slice name, struct bridge_view *view,
		       struct status *status);
struct bridge_view bridge_view_of(const struct bridge *bridge);

/*
 * Adds the bridge's attributes as bytes, with its password only in the encrypted form. False if
 * there is no such bridge.
 */
bool admin_add_bridge_configuration(const struct admin *admin, struct slice name,
				    struct buffer *out);
