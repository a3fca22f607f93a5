/* What a job reports while it selects, and how many match sets the broker caches. */
#include "broker/repair/job/match_set.h"
#include "support/rig.h"
#include "support/unit.h"

enum {
	MESSAGES = 3000
};

static void ignore_report(struct job_waiter *waiter, const struct job_report *report,
			  const struct status *refusal)
{
	(void)waiter;
	(void)report;
	(void)refusal;
}

static void start_with_messages(struct rig *rig)
{
	struct client client;

	rig_start(rig);
	client_open(&client, rig);
	for (unsigned i = 0; i < MESSAGES; i++)
		client_send(&client, "q", "x", (struct headers){.persistent = true}, NULL);
	client_close(&client);
	rig_settle(rig);
}

static const struct job_report *first_job(const struct rig *rig)
{
	const struct job_report *report = job_require(rig->broker, 1, &(struct status){0});

	assert_non_null(report);
	return report;
}

/* Runs one turn. A selector needs reads from the store, so selecting takes several turns. */
static void turn_once(struct rig *rig)
{
	broker_run(rig->broker);
	while (rig->reads_in_store)
		scratch_store_await(&rig->disk);
}

TEST(job_reports_its_whole_total_or_none)
{
	const struct job_spec purge = {
		.action = JOB_PURGE,
		.source.name = SLICE("q"),
		.filter.selector = SLICE("JMSPriority = 0"),
	};
	struct job_waiter waiter = {.done = ignore_report};
	unsigned turns = 0;
	struct rig rig;

	start_with_messages(&rig);
	job_start(rig.broker, &purge, &(struct job_requester){.user = SLICE("test")}, &waiter);
	for (; first_job(&rig)->counting; turns++) {
		assert_int_equal(first_job(&rig)->matched, 0);
		turn_once(&rig);
	}
	assert_true(turns > 1);
	rig_commit(&rig);

	rig_crash(&rig);
	for (unsigned turn = 0; turn < turns; turn++) {
		assert_false(first_job(&rig)->counting);
		assert_int_equal(first_job(&rig)->matched, MESSAGES);
		turn_once(&rig);
	}
	rig_settle(&rig);
	assert_int_equal(first_job(&rig)->done, MESSAGES);
	rig_stop(&rig);
}

/* The mark of a hundred entries with gaps between them: a set too large to fit in a mark. */
static char *scattered_mark(struct rig *rig, uint64_t first_position)
{
	const struct queue *queue = rig_queue(rig, "q");
	struct match_set match_set = {0};

	for (uint64_t i = 0; i < 100; i++)
		match_set_add(&match_set, queue,
			      entry_index_at(&queue->index, first_position + 2 * i), SKIP_NONE);

	char *mark = match_set_to_mark(&match_set, rig->broker);

	match_set_free(&match_set);
	return mark;
}

TEST(job_marks_are_forgotten_oldest_first)
{
	struct match_set match_set = {0};
	struct status status;
	struct rig rig;

	start_with_messages(&rig);

	char *renewed = scattered_mark(&rig, 1);
	char *oldest = scattered_mark(&rig, 2);

	free(scattered_mark(&rig, 1));
	for (uint64_t position = 3; position <= LIMIT_KEPT_MARKS + 1; position++)
		free(scattered_mark(&rig, position));

	assert_false(match_set_from_mark(&match_set, rig.broker, slice_of(oldest), &status));
	assert_int_equal(status.code, STATUS_CHANGED);
	assert_true(match_set_from_mark(&match_set, rig.broker, slice_of(renewed), &status));
	assert_int_equal(match_set_last_position(&match_set), 199);
	match_set_free(&match_set);
	free(oldest);
	free(renewed);
	rig_stop(&rig);
}
