#include "admin/audit/audit.h"

#include <inttypes.h>

#include "admin/audit/audit_retention.h"
#include "admin/state/admin.h"
#include "base/fields.h"
#include "broker/queue/destination.h"
#include "format/keywords.h"

const char *const audit_action_names[] = {"create",       "configure",    "delete",
					  "pause",        "resume",       "silence",
					  "unsilence",    "move",         "copy",
					  "retry",        "reprioritize", "deliver",
					  "purge",        "finish",       "cancel",
					  "send",         "edit",         "export",
					  "import",       "apply",        "close",
					  "commit",       "rollback",     "drain",
					  "forget",       "reload",       "backup",
					  "restore",      "stop",         "login",
					  "login_failed", "damaged",      "restore_priorities",
					  "replay",       "empty",        NULL};

enum audit_entry_tag {
	TAG_AT = 1,
	TAG_USER,
	TAG_PEER,
	TAG_ACTION,
	TAG_KIND,
	TAG_SUBJECT,
	TAG_DETAIL,
	TAG_REASON,
	TAG_TOKEN,
	TAG_SPANS,
	TAG_COUNT,
};

enum {
	LATEST_ENTRIES = 1000,
	DETAIL_BYTES = 3 * STATUS_DETAIL_BYTES,
};

struct audit {
	struct audit_retention *retention;
	uint64_t count_seen;
	struct record latest[LATEST_ENTRIES]; /* a ring, indexed by `count_seen` */
};

struct audit_subject audit_subject_of(struct queue_ref ref)
{
	if (!ref.name.length)
		return (struct audit_subject){.kind = "broker"};
	return (struct audit_subject){
		.kind = ref.subscription.length ? "subscription" : destination_type_names[ref.type],
		.name = ref.name};
}

struct audit_entry audit_entry_decode(const struct record *record)
{
	struct field field[TAG_COUNT];

