#include "proto/browse_cursor.h"

#include <assert.h>

void browse_cursor_init(struct browse_cursor *cursor, const struct browse_cursor_spec *spec)
{
	*cursor = (struct browse_cursor){.spec = *spec, .next = BROWSE_START};
	buffer_add(&cursor->name, spec->address.name);
	buffer_add(&cursor->selector, spec->selector);
	cursor->spec.address.name = buffer_slice(&cursor->name);
	cursor->spec.selector = buffer_slice(&cursor->selector);
}

void browse_cursor_free(struct browse_cursor *cursor)
{
	cursor->spec.ops->cancel_browse(&cursor->page);
	buffer_free(&cursor->name);
	buffer_free(&cursor->selector);
}

static void on_item(struct browse *page, const struct envelope *envelope)
{
	struct browse_cursor *cursor = CONTAINER_OF(page, struct browse_cursor, page);

	if (envelope->message)
		cursor->spec.events->message(cursor->spec.context, envelope);
}

static void on_done(struct browse *page, const struct scan_point *next)
{
	struct browse_cursor *cursor = CONTAINER_OF(page, struct browse_cursor, page);

	cursor->state = next ? BROWSE_CURSOR_IDLE : BROWSE_CURSOR_ENDED;
	if (next)
		cursor->next = *next;
	cursor->spec.events->page_done(cursor->spec.context);
}

bool browse_cursor_read_page(struct browse_cursor *cursor, size_t limit, struct status *status)
{
	const struct browse_cursor_spec *spec = &cursor->spec;

	assert(cursor->state == BROWSE_CURSOR_IDLE);
	cursor->page = (struct browse){
		.from = cursor->next,
		.limit = MIN(limit, BROWSE_PAGE_MESSAGES),
		.last_position = cursor->page.last_position,
		.item = on_item,
		.done = on_done,
	};
	bool started = spec->ops->browse(spec->session, spec->address, spec->selector,
					 &cursor->page, status);

	cursor->state = started ? BROWSE_CURSOR_READING : BROWSE_CURSOR_ENDED;
	return started;
}

bool browse_cursor_check(struct browse_cursor *cursor, struct status *status)
{
	if (!browse_cursor_read_page(cursor, 1, status))
		return false;
	cursor->spec.ops->cancel_browse(&cursor->page);
	cursor->state = BROWSE_CURSOR_IDLE;
	return true;
}
