/*
 * Divides one budget of memory among users, and each user's part among destinations. Loop thread.
 * When the budget is spent, the largest share gives way, so a busy client pays for its own use.
 */
#pragma once

#include "base/heap.h"
#include "base/list.h"
#include "base/name_map.h"

/* What one user holds for one destination. It exists only while it holds some bytes. */
struct fair_share {
	struct list members; /* the caller's */
	struct user_share *user;
	uint64_t destination_id;
	size_t bytes;
	uint32_t rank; /* its handle in its user's heap */
};

/* Starts zeroed, and needs no freeing once it holds no bytes. */
struct fair_shares {
	struct name_map users;
	struct heap by_size;
	size_t bytes;
};

/* A new one must be given some bytes at once. */
NEVER_NULL struct fair_share *fair_share_obtain(struct fair_shares *shares, struct slice user,
						uint64_t destination_id);

/* One of its members has changed size. A share that is left with nothing is freed. */
void fair_share_resize(struct fair_shares *shares, struct fair_share *share, size_t old_bytes,
		       size_t new_bytes);

/* The largest share of the user who holds the most, or NULL. */
struct fair_share *fair_shares_largest(const struct fair_shares *shares);

struct slice fair_share_user(const struct fair_share *share);
