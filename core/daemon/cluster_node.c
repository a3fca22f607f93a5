/*
 * This process as a cluster node: describing itself, leaving, and restarting after losing its
 * lease. Loop thread.
 */
#include <unistd.h>

#include "base/version.h"
#include "daemon/daemon.h"
#include "format/keywords.h"
#include "os/clock.h"
#include "os/file.h"

/*
 * Adds the first bound address to `out`, with `host` in place of a wildcard. Returns all of `out`,
 * or an empty slice if nothing is bound.
 */
static struct slice advertised_address(struct buffer *out, const char *bound, const char *host)
{
	struct slice addresses = slice_of(bound);
	struct slice first;

	if (!keywords_next(&addresses, &first))
		return SLICE("");
	if (slice_take_prefix(&first, "0.0.0.0") || slice_take_prefix(&first, "[::]"))
		buffer_printf(out, strchr(host, ':') ? "[%s]" : "%s", host);
	buffer_add(out, first);
	return buffer_slice(out);
}

struct slice cluster_node_describe(struct daemon *daemon)
{
	const char *const *bound = daemon->admin.addresses;
	struct slice given = slice_of(daemon->settings->cluster_address);
	enum listener_kind console = *bound[LISTENER_HTTPS] ? LISTENER_HTTPS : LISTENER_HTTP;
	struct buffer texts[4] = {0};
	struct endpoint endpoint;
	struct status unused;
	bool is_given = endpoint_parse(given, &endpoint, &unused);
	const char *host = is_given ? endpoint.host : daemon->host_name;

	buffer_printf(&texts[0], "%s://", listener_kind_names[console]);
	node_info_encode(
		&(struct node_info){
			.console = advertised_address(&texts[0], bound[console], host),
			.address = is_given ? given
					    : advertised_address(&texts[1],
								 daemon->ports.link_address, host),
			.messaging = advertised_address(&texts[2], bound[LISTENER_MESSAGING], host),
			.messaging_tls =
				advertised_address(&texts[3], bound[LISTENER_MESSAGING_TLS], host),
			.version = SLICE(PENSTOCK_VERSION),
			.started_ms = clock_wall_ms(),
			.lease_ms = daemon->settings->cluster_lease_ms,
		},
		&daemon->node_info);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		buffer_free(&texts[i]);
	return buffer_slice(&daemon->node_info);
}

void cluster_node_leave(struct daemon *daemon)
{
	struct cluster *cluster = daemon->admin.cluster;
	struct awaited_request drained;
	struct status unused;

	cluster_stop(cluster);
	if (daemon->broker->phase != BROKER_SERVING || !cluster_can_transfer_slots(cluster))
		return;
	cluster_drain(cluster, awaited_request_init(&drained));
	loop_await(daemon, &drained, daemon->settings->cluster_lease_ms, &unused);
}

/* Drops --paused: it has paused the cluster once, and an operator may have resumed it since. */
void cluster_node_restart(void)
{
	ARRAY_OF(char *) words = {0};
	struct buffer line = {0};
	struct status unused;

	if (file_read("/proc/self/cmdline", MIB, &line, &unused)) {
		for (char *word = line.data; word < line.data + line.length;
		     word += strlen(word) + 1)
			if (strcmp(word, "--paused") != 0)
				array_push(&words, word);
		array_push(&words, NULL);
		closefrom(STDERR_FILENO + 1);
		execv("/proc/self/exe", words.items);
	}
	array_free(&words);
	buffer_free(&line);
}
