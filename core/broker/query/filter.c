#include "broker/query/filter.h"

#include "base/fields.h"
#include "broker/runtime/actor.h"
#include "message/mqtt/names.h"

enum filter_tag {
	TAG_HAS_IDS = 1,
	TAG_IDS,
	TAG_SELECTOR,
	TAG_TEXT,
	TAG_EXCLUDED_STATES,
	TAG_EXCLUDED_KINDS,
	TAG_ORIGIN_HAS_TYPE,
	TAG_ORIGIN_TYPE,
	TAG_ORIGIN_NAME,
	TAG_ORIGIN_SUBSCRIPTION,
	TAG_BEFORE,
	TAG_AFTER,
	TAG_HAS_LIMIT,
	TAG_LIMIT,
	TAG_CAUSE,
	TAG_JOB_ID,
	TAG_LEFT_BEFORE,
	TAG_LEFT_AFTER,
	TAG_EXCLUDED_WAYS,
	TAG_CONSUMER,
	TAG_TOPICS,
	TAG_TOPICS_ARE_MQTT,
	TAG_COUNT,
};

void filter_spec_encode(const struct filter_spec *spec, struct buffer *out)
{
	fields_put_number(out, TAG_HAS_IDS, spec->has_ids);
	fields_put_bytes(out, TAG_IDS, spec->ids);
	fields_put_bytes(out, TAG_SELECTOR, spec->selector);
	fields_put_bytes(out, TAG_TEXT, spec->text);
	fields_put_number(out, TAG_EXCLUDED_STATES, spec->excluded_states);
	fields_put_number(out, TAG_EXCLUDED_KINDS, spec->excluded_kinds);
	fields_put_number(out, TAG_ORIGIN_HAS_TYPE, spec->origin_has_type);
	fields_put_number(out, TAG_ORIGIN_TYPE, spec->origin.type);
	fields_put_bytes(out, TAG_ORIGIN_NAME, spec->origin.name);
	fields_put_bytes(out, TAG_ORIGIN_SUBSCRIPTION, spec->origin.subscription);
	fields_put_number(out, TAG_BEFORE, (uint64_t)spec->before_ms);
	fields_put_number(out, TAG_AFTER, (uint64_t)spec->after_ms);
	fields_put_number(out, TAG_HAS_LIMIT, spec->has_limit);
	fields_put_number(out, TAG_LIMIT, spec->limit);
	fields_put_bytes(out, TAG_CAUSE, spec->cause);
	fields_put_number(out, TAG_JOB_ID, spec->job_id);
	fields_put_number(out, TAG_LEFT_BEFORE, (uint64_t)spec->left_before_ms);
	fields_put_number(out, TAG_LEFT_AFTER, (uint64_t)spec->left_after_ms);
	fields_put_number(out, TAG_EXCLUDED_WAYS, spec->excluded_ways);
	fields_put_bytes(out, TAG_CONSUMER, spec->consumer);
	fields_put_bytes(out, TAG_TOPICS, spec->topics);
	fields_put_number(out, TAG_TOPICS_ARE_MQTT, spec->topics_are_mqtt);
}

bool filter_spec_decode(struct slice bytes, struct filter_spec *spec)
{
	struct field field[TAG_COUNT];

	if (!fields_read(bytes, field, TAG_COUNT) ||
	    field[TAG_ORIGIN_TYPE].number > DESTINATION_TOPIC)
		return false;
	*spec = (struct filter_spec){
		.has_ids = field[TAG_HAS_IDS].number,
		.ids = field[TAG_IDS].bytes,
		.selector = field[TAG_SELECTOR].bytes,
		.text = field[TAG_TEXT].bytes,
		.excluded_states = (unsigned)field[TAG_EXCLUDED_STATES].number,
		.excluded_kinds = (unsigned)field[TAG_EXCLUDED_KINDS].number,
		.origin_has_type = field[TAG_ORIGIN_HAS_TYPE].number,
		.origin.type = (enum destination_type)field[TAG_ORIGIN_TYPE].number,
		.origin.name = field[TAG_ORIGIN_NAME].bytes,
		.origin.subscription = field[TAG_ORIGIN_SUBSCRIPTION].bytes,
		.before_ms = (int64_t)field[TAG_BEFORE].number,
		.after_ms = (int64_t)field[TAG_AFTER].number,
		.has_limit = field[TAG_HAS_LIMIT].number,
		.limit = field[TAG_LIMIT].number,
		.cause = field[TAG_CAUSE].bytes,
		.job_id = field[TAG_JOB_ID].number,
		.left_before_ms = (int64_t)field[TAG_LEFT_BEFORE].number,
		.left_after_ms = (int64_t)field[TAG_LEFT_AFTER].number,
		.excluded_ways = (unsigned)field[TAG_EXCLUDED_WAYS].number,
		.consumer = field[TAG_CONSUMER].bytes,
		.topics = field[TAG_TOPICS].bytes,
		.topics_are_mqtt = field[TAG_TOPICS_ARE_MQTT].number,
	};
	return true;
}

void filter_spec_add_pattern(const struct filter_spec *spec, struct buffer *out)
{
	if (spec->topics_are_mqtt)
		mqtt_name_to_broker(out, spec->topics);
	else
		buffer_add(out, spec->topics);
}

