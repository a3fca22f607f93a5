/* A proxy's browsing: each page is one call, whose items come before its answer. */
#include "broker/api/browse_page.h"
#include "cluster/proxy/proxy.h"

void frame_show(const struct frame *frame, void (*show)(void *context, const struct envelope *),
		void *context)
{
	struct message *message = memory_require(message_restore(frame->head, &frame->body));
	struct entry_row row = {.entry.id = frame->id};
	struct envelope envelope;
	struct slice provenance = {0};

	entry_row_decode(frame->fields, &row, &provenance);
	row.entry.provenance = provenance.length ? blob_create(provenance) : NULL;
	envelope_init(&envelope, &row.entry, message, frame_address(frame));
	show(context, &envelope);
	blob_release(row.entry.provenance);
	message_release(message);
}

static void show_item(void *browse, const struct envelope *envelope)
{
	((struct browse *)browse)->item(browse, envelope);
}

void proxy_take_item(struct proxy *proxy, const struct frame *frame)
{
	const struct call *call = id_map_get(&proxy->calls_by_number, frame->call);

	if (call && call->subject && !proxy->ended)
		frame_show(frame, show_item, call->subject);
}

void proxy_cancel_browse(struct browse *browse)
{
	struct call *call = browse->running;

	if (call)
		call->subject = NULL;
	browse->running = NULL;
}

static void on_page(struct proxy *proxy, struct call *call, const struct frame *answer)
{
	struct scan_point next = {(unsigned)(answer->priority % PRIORITY_COUNT), answer->first_tag};
	struct browse *browse = call->subject;

	if (!browse)
		return;
	proxy_cancel_browse(browse);
	browse->last_position = answer->tag;
	if (!proxy->ended)
		browse->done(browse, answer->exists ? &next : NULL);
}

static void on_finished(struct proxy *proxy, struct call *call)
{
	(void)proxy;
	if (call->subject)
		proxy_cancel_browse(call->subject);
}

static bool take_browse(struct proxy *proxy, struct step *step)
{
	int node_index = proxy_route(proxy, frame_address(&step->frame));

	if (node_index >= 0)
		proxy_send(proxy, (unsigned)node_index, &step->frame, step->call);
	return node_index >= 0;
}

bool proxy_browse(struct session *session, struct address address, struct slice selector,
		  struct browse *browse, struct status *status)
{
	struct proxy *proxy = proxy_of(session);
	const struct session *home = proxy_require_home(proxy, status);

	if (!home || !session_may_browse(home, address, selector, status))
		return false;

	struct call *call = browse->running = call_aside(proxy);

	call->hear = on_page;
	call->then = on_finished;
	call->subject = browse;
	proxy_step(proxy,
		   &(struct step){take_browse, call,
				  .frame = {FRAME_BROWSE, FRAME_ADDRESS(address),
					    .selector = selector, .priority = browse->from.priority,
					    .first_tag = browse->from.position,
					    .count = browse->limit, .tag = browse->last_position}});
	return true;
}
