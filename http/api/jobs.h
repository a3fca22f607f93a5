/*
 * Jobs: the routes that start, watch, cancel and undo them. Loop thread.
 */
#pragma once

#include <jansson.h>

#include "broker/repair/job/job.h"

json_t *job_json(const struct job_report *report);
