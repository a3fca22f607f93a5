#include "auth/directory/directory.h"

#include <stdatomic.h>
#include <string.h>

#include "os/clock.h"
#include "os/worker.h"

enum {
	/* After an outage, so that those in line do not each wait out the timeout. */
	REST_MS = 1000,
	/* Before the same sentence is logged again, since each recheck would repeat it. */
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
	struct worker *worker;
	struct log *log;
	struct last_logged last_failure;
	struct last_logged last_warning;
	atomic_bool stopping;
	struct outage outages[SOURCE_COUNT]; /* the worker's */
};

static const struct directory_driver *const kinds[SOURCE_COUNT] = {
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

struct slice groups_of_role(const struct settings *settings, enum role role)
{
	const char *const lists[] = {
		[ROLE_APP] = settings->directory_app_groups,
		[ROLE_VIEWER] = settings->directory_viewer_groups,
		[ROLE_OPERATOR] = settings->directory_operator_groups,
		[ROLE_ADMIN] = settings->directory_admin_groups,
	};

	return slice_of(lists[role]);
}

void directory_query_find_role(struct directory_query *query,
			       bool (*is_member)(void *context, const char *group), void *context)
{
	for (enum role role = ROLE_COUNT; role-- > 0;) {
		struct slice rest = groups_of_role(&query->settings, role);

		for (struct slice item; group_next(&rest, &item);) {
			char *group = slice_to_string(item);

			query->has_role = is_member(context, group);
			query->role = role;
			free(group);
			if (query->has_role || query->failure.code)
				return;
		}
	}
}

bool directory_test_settings(const struct settings *settings, struct status *status)
{
	for (enum auth_source source = 0; source < SOURCE_COUNT; source++)
		if (kinds[source] && settings_use_source(settings, source) &&
		    !kinds[source]->test(settings, status))
			return false;
	return true;
}

static void answer(struct directory_worker *directories, struct directory_query *query)
{
	struct outage *outage = &directories->outages[query->source];

	if (query->kind == DIRECTORY_QUERY_TEST) {
		if (directory_test_settings(&query->settings, &query->failure))
			memset(directories->outages, 0, sizeof(directories->outages));
	} else if (clock_steady_ms() < outage->until_ms) {
		query->failure = outage->failure;
		query->is_outage = true;
	} else {
		kinds[query->source]->answer(query);
		if (query->is_outage)
			*outage = (struct outage){query->failure, clock_steady_ms() + REST_MS};
	}
}

static void work(void *context, struct list *inquiries)
{
	struct directory_worker *directories = context;

	list_each(query, inquiries, struct directory_query, link)
		if (!directories->stopping)
			answer(directories, query);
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
	free(query->name);
	free(query->password);
	free(query->known_as);
	free(query);
}

void directory_worker_submit(struct directory_worker *directories, struct directory_query *query)
{
	worker_submit(directories->worker, &query->link);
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

static void log_answer(struct directory_worker *directories, const struct directory_query *query)
{
	if (is_worth_logging(&directories->last_warning, &query->warning))
		log_event(directories->log, LOG_WARNING, "%s", query->warning.detail);
	if (is_worth_logging(&directories->last_failure, &query->failure))
		log_event(directories->log, LOG_ERROR, "User \"%s\" could not be checked. %s",
			  query->name, query->failure.detail);
}

void directory_worker_poll(struct directory_worker *directories)
{
	struct list done;

	list_init(&done);
	worker_collect(directories->worker, &done);
	list_each(query, &done, struct directory_query, link) {
		if (query->kind != DIRECTORY_QUERY_TEST)
			log_answer(directories, query);
		query->done(query);
		directory_query_free(query);
	}
}

struct directory_worker *directory_worker_create(int wake_fd, struct log *log,
						 struct status *status)
{
	struct directory_worker *directories = NEW(struct directory_worker);

	directories->log = log;
	directories->worker = worker_start(
		&(struct worker_spec){"directory", wake_fd, false, work, directories}, status);
	if (directories->worker)
		return directories;
	free(directories);
	return NULL;
}

void directory_worker_free(struct directory_worker *directories)
{
	struct list done;

	if (!directories)
		return;
	list_init(&done);
	directories->stopping = true;
	worker_stop(directories->worker, &done);
	list_each(query, &done, struct directory_query, link)
		directory_query_free(query);
	free(directories);
}
