#include "exercise.h"

#include <stdio.h>
#include <stdlib.h>

const char *url;

void insist(bool holds, const char *what, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: %s does not hold. Last error: %s\n", file, line, what,
		penstock_error());
	_Exit(EXIT_FAILURE);
}

void ask_for(const char *action)
{
	puts(action);
	fflush(stdout);
	CHECK(getchar() == '\n');
}

penstock_factory *open_factory(void)
{
	penstock_factory *factory;

	OK(penstock_factory_create(url, &factory));
	penstock_factory_set_login(factory, USER, PASSWORD);
	return factory;
}

penstock_connection *connect_with(penstock_factory *factory)
{
	penstock_connection *connection;

	OK(penstock_connect(factory, &connection));
	penstock_factory_free(factory);
	penstock_connection_start(connection);
	return connection;
}

penstock_session *open_session(penstock_connection *connection, penstock_mode mode)
{
	penstock_session *session;

	OK(penstock_session_create(connection, mode, &session));
	return session;
}

penstock_consumer *open_consumer(penstock_session *session, const char *queue)
{
	penstock_consumer *consumer;

	OK(penstock_consumer_create(session, penstock_queue(queue), NULL, &consumer));
	return consumer;
}

void send_letters(penstock_session *session, penstock_destination destination, const char *letters)
{
	penstock_producer *producer;

	OK(penstock_producer_create(session, destination, &producer));
	for (; *letters; letters++) {
		char text[] = {*letters, '\0'};
		penstock_message *message = penstock_text_message(text);

		penstock_set_string(penstock_message_properties(message), "letter", text);
		OK(penstock_send(producer, message));
		penstock_message_free(message);
	}
	penstock_producer_close(producer);
}

penstock_message *take(penstock_consumer *consumer)
{
	penstock_message *message;

	OK(penstock_receive(consumer, PATIENCE_MS, &message));
	return message;
}

void expect_letters(penstock_consumer *consumer, const char *letters, int delivery_count)
{
	for (const char *letter = letters; *letter; letter++) {
		penstock_message *message = take(consumer);

		if (*penstock_message_text(message) != *letter)
			fprintf(stderr, "Got %s for the %c of %s.\n",
				penstock_message_text(message), *letter, letters);
		CHECK(*penstock_message_text(message) == *letter);
		CHECK(!delivery_count ||
		      penstock_message_delivery_count(message) == delivery_count);
		penstock_message_free(message);
	}
}

void expect_queue(penstock_connection *connection, const char *queue, const char *letters)
{
	penstock_session *session = open_session(connection, PENSTOCK_AUTO_ACKNOWLEDGE);
	penstock_consumer *consumer = open_consumer(session, queue);

	expect_letters(consumer, letters, 0);
	send_letters(session, penstock_queue(queue), ".");
	expect_letters(consumer, ".", 1);
	OK(penstock_session_close(session));
}

int main(int argc, char **argv)
{
#define STORY(name)         \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		story *tell;
	} stories[] = {
		STORY(exchange),       STORY(conversions),
		STORY(modes),          STORY(transactions),
		STORY(topics),         STORY(listeners),
		STORY(replies),        STORY(restart),
		STORY(refusals),       STORY(tls),
		STORY(broken_broker),  STORY(xa_before_crash),
		STORY(xa_after_crash),
	};

	CHECK(argc == 3);
	url = argv[1];
	for (size_t i = 0; i < sizeof(stories) / sizeof(stories[0]); i++) {
		if (strcmp(argv[2], stories[i].name) == 0) {
			stories[i].tell();
			return EXIT_SUCCESS;
		}
	}
	fputs("There is no such story.\n", stderr);
	return EXIT_FAILURE;
}
