#include "broker/trail.h"

#include <string.h>

#include "base/fields.h"

const char *const message_kind_names[] = {"normal", "undeliverable", "expired", "evicted", NULL};

const char *const hop_way_names[] = {"moved", "dead_lettered", "retried", "copied", NULL};

enum trail_tag {
	TAG_VIA = 1,
	TAG_KIND,
	TAG_ORIGIN,
	TAG_ORIGIN_DESTINATION_ID,
	TAG_CAUSE,
	TAG_HOP, /* repeated */
	TAG_ORIGIN_VIA,
};

enum hop_tag {
	HOP_TYPE = 1,
	HOP_NAME,
	HOP_SUBSCRIPTION,
	HOP_AT,
	HOP_JOB_ID,
	HOP_WAY,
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
	fields_put_number(&encoded, HOP_WAY, hop->way);
	fields_put_bytes(out, tag, buffer_slice(&encoded));
	buffer_free(&encoded);
}

static bool read_hop(struct slice encoded, struct hop *hop)
{
	struct field field[HOP_TAG_COUNT];

	if (!fields_read(encoded, field, HOP_TAG_COUNT) ||
	    field[HOP_TYPE].number > DESTINATION_TOPIC || field[HOP_WAY].number >= WAY_COUNT)
		return false;
	*hop = (struct hop){
		.from.type = (enum destination_type)field[HOP_TYPE].number,
		.from.name = field[HOP_NAME].bytes,
		.from.subscription = field[HOP_SUBSCRIPTION].bytes,
		.at_ms = (int64_t)field[HOP_AT].number,
		.job_id = field[HOP_JOB_ID].number,
		.way = (enum hop_way)field[HOP_WAY].number,
	};
	return true;
}

static bool read_field(const struct field *field, struct trail *trail)
{
	switch (field->tag) {
	case TAG_VIA:
		trail->via = field->bytes;
		return true;
	case TAG_KIND:
		trail->kind = (enum message_kind)(field->number % KIND_COUNT);
		return field->number < KIND_COUNT;
	case TAG_ORIGIN:
		return read_hop(field->bytes, &trail->origin);
	case TAG_ORIGIN_DESTINATION_ID:
		trail->origin_destination_id = field->number;
		return true;
	case TAG_ORIGIN_VIA:
		trail->origin_via = field->bytes;
		return true;
	case TAG_CAUSE:
		trail->cause = field->bytes;
		return true;
	case TAG_HOP:
		return trail->hop_count < LIMIT_HISTORY_HOPS &&
		       read_hop(field->bytes, &trail->hops[trail->hop_count++]);
	default:
		return true;
	}
}

bool trail_decode(const struct blob *blob, struct trail *trail)
{
	struct reader reader = reader_of(blob_slice(blob));

	/* This runs for every delivery, and the unused hops are most of the struct. */
	memset(trail, 0, offsetof(struct trail, hops));
	for (struct field field; fields_next(&reader, &field);)
		if (!read_field(&field, trail))
			reader_fail(&reader);
	return !reader.failed;
}

struct blob *trail_encode(const struct trail *trail)
{
	struct buffer out = {0};

	fields_put_bytes(&out, TAG_VIA, trail->via);
	fields_put_number(&out, TAG_KIND, trail->kind);
	put_hop(&out, TAG_ORIGIN, &trail->origin);
	fields_put_number(&out, TAG_ORIGIN_DESTINATION_ID, trail->origin_destination_id);
	fields_put_bytes(&out, TAG_ORIGIN_VIA, trail->origin_via);
	fields_put_bytes(&out, TAG_CAUSE, trail->cause);
	for (size_t i = 0; i < trail->hop_count; i++)
		put_hop(&out, TAG_HOP, &trail->hops[i]);

	struct blob *blob = out.length ? blob_create(buffer_slice(&out)) : NULL;

	buffer_free(&out);
	return blob;
}

void trail_add_hop(struct trail *trail, struct hop hop)
{
	size_t kept = MIN(trail->hop_count, LIMIT_HISTORY_HOPS - 1);

	memmove(trail->hops + 1, trail->hops, kept * sizeof(hop));
	trail->hops[0] = hop;
	trail->hop_count = kept + 1;
}

void trail_revive(struct trail *trail)
{
	trail->via = trail->origin_via;
	trail->kind = KIND_NORMAL;
	trail->origin = (struct hop){0};
	trail->origin_destination_id = 0;
	trail->cause = trail->origin_via = (struct slice){0};
}
