#include "message/entry.h"

const char *const entry_state_names[] = {"ready",    "scheduled", "in_flight",
					 "retrying", "held",      NULL};

bool entry_state_may_change(enum entry_state from, enum entry_state to)
{
	static const bool allowed[ENTRY_STATE_COUNT][ENTRY_STATE_COUNT] = {
		[ENTRY_READY] = {[ENTRY_IN_FLIGHT] = true,
				 [ENTRY_SCHEDULED] = true,
				 [ENTRY_RETRYING] = true},
		[ENTRY_SCHEDULED] = {[ENTRY_READY] = true},
		[ENTRY_RETRYING] = {[ENTRY_READY] = true},
		[ENTRY_IN_FLIGHT] =
			{[ENTRY_READY] = true, [ENTRY_RETRYING] = true, [ENTRY_HELD] = true},
		[ENTRY_HELD] =
			{[ENTRY_READY] = true, [ENTRY_RETRYING] = true, [ENTRY_IN_FLIGHT] = true},
	};

	return allowed[from][to];
}

struct entry *entry_copy(const struct entry *model)
{
	struct entry *entry = memory_allocate(sizeof(*entry));

	*entry = *model;
	blob_retain(entry->provenance);
	return entry;
}

void entry_free(struct entry *entry)
{
	blob_release(entry->provenance);
	free(entry);
}
