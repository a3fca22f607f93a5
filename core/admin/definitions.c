#include "admin/definitions.h"

#include "admin/call.h"
#include "admin/factory.h"
#include "broker/broker.h"
#include "broker/destination.h"

bool definition_check(const struct definition *definition, struct status *status)
{
	struct factory_attributes factory;
	struct attributes destination;

	if (definition->kind == DEFINITION_SUBSCRIPTION)
		return call_check_subscription(definition->place, definition->selector, status);
	if (definition->kind == DEFINITION_FACTORY) {
		schema_init(&factory_schema, &factory);
		return factory_check_name(definition->place.name, status) &&
		       schema_apply(&factory_schema, &factory, definition->attributes, status);
	}
	schema_init(&destination_schema, &destination);
	return name_check(definition->place.name, "The destination's name", status) &&
	       schema_apply(&destination_schema, &destination, definition->attributes, status);
}

static struct destination *obtain(struct broker *broker, struct place place)
{
	struct destination *found = registry_find(&broker->registry, place.type, place.name);

	return found ? found : destination_create(broker, place.type, place.name, 0);
}

bool admin_apply_definition(const struct admin_call *call, const struct definition *definition,
			    struct status *status)
{
	bool created;

	if (definition->kind == DEFINITION_FACTORY)
		return call_put_factory(call, definition->place.name, definition->attributes, false,
					status);

	/* A subscription's topic is declared with it, even with destinations.auto_create off. */
	struct destination *destination = obtain(call->admin->broker, definition->place);
	struct attributes wanted = destination->attributes;

	if (definition->kind == DEFINITION_SUBSCRIPTION)
		return call_put_subscription(call, definition->place, definition->selector,
					     &created, status);
	if (!schema_apply(&destination_schema, &wanted, definition->attributes, status))
		return false;
	destination_configure(destination, &wanted);
	return true;
}
