/* Parsing of text that people type, and the basic encodings. */
#include "base/text.h"

#include "base/fields.h"
#include "base/limits.h"
#include "format/base64.h"
#include "format/quantity.h"
#include "format/timestamp.h"
#include "support/unit.h"

TEST(utf8_refuses_overlong_forms_surrogates_and_cut_characters)
{
	static const char *const bad[] = {"\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80",
					  "\xe6\xb3", "\x80"};

	assert_true(text_is_utf8(SLICE("aé注\xf0\x9f\x93\xa6")));
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_false(text_is_utf8(slice_of(bad[i])));
	assert_slice(text_prefix(SLICE("注文"), 5), "注");
}

TEST(every_spelling_of_one_time_reads_the_same)
{
	static const char *const spellings[] = {
		"2024-02-29T00:00:00Z",
		"2024-02-29t00:00:00.000z",
		"2024-02-29 09:00+09:00",
		"2024/02/28 19:00:00-0500",
		"2024-02-29",
	};
	int64_t ms;

	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		assert_true(timestamp_parse(slice_of(spellings[i]), &ms));
		assert_int_equal(ms, INT64_C(1709164800000));
	}
	assert_false(timestamp_parse(SLICE("2023-02-29"), &ms));
	assert_false(timestamp_parse(SLICE("2024-02-29T00:00:00"), &ms));
	assert_false(timestamp_parse(SLICE("02/03/2024"), &ms));
}

TEST(any_time_reads_back_as_it_was_written)
{
	uint64_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		int64_t ms = (int64_t)dice_roll(&seed, TIMESTAMP_MAX_MS);
		int64_t read;

		assert_true(timestamp_parse(slice_of(timestamp_format(ms).text), &read));
		assert_int_equal(read, ms);
	}
}

TEST(sizes_and_integers_refuse_overflow)
{
	int64_t number;

	assert_true(quantity_read_bytes(SLICE("64 MiB"), &number));
	assert_int_equal(number, 64 * MIB);
	assert_false(quantity_read_bytes(SLICE("9999999999999 GiB"), &number));
	assert_true(slice_to_i64(SLICE("-9223372036854775808"), &number));
	assert_true(number == INT64_MIN);
	assert_false(slice_to_i64(SLICE("9223372036854775808"), &number));
}

TEST(base64_reads_back_every_length)
{
	for (size_t length = 0; length < 10; length++) {
		struct slice bytes = slice_prefix(SLICE("\0\xff\xfe\0abc\0\0"), length);
		struct buffer encoded = {0};
		struct buffer decoded = {0};

		base64_encode(&encoded, bytes);
		assert_true(base64_decode(&decoded, buffer_slice(&encoded)));
		assert_true(slice_equal(buffer_slice(&decoded), bytes));
		buffer_free(&encoded);
		buffer_free(&decoded);
	}
}

TEST(fields_pass_over_unknown_tags_and_notice_a_cut)
{
	struct buffer record = {0};
	struct field field[3];

	fields_put_number(&record, 1, UINT64_MAX);
	fields_put_bytes(&record, 900, SLICE("from a later release"));
	fields_put_bytes(&record, 2, SLICE("kept"));

	assert_true(fields_read(buffer_slice(&record), field, COUNT_OF(field)));
	assert_int_equal(field[1].number, UINT64_MAX);
	assert_slice(field[2].bytes, "kept");
	record.length--;
	assert_false(fields_read(buffer_slice(&record), field, COUNT_OF(field)));
	buffer_free(&record);
}

TEST(star_in_a_pattern_stands_for_any_run_of_bytes)
{
	assert_true(slice_fits(SLICE("pool-1"), SLICE("pool-*")));
	assert_true(slice_fits(SLICE("aab-ab"), SLICE("*a*b**")));
	assert_true(slice_fits(SLICE(""), SLICE("*")));
	assert_false(slice_fits(SLICE("pool"), SLICE("pool-*")));
	assert_false(slice_fits(SLICE("aba"), SLICE("*ab")));
}
