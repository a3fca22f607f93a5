/*
 * Accounts for one memory budget by user, and within each user by destination. Loop thread. When
 * the budget is spent, the caller evicts from the largest share, so that a busy client displaces
 * only its own data.
 */
#pragma once

#include "base/heap.h"
#include "base/list.h"
#include "base/name_map.h"

/* What one user holds for one destination. A share exists only while it holds some bytes. */
struct fair_share {
	struct list members; /* for the caller to list what it has charged to the share */
	struct user_share *user;
	uint64_t destination_id;
	size_t bytes;
	uint32_t rank; /* handle in the user's heap */
};

/* A budget. Starts zeroed, and needs no freeing once it holds no bytes. */
struct fair_shares {
	struct name_map users;
	struct heap by_size;
	size_t bytes;
};

/* Finds or creates a share. Charge a new one at once, with fair_share_resize(). */
NEVER_NULL struct fair_share *fair_share_obtain(struct fair_shares *shares, struct slice user,
						uint64_t destination_id);

/* Records that one member of the share has changed size. Frees the share if it becomes empty. */
void fair_share_resize(struct fair_shares *shares, struct fair_share *share, size_t old_bytes,
		       size_t new_bytes);

/* The largest share of the user who holds the most, or NULL. */
struct fair_share *fair_shares_largest(const struct fair_shares *shares);

struct slice fair_share_user(const struct fair_share *share);
