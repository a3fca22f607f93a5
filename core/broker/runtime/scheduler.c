#include "broker/runtime/scheduler.h"

void scheduler_init(struct scheduler *scheduler, int64_t now_ms)
{
	*scheduler = (struct scheduler){.now_ms = now_ms};
	list_init(&scheduler->runnable);
}

void scheduler_free(struct scheduler *scheduler)
{
	heap_free(&scheduler->timers);
}

void scheduler_wake(struct scheduler *scheduler, struct task *task)
{
	if (task->runnable)
		return;
	task->runnable = true;
	list_move_last(&scheduler->runnable, &task->link);
}

void scheduler_wake_at(struct scheduler *scheduler, struct task *task, int64_t at_ms)
{
	heap_remove(&scheduler->timers, &task->timer);
	heap_push(&scheduler->timers, at_ms, &task->timer);
}

void scheduler_sleep_in(struct list *sleepers, struct task *task)
{
	if (!task->runnable)
		list_move_last(sleepers, &task->link);
}

void scheduler_wake_all(struct scheduler *scheduler, struct list *sleepers)
{
	list_each(task, sleepers, struct task, link)
		scheduler_wake(scheduler, task);
}

void scheduler_cancel(struct scheduler *scheduler, struct task *task)
{
	heap_remove(&scheduler->timers, &task->timer);
	link_remove(&task->link);
	task->runnable = false;
}

static void wake_due(struct scheduler *scheduler)
{
	for (const struct heap_item *top;
	     (top = heap_top(&scheduler->timers)) && top->key <= scheduler->now_ms;) {
		struct task *task = CONTAINER_OF(top->handle, struct task, timer);

		heap_pop(&scheduler->timers);
		scheduler_wake(scheduler, task);
	}
}

void scheduler_run(struct scheduler *scheduler)
{
	wake_due(scheduler);
	for (size_t used = 0; used < TURN_UNITS;) {
		struct task *task = list_take(&scheduler->runnable, struct task, link);

		if (!task)
			return;
		task->runnable = false;
		used += 1 + task->run(task);
	}
}

int64_t scheduler_next_ms(const struct scheduler *scheduler)
{
	const struct heap_item *top = heap_top(&scheduler->timers);

	if (!list_empty(&scheduler->runnable))
		return scheduler->now_ms;
	return top ? top->key : NEVER_MS;
}
