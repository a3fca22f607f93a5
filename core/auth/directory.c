#include "auth/directory.h"

#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/words.h"
#include "base/worker.h"

enum {
	/* After a failure, so that those in line do not each wait out the timeout. */
	REST_MS = 1000
};

struct outage {
	struct status failure;
	int64_t until_ms;
};

struct directories {
	struct worker *worker;
	atomic_bool stopping;
	struct outage outages[SOURCE_COUNT]; /* the worker's */
};

static const struct directory_kind *const kinds[SOURCE_COUNT] = {
	[SOURCE_LDAP] = &ldap_directory,
	[SOURCE_PAM] = &pam_directory,
};

void inquiry_note_group(struct inquiry *inquiry, struct slice group)
{
	const char *const groups_of_role[] = {
		[ROLE_APP] = inquiry->settings.directory_app_groups,
		[ROLE_VIEWER] = inquiry->settings.directory_viewer_groups,
		[ROLE_OPERATOR] = inquiry->settings.directory_operator_groups,
		[ROLE_ADMIN] = inquiry->settings.directory_admin_groups,
	};

	for (enum role role = inquiry->role; role < ROLE_COUNT; role++) {
		struct slice rest = slice_of(groups_of_role[role]);

		for (struct slice name; words_next(&rest, &name);) {
			if (slice_equal_any_case(name, group)) {
				inquiry->has_role = true;
				inquiry->role = role;
			}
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
	} else {
		kinds[inquiry->source]->answer(inquiry);
		if (inquiry->failure.code)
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

void directories_poll(struct directories *directories)
{
	struct list done;

	list_init(&done);
	worker_collect(directories->worker, &done);
	list_each(inquiry, &done, struct inquiry, link) {
		inquiry->done(inquiry);
		inquiry_free(inquiry);
	}
}

struct directories *directories_create(int wake_fd, struct status *status)
{
	struct directories *directories = NEW(struct directories);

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
