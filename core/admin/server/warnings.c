#include "admin/server/warnings.h"

#include "admin/server/alert_warnings.h"
#include "admin/server/backup_warnings.h"
#include "admin/server/nodes.h"
#include "admin/server/token_warnings.h"
#include "auth/single_sign_on.h"
#include "auth/tls/local_ca.h"
#include "bridge/bridge.h"
#include "broker/queue/departures/pruning.h"
#include "format/keywords.h"
#include "format/timestamp.h"

enum {
	/* How long the warning lasts after a part of the history gave way. */
	GAVE_WAY_WARNING_MS = 60 * 60 * 1000
};

static void warn_of_listener(const struct admin *admin, enum listener_kind plain,
			     enum listener_kind secure, warning_item *item, void *context)
{
	struct slice rest = slice_of(admin->addresses[plain]);
	struct buffer detail = {0};

	for (struct slice address; keywords_next(&rest, &address); detail.length = 0) {
		if (slice_fits(address, SLICE("127.*")) || slice_fits(address, SLICE("[::1]:*")))
			continue;
		buffer_printf(
			&detail,
			"%.*s is open to the network without TLS, so passwords and messages can be "
			"read on their way; use listen.%s, and keep listen.%s on loopback.",
			SLICE_ARGS(address), listener_kind_names[secure],
			listener_kind_names[plain]);
		item(context, &(struct admin_warning){.code = "open_without_tls",
						      .detail = buffer_string(&detail),
						      .subject = address});
	}
	buffer_free(&detail);
}

static void warn_of_expiry(const struct admin *admin, const X509 *certificate, const char *path,
			   warning_item *item, void *context)
{
	int64_t end_ms = certificate_end_ms(certificate);
	int64_t now_ms = admin_now_ms(admin);
	struct buffer detail = {0};

	if (end_ms - now_ms > RENEW_DAYS * DAY_MS)
		return;
	buffer_printf(
		&detail,
		"A certificate in %s %s at %s; replace it, and run \"penstock broker reload\".",
		path, end_ms > now_ms ? "expires" : "expired", timestamp_format(end_ms).text);
	item(context, &(struct admin_warning){.code = "certificate_expiry",
					      .detail = buffer_string(&detail),
					      .subject = slice_of(path),
					      .at_ms = end_ms});
	buffer_free(&detail);
}

static void warn_of_bridge(const struct admin *admin, const struct bridge *bridge,
			   warning_item *item, void *context)
{
	struct buffer detail = {0};

	if (!bridge->failing_since_ms ||
	    admin_steady_ms(admin) - bridge->failing_since_ms < admin->settings->attention_after_ms)
		return;
	buffer_printf(&detail, "Bridge \"%s\" carries nothing. %s", bridge->name,
		      bridge->last_error);
	item(context, &(struct admin_warning){.code = "bridge_down",
					      .detail = buffer_string(&detail),
					      .subject = slice_of(bridge->name)});
	buffer_free(&detail);
}

static void warn_of_store(const struct store_port *store, warning_item *item, void *context)
{
	const struct store_health *health = &store->health;

	if (health->state != STORE_UP)
		item(context,
		     &(struct admin_warning){.code = health->state == STORE_AWAY ? "store_away"
										 : "store_slow",
					     .detail = health->detail,
					     .subject = SLICE("store.url")});
	if (store->safety_warning)
		item(context, &(struct admin_warning){.code = "store_unsafe",
						      .detail = store->safety_warning,
						      .subject = SLICE("store.url")});
}

static void warn_of_provider(const struct provider *provider, warning_item *item, void *context)
{
	if (provider->failure.code)
		item(context, &(struct admin_warning){.code = "oidc_provider_down",
						      .detail = provider->failure.detail,
						      .subject = SLICE("oidc.issuer")});
}

