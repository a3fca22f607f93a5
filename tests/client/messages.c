/* Bodies, headers and typed values. */
#include "exercise.h"

#define TEXT "注文 🚀"

static void fill(penstock_fields *fields)
{
	penstock_set_boolean(fields, "boolean", true);
	penstock_set_byte(fields, "byte", -2);
	penstock_set_short(fields, "short", -300);
	penstock_set_int(fields, "int", -70000);
	penstock_set_long(fields, "long", INT64_MIN);
	penstock_set_float(fields, "float", 0.1F);
	penstock_set_double(fields, "double", 0.1);
	penstock_set_string(fields, "string", TEXT);
}

static void expect_filled(penstock_fields *fields)
{
	static const char *const spelled[][2] = {{"boolean", "true"},
						 {"byte", "-2"},
						 {"short", "-300"},
						 {"int", "-70000"},
						 {"long", "-9223372036854775808"},
						 {"float", "0.1"},
						 {"double", "0.1"},
						 {"string", TEXT}};
	const char *text;

	for (int i = 0; i < 8; i++) {
		CHECK((int)penstock_fields_type(fields, spelled[i][0]) == PENSTOCK_BOOLEAN + i);
		OK(penstock_get_string(fields, spelled[i][0], &text));
		SAME(text, spelled[i][1]);
	}
}

static void expect_echoes(penstock_consumer *consumer)
{
	penstock_message *text = take(consumer);
	penstock_message *bytes = take(consumer);
	penstock_message *map = take(consumer);
	const void *data;
	size_t size;

	SAME(penstock_message_text(text), TEXT);
	SAME(penstock_message_correlation_id(text), "c-1");
	SAME(penstock_message_type(text), "order");
	SAME(penstock_message_reply_to(text).name, "prices");
	SAME(penstock_message_destination(text).name, "to.c");
	CHECK(penstock_message_priority(text) == 4 && penstock_message_persistent(text));
	expect_filled(penstock_message_properties(text));
	data = penstock_message_bytes(bytes, &size);
	CHECK(penstock_message_body(bytes) == PENSTOCK_BYTES && size == 3 &&
	      !memcmp(data, "\0\1\xff", 3));
	expect_filled(penstock_message_map(map));
	OK(penstock_get_binary(penstock_message_map(map), "binary", &data, &size));
	CHECK(size == 2 && !memcmp(data, "\0\1", 2));
	penstock_message_free(text);
	penstock_message_free(bytes);
	penstock_message_free(map);
}

/* A JMS client checks the three messages, and sends each back compressed. */
void exchange(void)
{
	penstock_connection *connection = connect_with(open_factory());
	penstock_session *session = open_session(connection, PENSTOCK_AUTO_ACKNOWLEDGE);
	penstock_message *messages[] = {penstock_text_message(TEXT),
					penstock_bytes_message("\0\1\xff", 3),
					penstock_map_message()};
	penstock_producer *producer;

	fill(penstock_message_properties(messages[0]));
	penstock_message_set_correlation_id(messages[0], "c-1");
	penstock_message_set_type(messages[0], "order");
	penstock_message_set_reply_to(messages[0], penstock_topic("prices"));
	fill(penstock_message_map(messages[2]));
	penstock_set_binary(penstock_message_map(messages[2]), "binary", "\0\1", 2);
	OK(penstock_producer_create(session, penstock_queue("from.c"), &producer));
	OK(penstock_producer_set_priority(producer, 7));
	OK(penstock_producer_set_time_to_live(producer, 600000));
	for (int i = 0; i < 3; i++) {
		OK(penstock_send(producer, messages[i]));
		CHECK(!strncmp(penstock_message_id(messages[i]), "ID:", 3));
		penstock_message_free(messages[i]);
	}
	ask_for("echo");
	expect_echoes(open_consumer(session, "to.c"));
	OK(penstock_connection_close(connection));
}

void conversions(void)
{
	penstock_message *message = penstock_empty_message();
	penstock_fields *fields = penstock_message_properties(message);
	int8_t byte;
	int16_t small;
	int32_t number;
	int64_t wide;
	float single;
	double real;
	bool truth;

	fill(fields);
	penstock_set_string(fields, "string", "300");
	CHECK(penstock_fields_count(fields) == 8 && !penstock_fields_name(fields, 8));
	CHECK(!penstock_get_long(fields, "byte", &wide) && wide == -2);
	CHECK(!penstock_get_short(fields, "string", &small) && small == 300);
	CHECK(!penstock_get_double(fields, "string", &real) && real == 300);
	CHECK(!penstock_get_double(fields, "float", &real) && real == 0.1F);
	CHECK(!penstock_get_boolean(fields, "string", &truth) && !truth);
	CHECK(penstock_get_byte(fields, "string", &byte) == PENSTOCK_WRONG_TYPE);
	CHECK(penstock_get_short(fields, "int", &small) == PENSTOCK_WRONG_TYPE);
	CHECK(penstock_get_int(fields, "boolean", &number) == PENSTOCK_WRONG_TYPE);
	CHECK(penstock_get_float(fields, "double", &single) == PENSTOCK_WRONG_TYPE);
	SAME(penstock_error(), "\"double\" has the type double, and cannot be read as float.");
	CHECK(penstock_get_int(fields, "absent", &number) == PENSTOCK_NOT_FOUND);
	CHECK(!penstock_message_text(message) && !penstock_message_map(message));
	penstock_message_free(message);
}
