#include "admin/messages/imports.h"

#include "base/fields.h"
#include "broker/ingress/access.h"
#include "broker/ingress/route.h"
#include "broker/ingress/send_batch.h"

#include <inttypes.h>

enum {
	BATCH_BYTES = 4 * MIB
};

static struct address address_of(const struct import *import)
{
	return (struct address){.type = import->ref.type, .name = import->ref.name};
}

static void add_destination_id(struct buffer *out, const struct broker *broker,
			       struct address address)
{
	const struct destination *destination =
		registry_find(broker->registry, address.type, address.name);

	fields_add_varint(out, destination ? destination->id : 0);
}

static void add_destination_ids(struct buffer *out, const struct broker *broker,
				struct queue_ref ref)
{
	struct address address = {.type = ref.type, .name = ref.name};
	struct slice rest = ref.name;

	if (!route_is_list(address)) {
		add_destination_id(out, broker, address);
		return;
	}
	for (struct slice part; slice_next_part(&rest, ',', &part);)
		add_destination_id(out, broker, route_list_member(broker, address, part));
}

static bool has_same_destinations(const struct import_progress *progress,
				  const struct broker *broker, struct queue_ref ref)
{
	struct buffer present = {0};

	add_destination_ids(&present, broker, ref);

	bool same = slice_equal(buffer_slice(&present), buffer_slice(&progress->destination_ids));

	buffer_free(&present);
	return same;
}

struct import_progress import_restore_progress(const struct broker *broker, struct queue_ref ref,
					       struct slice stored)
{
	struct import_progress progress = import_progress_decode(stored);

	if (has_same_destinations(&progress, broker, ref))
		return progress;
	import_progress_free(&progress);
	return (struct import_progress){0};
}

bool import_begin(const struct import *import, struct status *status)
{
	const struct broker *broker = import->op->admin->broker;
	const struct destination *target =
		registry_find(broker->registry, import->ref.type, import->ref.name);

	if (route_is_list(address_of(import)))
		return access_require_each(import->op->principal, RIGHT_MANAGE, broker,
					   address_of(import), status) &&
		       route_check_list(broker, address_of(import), status);
	if (!destination_is_obtainable(broker, address_of(import), status))
		return false;
	if ((target ? pause_of_destination(target) : broker->queues->pause.scope) & PAUSE_PRODUCERS)
		return status_fail(status, STATUS_PAUSED,
				   "\"%.*s\" is paused for producers; resume that, and keep only "
				   "its consumers paused.",
				   SLICE_ARGS(import->ref.name));
	if (target && target->type == DESTINATION_TOPIC && list_empty(&target->queues) &&
	    !target->forwards.count && !registry_has_fanout(broker->registry) &&
	    name_tree_is_empty(&broker->queues->topic_filters.patterns))
		return status_fail(
			status, STATUS_INVALID,
			"%s has no subscription, so it would keep nothing; create one first.",
			destination_label(target).text);
	return true;
}

/* Consecutive messages usually have the same provenance, and then share one blob. */
static struct blob *encode_provenance(const struct import *import, struct provenance *provenance)
{
	const struct destination *origin =
		registry_find(import->op->admin->broker->registry, provenance->origin.from.type,
			      provenance->origin.from.name);
	struct blob *last =
		import->import_states.count
			? import->import_states.items[import->import_states.count - 1].provenance
			: NULL;

	provenance->origin_destination_id = origin ? origin->id : 0;

	struct blob *encoded = provenance_encode(provenance);

	if (!slice_equal(blob_slice(encoded), blob_slice(last)))
		return encoded;
	blob_release(encoded);
	return blob_retain(last);
}

bool import_add(struct import *import, struct message *message, struct provenance *provenance,
		struct import_state imported, struct status *status)
{
	struct admin *admin = import->op->admin;
	size_t limit = admin->broker->options.transaction_bytes;

	if (import->dry_run) {
		import->progress.imported++;
		return true;
	}
	imported.provenance = encode_provenance(import, provenance);

	size_t bytes = message_footprint_bytes(message) + sizeof(struct enqueue) +
		       blob_slice(imported.provenance).length;

	array_push(&import->messages, message_retain(message));
	array_push(&import->import_states, imported);
	import->bytes += bytes;
	admin->import_bytes += bytes;
	return import->in_batches || admin->import_bytes <= limit ||
	       status_fail(status, STATUS_TOO_LARGE,
			   "Imports that are all or none may hold %zu bytes; use in_batches, or "
			   "raise limits.transaction_bytes.",
			   limit);
}

bool import_has_batch(const struct import *import)
{
	return import->in_batches && import->bytes >= BATCH_BYTES;
}

