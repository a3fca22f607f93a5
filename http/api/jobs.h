/*
 * Jobs: the routes that start, watch, cancel and undo them. Loop thread.
 */
#pragma once

#include <jansson.h>

#include "broker/repair/job/job.h"
#include "http/server/exchange.h"

/* For the rows of routes. */
#define RETURNS_JOB .parameters = "wait", .response = "Job", .statuses = "200 202"
#define STARTS_JOB RETURNS_JOB, .audited = true, .needs_barrier = true

json_t *job_json(const struct job_report *report);

/* Handles a request for a purge of `source`. */
void jobs_start_purge(struct exchange *exchange, struct queue_ref source);
