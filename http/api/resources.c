#include "http/api/resources.h"

#include "http/api/parameters.h"
#include "http/json/filter_json.h"

/* The shapes that every route may use. */
static const struct shape common_shapes[] = {
	{"Format", WORDS("json", "csv")},
	{"Spelling", .words = spelling_names},
	{"Problem", .fields = "status:integer code:string title:string detail:string "
			      "position~integer template:string arguments:[]string"},
};

static const struct http_resource common_resource = {
	.shapes = common_shapes,
	.shape_count = COUNT_OF(common_shapes),
};

/* In the order of the reference page and the OpenAPI document. */
static const struct http_resource *const resources[] = {
	&common_resource,       &health_resource,        &metrics_resource,
	&openapi_resource,      &request_resource,       &events_resource,
	&destinations_resource, &policies_resource,      &messages_resource,
	&searches_resource,     &trace_resource,         &kept_messages_resource,
	&import_resource,       &leases_resource,        &jobs_resource,
	&schedules_resource,    &mqtt_sessions_resource, &mqtt_retained_resource,
	&connections_resource,  &transactions_resource,  &factories_resource,
	&bridges_resource,      &alerts_resource,        &definitions_resource,
	&audit_resource,        &broker_resource,        &nodes_resource,
	&backup_resource,       &certificates_resource,  &settings_resource,
	&accounts_resource,     &groups_resource,        &login_sessions_resource,
	&jolokia_resource,      &xml_pages_resource,     NULL,
};

const struct http_api rest_api = {.resources = resources,
				  .find_shape = api_find_shape,
				  .is_list_parameter = parameter_is_list};

const struct shape *api_shape_at(size_t index)
{
	for (const struct http_resource *const *resource = resources; *resource; resource++) {
		if (index < (*resource)->shape_count)
			return &(*resource)->shapes[index];
		index -= (*resource)->shape_count;
	}
	return NULL;
}

const struct shape *api_find_shape(struct slice name)
{
	for (const struct http_resource *const *resource = resources; *resource; resource++)
		for (size_t i = 0; i < (*resource)->shape_count; i++)
			if (slice_is(name, (*resource)->shapes[i].name))
				return &(*resource)->shapes[i];
	return NULL;
}
