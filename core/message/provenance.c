#include "message/provenance.h"

#include <string.h>

#include "base/fields.h"
#include "message/mqtt/qos.h"

const char *const message_kind_names[] = {"normal", "undeliverable", "expired", "evicted", NULL};

const char *const hop_kind_names[] = {"moved",  "dead_lettered", "retried",
				      "copied", "replayed",      NULL};

enum provenance_tag {
	TAG_VIA = 1,
	TAG_KIND,
	TAG_ORIGIN,
	TAG_ORIGIN_DESTINATION_ID,
	TAG_CAUSE,
	TAG_HOP, /* repeated */
	TAG_ORIGIN_VIA,
	TAG_SENT_TO_QUEUE,
	TAG_SENT_TO_TOPIC,
	TAG_LAST_VALUE,
	TAG_MATCH_QOS, /* one more than the quality */
	TAG_MATCH_KEEPS_RETAIN_FLAG,
	TAG_MATCH_SUBSCRIPTION_IDS,
	TAG_RETAINED,
};

enum hop_tag {
	HOP_TYPE = 1,
	HOP_NAME,
	HOP_SUBSCRIPTION,
	HOP_AT,
	HOP_JOB_ID,
	HOP_KIND,
	HOP_TAG_COUNT,
};

static void put_hop(struct buffer *out, unsigned tag, const struct hop *hop)
{
	struct buffer encoded = {0};

	fields_put_number(&encoded, HOP_TYPE, hop->from.type);
	fields_put_bytes(&encoded, HOP_NAME, hop->from.name);
	fields_put_bytes(&encoded, HOP_SUBSCRIPTION, hop->from.subscription);
	fields_put_number(&encoded, HOP_AT, (uint64_t)hop->at_ms);
	fields_put_number(&encoded, HOP_JOB_ID, hop->job_id);
	fields_put_number(&encoded, HOP_KIND, hop->kind);
	fields_put_bytes(out, tag, buffer_slice(&encoded));
	buffer_free(&encoded);
}

static bool read_hop(struct slice encoded, struct hop *hop)
{
	struct field field[HOP_TAG_COUNT];

	if (!fields_read(encoded, field, HOP_TAG_COUNT) ||
	    field[HOP_TYPE].number > DESTINATION_TOPIC || field[HOP_KIND].number >= HOP_KIND_COUNT)
		return false;
	*hop = (struct hop){
		.from.type = (enum destination_type)field[HOP_TYPE].number,
		.from.name = field[HOP_NAME].bytes,
		.from.subscription = field[HOP_SUBSCRIPTION].bytes,
		.at_ms = (int64_t)field[HOP_AT].number,
		.job_id = field[HOP_JOB_ID].number,
		.kind = (enum hop_kind)field[HOP_KIND].number,
	};
	return true;
}

static bool read_field(const struct field *field, struct provenance *provenance)
{
	switch (field->tag) {
	case TAG_VIA:
		provenance->via = field->bytes;
		return true;
	case TAG_SENT_TO_QUEUE:
		provenance->sent_to =
			(struct address){.type = DESTINATION_QUEUE, .name = field->bytes};
		return true;
	case TAG_SENT_TO_TOPIC:
		provenance->sent_to =
			(struct address){.type = DESTINATION_TOPIC, .name = field->bytes};
		return true;
	case TAG_LAST_VALUE:
		provenance->last_value = field->bytes;
		return true;
	case TAG_MATCH_QOS:
		provenance->match.exists = true;
		provenance->match.qos = (uint8_t)(field->number - 1);
		return field->number - 1 < QOS_COUNT;
	case TAG_MATCH_KEEPS_RETAIN_FLAG:
		provenance->match.keeps_retain_flag = field->number;
		return true;
	case TAG_MATCH_SUBSCRIPTION_IDS:
		provenance->match.subscription_ids = field->bytes;
		return true;
	case TAG_RETAINED:
		provenance->is_retained = field->number;
		return true;
	case TAG_KIND:
		provenance->kind = (enum message_kind)(field->number % MESSAGE_KIND_COUNT);
		return field->number < MESSAGE_KIND_COUNT;
	case TAG_ORIGIN:
		return read_hop(field->bytes, &provenance->origin);
	case TAG_ORIGIN_DESTINATION_ID:
		provenance->origin_destination_id = field->number;
		return true;
	case TAG_ORIGIN_VIA:
		provenance->origin_via = field->bytes;
		return true;
	case TAG_CAUSE:
		provenance->cause = field->bytes;
		return true;
	case TAG_HOP:
		return provenance->hop_count < LIMIT_HISTORY_HOPS &&
		       read_hop(field->bytes, &provenance->hops[provenance->hop_count++]);
	default:
		return true;
	}
}

