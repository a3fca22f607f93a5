/*
 * Serves the looks of lease_port.h. The store's ledger thread.
 */
#pragma once

#include "store/postgres/station.h"

struct tether looks_tether(struct station *station);
void looks_serve(struct tether *tether, struct lease_poll *look);
