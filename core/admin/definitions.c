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
	return name_check(definition->place.name, "The name", status) &&
	       schema_set(&destination_schema, &destination, definition->attributes, status);
}

bool admin_apply_definition(const struct admin_call *call, const struct definition *definition,
			    struct status *status)
{
	struct attribute_change change = {definition->attributes, false};
	struct place place = definition->place;
	bool created;

	if (definition->kind == DEFINITION_FACTORY)
		return call_put_factory(call, definition->place.name, definition->attributes, false,
					status);

	if (definition->kind == DEFINITION_POLICY)
		return call_put_policy(call, place.name, definition->scope, change, status);
	if (definition->kind == DEFINITION_DESTINATION)
		return call_configure(call, place, change, status);
	/* A subscription's topic is declared with it, even with destinations.auto_create off. */
	if (!registry_find(&call->admin->broker->registry, place.type, place.name))
		destination_create(call->admin->broker, place.type, place.name, 0);
	return call_put_subscription(call, place, definition->selector, &created, status);
}
