#include "admin/audit/audit_search.h"

#include <ctype.h>

#include "admin/state/admin.h"

/* Apart from the search, so that it can outlive one that is abandoned during a store read. */
struct audit_scan {
	struct admin *admin;
	struct audit_search *search; /* NULL once abandoned */
	struct request durable;
	struct store_read read;
};

static bool mentions(const struct audit_entry *entry, struct slice text)
{
	const struct slice parts[] = {entry->detail, entry->reason, entry->user,   entry->token,
				      entry->peer,   entry->action, entry->subject};

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (slice_contains_any_case(parts[i], text))
			return true;
	return false;
}

static bool is_in_word(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_';
}

/* Takes the next word off `rest`. Text in double quotes is a name, and is skipped. */
static bool next_word(struct slice *rest, struct slice *word)
{
	size_t start = 0;

	for (bool quoted = false;
	     start < rest->length && (quoted || !is_in_word(rest->data[start])); start++)
		quoted ^= rest->data[start] == '"';

	size_t end = start;

	while (end < rest->length && is_in_word(rest->data[end]))
		end++;
	*word = slice_skip(slice_prefix(*rest, end), start);
	*rest = slice_skip(*rest, end);
	return word->length;
}

/* Whether `text` has the phrase's words in order. A phrase without words never matches. */
static bool has_phrase(struct slice text, struct slice phrase)
{
	struct slice wanted;

	if (!next_word(&phrase, &wanted) || !slice_contains(text, wanted))
		return false;
	for (struct slice word; next_word(&text, &word);)
		if (slice_equal(word, wanted) && !next_word(&phrase, &wanted))
			return true;
	return false;
}

static bool is_among(struct slice word, const audit_alternatives *alternatives)
{
	array_each(alternative, alternatives)
		if (slice_equal(word, *alternative))
			return true;
	return false;
}

static bool matches_term(const struct audit_term *term, const struct audit_entry *entry)
{
	if (is_among(entry->action, &term->actions) || is_among(entry->kind, &term->kinds) ||
	    (term->has_token && entry->token.length) ||
	    (term->text.length && mentions(entry, term->text)))
		return true;
	array_each(phrase, &term->phrases)
		if (has_phrase(entry->detail, *phrase) || has_phrase(entry->peer, *phrase))
			return true;
	return false;
}

static bool matches(const struct audit_query *query, const struct audit_entry *entry)
{
	for (size_t i = 0; i < query->term_count; i++)
		if (!matches_term(&query->terms[i], entry))
			return false;
	return (!query->before_ms || entry->at_ms < query->before_ms) &&
	       (!query->after_ms || entry->at_ms > query->after_ms) &&
	       (!query->user.length || slice_equal(entry->user, query->user)) &&
	       (!query->action.length || slice_equal(entry->action, query->action)) &&
	       (!query->subject.length || slice_equal(entry->subject, query->subject)) &&
	       mentions(entry, query->text);
}

/* An expired entry stays in the store until retention deletes it, so searches skip it. */
static bool has_expired(const struct admin *admin, const struct audit_entry *entry)
{
	return entry->at_ms &&
	       entry->at_ms < admin_now_ms(admin) - admin->settings->audit_max_age_ms;
}

/* Returns whether the search wants more. */
static bool visit_page(struct audit_scan *scan)
{
	struct audit_search *search = scan->search;
	bool wants_more = search;

	array_each(record, &scan->read.records) {
		struct audit_entry entry = audit_entry_decode(record);

		if (wants_more && matches(&search->query, &entry) &&
		    !has_expired(scan->admin, &entry))
			wants_more = search->item(search, &entry);
		scan->read.beyond_id = record->id;
		blob_release(record->bytes);
	}
	array_free(&scan->read.records);
	return wants_more;
}

static void finish(struct audit_scan *scan, const struct status *refusal)
{
	struct audit_search *search = scan->search;

	scan->admin->broker->reads_outstanding--;
	free(scan);
	if (!search)
		return;
	search->scan = NULL;
	search->done(search, refusal);
}

static void read_page(struct audit_scan *scan)
{
	struct store_port *store = scan->admin->broker->journal.store;

	store->read(store, &scan->read);
}

static void on_page(struct store_read *read)
{
	struct audit_scan *scan = CONTAINER_OF(read, struct audit_scan, read);
	bool is_full = read->records.count == AUDIT_PAGE_RECORDS;
	struct status refusal;

	if (!visit_page(scan) || (!is_full && !read->truncated)) {
		finish(scan, NULL);
	} else if (read->truncated) {
		status_set(&refusal, STATUS_DAMAGED,
			   "A part of the audit trail cannot be read; " DAMAGE_REMEDY ".");
		finish(scan, &refusal);
	} else if (!admin_is_serving(scan->admin)) {
		status_set(&refusal, STATUS_UNAVAILABLE,
			   "The broker is stopping; try again once it is back.");
		finish(scan, &refusal);
	} else {
		read->is_later_page = true;
		read_page(scan);
	}
}

static void on_durable(struct request *request, const struct status *refusal)
{
	(void)refusal;
	read_page(CONTAINER_OF(request, struct audit_scan, durable));
}

void audit_search_start(struct admin *admin, struct audit_search *search)
{
	struct audit_scan *scan = search->scan = NEW(struct audit_scan);
	uint64_t below_id = search->query.below_id ? search->query.below_id : INT64_MAX;

	*scan = (struct audit_scan){
		.admin = admin,
		.search = search,
		.durable.done = on_durable,
		.read = {.kind = READ_AUDIT,
			 .done = on_page,
			 .beyond_id = MIN(below_id, (uint64_t)INT64_MAX),
			 .descending = true},
	};
	admin->broker->reads_outstanding++;
	journal_await(&admin->broker->journal, &scan->durable);
}

void audit_search_abandon(struct audit_search *search)
{
	if (search->scan)
		search->scan->search = NULL;
	search->scan = NULL;
}
