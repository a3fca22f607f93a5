#include "broker/session/advisories/producers.h"

#include "broker/session/advisories/events.h"

void producers_open(struct session *session, uint64_t number, const id_set *destination_ids)
{
	struct open_producer *producer = id_map_get(&session->producer.open_by_number, number);

	if (!producer) {
		producer = NEW(struct open_producer);
		producer->number = number;
		list_append(&session->producer.open, &producer->link);
		id_map_put(&session->producer.open_by_number, number, producer);
	}
	array_each(id, destination_ids) {
		struct destination *destination =
			registry_destination(session->broker->registry, *id);

		if (id_set_has(&producer->destination_ids, *id))
			continue;
		id_set_add(&producer->destination_ids, *id);
		destination->open_producers++;
		advise_producer(session, number, destination, false);
	}
}

void session_close_producer(struct session *session, uint64_t number)
{
	struct open_producer *producer = id_map_get(&session->producer.open_by_number, number);

	if (!producer)
		return;
	array_each(id, &producer->destination_ids) {
		struct destination *destination =
			registry_destination(session->broker->registry, *id);

		if (!destination)
			continue;
		destination->open_producers--;
		advise_producer(session, number, destination, true);
	}
	id_map_remove(&session->producer.open_by_number, number);
	link_remove(&producer->link);
	array_free(&producer->destination_ids);
	free(producer);
}

void producers_close_all(struct session *session)
{
	list_each(producer, &session->producer.open, struct open_producer, link)
		session_close_producer(session, producer->number);
	id_map_free(&session->producer.open_by_number);
}
