/*
 * Questions to a directory of users, LDAP or PAM. They block, so they have a thread of their own,
 * and a directory that hangs holds up no local login. Loop thread, but for directories_test().
 */
#pragma once

#include "base/list.h"
#include "broker/rights.h"
#include "config/settings.h"

enum inquiry_kind {
	INQUIRY_LOGIN,
	INQUIRY_LOOK_UP, /* without a password */
	INQUIRY_TEST,    /* of the settings, for each directory that they name */
};

struct inquiry {
	struct link link;
	enum inquiry_kind kind;
	enum auth_source source;
	struct settings settings; /* its own copy */
	char *name;
	char *password;
	void (*done)(struct inquiry *inquiry); /* it is freed afterwards */
	void *context;

	/* The answer. */
	struct status failure; /* the directory could not say */
	char *known_as; /* its spelling of the name; NULL if it has no such user, or the password is
			   wrong */
	bool has_role;
	enum role role;
};

struct directories *directories_create(int wake_fd, struct status *status);

/* What has not been answered never is. */
void directories_free(struct directories *directories);

NEVER_NULL struct inquiry *inquiry_create(enum inquiry_kind kind, const struct settings *settings,
					  void (*done)(struct inquiry *), void *context);

/* Takes the inquiry. */
void directories_ask(struct directories *directories, struct inquiry *inquiry);
void directories_poll(struct directories *directories);

/* An INQUIRY_TEST, on the calling thread. */
bool directories_test(const struct settings *settings, struct status *status);

/* Private to the directories. Their thread. */

struct directory_kind {
	bool (*test)(const struct settings *settings, struct status *status);
	void (*answer)(struct inquiry *inquiry);
};

extern const struct directory_kind ldap_directory;
extern const struct directory_kind pam_directory;

/* The user gets the highest role that any of its groups has. */
void inquiry_note_group(struct inquiry *inquiry, struct slice group);
