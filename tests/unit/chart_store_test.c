/* What survives of a chart after a crash, and how many commits saving charts takes. */
#include <stdio.h>

#include "broker/queue/destination.h"
#include "support/rig.h"
#include "support/unit.h"

#define SAVE_MS INT64_C(300000)

static void start_saving(struct rig *rig)
{
	rig_start(rig);
	rig->options.chart_save_ms = SAVE_MS;
	rig_crash(rig);
}

static void send_one(struct rig *rig, bool persistent)
{
	struct answer confirm;
	struct client client;

	client_open(&client, rig);
	client_send(&client, "q", "a", (struct headers){.persistent = persistent},
		    answer_of(&confirm));
	rig_settle(rig);
	client_close(&client);
}

static void pass(struct rig *rig, int64_t ms)
{
	rig_advance(rig, ms);
	rig_settle(rig);
}

static struct chart hour_of_queue(struct rig *rig)
{
	struct queue *queue = rig_queue(rig, "q");
	struct chart chart;

	meter_chart(ONE_METER(&queue->meter), SPAN_HOUR, queue->load.messages,
		    rig->broker->queues->charts.since_ms, rig->now_ms, &chart);
	return chart;
}

TEST(chart_keeps_what_was_saved_before_a_crash_with_the_depth_of_that_time)
{
	struct rig rig;

	start_saving(&rig);
	send_one(&rig, true);
	send_one(&rig, false);
	pass(&rig, SAVE_MS);
	pass(&rig, SAVE_MS / 2);
	rig_crash(&rig);

	struct chart chart = hour_of_queue(&rig);

	assert_int_equal(chart.count, 16);
	assert_int_equal(chart.flows[0].in, 2);
	assert_int_equal(chart.depths[0], 2);
	assert_int_equal(chart.depths[14], 2);
	assert_int_equal(chart.depths[15], 1);
	rig_stop(&rig);
}

TEST(chart_keeps_its_wall_clock_times_when_the_steady_clock_starts_anew)
{
	struct rig rig;

	start_saving(&rig);
	send_one(&rig, true);
	pass(&rig, SAVE_MS);
	rig.wall_offset_ms += 4 * SAVE_MS;
	rig.now_ms -= 4 * SAVE_MS;
	rig_crash(&rig);

	struct chart chart = hour_of_queue(&rig);

	assert_int_equal(chart.count, 11);
	assert_int_equal(chart.flows[0].in, 1);
	rig_stop(&rig);
}

TEST(chart_of_an_idle_queue_is_not_written_again)
{
	struct rig rig;

	start_saving(&rig);
	send_one(&rig, true);
	pass(&rig, SAVE_MS);

	uint64_t changes = rig.broker->journal.change_count;

	pass(&rig, SAVE_MS);
	assert_int_equal(rig.broker->journal.change_count, changes);
	rig_stop(&rig);
}

TEST(charts_of_many_queues_are_saved_a_few_in_each_commit)
{
	enum {
		QUEUES = 100
	};
	char name[sizeof("q-2147483648")];
	size_t commits = 0;
	struct rig rig;

	start_saving(&rig);
	for (int i = 0; i < QUEUES; i++) {
		snprintf(name, sizeof(name), "q%d", i);
		meter_count(&rig_queue(&rig, name)->meter, (struct flow){.in = 1}, rig.now_ms);
		rig_configure(&rig, name, "max_messages", "9");
	}
	rig_settle(&rig);

	rig.now_ms += SAVE_MS;
	broker_set_time(rig.broker, (struct instant){.wall_ms = rig.now_ms + rig.wall_offset_ms,
						     .steady_ms = rig.now_ms});
	for (rig_run(&rig); rig_commit(&rig);)
		commits++;
	rig_crash(&rig);

	assert_in_range(commits, 3, 5);
	array_each(destination, &rig.broker->registry->all)
		assert_true(destination_meter(*destination)->is_stored);
	assert_int_equal(rig.broker->registry->all.count, QUEUES);
	rig_stop(&rig);
}

static struct duration_chart durations_of_last_day_step(struct rig *rig)
{
	struct duration_chart chart;

	meter_chart_durations(&rig_queue(rig, "q")->meter, SPAN_DAY, 1, rig->now_ms, &chart);
	return chart;
}

TEST(wait_of_a_retry_begins_when_its_delay_ends)
{
	struct answer settled;
	struct client client;
	struct rig rig;

	rig_start(&rig);
	send_one(&rig, true);
	rig_configure(&rig, "q", "redelivery_delay_ms", "1000");
	pass(&rig, 300);
	client_open(&client, &rig);
	client_consume(&client, "q", 1);
	pass(&rig, 0);
	client_settle_last(&client, "no", answer_of(&settled));
	pass(&rig, 1000);
	pass(&rig, 40);
	client_settle_last(&client, NULL, answer_of(&settled));
	rig_settle(&rig);

	struct duration_chart chart = durations_of_last_day_step(&rig);

	assert_int_equal(chart.steps[STAGE_WAITING][0].count, 2);
	assert_int_equal(chart.steps[STAGE_WAITING][0].sum_ms, 300);
	assert_int_equal(chart.steps[STAGE_WITH_CONSUMER][0].count, 1);
	assert_int_equal(chart.steps[STAGE_WITH_CONSUMER][0].sum_ms, 40);
	client_close(&client);
	rig_stop(&rig);
}
