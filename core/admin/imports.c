#include "admin/imports.h"

#include "admin/call.h"

#include <inttypes.h>

enum {
	BATCH_BYTES = 4 * MIB
};

static struct address address_of(const struct import *import)
{
	return (struct address){import->place.type, .name = import->place.name};
}

bool import_begin(const struct import *import, struct status *status)
{
	const struct broker *broker = import->call->admin->broker;
	const struct destination *target =
		registry_find(&broker->registry, import->place.type, import->place.name);

	if (route_is_list(address_of(import)))
		return principal_require_each(import->call->principal, RIGHT_MANAGE, broker,
					      address_of(import), status) &&
		       route_check_list(broker, address_of(import), status);
	if (!destination_is_obtainable(broker, address_of(import), status))
		return false;
	if ((target ? pause_of_destination(target) : broker->pause.scope) & PAUSE_PRODUCERS)
		return status_fail(status, STATUS_PAUSED,
				   "\"%.*s\" is paused for producers; resume that, and keep only "
				   "its consumers paused.",
				   SLICE_ARGS(import->place.name));
	if (target && target->type == DESTINATION_TOPIC && list_empty(&target->queues) &&
	    !target->forwards.count && !broker->registry.followers.count)
		return status_fail(
			status, STATUS_INVALID,
			"%s has no subscription, so it would keep nothing; create one first.",
			destination_label(target).text);
	return true;
}

/* Neighbours mostly took the same way, and then share one trail. */
static struct blob *encode_trail(const struct import *import, struct trail *trail)
{
	const struct destination *origin =
		registry_find(&import->call->admin->broker->registry, trail->origin.from.type,
			      trail->origin.from.name);
	struct blob *last =
		import->pasts.count ? import->pasts.items[import->pasts.count - 1].trail : NULL;

	trail->origin_destination_id = origin ? origin->id : 0;

	struct blob *encoded = trail_encode(trail);

	if (!slice_equal(blob_slice(encoded), blob_slice(last)))
		return encoded;
	blob_release(encoded);
	return blob_retain(last);
}

bool import_add(struct import *import, struct message *message, struct trail *trail,
		struct past past, struct status *status)
{
	struct admin *admin = import->call->admin;
	size_t limit = admin->broker->options.transaction_bytes;

	if (import->dry_run) {
		import->imported++;
		return true;
	}
	past.trail = encode_trail(import, trail);

	size_t bytes = message_footprint_bytes(message) + sizeof(struct posting) +
		       blob_slice(past.trail).length;

	array_push(&import->messages, message_retain(message));
	array_push(&import->pasts, past);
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

void import_send(struct import *import)
{
	struct send_batch batch = {address_of(import), import->messages.items,
				   import->messages.count, import->pasts.items,
				   .ids = memory_zeroed(import->messages.count, sizeof(uint64_t))};
	struct status status;
	bool sent = send_at_once(import->call->admin->broker, &batch, &status);

	/* An entry for each batch would crowd out the rest of the audit trail. */
	if (sent && batch.count && (!import->imported || !import_has_batch(import)))
		call_record(
			import->call, "import", subject_of_place(import->place),
			"%" PRIu64 " messages were imported into %s \"%.*s\"%s",
			import->imported + batch.count, destination_type_names[import->place.type],
			SLICE_ARGS(import->place.name), import_has_batch(import) ? " so far" : "");
	import->imported += sent ? batch.count : 0;
	free(batch.ids);
	import_free(import);
	call_finish(import->call, sent, &status);
}

void import_free(struct import *import)
{
	array_each(message, &import->messages)
		message_release(*message);
	array_each(past, &import->pasts)
		blob_release(past->trail);
	array_free(&import->messages);
	array_free(&import->pasts);
	if (import->bytes)
		import->call->admin->import_bytes -= import->bytes;
	import->bytes = 0;
}
