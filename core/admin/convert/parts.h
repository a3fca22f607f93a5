/*
 * The parts of a conversion, each of which reads its own subject under <broker>. Any thread.
 */
#pragma once

#include "admin/convert/conversion.h"

/* policy_entries.c */
void convert_policy_entries(struct conversion *conversion, struct xml_element *broker);

/* redelivery_plugin.c */
void convert_redelivery_plugin(struct conversion *conversion, struct xml_element *plugins);

/* virtual_destinations.c: the destinations that are declared, composite or virtual. */
void convert_destinations(struct conversion *conversion, struct xml_element *broker);

/* users.c; call it after convert_destinations(). */
void convert_users(struct conversion *conversion, struct xml_element *broker,
		   struct xml_element *plugins);

/* broker_settings.c; call it after convert_policy_entries(). */
void convert_settings(struct conversion *conversion, struct xml_element *broker);
