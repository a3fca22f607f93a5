#include "os/worker.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>

#include "os/clock.h"

struct worker {
	struct worker_spec spec;
	pthread_t thread;
	pthread_mutex_t lock; /* guards the members below */
	pthread_cond_t changed;
	struct list waiting;
	struct list done;
	bool stopping;
	_Atomic int64_t busy_since_ms; /* is read without the lock */
};

/* Waits for items. False once the worker is stopping and none is left. */
static bool take_work(struct worker *worker, struct list *items)
{
	pthread_mutex_lock(&worker->lock);
	while (list_empty(&worker->waiting) && !worker->stopping)
		pthread_cond_wait(&worker->changed, &worker->lock);
	if (worker->spec.takes_batches)
		list_append_all(items, &worker->waiting);
	else if (!list_empty(&worker->waiting))
		list_move_last(items, worker->waiting.ends.next);
	pthread_mutex_unlock(&worker->lock);
	return !list_empty(items);
}

static void *run(void *argument)
{
	struct worker *worker = argument;
	struct list items;

	list_init(&items);
	while (take_work(worker, &items)) {
		worker->spec.work(worker->spec.context, &items);
		pthread_mutex_lock(&worker->lock);
		list_append_all(&worker->done, &items);
		worker->busy_since_ms =
			list_empty(&worker->waiting) ? INT64_MAX : clock_steady_ms();
		pthread_mutex_unlock(&worker->lock);
		eventfd_write(worker->spec.wake_fd, 1);
	}
	return NULL;
}

static void worker_free(struct worker *worker)
{
	pthread_cond_destroy(&worker->changed);
	pthread_mutex_destroy(&worker->lock);
	free(worker);
}

struct worker *worker_start(const struct worker_spec *spec, struct status *status)
{
	struct worker *worker = NEW(struct worker);
	sigset_t all;
	sigset_t before;

	worker->spec = *spec;
	worker->busy_since_ms = INT64_MAX;
	pthread_mutex_init(&worker->lock, NULL);
	pthread_cond_init(&worker->changed, NULL);
	list_init(&worker->waiting);
	list_init(&worker->done);

	/* The new thread inherits this mask, so only the loop thread receives signals. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int error = pthread_create(&worker->thread, NULL, run, worker);
	pthread_sigmask(SIG_SETMASK, &before, NULL);

	if (error) {
		status_set(status, STATUS_SYSTEM,
			   "Cannot start the %s thread (%s); raise the limit on processes.",
			   spec->name, strerror(error));
		worker_free(worker);
		return NULL;
	}
	pthread_setname_np(worker->thread, spec->name);
	return worker;
}

void worker_submit(struct worker *worker, struct link *item)
{
	pthread_mutex_lock(&worker->lock);
	list_append(&worker->waiting, item);
	if (worker->busy_since_ms == INT64_MAX)
		worker->busy_since_ms = clock_steady_ms();
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->changed);
}

void worker_collect(struct worker *worker, struct list *done)
{
	pthread_mutex_lock(&worker->lock);
	list_append_all(done, &worker->done);
	pthread_mutex_unlock(&worker->lock);
}

int64_t worker_busy_since_ms(const struct worker *worker)
{
	return worker->busy_since_ms;
}

void worker_stop(struct worker *worker, struct list *done)
{
	if (!worker)
		return;
	pthread_mutex_lock(&worker->lock);
	worker->stopping = true;
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->changed);
	pthread_join(worker->thread, NULL);

	list_append_all(done, &worker->done);
	worker_free(worker);
}
