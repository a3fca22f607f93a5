/*
 * Checks a password against each source in turn, and hashes new passwords. Loop thread, except for
 * password_checks_work().
 */
#include "auth/auth_state.h"
#include "base/limits.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/worker.h"

enum {
	MIN_PASSWORD_CHARACTERS = 8,
};

/* One attempt in progress, with every login that waits for its result. */
struct password_check {
	struct link link; /* in the hashing worker's queue */
	struct link pending_link;
	struct named named; /* `guess`, for a login */
	struct check_ticket ticket;
	struct auth *auth;
	struct list logins;
	struct guess guess;
	char *name; /* NULL when hashing a new password */
	struct digest epoch;
	uint64_t groups_version; /* of the groups that a directory is asked about */
	struct slice sources; /* the sources not yet tried; valid only while `epoch` is current */
	bool met_outage;

	/* The worker touches only the members below, and tests `name` for NULL. */
	struct password_verifier verifier;
	struct buffer password;
	bool may_keep_verifier;
	bool matches;
};

void password_checks_work(void *context, struct list *checks)
{
	(void)context;
	list_each(check, checks, struct password_check, link) {
		struct slice password = buffer_slice(&check->password);

		check->matches = (check->name || check->may_keep_verifier) &&
				 password_verifier_accepts(&check->verifier, password);
		if (!check->name && !check->matches)
			password_verifier_make(&check->verifier, password,
					       check->verifier.iterations);
	}
}

static void check_free(struct auth *auth, struct password_check *check)
{
	assert(list_empty(&check->logins));
	link_remove(&check->pending_link);
	check_queue_remove(&auth->check_queue, &check->ticket);
	if (check->name)
		name_map_remove(&auth->checks_by_guess, &check->named);
	if (check->password.length)
		explicit_bzero(check->password.data, check->password.length);
	buffer_free(&check->password);
	free(check->name);
	free(check);
}

void password_checks_free(struct auth *auth)
{
	list_each(check, &auth->checks, struct password_check, pending_link)
		check_free(auth, check);
}

/*
 * Identifies a name and password for the caches. The digest covers the user's salt and the settings
 * epoch, so a change of either invalidates what is cached.
 */
static struct digest attempt_of(const struct auth *auth, const struct user *user, struct slice name,
				struct slice password)
{
	struct digest key = digest_of(&auth->epoch, name);

	if (user)
		key = digest_of(&key,
				(struct slice){(const char *)user->verifier.salt, SALT_BYTES});
	return digest_of(&key, password);
}

static const struct status unavailable = {
	.code = STATUS_UNAVAILABLE,
	.detail = "The directory of users cannot be asked; try again "
		  "later. The broker's log has the cause."};

static const struct status reserved_name = {
	.code = STATUS_FORBIDDEN,
	.detail = "The audit trail reserves that name; use another account."};

/* Completes every login that waits for the check, and frees the check. */
static void finish(struct password_check *check, struct principal *principal,
		   const struct status *refusal)
{
	if (check->name)
		throttle_settle(&check->auth->throttle, &check->guess,
				refusal == &auth_wrong_credentials);
	for (struct login *login; (login = list_take(&check->logins, struct login, link));) {
		login->verifier = &check->verifier;
		login->principal = principal;
		login->done(login, refusal);
	}
	check_free(check->auth, check);
}

/*
 * Queues a check for `login`, which the caller starts unless its ticket waits. If too many are
 * pending, refuses the login and returns NULL.
 */
static struct password_check *open_check(struct auth *auth, struct digest host,
					 struct slice password, int64_t patience_ms,
					 struct login *login)
{
	struct password_check *check = NEW(struct password_check);
	struct status refusal;

	if (!check_queue_add(&auth->check_queue, &check->ticket, &host, patience_ms,
			     clock_steady_ms())) {
		free(check);
		status_set(&refusal, STATUS_TOO_MANY_REQUESTS,
			   "Too many passwords are waiting to be checked; try again in a few "
			   "seconds.");
		login->done(login, &refusal);
		return NULL;
	}
	check->auth = auth;
	check->verifier.iterations = (uint32_t)auth->settings->auth_password_iterations;
	buffer_add(&check->password, password);
	list_init(&check->logins);
	list_append(&check->logins, &login->link);
	list_append(&auth->checks, &check->pending_link);
	return check;
}

