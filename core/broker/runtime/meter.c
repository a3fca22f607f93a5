#include "broker/runtime/meter.h"

#include "base/fields.h"

#include <stdlib.h>
#include <string.h>

enum {
	RATE_STEPS = 4,
	/* The shortest period for a rate. Over less, one message would look like a flood. */
	MIN_RATE_PERIOD_MS = 1000,
};

const char *const span_names[] = {"minutes", "hour", "day", NULL};

/* Every span's step is a multiple of the first span's. */
static const struct {
	int64_t step_ms;
	int64_t steps;
} spans[] = {
	[SPAN_MINUTES] = {5000, 60},
	[SPAN_HOUR] = {30000, 120},
	[SPAN_DAY] = {600000, METER_MAX_STEPS},
};

struct meter_step {
	int64_t number; /* negative if it began before the steady clock did */
	struct flow flow;
	int64_t correction; /* a change of depth that no flow explains */
	struct durations durations[STAGE_COUNT];
};

struct series {
	struct buffer closed; /* a few varints for each step */
	int64_t open_step;
	struct flow total_before; /* the meter's total when the open step began */
	struct durations open_durations[STAGE_COUNT];
};

void meter_free(struct meter *meter)
{
	for (enum chart_span span = 0; meter->series && span < SPAN_COUNT; span++)
		buffer_free(&meter->series[span].closed);
	free(meter->series);
	*meter = (struct meter){0};
}

static struct durations read_durations(struct reader *reader)
{
	struct durations durations = {.count = reader_varint(reader)};

	if (durations.count) {
		durations.sum_ms = reader_varint(reader);
		durations.longest_ms = reader_varint(reader);
	}
	return durations;
}

static void write_durations(struct buffer *out, struct durations durations)
{
	fields_add_varint(out, durations.count);
	if (durations.count) {
		fields_add_varint(out, durations.sum_ms);
		fields_add_varint(out, durations.longest_ms);
	}
}

static void add_durations(struct durations *sum, struct durations more)
{
	sum->count += more.count;
	sum->sum_ms += more.sum_ms;
	sum->longest_ms = MAX(sum->longest_ms, more.longest_ms);
}

static struct meter_step read_step(struct reader *reader)
{
	struct meter_step step;

	step.number = (int64_t)reader_varint(reader);
	step.flow.in = reader_varint(reader);
	step.flow.out = reader_varint(reader);
	step.correction = (int64_t)reader_varint(reader);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		step.durations[stage] = read_durations(reader);
	return step;
}

static bool is_empty(const struct meter_step *step)
{
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		if (step->durations[stage].count)
			return false;
	return !step->flow.in && !step->flow.out && !step->correction;
}

/* Leaves out a step in which nothing happened. */
static void write_step(struct buffer *out, struct meter_step step)
{
	if (is_empty(&step))
		return;
	fields_add_varint(out, (uint64_t)step.number);
	fields_add_varint(out, step.flow.in);
	fields_add_varint(out, step.flow.out);
	fields_add_varint(out, (uint64_t)step.correction);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		write_durations(out, step.durations[stage]);
}

static struct meter_step open_step_of(const struct series *series, struct flow total)
{
	struct meter_step step = {.number = series->open_step,
				  .flow.in = total.in - series->total_before.in,
				  .flow.out = total.out - series->total_before.out};

	memcpy(step.durations, series->open_durations, sizeof(step.durations));
	return step;
}

static void empty_open_step(struct series *series, struct flow total)
{
	series->total_before = total;
	memset(series->open_durations, 0, sizeof(series->open_durations));
}

static void forget_before(struct series *series, int64_t first_step)
{
	struct reader reader = reader_of(buffer_slice(&series->closed));
	size_t kept = series->closed.length;

	while (reader_has_more(&reader) && read_step(&reader).number < first_step)
		kept = reader.rest.length;
	buffer_drop_front(&series->closed, series->closed.length - kept);
}

static void close_steps(struct meter *meter, int64_t now_ms)
{
	if (!meter->series)
		meter->series = memory_zeroed(SPAN_COUNT, sizeof(*meter->series));
	for (enum chart_span span = 0; span < SPAN_COUNT; span++) {
		struct series *series = &meter->series[span];
		int64_t step = now_ms / spans[span].step_ms;

		if (step == series->open_step)
			continue;
		write_step(&series->closed, open_step_of(series, meter->total));
		forget_before(series, step - spans[span].steps + 1);
		series->open_step = step;
		empty_open_step(series, meter->total);
	}
	meter->closes_ms = (meter->series->open_step + 1) * spans->step_ms;
}

void meter_count(struct meter *meter, struct flow flow, int64_t now_ms)
{
	if (now_ms >= meter->closes_ms)
		close_steps(meter, now_ms);
	meter->total.in += flow.in;
	meter->total.out += flow.out;
	meter->has_changed = true;
}

void meter_time(struct meter *meter, enum stage stage, int64_t duration_ms, int64_t now_ms)
{
	uint64_t ms = (uint64_t)MAX(duration_ms, 0);

	if (now_ms >= meter->closes_ms)
		close_steps(meter, now_ms);
	for (enum chart_span span = 0; span < SPAN_COUNT; span++)
		add_durations(&meter->series[span].open_durations[stage],
			      (struct durations){.count = 1, .sum_ms = ms, .longest_ms = ms});
	meter->has_changed = true;
}

