#include "auth/auth.h"

#include "auth/throttle.h"
#include "auth/users/account_sync.h"
#include "auth/users/certificate_logins.h"
#include "auth/users/directory_users.h"
#include "base/limits.h"
#include "base/text.h"
#include "format/endpoint.h"
#include "os/clock.h"
#include "os/worker.h"

#include <ctype.h>
#include <inttypes.h>

enum {
	/* Distinct attempts. A pool's connections all bring the same, and share one check. */
	MAX_CHECKS = 256,
	/* So that one host cannot fill the line, and keep all others out. */
	MAX_CHECKS_OF_HOST = 16,
	SHORTEST_PASSWORD = 8,
	/* It takes the best mechanism that is offered, and gives up if there are more. */
	CYRUS_MAX_ITERATIONS = 65536,
};

struct password_check {
	struct link link; /* the worker's */
	struct link among_checks;
	struct auth *auth;
	struct list logins;
	struct digest host;
	struct guess guess;
	char *name; /* NULL if it makes a verifier, or tests settings */
	struct digest epoch;
	struct slice sources; /* yet to be tried; valid only in that epoch */
	bool met_outage;

	/* The worker uses only these, and whether there is a name. */
	struct password_verifier verifier;
	struct buffer password;
	bool may_keep_verifier;
	bool right;
};

struct auth {
	struct worker *worker;
	struct directory_worker *directories;
	const struct settings *settings;
	struct users users;
	struct directory_users members;
	struct account_sync linked;
	struct certificate_logins certified;
	struct throttle throttle;
	struct digest key;
	struct digest epoch; /* random, and new with each change of settings */
	char *sources;
	struct list checks;
	size_t check_count;
};

static void run_checks(void *context, struct list *checks)
{
	(void)context;
	list_each(check, checks, struct password_check, link) {
		struct slice password = buffer_slice(&check->password);

		check->right = (check->name || check->may_keep_verifier) &&
			       password_verifier_accepts(&check->verifier, password);
		if (!check->name && !check->right)
			password_verifier_make(&check->verifier, password,
					       check->verifier.iterations);
	}
}

struct auth *auth_create(int wake_fd, const struct settings *settings, struct log *log,
			 struct status *status)
{
	struct worker_spec spec = {"passwords", wake_fd, false, run_checks, NULL};
	struct auth *auth = NEW(struct auth);

	*auth = (struct auth){.settings = settings, .worker = worker_start(&spec, status)};
	auth->directories = auth->worker ? directory_worker_create(wake_fd, log, status) : NULL;
	random_fill(&auth->key, sizeof(auth->key));
	users_init(&auth->users);
	directory_users_init(&auth->members, auth->directories, settings);
	auth->linked = (struct account_sync){
		.directories = auth->directories, .settings = settings, .users = &auth->users};
	auth->certified.users = &auth->users;
	throttle_init(&auth->throttle);
	list_init(&auth->checks);
	auth_settings_changed(auth);
	if (auth->directories)
		return auth;
	auth_free(auth);
	return NULL;
}

void auth_settings_changed(struct auth *auth)
{
	random_fill(&auth->epoch, sizeof(auth->epoch));
	free(auth->sources);
	auth->sources = slice_to_string(slice_of(auth->settings->auth_source));
	directory_users_invalidate(&auth->members);
	account_sync_invalidate(&auth->linked);
}

void auth_user_changed(struct auth *auth, struct slice name)
{
	directory_users_forget(&auth->members, name);
}

bool auth_run(struct auth *auth)
{
	int64_t now_ms = clock_steady_ms();

	directory_users_run(&auth->members, now_ms);
	account_sync_run(&auth->linked, now_ms);

	bool changed = auth->members.rights_changed || auth->linked.logins_ended;

	auth->members.rights_changed = auth->linked.logins_ended = false;
	return changed;
}

static void check_free(struct auth *auth, struct password_check *check)
{
	assert(list_empty(&check->logins));
	link_remove(&check->among_checks);
	auth->check_count--;
	if (check->password.length)
		explicit_bzero(check->password.data, check->password.length);
	buffer_free(&check->password);
	free(check->name);
	free(check);
}

