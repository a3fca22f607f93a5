#include "auth/directory/directory.h"

#include <stdatomic.h>
#include <string.h>

#include "base/fields.h"
#include "os/clock.h"
#include "os/worker.h"

enum {
	/* After an outage, queries fail at once for this long, so that each need not time out. */
	OUTAGE_BACKOFF_MS = 1000,
	/* The same message is logged at most this often, since each recheck would repeat it. */
	REPEAT_LOG_MS = 60 * 1000,
};

struct outage {
	struct status failure;
	int64_t until_ms;
};

struct last_logged {
	uint64_t hash;
	int64_t at_ms;
};

struct directory_worker {
	struct worker *thread;
	struct log *log;
	struct last_logged last_failure;
	struct last_logged last_warning;
	atomic_bool stopping;
	struct outage outages[SOURCE_COUNT]; /* used only by the worker */
};

static const struct directory_driver *const drivers[SOURCE_COUNT] = {
	[SOURCE_LDAP] = &ldap_directory,
	[SOURCE_PAM] = &pam_directory,
};

bool password_version_advance(struct password_version *known, struct password_version seen)
{
	bool changed =
		seen.changed_ms > known->changed_ms ||
		(seen.fingerprint && known->fingerprint && seen.fingerprint != known->fingerprint);

	known->changed_ms = MAX(known->changed_ms, seen.changed_ms);
	if (seen.fingerprint)
		known->fingerprint = seen.fingerprint;
	return changed;
}

struct group_test {
	const struct directory_query *query;
	group_member_test *is_member;
	void *context;
};

static bool test_unless_failed(void *context, const char *group)
{
	const struct group_test *test = context;

	return !test->query->failure.code && test->is_member(test->context, group);
}

void directory_query_find_groups(struct directory_query *query, group_member_test *is_member,
				 void *context)
{
	struct group_test test = {.query = query, .is_member = is_member, .context = context};
	struct reader names = reader_of(buffer_slice(&query->stored_groups));
	struct user_groups *membership = &query->membership;

	user_groups_find_role(membership, &query->settings, test_unless_failed, &test);
	/* No group can add to an admin's rights. */
	if (membership->has_role && membership->role == ROLE_ADMIN)
		return;
	while (reader_has_more(&names)) {
		char *group = slice_to_string(reader_sized(&names));

		if (test_unless_failed(&test, group))
			fields_add_sized(&membership->groups, slice_of(group));
		free(group);
	}
}

bool directory_test_settings(const struct settings *settings, struct status *status)
{
	for (enum auth_source source = 0; source < SOURCE_COUNT; source++)
		if (drivers[source] && settings_use_source(settings, source) &&
		    !drivers[source]->test(settings, status))
			return false;
	return true;
}

static void answer(struct directory_worker *worker, struct directory_query *query)
{
	struct outage *outage = &worker->outages[query->source];

	if (query->kind == DIRECTORY_QUERY_TEST) {
		if (directory_test_settings(&query->settings, &query->failure))
			memset(worker->outages, 0, sizeof(worker->outages));
	} else if (clock_steady_ms() < outage->until_ms) {
		query->failure = outage->failure;
		query->is_outage = true;
	} else {
		drivers[query->source]->answer(query);
		if (query->is_outage)
			*outage =
				(struct outage){.failure = query->failure,
						.until_ms = clock_steady_ms() + OUTAGE_BACKOFF_MS};
	}
}

static void work(void *context, struct list *queries)
{
	struct directory_worker *worker = context;

	list_each(query, queries, struct directory_query, link)
		if (!worker->stopping)
			answer(worker, query);
}

struct directory_query *directory_query_create(enum directory_query_kind kind,
					       const struct settings *settings,
					       void (*done)(struct directory_query *),
					       void *context)
{
	struct directory_query *query = NEW(struct directory_query);

	*query = (struct directory_query){.kind = kind, .done = done, .context = context};
	settings_copy(&query->settings, settings);
	return query;
}

static void directory_query_free(struct directory_query *query)
{
	if (query->password)
		explicit_bzero(query->password, strlen(query->password));
	settings_free(&query->settings);
	buffer_free(&query->stored_groups);
	user_groups_free(&query->membership);
	free(query->name);
	free(query->password);
	free(query->known_as);
	free(query);
}

void directory_worker_submit(struct directory_worker *worker, struct directory_query *query)
{
	worker_submit(worker->thread, &query->link);
}

static bool is_worth_logging(struct last_logged *last, const struct status *status)
{
	struct last_logged now = {.hash = slice_hash(slice_of(status->detail)),
				  .at_ms = clock_steady_ms()};

	if (!status->code || (now.hash == last->hash && now.at_ms - last->at_ms < REPEAT_LOG_MS))
		return false;
	*last = now;
	return true;
}

static void log_answer(struct directory_worker *worker, const struct directory_query *query)
{
	if (is_worth_logging(&worker->last_warning, &query->warning))
		log_event(worker->log, LOG_WARNING, "%s", query->warning.detail);
	if (is_worth_logging(&worker->last_failure, &query->failure))
		log_event(worker->log, LOG_ERROR, "User \"%s\" could not be checked. %s",
			  query->name, query->failure.detail);
}

void directory_worker_poll(struct directory_worker *worker)
{
	struct list done;

	list_init(&done);
	worker_collect(worker->thread, &done);
	list_each(query, &done, struct directory_query, link) {
		if (query->kind != DIRECTORY_QUERY_TEST)
			log_answer(worker, query);
		query->done(query);
		directory_query_free(query);
	}
}

struct directory_worker *directory_worker_create(int wake_fd, struct log *log,
						 struct status *status)
{
	struct directory_worker *worker = NEW(struct directory_worker);

	worker->log = log;
	worker->thread = worker_start(
		&(struct worker_spec){
			.name = "directory", .wake_fd = wake_fd, .work = work, .context = worker},
		status);
	if (worker->thread)
		return worker;
	free(worker);
	return NULL;
}

void directory_worker_free(struct directory_worker *worker)
{
	struct list done;

	if (!worker)
		return;
	list_init(&done);
	worker->stopping = true;
	worker_stop(worker->thread, &done);
	list_each(query, &done, struct directory_query, link)
		directory_query_free(query);
	free(worker);
}
