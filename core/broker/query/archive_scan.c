#include "broker/query/archive_scan.h"

static void free_candidate(struct scan_candidate *candidate)
{
	blob_release(candidate->kept.entry.provenance);
	blob_release(candidate->consumer);
}

static void drop_candidates(struct archive_scan *scan)
{
	array_each(candidate, &scan->candidates)
		free_candidate(candidate);
	scan->candidates.count = 0;
	scan->are_matches = false;
	fetch_free(scan->fetch);
	scan->fetch = NULL;
}

static void on_fetched(void *context)
{
	const struct archive_scan *scan = context;

	scheduler_wake(&scan->cursor.pages.broker->scheduler, scan->cursor.pages.task);
}

static void add_candidate(struct archive_scan *scan, const struct kept_entry *kept)
{
	struct scan_candidate candidate = {.kept = *kept,
					   .consumer = blob_retain(scan->cursor.consumer)};

	candidate.kept.consumer = blob_slice(candidate.consumer);
	candidate.kept.provenance = blob_slice(blob_retain(kept->entry.provenance));
	array_push(&scan->candidates, candidate);
}

/* While entries are in order of time, the scan can end at the first that is beyond the filter. */
static bool is_past_filter(const struct archive_scan *scan, const struct kept_entry *kept)
{
	const struct filter_spec *spec = &scan->filter->spec;

	if (scan->cursor.walk == WALK_NEWEST_FIRST)
		return kept->left_ms <= MAX(spec->left_after_ms, scan->after_ms);
	return spec->left_before_ms && kept->left_ms >= spec->left_before_ms;
}

/* Gathers as many as one read of their bodies may bring. */
static enum cursor_step gather(struct archive_scan *scan, const struct archive *archive)
{
	bool is_ordered = archive->state.first_number >= archive->state.unordered_before;
	size_t body_bytes = 0;
	struct kept_entry *kept;

	for (size_t used = 0; used < TURN_UNITS && scan->candidates.count < FETCH_MESSAGES &&
			      body_bytes < FETCH_BYTES;
	     used++) {
		enum cursor_step step = archive_cursor_peek(&scan->cursor, &kept);

		if (step != CURSOR_READY)
			return step;
		if (is_ordered && is_past_filter(scan, kept))
			return CURSOR_ENDED;
		if (kept->left_ms > scan->after_ms && filter_matches_kept(scan->filter, kept)) {
			add_candidate(scan, kept);
			body_bytes += kept->entry.body_bytes;
		}
		archive_cursor_pass(&scan->cursor);
	}
	return CURSOR_READY;
}

static void start_fetch(struct archive_scan *scan, enum need need)
{
	fetch_free(scan->fetch);
	scan->fetch = fetch_create(scan->cursor.pages.broker, need);
	array_each(candidate, &scan->candidates)
		fetch_add(scan->fetch, &candidate->kept.entry);
	fetch_start(scan->fetch, on_fetched, scan);
}

static void get_envelope(const struct archive_scan *scan, const struct archive *archive,
			 size_t index, struct envelope *envelope)
{
	envelope_init(envelope, &scan->candidates.items[index].kept.entry,
		      scan->fetch ? scan->fetch->wanted[index].message : NULL,
		      (struct address){.type = archive->ref.type, .name = archive->ref.name});
}

/* Keeps only the matches, with their messages. */
static void apply_filter(struct archive_scan *scan, const struct archive *archive)
{
	size_t count = 0;

	for (size_t i = 0; i < scan->candidates.count; i++) {
		struct envelope envelope;

		get_envelope(scan, archive, i, &envelope);
		if (!filter_matches_message(scan->filter, &envelope)) {
			free_candidate(&scan->candidates.items[i]);
			continue;
		}

		struct wanted_message other = scan->fetch->wanted[count];

		scan->fetch->wanted[count] = scan->fetch->wanted[i];
		scan->fetch->wanted[i] = other;
		scan->candidates.items[count++] = scan->candidates.items[i];
	}
	scan->candidates.count = count;
}

/* A candidate may have left the archive while its message was read. */
static bool visit_matches(struct archive_scan *scan, const struct archive *archive)
{
	for (size_t i = 0; i < scan->candidates.count; i++) {
		const struct kept_entry *kept = &scan->candidates.items[i].kept;
		struct envelope envelope;

		get_envelope(scan, archive, i, &envelope);
		if (kept->number >= archive_first_shown(archive) &&
		    !scan->visit(scan, kept, &envelope))
			return false;
	}
	return true;
}

static bool is_fetching(const struct archive_scan *scan)
{
	return scan->fetch && scan->fetch->outstanding;
}

static enum scan_result advance(struct archive_scan *scan)
{
	const struct archive *archive =
		archive_find(scan->cursor.pages.broker, scan->cursor.pages.stream);
	enum need filter_needs = filter_need(scan->filter);

	if (!archive)
		return SCAN_ENDED;
	if (!scan->candidates.count) {
		enum cursor_step step = scan->has_ended ? CURSOR_ENDED : gather(scan, archive);

		scan->has_ended = step == CURSOR_ENDED;
		if (!scan->candidates.count && step != CURSOR_READY)
			return scan->has_ended ? SCAN_ENDED : SCAN_WAITING;
		if (filter_needs != NEED_NOTHING)
			start_fetch(scan, filter_needs);
	}
	if (!is_fetching(scan) && !scan->are_matches) {
		scan->are_matches = true;
		if (filter_needs != NEED_NOTHING)
			apply_filter(scan, archive);
		if (scan->need > filter_needs)
			start_fetch(scan, scan->need);
	}
	if (is_fetching(scan))
		return SCAN_WAITING;

	bool goes_on = visit_matches(scan, archive);

	drop_candidates(scan);
	return goes_on ? SCAN_GOING : SCAN_ENDED;
}

enum scan_result archive_scan_step(struct archive_scan *scan)
{
	enum scan_result result = advance(scan);

	if (result == SCAN_ENDED)
		archive_scan_stop(scan);
	return result;
}

void archive_scan_stop(struct archive_scan *scan)
{
	drop_candidates(scan);
	array_free(&scan->candidates);
	archive_cursor_free(&scan->cursor);
}
