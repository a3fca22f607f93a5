/* Acknowledging, transactions, subscriptions, listeners and replies. */
#include <pthread.h>
#include <semaphore.h>

#include "exercise.h"

static void acknowledge_some(penstock_connection *connection, penstock_mode mode, const char *left)
{
	penstock_session *session = open_session(connection, mode);

	send_letters(session, penstock_queue("q"), "abc");

	penstock_consumer *consumer = open_consumer(session, "q");
	penstock_message *first = take(consumer);
	penstock_message *second = take(consumer);

	OK(penstock_acknowledge(session, second));
	penstock_message_free(first);
	penstock_message_free(second);
	OK(penstock_session_close(session));
	expect_queue(connection, "q", left);
}

static void browse_and_pull(void)
{
	penstock_factory *factory = open_factory();
	penstock_browser *browser;
	penstock_message *message;

	OK(penstock_factory_set(factory, PENSTOCK_PREFETCH, 0));

	penstock_connection *connection = connect_with(factory);
	penstock_session *session = open_session(connection, PENSTOCK_CLIENT_ACKNOWLEDGE);

	send_letters(session, penstock_queue("pulled"), "abcd");
	OK(penstock_browser_create(session, penstock_queue("pulled"), "letter <> 'b'", &browser));
	for (const char *letter = "acd"; *letter; letter++) {
		OK(penstock_browser_next(browser, &message));
		CHECK(*penstock_message_text(message) == *letter);
		penstock_message_free(message);
	}
	CHECK(penstock_browser_next(browser, &message) == PENSTOCK_NO_MESSAGE && !message);
	penstock_browser_close(browser);

	penstock_consumer *consumer = open_consumer(session, "pulled");

	expect_letters(consumer, "abcd", 1);
	CHECK(penstock_receive(consumer, 0, &message) == PENSTOCK_NO_MESSAGE);
	OK(penstock_recover(session));
	expect_letters(consumer, "abcd", 2);
	OK(penstock_connection_close(connection));
}

void modes(void)
{
	penstock_connection *connection = connect_with(open_factory());

	acknowledge_some(connection, PENSTOCK_AUTO_ACKNOWLEDGE, "c");
	acknowledge_some(connection, PENSTOCK_CLIENT_ACKNOWLEDGE, "c");
	acknowledge_some(connection, PENSTOCK_INDIVIDUAL_ACKNOWLEDGE, "ac");
	acknowledge_some(connection, PENSTOCK_DUPS_OK_ACKNOWLEDGE, "c");
	acknowledge_some(connection, PENSTOCK_NO_ACKNOWLEDGE, "c");
	OK(penstock_connection_close(connection));
	browse_and_pull();
}

void transactions(void)
{
	penstock_factory *factory = open_factory();

	OK(penstock_factory_set(factory, PENSTOCK_PREFETCH, 2));

	penstock_connection *connection = connect_with(factory);
	penstock_session *session = open_session(connection, PENSTOCK_TRANSACTED);
	penstock_consumer *consumer = open_consumer(session, "in");

	send_letters(session, penstock_queue("in"), "abcde");
	OK(penstock_commit(session));
	expect_letters(consumer, "abcde", 1);
	send_letters(session, penstock_queue("out"), "x");
	OK(penstock_rollback(session));
	expect_letters(consumer, "abcde", 2);
	send_letters(session, penstock_queue("out"), "y");
	CHECK(penstock_recover(session) == PENSTOCK_ILLEGAL_STATE);
	OK(penstock_consumer_close(consumer));
	OK(penstock_commit(session));
	send_letters(session, penstock_queue("out"), "z");
	OK(penstock_session_close(session));
	expect_queue(connection, "in", "");
	expect_queue(connection, "out", "y");
	OK(penstock_connection_close(connection));
}