static void count_eviction(struct eviction_observer *observer, const struct entry *entry)
{
	struct import *import = CONTAINER_OF(observer, struct import, eviction_observer);

	if (entry->flags & ENTRY_SHARED) {
		if (id_set_has(&import->evicted_shared_ids, entry->message_id))
			return;
		id_set_add(&import->evicted_shared_ids, entry->message_id);
	}
	if (import_progress_has(&import->progress, entry->message_id))
		import->progress.evicted++;
	else
		import->progress.displaced++;
}

static bool send_and_count(struct import *import, struct status *status)
{
	struct broker *broker = import->op->admin->broker;
	struct import_progress *progress = &import->progress;
	uint64_t unrouted = broker->queues->discards.counts[DISCARD_UNROUTED];
	struct send_batch batch = {.address = address_of(import),
				   .messages = import->messages.items,
				   .count = import->messages.count,
				   .actor = admin_op_actor(import->op),
				   .import_states = import->import_states.items,
				   .ids = memory_zeroed(import->messages.count, sizeof(uint64_t)),
				   .eviction_observer = &import->eviction_observer};

	import->eviction_observer.evicting = count_eviction;
	/* While the batch is being sent, every new id belongs to it. */
	array_push(&progress->message_ids,
		   (struct id_range){.first = broker->journal.next_id, .last = UINT64_MAX});

	bool sent = send_batch_apply(broker, &batch, status);

	blob_release(batch.actor);
	if (sent && batch.count) {
		progress->message_ids.items[progress->message_ids.count - 1].last =
			batch.ids[batch.count - 1];
		progress->imported += batch.count;
		progress->unrouted += broker->queues->discards.counts[DISCARD_UNROUTED] - unrouted;
	} else {
		progress->message_ids.count--;
	}
	free(batch.ids);
	return sent;
}

/* Refuses the batch if the destinations are not those that received the earlier batches. */
static bool send_to_same_destinations(struct import *import, struct status *status)
{
	const struct broker *broker = import->op->admin->broker;
	struct import_progress *progress = &import->progress;

	if (progress->line && !has_same_destinations(progress, broker, import->ref))
		return status_fail(status, STATUS_CHANGED,
				   "\"%.*s\" was deleted during the import, with the messages that "
				   "it had taken; import the file again.",
				   SLICE_ARGS(import->ref.name));
	if (!send_and_count(import, status))
		return false;
	progress->destination_ids.length = 0;
	add_destination_ids(&progress->destination_ids, broker, import->ref);
	return true;
}

static void drop_unsent(struct import *import)
{
	array_each(message, &import->messages)
		message_release(*message);
	array_each(imported, &import->import_states)
		blob_release(imported->provenance);
	array_free(&import->messages);
	array_free(&import->import_states);
	if (import->bytes)
		import->op->admin->import_bytes -= import->bytes;
	import->bytes = 0;
}

static void audit_end(const struct import *import)
{
	const struct import_progress *progress = &import->progress;
	struct audit_subject subject = audit_subject_of(import->ref);
	uint64_t kept = import_progress_kept(progress);

	if (kept == progress->imported)
		admin_op_audit(import->op, "import", subject,
			       "%" PRIu64 " messages were imported into %s \"%.*s\"",
			       progress->imported, subject.kind, SLICE_ARGS(subject.name));
	else
		admin_op_audit(import->op, "import", subject,
			       "%" PRIu64 " messages were imported into %s \"%.*s\", and %" PRIu64
			       " of them were kept",
			       progress->imported, subject.kind, SLICE_ARGS(subject.name), kept);
}

/* Only the start and the end are audited. An entry for each batch would crowd out the rest. */
bool import_send(struct import *import, bool is_last, struct status *status)
{
	struct audit_subject subject = audit_subject_of(import->ref);
	uint64_t first_line = import->progress.line + 1;
	bool sent = send_to_same_destinations(import, status);

	drop_unsent(import);
	if (!sent || import->dry_run)
		return sent;
	if (is_last && import->progress.imported)
		audit_end(import);
	else if (!is_last && !import->is_unfinished)
		admin_op_audit(import->op, "import", subject,
			       "An import in batches into %s \"%.*s\" began at line %" PRIu64,
			       subject.kind, SLICE_ARGS(subject.name), first_line);
	import->is_unfinished = !is_last;
	return true;
}

void import_stop(struct import *import)
{
	struct audit_subject subject = audit_subject_of(import->ref);

	drop_unsent(import);
	if (import->is_unfinished && admin_is_serving(import->op->admin))
		admin_op_audit(import->op, "import", subject,
			       "An import into %s \"%.*s\" stopped after line %" PRIu64
			       ", with %" PRIu64 " messages imported",
			       subject.kind, SLICE_ARGS(subject.name), import->progress.line,
			       import->progress.imported);
	import->is_unfinished = false;
}

void import_free(struct import *import)
{
	import_stop(import);
	import_progress_free(&import->progress);
	array_free(&import->evicted_shared_ids);
}
