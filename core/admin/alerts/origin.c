#include "admin/alerts/origin.h"

#include "config/public_url.h"
#include "format/keywords.h"

/* The first alias that is one name, or else the host's own. */
static struct slice public_host(const struct admin *admin)
{
	struct slice aliases = slice_of(admin->settings->node_aliases);

	for (struct slice alias; keywords_next(&aliases, &alias);)
		if (!slice_has(alias, '*') && !slice_has(alias, ':'))
			return alias;
	return slice_of(admin->host_name);
}

static void add_console_url(struct buffer *out, const struct admin *admin)
{
	enum listener_kind kind =
		*admin->addresses[LISTENER_HTTPS] ? LISTENER_HTTPS : LISTENER_HTTP;
	struct slice addresses = slice_of(admin->addresses[kind]);
	struct slice first;

	buffer_add(out, public_url_base(slice_of(admin->settings->http_public_url)));
	if (out->length || !keywords_next(&addresses, &first))
		return;
	buffer_printf(out, "%s://", listener_kind_names[kind]);
	if (slice_take_prefix(&first, "0.0.0.0") || slice_take_prefix(&first, "[::]"))
		buffer_add(out, public_host(admin));
	buffer_add(out, first);
}

struct notification_origin alerts_origin(const struct admin *admin, struct buffer *console_url)
{
	add_console_url(console_url, admin);
	return (struct notification_origin){.node_name = slice_of(admin->node_name),
					    .host_name = slice_of(admin->host_name),
					    .console_url = buffer_slice(console_url),
					    .now_ms = admin_now_ms(admin)};
}
