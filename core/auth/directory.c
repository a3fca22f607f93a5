#include "auth/directory.h"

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

struct directories {
	struct worker *worker;
	struct log *log;
	struct last_logged last_failure;
	struct last_logged last_warning;
	atomic_bool stopping;
	struct outage outages[SOURCE_COUNT]; /* the worker's */
};

static const struct directory_kind *const kinds[SOURCE_COUNT] = {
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

void inquiry_find_role(struct inquiry *inquiry, bool (*is_member)(void *context, const char *group),
		       void *context)
{
	for (enum role role = ROLE_COUNT; role-- > 0;) {
		struct slice rest = groups_of_role(&inquiry->settings, role);

		for (struct slice item; group_next(&rest, &item);) {
			char *group = slice_to_string(item);

			inquiry->has_role = is_member(context, group);
			inquiry->role = role;
			free(group);
			if (inquiry->has_role || inquiry->failure.code)
				return;
		}
	}
}

bool directories_test(const struct settings *settings, struct status *status)
{
	for (enum auth_source source = 0; source < SOURCE_COUNT; source++)
		if (kinds[source] && settings_use_source(settings, source) &&
		    !kinds[source]->test(settings, status))
			return false;
	return true;
}

static void answer(struct directories *directories, struct inquiry *inquiry)
{
	struct outage *outage = &directories->outages[inquiry->source];

	if (inquiry->kind == INQUIRY_TEST) {
		if (directories_test(&inquiry->settings, &inquiry->failure))
			memset(directories->outages, 0, sizeof(directories->outages));
	} else if (clock_steady_ms() < outage->until_ms) {
		inquiry->failure = outage->failure;
		inquiry->is_outage = true;
	} else {
		kinds[inquiry->source]->answer(inquiry);
		if (inquiry->is_outage)
			*outage = (struct outage){inquiry->failure, clock_steady_ms() + REST_MS};
	}
}

static void work(void *context, struct list *inquiries)
{
	struct directories *directories = context;

	list_each(inquiry, inquiries, struct inquiry, link)
		if (!directories->stopping)
			answer(directories, inquiry);
}

struct inquiry *inquiry_create(enum inquiry_kind kind, const struct settings *settings,
			       void (*done)(struct inquiry *), void *context)
{
	struct inquiry *inquiry = NEW(struct inquiry);

	*inquiry = (struct inquiry){.kind = kind, .done = done, .context = context};
	settings_copy(&inquiry->settings, settings);
	return inquiry;
}

static void inquiry_free(struct inquiry *inquiry)
{
	if (inquiry->password)
		explicit_bzero(inquiry->password, strlen(inquiry->password));
	settings_free(&inquiry->settings);
	free(inquiry->name);
	free(inquiry->password);
	free(inquiry->known_as);
	free(inquiry);
}

void directories_ask(struct directories *directories, struct inquiry *inquiry)
{
	worker_submit(directories->worker, &inquiry->link);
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

static void log_answer(struct directories *directories, const struct inquiry *inquiry)
{
	if (is_worth_logging(&directories->last_warning, &inquiry->warning))
		log_event(directories->log, LOG_WARNING, "%s", inquiry->warning.detail);
	if (is_worth_logging(&directories->last_failure, &inquiry->failure))
		log_event(directories->log, LOG_ERROR, "User \"%s\" could not be checked. %s",
			  inquiry->name, inquiry->failure.detail);
}

void directories_poll(struct directories *directories)
{
	struct list done;

	list_init(&done);
	worker_collect(directories->worker, &done);
	list_each(inquiry, &done, struct inquiry, link) {
		if (inquiry->kind != INQUIRY_TEST)
			log_answer(directories, inquiry);
		inquiry->done(inquiry);
		inquiry_free(inquiry);
	}
}

struct directories *directories_create(int wake_fd, struct log *log, struct status *status)
{
	struct directories *directories = NEW(struct directories);

	directories->log = log;
	directories->worker = worker_start(
		&(struct worker_spec){"directory", wake_fd, false, work, directories}, status);
	if (directories->worker)
		return directories;
	free(directories);
	return NULL;
}

void directories_free(struct directories *directories)
{
	struct list done;

	if (!directories)
		return;
	list_init(&done);
	directories->stopping = true;
	worker_stop(directories->worker, &done);
	list_each(inquiry, &done, struct inquiry, link)
		inquiry_free(inquiry);
	free(directories);
}
