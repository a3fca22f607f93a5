/* How the broker sees a request, with which an operator checks a reverse proxy. Loop thread. */
#include "http/api/resources.h"
#include "http/json/output.h"
#include "http/server/forwarding.h"
#include "http/server/public_path.h"

/* In the order in which the request has passed them. */
static json_t *proxies_json(const struct forwarding *forwarding)
{
	json_t *proxies = json_array();

	for (size_t i = forwarding->proxy_count; i > 0; i--)
		json_array_append_new(
			proxies, json_string(ip_address_name(&forwarding->proxies[i - 1]).text));
	return proxies;
}

static void show_request(struct exchange *exchange)
{
	const struct exchange_caller *caller = &exchange->caller;
	struct buffer prefix = {0};
	json_t *request = json_object();

	public_path_add_prefix(&prefix, exchange);
	output_set(request, "address", output_text(socket_name_host(caller->peer.text)));
	output_set(request, "scheme", json_string(caller->is_secure ? "https" : "http"));
	output_set(request, "host", output_text(slice_of(exchange_header(exchange, "Host"))));
	output_set(request, "base_path", json_string(buffer_string(&prefix)));
	output_set(request, "proxies", proxies_json(caller->forwarding));
	output_set(request, "untrusted_proxy",
		   json_boolean(forwarding_is_untrusted(caller->forwarding)));
	buffer_free(&prefix);
	reply_json(exchange, MHD_HTTP_OK, request);
}

static const struct shape shapes[] = {
	{"RequestView", .fields = "address:string scheme:string host:string base_path:string "
				  "proxies:[]string untrusted_proxy:boolean"},
};

static const struct http_route routes[] = {
	{"GET", "request", show_request, LOGIN,
	 .summary = "Show how the broker sees this request, and through which proxies it came.",
	 .response = "RequestView"},
};

const struct http_resource request_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
