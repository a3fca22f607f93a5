/*
 * Converts <authorizationPlugin> to grants. Any thread.
 *
 * Whatever cannot be read grants nothing, so a user never gets more than the map gave.
 */
#pragma once

#include "admin/convert/conversion.h"

/*
 * Returns an object of each group's rights, for authorization_map_grants(). NULL if the
 * configuration restricts nobody.
 */
json_t *authorization_map_read(struct conversion *conversion, struct xml_element *broker,
			       struct xml_element *plugins);

/* Returns the list of grants of a user. The keys of the object `groups` name its groups. */
json_t *authorization_map_grants(struct conversion *conversion, struct xml_place user,
				 json_t *rights_by_group, json_t *groups);
