/*
 * Searches the audit trail in the store, newest first. Loop thread.
 */
#pragma once

#include "admin/audit.h"

/* All parts have to match. The zero query matches every entry. */
struct audit_query {
	struct slice text; /* in any part, in any letter case */
	struct slice user;
	struct slice action;
	struct slice subject;
	int64_t before_ms;
	int64_t after_ms;
	uint64_t below_id;
};

/* The asker fills in all but `scan`, and keeps it and its query until `done` or abandoning. */
struct audit_search {
	struct audit_query query;
	/* Returns false to end the search. */
	bool (*item)(struct audit_search *search, const struct deed *deed);
	void (*done)(struct audit_search *search, const struct status *refusal);
	struct audit_scan *scan;
};

/* It sees every entry that has been made so far. */
void audit_search_start(struct admin *admin, struct audit_search *search);

/* Harmless if it never started or is done. */
void audit_search_abandon(struct audit_search *search);
