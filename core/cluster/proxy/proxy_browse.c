/* A proxy's browsing. Loop thread. Each page is one call, whose items arrive before its reply. */
#include "broker/api/browse_page.h"
#include "cluster/proxy/pipeline.h"
#include "cluster/proxy/proxy_api.h"

void proxy_visit_envelope(const struct frame *frame,
			  void (*visit)(void *context, const struct envelope *), void *context)
{
	struct message *message = memory_require(message_restore(frame->head, &frame->body));
	struct entry_row row = {.entry.id = frame->id};
	struct envelope envelope;
	struct slice provenance = {0};

	entry_row_decode(frame->fields, &row, &provenance);
	row.entry.provenance = provenance.length ? blob_create(provenance) : NULL;
	envelope_init(&envelope, &row.entry, message, frame_address(frame));
	visit(context, &envelope);
	blob_release(row.entry.provenance);
	message_release(message);
}

static void visit_item(void *browse, const struct envelope *envelope)
{
	((struct browse *)browse)->item(browse, envelope);
}

void proxy_browse_receive_item(struct proxy *proxy, const struct frame *frame)
{
	const struct proxy_call *call = id_map_get(&proxy->calls_by_number, frame->call);

	if (call && call->context && !proxy->ended)
		proxy_visit_envelope(frame, visit_item, call->context);
}

void proxy_cancel_browse(struct browse *browse)
{
	struct proxy_call *call = browse->running;

	if (call)
		call->context = NULL;
	browse->running = NULL;
}

static void on_page(struct proxy *proxy, struct proxy_call *call, const struct frame *reply)
{
	struct scan_point next = {.priority = (unsigned)(reply->priority % PRIORITY_COUNT),
				  .position = reply->first_tag};
	struct browse *browse = call->context;

	if (!browse)
		return;
	proxy_cancel_browse(browse);
	browse->last_position = reply->tag;
	if (!proxy->ended)
		browse->done(browse, reply->exists ? &next : NULL);
}

static void on_finished(struct proxy *proxy, struct proxy_call *call)
{
	(void)proxy;
	if (call->context)
		proxy_cancel_browse(call->context);
}

static bool attempt_browse(struct proxy *proxy, struct proxy_op *op)
{
	int node_index = proxy_route(proxy, frame_address(&op->frame));

	if (node_index >= 0)
		proxy_send_frame(proxy, (unsigned)node_index, &op->frame, op->call);
	return node_index >= 0;
}

bool proxy_browse(struct session *session, struct address address, struct slice selector,
		  struct browse *browse, struct status *status)
{
	struct proxy *proxy = proxy_of(session);
	const struct session *local = proxy_require_local_session(proxy, status);

	if (!local || !session_may_browse(local, address, selector, status))
		return false;
	address = registry_resolve(local->broker->registry, address);

	struct proxy_call *call = browse->running = proxy_call_create_unordered(proxy);

	call->on_reply = on_page;
	call->on_finish = on_finished;
	call->context = browse;
	pipeline_submit(proxy,
			&(struct proxy_op){
				.attempt = attempt_browse,
				.call = call,
				.frame = {FRAME_BROWSE, FRAME_ADDRESS(address),
					  .selector = selector, .priority = browse->from.priority,
					  .first_tag = browse->from.position,
					  .count = browse->limit, .tag = browse->last_position}});
	return true;
}
