#include "store/store.h"

#include "store/offline/driver.h"

struct store_port *store_open(const struct store_options *options, struct status *status)
{
	return store_driver_for(options->url)->open_port(options, status);
}
