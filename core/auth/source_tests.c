/*
 * Tests settings against the directories and the identity provider that they name, all at once.
 * Loop thread.
 */
#include "auth/auth_state.h"

struct source_test {
	struct link link;
	struct list login;              /* empty once the requester has abandoned it */
	struct provider_test *provider; /* or NULL */
	bool awaits_directories;
	struct status directory_failure;
};

static void source_test_free(struct source_test *test)
{
	link_remove(&test->link);
	provider_test_free(test->provider);
	free(test);
}

void source_tests_free(struct auth *auth)
{
	list_each(test, &auth->source_tests, struct source_test, link)
		source_test_free(test);
}

static void finish_if_answered(struct source_test *test)
{
	const struct status *result =
		test->provider ? provider_test_result(test->provider) : &test->directory_failure;

	if (test->awaits_directories || !result)
		return;
	if (test->directory_failure.code)
		result = &test->directory_failure;

	struct login *login = list_take(&test->login, struct login, link);

	if (login)
		login->done(login, result->code ? result : NULL);
	source_test_free(test);
}

void source_tests_poll(struct auth *auth)
{
	list_each(test, &auth->source_tests, struct source_test, link)
		finish_if_answered(test);
}

static void on_directories_tested(struct directory_query *query)
{
	struct source_test *test = query->context;

	test->awaits_directories = false;
	test->directory_failure = query->failure;
}

/* A provider that is down does not keep an administrator from changing which groups have a role. */
static bool names_new_provider(const struct auth *auth, const struct settings *settings)
{
	return settings_use_source(settings, SOURCE_OIDC) &&
	       (!auth->single_sign_on.is_on || settings_differ("oidc.", settings, auth->settings));
}

void auth_test_sources(struct auth *auth, const struct settings *settings, struct login *login)
{
	struct source_test *test = NEW(struct source_test);

	list_init(&test->login);
	list_append(&test->login, &login->link);
	list_append(&auth->source_tests, &test->link);
	if (names_new_provider(auth, settings))
		test->provider =
			provider_test_start(auth->single_sign_on.provider.outbound, settings);
	test->awaits_directories = settings_use_directory(settings);
	if (test->awaits_directories)
		directory_worker_submit(auth->directory_worker,
					directory_query_create(DIRECTORY_QUERY_TEST, settings,
							       on_directories_tested, test));
	finish_if_answered(test);
}
