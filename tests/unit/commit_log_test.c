/*
 * Applying the commit log leaves out what later commits delete. Whenever it is applied, the tables
 * must end up the same.
 */
#include "store/sqlite/log/commit_log.h"
#include "support/dice.h"
#include "support/scratch_store.h"
#include "support/unit.h"

enum {
	MESSAGES = 40,
	STEPS = 150,
	SEEDS = 12,
};

struct ref_counts {
	uint32_t durable;
	uint32_t transient;
};

static void commit(struct commit_log *commit_log, struct change change)
{
	struct batch batch = {.changes = {&change, 1, 1}};
	struct list batches;

	list_init(&batches);
	list_append(&batches, &batch.link);
	assert_true(commit_log_append(commit_log, &batches));
}

/*
 * Makes a random change to a message's references. Like the broker, it may put a message again
 * after its last reference has gone.
 */
static struct change change_refs(uint64_t *dice, uint64_t id, struct ref_counts *counts,
				 struct message *message)
{
	bool stored = counts->durable || counts->transient;
	bool is_transient = dice_roll(dice, 2);
	uint32_t count = 1 + (uint32_t)dice_roll(dice, 2);

	if (stored && dice_roll(dice, 4)) {
		is_transient = counts->transient && (is_transient || !counts->durable);
		--*(is_transient ? &counts->transient : &counts->durable);
		return (struct change){
			.kind = CHANGE_DROP_REFS,
			.refs = {id, .durable = !is_transient, .transient = is_transient}};
	}
	*(is_transient ? &counts->transient : &counts->durable) += count;
	return (struct change){.kind = stored && dice_roll(dice, 2) ? CHANGE_ADD_REFS
								    : CHANGE_PUT_MESSAGE,
			       .refs = {id, message, is_transient ? 0 : count,
					.transient = is_transient ? count : 0}};
}

static void compare(void *context, struct database *database)
{
	const struct ref_counts *counts = context;
	struct buffer sql = {0};

	for (unsigned id = 1; id <= MESSAGES; id++) {
		sql.length = 0;
		buffer_printf(&sql,
			      "SELECT coalesce((SELECT 1000 * kept + lent FROM claims WHERE "
			      "message_id = %u), (SELECT 1000 FROM messages WHERE id = %u))",
			      id, id);
		assert_int_equal(database_query_number(database, buffer_string(&sql)),
				 1000 * counts[id].durable + counts[id].transient);
	}
	assert_false(database_query_number(
		database,
		"SELECT count(*) FROM claims WHERE message_id NOT IN (SELECT id FROM messages)"));
	buffer_free(&sql);
}

TEST(reference_counts_come_out_right_whenever_the_log_is_applied)
{
	struct status status;
	struct message *message = message_create(&(struct headers){0}, SLICE("body"), 1, &status);

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct ref_counts counts[MESSAGES + 1] = {0};
		struct scratch_store store;
		uint64_t dice = seed;

		scratch_store_create(&store);
		store.port->close(store.port);

		struct commit_log *commit_log = commit_log_open(
			&(struct commit_log_options){.directory = store.directory}, &status);

		for (uint64_t step = 0; step < STEPS; step++) {
			uint64_t id = 1 + step * (MESSAGES - 2) / STEPS + dice_roll(&dice, 2);

			commit(commit_log, change_refs(&dice, id, &counts[id], message));
			if (!dice_roll(&dice, 4))
				commit_log_apply_sealed(commit_log);
			if (!dice_roll(&dice, 2))
				commit_log_seal(commit_log);
		}
		assert_true(commit_log_with_tables(commit_log, compare, counts));
		commit_log_close(commit_log);
		scratch_store_open(&store);
		scratch_store_destroy(&store);
	}
	message_release(message);
}