static struct slice guess_slice(const struct guess *guess)
{
	return (struct slice){(const char *)guess, sizeof(*guess)};
}

/* Attaches `login` to a pending check of the same attempt. False if there is none. */
static bool join_check(struct auth *auth, const struct guess *guess, struct login *login)
{
	struct password_check *check =
		name_map_find(&auth->checks_by_guess, guess_slice(guess), struct password_check);

	if (check)
		list_append(&check->logins, &login->link);
	return check;
}

static void on_directory_login(struct directory_query *query);

/*
 * Submits the check to the next source, or refuses it if none is left. For a user with a stored
 * password the local source is final, so that password never reaches a later directory.
 */
static void try_next_source(struct password_check *check)
{
	struct auth *auth = check->auth;
	const struct user *user = users_find(&auth->users, slice_of(check->name));
	bool is_local = user && user_has_password(user);

	for (enum auth_source source; auth_source_next(&check->sources, &source);) {
		if (source == SOURCE_OIDC)
			continue;
		if (source != SOURCE_LOCAL) {
			struct directory_query *query = directory_query_create(
				DIRECTORY_QUERY_LOGIN, auth->settings, on_directory_login, check);

			query->source = source;
			query->name = slice_to_string(slice_of(check->name));
			query->password = slice_to_string(buffer_slice(&check->password));
			stored_groups_add_names(&auth->groups, &query->stored_groups);
			directory_worker_submit(auth->directory_worker, query);
			return;
		}
		if (is_local)
			check->verifier = user->verifier;
		/* Hash for an unknown name too, so that timing does not reveal it. */
		if (is_local || !settings_use_directory(auth->settings)) {
			worker_submit(auth->worker, &check->link);
			return;
		}
	}
	finish(check, NULL, check->met_outage ? &unavailable : &auth_wrong_credentials);
}

static void begin_sources(struct password_check *check)
{
	check->epoch = check->auth->epoch;
	check->groups_version = check->auth->groups_version;
	check->sources = slice_of(check->auth->sources);
	check->met_outage = false;
	try_next_source(check);
}

/*
 * A check runs even if its clients have left. So each guess that the throttle has counted costs a
 * hash, and a client that gave up finds its password cached when it returns.
 */
static void start_unless_waiting(struct password_check *check)
{
	if (check_ticket_waits(&check->ticket))
		return;
	if (check->name)
		begin_sources(check);
	else
		worker_submit(check->auth->worker, &check->link);
}

