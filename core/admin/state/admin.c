#include "admin/state/admin.h"

const char *const listener_kind_names[] = {"messaging", "http", "messaging_tls", "https", NULL};

int64_t admin_now_ms(const struct admin *admin)
{
	return broker_now_ms(admin->broker);
}

int64_t admin_steady_ms(const struct admin *admin)
{
	return broker_steady_ms(admin->broker);
}

bool admin_is_serving(const struct admin *admin)
{
	return admin->broker->phase == BROKER_SERVING;
}
