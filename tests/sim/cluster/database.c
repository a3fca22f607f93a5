#include "sim/cluster/database.h"

#include <inttypes.h>

#include "sim/cluster/situations.h"
#include "sim/fail.h"

void database_init(struct database *database)
{
	*database = (struct database){.disk = memory_disk_create()};
}

static void remove_lease(struct database *database, struct stored_lease *lease)
{
	free(lease->row.name);
	blob_release(lease->row.node_info);
	array_free(&lease->transient_refs);
	array_remove(&database->leases, (size_t)(lease - database->leases.items));
}

void database_free(struct database *database)
{
	while (database->leases.count)
		remove_lease(database, database->leases.items);
	array_each(change, &database->changelog)
		blob_release(change->entry.record.bytes);
	array_free(&database->leases);
	array_free(&database->changelog);
	database->disk->free(database->disk);
}

static struct stored_lease *find_lease(const struct database *database, uint64_t epoch)
{
	array_each(lease, &database->leases)
		if (lease->row.epoch == epoch)
			return lease;
	return NULL;
}

struct stored_lease *database_live_lease(const struct database *database, uint64_t epoch)
{
	struct stored_lease *lease = find_lease(database, epoch);

	return lease && lease->row.live ? lease : NULL;
}

void database_end_lease(struct database *database, uint64_t epoch)
{
	struct stored_lease *lease = database_live_lease(database, epoch);
	struct batch batch = {0};
	struct list batches;

	if (!lease)
		return;
	sim_trace("store: lease %" PRIu64 " ends", epoch);
	lease->row.live = lease->row.draining = false;
	lease->row.slots = lease->row.renewals = 0;
	array_each(refs, &lease->transient_refs)
		if (refs->transient)
			array_push(&batch.changes,
				   (struct change){.kind = CHANGE_DROP_REFS, .refs = *refs});
	list_init(&batches);
	list_append(&batches, &batch.link);
	database->disk->commit(database->disk, &batches);
	array_free(&batch.changes);
}

/* A name keeps its node index, and a new name takes the lowest that is free. */
static unsigned take_node_index(struct database *database, const char *name)
{
	uint32_t taken = 0;

	array_each(lease, &database->leases) {
		unsigned node_index = lease->row.node_index;

		if (strcmp(lease->row.name, name) == 0) {
			database_end_lease(database, lease->row.epoch);
			remove_lease(database, lease);
			return node_index;
		}
		taken |= UINT32_C(1) << node_index;
	}
	return (unsigned)__builtin_ctz(~taken);
}

const struct lease_row *database_take_lease(struct database *database, const char *name,
					    struct slice node_info)
{
	struct lease_row row = {.name = slice_to_string(slice_of(name)),
				.node_info = blob_create(node_info),
				.node_index = take_node_index(database, name),
				.epoch = ++database->last_epoch,
				.live = true};
	size_t index = 0;

	array_each(lease, &database->leases)
		index += strcmp(lease->row.name, name) < 0;
	array_insert(&database->leases, index, (struct stored_lease){.row = row});
	return &database->leases.items[index].row;
}

static bool fences_hold(const struct database *database, const struct stored_lease *author,
			const struct batch *batch)
{
	bool has_other_node = false;

	array_each(fence, &batch->fences) {
		const struct stored_lease *lease = database_live_lease(database, fence->epoch);

		if (!lease || lease->fence_counter != fence->fence_counter) {
			coverage_count(lease ? SITUATION_FENCED_BY_COUNTER
					     : SITUATION_FENCED_BY_LEASE,
				       true);
			return false;
		}
		has_other_node |= lease != author;
	}
	coverage_count(SITUATION_TWO_PHASE_COMMIT, has_other_node);
	return true;
}

static struct message_refs *transient_refs_of(struct stored_lease *lease, uint64_t message_id)
{
	array_each(refs, &lease->transient_refs)
		if (refs->message_id == message_id)
			return refs;
	array_push(&lease->transient_refs, (struct message_refs){.message_id = message_id});
	return &lease->transient_refs.items[lease->transient_refs.count - 1];
}

static void count_transient_refs(struct stored_lease *author, const struct change *change)
{
	struct message_refs *held = transient_refs_of(author, change->refs.message_id);

	if (change->kind != CHANGE_DROP_REFS) {
		held->transient += change->refs.transient;
		return;
	}
	expect(held->transient >= change->refs.transient,
	       "a node drops another's transient reference to message %" PRIu64, held->message_id);
	held->transient -= change->refs.transient;
}

static void log_change(struct database *database, uint64_t epoch, const struct change *change)
{
	struct changelog_entry entry = {.epoch = epoch,
					.record = change->record,
					.deleted = change->kind == CHANGE_DELETE_RECORD};

	entry.record.bytes = blob_create(blob_slice(change->record.bytes));
	array_push(&database->changelog,
		   (struct logged_change){.changelog_number = database->last_changelog_number + 1,
					  .entry = entry});
}

