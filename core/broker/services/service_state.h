/*
 * A request to a service while it is being carried out. Loop thread. Private to this folder.
 */
#pragma once

#include "broker/query/figures.h"
#include "broker/query/scan.h"
#include "broker/session/session_state.h"

enum service_progress {
	SERVICE_GOING,
	SERVICE_WAITING, /* for a read, which wakes `task` */
	SERVICE_DONE,
};

struct service_call {
	struct link link;
	struct broker *broker;
	struct task *task;
	struct session *session; /* set for each step; NULL once the session has ended */
	struct principal *principal;
	struct address address;
	struct message *message;
	struct list requester; /* holds the protocol's request, unless that has been abandoned */
	bool has_requester;
	bool sends_replies; /* and so it ends with its session */
	struct status *refusal;
	struct buffer parts; /* see service_closing_reply() */

	/* Does a slice of work. */
	enum service_progress (*step)(struct service_call *call);

	/* The destinations that existed at the first step, and how many of them are done. */
	id_set destination_ids;
	size_t next_destination;
	bool has_started;

	/* For the scheduler. */
	struct scan scan;
	bool is_scanning;
	struct filter *filter;
	int64_t from_ms;
	int64_t until_ms;
	uint64_t removed;

	struct figures sum; /* for the statistics of the broker */

	char name[];
};

/* Each checks the request, and sets `step`. */
bool statistics_prepare(struct service_call *call, struct status *status);
bool scheduler_management_prepare(struct service_call *call, struct status *status);

/* Checks that the request has a reply-to, and notes that it sends replies. */
bool service_require_reply_to(struct service_call *call, struct status *status);

/* Lists the destinations that `wanted` accepts and, unless it is empty, the pattern matches. */
void service_list_destinations(struct service_call *call, struct slice pattern,
			       bool (*wanted)(const struct service_call *call,
					      const struct destination *destination));

/* The first of those that is not done and is still on this node, or NULL. */
struct destination *service_next_destination(struct service_call *call);

/* Takes ownership of the message, which may be NULL. */
void service_reply(struct service_call *call, struct message *message);
