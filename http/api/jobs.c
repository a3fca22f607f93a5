/* Routes that start, watch and cancel jobs. */

#include <inttypes.h>

#include "admin/messages/messages.h"
#include "http/api/handlers.h"
#include "http/json/filter_json.h"
#include "http/json/output.h"
#include "http/server/route.h"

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

static void on_report(struct job_waiter *watch, const struct job_report *report,
		      const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(watch, struct exchange, watch);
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

/* NULL if the request has been refused. */
static struct job_waiter *prepare_watch(struct exchange *exchange)
{
	exchange->watch.until_ms =
		admin_steady_ms(exchange->call.admin) + input_wait_ms(&exchange->query);
	exchange->watch.done = on_report;
	return exchange_input_is_valid(exchange) ? &exchange->watch : NULL;
}

static struct slice idempotency_key(const struct exchange *exchange)
{
	return slice_of(exchange_header(exchange, "Idempotency-Key"));
}

/* Null is not taken for absent: a script's unset variable must not widen the job. */
static struct slice read_mark(const struct input *fields)
{
	struct slice mark = input_string(fields, "mark");

	if (!mark.length && json_object_get(fields->object, "mark"))
		input_fail(fields, "mark is empty; give the `mark` of a dry run, or leave it out.");
	return mark;
}

static void read_manner(const struct input *fields, struct job_spec *spec)
{
	spec->mark = read_mark(fields);
	spec->dry_run = input_bool(fields, "dry_run", false);
	spec->release = input_bool(fields, "release", false);
	spec->auto_pause = input_bool(fields, "auto_pause", false);
	spec->rate = (uint32_t)input_integer(fields, "rate", 1, INT32_MAX, 0);
}

static void start_job(struct exchange *exchange, struct job_spec spec)
{
	struct input filter = input_object(&exchange->fields, "filter", "filter.");
	struct buffer ids = {0};

	spec.source = exchange->place;
	spec.filter = filter_from_object(&filter, &ids);
	read_manner(&exchange->fields, &spec);
	if (prepare_watch(exchange))
		admin_start_job(&exchange->call, &spec, idempotency_key(exchange),
				&exchange->watch);
	buffer_free(&ids);
}

static void start_transfer(struct exchange *exchange, enum job_action action)
{
	struct job_spec spec = {action, .target = input_ref(&exchange->fields, "to", "to.")};

	if (!spec.target.name.data)
		input_fail(&exchange->fields, "to is missing; name the target, as in {\"to\": "
					      "{\"type\": \"queue\", \"name\": \"x\"}}.");
	start_job(exchange, spec);
}

void start_move(struct exchange *exchange)
{
	start_transfer(exchange, JOB_MOVE);
}

void start_copy(struct exchange *exchange)
{
	start_transfer(exchange, JOB_COPY);
}

void start_deliver(struct exchange *exchange)
{
	start_job(exchange, (struct job_spec){.action = JOB_DELIVER});
}

void undo_job(struct exchange *exchange)
{
	struct job_spec manner = {0};

	read_manner(&exchange->fields, &manner);
	if (prepare_watch(exchange))
		admin_undo_job(&exchange->call, exchange->id, manner, idempotency_key(exchange),
			       &exchange->watch);
}

void start_reprioritize(struct exchange *exchange)
{
	int64_t priority = input_integer(&exchange->fields, "priority", 0, PRIORITY_COUNT - 1, -1);

	if (priority < 0)
		input_fail(&exchange->fields, "priority is missing; give one from 0 to 9.");
	start_job(exchange, (struct job_spec){JOB_REPRIORITIZE, .priority = (unsigned)priority});
}

void start_retry(struct exchange *exchange)
{
	start_job(exchange, (struct job_spec){.action = JOB_RETRY});
}

void start_purge(struct exchange *exchange)
{
	start_job(exchange, (struct job_spec){.action = JOB_PURGE});
}

void show_job(struct exchange *exchange)
{
	if (prepare_watch(exchange))
		admin_watch_job(&exchange->call, exchange->id, &exchange->watch);
}

void cancel_job(struct exchange *exchange)
{
	if (prepare_watch(exchange))
		admin_cancel_job(&exchange->call, exchange->id, &exchange->watch);
}

static bool add_job(void *page, const struct job_report *report)
{
	return id_page_has_room(page, report->id + 1) && id_page_add(page, job_json(report));
}

void list_jobs(struct exchange *exchange)
{
	struct id_page page = {.limit = input_page_limit(&exchange->query)};
	uint64_t below_id = input_id_cursor(&exchange->query, UINT64_MAX);

	if (!exchange_input_is_valid(exchange))
		return;
	admin_list_jobs(&exchange->call, below_id, add_job, &page);
	reply_json(exchange, MHD_HTTP_OK, id_page_json(&page));
}
