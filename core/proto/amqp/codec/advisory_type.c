#include "proto/amqp/codec/advisory_type.h"

#include "message/advisory.h"

static const char *class_of_message(struct slice head)
{
	static const char *const classes[BODY_TYPE_COUNT] = {
		[BODY_BYTES] = "ActiveMQBytesMessage",   [BODY_TEXT] = "ActiveMQTextMessage",
		[BODY_MAP] = "ActiveMQMapMessage",       [BODY_STREAM] = "ActiveMQStreamMessage",
		[BODY_OBJECT] = "ActiveMQObjectMessage", [BODY_NONE] = "ActiveMQMessage",
		[BODY_NULL_TEXT] = "ActiveMQTextMessage"};
	/* An advisory leaves out a head that is too large. */
	struct message *message = head.length ? message_restore(head, NULL) : NULL;
	enum body_type type = message ? message->headers.body_type : BODY_NONE;

	message_release(message);
	return classes[type];
}

const char *amqp_advisory_type(const struct headers *headers)
{
	struct advisory advisory;

	if (!advisory_decode(headers->advisory, &advisory))
		return NULL;
	if (advisory.kind == ADVISORY_EXPIRED || advisory.kind == ADVISORY_DEAD_LETTER)
		return class_of_message(advisory.head);
	return advisory_structure_name(&advisory);
}
