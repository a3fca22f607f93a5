/*
 * Searches the stored audit trail, newest first, reading one page at a time. Loop thread.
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
 * A search word that a client displays in translation, with what it stands for in the stored
 * English entries. An entry matches the term if it matches any one member.
 */
struct audit_term {
	struct slice text; /* matched like audit_query.text */
	audit_alternatives actions;
	audit_alternatives kinds;
	audit_alternatives
		/*
		 * Matches if the detail or the peer has a phrase's words in order, outside quotes.
		 */
		phrases;
	bool has_token;
};

/* An entry has to match every member that is set. The zero query matches all entries. */
struct audit_query {
	struct slice text; /* a substring of the entry's text, in any letter case */
	struct slice user;
	struct slice action;
	struct slice subject;
	int64_t before_ms;
	int64_t after_ms;
	uint64_t below_id;
	struct audit_term terms[AUDIT_SEARCH_TERMS];
	size_t term_count;
};

/*
 * The caller fills in all but `scan`, and keeps the struct and the query's text alive until `done`
 * or audit_search_abandon().
 */
struct audit_search {
	struct audit_query query;
	/* Returns false to end the search. */
	bool (*item)(struct audit_search *search, const struct audit_entry *entry);
	void (*done)(struct audit_search *search, const struct status *refusal);
	struct audit_scan *scan;
};

/* Waits for the pending commit first, so the search sees every entry made so far. */
void audit_search_start(struct admin *admin, struct audit_search *search);

/* Cancels the callbacks. Harmless if the search never started or is done. */
void audit_search_abandon(struct audit_search *search);
