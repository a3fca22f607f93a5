/*
 * Searches the audit trail in the store, newest first. Loop thread.
 */
#pragma once

#include "admin/audit/audit.h"
#include "base/array.h"

enum {
	AUDIT_SEARCH_TERMS = 16,
	AUDIT_TERM_ALTERNATIVES = 128, /* in each list of a term */
};

typedef ARRAY_OF(struct slice) audit_alternatives;

/*
 * A word that a client shows in another language, with what it stands for in the trail. An entry
 * matches if any one part does.
 */
struct audit_term {
	struct slice text; /* as in a query */
	audit_alternatives actions;
	audit_alternatives kinds;
	audit_alternatives
		phrases; /* its detail or peer has the words of one in order, outside quotes */
	bool has_token;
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
	struct audit_term terms[AUDIT_SEARCH_TERMS];
	size_t term_count;
};

/* The asker fills in all but `scan`, and keeps it and its query until `done` or abandoning. */
struct audit_search {
	struct audit_query query;
	/* Returns false to end the search. */
	bool (*item)(struct audit_search *search, const struct audit_entry *entry);
	void (*done)(struct audit_search *search, const struct status *refusal);
	struct audit_scan *scan;
};

/* It sees every entry that has been made so far. */
void audit_search_start(struct admin *admin, struct audit_search *search);

/* Harmless if it never started or is done. */
void audit_search_abandon(struct audit_search *search);
