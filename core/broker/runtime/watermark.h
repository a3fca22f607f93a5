/*
 * A rising number whose each rise counts only once the batch that records it is durable.
 * Loop thread. The zero watermark stands at 0.
 *
 * It remembers two rises: the oldest that is not durable, and the latest. So it can lag by a
 * commit, and suits only what may wait that long.
 */
#pragma once

#include <stdint.h>

struct watermark {
	uint64_t durable;
	struct {
		uint64_t level;
		uint64_t batch;
	} writing, latest;
};

static inline void watermark_raise(struct watermark *mark, uint64_t level, uint64_t batch)
{
	mark->latest.level = level;
	mark->latest.batch = batch;
	if (mark->writing.level == mark->durable || mark->writing.batch == batch)
		mark->writing = mark->latest;
}

static inline uint64_t watermark_durable(struct watermark *mark, uint64_t durable_batch)
{
	if (mark->writing.batch <= durable_batch) {
		mark->durable = mark->latest.batch <= durable_batch ? mark->latest.level
								    : mark->writing.level;
		mark->writing = mark->latest;
	}
	return mark->durable;
}
