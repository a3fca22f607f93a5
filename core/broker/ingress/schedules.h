/*
 * The scheduler: turns sends into schedules, and fires those when they are due. Loop thread.
 *
 * A schedule is a `scheduled` entry of SCHEDULES_QUEUE, whose properties say what is left to do;
 * see message/schedule.h. A firing sends its message and moves the entry's time on in one batch, so
 * no crash or takeover loses or doubles one.
 */
#pragma once

#include "broker/queue/queue.h"

void schedules_init(struct broker *broker);
void schedules_free(struct broker *broker);

/* Finds or creates the queue. */
struct destination *schedules_queue(struct broker *broker);

/*
 * If the message recurs, or is delayed on its way to a topic, a list or a queue that forwards,
 * replaces it with its schedule. The caller owns a reference to `*message` before and after.
 */
bool schedules_adopt(struct broker *broker, struct address address, struct message **message,
		     struct status *status);

/* Runs as the queue's dispatch task. */
size_t schedules_fire(struct task *task);
