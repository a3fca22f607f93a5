#include "broker/meter.h"

#include "base/fields.h"

#include <stdlib.h>

enum {
	RATE_STEPS = 4,
	/* Over less than this, one message would read as a flood. */
	RATE_LEAST_MS = 1000,
};

const char *const span_names[] = {"minutes", "hour", "day", NULL};

/* Each step is a multiple of the first. */
static const struct {
	int64_t step_ms;
	int64_t steps;
} spans[] = {
	[SPAN_MINUTES] = {5000, 60},
	[SPAN_HOUR] = {30000, 120},
	[SPAN_DAY] = {600000, METER_MOST_STEPS},
};

struct series {
	struct buffer closed; /* three varints for each step: its number, in and out */
	int64_t open_step;
	struct flow total_before; /* the open step */
};

void meter_free(struct meter *meter)
{
	for (enum span span = 0; meter->series && span < SPAN_COUNT; span++)
		buffer_free(&meter->series[span].closed);
	free(meter->series);
	*meter = (struct meter){0};
}

static int64_t read_step(struct reader *reader, struct flow *flow)
{
	int64_t step = (int64_t)reader_varint(reader);

	flow->in = reader_varint(reader);
	flow->out = reader_varint(reader);
	return step;
}

static struct flow open_flow(const struct series *series, struct flow total)
{
	return (struct flow){total.in - series->total_before.in,
			     total.out - series->total_before.out};
}

static void forget_before(struct series *series, int64_t first_step)
{
	struct reader reader = reader_of(buffer_slice(&series->closed));
	size_t kept = series->closed.length;

	for (struct flow flow; reader_has_more(&reader) && read_step(&reader, &flow) < first_step;)
		kept = reader.rest.length;
	buffer_drop_front(&series->closed, series->closed.length - kept);
}

static void close_steps(struct meter *meter, int64_t now_ms)
{
	if (!meter->series)
		meter->series = memory_zeroed(SPAN_COUNT, sizeof(*meter->series));
	for (enum span span = 0; span < SPAN_COUNT; span++) {
		struct series *series = &meter->series[span];
		struct flow flow = open_flow(series, meter->total);
		int64_t step = now_ms / spans[span].step_ms;

		if (step == series->open_step)
			continue;
		if (flow.in || flow.out) {
			fields_add_varint(&series->closed, (uint64_t)series->open_step);
			fields_add_varint(&series->closed, flow.in);
			fields_add_varint(&series->closed, flow.out);
		}
		forget_before(series, step - spans[span].steps + 1);
		series->open_step = step;
		series->total_before = meter->total;
	}
	meter->closes_ms = (meter->series->open_step + 1) * spans->step_ms;
}

void meter_count(struct meter *meter, struct flow flow, int64_t now_ms)
{
	if (now_ms >= meter->closes_ms)
		close_steps(meter, now_ms);
	meter->total.in += flow.in;
	meter->total.out += flow.out;
}

static void add_step(struct chart *chart, int64_t step, struct flow flow)
{
	int64_t index = step - chart->first_ms / chart->step_ms;

	if (index < 0)
		return;
	chart->flows[index].in += flow.in;
	chart->flows[index].out += flow.out;
}

static void add_series(struct chart *chart, const struct series *series, struct flow total)
{
	struct reader reader = reader_of(buffer_slice(&series->closed));

	while (reader_has_more(&reader)) {
		struct flow flow;
		int64_t step = read_step(&reader, &flow);

		add_step(chart, step, flow);
	}
	add_step(chart, series->open_step, open_flow(series, total));
}

void meter_chart(struct meters meters, enum span span, uint64_t depth, int64_t since_ms,
		 int64_t now_ms, struct chart *chart)
{
	int64_t step_ms = spans[span].step_ms;
	int64_t first_step = MAX(now_ms / step_ms - spans[span].steps + 1, since_ms / step_ms);

	*chart = (struct chart){step_ms, first_step * step_ms,
				.count = (size_t)(now_ms / step_ms - first_step + 1)};
	for (size_t i = 0; i < meters.count; i++)
		if (meters.items[i]->series)
			add_series(chart, &meters.items[i]->series[span], meters.items[i]->total);
	for (size_t i = chart->count; i-- > 0;) {
		chart->depths[i] = depth;
		/* What has gone to another node with its queue was never counted out. */
		depth = MAX(depth + chart->flows[i].out, chart->flows[i].in) - chart->flows[i].in;
	}
}

struct rates chart_rates(const struct chart *chart, int64_t now_ms)
{
	size_t first = chart->count - MIN(chart->count, RATE_STEPS);
	int64_t elapsed_ms = now_ms - chart->first_ms - (int64_t)first * chart->step_ms;
	double seconds = (double)MAX(elapsed_ms, RATE_LEAST_MS) / 1000;
	struct rates rates = {0};

	for (size_t i = first; i < chart->count; i++) {
		rates.in += (double)chart->flows[i].in / seconds;
		rates.out += (double)chart->flows[i].out / seconds;
	}
	return rates;
}

struct rates chart_rates_at(const struct chart *chart, size_t index, int64_t now_ms)
{
	int64_t elapsed_ms = now_ms - chart->first_ms - (int64_t)index * chart->step_ms;
	double seconds = (double)MIN(MAX(elapsed_ms, RATE_LEAST_MS), chart->step_ms) / 1000;

	return (struct rates){(double)chart->flows[index].in / seconds,
			      (double)chart->flows[index].out / seconds};
}
