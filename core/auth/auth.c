#include "auth/auth.h"

#include "auth/throttle.h"
#include "base/clock.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/worker.h"

#include <inttypes.h>

enum {
	/* Distinct attempts. A pool's connections all bring the same, and share one check. */
	MAX_CHECKS = 256,
	/* So that one host cannot fill the line, and keep all others out. */
	MAX_CHECKS_OF_HOST = 16,
	SHORTEST_PASSWORD = 8,
};

struct password_check {
	struct link link; /* the worker's */
	struct link among_checks;
	struct list logins;
	struct digest host;
	struct guess guess;
	char *name; /* NULL if it makes a verifier */

	/* The worker uses only these, and whether there is a name. */
	struct verifier verifier;
	struct buffer password;
	bool right;
};

struct auth {
	struct worker *worker;
	struct users users;
	struct throttle throttle;
	struct digest key;
	uint32_t iterations;
	struct list checks;
	size_t check_count;
};

static void run_checks(void *context, struct list *checks)
{
	(void)context;
	list_each(check, checks, struct password_check, link) {
		struct slice password = buffer_slice(&check->password);

		if (check->name)
			check->right = verifier_accepts(&check->verifier, password);
		else
			verifier_make(&check->verifier, password, check->verifier.iterations);
	}
}

struct auth *auth_create(int wake_fd, uint32_t iterations, struct status *status)
{
	struct worker_spec spec = {"passwords", wake_fd, false, run_checks, NULL};
	struct worker *worker = worker_start(&spec, status);

	if (!worker)
		return NULL;
	struct auth *auth = NEW(struct auth);

	auth->worker = worker;
	auth->iterations = iterations;
	random_fill(&auth->key, sizeof(auth->key));
	users_init(&auth->users);
	throttle_init(&auth->throttle);
	list_init(&auth->checks);
	return auth;
}

static void check_free(struct auth *auth, struct password_check *check)
{
	assert(list_empty(&check->logins));
	link_remove(&check->among_checks);
	auth->check_count--;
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
	list_each(check, &auth->checks, struct password_check, among_checks)
		check_free(auth, check);
	users_free(&auth->users);
	throttle_free(&auth->throttle);
	free(auth);
}

struct users *auth_users(struct auth *auth)
{
	return &auth->users;
}

void auth_add_admin(struct auth *auth, struct journal *journal, struct slice name,
		    struct slice password, int64_t now_ms)
{
	struct user *user = users_add(&auth->users, journal, name, now_ms);

	user->principal->rights.role = ROLE_ADMIN;
	verifier_make(&user->verifier, password, auth->iterations);
	user_save(user, journal);
}

static struct digest host_of(const struct auth *auth, const char *peer)
{
	const char *port = strrchr(peer, ':');

	return digest_of(&auth->key,
			 (struct slice){peer, port ? (size_t)(port - peer) : strlen(peer)});
}

/* With the salt in it, all that is remembered of a password goes with that password. */
static struct digest attempt_of(const struct auth *auth, const struct user *user, struct slice name,
				struct slice password)
{
	struct digest key = digest_of(&auth->key, name);

	if (user)
		key = digest_of(&key,
				(struct slice){(const char *)user->verifier.salt, SALT_BYTES});
	return digest_of(&key, password);
}

/* Without a principal, it is refused as wrong. */
static void answer(struct login *login, struct principal *principal)
{
	struct status refusal;

	status_set(&refusal, STATUS_UNAUTHORIZED,
		   "The user name or password is wrong; check both.");
	login->principal = principal;
	login->done(login, principal ? NULL : &refusal);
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

	check->host = host;
	check->verifier.iterations = auth->iterations;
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

void auth_login(struct auth *auth, const char *peer, struct slice name, struct slice password,
		struct login *login)
{
	struct user *user = users_find(&auth->users, name);
	struct digest host = host_of(auth, peer);
	struct guess guess = {digest_of(&host, name), attempt_of(auth, user, name, password)};

	if (password.length > LIMIT_PASSWORD_BYTES || name.length > LIMIT_NAME_BYTES ||
	    throttle_knows_wrong(&auth->throttle, &guess)) {
		answer(login, NULL);
		return;
	}
	if (join_check(auth, &guess, login) || hold_back(auth, &guess, login))
		return;
	if (user && user->has_accepted && digest_equal(&guess.attempt, &user->accepted)) {
		answer(login, user->principal);
		return;
	}
	struct password_check *check = open_check(auth, host, password, login);

	if (!check)
		return;
	/* A stranger is made to take as long. */
	if (user)
		check->verifier = user->verifier;
	check->name = slice_to_string(name);
	check->guess = guess;
	throttle_count(&auth->throttle, &guess, clock_steady_ms());
	worker_submit(auth->worker, &check->link);
}

void auth_hash(struct auth *auth, const char *peer, struct slice password, struct login *login)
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

	if (check)
		worker_submit(auth->worker, &check->link);
}

/* The user may have been removed, or given another password, while the worker was at it. */
static struct principal *judge(struct auth *auth, const struct password_check *check)
{
	struct user *user = users_find(&auth->users, slice_of(check->name));
	bool accepted = check->right && user &&
			digest_equal(&user->verifier.stored_key, &check->verifier.stored_key);

	throttle_judge(&auth->throttle, &check->guess, accepted);
	if (!accepted)
		return NULL;
	user->accepted = check->guess.attempt;
	user->has_accepted = true;
	return user->principal;
}

void auth_poll(struct auth *auth)
{
	struct list done;

	list_init(&done);
	worker_collect(auth->worker, &done);
	for (struct password_check *check;
	     (check = list_take(&done, struct password_check, link));) {
		struct principal *principal = check->name ? judge(auth, check) : NULL;

		for (struct login *login;
		     (login = list_take(&check->logins, struct login, link));) {
			login->verifier = &check->verifier;
			if (check->name)
				answer(login, principal);
			else
				login->done(login, NULL);
		}
		check_free(auth, check);
	}
}