bool provenance_decode(const struct blob *blob, struct provenance *provenance)
{
	struct reader reader = reader_of(blob_slice(blob));

	/* Clear all but the hops, which are most of the struct: this runs for every delivery. */
	memset(provenance, 0, offsetof(struct provenance, hops));
	for (struct field field; fields_next(&reader, &field);)
		if (!read_field(&field, provenance))
			reader_fail(&reader);
	return !reader.failed;
}

struct blob *provenance_encode(const struct provenance *provenance)
{
	struct buffer out = {0};

	fields_put_bytes(&out, TAG_VIA, provenance->via);
	fields_put_bytes(&out,
			 provenance->sent_to.type == DESTINATION_QUEUE ? TAG_SENT_TO_QUEUE
								       : TAG_SENT_TO_TOPIC,
			 provenance->sent_to.name);
	fields_put_bytes(&out, TAG_LAST_VALUE, provenance->last_value);
	fields_put_number(&out, TAG_MATCH_QOS,
			  provenance->match.exists ? provenance->match.qos + 1U : 0);
	fields_put_number(&out, TAG_MATCH_KEEPS_RETAIN_FLAG, provenance->match.keeps_retain_flag);
	fields_put_bytes(&out, TAG_MATCH_SUBSCRIPTION_IDS, provenance->match.subscription_ids);
	fields_put_number(&out, TAG_RETAINED, provenance->is_retained);
	fields_put_number(&out, TAG_KIND, provenance->kind);
	put_hop(&out, TAG_ORIGIN, &provenance->origin);
	fields_put_number(&out, TAG_ORIGIN_DESTINATION_ID, provenance->origin_destination_id);
	fields_put_bytes(&out, TAG_ORIGIN_VIA, provenance->origin_via);
	fields_put_bytes(&out, TAG_CAUSE, provenance->cause);
	for (size_t i = 0; i < provenance->hop_count; i++)
		put_hop(&out, TAG_HOP, &provenance->hops[i]);

	struct blob *blob = out.length ? blob_create(buffer_slice(&out)) : NULL;

	buffer_free(&out);
	return blob;
}

void provenance_add_hop(struct provenance *provenance, struct hop hop)
{
	size_t kept = MIN(provenance->hop_count, LIMIT_HISTORY_HOPS - 1);

	memmove(provenance->hops + 1, provenance->hops, kept * sizeof(hop));
	provenance->hops[0] = hop;
	provenance->hop_count = kept + 1;
	provenance->last_value = (struct slice){0};
}

void provenance_clear_dead_letter(struct provenance *provenance)
{
	provenance->via = provenance->origin_via;
	provenance->kind = MESSAGE_KIND_NORMAL;
	provenance->origin = (struct hop){0};
	provenance->origin_destination_id = 0;
	provenance->cause = provenance->origin_via = (struct slice){0};
}

void provenance_keep_topic(struct provenance *provenance)
{
	if (provenance->via.length)
		provenance->sent_to =
			(struct address){.type = DESTINATION_TOPIC, .name = provenance->via};
}

struct slice provenance_first_name(const struct provenance *provenance)
{
	if (provenance->via.length)
		return provenance->via;
	if (provenance->origin_via.length)
		return provenance->origin_via;
	if (provenance->sent_to.name.length || !provenance->hop_count)
		return provenance->sent_to.name;
	return provenance->hops[provenance->hop_count - 1].from.name;
}

bool provenance_was_replayed(const struct provenance *provenance)
{
	for (size_t i = 0; i < provenance->hop_count; i++)
		if (provenance->hops[i].kind == HOP_REPLAYED)
			return true;
	return false;
}
