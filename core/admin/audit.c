#include "admin/audit.h"

#include "admin/call.h"
#include "base/fields.h"

#include <inttypes.h>

enum deed_tag {
	TAG_AT = 1,
	TAG_USER,
	TAG_PEER,
	TAG_ACTION,
	TAG_KIND,
	TAG_SUBJECT,
	TAG_DETAIL,
	TAG_REASON,
	TAG_COUNT,
};

struct kept_deed {
	struct link link;
	struct deed deed; /* points into `record` */
	char record[];
};

static bool keep(struct admin *admin, uint64_t id, struct slice record)
{
	struct kept_deed *kept = memory_zeroed(1, sizeof(*kept) + record.length);
	struct field field[TAG_COUNT];

	slice_copy(kept->record, record);
	if (!fields_read((struct slice){kept->record, record.length}, field, TAG_COUNT)) {
		free(kept);
		return false;
	}
	kept->deed = (struct deed){
		.id = id,
		.at_ms = (int64_t)field[TAG_AT].number,
		.user = field[TAG_USER].bytes,
		.peer = field[TAG_PEER].bytes,
		.action = field[TAG_ACTION].bytes,
		.kind = field[TAG_KIND].bytes,
		.subject = field[TAG_SUBJECT].bytes,
		.detail = field[TAG_DETAIL].bytes,
		.reason = field[TAG_REASON].bytes,
	};

	/* Another node's may come a little late. */
	struct link *next = &admin->deeds.ends;

	while (next->previous != &admin->deeds.ends &&
	       CONTAINER_OF(next->previous, struct kept_deed, link)->deed.id > id)
		next = next->previous;
	link_insert_before(next, &kept->link);
	admin->deed_count++;
	return true;
}

bool audit_restore(struct admin *admin, const struct record *record)
{
	return keep(admin, record->id, blob_slice(record->bytes));
}

bool audit_follow(struct admin *admin, const struct record *record, bool deleted)
{
	bool sound = deleted || audit_restore(admin, record);

	journal_pass_id(&admin->broker->journal, record->id);
	audit_forget_old(admin);
	return sound;
}

/* Every node of a cluster forgets the same ones, and one of them tells the store. */
void audit_forget_old(struct admin *admin)
{
	int64_t oldest_ms = admin_now_ms(admin) - admin->settings->audit_max_age_ms;

	list_each(kept, &admin->deeds, struct kept_deed, link) {
		if (admin->deed_count <= (size_t)admin->settings->audit_max_entries &&
		    kept->deed.at_ms >= oldest_ms)
			break;
		if (territory_serves(&admin->broker->territory, MAIN_SLOT))
			journal_delete_record(&admin->broker->journal, RECORD_AUDIT, kept->deed.id);
		link_remove(&kept->link);
		admin->deed_count--;
		free(kept);
	}
}

void audit_free(struct admin *admin)
{
	for (struct kept_deed *kept; (kept = list_take(&admin->deeds, struct kept_deed, link));)
		free(kept);
}

void audit_add(struct admin *admin, struct deed deed)
{
	struct journal *journal = &admin->broker->journal;
	uint64_t id = journal_take_id(journal);
	struct buffer record = {0};

	fields_put_number(&record, TAG_AT, (uint64_t)admin_now_ms(admin));
	fields_put_bytes(&record, TAG_USER, deed.user);
	fields_put_bytes(&record, TAG_PEER, deed.peer);
	fields_put_bytes(&record, TAG_ACTION, deed.action);
	fields_put_bytes(&record, TAG_KIND, deed.kind);
	fields_put_bytes(&record, TAG_SUBJECT, deed.subject);
	fields_put_bytes(&record, TAG_DETAIL, deed.detail);
	fields_put_bytes(&record, TAG_REASON, deed.reason);
	journal_put_record(journal, RECORD_AUDIT, id, buffer_slice(&record));
	keep(admin, id, buffer_slice(&record));
	buffer_free(&record);
	audit_forget_old(admin);
	log_event(admin->log, LOG_INFO, "%.*s%s%.*s%s, by %.*s from %.*s.", SLICE_ARGS(deed.detail),
		  deed.reason.length ? " (" : "", SLICE_ARGS(deed.reason),
		  deed.reason.length ? ")" : "", SLICE_ARGS(deed.user), SLICE_ARGS(deed.peer));
}

static void add_place(struct buffer *out, const char *before, struct place place)
{
	buffer_printf(out, "%s%s \"%.*s\"", before, destination_type_names[place.type],
		      SLICE_ARGS(place.name));
	if (place.subscription.length)
		buffer_printf(out, ", subscription \"%.*s\"", SLICE_ARGS(place.subscription));
}

void audit_note_job(void *admin, const struct job_report *report)
{
	const struct job_spec *spec = &report->spec;
	struct subject subject = subject_of_place(spec->source);
	bool running = report->state == JOB_RUNNING;
	struct buffer detail = {0};

	buffer_printf(&detail, "Job %" PRIu64 " (%s) ", report->id, job_action_names[spec->action]);
	add_place(&detail, "on ", spec->source);
	if (spec->target.name.length)
		add_place(&detail, " to ", spec->target);
	if (spec->action == JOB_REPRIORITIZE)
		buffer_printf(&detail, " to priority %u", spec->priority);
	if (running)
		buffer_printf(&detail, " started: %" PRIu64 " matched", report->matched);
	else
		buffer_printf(&detail, " ended as %s: %" PRIu64 " matched, %" PRIu64 " done",
			      job_state_names[report->state], report->matched, report->done);
	audit_add(admin,
		  (struct deed){
			  .user = slice_of(report->user),
			  .peer = slice_of(report->peer),
			  .action = slice_of(running ? job_action_names[spec->action] : "finish"),
			  .kind = slice_of(subject.kind),
			  .subject = subject.name,
			  .detail = buffer_slice(&detail),
			  .reason = slice_of(report->reason),
		  });
	buffer_free(&detail);
}

static bool mentions(const struct deed *deed, struct slice text)
{
	const struct slice parts[] = {deed->detail, deed->reason, deed->user, deed->peer,
				      deed->action};

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (slice_contains_any_case(parts[i], text))
			return true;
	return false;
}

static bool matches(const struct audit_query *query, const struct deed *deed)
{
	return (!query->below_id || deed->id < query->below_id) &&
	       (!query->before_ms || deed->at_ms < query->before_ms) &&
	       deed->at_ms > query->after_ms &&
	       (!query->user.length || slice_equal(deed->user, query->user)) &&
	       (!query->action.length || slice_equal(deed->action, query->action)) &&
	       (!query->subject.length || slice_equal(deed->subject, query->subject)) &&
	       mentions(deed, query->text);
}

void audit_list(struct admin *admin, const struct audit_query *query,
		bool (*item)(void *context, const struct deed *deed), void *context)
{
	audit_forget_old(admin);
	for (const struct link *link = admin->deeds.ends.previous; link != &admin->deeds.ends;
	     link = link->previous) {
		const struct deed *deed = &CONTAINER_OF(link, struct kept_deed, link)->deed;

		if (deed->id <= query->above_id || (matches(query, deed) && !item(context, deed)))
			return;
	}
}

uint64_t audit_latest_id(const struct admin *admin)
{
	return list_empty(&admin->deeds)
		       ? 0
		       : CONTAINER_OF(admin->deeds.ends.previous, struct kept_deed, link)->deed.id;
}
