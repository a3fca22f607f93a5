#include "http/api/parameters.h"

#include <assert.h>

static const struct parameter parameters[] = {
	{"limit", "integer", "At most this many."},
	{"cursor", "string", "The `next` of the page before."},
	{"format", "Format", "With `csv`, the header `Next-Cursor` gives the next page's cursor."},
	{"q", "string", "Only those with this text in them, in any letter case."},
	{"sort", "string", "A field, such as `depth`. With `-` in front, in falling order."},
	{"type", "string", "Of a destination, `queue` or `topic`. Of a message, its JMSType."},
	{"of", "AttributeOwner", "Whose attributes."},
	{"span", "Span", "The last five minutes, hour or day."},
	{"force", "boolean", "Even if that discards messages or cancels consumers."},
	{"expect_digest", "string",
	 "Refuse unless the differences are those of the dry run that gave this digest."},
	{"expect_messages", "integer", "Refuse if it holds more messages than this."},
	{"expect_subscriptions", "integer",
	 "Refuse if it has more durable subscriptions than this."},
	{"wait", "number", "Seconds to wait for the outcome."},
	{"reason", "string", "Why, for the audit trail."},
	{"scope", "Scope", "Which side."},
	{"id", "string", "The broker's id, the producer's message id, or a correlation id."},
	{"user", "string", "Only what this user did."},
	{"destination", "string", "Only those that consume from this name."},
	{"subscription", "string", "Only the consumers of this subscription to `destination`."},
	{"action", "AuditAction", "Only this action."},
	{"terms", "string",
	 "For a search in another language: a JSON list of terms that must all match. Each has "
	 "any of `text`, `actions`, `kinds`, `phrases` and `has_token`, of which one must."},
	{"subject", "string", "Only what was done to this name or id."},
	{"replace", "boolean", "Attributes that a definition leaves out are no longer set."},

	{"role", "Role", "What it may do at most."},
	{"grants", "[]Grant?",
	 "Where it may do that. Null is everywhere, and an empty list nowhere."},
	{"password", "string?",
	 "At least 8 characters. Null is for a user of a certificate or a directory."},
	{"name", "string", "What it is for."},
	{"owner", "string", "Whose it is, if not your own. That needs an admin."},
	{"expires_at", "time", "When it ends."},
	{"ttl_ms", "integer", "How long it lasts. The default is 90 days."},

	{"ids", "[]id", "Only these messages."},
	{"selector", "string", "A JMS selector."},
	{"text", "string", "Only messages with this in the body."},
	{"states", "[]MessageState", "Only messages in these states."},
	{"kinds", "[]MessageKind", "Only messages of these kinds."},
	{"origin", "string",
	 "Only messages that failed in, or else were last moved from, this name."},
	{"origin_type", "DestinationType", "The type of `origin`."},
	{"origin_subscription", "string", "The subscription of `origin`."},
	{"cause", "string", "Why it failed, exactly."},
	{"job", "id", "Only messages that this job brought here."},
	{"before", "time", "Only those from before then."},
	{"after", "time", "Only those from after then."},
	{"max_body_bytes", "integer", "Cut each body after this many bytes."},
	{"original", "boolean", "The message as it was before it was edited."},

	{"body", "string", "The body, as text."},
	{"body_base64", "string", "The body, as bytes."},
	{"body_text", "string", "The body, as text to store in the message's character set."},
	{"body_type", "BodyType", "What JMS consumers get."},
	{"priority", "priority", "From 0 (last) to 9 (first)."},
	{"correlation_id", "string?", "JMSCorrelationID."},
	{"content_type", "string?", "The body's media type."},
	{"reply_to", "Address?", "JMSReplyTo."},
	{"properties", "{}any", "Properties to set. Null removes one, and the others stay."},
	{"property_types", "{}string",
	 "By name, the types that JSON cannot tell, such as `short`."},
	{"retry", "boolean", "Also return the dead letter to where it failed."},

	{"skip_bad", "boolean", "Leave out bad lines, and import the rest."},
	{"in_batches", "boolean",
	 "Import as it comes, at any size. What came before a fault stays."},
	{"lease", "id", "As `receive` gave it."},
	{"lease_ms", "integer", "How long the lease lasts from now."},
	{"outcome", "Outcome", "Done, failed, or given back without a failure."},
	{"delay_ms", "integer", "Wait this long before the next delivery."},

	{"to", "DestinationRef", "The target."},
	{"auto_pause", "boolean", "Hold both ends paused while the job runs."},
	{"filter", "Filter", "All parts have to match. Without it, every message."},
	{"dry_run", "boolean", "Check and count, and change nothing."},
	{"mark", "string", "From a dry run. The job covers only the messages that it counted."},
	{"release", "boolean", "Close the connections that hold selected messages."},
	{"rate", "integer", "At most this many messages a second."},
};

const struct parameter *parameter_find(struct slice name)
{
	size_t index = 0;

	while (index < COUNT_OF(parameters) - 1 && !slice_is(name, parameters[index].name))
		index++;
	assert(slice_is(name, parameters[index].name));
	return &parameters[index];
}
