#include "auth/auth.h"

#include "auth/verifier.h"
#include "base/fields.h"
#include "base/limits.h"
#include "base/worker.h"

enum {
	/* Distinct attempts. A pool's connections all bring the same, and share one check. */
	MAX_CHECKS = 32,
};

enum user_tag {
	TAG_NAME = 1,
	TAG_VERIFIER,
	TAG_COUNT,
};

struct user {
	char *name;
	struct verifier verifier;
	struct digest accepted; /* of the last attempt that was right */
	bool has_accepted;
};

struct password_check {
	struct link link; /* the worker's */
	struct link among_checks;
	struct list logins;
	struct user *user; /* NULL for a stranger, who is made to take as long */
	struct digest attempt;

	/* The worker uses only these. */
	struct verifier verifier;
	struct buffer password;
	bool right;
};

struct auth {
	struct worker *worker;
	ARRAY_OF(struct user *) users;
	struct digest key;
	uint32_t iterations;
	struct list checks;
	size_t check_count;
};

static void run_checks(void *context, struct list *checks)
{
	(void)context;
	list_each(check, checks, struct password_check, link)
		check->right = verifier_accepts(&check->verifier, buffer_slice(&check->password));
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
	array_each(user, &auth->users) {
		free((*user)->name);
		free(*user);
	}
	array_free(&auth->users);
	free(auth);
}

static struct user *add_user(struct auth *auth, struct slice name)
{
	struct user *user = NEW(struct user);

	user->name = slice_to_string(name);
	array_push(&auth->users, user);
	return user;
}

bool auth_restore_user(struct auth *auth, const struct record *record)
{
	struct field field[TAG_COUNT];

	return record->kind == RECORD_USER &&
	       fields_read(blob_slice(record->bytes), field, TAG_COUNT) &&
	       verifier_decode(&add_user(auth, field[TAG_NAME].bytes)->verifier,
			       field[TAG_VERIFIER].bytes);
}

bool auth_has_users(const struct auth *auth)
{
	return auth->users.count;
}

static struct digest attempt_of(const struct auth *auth, struct slice name, struct slice password)
{
	struct digest of_name = digest_of(&auth->key, name);

	return digest_of(&of_name, password);
}

void auth_add_user(struct auth *auth, struct journal *journal, struct slice name,
		   struct slice password)
{
	struct user *user = add_user(auth, name);
	struct buffer verifier = {0};
	struct buffer record = {0};

	verifier_make(&user->verifier, password, auth->iterations);
	verifier_encode(&user->verifier, &verifier);
	fields_put_bytes(&record, TAG_NAME, name);
	fields_put_bytes(&record, TAG_VERIFIER, buffer_slice(&verifier));
	journal_put_record(journal, RECORD_USER, journal_take_id(journal), buffer_slice(&record));
	buffer_free(&verifier);
	buffer_free(&record);
}

static struct user *find_user(const struct auth *auth, struct slice name)
{
	array_each(user, &auth->users)
		if (slice_is(name, (*user)->name))
			return *user;
	return NULL;
}

static void refuse_as_wrong(struct login *login)
{
	struct status refusal;

	status_set(&refusal, STATUS_UNAUTHORIZED,
		   "The user name or password is wrong; check both.");
	login->done(login, &refusal);
}

static struct password_check *check_for(struct auth *auth, struct user *user,
					const struct digest *attempt, struct slice password)
{
	list_each(check, &auth->checks, struct password_check, among_checks)
		if (digest_equal(&check->attempt, attempt))
			return check;
	if (auth->check_count == MAX_CHECKS)
		return NULL;

	struct password_check *check = NEW(struct password_check);

	check->user = user;
	check->attempt = *attempt;
	check->verifier = user ? user->verifier : (struct verifier){.iterations = auth->iterations};
	buffer_add(&check->password, password);
	list_init(&check->logins);
	list_append(&auth->checks, &check->among_checks);
	auth->check_count++;
	worker_submit(auth->worker, &check->link);
	return check;
}

void auth_login(struct auth *auth, struct slice name, struct slice password, struct login *login)
{
	struct user *user = find_user(auth, name);
	struct status refusal;

	if (password.length > LIMIT_PASSWORD_BYTES) {
		refuse_as_wrong(login);
		return;
	}
	struct digest attempt = attempt_of(auth, name, password);

	if (user && user->has_accepted && digest_equal(&attempt, &user->accepted)) {
		login->done(login, NULL);
		return;
	}
	struct password_check *check = check_for(auth, user, &attempt, password);

	if (check) {
		list_append(&check->logins, &login->link);
		return;
	}
	status_set(&refusal, STATUS_TOO_MANY_REQUESTS,
		   "Too many passwords are waiting to be checked; try again in a few seconds.");
	login->done(login, &refusal);
}

void auth_poll(struct auth *auth)
{
	struct list done;

	list_init(&done);
	worker_collect(auth->worker, &done);
	for (struct password_check *check;
	     (check = list_take(&done, struct password_check, link));) {
		bool accepted = check->user && check->right;

		if (accepted) {
			check->user->accepted = check->attempt;
			check->user->has_accepted = true;
		}
		for (struct login *login;
		     (login = list_take(&check->logins, struct login, link));) {
			if (accepted)
				login->done(login, NULL);
			else
				refuse_as_wrong(login);
		}
		check_free(auth, check);
	}
}
