/*
 * SUBSCRIBE and UNSUBSCRIBE. Loop thread. Each filter is a call of its own, and the packet is
 * answered once all of those are.
 */
#include "message/mqtt/names.h"
#include "proto/mqtt/client.h"

/* A shared filter takes two calls: one adds it, and one opens its consumer. */
struct filter_call {
	struct request request;
	struct filters_answer *answer;
	size_t index;             /* of its filter */
	struct mqtt_share *share; /* that a refusal closes, or NULL */
};

struct filters_answer {
	struct link link;
	struct mqtt_client *client;
	enum mqtt_type type;
	uint16_t packet_id;
	struct buffer codes; /* one for each filter */
	char *text;          /* of the first refusal, or NULL */
	size_t pending;      /* calls, plus one while they are being made */
	uint32_t filter_count;
	size_t call_count;
	struct filter_call calls[];
};

static void answer_free(struct filters_answer *answer)
{
	answer->client->answer_count -= answer->filter_count;
	link_remove(&answer->link);
	buffer_free(&answer->codes);
	free(answer->text);
	free(answer);
}

static void write_answer(const struct filters_answer *answer)
{
	struct mqtt_client *client = answer->client;
	struct buffer body = {0};

	buffer_add_big_endian(&body, answer->packet_id, sizeof(answer->packet_id));
	if (client->version == MQTT_5)
		mqtt_add_reason_string(&body, client, answer->type, slice_of(answer->text),
				       body.length + answer->codes.length);
	if (client->version == MQTT_5 || answer->type == MQTT_SUBACK)
		buffer_add(&body, buffer_slice(&answer->codes));
	mqtt_write_packet(client, answer->type, buffer_slice(&body));
	buffer_free(&body);
}

static void finish_call(struct filters_answer *answer)
{
	struct mqtt_client *client = answer->client;

	if (--answer->pending)
		return;
	if (client->phase == MQTT_OPEN)
		write_answer(answer);
	answer_free(answer);
	client->transport->wake(client->transport);
}

/* A filter keeps its first refusal. Only MQTT 5 tells the client why, so the log does too. */
static void refuse_filter(struct filters_answer *answer, size_t index, const struct status *refusal)
{
	struct mqtt_client *client = answer->client;
	enum mqtt_reason reason = mqtt_reason_for(answer->type, refusal);
	char *code = &answer->codes.data[index];

	if (refusal->code == STATUS_UNAVAILABLE ||
	    (client->version == MQTT_3_1 && answer->type == MQTT_SUBACK))
		mqtt_fail_refused(client, refusal);
	if ((uint8_t)*code >= REASON_UNSPECIFIED)
		return;
	*code = (char)(client->version == MQTT_5 ? reason : REASON_UNSPECIFIED);
	if (answer->text || reason < REASON_UNSPECIFIED)
		return;
	answer->text = slice_to_string(slice_of(refusal->detail));
	if (client->phase == MQTT_OPEN)
		mqtt_warn(client, "Refused a filter of", refusal->detail);
}

static void on_result(struct request *request, const struct status *refusal)
{
	struct filter_call *call = CONTAINER_OF(request, struct filter_call, request);

	if (refusal)
		refuse_filter(call->answer, call->index, refusal);
	if (refusal && call->share)
		mqtt_close_share(call->share);
	if (call->share)
		call->share->source.uses--;
	finish_call(call->answer);
}

/* The request of a call for the filter that was added to `codes` last. */
static struct request *start_call(struct filters_answer *answer, struct mqtt_share *share)
{
	struct filter_call *call = &answer->calls[answer->call_count++];

	*call = (struct filter_call){.request.done = on_result,
				     .answer = answer,
				     .index = answer->codes.length - 1,
				     .share = share};
	answer->pending++;
	if (share)
		share->source.uses++;
	return &call->request;
}

/* The spec borrows from the filter and from `pattern`. */
static bool read_filter(const struct mqtt_client *client, const struct requested_filter *filter,
			struct buffer *pattern, struct topic_filter_spec *spec,
			struct status *status)
{
	struct slice text;

	if (!mqtt_parse_filter(filter->text, &spec->group, &text, status))
		return false;

	struct address address = mqtt_address_of(pattern, text);

