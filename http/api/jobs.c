#include "http/api/jobs.h"

#include <inttypes.h>

#include "admin/history/kept_messages.h"
#include "admin/messages/messages.h"
#include "http/api/kept_messages.h"
#include "http/api/resources.h"
#include "http/json/filter_json.h"
#include "http/json/output.h"

static json_t *skipped_json(const struct job_report *report)
{
	json_t *skipped = json_object();

	for (enum job_skip skip = 0; skip < SKIP_COUNT; skip++)
		if (report->skipped[skip])
			output_set(skipped, job_skip_names[skip],
				   output_count(report->skipped[skip]));
	return skipped;
}

static json_t *released_json(const struct job_report *report)
{
	json_t *ids = json_array();

	array_each(id, &report->released_session_ids)
		json_array_append_new(ids, output_id(*id));
	return ids;
}

json_t *job_json(const struct job_report *report)
{
	const struct job_spec *spec = &report->spec;
	json_t *job = json_object();

	output_set(job, "id", output_id(report->id));
	output_set(job, "action", json_string(job_action_names[spec->action]));
	output_set(job, "state", json_string(job_state_names[report->state]));
	output_set(job, "matched", output_count(report->matched));
	if (report->counting)
		output_set(job, "counting", json_true());
	output_set(job, "done", output_count(report->done));
	output_set(job, "skipped", skipped_json(report));
	output_set(job, "dry_run", json_boolean(spec->dry_run));
	if (report->mark)
		output_set(job, "mark", json_string(report->mark));
	output_set(job, "from", output_ref(spec->source));
	if (spec->target.name.length)
		output_set(job, "to", output_ref(spec->target));
	if (spec->action == JOB_REPRIORITIZE)
		output_set(job, "priority", json_integer(spec->priority));
	if (spec->permanent)
		output_set(job, "permanent", json_true());
	if (report->archive_id && spec->action != JOB_REPLAY)
		output_set(job, "trash", output_id(report->archive_id));
	if (spec->release)
		output_set(job, "connections", released_json(report));
	output_set(job, "filter", filter_json(&spec->filter));
	output_set(job, "by", output_text(slice_of(report->user)));
	output_set(job, "reason", output_text_or_null(slice_of(report->reason)));
	output_set(job, "started_at", output_time(report->started_ms));
	output_set(job, "ended_at",
		   output_time(report->state == JOB_RUNNING ? 0 : report->ended_ms));
	if (report->failure)
		output_set(job, "failure", output_text(slice_of(report->failure)));
	return job;
}

struct job_wait {
	struct job_waiter waiter;
	struct exchange *exchange;
};

static void drop_wait(void *state)
{
	job_waiter_cancel(&((struct job_wait *)state)->waiter);
}

static void on_report(struct job_waiter *waiter, const struct job_report *report,
		      const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(waiter, struct job_wait, waiter)->exchange;
	struct buffer location = {0};

	if (refusal) {
		reply_refusal(exchange, refusal);
		return;
	}
	reply_json(exchange, report->state == JOB_RUNNING ? MHD_HTTP_ACCEPTED : MHD_HTTP_OK,
		   job_json(report));
	if (report->state == JOB_RUNNING) {
		buffer_printf(&location, API_PREFIX "jobs/%" PRIu64, report->id);
		reply_header(exchange, "Location", buffer_string(&location));
		buffer_free(&location);
	}
}

/* Returns a waiter that replies with the job's report, or NULL if the request has been refused. */
static struct job_waiter *prepare_waiter(struct exchange *exchange)
{
	struct job_wait *wait = exchange_new_state(exchange, sizeof(*wait), drop_wait);

	wait->exchange = exchange;
	wait->waiter.until_ms =
		admin_steady_ms(exchange->op.admin) + input_wait_ms(&exchange->query);
	wait->waiter.done = on_report;
	return exchange_input_is_valid(exchange) ? &wait->waiter : NULL;
}

static struct slice idempotency_key(const struct exchange *exchange)
{
	return slice_of(exchange_header(exchange, "Idempotency-Key"));
}

/* A null mark is an error, not an absent one: a script's unset variable must not widen the job. */
static struct slice read_mark(const struct input *fields)
{
	struct slice mark = input_string(fields, "mark");

	if (!mark.length && json_object_get(fields->object, "mark"))
		input_fail(fields, "mark is empty; give the `mark` of a dry run, or leave it out.");
	return mark;
}

