/* Liveness and readiness probes, which need no login. Loop thread. */
#include "http/api/resources.h"
#include "http/json/output.h"

static void show_health(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, json_pack("{s:s}", "status", "alive"));
}

/* This needs no login, so the refusal does not say where the store is. */
static bool is_ready(const struct admin *admin, struct status *refusal)
{
	if (!admin_is_serving(admin))
		return status_fail(refusal, STATUS_UNAVAILABLE,
				   "The broker is not serving; try again later.");
	if (admin->broker->journal.store->health.state != STORE_UP)
		return status_fail(refusal, STATUS_UNAVAILABLE,
				   "The broker's store is away or slow; see its log or console.");
	return !admin->cluster || cluster_accepts_clients(admin->cluster, refusal);
}

static void show_readiness(struct exchange *exchange)
{
	struct status refusal;

	if (is_ready(exchange->op.admin, &refusal))
		reply_json(exchange, MHD_HTTP_OK, json_pack("{s:s}", "status", "serving"));
	else
		reply_refusal(exchange, &refusal);
}

static const struct shape shapes[] = {
	{"Health", .fields = "status:string"},
};

static const struct http_route routes[] = {
	{"GET", "/healthz", show_health, OPEN,
	 .summary = "Check that the broker's process is alive.", .response = "Health"},
	{"GET", "/readyz", show_readiness, OPEN,
	 .summary = "Check that the broker is serving, and that its store is up.",
	 .response = "Health"},
};

const struct http_resource health_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
