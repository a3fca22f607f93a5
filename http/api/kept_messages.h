/*
 * The routes of the trash and of retention. Loop thread. Their jobs start in jobs.c.
 */
#pragma once

#include "http/server/exchange.h"

/* For a route on the item of the trash in its path. */
extern const struct route_owner trash_owner;
