#include "broker/ingress/access.h"

#include "broker/ingress/route.h"
#include "broker/queue/destination.h"

static bool would_subscribe_to_virtual_topic(enum right right, const struct broker *broker,
					     struct address address)
{
	bool creates = right != RIGHT_OBSERVE &&
		       !(right == RIGHT_CONSUME && address_is_queue_pattern(address));

	return creates && address.type == DESTINATION_QUEUE &&
	       name_is_virtual_consumer(address.name) &&
	       !registry_find(broker->registry, address.type, address.name);
}

bool access_require_one(const struct principal *principal, enum right right,
			const struct broker *broker, struct address address, struct status *status)
{
	if (!principal_require(principal, right,
			       (struct queue_ref){.type = address.type, .name = address.name},
			       status))
		return false;
	if (!would_subscribe_to_virtual_topic(right, broker, address))
		return true;
	struct queue_ref topic = {.type = DESTINATION_TOPIC,
				  .name = name_of_virtual_topic(address.name)};

	/* A user who manages the topic could add a subscription and browse it anyway. */
	if (principal_may(principal, RIGHT_MANAGE, topic) ||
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
		if (!require_member(principal, right, broker, route_list_member(address, part),
				    status))
			return false;
	return true;
}
