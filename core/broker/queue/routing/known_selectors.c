#include "broker/queue/routing/known_selectors.h"

#include "base/fields.h"
#include "broker/queue/catalog.h"
#include "broker/queue/queue_cursor.h"
#include "broker/queue/resources.h"

/* These are stored. */
enum {
	FLAG_UNSELECTIVE = 1,
	FLAG_INCOMPLETE = 2,
};

void known_selectors_free(struct destination *destination)
{
	struct known_selectors *known = &destination->known_selectors;

	array_each(selector, &known->all) {
		memory_budget_remove(&destination->broker->memory, MEMORY_OBJECTS,
				     selector_footprint_bytes(*selector));
		selector_free(*selector);
	}
	array_free(&known->all);
	known->has_unselective = known->is_incomplete = false;
}

bool known_selectors_match(const struct known_selectors *known, const struct envelope *envelope)
{
	if (known->has_unselective || known->is_incomplete || !known->all.count)
		return true;
	array_each(selector, &known->all)
		if (selector_matches(*selector, envelope))
			return true;
	return false;
}

static bool is_known(const struct known_selectors *known, struct slice text)
{
	array_each(selector, &known->all)
		if (slice_equal(selector_text(*selector), text))
			return true;
	return false;
}

static void remember(struct destination *destination, struct slice text)
{
	struct known_selectors *known = &destination->known_selectors;
	struct selector *selector;
	struct status unused;

	if (!selector_parse(text, &selector, &unused) || !selector) {
		known->is_incomplete = true;
		return;
	}
	array_push(&known->all, selector);
	memory_budget_add(&destination->broker->memory, MEMORY_OBJECTS,
			  selector_footprint_bytes(selector));
}

static void learn(struct destination *destination, const struct selector *selector)
{
	struct known_selectors *known = &destination->known_selectors;
	struct status unused;

	known->has_unselective |= !selector;
	if (!selector || known->is_incomplete || is_known(known, selector_text(selector)))
		return;
	if (known->all.count < LIMIT_REMEMBERED_SELECTORS &&
	    resources_admit_object(destination->broker, &unused))
		remember(destination, selector_text(selector));
	else
		known->is_incomplete = true;
}

static unsigned flags_of(const struct known_selectors *known)
{
	return (known->has_unselective ? FLAG_UNSELECTIVE : 0) |
	       (known->is_incomplete ? FLAG_INCOMPLETE : 0);
}

void known_selectors_review(struct queue *queue)
{
	struct destination *destination = queue->destination;
	struct known_selectors *known = &destination->known_selectors;
	size_t count = known->all.count;
	unsigned flags = flags_of(known);

	if (destination->type != DESTINATION_QUEUE || destination->remote)
		return;
	if (!destination->attributes.selector_aware) {
		known_selectors_free(destination);
	} else if (!list_empty(&queue->dispatch.cursors)) {
		known->has_unselective = false;
		list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
			learn(destination, cursor->recipient->selector);
	}
	if (known->all.count != count || flags_of(known) != flags)
		catalog_save_destination(destination);
}

void known_selectors_encode(const struct known_selectors *known, struct buffer *out)
{
	if (known->all.count || flags_of(known))
		fields_add_varint(out, flags_of(known));
	array_each(selector, &known->all)
		fields_add_sized(out, selector_text(*selector));
}

void known_selectors_decode(struct destination *destination, struct slice bytes)
{
	struct reader reader = reader_of(bytes);
	uint64_t flags = bytes.length ? reader_varint(&reader) : 0;

	known_selectors_free(destination);
	destination->known_selectors.has_unselective = flags & FLAG_UNSELECTIVE;
	destination->known_selectors.is_incomplete = flags & FLAG_INCOMPLETE;
	while (reader_has_more(&reader))
		remember(destination, reader_sized(&reader));
}
