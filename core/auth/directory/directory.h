/*
 * Queries to a user directory, LDAP or PAM. They block, so they run on a worker thread of their
 * own, and a directory that hangs delays no local login. Call these functions on the loop thread,
 * unless their comment names another.
 */
#pragma once

#include "auth/directory/user_groups.h"
#include "base/list.h"

enum directory_query_kind {
	DIRECTORY_QUERY_LOGIN,
	DIRECTORY_QUERY_LOOK_UP, /* reads an account without checking a password */
	DIRECTORY_QUERY_TEST,    /* tests each directory that the settings name */
};

/* What a directory reveals about changes of a password. A member is 0 if it is not available. */
struct password_version {
	int64_t changed_ms;   /* by the directory's clock */
	uint64_t fingerprint; /* differs after each change of password */
};

/*
 * Merges `seen` into `known`, and returns whether the password has changed. An earlier time does
 * not count as a change, since it comes from a replica that lags.
 */
bool password_version_advance(struct password_version *known, struct password_version seen);

struct directory_query {
	struct link link;
	enum directory_query_kind kind;
	enum auth_source source;
	struct settings settings; /* a private copy, for the worker */
	char *name;
	char *password;
	struct buffer stored_groups; /* their names, in the form of a membership's `groups` */
	bool skips_groups;           /* the caller does not need the membership */
	void (*done)(struct directory_query *query); /* the query is freed when this returns */
	void *context;

	/* Results. */
	struct status failure; /* why the directory gave no answer, or only part of one */
	bool is_outage;        /* the failure would be the same for any user */
	struct status warning; /* a misconfigured group, which gives nobody a role */
	/*
	 * The directory's spelling of the name, or NULL if the user is unknown or the password is
	 * wrong. When it is set, `failure` concerns only the membership.
	 */
	char *known_as;
	const char *disabled; /* why the account is unusable, such as "is locked", or NULL */
	struct password_version password_version;
	struct user_groups membership;
};

struct directory_worker *directory_worker_create(int wake_fd, struct log *log,
						 struct status *status);

/* Drops pending queries without calling their `done`. */
void directory_worker_free(struct directory_worker *worker);

NEVER_NULL struct directory_query *directory_query_create(enum directory_query_kind kind,
							  const struct settings *settings,
							  void (*done)(struct directory_query *),
							  void *context);

/* Takes ownership of `query`. */
void directory_worker_submit(struct directory_worker *worker, struct directory_query *query);

/* Calls `done` of each finished query, and logs its failure and warning. */
void directory_worker_poll(struct directory_worker *worker);

/* Does the work of a DIRECTORY_QUERY_TEST on the calling thread, and blocks meanwhile. */
bool directory_test_settings(const struct settings *settings, struct status *status);

/* The rest is for the directory drivers, and runs on the directory worker. */

/* A user name that no directory is expected to have. */
#define TEST_USER "penstock-test"

struct directory_driver {
	bool (*test)(const struct settings *settings, struct status *status);
	void (*answer)(struct directory_query *query);
};

extern const struct directory_driver ldap_directory;
extern const struct directory_driver pam_directory;

/*
 * Sets the query's membership from the configured and stored groups that `is_member` accepts. Stops
 * early if `is_member` sets the query's failure.
 */
void directory_query_find_groups(struct directory_query *query, group_member_test *is_member,
				 void *context);
