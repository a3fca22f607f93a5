/*
 * Sends one text to the queue "orders".
 * Build: cc send.c $(pkg-config --cflags --libs penstock) -o send
 * Usage: send URL USER PASSWORD TEXT
 */
#include <penstock.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	penstock_factory *factory = NULL;
	penstock_connection *connection = NULL;
	penstock_session *session;
	penstock_producer *producer;

	if (argc != 5 || penstock_factory_create(argv[1], &factory)) {
		fprintf(stderr, "usage: send URL USER PASSWORD TEXT\n%s\n", penstock_error());
		return 2;
	}
	penstock_message *message = penstock_text_message(argv[4]);

	penstock_set_string(penstock_message_properties(message), "region", "east");
	penstock_factory_set_login(factory, argv[2], argv[3]);

	bool failed = penstock_connect(factory, &connection) ||
		      penstock_session_create(connection, PENSTOCK_AUTO_ACKNOWLEDGE, &session) ||
		      penstock_producer_create(session, penstock_queue("orders"), &producer) ||
		      penstock_send(producer, message);

	if (failed)
		fprintf(stderr, "%s\n", penstock_error());
	penstock_message_free(message);
	penstock_connection_close(connection);
	penstock_factory_free(factory);
	return failed;
}