void auth_free(struct auth *auth)
{
	struct list done;

	if (!auth)
		return;
	list_init(&done);
	worker_stop(auth->worker, &done);
	directory_worker_free(auth->directories);
	list_each(check, &auth->checks, struct password_check, among_checks)
		check_free(auth, check);
	certificate_logins_free(&auth->certified);
	directory_users_free(&auth->members);
	users_free(&auth->users);
	free(auth->sources);
	throttle_free(&auth->throttle);
	free(auth);
}

struct users *auth_users(struct auth *auth)
{
	return &auth->users;
}

struct directory_users *auth_directory_users(struct auth *auth)
{
	return &auth->members;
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

static struct digest host_of(const struct auth *auth, const char *peer)
{
	return digest_of(&auth->key, socket_name_host(peer));
}

/* A directory overlooks letter case, so that must not buy a guesser more tries. */
static struct digest guesser_of(const struct digest *host, struct slice name)
{
	char folded[LIMIT_NAME_BYTES];
	size_t length = MIN(name.length, sizeof(folded));

	for (size_t i = 0; i < length; i++)
		folded[i] = (char)tolower((uint8_t)name.data[i]);
	return digest_of(host, (struct slice){folded, length});
}

/* All that is remembered of a password goes with that password's salt, and with the settings. */
static struct digest attempt_of(const struct auth *auth, const struct user *user, struct slice name,
				struct slice password)
{
	struct digest key = digest_of(&auth->epoch, name);

	if (user)
		key = digest_of(&key,
				(struct slice){(const char *)user->verifier.salt, SALT_BYTES});
	return digest_of(&key, password);
}

static void let_in(struct login *login, struct principal *principal)
{
	login->principal = principal;
	login->done(login, NULL);
}

static const struct status wrong = {STATUS_UNAUTHORIZED,
				    .detail = "The user name or password is wrong; check both."};

static const struct status unavailable = {
	STATUS_UNAVAILABLE, .detail = "The directory of users cannot be asked; try again "
				      "later. The broker's log has the cause."};

static const struct status reserved_name = {
	STATUS_FORBIDDEN, .detail = "The audit trail reserves that name; use another account."};

/* Answers its logins, and frees it. */
static void finish(struct password_check *check, struct principal *principal,
		   const struct status *refusal)
{
	if (check->name)
		throttle_settle(&check->auth->throttle, &check->guess, refusal == &wrong);
	for (struct login *login; (login = list_take(&check->logins, struct login, link));) {
		login->verifier = &check->verifier;
		login->principal = principal;
		login->done(login, refusal);
	}
	check_free(check->auth, check);
}

/* NULL, once the login has been refused, if too many are waiting. */
static struct password_check *open_check(struct auth *auth, struct digest host,
					 struct slice password, struct login *login)
{
	struct status refusal;
	size_t of_host = 0;

	list_each(check, &auth->checks, struct password_check, among_checks)
		of_host += digest_equal(&check->host, &host);
	if (auth->check_count == MAX_CHECKS || of_host == MAX_CHECKS_OF_HOST) {
		status_set(&refusal, STATUS_TOO_MANY_REQUESTS,
			   "Too many passwords are waiting to be checked; try again in a few "
			   "seconds.");
		login->done(login, &refusal);
		return NULL;
	}
	struct password_check *check = NEW(struct password_check);