void database_commit(struct database *database, struct stored_lease *author, struct list *batches)
{
	struct batch *first = list_first(batches, struct batch, link);
	size_t logged = database->changelog.count;
	bool publishes = first->fences.count;

	/* A batch with fences is committed by itself. */
	first->refused = !fences_hold(database, author, first);
	if (first->refused)
		return;
	database->disk->commit(database->disk, batches);
	list_each(batch, batches, struct batch, link) {
		array_each(change, &batch->changes) {
			if (change->kind <= CHANGE_DROP_REFS && change->refs.transient)
				count_transient_refs(author, change);
			else if (change->kind >= CHANGE_PUT_RECORD &&
				 record_is_shared(change->record.kind))
				log_change(database, author->row.epoch, change);
		}
		author->fence_counter += batch->raises_fence_counter;
		publishes |= batch->raises_fence_counter;
		coverage_count(SITUATION_FENCE_RAISED, batch->raises_fence_counter);
	}
	if (!publishes && database->changelog.count == logged)
		return;
	database->last_changelog_number++;
	list_each(batch, batches, struct batch, link)
		batch->changelog_number = database->last_changelog_number;
}

void database_read(const struct database *database, struct store_read *read)
{
	database->disk->read(database->disk, read);
	if (read->kind == READ_RECORDS)
		read->changelog_number = database->last_changelog_number;
}

size_t database_count_records(const struct database *database, enum record_kind kind)
{
	struct store_read read = {.kind = READ_RECORDS};
	size_t count = 0;

	database_read(database, &read);
	array_each(record, &read.records) {
		count += record->kind == kind;
		blob_release(record->bytes);
	}
	array_free(&read.records);
	return count;
}

static void claim_slots(const struct database *database, struct stored_lease *own)
{
	slot_set unowned = ALL_SLOTS;

	array_each(lease, &database->leases)
		unowned &= ~lease->row.slots;
	own->row.slots |= unowned;
	sim_trace("store: lease %" PRIu64 " claims slots %016" PRIx64, own->row.epoch, unowned);
}

/* `receiver` is NULL if its lease has ended, and the slots then have no owner. */
static void transfer_slots(struct stored_lease *own, struct stored_lease *receiver, slot_set wanted)
{
	slot_set given = own->row.slots & wanted;

	own->row.slots &= ~given;
	if (receiver)
		receiver->row.slots |= given;
	sim_trace("store: lease %" PRIu64 " gives slots %016" PRIx64 " to %" PRIu64, own->row.epoch,
		  given, receiver ? receiver->row.epoch : 0);
	coverage_count(SITUATION_SLOTS_TRANSFERRED, given);
}

static bool revoke_lease(struct database *database, const struct stored_lease *lease,
			 uint64_t renewals)
{
	bool is_unrenewed = lease->row.renewals == renewals;

	coverage_count(is_unrenewed ? SITUATION_REVOKED : SITUATION_REVOCATION_TOO_LATE, true);
	coverage_count(SITUATION_REVOKED_AMID_DECISION,
		       is_unrenewed && lease->row.slots &&
			       database_count_records(database, RECORD_DECISION));
	if (is_unrenewed)
		database_end_lease(database, lease->row.epoch);
	return is_unrenewed;
}

bool database_act(struct database *database, uint64_t own_epoch, const struct lease_poll *poll)
{
	struct stored_lease *own = database_live_lease(database, own_epoch);
	struct stored_lease *other = find_lease(database, poll->epoch);
	bool other_is_live = other && other->row.live;

	if (poll->action == LEASE_CLAIM_SLOTS && own) {
		claim_slots(database, own);
	} else if (poll->action == LEASE_TRANSFER_SLOTS && own) {
		transfer_slots(own, other_is_live ? other : NULL, poll->slots);
	} else if (poll->action == LEASE_REVOKE && other_is_live) {
		return revoke_lease(database, other, poll->renewals);
	} else if (poll->action == LEASE_FORGET && other && !other_is_live) {
		remove_lease(database, other);
		coverage_count(SITUATION_FORGOTTEN, true);
	}
	return false;
}

void database_renew(const struct database *database, struct stored_lease *own,
		    struct lease_poll *poll)
{
	size_t first = database->changelog.count;

	own->row.renewals++;
	own->row.draining = poll->draining;
	array_each(lease, &database->leases) {
		struct lease_row row = lease->row;

		row.name = slice_to_string(slice_of(row.name));
		blob_retain(row.node_info);
		array_push(&poll->leases, row);
	}
	while (first &&
	       database->changelog.items[first - 1].changelog_number > poll->changelog_number)
		first--;
	for (size_t i = first; i < database->changelog.count; i++) {
		blob_retain(database->changelog.items[i].entry.record.bytes);
		array_push(&poll->changelog, database->changelog.items[i].entry);
	}
	poll->changelog_number = database->last_changelog_number;
	poll->answered = true;
}
