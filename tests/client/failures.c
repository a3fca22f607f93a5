/* Restarts, refusals, TLS, and a broker that cannot be trusted. */
#include <stdio.h>
#include <stdlib.h>

#include "exercise.h"

void restart(void)
{
	penstock_connection *connection = connect_with(open_factory());
	penstock_session *plain = open_session(connection, PENSTOCK_CLIENT_ACKNOWLEDGE);
	penstock_session *transacted = open_session(connection, PENSTOCK_TRANSACTED);
	penstock_consumer *consumer = open_consumer(plain, "q");
	penstock_destination temporary;
	penstock_consumer *answers;

	OK(penstock_temporary_create(connection, PENSTOCK_TEMPORARY_QUEUE, &temporary));
	OK(penstock_consumer_create(plain, temporary, NULL, &answers));
	send_letters(plain, penstock_queue("q"), "ab");
	expect_letters(consumer, "a", 1);
	send_letters(transacted, penstock_queue("out"), "x");
	ask_for("crash");

	send_letters(plain, penstock_queue("q"), "c");
	CHECK(penstock_commit(transacted) == PENSTOCK_ROLLED_BACK);
	CHECK(penstock_acknowledge(plain, NULL) == PENSTOCK_ROLLED_BACK);
	expect_letters(consumer, "abc", 0);
	send_letters(plain, temporary, "t");
	expect_letters(answers, "t", 1);
	OK(penstock_acknowledge(plain, NULL));
	send_letters(transacted, penstock_queue("out"), "y");
	OK(penstock_commit(transacted));
	OK(penstock_consumer_close(consumer));
	expect_queue(connection, "q", "");
	expect_queue(connection, "out", "y");
	OK(penstock_connection_close(connection));
}

static void note_error(penstock_status status, const char *sentence, void *seen)
{
	if (status == PENSTOCK_REFUSED && strstr(sentence, "max_messages"))
		++*(int *)seen;
}

static void refused_sends(penstock_connection *connection)
{
	penstock_session *session = open_session(connection, PENSTOCK_AUTO_ACKNOWLEDGE);
	penstock_message *message = penstock_text_message("a");
	penstock_message *broken = penstock_text_message("caf\xe9");
	penstock_producer *producer;
	int seen = 0;

	penstock_connection_on_error(connection, note_error, &seen);
	OK(penstock_producer_create(session, penstock_queue("full"), &producer));
	CHECK(penstock_send(producer, message) == PENSTOCK_REFUSED &&
	      strstr(penstock_error(), "max_messages"));
	CHECK(penstock_send(producer, broken) == PENSTOCK_INVALID);
	penstock_message_free(broken);
	broken = penstock_text_message("a");
	penstock_set_string(penstock_message_properties(broken), "shop", "caf\xe9");
	CHECK(penstock_send(producer, broken) == PENSTOCK_INVALID);
	CHECK(penstock_send_to(producer, penstock_queue("paused"), message) == PENSTOCK_TIMED_OUT);
	penstock_producer_set_persistent(producer, false);
	OK(penstock_send(producer, message));
	OK(penstock_consumer_close(open_consumer(session, "round.trip")));
	CHECK(seen == 1);
	penstock_connection_on_error(connection, NULL, NULL);
	penstock_message_free(message);
	penstock_message_free(broken);
}

/* The test has filled the queue "full" and paused the queue "paused". */
void refusals(void)
{
	penstock_factory *factory = open_factory();
	penstock_factory *none;
	penstock_connection *connection;
	penstock_consumer *consumer;
	penstock_message *message;

	CHECK(penstock_factory_create("http://a:1", &none) == PENSTOCK_INVALID && !none);
	CHECK(penstock_factory_set(factory, PENSTOCK_PREFETCH, -1) == PENSTOCK_INVALID);
	penstock_factory_set_login(factory, USER, "wrong");
	CHECK(penstock_connect(factory, &connection) == PENSTOCK_DENIED && !connection);
	penstock_factory_set_login(factory, USER, PASSWORD);
	OK(penstock_factory_set(factory, PENSTOCK_SEND_TIMEOUT_MS, 1000));
	OK(penstock_factory_set(factory, PENSTOCK_RECONNECT_MS, 0));
	connection = connect_with(factory);
	refused_sends(connection);

	penstock_session *session = open_session(connection, PENSTOCK_AUTO_ACKNOWLEDGE);

	CHECK(penstock_consumer_create(session, penstock_queue("q"), "a =", &consumer) ==
	      PENSTOCK_INVALID);
	CHECK(strstr(penstock_error(), "selector") != NULL);
	consumer = open_consumer(session, "q");
	ask_for("crash");
	CHECK(penstock_receive(consumer, -1, &message) == PENSTOCK_DISCONNECTED);
	OK(penstock_connection_close(connection));
}

/* Logs in by a client certificate, and sends far more than the socket takes at once. */
void tls(void)
{
	enum {
		BYTES = 8 << 20
	};
	penstock_factory *factory = open_factory();
	penstock_connection *connection;
	penstock_producer *producer;
	char *body = calloc(BYTES, 1);
	penstock_message *message = penstock_bytes_message(body, BYTES);
	size_t size;

	CHECK(penstock_connect(factory, &connection) == PENSTOCK_DISCONNECTED);
	CHECK(strstr(penstock_error(), "is not trusted") != NULL);
	penstock_factory_set_login(factory, NULL, NULL);
	penstock_factory_set_tls(factory, getenv("CA_FILE"), getenv("CERTIFICATE_FILE"));
	connection = connect_with(factory);

	penstock_session *session = open_session(connection, PENSTOCK_AUTO_ACKNOWLEDGE);

	OK(penstock_producer_create(session, penstock_queue("q"), &producer));
	OK(penstock_send(producer, message));
	penstock_message_free(message);
	message = take(open_consumer(session, "q"));
	CHECK(!memcmp(penstock_message_bytes(message, &size), body, BYTES) && size == BYTES);
	penstock_message_free(message);
	free(body);
	OK(penstock_connection_close(connection));
}

/* Prints the first error. */
void broken_broker(void)
{
	penstock_factory *factory = open_factory();
	penstock_connection *connection = NULL;
	penstock_session *session;
	penstock_consumer *consumer;
	penstock_message *message = NULL;

	OK(penstock_factory_set(factory, PENSTOCK_RECONNECT_MS, 0));
	OK(penstock_factory_set(factory, PENSTOCK_TIMEOUT_MS, 2000));
	OK(penstock_factory_set(factory, PENSTOCK_MESSAGE_BYTES, 1 << 20));

	penstock_status status = penstock_connect(factory, &connection);

	if (!status &&
	    !(status = penstock_session_create(connection, PENSTOCK_AUTO_ACKNOWLEDGE, &session)) &&
	    !(status = penstock_consumer_create(session, penstock_queue("q"), NULL, &consumer))) {
		ask_for("start");
		penstock_connection_start(connection);
		status = penstock_receive(consumer, PATIENCE_MS, &message);
	}
	CHECK(status != PENSTOCK_OK);
	puts(penstock_error());
	penstock_connection_close(connection);
	penstock_factory_free(factory);
}