	check->auth = auth;
	check->host = host;
	check->verifier.iterations = (uint32_t)auth->settings->auth_password_iterations;
	buffer_add(&check->password, password);
	list_init(&check->logins);
	list_append(&check->logins, &login->link);
	list_append(&auth->checks, &check->among_checks);
	auth->check_count++;
	return check;
}

static bool join_check(struct auth *auth, const struct guess *guess, struct login *login)
{
	list_each(check, &auth->checks, struct password_check, among_checks) {
		if (digest_equal(&check->guess.attempt, &guess->attempt) &&
		    digest_equal(&check->guess.key, &guess->key)) {
			list_append(&check->logins, &login->link);
			return true;
		}
	}
	return false;
}

/* It comes before any look at the password, which would otherwise answer guesses at full speed. */
static bool hold_back(const struct auth *auth, const struct guess *guess, struct login *login)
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

static void on_directory(struct directory_query *query);

/* The store decides for a user with a password there, so that password never goes to a directory
 * after it. */
static void try_next_source(struct password_check *check)
{
	struct auth *auth = check->auth;
	const struct user *user = users_find(&auth->users, slice_of(check->name));
	bool is_local = user && user_has_password(user);

	for (enum auth_source source; auth_source_next(&check->sources, &source);) {
		if (source != SOURCE_LOCAL) {
			struct directory_query *query = directory_query_create(
				DIRECTORY_QUERY_LOGIN, auth->settings, on_directory, check);

			query->source = source;
			query->name = slice_to_string(slice_of(check->name));
			query->password = slice_to_string(buffer_slice(&check->password));
			directory_worker_submit(auth->directories, query);
			return;
		}
		if (is_local)
			check->verifier = user->verifier;
		/* A stranger is made to take as long. */
		if (is_local || !settings_use_directory(auth->settings)) {
			worker_submit(auth->worker, &check->link);
			return;
		}
	}
	finish(check, NULL, check->met_outage ? &unavailable : &wrong);
}

static void begin_sources(struct password_check *check)
{
	check->epoch = check->auth->epoch;
	check->sources = slice_of(check->auth->sources);
	check->met_outage = false;
	try_next_source(check);
}

/* The directory has found the password right. */
static void admit(struct password_check *check, const struct directory_query *query)
{
	struct auth *auth = check->auth;
	struct user *stored = users_find(&auth->users, slice_of(query->known_as));
	int64_t now_ms = clock_steady_ms();
	struct status refusal;

	/* One with a password of its own is somebody else of the same name. */
	if (stored && user_has_password(stored))
		stored = NULL;
	if (query->failure.code && !stored) {
		finish(check, NULL, &unavailable);
		return;
	}
	if (stored)
		account_sync_note_login(&auth->linked, stored, query, now_ms);

	struct principal *principal =
		directory_users_admit(&auth->members, query, stored, &check->guess.attempt, now_ms);

	if (query->disabled)
		status_set(
			&refusal, STATUS_UNAUTHORIZED,
			"The password is right, but the account %s; see to that in the directory.",
			query->disabled);
	else
		status_set(&refusal, STATUS_FORBIDDEN,
			   "The password is right, but the user is in no group that has a role "
			   "here; ask an administrator.");
	finish(check, principal, principal ? NULL : &refusal);
}

static void on_directory(struct directory_query *query)
{
	struct password_check *check = query->context;

	if (!digest_equal(&check->epoch, &check->auth->epoch)) {
		begin_sources(check);
	} else if (query->known_as && user_name_is_reserved(slice_of(query->known_as))) {
		finish(check, NULL, &reserved_name);
	} else if (query->known_as) {
		admit(check, query);
	} else {
		check->met_outage |= query->failure.code != STATUS_OK;
		try_next_source(check);
	}
}

static struct principal *recall(const struct auth *auth, const struct user *user, struct slice name,
				const struct guess *guess)
{
	if (user && user->has_accepted && digest_equal(&guess->attempt, &user->accepted))
		return user->principal;
	return directory_users_find_cached(&auth->members, name, &guess->attempt,
					   clock_steady_ms());
}

void auth_login(struct auth *auth, const char *peer, struct slice name, struct slice password,
		struct login *login)
{
	const struct user *user = users_find(&auth->users, name);
	struct digest host = host_of(auth, peer);
	struct guess guess = {guesser_of(&host, name), attempt_of(auth, user, name, password)};
	struct status unused;

	if (password.length > LIMIT_PASSWORD_BYTES || slice_has(password, '\0') ||
	    !name_check(name, "It", &unused) ||
	    throttle_knows_wrong(&auth->throttle, &guess, clock_steady_ms())) {
		login->done(login, &wrong);
		return;
	}
	if (join_check(auth, &guess, login) || hold_back(auth, &guess, login))
		return;

	struct principal *known = recall(auth, user, name, &guess);
	struct password_check *check = known ? NULL : open_check(auth, host, password, login);

	if (known)
		let_in(login, known);
	if (!check)
		return;
	check->name = slice_to_string(name);
	check->guess = guess;
	throttle_count(&auth->throttle, &guess, clock_steady_ms());
	begin_sources(check);
}

void auth_login_certified(struct auth *auth, const struct client_certificate *certificate,
			  struct login *login)
{
	struct status refusal;