	if (!record->bytes || !fields_read(blob_slice(record->bytes), field, TAG_COUNT))
		return (struct audit_entry){
			.id = record->id,
			.action = SLICE("damaged"),
			.kind = SLICE("broker"),
			.detail = SLICE("This entry cannot be read from the store")};
	return (struct audit_entry){
		.id = record->id,
		.at_ms = (int64_t)field[TAG_AT].number,
		.user = field[TAG_USER].bytes,
		.token = field[TAG_TOKEN].bytes,
		.peer = field[TAG_PEER].bytes,
		.action = field[TAG_ACTION].bytes,
		.kind = field[TAG_KIND].bytes,
		.subject = field[TAG_SUBJECT].bytes,
		.detail = field[TAG_DETAIL].bytes,
		.spans = field[TAG_SPANS].bytes,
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
	struct record *latest = &audit->latest[audit->count_seen++ % LATEST_ENTRIES];

	blob_release(latest->bytes);
	*latest = (struct record){.kind = RECORD_AUDIT, .id = id, .bytes = blob_create(bytes)};
	audit_retention_count(audit->retention, latest);
}

uint64_t audit_count_seen(const struct admin *admin)
{
	return admin->audit->count_seen;
}

void audit_list_since(const struct admin *admin, uint64_t count,
		      void (*item)(void *context, const struct audit_entry *entry), void *context)
{
	const struct audit *audit = admin->audit;

	for (uint64_t i = audit->count_seen - MIN(audit->count_seen - count, LATEST_ENTRIES);
	     i < audit->count_seen; i++) {
		struct audit_entry entry = audit_entry_decode(&audit->latest[i % LATEST_ENTRIES]);

		item(context, &entry);
	}
}

void audit_note_remote_entry(struct admin *admin, const struct record *record)
{
	journal_advance_past_id(&admin->broker->journal, record->id);
	remember(admin->audit, record->id, blob_slice(record->bytes));
}

void audit_slots_changed(struct admin *admin)
{
	audit_retention_review(admin->audit->retention);
}

static void store_and_log(struct admin *admin, struct audit_entry entry)
{
	struct journal *journal = &admin->broker->journal;
	uint64_t id = journal_take_id(journal);
	struct buffer record = {0};

	fields_put_number(&record, TAG_AT, (uint64_t)admin_now_ms(admin));
	fields_put_bytes(&record, TAG_USER, entry.user);
	fields_put_bytes(&record, TAG_PEER, entry.peer);
	fields_put_bytes(&record, TAG_ACTION, entry.action);
	fields_put_bytes(&record, TAG_KIND, entry.kind);
	fields_put_bytes(&record, TAG_SUBJECT, entry.subject);
	fields_put_bytes(&record, TAG_DETAIL, entry.detail);
	fields_put_bytes(&record, TAG_REASON, entry.reason);
	fields_put_bytes(&record, TAG_TOKEN, entry.token);
	fields_put_bytes(&record, TAG_SPANS, entry.spans);
	journal_put_record(journal, RECORD_AUDIT, id, buffer_slice(&record));
	remember(admin->audit, id, buffer_slice(&record));
	buffer_free(&record);
	log_event(admin->log, LOG_INFO, "%.*s%s%.*s%s, by %.*s%s%.*s%s from %.*s.",
		  SLICE_ARGS(entry.detail), entry.reason.length ? " (" : "",
		  SLICE_ARGS(entry.reason), entry.reason.length ? ")" : "", SLICE_ARGS(entry.user),
		  entry.token.length ? " with the token \"" : "", SLICE_ARGS(entry.token),
		  entry.token.length ? "\"" : "", SLICE_ARGS(entry.peer));
}

void audit_vadd(struct admin *admin, struct audit_entry entry, const char *format,
		va_list arguments)
{
	char detail[DETAIL_BYTES];
	struct argument_spans spans;
	struct buffer encoded = {0};

	assert(keywords_find(audit_action_names, entry.action) >= 0);
	template_format(detail, sizeof(detail), &spans, format, arguments);
	template_encode_spans(&encoded, &spans);
	entry.detail = slice_of(detail);
	entry.spans = buffer_slice(&encoded);
	store_and_log(admin, entry);
	buffer_free(&encoded);
}

void audit_add(struct admin *admin, struct audit_entry entry, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	audit_vadd(admin, entry, format, arguments);
	va_end(arguments);
}

static const char *describe_queue_ref(struct buffer *out, struct queue_ref ref)
{
	const char *type = destination_type_names[ref.type];

	if (ref.subscription.length)
		buffer_printf(out, "%s \"%.*s\", subscription \"%.*s\"", type, SLICE_ARGS(ref.name),
			      SLICE_ARGS(ref.subscription));
	else
		buffer_printf(out, "%s \"%.*s\"", type, SLICE_ARGS(ref.name));
	return buffer_string(out);
}

static void describe_job_queues(struct buffer *out, const struct job_spec *spec)
{
	struct buffer source = {0};
	struct buffer target = {0};

	if (spec->target.name.length)
		buffer_printf(out, "on %s to %s", describe_queue_ref(&source, spec->source),
			      describe_queue_ref(&target, spec->target));
	else if (spec->action == JOB_REPRIORITIZE)
		buffer_printf(out, "on %s to priority %u",
			      describe_queue_ref(&source, spec->source), spec->priority);
	else if (spec->permanent)
		buffer_printf(out, "on %s for good", describe_queue_ref(&source, spec->source));
	else
		buffer_printf(out, "on %s", describe_queue_ref(&source, spec->source));
	buffer_free(&source);
	buffer_free(&target);
}

void audit_note_job(void *admin, const struct job_report *report)
{
	const char *action = job_action_names[report->spec.action];
	struct audit_subject subject = audit_subject_of(report->spec.source);
	bool running = report->state == JOB_RUNNING;
	struct buffer queues = {0};
	struct audit_entry entry = {
		.user = slice_of(report->user),
		.token = slice_of(report->token),
		.peer = slice_of(report->peer),
		.action = slice_of(running ? action : "finish"),
		.kind = slice_of(subject.kind),
		.subject = subject.name,
		.reason = slice_of(report->reason),
	};

	describe_job_queues(&queues, &report->spec);
	if (running)
		audit_add(admin, entry, "Job %" PRIu64 " (%s) %s started: %" PRIu64 " matched",
			  report->id, action, buffer_string(&queues), report->matched);
	else
		audit_add(admin, entry,
			  "Job %" PRIu64 " (%s) %s ended as %s: %" PRIu64 " matched, %" PRIu64
			  " done",
			  report->id, action, buffer_string(&queues),
			  job_state_names[report->state], report->matched, report->done);
	buffer_free(&queues);
}

void audit_note_deletion(void *admin, const struct destination *destination, const char *user,
			 const char *peer)
{
	struct audit_entry entry = {.user = slice_of(user),
				    .peer = slice_of(peer),
				    .action = SLICE("delete"),
				    .kind = slice_of(destination_type_names[destination->type]),
				    .subject = destination->name};

	audit_add(admin, entry, "%s was deleted with %" PRIu64 " messages",
		  destination_label(destination).text, destination_depth(destination));
}
