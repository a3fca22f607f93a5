#include "cluster/two_phase_commit/fencing.h"

#include "broker/partition/two_phase_commit.h"

struct fence_raise {
	struct batch batch;
	struct broker *broker;
	uint64_t counter; /* the new value */
};

bool fencing_is_in_doubt(const struct branch *branch)
{
	return branch->distributed_id && !branch->stored;
}

bool fencing_any_in_doubt(const struct broker *broker)
{
	list_each(branch, &broker->branches->all, struct branch, link)
		if (fencing_is_in_doubt(branch))
			return true;
	return false;
}

/* The changelog has been applied up to the raise, so every earlier decision is known here. */
static void on_raised(struct batch *batch)
{
	struct fence_raise *raised = CONTAINER_OF(batch, struct fence_raise, batch);

	list_each(branch, &raised->broker->branches->all, struct branch, link)
		if (fencing_is_in_doubt(branch) && branch->fence_counter < raised->counter)
			participant_roll_back(branch, NULL, RETURN_TO_QUEUE);
	free(raised);
}

void fencing_on_peer_lost(struct fencing *fencing)
{
	struct broker *broker = fencing->local->broker;

	/* A broker that is stopping needs no raise: the end of its lease fences its votes. */
	if (!fencing_any_in_doubt(broker) || broker->phase != BROKER_SERVING)
		return;

	struct fence_raise *raised = NEW(struct fence_raise);

	*raised = (struct fence_raise){.batch = {.done = on_raised, .raises_fence_counter = true},
				       .broker = broker,
				       .counter = ++fencing->counter};
	changelog_sync_commit(fencing->changelog_sync, &raised->batch);
}