static void read_options(const struct input *fields, struct job_spec *spec)
{
	spec->mark = read_mark(fields);
	spec->dry_run = input_bool(fields, "dry_run", false);
	spec->release = input_bool(fields, "release", false);
	spec->auto_pause = input_bool(fields, "auto_pause", false);
	spec->rate = (uint32_t)input_integer(fields, "rate", 1, INT32_MAX, 0);
}

/* Unless the spec has a source, that is in the path. */
static void start_job(struct exchange *exchange, struct job_spec spec)
{
	struct input filter = input_object(&exchange->fields, "filter", "filter.");
	struct buffer ids = {0};

	if (!spec.source.name.length)
		spec.source = exchange->target.ref;
	spec.filter = filter_from_object(&filter, &ids);
	read_options(&exchange->fields, &spec);

	struct job_waiter *waiter = prepare_waiter(exchange);

	if (waiter)
		admin_start_job(&exchange->op, &spec, idempotency_key(exchange), waiter);
	buffer_free(&ids);
}

static void start_transfer(struct exchange *exchange, enum job_action action)
{
	struct job_spec spec = {.action = action,
				.target = input_ref(&exchange->fields, "to", "to.")};

	if (!spec.target.name.data)
		input_fail(&exchange->fields, "to is missing; name the target, as in {\"to\": "
					      "{\"type\": \"queue\", \"name\": \"x\"}}.");
	start_job(exchange, spec);
}

static void start_move(struct exchange *exchange)
{
	start_transfer(exchange, JOB_MOVE);
}

static void start_copy(struct exchange *exchange)
{
	start_transfer(exchange, JOB_COPY);
}

static void start_deliver(struct exchange *exchange)
{
	start_job(exchange, (struct job_spec){.action = JOB_DELIVER});
}

/* For a job that is worked out from the job or the item of the trash in the path. */
static void start_derived_job(struct exchange *exchange, __typeof__(admin_undo_job) *start)
{
	struct job_spec options = {0};

	read_options(&exchange->fields, &options);

	struct job_waiter *waiter = prepare_waiter(exchange);

	if (waiter)
		start(&exchange->op, exchange->target.id, options, idempotency_key(exchange),
		      waiter);
}

static void undo_job(struct exchange *exchange)
{
	start_derived_job(exchange, admin_undo_job);
}

static void restore_trash(struct exchange *exchange)
{
	start_derived_job(exchange, admin_restore_trash);
}

static void start_reprioritize(struct exchange *exchange)
{
	int64_t priority = input_integer(&exchange->fields, "priority", 0, PRIORITY_COUNT - 1, -1);

	if (priority < 0)
		input_fail(&exchange->fields, "priority is missing; give one from 0 to 9.");
	start_job(exchange,
		  (struct job_spec){.action = JOB_REPRIORITIZE, .priority = (unsigned)priority});
}

static void start_retry(struct exchange *exchange)
{
	start_job(exchange, (struct job_spec){.action = JOB_RETRY});
}

void jobs_start_purge(struct exchange *exchange, struct queue_ref source)
{
	start_job(exchange, (struct job_spec){.action = JOB_PURGE,
					      .source = source,
					      .permanent = input_bool(&exchange->fields,
								      "permanent", false)});
}

static void start_purge(struct exchange *exchange)
{
	jobs_start_purge(exchange, exchange->target.ref);
}

static void start_replay(struct exchange *exchange)
{
	start_job(exchange, (struct job_spec){.action = JOB_REPLAY,
					      .target = input_ref(&exchange->fields, "to", "to.")});
}

static void show_job(struct exchange *exchange)
{
	struct job_waiter *waiter = prepare_waiter(exchange);

	if (waiter)
		admin_await_job(&exchange->op, exchange->target.id, waiter);
}

static void cancel_job(struct exchange *exchange)
{
	struct job_waiter *waiter = prepare_waiter(exchange);

	if (waiter)
		admin_cancel_job(&exchange->op, exchange->target.id, waiter);
}

static bool add_job(void *page, const struct job_report *report)
{
	return id_page_has_room(page, report->id + 1) && id_page_add(page, job_json(report));
}

static void list_jobs(struct exchange *exchange)
{
	struct id_page page = {.limit = input_page_limit(&exchange->query)};
	uint64_t below_id = input_id_cursor(&exchange->query, UINT64_MAX);

	if (!exchange_input_is_valid(exchange))
		return;
	admin_list_jobs(&exchange->op, below_id, add_job, &page);
	reply_json(exchange, MHD_HTTP_OK, id_page_json(&page));
}

