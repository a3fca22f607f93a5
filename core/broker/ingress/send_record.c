#include "broker/ingress/send_record.h"

void send_record_save(struct enqueue *enqueue, struct journal *journal, struct slice owner_tags)
{
	struct buffer record = {0};
	struct buffer ids = {0};

	array_each(id, &enqueue->destination_ids)
		fields_add_varint(&ids, *id);
	buffer_add(&record, owner_tags);
	fields_put_bytes(&record, SEND_DESTINATION_IDS, buffer_slice(&ids));
	fields_put_bytes(&record, SEND_HEAD, enqueue->message->head);
	fields_put_number(&record, SEND_CLIENT_HASH, enqueue->sender.client_hash);
	fields_put_bytes(&record, SEND_PRODUCER, blob_slice(enqueue->producer));
	fields_put_number(&record, SEND_NUMBER, enqueue->number);
	fields_put_bytes(&record, SEND_ACTOR, blob_slice(enqueue->origin.actor));
	fields_put_bytes(&record, SEND_GIVEN_ID, blob_slice(enqueue->origin.given_id));
	fields_put_bytes(&record, SEND_BODY, enqueue->message->content);
	enqueue->record_id = journal_take_id(journal);
	journal_put_record(journal, RECORD_UNAPPLIED_SEND, enqueue->record_id,
			   buffer_slice(&record));
	buffer_free(&record);
	buffer_free(&ids);
}

bool send_record_restore(struct enqueue *enqueue, struct broker *broker, uint64_t record_id,
			 const struct field *field)
{
	struct reader ids = reader_of(field[SEND_DESTINATION_IDS].bytes);
	struct status unused;

	*enqueue = (struct enqueue){
		.message = message_restore(field[SEND_HEAD].bytes, &field[SEND_BODY].bytes),
		.sender.client_hash = field[SEND_CLIENT_HASH].number,
		.number = field[SEND_NUMBER].number,
		.record_id = record_id,
	};
	if (field[SEND_ACTOR].bytes.length)
		enqueue->origin.actor = blob_create(field[SEND_ACTOR].bytes);
	if (field[SEND_GIVEN_ID].bytes.length)
		enqueue->origin.given_id = blob_create(field[SEND_GIVEN_ID].bytes);
	if (field[SEND_PRODUCER].bytes.length)
		enqueue->producer = blob_create(field[SEND_PRODUCER].bytes);
	while (reader_has_more(&ids))
		id_set_add(&enqueue->destination_ids, reader_varint(&ids));
	if (!enqueue->message || ids.failed) {
		enqueue_free(enqueue);
		return false;
	}
	/* Temporary destinations do not survive a restart. */
	enqueue_drop_deleted(enqueue, broker);
	return enqueue_route(enqueue, broker, &unused);
}
