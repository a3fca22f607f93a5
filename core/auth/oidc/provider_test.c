#include "auth/oidc/provider_test.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "auth/oidc/client.h"
#include "auth/tls/pem.h"

struct provider_test {
	struct settings settings;
	struct provider provider;
	struct provider_waiter waiter;
	struct outbound_call call;
	bool has_ended;
	struct status result;
};

static void on_tokens(struct outbound_call *call, const struct outbound_answer *answer)
{
	struct provider_test *test = CONTAINER_OF(call, struct provider_test, call);
	json_t *error = provider_parse_answer(answer);

	if (!client_is_refused(error, &test->result) && answer->failure)
		provider_describe_failure(answer,
					  provider_text(&test->provider, "token_endpoint").data,
					  &test->result);
	json_decref(error);
	test->has_ended = true;
}

/* A provider checks the client first, so a made-up code shows whether it knows the client. */
static void on_fetched(struct provider_waiter *waiter)
{
	struct provider_test *test = CONTAINER_OF(waiter, struct provider_test, waiter);
	struct buffer form = {0};

	client_add_code_form(&form,
			     &(struct code_response){.code = SLICE("penstock-test"),
						     .redirect_uri = SLICE("http://localhost/")});
	test->result = test->provider.failure;
	test->has_ended = test->result.code || !*test->settings.oidc_client_id ||
			  !client_request_tokens(&test->provider, buffer_slice(&form), &test->call,
						 &test->result);
	buffer_free(&form);
}

struct provider_test *provider_test_start(struct outbound *outbound,
					  const struct settings *settings)
{
	struct provider_test *test = NEW(struct provider_test);
	struct pem authorities = {0};

	settings_copy(&test->settings, settings);
	provider_init(&test->provider, outbound, &test->settings, NULL);
	test->waiter.retry = on_fetched;
	test->call.done = on_tokens;
	test->has_ended = *settings->oidc_ca &&
			  !pem_read_certificates(&authorities, settings->oidc_ca, &test->result);
	pem_free(&authorities);
	if (!test->has_ended)
		provider_wait(&test->provider, &test->waiter);
	return test;
}

const struct status *provider_test_result(const struct provider_test *test)
{
	return test->has_ended ? &test->result : NULL;
}

void provider_test_free(struct provider_test *test)
{
	if (!test)
		return;
	outbound_abandon(&test->call);
	provider_free(&test->provider);
	settings_free(&test->settings);
	free(test);
}

bool provider_test_settings(const struct settings *settings, struct status *status)
{
	if (!settings_use_source(settings, SOURCE_OIDC))
		return true;

	int wake_fd = eventfd(0, EFD_CLOEXEC);

	if (wake_fd < 0)
		return status_fail(
			status, STATUS_SYSTEM,
			"Cannot start the event loop: %s; raise the limit on open files.",
			strerror(errno));

	struct outbound *outbound = outbound_create(wake_fd);
	struct provider_test *test = provider_test_start(outbound, settings);

	for (eventfd_t count; !test->has_ended; outbound_poll(outbound))
		eventfd_read(wake_fd, &count);
	*status = test->result;
	provider_test_free(test);
	outbound_free(outbound);
	close(wake_fd);
	return !status->code;
}
