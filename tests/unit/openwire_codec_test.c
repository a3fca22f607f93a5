/*
 * Round-trips the OpenWire codec, and feeds it damaged frames. The JMS suite tests it against the
 * real client.
 */
#include <jansson.h>

#include "format/java_text.h"
#include "message/java_values.h"
#include "proto/openwire/codec/codec.h"
#include "support/unit.h"

static const struct ow_format formats[] = {
	{OW_VERSION, .tight = false, .cache_size = 0},
	{OW_VERSION, .tight = true, .cache_size = 0},
	{OW_VERSION, .tight = false, .cache_size = 3},
	{OW_VERSION, .tight = true, .cache_size = 256},
	{5, .tight = true, .cache_size = 256},
};

static struct slice encode(struct ow_encoder *encoder, const struct ow_object *command,
			   struct buffer *out)
{
	struct ow_encoded encoded = ow_encode(encoder, command);

	out->length = 0;
	buffer_add(out, encoded.head);
	buffer_add(out, encoded.before_bulk);
	buffer_add(out, encoded.bulk);
	buffer_add(out, encoded.after_bulk);

	struct reader reader = reader_of(buffer_slice(out));

	assert_int_equal(reader_big_endian(&reader, OW_SIZE_BYTES), out->length - OW_SIZE_BYTES);
	return reader.rest;
}

static struct slice encode_message(struct ow_encoder *encoder, int64_t number, const char *name,
				   struct buffer *out)
{
	struct ow_producer_id producer = {{.type = OW_PRODUCER_ID}, SLICE("ID:c"), number, 1};
	struct ow_destination queue = {{.type = OW_QUEUE}, slice_of(name)};
	struct ow_message_id id = {
		{.type = OW_MESSAGE_ID}, .producer = &producer, .sequence = number};
	struct ow_message message = {{.type = OW_BYTES_MESSAGE},
				     &producer,
				     &queue,
				     .id = &id,
				     .correlation_id = SLICE(""),
				     .content.bulk = SLICE("body")};

	return encode(encoder, &message.base, out);
}

TEST(message_reads_back_in_every_format_while_the_cache_turns_over)
{
	static const char *const names[] = {"a", "b", "注文", "\xf0\x9f\x9a\x80"};
	struct buffer bytes = {0};
	struct ow_arena arena;
	struct status status;
	uint64_t seed = 1;

	for (size_t format = 0; format < COUNT_OF(formats); format++) {
		struct ow_encoder encoder = {.format = formats[format]};
		struct ow_decoder decoder = {.format = formats[format]};

		for (int round = 0; round < 2000; round++) {
			int64_t number = (int64_t)(UINT64_C(1) << dice_roll(&seed, 63)) - 2 +
					 (int64_t)dice_roll(&seed, 3);
			const char *name = names[dice_roll(&seed, COUNT_OF(names))];
			const struct ow_message *read = (const void *)ow_decode(
				&decoder, encode_message(&encoder, number, name, &bytes), &arena,
				&status);

			assert_non_null(read);
			assert_int_equal(read->producer->value, number);
			assert_int_equal(read->id->producer->value, number);
			assert_int_equal(read->id->sequence, number);
			assert_slice(read->destination->name, name);
			assert_slice(read->content.bulk, "body");
			assert_true(read->correlation_id.data && !read->jms_type.data);
			ow_decoder_release(&decoder);
		}
		ow_encoder_free(&encoder);
		ow_decoder_free(&decoder);
	}
	buffer_free(&bytes);
}

/* Decodes from a copy of the exact size, so that the sanitiser catches a read past the end. */
static bool decodes(struct ow_decoder *decoder, struct slice frame)
{
	char *copy = memory_allocate(frame.length);
	struct ow_arena arena;
	struct status status;

	slice_copy(copy, frame);

	bool decoded = ow_decode(decoder, (struct slice){copy, frame.length}, &arena, &status);

	ow_decoder_release(decoder);
	free(copy);
	return decoded;
}

TEST(every_cut_of_a_command_is_refused_and_no_damage_is_read_past)
{
	struct buffer bytes = {0};
	uint64_t seed = 2;

	for (size_t format = 0; format < COUNT_OF(formats); format++) {
		struct ow_encoder encoder = {.format = formats[format]};
		struct ow_decoder decoder = {.format = formats[format]};
		struct slice frame = encode_message(&encoder, 70000, "orders", &bytes);
		size_t refused = 0;

		for (size_t length = 0; length < frame.length; length++)
			assert_false(decodes(&decoder, slice_prefix(frame, length)));
		for (int round = 0; round < 5000; round++) {
			frame = encode_message(&encoder, round, "orders", &bytes);
			for (int flip = 0; flip < 3; flip++)
				bytes.data[OW_SIZE_BYTES + dice_roll(&seed, frame.length)] =
					(char)dice_roll(&seed, flip % 2 ? 256 : 128);
			refused += !decodes(&decoder, frame);
		}
		assert_in_range(refused, 1, 4999);
		ow_encoder_free(&encoder);
		ow_decoder_free(&decoder);
	}
	buffer_free(&bytes);
}

TEST(java_text_spells_nul_and_emoji_its_own_way_and_keeps_half_a_pair)
{
	const struct slice plain = SLICE("12345678\0\xf0\x9f\x9a\x80\xed\xa0\xbd.");
	struct buffer java = {0};
	struct buffer back = {0};

	assert_true(java_text_encode(&java, plain));
	assert_slice(buffer_slice(&java), "12345678\xc0\x80\xed\xa0\xbd\xed\xba\x80\xed\xa0\xbd.");
	java_text_decode(&back, buffer_slice(&java));
	assert_true(slice_equal(buffer_slice(&back), plain));
	assert_false(java_text_encode(&java, SLICE("caf\xe9")));
	assert_false(java_text_is_plain(SLICE("1234\0-678")));
	buffer_free(&java);
	buffer_free(&back);
}

TEST(random_java_values_are_refused_or_shown_as_json_that_parses)
{
	struct buffer bytes = {0};
	struct buffer shown = {0};
	size_t accepted = 0;
	uint64_t seed = 3;

	for (int round = 0; round < 50000; round++) {
		enum java_values_shape shape = (enum java_values_shape)dice_roll(&seed, 3);

		bytes.length = shown.length = 0;
		for (uint64_t left = dice_roll(&seed, 14); left; left--)
			buffer_add_byte(&bytes,
					dice_roll(&seed, 2)
						? 0
						: (uint8_t)dice_roll(&seed, round % 2 ? 15 : 256));
		if (!java_values_check(buffer_slice(&bytes), shape))
			continue;
		java_values_add_json(&shown, buffer_slice(&bytes), shape, SIZE_MAX);

		json_t *json = json_loadb(shown.data, shown.length,
					  JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);

		/* Jansson accepts neither a NUL in a key nor an unpaired surrogate. */
		assert_true(json || slice_contains(buffer_slice(&shown), SLICE("\\u")));
		json_decref(json);
		accepted++;
	}
	assert_in_range(accepted, 1000, 49000);
	buffer_free(&bytes);
	buffer_free(&shown);
}
