#include "broker/services/service.h"

#include "base/fields.h"
#include "broker/queue/resources.h"
#include "broker/services/service_state.h"

enum {
	/* How often a request looks whether its client can take more replies. */
	POLL_MS = 5
};

/* The requests of one session, which they may outlive. */
struct service_line {
	struct link link;
	struct task task;
	struct broker *broker;
	uint64_t session_id;
	struct list calls;
};

struct services {
	struct list lines;
	struct id_map lines_by_session;
};

static size_t footprint_bytes(const struct service_call *call)
{
	return sizeof(*call) + message_footprint_bytes(call->message);
}

static void call_free(struct service_call *call)
{
	memory_budget_remove(&call->broker->memory, MEMORY_OBJECTS, footprint_bytes(call));
	link_remove(&call->link);
	list_take(&call->requester, struct request, link);
	scan_stop(&call->scan);
	filter_free(call->filter);
	array_free(&call->destination_ids);
	buffer_free(&call->parts);
	message_release(call->message);
	principal_release(call->principal);
	free(call->refusal);
	free(call);
}

static void line_free(struct service_line *line)
{
	list_each(call, &line->calls, struct service_call, link)
		call_free(call);
	scheduler_cancel(&line->broker->scheduler, &line->task);
	id_map_remove(&line->broker->services->lines_by_session, line->session_id);
	link_remove(&line->link);
	free(line);
}

void services_init(struct broker *broker)
{
	broker->services = NEW(struct services);
	list_init(&broker->services->lines);
}

void services_free(struct broker *broker)
{
	list_each(line, &broker->services->lines, struct service_line, link)
		line_free(line);
	id_map_free(&broker->services->lines_by_session);
	free(broker->services);
}

bool service_require_reply_to(struct service_call *call, struct status *status)
{
	struct address reply_to = call->message->headers.reply_to;

	call->sends_replies = true;
	return (reply_to.name.length && !address_is_service(reply_to)) ||
	       status_fail(
		       status, STATUS_INVALID,
		       "A request to %.*s needs a destination for its answer; set its reply-to.",
		       SLICE_ARGS(call->address.name));
}

void service_list_destinations(struct service_call *call, struct slice pattern,
			       bool (*wanted)(const struct service_call *call,
					      const struct destination *destination))
{
	const struct registry *registry = call->broker->registry;
	destination_array matching =
		pattern.length ? registry_match(registry, pattern) : (destination_array){0};
	const destination_array *candidates = pattern.length ? &matching : &registry->all;

	array_each(destination, candidates)
		if (!(*destination)->remote && wanted(call, *destination))
			array_push(&call->destination_ids, (*destination)->id);
	array_free(&matching);
	call->has_started = true;
}

struct destination *service_next_destination(struct service_call *call)
{
	for (; call->next_destination < call->destination_ids.count; call->next_destination++) {
		struct destination *destination =
			registry_destination(call->broker->registry,
					     call->destination_ids.items[call->next_destination]);

		if (destination && !destination->remote)
			return destination;
	}
	return NULL;
}

static void send_reply(struct service_call *call, struct message *message)
{
	struct send_spec spec = {.address = call->message->headers.reply_to, .message = message};

	if (message)
		session_send(call->session, &spec, NULL);
}

void service_reply(struct service_call *call, struct message *message)
{
	struct session *session = call->session;
	struct request *request = list_first(&call->requester, struct request, link);

	if (!message)
		return;
	if (session->events->service_reply && request)
		session->events->service_reply(session->context, request,
					       call->message->headers.reply_to, message);
	else if (service_has_partial_replies(call->address))
		fields_add_sized(&call->parts, message->body);
	else
		send_reply(call, message);
	message_release(message);
}

static void finish(struct service_call *call)
{
	struct request *request = list_take(&call->requester, struct request, link);
	struct session *session = call->session;

	if (session && !session->events->service_reply && !call->refusal) {
		struct message *last = service_closing_reply(
			call->broker, call->address, call->message, buffer_slice(&call->parts));

		send_reply(call, last);
		message_release(last);
	}
	if (request && call->refusal)
		request->done(request, call->refusal);
	else if (request)
		journal_await(&call->broker->journal, request);
	else if (session && call->refusal && !call->has_requester)
		session_refuse(session, NULL, call->refusal);
	call_free(call);
}

static bool is_backed_up(const struct session *session)
{
	return session &&
	       (session->events->service_reply ? !session->consumers.writable
					       : !list_empty(&session->flow.parked_sends));
}

static size_t run(struct task *task)
{
	struct service_line *line = CONTAINER_OF(task, struct service_line, task);
	struct service_call *call = list_first(&line->calls, struct service_call, link);
	struct broker *broker = line->broker;

	if (!call) {
		line_free(line);
		return 0;
	}
	call->session = session_find(broker, line->session_id);
	if (journal_is_congested(&broker->journal) ||
	    (call->sends_replies && is_backed_up(call->session))) {
		scheduler_wake_at(&broker->scheduler, task, broker_steady_ms(broker) + POLL_MS);
		return 0;
	}

	enum service_progress progress =
		call->sends_replies && !call->session ? SERVICE_DONE : call->step(call);

	if (progress == SERVICE_DONE)
		finish(call);
	if (progress != SERVICE_WAITING)
		scheduler_wake(&broker->scheduler, task);
	return SLICE_UNITS;
}

static struct service_line *line_of(const struct session *session)
{
	struct services *services = session->broker->services;
	struct service_line *line = id_map_get(&services->lines_by_session, session->id);

	if (line)
		return line;
	line = NEW(struct service_line);
	line->task.run = run;
	line->broker = session->broker;
	line->session_id = session->id;
	list_init(&line->calls);
	list_append(&services->lines, &line->link);
	id_map_put(&services->lines_by_session, session->id, line);
	return line;
}

static struct service_call *call_create(const struct session *session, struct address address,
					struct message *message)
{
	struct service_call *call = memory_zeroed(1, sizeof(*call) + address.name.length);

	slice_copy(call->name, address.name);
	call->broker = session->broker;
	call->principal = principal_retain(session->principal);
	call->address = address;
	call->address.name.data = call->name;
	call->message = message_restore(message->head, NULL);
	list_init(&call->requester);
	memory_budget_add(&call->broker->memory, MEMORY_OBJECTS, footprint_bytes(call));
	return call;
}

void service_request(struct session *session, struct address address, struct message *message,
		     struct request *request)
{
	struct service_call *call = call_create(session, address, message);
	bool is_for_scheduler = slice_is(address.name, SCHEDULER_MANAGEMENT);
	struct status refusal;

	if (!name_check(address.name, "The destination's name", &refusal) ||
	    !resources_admit_object(session->broker, &refusal) ||
	    !(is_for_scheduler ? scheduler_management_prepare : statistics_prepare)(call,
										    &refusal)) {
		call_free(call);
		session_refuse(session, request, &refusal);
		return;
	}

	struct service_line *line = line_of(session);

	call->task = &line->task;
	call->has_requester = request;
	if (request)
		list_append(&call->requester, &request->link);
	if (list_empty(&line->calls))
		scheduler_wake(&session->broker->scheduler, &line->task);
	list_append(&line->calls, &call->link);
}
