/*
 * Prints the east's orders, each in a transaction, until none has come for a second.
 * Build: cc receive.c $(pkg-config --cflags --libs penstock) -o receive
 * Usage: receive URL USER PASSWORD
 */
#include <penstock.h>
#include <stdio.h>

static penstock_status work(penstock_connection *connection)
{
	penstock_session *session;
	penstock_consumer *consumer;
	penstock_message *message;
	penstock_status status = penstock_session_create(connection, PENSTOCK_TRANSACTED, &session);

	if (!status)
		status = penstock_consumer_create(session, penstock_queue("orders"),
						  "region = 'east'", &consumer);
	penstock_connection_start(connection);
	while (!status && !(status = penstock_receive(consumer, 1000, &message))) {
		const char *text = penstock_message_text(message);

		puts(text ? text : "(not text)");
		penstock_message_free(message);
		status = penstock_commit(session);
		/* The connection was lost and is back. The message comes again. */
		if (status == PENSTOCK_ROLLED_BACK)
			status = PENSTOCK_OK;
	}
	return status == PENSTOCK_NO_MESSAGE ? PENSTOCK_OK : status;
}

int main(int argc, char **argv)
{
	penstock_factory *factory = NULL;
	penstock_connection *connection = NULL;

	if (argc != 4 || penstock_factory_create(argv[1], &factory)) {
		fprintf(stderr, "usage: receive URL USER PASSWORD\n%s\n", penstock_error());
		return 2;
	}
	penstock_factory_set_login(factory, argv[2], argv[3]);

	bool failed = penstock_connect(factory, &connection) || work(connection);

	if (failed)
		fprintf(stderr, "%s\n", penstock_error());
	penstock_connection_close(connection);
	penstock_factory_free(factory);
	return failed;
}
