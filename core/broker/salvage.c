#include "broker/salvage.h"

#include <inttypes.h>
#include <stdio.h>

#include "broker/queue/catalog.h"
#include "broker/session/branch.h"

struct queue *salvage_queue(struct broker *broker, uint64_t id)
{
	char name[sizeof("salvaged.18446744073709551615")];

	snprintf(name, sizeof(name), "salvaged.%" PRIu64, id);

	struct destination *destination =
		destination_restore(broker, id, DESTINATION_QUEUE, slice_of(name), 0);

	destination->created_ms = broker_now_ms(broker);
	catalog_save_destination(destination);
	log_event(broker->log, LOG_WARNING,
		  "The messages of a destination or subscription that was lost are in the queue "
		  "\"%s\".",
		  name);
	return destination_own_queue(destination);
}

void salvage_drop_record(struct broker *broker, const struct record *record)
{
	log_event(broker->log, LOG_WARNING,
		  "Record %" PRIu64 " belongs to something that was lost.", record->id);
	journal_delete_record(&broker->journal, record->kind, record->id);
}

void salvage_finish(struct broker *broker, uint64_t salvage_id)
{
	struct slice reason = SLICE("The store was salvaged. Messages may be missing, and some "
				    "that were consumed may be delivered again.");

	/* Rewrite each branch, so that one which has lost a message keeps only the others. */
	list_each(branch, &broker->branches->all, struct branch, link)
		branch_save(branch);
	journal_skip_ids(&broker->journal, salvage_id);
	journal_delete_record(&broker->journal, RECORD_SALVAGED, salvage_id);
	pause_broker(broker, &(struct pause_command){.scope = PAUSE_ALL,
						     .by = SLICE("store check --salvage"),
						     .reason = reason});
	log_event(broker->log, LOG_WARNING, "%.*s", SLICE_ARGS(reason));
}
