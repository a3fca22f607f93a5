#include "auth/auth.h"

#include "auth/auth_state.h"
#include "auth/crypto/random.h"
#include "auth/single_sign_on.h"
#include "base/limits.h"
#include "os/clock.h"
#include "os/socket.h"
#include "os/worker.h"

#include <ctype.h>
#include <inttypes.h>

struct auth *auth_create(int wake_fd, struct outbound *outbound, const struct settings *settings,
			 struct log *log, struct status *status)
{
	struct worker_spec spec = {
		.name = "passwords", .wake_fd = wake_fd, .work = password_checks_work};
	struct auth *auth = NEW(struct auth);

	*auth = (struct auth){.settings = settings, .worker = worker_start(&spec, status)};
	auth->directory_worker =
		auth->worker ? directory_worker_create(wake_fd, log, status) : NULL;
	random_fill(&auth->key, sizeof(auth->key));
	users_init(&auth->users);
	directory_users_init(&auth->directory_users, auth->directory_worker, settings,
			     &auth->groups);
	single_sign_on_init(auth, outbound, log);
	auth->account_sync = (struct account_sync){.directory_worker = auth->directory_worker,
						   .settings = settings,
						   .users = &auth->users};
	auth->certificate_logins.users = &auth->users;
	throttle_init(&auth->throttle);
	list_init(&auth->checks);
	list_init(&auth->source_tests);
	check_queue_init(&auth->check_queue);
	auth_settings_changed(auth);
	if (auth->directory_worker)
		return auth;
	auth_free(auth);
	return NULL;
}

void auth_settings_changed(struct auth *auth)
{
	random_fill(&auth->epoch, sizeof(auth->epoch));
	free(auth->sources);
	auth->sources = slice_to_string(slice_of(auth->settings->auth_source));
	directory_users_invalidate(&auth->directory_users);
	account_sync_invalidate(&auth->account_sync);
	single_sign_on_settings_changed(&auth->single_sign_on);
}

void auth_user_changed(struct auth *auth, struct slice name)
{
	directory_users_forget(&auth->directory_users, name);
	provider_users_give_up_name(&auth->single_sign_on.users, name);
}

void auth_groups_changed(struct auth *auth)
{
	auth->groups_version++;
	directory_users_update_rights(&auth->directory_users);
	provider_users_update_rights(&auth->single_sign_on.users);
}

bool auth_run(struct auth *auth)
{
	int64_t now_ms = clock_steady_ms();

	directory_users_run(&auth->directory_users, now_ms);
	account_sync_run(&auth->account_sync, now_ms);
	single_sign_on_run(&auth->single_sign_on);

	bool changed = auth->directory_users.rights_changed || auth->account_sync.logins_ended ||
		       auth->single_sign_on.users.rights_changed;

	auth->directory_users.rights_changed = auth->account_sync.logins_ended = false;
	auth->single_sign_on.users.rights_changed = false;
	return changed;
}

void auth_free(struct auth *auth)
{
	struct list done;

	if (!auth)
		return;
	list_init(&done);
	worker_stop(auth->worker, &done);
	directory_worker_free(auth->directory_worker);
	password_checks_free(auth);
	source_tests_free(auth);
	single_sign_on_free(&auth->single_sign_on);
	certificate_logins_free(&auth->certificate_logins);
	directory_users_free(&auth->directory_users);
	users_free(&auth->users);
	stored_groups_free(&auth->groups);
	free(auth->sources);
	throttle_free(&auth->throttle);
	free(auth);
}

struct users *auth_users(struct auth *auth)
{
	return &auth->users;
}

struct stored_groups *auth_groups(struct auth *auth)
{
	return &auth->groups;
}

struct directory_users *auth_directory_users(struct auth *auth)
{
	return &auth->directory_users;
}

void auth_add_admin(struct auth *auth, struct journal *journal, struct slice name,
		    struct slice password, int64_t now_ms)
{
	struct user *user = users_add(&auth->users, journal, name, now_ms);

	user->principal->rights.role = ROLE_ADMIN;
	password_verifier_make(&user->verifier, password,
			       (uint32_t)auth->settings->auth_password_iterations);
	user_save(user, journal);
}

struct digest auth_host_digest(const struct auth *auth, const char *peer)
{
	return digest_of(&auth->key, socket_name_host(peer));
}

struct digest auth_throttle_key(const struct digest *host, struct slice name)
{
	char folded[LIMIT_NAME_BYTES];
	size_t length = MIN(name.length, sizeof(folded));

	for (size_t i = 0; i < length; i++)
		folded[i] = (char)tolower((uint8_t)name.data[i]);
	return digest_of(host, (struct slice){folded, length});
}

void login_accept(struct login *login, struct principal *principal)
{
	login->principal = principal;
	login->done(login, NULL);
}

const struct status auth_wrong_credentials = {
	STATUS_UNAUTHORIZED, .detail = "The user name or password is wrong; check both."};

bool auth_refuse_if_throttled(const struct auth *auth, const struct guess *guess,
			      struct login *login)
{
	int64_t wait_ms = throttle_wait_ms(&auth->throttle, guess, clock_steady_ms());
	struct status refusal;

	if (!wait_ms)
		return false;
	status_set(&refusal, STATUS_TOO_MANY_REQUESTS,
		   "Too many wrong passwords came from this address for that user; try again in "
		   "%" PRId64 " s.",
		   wait_ms / 1000 + 1);
	login->done(login, &refusal);
	return true;
}

bool auth_is_access_token(const struct auth *auth, struct slice password)
{
	return auth->single_sign_on.is_on && jwt_is_meant(password);
}

/* A token never reaches a directory, and is not throttled, since it cannot be guessed. */
void auth_login(struct auth *auth, const char *peer, struct slice name, struct slice password,
		struct login *login)
{
	if (auth_is_access_token(auth, password))
		auth_login_by_token(auth, slice_trim(password), login);
	else
		password_checks_log_in(auth, peer, name, password, login);
}

const struct status *auth_refusal_for_messaging(const struct auth *auth,
						const struct status *refusal)
{
	static const struct status wrong_or_opaque = {
		STATUS_UNAUTHORIZED,
		.detail = "The user name or password is wrong; check both. If the password is an "
			  "access token, it must be a signed JWT, and not an opaque one."};

	return refusal == &auth_wrong_credentials && auth->single_sign_on.is_on ? &wrong_or_opaque
										: refusal;
}

void auth_login_by_certificate(struct auth *auth, const struct client_certificate *certificate,
			       struct login *login)
{
	struct status refusal;

	login->principal =
		certificate_logins_admit(&auth->certificate_logins, certificate, &refusal);
	login->done(login, login->principal ? NULL : &refusal);
}

void auth_set_revocations(struct auth *auth, const struct pem *revocations)
{
	certificate_logins_set_revocations(&auth->certificate_logins, revocations);
}

void auth_poll(struct auth *auth)
{
	password_checks_poll(auth);
	source_tests_poll(auth);
}