/* Completes a check whose password the directory has accepted. */
static void finish_directory_check(struct password_check *check,
				   const struct directory_query *query)
{
	struct auth *auth = check->auth;
	struct user *stored = users_find(&auth->users, slice_of(query->known_as));
	int64_t now_ms = clock_steady_ms();
	struct status refusal;

	/* A stored user with a password of its own is another person with the same name. */
	if (stored && user_has_password(stored))
		stored = NULL;
	if (query->failure.code && !stored) {
		finish(check, NULL, &unavailable);
		return;
	}
	if (stored)
		account_sync_note_login(&auth->account_sync, stored, query, now_ms);

	struct principal *principal = directory_users_admit(&auth->directory_users, query, stored,
							    &check->guess.attempt, now_ms);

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

static void on_directory_login(struct directory_query *query)
{
	struct password_check *check = query->context;

	if (!digest_equal(&check->epoch, &check->auth->epoch) ||
	    check->groups_version != check->auth->groups_version) {
		begin_sources(check);
	} else if (query->known_as && user_name_is_reserved(slice_of(query->known_as))) {
		finish(check, NULL, &reserved_name);
	} else if (query->known_as) {
		finish_directory_check(check, query);
	} else {
		check->met_outage |= query->failure.code != STATUS_OK;
		try_next_source(check);
	}
}

static struct cached_password find_cached(const struct auth *auth, const struct user *user,
					  struct slice name)
{
	if (user && user->has_accepted && digest_equal(&user->accepted_epoch, &auth->epoch))
		return (struct cached_password){.principal = user->principal,
						.attempt = user->accepted};
	return directory_users_find_cached(&auth->directory_users, name, clock_steady_ms());
}

void password_checks_log_in(struct auth *auth, const char *peer, struct slice name,
			    struct slice password, struct login *login)
{
	const struct user *user = users_find(&auth->users, name);
	struct digest host = auth_host_digest(auth, peer);
	struct guess guess = {.key = auth_throttle_key(&host, name),
			      .attempt = attempt_of(auth, user, name, password)};
	struct status unused;

	if (password.length > LIMIT_PASSWORD_BYTES || slice_has(password, '\0') ||
	    !name_check(name, "It", &unused) ||
	    throttle_knows_wrong(&auth->throttle, &guess, clock_steady_ms())) {
		login->done(login, &auth_wrong_credentials);
		return;
	}
	if (join_check(auth, &guess, login) || auth_refuse_if_throttled(auth, &guess, login))
		return;

	struct cached_password cached = find_cached(auth, user, name);

	if (cached.principal && digest_equal(&cached.attempt, &guess.attempt)) {
		login_accept(login, cached.principal);
		return;
	}

	struct password_check *check =
		open_check(auth, host, password, auth->settings->limits_login_ms, login);

	/* The cached password would have got in, so even this refusal reveals a wrong guess. */
	if (!check && cached.principal) {
		throttle_count(&auth->throttle, &guess, clock_steady_ms());
		throttle_settle(&auth->throttle, &guess, true);
	}
	if (!check)
		return;
	check->name = slice_to_string(name);
	check->guess = guess;
	check->named.name = guess_slice(&check->guess);
	name_map_put(&auth->checks_by_guess, &check->named);
	throttle_count(&auth->throttle, &guess, clock_steady_ms());
	start_unless_waiting(check);
}

bool auth_check_new_password(struct slice password, struct status *status)
{
	return (text_count_characters(password) >= MIN_PASSWORD_CHARACTERS &&
		password.length <= LIMIT_PASSWORD_BYTES && !slice_has(password, '\0')) ||
	       status_fail(status, STATUS_INVALID,
			   "A password needs at least %d characters and at most %d bytes, with no "
			   "NUL; choose another.",
			   MIN_PASSWORD_CHARACTERS, LIMIT_PASSWORD_BYTES);
}

void auth_hash_password(struct auth *auth, const char *peer, struct slice password,
			const struct password_verifier *present, struct login *login)
{
	struct status refusal;

	if (!auth_check_new_password(password, &refusal)) {
		login->done(login, &refusal);
		return;
	}
	struct password_check *check = open_check(auth, auth_host_digest(auth, peer), password,
						  auth->settings->limits_login_ms, login);

	if (!check)
		return;
	check->may_keep_verifier = present && present->iterations == check->verifier.iterations;
	if (check->may_keep_verifier)
		check->verifier = *present;
	start_unless_waiting(check);
}

/*
 * Completes a check that the worker has hashed. The user may have been deleted, or given another
 * password, in the meantime.
 */
static void finish_local_check(struct auth *auth, struct password_check *check)
{
	struct user *user = users_find(&auth->users, slice_of(check->name));

	if (!check->matches || !user ||
	    !digest_equal(&user->verifier.stored_key, &check->verifier.stored_key)) {
		finish(check, NULL, &auth_wrong_credentials);
		return;
	}
	user->accepted = check->guess.attempt;
	user->accepted_epoch = check->epoch;
	user->has_accepted = true;
	finish(check, user->principal, NULL);
}

void password_checks_poll(struct auth *auth)
{
	struct list done;

	list_init(&done);
	worker_collect(auth->worker, &done);
	for (struct password_check *check; (check = list_take(&done, struct password_check, link));)
		if (check->name)
			finish_local_check(auth, check);
		else
			finish(check, NULL, NULL);
	directory_worker_poll(auth->directory_worker);
	for (struct check_ticket *ticket; (ticket = check_queue_take(&auth->check_queue));)
		start_unless_waiting(CONTAINER_OF(ticket, struct password_check, ticket));
}
