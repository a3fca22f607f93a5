/*
 * Counts the messages that enter and leave, sums how long they take, and keeps a day of history for
 * charts. Loop thread. The zero meter is empty. Times are those of the steady clock.
 *
 * History is kept in steps of fixed length. Nothing samples a meter: the first count after a step
 * closes that step, and an empty step takes no room. So an idle destination costs neither time nor
 * memory.
 */
#pragma once

#include "base/buffer.h"

/* The period that a chart covers: five minutes, an hour or a day. */
enum chart_span {
	SPAN_MINUTES,
	SPAN_HOUR,
	SPAN_DAY,
	SPAN_COUNT,
};

extern const char *const span_names[];

enum {
	METER_MAX_STEPS = 144
};

struct flow {
	uint64_t in;
	uint64_t out;
};

/* The parts of a message's stay in a queue that are timed. */
enum stage {
	STAGE_WAITING,       /* from when it could be delivered until its delivery */
	STAGE_WITH_CONSUMER, /* from its delivery until its acknowledgement */
	STAGE_COUNT,
};

/* How long a stage took, over the messages that ended it in one step. */
struct durations {
	uint64_t count;
	uint64_t sum_ms;
	uint64_t longest_ms;
};

struct meter {
	struct flow total;
	int64_t closes_ms;     /* the end of the shortest open step */
	struct series *series; /* one for each span, or NULL */
	bool has_changed;      /* since it was last saved or restored */
	bool is_stored;
};

struct meters {
	const struct meter *const *items;
	size_t count;
};

#define ONE_METER(one) ((struct meters){(const struct meter *[]){one}, 1})

void meter_free(struct meter *meter);
void meter_count(struct meter *meter, struct flow flow, int64_t now_ms);

/* Notes that a message has just ended a stage. A negative duration counts as zero. */
void meter_time(struct meter *meter, enum stage stage, int64_t duration_ms, int64_t now_ms);

/* The moment at which a meter is saved or restored. */
struct meter_moment {
	int64_t now_ms;
	int64_t wall_offset_ms; /* of the wall clock over the steady one */
};

/* Encodes the meter's history, in a form that does not depend on this process's steady clock. */
void meter_encode(const struct meter *meter, struct meter_moment moment, struct buffer *out);

/*
 * Replaces the meter's history, but not its totals. `depth_change` is how the depth has changed
 * since it was encoded, as when a restart lost non-persistent messages. False if it is malformed.
 */
bool meter_decode(struct meter *meter, struct slice bytes, int64_t depth_change,
		  struct meter_moment moment);

/* The steps of a chart, oldest first. The last step is still open. */
struct chart {
	int64_t step_ms;
	int64_t first_ms; /* when the first step began */
	size_t count;
	struct flow flows[METER_MAX_STEPS];
	uint64_t depths[METER_MAX_STEPS]; /* at the end of each step */
};

/* Charts the sum of the meters since `since_ms`. Depths are computed backwards from `depth`. */
void meter_chart(struct meters meters, enum chart_span span, uint64_t depth, int64_t since_ms,
		 int64_t now_ms, struct chart *chart);

/* The durations of each stage in the steps of a chart. */
struct duration_chart {
	size_t count;
	struct durations steps[STAGE_COUNT][METER_MAX_STEPS];
};

/* Charts the durations in the last `count` steps, to go with a chart that has that many. */
void meter_chart_durations(const struct meter *meter, enum chart_span span, size_t count,
			   int64_t now_ms, struct duration_chart *chart);

/* Messages per second. */
struct rates {
	double in;
	double out;
};

/* The rates over the last 15 to 20 seconds of a chart of SPAN_MINUTES. */
struct rates chart_rates(const struct chart *chart, int64_t now_ms);

/* The rates over one step of any chart. */
struct rates chart_rates_at(const struct chart *chart, size_t index, int64_t now_ms);
