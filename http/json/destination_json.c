#include "http/json/destination_json.h"

#include "http/json/output.h"

#include <math.h>

enum {
	TREND_STRIDE = 2
};

static json_t *counts_json(const struct queue_view *view)
{
	json_t *counts = json_object();

	for (enum entry_state state = 0; state < ENTRY_STATE_COUNT; state++)
		output_set(counts, entry_state_names[state], output_count(view->counts[state]));
	return counts;
}

static json_t *totals_json(const struct totals *totals)
{
	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "received",
			 output_count(totals->received), "acknowledged",
			 output_count(totals->acknowledged), "expired",
			 output_count(totals->expired), "evicted", output_count(totals->evicted),
			 "dead_lettered", output_count(totals->dead_lettered), "discarded",
			 output_count(totals->discarded));
}

/* Rounds up to 64ths, which print in few digits. A very small number stays above zero. */
static json_t *fraction_json(double number)
{
	return json_real(ceil(number * 64) / 64);
}

json_t *rates_json(struct rates rates)
{
	return json_pack("{s:o, s:o}", "in", fraction_json(rates.in), "out",
			 fraction_json(rates.out));
}

json_t *chart_json(const struct chart *chart, int64_t now_ms)
{
	json_t *depth = json_array();
	json_t *in = json_array();
	json_t *out = json_array();

	for (size_t i = 0; i < chart->count; i++) {
		struct rates rates = chart_rates_at(chart, i, now_ms);

		json_array_append_new(depth, output_count(chart->depths[i]));
		json_array_append_new(in, fraction_json(rates.in));
		json_array_append_new(out, fraction_json(rates.out));
	}
	return json_pack("{s:o, s:I, s:o, s:o, s:o}", "start", output_time(chart->first_ms),
			 "step_ms", (json_int_t)chart->step_ms, "depth", depth, "in", in, "out",
			 out);
}

static json_t *durations_json(const struct durations *steps, size_t count)
{
	json_t *messages = json_array();
	json_t *mean = json_array();
	json_t *longest = json_array();

	for (size_t i = 0; i < count; i++) {
		double mean_ms = (double)steps[i].sum_ms / (double)MAX(steps[i].count, 1);

		json_array_append_new(messages, output_count(steps[i].count));
		json_array_append_new(mean, fraction_json(mean_ms));
		json_array_append_new(longest, output_count(steps[i].longest_ms));
	}
	return json_pack("{s:o, s:o, s:o}", "messages", messages, "mean_ms", mean, "longest_ms",
			 longest);
}

void chart_json_add_durations(json_t *history, const struct duration_chart *chart)
{
	output_set(history, "waiting", durations_json(chart->steps[STAGE_WAITING], chart->count));
	output_set(history, "with_consumer",
		   durations_json(chart->steps[STAGE_WITH_CONSUMER], chart->count));
}

static json_t *trend_json(const struct chart *chart)
{
	json_t *trend = json_array();

	for (size_t i = (chart->count - 1) % TREND_STRIDE; i < chart->count; i += TREND_STRIDE)
		json_array_append_new(trend, output_count(chart->depths[i]));
	return trend;
}

/* The sentence is for people, and the other fields let a program say the same in its own words. */
static json_t *finding_json(const struct finding *finding)
{
	struct buffer sentence = {0};

	finding_add_sentence(&sentence, finding);

	json_t *json = json_pack(
		"{s:s, s:o, s:b, s:s?, s:o, s:o, s:o}", "cause", cause_names[finding->cause],
		"sentence", output_text(buffer_slice(&sentence)), "attention",
		finding->needs_attention, "remedy", cause_remedies[finding->cause], "place",
		finding->ref.name.length ? output_ref(finding->ref) : json_null(), "messages",
		output_count(finding->messages), "for_ms", json_integer(MAX(finding->for_ms, 0)));

	buffer_free(&sentence);
	if (finding->until_ms)
		output_set(json, "until", output_time(finding->until_ms));
	if (finding->pause)
		output_set(json, "pause", output_pause(finding->pause));
	if (finding->session_id) {
		output_set(json, "connection", output_id(finding->session_id));
		output_set(json, "peer", output_text(slice_of(finding->peer)));
	}
	if (finding->bridge)
		output_set(json, "bridge", output_text(slice_of(finding->bridge)));
	if (finding->branch_id)
		output_set(json, "transaction", output_id(finding->branch_id));
	if (finding->job_id)
		output_set(json, "job", output_id(finding->job_id));
	if (finding->excess.attribute) {
		output_set(json, "limit", json_string(finding->excess.attribute));
		output_set(json, "limit_value", output_count(finding->excess.limit));
	}
	return json;
}

static json_t *add_stats(json_t *object, const struct admin *admin, const struct queue_view *view)
{
	const struct finding *also = &view->diagnosis.also;
	json_t *diagnosis = finding_json(&view->diagnosis.main);
	struct queue_trend trend;

	admin_view_trend(admin, view->meter, view->load.messages, &trend);
	output_set(diagnosis, "also",
		   also->cause == CAUSE_EMPTY ? json_null() : finding_json(also));
	output_set(object, "state", json_string(pause_state_names[view->state]));
	output_set(object, "diagnosis", diagnosis);
	output_set(object, "depth", output_count(view->load.messages));
	output_set(object, "bytes", output_count(view->load.bytes));
	output_set(object, "counts", counts_json(view));
	output_set(object, "uncommitted", output_count(view->uncommitted));
	output_set(object, "dead_letters", output_count(view->dead_letters));
	output_set(object, "consumers", output_count(view->consumers));
	output_set(object, "oldest_age_ms", output_duration(view->oldest_age_ms));
	output_set(object, "rates", rates_json(trend.rates));
	output_set(object, "drain_ms", output_duration(trend.drain_ms));
	output_set(object, "trend", trend_json(&trend.recent));
	output_set(object, "pause", output_pause(view->pause));
	output_set(object, "job", output_id(view->job_id));
	return object;
}

json_t *destination_stats_json(const struct admin *admin, const struct queue_view *view)
{
	return add_stats(json_pack("{s:o}", "place", output_ref(view->ref)), admin, view);
}

json_t *destination_json(const struct admin *admin, const struct queue_view *view)
{
	bool subscription = view->ref.subscription.data;
	json_t *object = subscription ? json_object() : output_ref(view->ref);

	if (subscription) {
		output_set(object, "id", output_text(view->ref.subscription));
		output_set(object, "topic", output_text(view->ref.name));
	}
	add_stats(object, admin, view);
	if (subscription) {
		output_set(object, "durable", json_boolean(view->durable));
		output_set(object, "client_id", output_text_or_null(slice_of(view->client_id)));
		output_set(object, "selector", output_text_or_null(view->selector));
		return object;
	}
	output_set(object, "node", output_text(slice_of(admin->node_name)));
	output_set(object, "producers", output_count(view->producers));
	if (view->ref.type == DESTINATION_TOPIC)
		output_set(object, "subscriptions", output_count(view->subscriptions));
	output_set(object, "temporary", json_boolean(view->temporary));
	output_set(object, "created_at", output_time(view->created_ms));
	output_set(object, "totals", totals_json(view->totals));
	output_set(object, "attributes",
		   output_attributes(json_object(), &destination_schema, view->attributes));
	return object;
}