	login->principal = certificate_logins_admit(&auth->certified, certificate, &refusal);
	login->done(login, login->principal ? NULL : &refusal);
}

void auth_set_revocations(struct auth *auth, const struct pem *revocations)
{
	certificate_logins_set_revocations(&auth->certified, revocations);
}

bool auth_offers_scram(const struct auth *auth)
{
	if (auth->settings->amqp_scram != OFFER_AUTO)
		return auth->settings->amqp_scram == OFFER_ALWAYS;
	array_each(user, &auth->users.all)
		if ((*user)->verifier.iterations > CYRUS_MAX_ITERATIONS)
			return false;
	return !settings_use_directory(auth->settings);
}

static const struct user *find_with_password(const struct auth *auth, struct slice name)
{
	const struct user *user = users_find(&auth->users, name);

	return user && user_has_password(user) && settings_use_source(auth->settings, SOURCE_LOCAL)
		       ? user
		       : NULL;
}

/* A stranger gets a salt too, and the same one each time. */
static void challenge(const struct auth *auth, struct scram *scram, struct buffer *reply)
{
	const struct user *user = find_with_password(auth, scram_name(scram));
	struct digest salts = digest_of(&auth->key, SLICE("salts"));
	struct password_verifier made_up = {
		.iterations = (uint32_t)auth->settings->auth_password_iterations};

	memcpy(made_up.salt, digest_of(&salts, scram_name(scram)).bytes, SALT_BYTES);
	scram_challenge(scram, user ? &user->verifier : &made_up, reply);
}

void auth_step_scram(struct auth *auth, const char *peer, struct scram **scram,
		     struct slice message, struct buffer *reply, struct login *login)
{
	struct status refusal;

	if (!*scram) {
		*scram = scram_start(message, &refusal);
		if (*scram)
			challenge(auth, *scram, reply);
		else
			login->done(login, &refusal);
		return;
	}
	const struct user *user = find_with_password(auth, scram_name(*scram));
	struct digest host = host_of(auth, peer);
	struct guess guess = {guesser_of(&host, scram_name(*scram)),
			      digest_of(&auth->key, message)};

	if (hold_back(auth, &guess, login))
		return;

	bool right = scram_finish(*scram, user ? &user->verifier : &(struct password_verifier){0},
				  message, reply);

	throttle_count(&auth->throttle, &guess, clock_steady_ms());
	throttle_settle(&auth->throttle, &guess, !right);
	if (right && user)
		let_in(login, user->principal);
	else
		login->done(login, &wrong);
}

static void on_tested(struct directory_query *query)
{
	finish(query->context, NULL, query->failure.code ? &query->failure : NULL);
}

void auth_test(struct auth *auth, const struct settings *settings, struct login *login)
{
	struct password_check *check = open_check(auth, host_of(auth, ""), SLICE(""), login);

	if (check)
		directory_worker_submit(
			auth->directories,
			directory_query_create(DIRECTORY_QUERY_TEST, settings, on_tested, check));
}

void auth_hash(struct auth *auth, const char *peer, struct slice password,
	       const struct password_verifier *present, struct login *login)
{
	struct status refusal;

	if (text_count_characters(password) < SHORTEST_PASSWORD ||
	    password.length > LIMIT_PASSWORD_BYTES || slice_has(password, '\0')) {
		status_set(&refusal, STATUS_INVALID,
			   "A password needs at least %d characters and at most %d bytes, with no "
			   "NUL; choose another.",
			   SHORTEST_PASSWORD, LIMIT_PASSWORD_BYTES);
		login->done(login, &refusal);
		return;
	}
	struct password_check *check = open_check(auth, host_of(auth, peer), password, login);

	if (!check)
		return;
	check->may_keep_verifier = present && present->iterations == check->verifier.iterations;
	if (check->may_keep_verifier)
		check->verifier = *present;
	worker_submit(auth->worker, &check->link);
}

/* The user may have been removed, or given another password, while the worker was at it. */
static void judge(struct auth *auth, struct password_check *check)
{
	struct user *user = users_find(&auth->users, slice_of(check->name));

	if (!check->right || !user ||
	    !digest_equal(&user->verifier.stored_key, &check->verifier.stored_key)) {
		finish(check, NULL, &wrong);
		return;
	}
	user->accepted = check->guess.attempt;
	user->has_accepted = true;
	finish(check, user->principal, NULL);
}

void auth_poll(struct auth *auth)
{
	struct list done;

	list_init(&done);
	worker_collect(auth->worker, &done);
	for (struct password_check *check; (check = list_take(&done, struct password_check, link));)
		if (check->name)
			judge(auth, check);
		else
			finish(check, NULL, NULL);
	directory_worker_poll(auth->directories);
}