	if (address.type != DESTINATION_TOPIC || address.temporary)
		return status_fail(
			status, STATUS_INVALID,
			"MQTT can publish to a queue or a temporary destination, but cannot "
			"subscribe to one; use a topic.");
	spec->pattern = address.name;
	spec->options.qos = filter->qos;
	spec->options.no_local = filter->no_local || (client->is_bridge && !spec->group.length);
	spec->options.retain_as_published = filter->retain_as_published || client->is_bridge;
	spec->options.retain_handling = (enum retain_handling)filter->retain_handling;
	return name_check(spec->pattern, "The topic filter", status) &&
	       (!spec->group.length || name_check(spec->group, "The group's name", status));
}

static void subscribe(struct filters_answer *answer, const struct topic_filter_spec *spec)
{
	struct mqtt_client *client = answer->client;
	struct mqtt_share *share = spec->group.length ? mqtt_add_share(client, spec) : NULL;

	client->ops->mqtt_add_filter(client->session, spec, start_call(answer, share));
	if (share && !share->is_closing)
		mqtt_open_share(share, start_call(answer, share));
}

static void unsubscribe(struct filters_answer *answer, const struct topic_filter_spec *spec)
{
	struct mqtt_client *client = answer->client;

	if (spec->group.length)
		mqtt_close_share_of(client, spec);
	client->ops->mqtt_remove_filter(client->session, spec, start_call(answer, NULL));
}

static struct filters_answer *answer_create(struct mqtt_client *client,
					    const struct filters_packet *filters)
{
	struct filters_answer *answer =
		memory_allocate(sizeof(*answer) + 2 * filters->count * sizeof(struct filter_call));

	*answer =
		(struct filters_answer){.client = client,
					.type = filters->has_options ? MQTT_SUBACK : MQTT_UNSUBACK,
					.packet_id = filters->packet_id,
					.filter_count = (uint32_t)filters->count,
					.pending = 1};
	list_append(&client->filter_answers, &answer->link);
	client->answer_count += answer->filter_count;
	return answer;
}

/* A clean session has no backlog until it needs one, so a mere publisher costs none. */
static void ensure_backlog(struct mqtt_client *client)
{
	if (client->backlog.consumer)
		return;
	mqtt_open_backlog(client, false, NULL);
	if (client->backlog.consumer)
		client->ops->set_prefetch(client->backlog.consumer, client->deliveries.max_quota);
}

bool mqtt_handle_filters(struct mqtt_client *client, const struct mqtt_packet *packet,
			 struct mqtt_fault *fault)
{
	struct filters_packet filters;
	struct buffer pattern = {0};

	if (!mqtt_decode_filters(packet, client->version, &filters, fault))
		return false;
	if (filters.count > LIMIT_MQTT_FILTERS)
		return mqtt_fault(fault, REASON_QUOTA_EXCEEDED,
				  "A %s has more than %d filters; use a wildcard.",
				  mqtt_type_names[packet->type], LIMIT_MQTT_FILTERS);
	if (packet->type == MQTT_SUBSCRIBE)
		ensure_backlog(client);

	struct filters_answer *answer = answer_create(client, &filters);
	struct topic_filter_spec spec = {.options.subscription_id = mqtt_number(
						 &filters.properties, PROPERTY_SUBSCRIPTION_ID, 0)};

	for (struct requested_filter filter;
	     client->phase == MQTT_OPEN && mqtt_next_filter(&filters, &filter);) {
		buffer_add_byte(&answer->codes, (uint8_t)filter.qos);
		if (!read_filter(client, &filter, &pattern, &spec, &fault->status))
			refuse_filter(answer, answer->codes.length - 1, &fault->status);
		else
			(packet->type == MQTT_SUBSCRIBE ? subscribe : unsubscribe)(answer, &spec);
	}
	buffer_free(&pattern);
	finish_call(answer);
	return true;
}

void mqtt_abandon_filter_answers(struct mqtt_client *client)
{
	list_each(answer, &client->filter_answers, struct filters_answer, link) {
		for (size_t i = 0; i < answer->call_count; i++)
			request_abandon(&answer->calls[i].request);
		answer_free(answer);
	}
}
