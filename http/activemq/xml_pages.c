/* The XML pages of ActiveMQ's console, which Telegraf and Datadog read. Loop thread. */
#include <inttypes.h>

#include "base/text.h"
#include "http/activemq/gather.h"
#include "http/api/resources.h"

#define QUEUES_PATH "/admin/xml/queues.jsp"
#define TOPICS_PATH "/admin/xml/topics.jsp"

enum {
	REPLACEMENT_CHARACTER = 0xFFFD
};

/* XML has no way to write most control characters, U+FFFE or U+FFFF. */
static void add_character(struct buffer *out, uint32_t code)
{
	if (code && code <= '>' && strchr("\t\n\r\"&'<>", (int)code))
		buffer_printf(out, "&#%" PRIu32 ";", code);
	else if (code < ' ' || code == 0xFFFE || code == 0xFFFF)
		text_add_character(out, REPLACEMENT_CHARACTER);
	else
		text_add_character(out, code);
}

static void add_text(struct buffer *out, const char *attribute, struct slice text)
{
	buffer_printf(out, " %s=\"", attribute);
	while (text.length) {
		uint32_t code;
		size_t length = text_character(text, &code);

		add_character(out, length ? code : REPLACEMENT_CHARACTER);
		text = slice_skip(text, MAX(length, 1));
	}
	buffer_add_byte(out, '"');
}

static void add_number(struct buffer *out, const char *attribute, uint64_t number)
{
	buffer_printf(out, " %s=\"%" PRIu64 "\"", attribute, number);
}

static int compare_destinations(const void *a, const void *b)
{
	return slice_compare(((const struct destination_sample *)a)->address.name,
			     ((const struct destination_sample *)b)->address.name);
}

static void add_destinations(struct buffer *out, struct snapshot *snapshot,
			     enum destination_type type)
{
	const char *element = destination_type_names[type];

	if (snapshot->destinations.count)
		qsort(snapshot->destinations.items, snapshot->destinations.count,
		      sizeof(struct destination_sample), compare_destinations);
	buffer_printf(out, "<%ss>\n", element);
	array_each(sample, &snapshot->destinations) {
		if (sample->address.type != type || sample->address.temporary)
			continue;
		buffer_printf(out, "<%s", element);
		add_text(out, "name", sample->address.name);
		buffer_add_string(out, "><stats");
		add_number(out, "size", sample->figures.size);
		add_number(out, "consumerCount", sample->figures.consumers);
		add_number(out, "enqueueCount", sample->figures.enqueued);
		add_number(out, "dequeueCount", sample->figures.dequeued);
		buffer_printf(out, "/></%s>\n", element);
	}
	buffer_printf(out, "</%ss>\n", element);
}

static int compare_subscribers(const void *a, const void *b)
{
	const struct consumer_sample *one = a;
	const struct consumer_sample *other = b;
	int order = slice_compare(one->client_id, other->client_id);

	return order ? order : slice_compare(one->subscription_name, other->subscription_name);
}

static void add_subscribers(struct buffer *out, struct snapshot *snapshot)
{
	if (snapshot->consumers.count)
		qsort(snapshot->consumers.items, snapshot->consumers.count,
		      sizeof(struct consumer_sample), compare_subscribers);
	buffer_add_string(out, "<subscribers>\n");
	array_each(sample, &snapshot->consumers) {
		if (!sample->is_durable)
			continue;
		buffer_add_string(out, "<subscriber");
		add_text(out, "clientId", sample->client_id);
		add_text(out, "subscriptionName", sample->subscription_name);
		add_text(out, "connectionId",
			 sample->session_id ? sample->connection_id : SLICE(NO_CONNECTION_ID));
		add_text(out, "destinationName", sample->address.name);
		add_text(out, "selector", sample->selector);
		add_text(out, "active", slice_of(sample->session_id ? "yes" : "no"));
		buffer_add_string(out, "><stats");
		add_number(out, "pendingQueueSize", sample->pending);
		add_number(out, "dispatchedQueueSize", sample->in_flight);
		add_number(out, "dispatchedCounter", sample->dispatched);
		add_number(out, "enqueueCounter", sample->enqueued);
		add_number(out, "dequeueCounter", sample->dequeued);
		buffer_add_string(out, "/></subscriber>\n");
	}
	buffer_add_string(out, "</subscribers>\n");
}

static void reply_page(struct exchange *exchange, struct snapshot *snapshot)
{
	struct slice path = slice_of(exchange->route->path);
	struct buffer page = {0};

	if (slice_is(path, QUEUES_PATH))
		add_destinations(&page, snapshot, DESTINATION_QUEUE);
	else if (slice_is(path, TOPICS_PATH))
		add_destinations(&page, snapshot, DESTINATION_TOPIC);
	else
		add_subscribers(&page, snapshot);
	reply_bytes(exchange, MHD_HTTP_OK, "text/xml; charset=utf-8", buffer_slice(&page));
	buffer_free(&page);
}

static void show_page(struct exchange *exchange)
{
	struct snapshot snapshot = {0};

	if (gather_here(exchange, (struct slice){0}, &snapshot))
		reply_page(exchange, &snapshot);
	snapshot_free(&snapshot);
}

static void merge_page(struct exchange *exchange, json_t *partials)
{
	struct snapshot snapshot = {0};

	gather_partials(partials, &snapshot);
	reply_page(exchange, &snapshot);
	snapshot_free(&snapshot);
}

#define XML_PAGE .content_type = "text/xml", .merge = merge_page, .is_for_monitors = true

static const struct http_route routes[] = {
	{"GET", QUEUES_PATH, show_page, SOMEWHERE(OBSERVE),
	 .summary = "List the queues in ActiveMQ's XML.", XML_PAGE},
	{"GET", TOPICS_PATH, show_page, SOMEWHERE(OBSERVE),
	 .summary = "List the topics in ActiveMQ's XML.", XML_PAGE},
	{"GET", "/admin/xml/subscribers.jsp", show_page, SOMEWHERE(OBSERVE),
	 .summary = "List the durable subscriptions in ActiveMQ's XML.", XML_PAGE},
};

const struct http_resource xml_pages_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
};
