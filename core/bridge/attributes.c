#include "bridge/attributes.h"

#include <string.h>

#include "format/timestamp.h"
#include "format/url.h"
#include "message/selector/selector.h"

#define FIELD(field) .name = #field, .offset = offsetof(struct bridge_attributes, field)
#define OPTIONAL .nullable = true, .default_text = "null"

static const char *const direction_names[] = {"pull", "push", NULL};

static const struct attribute table[] = {
	{FIELD(direction), ATTRIBUTE_CHOICE, .choices = direction_names, .default_text = "pull",
	 .help = "Whether messages come from the other broker, or go to it."},
	{FIELD(url), ATTRIBUTE_TEXT, .highest = BRIDGE_TEXT_BYTES, OPTIONAL,
	 .help = "The other broker: `amqp://`, `amqps://`, `stomp://` or `stomps://`, and then "
		 "`HOST:PORT`. Required."},
	{FIELD(remote), ATTRIBUTE_TEXT, .highest = BRIDGE_TEXT_BYTES, OPTIONAL,
	 .help = "The destination on the other broker, as that broker spells it, such as `orders` "
		 "or "
		 "`/queue/orders`. Required."},
	{FIELD(remote_type), ATTRIBUTE_CHOICE, .choices = destination_type_names,
	 .default_text = "queue",
	 .help = "Whether `remote` is a queue or a topic. A bridge pulls from a topic through a "
		 "durable subscription."},
	{FIELD(local), ATTRIBUTE_NAME, OPTIONAL,
	 .help = "The destination on this broker. Required."},
	{FIELD(local_type), ATTRIBUTE_CHOICE, .choices = destination_type_names,
	 .default_text = "queue",
	 .help = "Whether `local` is a queue or a topic. A bridge pushes from a topic through a "
		 "durable subscription."},
	{FIELD(selector), ATTRIBUTE_TEXT, .highest = LIMIT_SELECTOR_BYTES, OPTIONAL,
	 .help = "A JMS selector. The bridge carries only the messages that match it."},
	{FIELD(user), ATTRIBUTE_NAME, OPTIONAL, .help = "The login at the other broker."},
	{FIELD(password), ATTRIBUTE_TEXT, .highest = LIMIT_PASSWORD_BYTES, OPTIONAL, .secret = true,
	 .help = "The password of `user`. It is never shown, and must be given again with a new "
		 "`url`."},
	{FIELD(virtual_host), ATTRIBUTE_NAME, OPTIONAL,
	 .help = "The virtual host on the other broker. With null, it is the host in `url` for "
		 "AMQP, and `/` for STOMP."},
	{FIELD(ca_file), ATTRIBUTE_TEXT, .highest = BRIDGE_TEXT_BYTES, OPTIONAL,
	 .help = "A PEM file, on this broker's machine, of the certificate authorities to trust "
		 "for the other broker. With null, the system's are used."},
	{FIELD(window), ATTRIBUTE_INTEGER, .lowest = 1, .highest = LIMIT_PREFETCH,
	 .default_text = "500", .help = "The most messages that may be unconfirmed at once."},
	{FIELD(remembered_ids), ATTRIBUTE_INTEGER, .highest = 10000000, .default_text = "100000",
	 .help = "How many of the latest pulled messages the bridge remembers to detect "
		 "duplicates, at about 60 "
		 "bytes each."},
	{FIELD(heart_beat_ms), ATTRIBUTE_INTEGER, .lowest = 100, .highest = DAY_MS,
	 .default_text = "10000",
	 .help = "How often the other broker is asked for a heart-beat. After three times as long "
		 "without one, the bridge reconnects."},
	{FIELD(reconnect_delay_ms), ATTRIBUTE_INTEGER, .lowest = 1, .highest = DAY_MS,
	 .default_text = "200",
	 .help = "The wait before the first attempt to reconnect. It doubles with each attempt."},
	{FIELD(reconnect_max_delay_ms), ATTRIBUTE_INTEGER, .lowest = 1, .highest = DAY_MS,
	 .default_text = "10000", .help = "The longest wait between attempts to reconnect."},
};

bool bridge_url_parse(const char *text, struct bridge_url *url, struct status *status)
{
	static const struct {
		const char *scheme;
		bool is_amqp;
		bool tls;
		const char *port;
	} schemes[] = {
		{"amqp", true, false, "5672"},
		{"amqps", true, true, "5671"},
		{"stomp", false, false, "61613"},
		{"stomps", false, true, "61614"},
	};
	struct url parts = url_split(slice_trim(slice_of(text)));
	size_t i = 0;

	while (i < COUNT_OF(schemes) && !slice_is_any_case(parts.scheme, schemes[i].scheme))
		i++;
	/* The refusal does not quote the URL, which may hold a password. */
	if (i == COUNT_OF(schemes) || parts.login.data || !parts.address.length ||
	    parts.path.length > 1)
		return status_fail(
			status, STATUS_INVALID,
			"url must be such as amqp://HOST:5672, with amqp, amqps, stomp or "
			"stomps; give the login as user and password.");
	*url = (struct bridge_url){.is_amqp = schemes[i].is_amqp, .tls = schemes[i].tls};
	return url_endpoint(&parts, schemes[i].port, &url->endpoint, status);
}

struct address bridge_local_address(const struct bridge_attributes *attributes)
{
	return (struct address){.type = (enum destination_type)attributes->local_type,
				.name = slice_of(attributes->local)};
}

/* The selector of a pull is for the remote broker to validate, in its own syntax. */
static bool check_selector(const struct bridge_attributes *attributes, struct status *status)
{
	struct selector *selector = NULL;
	bool valid = attributes->direction == DIRECTION_PULL ||
		     selector_parse(slice_of(attributes->selector), &selector, status);

	selector_free(selector);
	return valid;
}

static bool check(const void *values, struct status *status)
{
	const struct bridge_attributes *attributes = values;
	struct slice local = slice_of(attributes->local);
	struct bridge_url url;

	if (!*attributes->url || !*attributes->remote || !local.length)
		return status_fail(status, STATUS_INVALID,
				   "A bridge needs url, remote and local; give all three.");
	if (slice_has(local, ',') || name_is_pattern(local))
		return status_fail(status, STATUS_INVALID,
				   "local is a list or has a wildcard; name one destination.");
	if (strpbrk(attributes->password, "\r\n") || strpbrk(attributes->remote, "\r\n"))
		return status_fail(status, STATUS_INVALID,
				   "remote or password has a line break; leave that out.");
	if (attributes->reconnect_delay_ms > attributes->reconnect_max_delay_ms)
		return status_fail(status, STATUS_INVALID,
				   "reconnect_delay_ms is above reconnect_max_delay_ms; lower the "
				   "one or raise the other.");
	return bridge_url_parse(attributes->url, &url, status) &&
	       check_selector(attributes, status);
}

const struct schema bridge_schema = {.table = table, .count = COUNT_OF(table), .check = check};