/* The encoding is the wall clock's offset, and then the sized steps of each span. */
void meter_encode(const struct meter *meter, struct meter_moment moment, struct buffer *out)
{
	struct buffer steps = {0};

	fields_add_varint(out, (uint64_t)moment.wall_offset_ms);
	for (enum chart_span span = 0; meter->series && span < SPAN_COUNT; span++) {
		steps.length = 0;
		buffer_add(&steps, buffer_slice(&meter->series[span].closed));
		write_step(&steps, open_step_of(&meter->series[span], meter->total));
		fields_add_sized(out, buffer_slice(&steps));
	}
	buffer_free(&steps);
}

static int64_t divide_down(int64_t dividend, int64_t divisor)
{
	return dividend / divisor - (dividend % divisor < 0);
}

/* No step may lie in the future, even if the wall clock has been set back. */
static bool decode_series(struct series *series, enum chart_span span, struct slice bytes,
			  int64_t shift_ms)
{
	int64_t shift = divide_down(shift_ms + spans[span].step_ms / 2, spans[span].step_ms);
	struct reader reader = reader_of(bytes);

	series->closed.length = 0;
	while (reader_has_more(&reader)) {
		struct meter_step step = read_step(&reader);

		step.number = MIN(step.number + shift, series->open_step);
		if (step.number > series->open_step - spans[span].steps)
			write_step(&series->closed, step);
	}
	return !reader.failed;
}

bool meter_decode(struct meter *meter, struct slice bytes, int64_t depth_change,
		  struct meter_moment moment)
{
	struct reader reader = reader_of(bytes);
	int64_t shift_ms = (int64_t)reader_varint(&reader) - moment.wall_offset_ms;
	bool intact = true;

	close_steps(meter, moment.now_ms);
	for (enum chart_span span = 0; reader_has_more(&reader) && span < SPAN_COUNT; span++) {
		struct series *series = &meter->series[span];

		intact &= decode_series(series, span, reader_sized(&reader), shift_ms);
		empty_open_step(series, meter->total);
		write_step(&series->closed, (struct meter_step){.number = series->open_step,
								.correction = depth_change});
	}
	return intact && !reader.failed;
}

static void add_step(struct chart *chart, int64_t *corrections, struct meter_step step)
{
	int64_t index = step.number - chart->first_ms / chart->step_ms;

	if (index < 0)
		return;
	chart->flows[index].in += step.flow.in;
	chart->flows[index].out += step.flow.out;
	corrections[index] += step.correction;
}

static void add_series(struct chart *chart, int64_t *corrections, const struct series *series,
		       struct flow total)
{
	struct reader reader = reader_of(buffer_slice(&series->closed));

	while (reader_has_more(&reader))
		add_step(chart, corrections, read_step(&reader));
	add_step(chart, corrections, open_step_of(series, total));
}

void meter_chart(struct meters meters, enum chart_span span, uint64_t depth, int64_t since_ms,
		 int64_t now_ms, struct chart *chart)
{
	int64_t step_ms = spans[span].step_ms;
	int64_t first_step =
		MAX(now_ms / step_ms - spans[span].steps + 1, divide_down(since_ms, step_ms));
	int64_t corrections[METER_MAX_STEPS] = {0};

	*chart = (struct chart){.step_ms = step_ms,
				.first_ms = first_step * step_ms,
				.count = (size_t)(now_ms / step_ms - first_step + 1)};
	for (size_t i = 0; i < meters.count; i++)
		if (meters.items[i]->series)
			add_series(chart, corrections, &meters.items[i]->series[span],
				   meters.items[i]->total);
	for (size_t i = chart->count; i-- > 0;) {
		int64_t change =
			(int64_t)chart->flows[i].in - (int64_t)chart->flows[i].out + corrections[i];

		chart->depths[i] = depth;
		/* Clamp, since messages that moved to another node were never counted out. */
		depth = (uint64_t)MAX((int64_t)depth - change, 0);
	}
}

static void add_step_durations(struct duration_chart *chart, int64_t first_step,
			       struct meter_step step)
{
	for (enum stage stage = 0; step.number >= first_step && stage < STAGE_COUNT; stage++)
		add_durations(&chart->steps[stage][step.number - first_step],
			      step.durations[stage]);
}

void meter_chart_durations(const struct meter *meter, enum chart_span span, size_t count,
			   int64_t now_ms, struct duration_chart *chart)
{
	int64_t first_step = now_ms / spans[span].step_ms - (int64_t)count + 1;

	*chart = (struct duration_chart){.count = count};
	if (!meter->series)
		return;

	const struct series *series = &meter->series[span];
	struct reader reader = reader_of(buffer_slice(&series->closed));

	while (reader_has_more(&reader))
		add_step_durations(chart, first_step, read_step(&reader));
	add_step_durations(chart, first_step, open_step_of(series, meter->total));
}

struct rates chart_rates(const struct chart *chart, int64_t now_ms)
{
	size_t first = chart->count - MIN(chart->count, RATE_STEPS);
	int64_t elapsed_ms = now_ms - chart->first_ms - (int64_t)first * chart->step_ms;
	double seconds = (double)MAX(elapsed_ms, MIN_RATE_PERIOD_MS) / 1000;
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
	double seconds = (double)MIN(MAX(elapsed_ms, MIN_RATE_PERIOD_MS), chart->step_ms) / 1000;

	return (struct rates){.in = (double)chart->flows[index].in / seconds,
			      .out = (double)chart->flows[index].out / seconds};
}
