/*
 * The idioms that do not depend on the protocol. Any thread. The broker applies them, in
 * message/message.c, message/schedule.c, queue/destination.c, and so also to REST.
 */
#include "proto/idiom.h"

static const struct idiom rows[] = {
	{"Property", "AMQ_SCHEDULED_DELAY", FROM_ACTIVEMQ | FROM_ARTEMIS, IDIOM_HONOURED,
	 "[Delays](schedules.md) the message."},
	{"Property", "AMQ_SCHEDULED_PERIOD", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "The time between [repeats](schedules.md)."},
	{"Property", "AMQ_SCHEDULED_REPEAT", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "The number of [repeats](schedules.md)."},
	{"Property", "AMQ_SCHEDULED_CRON", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "Sends the message at the times of a [cron line](schedules.md#cron-lines)."},
	{"Property", "AMQ_SCHEDULED_TIME", FROM_ARTEMIS, IDIOM_HONOURED,
	 "The delivery time, in milliseconds since 1970."},
	{"Property", "_AMQ_SCHED_DELIVERY", FROM_ARTEMIS, IDIOM_HONOURED,
	 "The delivery time, in milliseconds since 1970."},
	{"Property", "scheduledJobId", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "Names a [scheduled job](schedules.md#management-messages). Unlike in ActiveMQ, a send "
	 "that has it is still scheduled."},
	{"Property", "JMSXGroupID", FROM_ACTIVEMQ | FROM_ARTEMIS, IDIOM_HONOURED,
	 "The [message group](rules.md#consumers)."},
	{"Property", "JMSXGroupSeq", FROM_ACTIVEMQ | FROM_ARTEMIS, IDIOM_HONOURED,
	 "A negative number ends the group."},
	{"Property", "_AMQ_GROUP_ID", FROM_ARTEMIS, IDIOM_HONOURED,
	 "The group, if there is no `JMSXGroupID`."},
	{"Property", "_AMQ_DUPL_ID", FROM_ARTEMIS, IDIOM_HONOURED,
	 "A key for [duplicate detection](rules.md#duplicate-detection)."},
	{"Property", "_AMQ_LVQ_NAME", FROM_ARTEMIS, IDIOM_HONOURED,
	 "The key in a [last-value queue](routing.md#last-value-queues) whose `last_value_key` "
	 "names it. As in Artemis, other queues ignore it."},
	{"Property", "ActiveMQ.Retain", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "The topic [keeps the message](routing.md#retroactive-consumers) for retroactive "
	 "consumers."},
	{"Property", "JMSXUserID", FROM_ACTIVEMQ | FROM_ARTEMIS, IDIOM_HONOURED,
	 "The broker [vouches](security.md#the-senders-identity) for it."},
	{"Property", "ActiveMQ.Statistics.Broker.Reset", FROM_ACTIVEMQ, IDIOM_REFUSED,
	 "subtract an earlier answer"},
	{"Address", "A,B", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "A [list](destinations.md#names-wildcards-and-lists)."},
	{"Address", "A.*, A.>", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "[Wildcards](destinations.md#names-wildcards-and-lists)."},
	{"Address", "A.#", FROM_ARTEMIS | FROM_RABBITMQ, IDIOM_REFUSED,
	 "write `>`, or create a destination of that very name first"},
	{"Address", "A::B", FROM_ARTEMIS, IDIOM_REFUSED,
	 "name the queue alone, or create a destination of that very name first"},
	{"Address", "VirtualTopic.*", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "A [virtual topic](routing.md#virtual-topics)."},
	{"Address", "ActiveMQ.DLQ", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "The queue `DLQ`, unless a queue has that very name."},
	{"Address", "ActiveMQ.Advisory.*", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "[Advisories](advisories.md). Sending to them, and those that Penstock lacks, are "
	 "refused."},
	{"Address", "ActiveMQ.Statistics.*", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "The [statistics plugin](advisories.md#the-statistics-plugin)."},
	{"Address", "ActiveMQ.Scheduler.Management", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "[Browses and removes](schedules.md#management-messages) scheduled jobs."},
	{"Address", "activemq.management", FROM_ARTEMIS, IDIOM_REFUSED, "use REST"},
	{"Address", "activemq.notifications", FROM_ARTEMIS, IDIOM_REFUSED, "use advisory topics"},
};

const struct idiom_table common_idioms = {
	.title = "Every protocol",
	.introduction = "A property is also a STOMP header, an AMQP application property, or one "
			"of `properties` in REST.",
	.rows = rows,
	.count = COUNT_OF(rows),
};
