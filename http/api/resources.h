/*
 * The REST API: the list of its resources, and the shorthands with which they declare routes. The
 * tables are constant; handlers run on the loop thread.
 *
 * A resource is one file in this folder, with its handlers, its shapes and its routes. To add one,
 * declare it here and list it in resources.c. Those that imitate ActiveMQ are in http/activemq.
 */
#pragma once

#include "http/cluster/merge.h"
#include "http/cluster/owner.h"
#include "http/server/exchange.h"

extern const struct http_api rest_api;

extern const struct http_resource accounts_resource;
extern const struct http_resource alerts_resource;
extern const struct http_resource audit_resource;
extern const struct http_resource backup_resource;
extern const struct http_resource bridges_resource;
extern const struct http_resource broker_resource;
extern const struct http_resource certificates_resource;
extern const struct http_resource connections_resource;
extern const struct http_resource definitions_resource;
extern const struct http_resource destinations_resource;
extern const struct http_resource events_resource;
extern const struct http_resource factories_resource;
extern const struct http_resource groups_resource;
extern const struct http_resource health_resource;
extern const struct http_resource import_resource;
extern const struct http_resource jobs_resource;
extern const struct http_resource jolokia_resource;
extern const struct http_resource kept_messages_resource;
extern const struct http_resource leases_resource;
extern const struct http_resource login_sessions_resource;
extern const struct http_resource messages_resource;
extern const struct http_resource metrics_resource;
extern const struct http_resource mqtt_retained_resource;
extern const struct http_resource mqtt_sessions_resource;
extern const struct http_resource nodes_resource;
extern const struct http_resource openapi_resource;
extern const struct http_resource policies_resource;
extern const struct http_resource request_resource;
extern const struct http_resource schedules_resource;
extern const struct http_resource searches_resource;
extern const struct http_resource settings_resource;
extern const struct http_resource trace_resource;
extern const struct http_resource transactions_resource;
extern const struct http_resource xml_pages_resource;

/* The shapes of all resources, numbered from 0. NULL after the last. */
const struct shape *api_shape_at(size_t index);

/* NULL if no resource has a shape of that name. */
const struct shape *api_find_shape(struct slice name);

/* A route's rule; see enum rule_scope. */
/* clang-format off */
#define OPEN             {.scope = SCOPE_OPEN}
#define LOGIN            {.scope = SCOPE_LOGIN}
#define SOMEWHERE(right) {SCOPE_SOMEWHERE, RIGHT_##right}
#define ON(right)        {SCOPE_DESTINATION, RIGHT_##right}
#define ALL(right)       {SCOPE_ALL, RIGHT_##right}
#define ADMIN            ALL(ADMINISTER)

/* The values of a shape that is an enumeration. */
#define WORDS(...) .words = (const char *const[]){__VA_ARGS__, NULL}
/* clang-format on */

/* The parameters of a paged list. */
#define PAGED "limit cursor"

/* For a PUT, which creates its subject or replaces it. */
#define MAY_CREATE .statuses = "200 201", .audited = true
