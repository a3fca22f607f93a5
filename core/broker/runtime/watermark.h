/*
 * A rising number, each rise of which takes effect only when the batch that stores it is durable.
 * Loop thread. The zero watermark is at 0.
 *
 * It tracks only two pending rises, the oldest and the latest. So its durable level can lag by one
 * commit.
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

/* Notes that `batch` stores the new level. */
static inline void watermark_raise(struct watermark *watermark, uint64_t level, uint64_t batch)
{
	watermark->latest.level = level;
	watermark->latest.batch = batch;
	if (watermark->writing.level == watermark->durable || watermark->writing.batch == batch)
		watermark->writing = watermark->latest;
}

/* The level that is known to be durable, given the number of the latest durable batch. */
static inline uint64_t watermark_durable(struct watermark *watermark, uint64_t durable_batch)
{
	if (watermark->writing.batch <= durable_batch) {
		watermark->durable = watermark->latest.batch <= durable_batch
					     ? watermark->latest.level
					     : watermark->writing.level;
		watermark->writing = watermark->latest;
	}
	return watermark->durable;
}
