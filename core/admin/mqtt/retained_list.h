/*
 * Lists the retained messages of topics, by topic. Loop thread, on the main slot's owner.
 * A requester's rights on such a message are those that it has on its topic.
 */
#pragma once

#include "admin/mqtt/name_page.h"
#include "admin/operation/admin_op.h"
#include "broker/query/scan.h"

/* Its caller zeroes it, sets `page` and `item`, and keeps it until retained_list_stop(). */
struct retained_list {
	struct name_page page;

	/*
	 * Gets the page's messages in any order, each with its index in `page.items`. One that has
	 * been deleted since it was found is left out.
	 */
	void (*item)(struct admin_op *op, size_t index, const struct envelope *envelope);

	struct admin_op *op;
	struct task task;
	struct scan scan;
	struct filter *filter;
	unsigned extensions_left; /* of the first scan */
};

/* Lists the browsable messages that match, and then completes `op`. */
void admin_list_topics_retained(struct admin_op *op, const struct filter_spec *filter,
				struct retained_list *list);

/* Abandons the operation if it has not completed, and frees the page. */
void retained_list_stop(struct retained_list *list);
