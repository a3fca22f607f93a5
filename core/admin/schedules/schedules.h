/*
 * Lists and cancels the schedules in SCHEDULES_QUEUE. Loop thread, on the node that has that queue.
 * A requester's rights on a schedule are those that it has on the schedule's destination.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/query/scan.h"
#include "message/schedule.h"

/* Borrows from the schedule's message. */
struct schedule_view {
	uint64_t id;
	uint64_t position; /* rises with the time of creation */
	struct address destination;
	struct slice sender; /* the user, or empty if unknown */
	struct schedule schedule;
	enum entry_state state;
	int64_t next_ms;
};

/* Returns false to end the list. */
typedef bool schedule_item(struct admin_op *op, const struct schedule_view *view);

/* The state of either operation. Its caller zeroes it, and keeps it until schedule_scan_stop(). */
struct schedule_scan {
	struct admin_op *op;
	struct task task;
	struct scan scan;
	schedule_item *item;   /* NULL if a schedule is being cancelled */
	struct filter *filter; /* of the schedule to cancel */
	struct status refusal;
};

/* Lists the observable schedules, oldest first, and then completes `op`. */
void admin_list_schedules(struct admin_op *op, struct schedule_scan *scan, uint64_t first_position,
			  schedule_item *item);

void admin_cancel_schedule(struct admin_op *op, struct schedule_scan *scan, uint64_t id);

/* Abandons the operation if it has not completed. */
void schedule_scan_stop(struct schedule_scan *scan);
