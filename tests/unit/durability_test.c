/* What clients may see before a commit, and what survives a crash between any two commits. */
#include "support/rig.h"
#include "support/unit.h"

static const struct headers persistent = {.persistent = true};

TEST(persistent_message_is_confirmed_and_dispatched_only_once_it_is_durable)
{
	struct answer confirm;
	struct client client;
	struct rig rig;

	rig_start(&rig);
	client_open(&client, &rig);
	client_consume(&client, "q", 10);
	rig_settle(&rig);

	client_send(&client, "q", "a", persistent, answer_of(&confirm));
	rig_run(&rig);
	assert_false(confirm.came);
	assert_slice(buffer_slice(&client.bodies), "");

	rig_commit(&rig);
	assert_true(confirm.came);
	assert_slice(buffer_slice(&client.bodies), "a");

	client_settle_last(&client, NULL, answer_of(&confirm));
	rig_run(&rig);
	assert_false(confirm.came);
	rig_commit(&rig);
	assert_true(confirm.came);

	client_close(&client);
	rig_stop(&rig);
}

TEST(non_persistent_message_is_confirmed_from_memory_and_writes_nothing)
{
	struct answer confirm;
	struct client client;
	struct rig rig;

	rig_start(&rig);
	client_open(&client, &rig);
	client_consume(&client, "q", 10);
	rig_settle(&rig);

	client_send(&client, "q", "a", (struct headers){0}, answer_of(&confirm));
	rig_run(&rig);
	client_settle_last(&client, NULL, NULL);
	rig_run(&rig);

	assert_true(confirm.came);
	assert_slice(buffer_slice(&client.bodies), "a");
	assert_false(rig_commit(&rig));
	client_close(&client);
	rig_stop(&rig);
}

TEST(non_persistent_message_does_not_pass_one_that_waits_for_its_commit)
{
	struct client client;
	struct rig rig;

	rig_start(&rig);
	client_open(&client, &rig);
	client_consume(&client, "q", 10);

	client_send(&client, "q", "a", persistent, NULL);
	client_send(&client, "q", "b", (struct headers){0}, NULL);
	rig_settle(&rig);

	assert_slice(buffer_slice(&client.bodies), "ab");
	client_close(&client);
	rig_stop(&rig);
}

static void ignore_report(struct job_waiter *waiter, const struct job_report *report,
			  const struct status *refusal)
{
	(void)waiter;
	(void)report;
	(void)refusal;
}

static void assert_in_arrival_order(const struct queue *queue)
{
	uint64_t last_id = 0;

	for (const struct entry *entry = entry_index_next(&queue->index, INDEX_PRESENT, 0); entry;
	     entry = entry_index_next(&queue->index, INDEX_PRESENT, entry->position + 1)) {
		assert_true(entry->id > last_id);
		last_id = entry->id;
	}
}

/* Returns false once the move finishes in fewer commits than that. */
static bool crash_a_move_after(unsigned commits)
{
	enum {
		MESSAGES = 3000,
		SELECTED = 2000
	};
	const struct job_spec move = {
		.action = JOB_MOVE,
		.source.name = SLICE("from"),
		.target.name = SLICE("to"),
		.auto_pause = true,
		.filter.selector = SLICE("JMSPriority > 0"),
	};
	struct job_waiter waiter = {.done = ignore_report};
	bool interrupted = true;
	struct client client;
	struct rig rig;

	rig_start(&rig);
	rig_queue(&rig, "to");
	client_open(&client, &rig);
	for (unsigned i = 0; i < MESSAGES; i++)
		client_send(&client, "from", "x",
			    (struct headers){.priority = (uint8_t)(i % 3), .persistent = true},
			    NULL);
	client_close(&client);
	rig_settle(&rig);
	job_start(rig.broker, &move, &(struct job_requester){.user = SLICE("test")}, &waiter);
	rig_run(&rig);
	for (unsigned i = 0; i < commits; i++)
		interrupted = rig_commit(&rig);

	rig_crash(&rig);
	assert_int_equal(rig_queue(&rig, "from")->load.messages +
				 rig_queue(&rig, "to")->load.messages,
			 MESSAGES);
	rig_settle(&rig);

	/* The first commit is the one that accepts the job. */
	const struct job_report *report = job_require(rig.broker, 1, &(struct status){0});

	assert_int_equal(rig_queue(&rig, "to")->load.messages, commits ? SELECTED : 0);
	assert_int_equal(report ? report->matched + report->done : 0, commits ? 2 * SELECTED : 0);
	assert_int_equal(pause_of_queue(rig_queue(&rig, "to")), PAUSE_NONE);
	assert_in_arrival_order(rig_queue(&rig, "to"));
	rig_stop(&rig);
	return interrupted;
}

TEST(crash_between_any_two_commits_of_a_move_leaves_each_message_in_one_place)
{
	unsigned commits = 0;

	while (crash_a_move_after(commits))
		commits++;
	assert_true(commits > 3);
}