static int find_job_owner(const struct exchange *exchange)
{
	struct status unused;
	const struct job_report *job =
		job_require(exchange->op.admin->broker, exchange->target.id, &unused);

	return job ? owner_of_destination(exchange, job->spec.source) : owner_this_node(exchange);
}

static const struct route_owner job_owner = {.find = find_job_owner};

/* An undo takes messages from the target of the job that it undoes, if that has one. */
static int find_undo_owner(const struct exchange *exchange)
{
	struct status unused;
	const struct job_report *job =
		job_require(exchange->op.admin->broker, exchange->target.id, &unused);

	return job && job->spec.target.name.length
		       ? owner_of_destination(exchange, job->spec.target)
		       : find_job_owner(exchange);
}

static const struct route_owner undo_owner = {.find = find_undo_owner};

#define JOB_FIELDS "filter dry_run mark release rate reason"

static const struct shape shapes[] = {
	{"JobAction", .words = job_action_names},
	{"JobState", .words = job_state_names},
	{"Job",
	 .fields = "id:id action:JobAction state:JobState matched:integer done:integer "
		   "skipped:{}integer dry_run:boolean from:DestinationRef to~DestinationRef "
		   "priority~priority connections~[]id mark~string counting~boolean filter:Filter "
		   "permanent~boolean trash~id "
		   "by:string reason:string? started_at:time ended_at:time? failure~string"},
};

static const struct http_route routes[] = {
	{"POST", "S/move", start_move, ON(MANAGE),
	 .summary = "Start a job that moves messages to another destination.",
	 .fields = "to auto_pause " JOB_FIELDS, .required = "to", STARTS_JOB,
	 .owner = &destination_owner},
	{"POST", "S/copy", start_copy, ON(MANAGE),
	 .summary = "Start a job that copies messages to another destination. It needs no "
		    "pause.",
	 .fields = "to " JOB_FIELDS, .required = "to", STARTS_JOB, .owner = &destination_owner},
	{"POST", "S/retry", start_retry, ON(MANAGE),
	 .summary = "Start a job that returns dead letters to where they failed.",
	 .fields = JOB_FIELDS, STARTS_JOB, .owner = &destination_owner},
	{"POST", "S/reprioritize", start_reprioritize, ON(MANAGE),
	 .summary = "Start a job that changes the priority of messages.",
	 .fields = "priority " JOB_FIELDS, .required = "priority", STARTS_JOB,
	 .owner = &destination_owner},
	{"POST", "S/deliver", start_deliver, ON(MANAGE),
	 .summary = "Start a job that makes scheduled and retrying messages ready for delivery "
		    "at once.",
	 .fields = "filter dry_run mark rate reason", STARTS_JOB, .owner = &destination_owner},
	{"POST", "S/purge", start_purge, ON(MANAGE),
	 .summary = "Start a job that deletes messages, and keeps them in the trash.",
	 .fields = "permanent " JOB_FIELDS, STARTS_JOB, .owner = &destination_owner},
	{"POST", "S/replay", start_replay, ON(MANAGE),
	 .summary = "Start a job that sends retained messages again, here or to another "
		    "destination.",
	 .fields = "to filter dry_run mark rate reason", STARTS_JOB, .owner = &destination_owner},
	{"POST", "trash/{id}/restore", restore_trash, SOMEWHERE(MANAGE),
	 .summary = "Start a job that returns an item of the trash to its queue, which is made "
		    "again if it was deleted.",
	 .fields = "dry_run mark rate reason", STARTS_JOB, .owner = &trash_owner},
	{"GET", "jobs", list_jobs, SOMEWHERE(OBSERVE), .summary = "List jobs, newest first.",
	 .parameters = PAGED, .item = "Job"},
	{"GET", "jobs/{id}", show_job, SOMEWHERE(OBSERVE), .summary = "Show a job.", RETURNS_JOB,
	 .owner = &job_owner},
	{"POST", "jobs/{id}/cancel", cancel_job, SOMEWHERE(MANAGE),
	 .summary = "Cancel a job. What it has already done is not undone.", STARTS_JOB,
	 .owner = &job_owner},
	{"POST", "jobs/{id}/undo", undo_job, SOMEWHERE(MANAGE),
	 .summary = "Start a job that undoes a purge, a reprioritize, or what still waits of a "
		    "move.",
	 .fields = "auto_pause dry_run mark release rate reason", STARTS_JOB, .owner = &undo_owner},
};

const struct http_resource jobs_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
