#include "auth/login_sessions.h"
#include "support/unit.h"

/* The broker renews a user's token at the identity provider for as long as the principal is held.
 */
TEST(a_login_session_lets_go_of_its_principal_when_it_expires)
{
	const int64_t life_ms = LOGIN_SESSION_LIFE_SECONDS * INT64_C(1000);
	struct login_sessions *sessions = login_sessions_create();
	struct principal *principal = principal_create(SLICE("ann"), ROLE_VIEWER);
	struct buffer secret = {0};

	login_sessions_open(sessions, principal, false, 0, &secret);
	login_sessions_review(sessions, 0, life_ms - 1);
	assert_int_equal(principal->references, 2);
	login_sessions_review(sessions, 0, life_ms);
	assert_int_equal(principal->references, 1);

	buffer_free(&secret);
	principal_release(principal);
	login_sessions_free(sessions);
}
