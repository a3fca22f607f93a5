/* The mapping between MQTT's names and the broker's loses nothing. */
#include "message/mqtt/names.h"
#include "support/unit.h"

enum {
	ROUNDS = 20000,
	MAX_PIECES = 9,
};

/* Names are made of these. Those from FIRST_WILDCARD on occur only in filters. */
static const char *const pieces[] = {"/",  ".",   "*",   ">",       ",",
				     "%",  "2",   "5",   "C",       "c",
				     "25", "%2C", "%2B", "$queue/", "$temp-topic/",
				     "é",  "+",   "#"};

enum {
	FIRST_WILDCARD = COUNT_OF(pieces) - 2
};

static void make_name(struct buffer *out, uint64_t *seed, size_t piece_count)
{
	out->length = 0;
	for (uint64_t left = 1 + dice_roll(seed, MAX_PIECES); left; left--)
		buffer_add_string(out, pieces[dice_roll(seed, piece_count)]);
}

static size_t count_of(struct slice text, char byte)
{
	size_t count = 0;

	for (size_t i = 0; i < text.length; i++)
		count += text.data[i] == byte;
	return count;
}

TEST(mqtt_topic_name_comes_back_from_its_address_unchanged)
{
	struct buffer name = {0};
	struct buffer storage = {0};
	struct buffer back = {0};
	uint64_t seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		make_name(&name, &seed, FIRST_WILDCARD);
		back.length = 0;
		mqtt_add_address(&back, mqtt_address_of(&storage, buffer_slice(&name)));
		assert_slice(buffer_slice(&back), buffer_string(&name));
	}
	buffer_free(&name);
	buffer_free(&storage);
	buffer_free(&back);
}

TEST(mqtt_filter_keeps_its_levels_and_wildcards_and_never_becomes_a_list)
{
	struct buffer filter = {0};
	struct buffer pattern = {0};
	uint64_t seed = 2;

	for (int round = 0; round < ROUNDS; round++) {
		make_name(&filter, &seed, COUNT_OF(pieces));
		pattern.length = 0;
		mqtt_name_to_broker(&pattern, buffer_slice(&filter));

		struct slice from = buffer_slice(&filter);
		struct slice to = buffer_slice(&pattern);

		assert_int_equal(count_of(to, '.'), count_of(from, '/'));
		assert_int_equal(count_of(to, '*'), count_of(from, '+'));
		assert_int_equal(count_of(to, '>'), count_of(from, '#'));
		assert_int_equal(count_of(to, ','), 0);
	}
	buffer_free(&filter);
	buffer_free(&pattern);
}

TEST(mqtt_names_are_mapped_as_in_activemq)
{
	struct buffer storage = {0};

	assert_slice(mqtt_address_of(&storage, SLICE("plant/1.a/+/#")).name, "plant.1/a.*.>");
	assert_slice(mqtt_address_of(&storage, SLICE("a,b%2C%")).name, "a%2Cb%252C%");
	buffer_free(&storage);
}
