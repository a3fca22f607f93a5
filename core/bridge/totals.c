#include "bridge/totals.h"

#include "base/fields.h"

enum totals_tag {
	TAG_CARRIED = 1,
	TAG_REPEATS,
	TAG_LOOPS,
	TAG_DEAD_LETTERED,
	TAG_UNROUTED,
	TAG_COUNT,
};

void bridge_totals_save(const struct bridge_totals *totals, struct broker *broker,
			uint64_t bridge_id)
{
	struct buffer record = {0};

	fields_put_number(&record, TAG_CARRIED, totals->carried);
	fields_put_number(&record, TAG_REPEATS, totals->repeats);
	fields_put_number(&record, TAG_LOOPS, totals->loops);
	fields_put_number(&record, TAG_DEAD_LETTERED, totals->dead_lettered);
	fields_put_number(&record, TAG_UNROUTED, totals->unrouted);
	local_broker_put_record(broker, RECORD_BRIDGE_TOTALS, bridge_id, buffer_slice(&record));
	buffer_free(&record);
}

bool bridge_totals_restore(struct bridge_totals *totals, const struct record *record)
{
	struct field field[TAG_COUNT];

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT))
		return false;
	*totals = (struct bridge_totals){
		.carried = field[TAG_CARRIED].number,
		.repeats = field[TAG_REPEATS].number,
		.loops = field[TAG_LOOPS].number,
		.dead_lettered = field[TAG_DEAD_LETTERED].number,
		.unrouted = field[TAG_UNROUTED].number,
	};
	return true;
}
