/*
 * Questions to a directory of users, LDAP or PAM. They block, so they have a thread of their own,
 * and a directory that hangs holds up no local login. Loop thread, but for
 * directory_test_settings().
 */
#pragma once

#include "base/list.h"
#include "config/settings.h"
#include "message/rights.h"

enum directory_query_kind {
	DIRECTORY_QUERY_LOGIN,
	DIRECTORY_QUERY_LOOK_UP, /* without a password */
	DIRECTORY_QUERY_TEST,    /* of the settings, for each directory that they name */
};

/* What a directory shows of a password's changes. Either is 0 if it shows none. */
struct password_version {
	int64_t changed_ms;   /* by the directory's clock */
	uint64_t fingerprint; /* differs after each change */
};

/*
 * Brings `known` up to date, and says whether the password has changed. An earlier time is no
 * change, since it comes from a replica that is behind.
 */
bool password_version_advance(struct password_version *known, struct password_version seen);

struct directory_query {
	struct link link;
	enum directory_query_kind kind;
	enum auth_source source;
	struct settings settings; /* its own copy */
	char *name;
	char *password;
	bool skips_groups;                           /* the role is not needed */
	void (*done)(struct directory_query *query); /* it is freed afterwards */
	void *context;

	/* The answer. */
	struct status failure; /* the directory could not say, or not all */
	bool is_outage;        /* the failure would be the same for any user */
	struct status warning; /* of a setting that gives nobody a role, against its intent */
	char *known_as; /* its spelling of the name; NULL if it has no such user, or the password is
			   wrong. With it, a failure concerns only the role. */
	const char *disabled; /* why the account cannot be used, such as "is locked"; else NULL */
	struct password_version password_version;
	bool has_role;
	enum role role;
};

struct directory_worker *directory_worker_create(int wake_fd, struct log *log,
						 struct status *status);

/* What has not been answered never is. */
void directory_worker_free(struct directory_worker *directories);

NEVER_NULL struct directory_query *directory_query_create(enum directory_query_kind kind,
							  const struct settings *settings,
							  void (*done)(struct directory_query *),
							  void *context);

/* Takes the inquiry. */
void directory_worker_submit(struct directory_worker *directories, struct directory_query *query);

/* Calls `done` of those that have been answered, and logs their failures and warnings. */
void directory_worker_poll(struct directory_worker *directories);

/* An DIRECTORY_QUERY_TEST, on the calling thread. */
bool directory_test_settings(const struct settings *settings, struct status *status);

/* Private to the directories. Their thread. */

/* A name that no directory is expected to have. */
#define TEST_USER "penstock-test"

struct directory_driver {
	bool (*test)(const struct settings *settings, struct status *status);
	void (*answer)(struct directory_query *query);
};

extern const struct directory_driver ldap_directory;
extern const struct directory_driver pam_directory;

/* The list of the groups whose members have the role. */
struct slice groups_of_role(const struct settings *settings, enum role role);

/* Gives the user the highest role that has a group with the user in it. It stops at a failure. */
void directory_query_find_role(struct directory_query *query,
			       bool (*is_member)(void *context, const char *group), void *context);
