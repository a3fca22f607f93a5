#include "broker/ingress/access.h"

#include "broker/ingress/route.h"
#include "broker/queue/destination.h"
#include "broker/queue/routing/virtual_topic.h"

/* The topic to which using the address would subscribe a new queue, or nothing. */
static struct slice topic_of_new_queue(enum right right, const struct broker *broker,
				       struct address address)
{
	bool creates = right != RIGHT_OBSERVE && address.type == DESTINATION_QUEUE &&
		       !(right == RIGHT_CONSUME && address_is_queue_pattern(address)) &&
		       !registry_find(broker->registry, address.type, address.name);

	return creates ? virtual_topic_feeding(broker, address.name) : (struct slice){0};
}

bool access_require_one(const struct principal *principal, enum right right,
			const struct broker *broker, struct address address, struct status *status)
{
	if (!principal_require(principal, right,
			       (struct queue_ref){.type = address.type, .name = address.name},
			       status))
		return false;

	struct queue_ref topic = {.type = DESTINATION_TOPIC,
				  .name = topic_of_new_queue(right, broker, address)};

	/* A user who manages the topic could add a subscription and browse it anyway. */
	if (!topic.name.length || principal_may(principal, RIGHT_MANAGE, topic) ||
	    principal_require(principal,
			      principal_has(principal, RIGHT_CONSUME) ? RIGHT_CONSUME
								      : RIGHT_MANAGE,
			      topic, status))
		return true;
	status_prefix(status, "Creating that queue would subscribe to its virtual topic. ");
	return false;
}

static bool require_member(const struct principal *principal, enum right right,
			   const struct broker *broker, struct address address,
			   struct status *status)
{
	const struct destination *found =
		registry_find(broker->registry, address.type, address.name);
	bool is_reply =
		right == RIGHT_SEND && (address.temporary || (found && found->owner_session_id));

	return (is_reply && principal_has(principal, right)) ||
	       access_require_one(principal, right, broker, address, status);
}

bool access_require_each(const struct principal *principal, enum right right,
			 const struct broker *broker, struct address address, struct status *status)
{
	struct slice rest = address.name;

	if (!principal->rights.has_grants && !principal->owner && principal_has(principal, right))
		return true;
	if (!route_is_list(address))
		return require_member(principal, right, broker, address, status);
	for (struct slice part; slice_next_part(&rest, ',', &part);)
		if (!require_member(principal, right, broker,
				    route_list_member(broker, address, part), status))
			return false;
	return true;
}
