#include "proto/protocol.h"

void protocol_log_closing(const struct protocol_options *options, const struct transport *transport,
			  const char *protocol_name, const struct status *reason)
{
	log_event(options->log, reason->code == STATUS_UNAVAILABLE ? LOG_DEBUG : LOG_WARNING,
		  "Closing the %s connection from %s: %s", protocol_name, transport->peer,
		  reason->detail);
}