static bool compile(struct filter *filter, struct status *status)
{
	struct reader ids = reader_of(filter->spec.ids);

	if (filter->spec.text.length > LIMIT_FILTER_TEXT_BYTES)
		return status_fail(
			status, STATUS_INVALID,
			"The text to look for has %zu bytes, and the limit is %d; shorten it.",
			filter->spec.text.length, LIMIT_FILTER_TEXT_BYTES);
	if (filter->spec.left_before_ms &&
	    filter->spec.left_before_ms <= filter->spec.left_after_ms)
		return status_fail(status, STATUS_INVALID,
				   "left_before is not later than left_after, so nothing can "
				   "match; swap them.");
	for (size_t count = 1; reader_has_more(&ids); count++) {
		if (count > LIMIT_FILTER_IDS)
			return status_fail(status, STATUS_TOO_LARGE,
					   "The filter has more than %d ids; use a selector, or "
					   "several requests.",
					   LIMIT_FILTER_IDS);
		id_set_add(&filter->ids, reader_varint(&ids));
	}
	filter_spec_add_pattern(&filter->spec, &filter->topic_pattern);
	return selector_parse(filter->spec.selector, &filter->selector, status);
}

struct filter *filter_create_for_archive(const struct filter_spec *spec, struct status *status)
{
	struct filter *filter = NEW(struct filter);
	struct buffer encoded = {0};

	filter_spec_encode(spec, &encoded);
	filter->encoded = blob_create(buffer_slice(&encoded));
	buffer_free(&encoded);
	filter_spec_decode(blob_slice(filter->encoded), &filter->spec);
	if (compile(filter, status))
		return filter;
	filter_free(filter);
	return NULL;
}

struct filter *filter_create(const struct filter_spec *spec, struct status *status)
{
	if (!spec->left_before_ms && !spec->left_after_ms && !spec->excluded_ways &&
	    !spec->consumer.length)
		return filter_create_for_archive(spec, status);
	status_set(status, STATUS_INVALID,
		   "left_after, left_before, left_by and consumer select among retained messages, "
		   "and these still wait; leave them out, or replay.");
	return NULL;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	selector_free(filter->selector);
	array_free(&filter->ids);
	buffer_free(&filter->topic_pattern);
	blob_release(filter->encoded);
	free(filter);
}

enum need filter_need(const struct filter *filter)
{
	if (filter->spec.text.length)
		return NEED_BODY;
	return filter->selector ? NEED_HEAD : NEED_NOTHING;
}

static bool has_origin(const struct filter_spec *spec, const struct provenance *provenance)
{
	if (!provenance->hop_count)
		return false;
	struct queue_ref from = provenance->kind == MESSAGE_KIND_NORMAL ? provenance->hops[0].from
									: provenance->origin.from;

	return slice_equal(from.name, spec->origin.name) &&
	       (!spec->origin_has_type || from.type == spec->origin.type) &&
	       (!spec->origin.subscription.length ||
		slice_equal(from.subscription, spec->origin.subscription));
}

static bool has_topic(const struct filter *filter, struct slice topic)
{
	struct slice pattern = buffer_slice(&filter->topic_pattern);

	return topic.length && name_matches(pattern, topic) &&
	       !(filter->spec.topics_are_mqtt && mqtt_hides_topic(pattern, topic));
}

bool filter_matches_entry(const struct filter *filter, const struct entry *entry)
{
	const struct filter_spec *spec = &filter->spec;
	struct provenance provenance;

	if ((spec->has_ids && !id_set_has(&filter->ids, entry->id)) ||
	    spec->excluded_states & 1U << entry->state ||
	    (spec->before_ms && entry->arrived_ms >= spec->before_ms) ||
	    (spec->after_ms && entry->arrived_ms <= spec->after_ms))
		return false;
	if (!spec->excluded_kinds && !spec->origin.name.length && !spec->cause.length &&
	    !spec->job_id && !spec->topics.length)
		return true;
	provenance_decode(entry->provenance, &provenance);
	return !(spec->excluded_kinds & 1U << provenance.kind) &&
	       (!spec->origin.name.length || has_origin(spec, &provenance)) &&
	       (!spec->topics.length || has_topic(filter, provenance.via)) &&
	       (!spec->cause.length || slice_equal(provenance.cause, spec->cause)) &&
	       (!spec->job_id ||
		(provenance.hop_count && provenance.hops[0].job_id == spec->job_id));
}

bool filter_matches_kept(const struct filter *filter, const struct kept_entry *kept)
{
	const struct filter_spec *spec = &filter->spec;

	if ((spec->left_before_ms && kept->left_ms >= spec->left_before_ms) ||
	    (spec->left_after_ms && kept->left_ms <= spec->left_after_ms) ||
	    spec->excluded_ways & 1U << kept->left_by ||
	    !filter_matches_entry(filter, &kept->entry))
		return false;
	if (!spec->consumer.length)
		return true;

	struct actor consumer = actor_decode(kept->consumer);

	return slice_equal(consumer.user, spec->consumer) ||
	       slice_equal(consumer.client_id, spec->consumer);
}

bool filter_matches_message(const struct filter *filter, const struct envelope *envelope)
{
	if (filter_need(filter) == NEED_NOTHING)
		return true;
	return envelope->message && selector_matches(filter->selector, envelope) &&
	       slice_contains(envelope->message->body, filter->spec.text);
}