void topics(void)
{
	penstock_factory *factory = open_factory();
	penstock_destination news = penstock_topic("news");
	penstock_consumer *durable;
	penstock_consumer *others;

	penstock_factory_set_client_id(factory, "reader");

	penstock_connection *reader = connect_with(factory);
	penstock_connection *writer = connect_with(open_factory());
	penstock_session *session = open_session(reader, PENSTOCK_AUTO_ACKNOWLEDGE);

	OK(penstock_subscriber_create(session, news, "d", "letter <> 'a'", false, &durable));
	OK(penstock_subscriber_create(session, news, NULL, NULL, true, &others));
	OK(penstock_consumer_close(durable));
	send_letters(session, news, "ab");
	send_letters(open_session(writer, PENSTOCK_AUTO_ACKNOWLEDGE), news, "c");
	expect_letters(others, "c", 1);
	OK(penstock_subscriber_create(session, news, "d", "letter <> 'a'", false, &durable));
	expect_letters(durable, "bc", 1);
	CHECK(penstock_unsubscribe(session, "d") != PENSTOCK_OK);
	OK(penstock_consumer_close(durable));
	OK(penstock_unsubscribe(session, "d"));
	CHECK(penstock_unsubscribe(session, "d") == PENSTOCK_NOT_FOUND);
	OK(penstock_connection_close(reader));
	OK(penstock_connection_close(writer));
}

struct ear {
	penstock_connection *connection;
	penstock_consumer *consumer;
	char heard[8];
	size_t count;
	sem_t done;
};

static bool hear(penstock_message *message, void *context)
{
	struct ear *ear = context;

	CHECK(penstock_connection_close(ear->connection) == PENSTOCK_ILLEGAL_STATE);
	CHECK(penstock_consumer_close(ear->consumer) == PENSTOCK_ILLEGAL_STATE);
	ear->heard[ear->count++] = *penstock_message_text(message);
	if (ear->count == 4)
		sem_post(&ear->done);
	return ear->count != 3;
}

static void *wait_for_ever(void *consumer)
{
	penstock_message *message;

	CHECK(penstock_receive(consumer, -1, &message) == PENSTOCK_DISCONNECTED);
	return NULL;
}

void listeners(void)
{
	struct ear ear = {.connection = connect_with(open_factory())};
	penstock_session *sender = open_session(ear.connection, PENSTOCK_AUTO_ACKNOWLEDGE);
	pthread_t waiter;

	sem_init(&ear.done, 0, 0);
	ear.consumer = open_consumer(open_session(ear.connection, PENSTOCK_AUTO_ACKNOWLEDGE), "q");
	OK(penstock_consumer_listen(ear.consumer, hear, &ear));
	send_letters(sender, penstock_queue("q"), "abc");
	sem_wait(&ear.done);
	OK(penstock_consumer_close(ear.consumer));
	SAME(ear.heard, "abcc");
	expect_queue(ear.connection, "q", "");

	CHECK(!pthread_create(&waiter, NULL, wait_for_ever, open_consumer(sender, "silent")));
	penstock_connection_interrupt(ear.connection);
	pthread_join(waiter, NULL);
	OK(penstock_connection_close(ear.connection));
}

void replies(void)
{
	penstock_connection *asker = connect_with(open_factory());
	penstock_connection *server = connect_with(open_factory());
	penstock_session *asking = open_session(asker, PENSTOCK_AUTO_ACKNOWLEDGE);
	penstock_session *serving = open_session(server, PENSTOCK_AUTO_ACKNOWLEDGE);
	penstock_message *request = penstock_text_message("ping");
	penstock_destination temporary;
	penstock_producer *producer;
	penstock_consumer *answers;

	OK(penstock_temporary_create(asker, PENSTOCK_TEMPORARY_QUEUE, &temporary));
	OK(penstock_consumer_create(asking, temporary, NULL, &answers));
	OK(penstock_producer_create(asking, penstock_queue(NULL), &producer));
	penstock_producer_set_persistent(producer, false);
	penstock_message_set_reply_to(request, temporary);
	OK(penstock_send_to(producer, penstock_queue("service"), request));
	penstock_message_free(request);

	request = take(open_consumer(serving, "service"));
	CHECK(!penstock_message_persistent(request));
	send_letters(serving, penstock_message_reply_to(request), "r");
	expect_letters(answers, "r", 1);
	penstock_message_free(request);
	OK(penstock_consumer_close(answers));
	OK(penstock_temporary_delete(asker, temporary));
	OK(penstock_connection_close(asker));
	OK(penstock_connection_close(server));
}
