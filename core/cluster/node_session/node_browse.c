#include "cluster/node_session/node_browse.h"

#include "broker/query/browse.h"
#include "cluster/node_session/node_reply.h"

struct node_browse {
	struct link link;
	struct browse browse;
	struct node_session *node_session;
	uint64_t call;
};

static void page_free(struct node_browse *page)
{
	browse_cancel(&page->browse);
	link_remove(&page->link);
	free(page);
}

static void on_item(struct browse *browse, const struct envelope *envelope)
{
	const struct node_browse *page = CONTAINER_OF(browse, struct node_browse, browse);

	if (envelope->message)
		node_session_send_envelope(page->node_session,
					   &(struct frame){FRAME_BROWSE_ITEM, .call = page->call},
					   envelope);
}

static void on_page(struct browse *browse, const struct scan_point *next)
{
	struct node_browse *page = CONTAINER_OF(browse, struct node_browse, browse);

	node_session_send_frame(page->node_session,
				&(struct frame){FRAME_REPLY, .call = page->call,
						.exists = next != NULL,
						.priority = next ? next->priority : 0,
						.first_tag = next ? next->position : 0,
						.tag = browse->last_position});
	page_free(page);
}

void node_browse_start(struct node_session *node_session, const struct frame *frame)
{
	struct node_browse *page = NEW(struct node_browse);
	struct status refusal;

	*page = (struct node_browse){
		.browse = {.from = {.priority = (unsigned)(frame->priority % PRIORITY_COUNT),
				    .position = frame->first_tag},
			   .limit = MAX(frame->count, 1),
			   .last_position = frame->tag,
			   .item = on_item,
			   .done = on_page},
		.node_session = node_session,
		.call = frame->call};
	list_append(&node_session->browses, &page->link);
	if (session_browse(node_session->session, frame_address(frame), frame->selector,
			   &page->browse, &refusal))
		return;
	page_free(page);
	node_reply_in_order(node_session, frame, &refusal);
}

void node_browses_cancel(struct node_session *node_session)
{
	struct status reason;

	status_set(&reason, STATUS_UNAVAILABLE, "The connection ended first.");
	list_each(page, &node_session->browses, struct node_browse, link) {
		struct frame frame = {FRAME_REPLY, .call = page->call};

		frame_set_status(&frame, &reason);
		node_session_send_frame(node_session, &frame);
		page_free(page);
	}
}
