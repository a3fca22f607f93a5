#include "message/name.h"

#include "base/fields.h"
#include "base/limits.h"
#include "base/text.h"

const char *const destination_type_names[] = {"queue", "topic", NULL};

bool name_check(struct slice name, const char *what, struct status *status)
{
	if (!name.length || name.length > LIMIT_NAME_BYTES)
		return status_fail(status, STATUS_INVALID, "%s has %zu bytes; give it 1 to %d.",
				   what, name.length, LIMIT_NAME_BYTES);
	while (name.length) {
		uint32_t point;
		size_t length = text_character(name, &point);

		if (!length)
			return status_fail(status, STATUS_INVALID,
					   "%s is not UTF-8; send it in that encoding.", what);
		if (text_is_control(point))
			return status_fail(status, STATUS_INVALID,
					   "%s holds the control character U+%04X; remove it.",
					   what, point);
		name = slice_skip(name, length);
	}
	return true;
}

struct address address_parse(struct slice text, enum destination_type unless_prefixed)
{
	struct address address = {.type = unless_prefixed, .name = text};

	if (slice_take_prefix(&address.name, "queue://") ||
	    slice_take_prefix(&address.name, "/queue/"))
		address.type = DESTINATION_QUEUE;
	else if (slice_take_prefix(&address.name, "topic://") ||
		 slice_take_prefix(&address.name, "/topic/"))
		address.type = DESTINATION_TOPIC;
	return address;
}

bool address_is_advisory(struct address address)
{
	if (address.type != DESTINATION_TOPIC || address.temporary)
		return false;
	slice_take_prefix(&address.name, "topic://");
	return slice_take_prefix(&address.name, ADVISORY_PREFIX);
}

bool address_is_service(struct address address)
{
	return !address.temporary && (slice_equal(address.name, SLICE(SCHEDULER_MANAGEMENT)) ||
				      (slice_take_prefix(&address.name, STATISTICS_PREFIX) &&
				       !slice_has(address.name, ',')));
}

bool address_check_single(struct address address, const char *what, struct status *status)
{
	if (!name_check(address.name, what, status))
		return false;
	if (slice_has(address.name, ','))
		return status_fail(status, STATUS_INVALID,
				   "%s has a comma, which makes it a list; name one %s.", what,
				   destination_type_names[address.type]);
	if (address_is_advisory(address) || address_is_service(address))
		return status_fail(status, STATUS_INVALID,
				   "%s is \"%.*s\", which the broker reserves. Subscribe to "
				   "advisory topics, and send requests to the statistics plugin "
				   "and the scheduler, each by itself.",
				   what, SLICE_ARGS(address.name));
	if (address_is_queue_pattern(address))
		return status_fail(
			status, STATUS_INVALID,
			"%s has a wildcard, which only a consumer can use; name one queue.", what);
	return true;
}

bool name_is_pattern(struct slice name)
{
	for (struct slice part; slice_next_part(&name, '.', &part);)
		if (slice_is(part, "*") || slice_is(part, ">"))
			return true;
	return false;
}

bool address_is_queue_pattern(struct address address)
{
	return address.type == DESTINATION_QUEUE && !address.temporary &&
	       name_is_pattern(address.name);
}

bool name_matches(struct slice pattern, struct slice name)
{
	struct slice part;

	for (struct slice wanted; slice_next_part(&pattern, '.', &wanted);) {
		if (slice_is(wanted, ">"))
			return true;
		if (!slice_next_part(&name, '.', &part))
			return false;
		if (!slice_is(wanted, "*") && !slice_equal(wanted, part))
			return false;
	}
	return !slice_next_part(&name, '.', &part);
}

bool name_is_virtual_consumer(struct slice name)
{
	return name_matches(SLICE("Consumer.*.VirtualTopic.*.>"), name);
}

struct slice name_of_virtual_topic(struct slice consumer_name)
{
	struct slice part;

	slice_next_part(&consumer_name, '.', &part);
	slice_next_part(&consumer_name, '.', &part);
	return consumer_name;
}

bool name_overlaps(struct slice pattern, struct slice other)
{
	while (pattern.data || other.data) {
		struct slice left = {0};
		struct slice right = {0};
		bool has_left = slice_next_part(&pattern, '.', &left);
		bool has_right = slice_next_part(&other, '.', &right);

		if (slice_is(left, ">") || slice_is(right, ">"))
			return true;
		if (!has_left || !has_right ||
		    !(slice_is(left, "*") || slice_is(right, "*") || slice_equal(left, right)))
			return false;
	}
	return true;
}

bool name_is_virtual_topic(struct slice name)
{
	return name_matches(SLICE("VirtualTopic.*.>"), name);
}

bool name_covers(struct slice pattern, struct slice other)
{
	struct slice part;

	for (struct slice wanted; slice_next_part(&pattern, '.', &wanted);) {
		if (slice_is(wanted, ">"))
			return true;
		if (!slice_next_part(&other, '.', &part) || slice_is(part, ">") ||
		    (!slice_is(wanted, "*") && !slice_equal(wanted, part)))
			return false;
	}
	return !slice_next_part(&other, '.', &part);
}

bool name_check_pattern(struct slice pattern, struct status *status)
{
	if (!name_check(pattern, "The pattern", status))
		return false;
	if (slice_has(pattern, ','))
		return status_fail(
			status, STATUS_INVALID,
			"A pattern cannot be a list; make a policy or a grant for each part.");
	for (struct slice part; slice_next_part(&pattern, '.', &part);) {
		if (part.length > 1 && (slice_has(part, '*') || slice_has(part, '>')))
			return status_fail(status, STATUS_INVALID,
					   "In a pattern, * and > stand alone between dots; write "
					   "it like orders.* or orders.>");
		if (slice_is(part, ">") && pattern.data)
			return status_fail(status, STATUS_INVALID,
					   "In a pattern, > covers all the rest and so comes last; "
					   "use * for one part.");
	}
	return true;
}

void queue_ref_add(struct buffer *out, struct queue_ref ref)
{
	fields_add_varint(out, ref.type);
	fields_add_sized(out, ref.name);
	fields_add_sized(out, ref.subscription);
}

struct queue_ref queue_ref_read(struct reader *reader)
{
	struct queue_ref ref = {.type = reader_varint(reader) ? DESTINATION_TOPIC
							      : DESTINATION_QUEUE};

	ref.name = reader_sized(reader);
	ref.subscription = reader_sized(reader);
	return ref;
}

bool queue_ref_equal(struct queue_ref a, struct queue_ref b)
{
	return a.type == b.type && slice_equal(a.name, b.name) &&
	       slice_equal(a.subscription, b.subscription);
}