static void warn_of_nodes(const struct admin *admin, warning_item *item, void *context)
{
	struct buffer detail = {0};
	struct node_view node;
	bool has_outage = admin->broker->journal.store->health.state != STORE_UP;

	for (size_t i = 0; admin_view_node(admin, i, &node); i++, detail.length = 0) {
		/*
		 * This node is unreachable while its store is down, which has a warning of its own.
		 */
		if (node.state < NODE_UNREACHABLE ||
		    (has_outage && strcmp(node.name, admin->node_name) == 0))
			continue;
		buffer_printf(
			&detail, "Node \"%s\" is %s; %s.", node.name, node_state_names[node.state],
			node.state == NODE_DOWN
				? "start it, or run \"penstock node forget\" if it is gone for good"
				: "check the network, and its cluster.address");
		item(context, &(struct admin_warning){.code = "node_down",
						      .detail = buffer_string(&detail),
						      .subject = slice_of(node.name)});
	}
	buffer_free(&detail);
}

/* Why each part gave way, and the remedy. A busy broker's trace is at its bound as a rule. */
static const struct {
	const char *at_bound;
	const char *for_disk;
} gave_way_details[HISTORY_PART_COUNT] = {
	[HISTORY_TRASH] =
		{
			.at_bound = "The trash reached trash.max_bytes or its limit on items, so "
				    "its oldest messages can no longer be restored; raise that "
				    "setting, or delete the items that you do not need.",
			.for_disk = "The disk was nearly at its limit, so the oldest messages in "
				    "the trash can no longer be restored; free some disk space, or "
				    "raise limits.disk_bytes if it is set.",
		},
	[HISTORY_RETENTION] =
		{
			.at_bound =
				"Retained messages reached retention.max_bytes, so the oldest can "
				"no longer be replayed; raise that setting, or lower retain_ms.",
			.for_disk = "The disk was nearly at its limit, so the oldest retained "
				    "messages can no longer be replayed; free some disk space, or "
				    "raise limits.disk_bytes if it is set.",
		},
	[HISTORY_TRACE] =
		{
			.for_disk = "The disk was nearly at its limit, so the trace lost its "
				    "oldest events; free some disk space, or raise "
				    "limits.disk_bytes if it is set.",
		},
};

static void warn_of_history(const struct admin *admin, warning_item *item, void *context)
{
	for (enum history_part part = 0; part < HISTORY_PART_COUNT; part++) {
		struct history_usage usage = pruning_usage(admin->broker, part);
		int64_t since_ms = admin_now_ms(admin) - GAVE_WAY_WARNING_MS;
		const char *detail = usage.for_disk_ms > since_ms ? gave_way_details[part].for_disk
								  : gave_way_details[part].at_bound;

		if (detail && usage.gave_way_ms > since_ms)
			item(context, &(struct admin_warning){
					      .code = "history_gave_way",
					      .detail = detail,
					      .subject = slice_of(history_part_names[part])});
	}
}

void admin_list_warnings(const struct admin *admin, warning_item *item, void *context)
{
	const struct certificates *certificates = admin->certificates;

	warn_of_store(admin->broker->journal.store, item, context);
	warn_of_nodes(admin, item, context);
	warn_of_provider(auth_provider(admin->auth), item, context);
	warn_of_history(admin, item, context);
	warn_of_backups(admin, item, context);
	warn_of_listener(admin, LISTENER_MESSAGING, LISTENER_MESSAGING_TLS, item, context);
	warn_of_listener(admin, LISTENER_HTTP, LISTENER_HTTPS, item, context);
	array_each(bridge, &admin->bridges)
		warn_of_bridge(admin, *bridge, item, context);
	warn_of_tokens(admin, item, context);
	warn_of_alerts(admin, item, context);
	if (!certificates)
		return;
	warn_of_expiry(admin, certificates_first_to_expire(certificates), certificates->path.text,
		       item, context);
	array_each(authority, &certificates->client_authorities.certificates)
		warn_of_expiry(admin, *authority, admin->settings->tls_client_ca, item, context);
}

static void log_warning(void *log, const struct admin_warning *warning)
{
	log_event(log, LOG_WARNING, "%s", warning->detail);
}

static void renew(struct admin *admin)
{
	struct status failure;
	struct certificates *fresh = certificates_load(admin->settings, admin->directory, &failure);

	if (!fresh) {
		log_event(admin->log, LOG_ERROR, "The certificate was not renewed. %s",
			  failure.detail);
		return;
	}
	certificates_free(admin->certificates);
	admin->certificates = fresh;
}

void admin_run_daily_checks(struct admin *admin)
{
	if (admin->certificates && admin->certificates->generated)
		renew(admin);
	admin_list_warnings(admin, log_warning, admin->log);
}
