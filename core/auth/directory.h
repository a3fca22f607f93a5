/*
 * Questions to a directory of users, LDAP or PAM. They block, so they have a thread of their own,
 * and a directory that hangs holds up no local login. Loop thread, but for directories_test().
 */
#pragma once

#include "base/list.h"
#include "config/settings.h"
#include "message/rights.h"

enum inquiry_kind {
	INQUIRY_LOGIN,
	INQUIRY_LOOK_UP, /* without a password */
	INQUIRY_TEST,    /* of the settings, for each directory that they name */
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

struct inquiry {
	struct link link;
	enum inquiry_kind kind;
	enum auth_source source;
	struct settings settings; /* its own copy */
	char *name;
	char *password;
	bool skips_groups;                     /* the role is not needed */
	void (*done)(struct inquiry *inquiry); /* it is freed afterwards */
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

struct directories *directories_create(int wake_fd, struct log *log, struct status *status);

/* What has not been answered never is. */
void directories_free(struct directories *directories);

NEVER_NULL struct inquiry *inquiry_create(enum inquiry_kind kind, const struct settings *settings,
					  void (*done)(struct inquiry *), void *context);

/* Takes the inquiry. */
void directories_ask(struct directories *directories, struct inquiry *inquiry);

/* Calls `done` of those that have been answered, and logs their failures and warnings. */
void directories_poll(struct directories *directories);

/* An INQUIRY_TEST, on the calling thread. */
bool directories_test(const struct settings *settings, struct status *status);

/* Private to the directories. Their thread. */

/* A name that no directory is expected to have. */
#define TEST_USER "penstock-test"

struct directory_kind {
	bool (*test)(const struct settings *settings, struct status *status);
	void (*answer)(struct inquiry *inquiry);
};

extern const struct directory_kind ldap_directory;
extern const struct directory_kind pam_directory;

/* The list of the groups whose members have the role. */
struct slice groups_of_role(const struct settings *settings, enum role role);

/* Gives the user the highest role that has a group with the user in it. It stops at a failure. */
void inquiry_find_role(struct inquiry *inquiry, bool (*is_member)(void *context, const char *group),
		       void *context);
