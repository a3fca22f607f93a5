/*
 * Tests the settings of single sign-on against the provider: its configuration, its keys, and the
 * client's id and secret. Loop thread.
 */
#pragma once

#include "auth/oidc/provider.h"

/* Copies `settings`. */
NEVER_NULL struct provider_test *provider_test_start(struct outbound *outbound,
						     const struct settings *settings);

/* NULL while the test is running. Then a status whose code is STATUS_OK if it has passed. */
const struct status *provider_test_result(const struct provider_test *test);

/* Cancels the test if it is running. `test` may be NULL. */
void provider_test_free(struct provider_test *test);

/* Runs a test if `oidc` is a source, and blocks meanwhile. For a program without an event loop. */
bool provider_test_settings(const struct settings *settings, struct status *status);
