/* Fuzzes the parsers that need no broker: selectors, and stored entries and messages. */
#include "base/limits.h"
#include "fuzz/fixture.h"
#include "http/json/message_json.h"
#include "message/selector/selector.h"
#include "sim/fail.h"
#include "store/common/codec.h"

static const struct address queue_address = {.type = DESTINATION_QUEUE, .name = {"q", 1}};

static struct message *sample_message(void)
{
	struct buffer properties = {0};
	struct status status;

	properties_add(&properties, SLICE("s"), value_string(SLICE("a%b_\xe6\xb3\xa8")));
	properties_add(&properties, SLICE("i"), value_long(INT64_MIN));
	properties_add(&properties, SLICE("d"), value_double(0.5));
	properties_add(&properties, SLICE("b"), value_boolean(true));

	struct message *message = message_create(
		&(struct headers){.type = SLICE("t"), .properties = buffer_slice(&properties)},
		SLICE("body"), 1, &status);

	buffer_free(&properties);
	return message;
}

void fuzz_selector(struct slice input)
{
	struct selector *selector;
	struct envelope envelope;
	struct status status;

	if (!selector_parse(input, &selector, &status)) {
		expect(status.position <= input.length + 1, "the fault lies outside the selector");
		return;
	}
	struct message *message = sample_message();
	struct entry entry = {.id = 1};
	struct selector *again;

	envelope_init(&envelope, &entry, message, queue_address);
	/*
	 * A durable subscription stores the selector's text, which must parse to the same meaning.
	 */
	expect(selector_parse(selector_text(selector), &again, &status) &&
		       selector_matches(selector, &envelope) == selector_matches(again, &envelope),
	       "its own text means something else");
	selector_free(again);
	selector_free(selector);
	message_release(message);
}

static struct blob *take_part(struct reader *reader)
{
	return blob_create(reader_sized(reader));
}

static void use_stored(struct entry *entry, struct message *message)
{
	struct message *original = message_original(message);
	struct envelope envelope;
	struct buffer text = {0};

	envelope_init(&envelope, entry, message, queue_address);
	json_decref(message_json(&envelope, SIZE_MAX));
	message_add_json(&text, message, MIB);
	message_group(message);
	envelope.message = original;
	if (original)
		json_decref(message_json(&envelope, SIZE_MAX));
	message_release(original);
	buffer_free(&text);
}

/*
 * The input is an entry's fields, a head and a body, each with a length prefix. Checksums are
 * bypassed.
 */
void fuzz_stored(struct slice input)
{
	struct reader reader = reader_of(input);
	struct blob *fields = take_part(&reader);
	struct blob *head = take_part(&reader);
	struct blob *body = take_part(&reader);
	struct slice content = blob_slice(body);
	struct message *message = message_restore(blob_slice(head), &content);
	struct entry_row row = {.entry.id = 1};
	struct slice provenance_bytes;
	struct provenance provenance;

	if (entry_row_decode(blob_slice(fields), &row, &provenance_bytes) && message) {
		row.entry.provenance =
			provenance_bytes.length ? blob_create(provenance_bytes) : NULL;
		if (provenance_decode(row.entry.provenance, &provenance))
			use_stored(&row.entry, message);
		blob_release(row.entry.provenance);
	}
	message_release(message);
	blob_release(fields);
	blob_release(head);
	blob_release(body);
}
