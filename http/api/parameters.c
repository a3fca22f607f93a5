#include "http/api/parameters.h"

#include <assert.h>

static const struct parameter parameters[] = {
	{"limit", "integer", "The most items or messages to return, count or act on."},
	{"cursor", "string", "The `next` of the previous page."},
	{"format", "Format",
	 "The format of a list. With `csv`, the header `Next-Cursor` gives the next page's "
	 "cursor."},
	{"q", "string", "Only the items that contain this text, in any letter case."},
	{"sort", "string",
	 "The field to sort by, such as `depth`. With `-` in front, the order is descending."},
	{"type", "string", "A destination's type, `queue` or `topic`; or a message's JMSType."},
	{"of", "AttributeOwner", "The kind of object whose attributes are listed."},
	{"span", "Span", "The period of the history: the last five minutes, hour or day."},
	{"force", "boolean", "Delete even if that discards messages or cancels consumers."},
	{"permanent", "boolean", "Delete for good, and keep nothing in the trash."},
	{"expect_digest", "string",
	 "Refuse unless the differences are those of the dry run that gave this digest."},
	{"expect_messages", "integer",
	 "Refuse the deletion if it would discard more messages than this."},
	{"expect_subscriptions", "integer",
	 "Refuse the deletion if the topic has more durable subscriptions than this."},
	{"wait", "number", "Seconds to wait for the outcome."},
	{"reason", "string", "The reason for the change, which the audit trail records."},
	{"scope", "Scope", "Whether producers, consumers or both are paused or resumed."},
	{"duration_ms", "integer", "How long the silence lasts, from now."},
	{"id", "string", "The broker's id, the producer's message id, or a correlation id."},
	{"user", "string", "Only what this user did."},
	{"destination", "string",
	 "Only the connections that consume from the destination of this name."},
	{"subscription", "string", "Only the consumers of this subscription to `destination`."},
	{"client_id", "string",
	 "Only the session of exactly this client id, with all of its filters."},
	{"action", "AuditAction", "Only this action."},
	{"terms", "string",
	 "For a search in another language: a JSON list of terms that must all match. Each has "
	 "any of `text`, `actions`, `kinds`, `phrases` and `has_token`, of which one must."},
	{"subject", "string", "Only what was done to this name or id."},
	{"auto_created", "boolean", "Also export the destinations that were only auto-created."},
	{"replace", "boolean", "Unset the attributes that a definition leaves out."},

	{"role", "Role", "The role, which sets what the user or token may do at most."},
	{"grants", "[]Grant?",
	 "The destinations on which the role's rights apply. Null means all, and an empty list "
	 "none."},
	{"password", "string?",
	 "The password, of at least 8 characters. Null is for a user who logs in by "
	 "certificate or directory."},
	{"name", "string",
	 "A token's name, which says what it is for; or, in a list, a destination's."},
	{"owner", "string",
	 "The user who owns the token, if not you. Only an admin may name another user."},
	{"redirect_uri", "string",
	 "The address to which the identity provider sends the browser back."},
	{"ask_again", "boolean",
	 "Have the identity provider ask for a login even if it knows the user."},
	{"secret", "string", "The secret that the beginning of this login returned."},
	{"code", "string", "The code with which the identity provider sent the browser back."},
	{"authorization_state", "string", "The `state` that came with the code."},
	{"issuer", "string", "The `iss` that came with the code, if any."},
	{"expires_at", "time", "When the token expires."},
	{"ttl_ms", "integer", "How long the token lasts. The default is 90 days."},

	{"ids", "[]id", "Only these messages."},
	{"selector", "string", "A JMS selector."},
	{"text", "string", "Only messages with this in the body."},
	{"topics", "string",
	 "Only messages whose `topic` matches this MQTT filter, such as `plant/+/temp`, or this "
	 "pattern, such as `plant.*.temp`."},
	{"spelling", "Spelling",
	 "How `topics` is read. The default is `mqtt` if it has `/`, `+` or `#`, and else "
	 "`broker`."},
	{"states", "[]MessageState", "Only messages in these states."},
	{"kinds", "[]MessageKind", "Only messages of these kinds."},
	{"origin", "string",
	 "Only messages that failed in, or else were last moved from, the destination of this "
	 "name."},
	{"origin_type", "DestinationType", "The type of `origin`."},
	{"origin_subscription", "string", "The subscription of `origin`."},
	{"cause", "string", "The cause of a failure. In a filter, it has to match exactly."},
	{"job", "id", "Only messages that this job brought here."},
	{"before", "time", "Only messages or audit records from before this time."},
	{"after", "time", "Only messages or audit records from after this time."},
	{"left_after", "time", "Only messages that left their queue after this time."},
	{"left_before", "time", "Only messages that left their queue before this time."},
	{"left_by", "[]LeftBy", "Only messages that left their queue in these ways."},
	{"consumer", "string", "Only messages that this user or client id acknowledged."},
	{"order", "Order", "Whether the oldest or the newest come first. The default is oldest."},
	{"max_body_bytes", "integer", "Cut each body after this many bytes."},
	{"original", "boolean", "Get the message as it was before it was edited."},

	{"body", "string", "The body, as text."},
	{"body_base64", "string", "The body, as bytes."},
	{"body_text", "string", "The body, as text to store in the message's character set."},
	{"body_type", "BodyType", "The type of message that JMS consumers get."},
	{"priority", "priority", "The priority of delivery. From 0 (last) to 9 (first)."},
	{"correlation_id", "string?", "JMSCorrelationID."},
	{"content_type", "string?", "The body's media type."},
	{"reply_to", "Address?", "JMSReplyTo."},
	{"properties", "{}any", "Properties to set. Null removes one, and the others stay."},
	{"property_types", "{}string",
	 "For each property whose JSON does not imply its type, that type, such as `short`."},
	{"retry", "boolean", "Also return the dead letter to where it failed."},

	{"skip_bad", "boolean", "Leave out bad lines, and import the rest."},
	{"in_batches", "boolean",
	 "Import the lines as they arrive, with no limit on size. Batches before an error stay "
	 "imported."},
	{"lease", "id", "The lease's id, as `receive` gave it."},
	{"lease_ms", "integer", "How long the lease lasts from now."},
	{"outcome", "Outcome",
	 "Whether the messages are acknowledged, have failed, or return with no failure "
	 "counted."},
	{"delay_ms", "integer", "Wait this long before the next delivery."},

	{"to", "DestinationRef", "The destination that gets the messages."},
	{"auto_pause", "boolean", "Keep the source and the target paused while the job runs."},
	{"filter", "Filter",
	 "Selects the messages that match all of its parts. Without it, every message is "
	 "selected."},
	{"dry_run", "boolean", "Check and count, and change nothing."},
	{"mark", "string",
	 "The mark of a dry run. The job then covers only the messages that the dry run "
	 "counted."},
	{"release", "boolean", "Close the connections that hold selected messages."},
	{"rate", "integer", "At most this many messages a second."},

	{"p", "string",
	 "A Jolokia request such as `read/MBEAN/ATTRIBUTE`, if it is not in the path."},
	{"ignoreErrors", "boolean", "Answer a Jolokia read even if some attributes do not exist."},
	{"canonicalNaming", "boolean", "Sort the keys in the names of MBeans, as is the default."},
	{"maxDepth", "integer", "How many levels a Jolokia list shows. 0 means all."},
	{"includeStackTrace", "string", "Accepted from Jolokia's clients. No error has a trace."},
	{"mimeType", "string", "Accepted from Jolokia's clients. Every answer is JSON."},
};

const struct parameter *parameter_find(struct slice name)
{
	size_t index = 0;

	while (index < COUNT_OF(parameters) - 1 && !slice_is(name, parameters[index].name))
		index++;
	assert(slice_is(name, parameters[index].name));
	return &parameters[index];
}

bool parameter_is_list(struct slice name)
{
	for (size_t i = 0; i < COUNT_OF(parameters); i++)
		if (slice_is(name, parameters[i].name))
			return parameters[i].type[0] == '[';
	return false;
}
