/*
 * Serves the looks of ledger_port.h. The store's ledger thread.
 */
#pragma once

#include "store/postgres/station.h"

struct tether looks_tether(struct station *station);
void looks_serve(struct tether *tether, struct look *look);
