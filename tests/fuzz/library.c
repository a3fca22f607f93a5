/* Fuzzes what a broker sends to libpenstock, with a consumer in each mode and no reader thread. */
#include "client/client.h"
#include "fuzz/fixture.h"

static void take_all(penstock_session *session)
{
	penstock_consumer *consumer = list_first(&session->consumers, penstock_consumer, link);
	struct marshalled marshalled;

	while (session->connection->state == STATE_CONNECTED && consumer->prefetched_count) {
		penstock_message *message;

		if (dispatch_take(consumer, &message))
			continue;
		marshalled = (struct marshalled){0};
		marshal(message, STRING_ENCODING_JAVA, 1, &marshalled);
		marshalled_free(&marshalled);
		dispatch_finish(consumer, message, penstock_message_persistent(message));
		penstock_message_free(message);
	}
}

void fuzz_library(struct slice input)
{
	static const penstock_mode modes[] = {PENSTOCK_AUTO_ACKNOWLEDGE,
					      PENSTOCK_CLIENT_ACKNOWLEDGE, PENSTOCK_TRANSACTED};
	penstock_factory *factory;
	struct client_error failure;

	penstock_factory_create("tcp://fuzz:1", &factory);
	penstock_factory_set(factory, PENSTOCK_MESSAGE_BYTES, 65536);

	penstock_connection *connection = connection_create(factory);

	connection_lock(connection);
	for (size_t i = 0; i < COUNT_OF(modes); i++)
		client_consumer_create(
			session_create(connection, modes[i]),
			&(struct client_consumer_spec){.destination = penstock_queue("q")});
	incoming_start_handshake(connection);
	incoming_take(connection, &input, &failure);
	list_each(session, &connection->sessions, penstock_session, link)
		take_all(session);
	connection->state = STATE_ENDED;
	list_each(session, &connection->sessions, penstock_session, link)
		session_dispose(session);
	connection_unlock(connection, PENSTOCK_OK);
	connection_free(connection);
	penstock_factory_free(factory);
}
