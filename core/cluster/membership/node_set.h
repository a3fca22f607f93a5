/*
 * A set of nodes, with one bit for each node index. Any thread.
 */
#pragma once

#include <stdint.h>

typedef uint32_t node_set;

static inline node_set node_bit(unsigned node_index)
{
	return UINT32_C(1) << node_index;
}
