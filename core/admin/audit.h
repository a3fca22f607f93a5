/*
 * The audit trail: who did what, when, from where and why. Loop thread.
 * An entry joins the batch of the change that it tells of, so neither is stored without the other.
 */
#pragma once

#include "broker/job.h"

struct admin;

/* Borrows its slices. */
struct deed {
	uint64_t id;
	int64_t at_ms;
	struct slice user;
	struct slice peer;
	struct slice action;  /* a verb, such as "pause" */
	struct slice kind;    /* of the subject, such as "queue" */
	struct slice subject; /* its name or id */
	struct slice detail;  /* a sentence */
	struct slice reason;
};

/* All parts have to match. The zero query matches every entry. */
struct audit_query {
	struct slice text; /* in any part, in any letter case */
	struct slice user;
	struct slice action;
	struct slice subject;
	int64_t before_ms;
	int64_t after_ms;
	uint64_t below_id;
	uint64_t above_id;
};

/* Newest first. `item` returns false to end the list. */
void audit_list(struct admin *admin, const struct audit_query *query,
		bool (*item)(void *context, const struct deed *deed), void *context);

/* 0 if there is no entry. */
uint64_t audit_latest_id(const struct admin *admin);

/* Gives the deed its id and time, stores it and logs it. */
void audit_add(struct admin *admin, struct deed deed);

/* For the daemon. The first is the broker's `note_job`. */
void audit_note_job(void *admin, const struct job_report *report);
bool audit_restore(struct admin *admin, const struct record *record);
bool audit_follow(struct admin *admin, const struct record *record, bool deleted);
void audit_forget_old(struct admin *admin);
void audit_free(struct admin *admin);
