#include "admin/audit.h"

#include <inttypes.h>

#include "admin/audit_retention.h"
#include "admin/call.h"
#include "base/fields.h"

enum deed_tag {
	TAG_AT = 1,
	TAG_USER,
	TAG_PEER,
	TAG_ACTION,
	TAG_KIND,
	TAG_SUBJECT,
	TAG_DETAIL,
	TAG_REASON,
	TAG_TOKEN,
	TAG_COUNT,
};

enum {
	LATEST_ENTRIES = 1000
};

struct audit {
	struct audit_retention *retention;
	uint64_t count_seen;
	struct record latest[LATEST_ENTRIES]; /* a ring */
};

struct deed deed_of_record(const struct record *record)
{
	struct field field[TAG_COUNT];

	if (!record->bytes || !fields_read(blob_slice(record->bytes), field, TAG_COUNT))
		return (struct deed){record->id, .action = SLICE("damaged"),
				     .kind = SLICE("broker"),
				     .detail = SLICE("This entry cannot be read from the store")};
	return (struct deed){
		.id = record->id,
		.at_ms = (int64_t)field[TAG_AT].number,
		.user = field[TAG_USER].bytes,
		.token = field[TAG_TOKEN].bytes,
		.peer = field[TAG_PEER].bytes,
		.action = field[TAG_ACTION].bytes,
		.kind = field[TAG_KIND].bytes,
		.subject = field[TAG_SUBJECT].bytes,
		.detail = field[TAG_DETAIL].bytes,
		.reason = field[TAG_REASON].bytes,
	};
}

struct audit *audit_create(struct admin *admin)
{
	struct audit *audit = NEW(struct audit);

	audit->retention = audit_retention_create(admin);
	return audit;
}

void audit_free(struct audit *audit)
{
	for (size_t i = 0; i < LATEST_ENTRIES; i++)
		blob_release(audit->latest[i].bytes);
	audit_retention_free(audit->retention);
	free(audit);
}

static void remember(struct audit *audit, uint64_t id, struct slice bytes)
{
	struct record *place = &audit->latest[audit->count_seen++ % LATEST_ENTRIES];

	blob_release(place->bytes);
	*place = (struct record){RECORD_AUDIT, id, blob_create(bytes)};
	audit_retention_count(audit->retention, place);
}

uint64_t audit_count_seen(const struct admin *admin)
{
	return admin->audit->count_seen;
}

void audit_list_since(const struct admin *admin, uint64_t count,
		      void (*item)(void *context, const struct deed *deed), void *context)
{
	const struct audit *audit = admin->audit;

	for (uint64_t i = audit->count_seen - MIN(audit->count_seen - count, LATEST_ENTRIES);
	     i < audit->count_seen; i++) {
		struct deed deed = deed_of_record(&audit->latest[i % LATEST_ENTRIES]);

		item(context, &deed);
	}
}

void audit_follow(struct admin *admin, const struct record *record)
{
	journal_pass_id(&admin->broker->journal, record->id);
	remember(admin->audit, record->id, blob_slice(record->bytes));
}

void audit_follow_slots(struct admin *admin)
{
	audit_retention_review(admin->audit->retention);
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
	fields_put_bytes(&record, TAG_TOKEN, deed.token);
	journal_put_record(journal, RECORD_AUDIT, id, buffer_slice(&record));
	remember(admin->audit, id, buffer_slice(&record));
	buffer_free(&record);
	log_event(admin->log, LOG_INFO, "%.*s%s%.*s%s, by %.*s%s%.*s%s from %.*s.",
		  SLICE_ARGS(deed.detail), deed.reason.length ? " (" : "", SLICE_ARGS(deed.reason),
		  deed.reason.length ? ")" : "", SLICE_ARGS(deed.user),
		  deed.token.length ? " with the token \"" : "", SLICE_ARGS(deed.token),
		  deed.token.length ? "\"" : "", SLICE_ARGS(deed.peer));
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
			  .token = slice_of(report->token),
			  .peer = slice_of(report->peer),
			  .action = slice_of(running ? job_action_names[spec->action] : "finish"),
			  .kind = slice_of(subject.kind),
			  .subject = subject.name,
			  .detail = buffer_slice(&detail),
			  .reason = slice_of(report->reason),
		  });
	buffer_free(&detail);
}
