#include "broker/queue/routing/known_selectors.h"

#include "base/fields.h"
#include "broker/queue/catalog.h"
#include "broker/queue/queue_cursor.h"

void known_selectors_free(struct known_selectors *known)
{
	array_each(selector, &known->all)
		selector_free(*selector);
	array_free(&known->all);
	known->has_unselective = false;
}

bool known_selectors_match(const struct known_selectors *known, const struct envelope *envelope)
{
	if (known->has_unselective || !known->all.count)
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

/* A selector that does not fit counts as none, so that its messages are kept. */
static void learn(struct known_selectors *known, struct slice text)
{
	struct selector *selector;
	struct status unused;

	if (is_known(known, text))
		return;
	if (known->all.count < LIMIT_REMEMBERED_SELECTORS &&
	    selector_parse(text, &selector, &unused) && selector)
		array_push(&known->all, selector);
	else
		known->has_unselective = true;
}

void known_selectors_review(struct queue *queue)
{
	struct destination *destination = queue->destination;
	struct known_selectors *known = &destination->known_selectors;
	size_t count = known->all.count;
	bool had_unselective = known->has_unselective;

	if (destination->type != DESTINATION_QUEUE || destination->remote)
		return;
	if (!destination->attributes.selector_aware) {
		known_selectors_free(known);
	} else if (!list_empty(&queue->dispatch.cursors)) {
		known->has_unselective = false;
		list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
			learn(known, selector_text(cursor->recipient->selector));
	}
	if (known->all.count != count || known->has_unselective != had_unselective)
		catalog_save_destination(destination);
}

void known_selectors_encode(const struct known_selectors *known, struct buffer *out)
{
	array_each(selector, &known->all)
		fields_add_sized(out, selector_text(*selector));
	if (known->has_unselective)
		fields_add_sized(out, (struct slice){0});
}

void known_selectors_decode(struct known_selectors *known, struct slice bytes)
{
	known_selectors_free(known);
	for (struct reader reader = reader_of(bytes); reader_has_more(&reader);)
		learn(known, reader_sized(&reader));
}
