/*
 * The PAM driver: PAM checks the password and the account, and the system's name service gives the
 * groups. Directory worker thread.
 */
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <security/pam_appl.h>
#include <shadow.h>
#include <string.h>
#include <unistd.h>

#include "auth/directory/directory.h"
#include "base/limits.h"
#include "format/timestamp.h"
#include "os/file.h"

#define TEST_PASSWORD "not the password"

enum {
	ENTRY_BYTES = MIB, /* a group's entry lists all its members */
};

struct group_lookup {
	gid_t *ids;
	int count;
	char *room; /* ENTRY_BYTES of scratch space for getgrnam_r() */
};

static int converse(int count, const struct pam_message **questions, struct pam_response **answers,
		    void *password)
{
	/* A PAM stack that prompts for more than a password is not supported. */
	for (int i = 0; i < count; i++)
		if (questions[i]->msg_style == PAM_PROMPT_ECHO_ON)
			return PAM_CONV_ERR;
	*answers = memory_zeroed((size_t)count, sizeof(**answers));
	for (int i = 0; i < count; i++)
		if (questions[i]->msg_style == PAM_PROMPT_ECHO_OFF)
			(*answers)[i].resp = slice_to_string(slice_of(password));
	return PAM_SUCCESS;
}

/* Disables PAM's delay after a failure. The throttle slows guessing without blocking the worker. */
static void skip_delay(int result, unsigned microseconds, void *context)
{
	(void)result;
	(void)microseconds;
	(void)context;
}

static bool is_pam_failure(int result)
{
	return result == PAM_ABORT || result == PAM_MODULE_UNKNOWN || result == PAM_OPEN_ERR ||
	       result == PAM_SYMBOL_ERR || result == PAM_SYSTEM_ERR || result == PAM_SERVICE_ERR ||
	       result == PAM_AUTHINFO_UNAVAIL;
}

static struct path service_file(const struct settings *settings)
{
	return path_in(*settings->pam_directory ? settings->pam_directory : "/etc/pam.d",
		       settings->pam_service);
}

/* Runs the PAM stack. If `password` is NULL, only checks that the account may be used. */
static bool admits(const struct settings *settings, const char *name, const char *password,
		   struct status *failure)
{
	struct pam_conv conversation = {converse, (void *)password};
	struct path path = service_file(settings);
	pam_handle_t *pam = NULL;

	/* Without its service file, PAM would fall back on the service "other". */
	if (access(path.text, R_OK))
		return file_fail("read the PAM service", path.text, failure);

	int result =
		pam_start_confdir(settings->pam_service, name, &conversation,
				  *settings->pam_directory ? settings->pam_directory : NULL, &pam);

	if (result == PAM_SUCCESS)
		result = pam_set_item(pam, PAM_FAIL_DELAY, (const void *)skip_delay);
	if (result == PAM_SUCCESS && password)
		result = pam_authenticate(pam, PAM_SILENT | PAM_DISALLOW_NULL_AUTHTOK);
	if (result == PAM_SUCCESS)
		result = pam_acct_mgmt(pam, PAM_SILENT);
	if (is_pam_failure(result))
		status_set(failure, STATUS_UNAVAILABLE,
			   "The PAM service in %s failed: %s; check its modules, and that the "
			   "broker may read their files.",
			   path.text, pam_strerror(pam, result));
	if (pam)
		pam_end(pam, result);
	return result == PAM_SUCCESS;
}

/* Compares group ids, not names, since on Unix "Admins" and "admins" can be different groups. */
static bool is_member(void *context, const char *name)
{
	const struct group_lookup *membership = context;
	struct group *found = NULL;
	struct group group;

	getgrnam_r(name, &group, membership->room, ENTRY_BYTES, &found);
	for (int i = 0; found && i < membership->count; i++)
		if (membership->ids[i] == group.gr_gid)
			return true;
	return false;
}

static void find_membership(struct directory_query *query, gid_t own_group)
{
	struct group_lookup membership = {.ids = memory_zeroed(NGROUPS_MAX, sizeof(gid_t)),
					  .count = NGROUPS_MAX,
					  .room = memory_allocate(ENTRY_BYTES)};

	getgrouplist(query->known_as, own_group, membership.ids, &membership.count);
	membership.count = MIN(membership.count, NGROUPS_MAX);
	directory_query_find_groups(query, is_member, &membership);
	free(membership.ids);
	free(membership.room);
}

/*
 * PAM's account check notices neither a new password nor "passwd --lock". Both change the hash in
 * the shadow file, which the broker can read wherever pam_unix works.
 */
static void read_password_version(struct directory_query *query, char *room)
{
	struct spwd *found = NULL;
	struct spwd shadow;

	getspnam_r(query->known_as, &shadow, room, ENTRY_BYTES, &found);
	if (found)
		query->password_version = (struct password_version){
			.changed_ms = MAX(0, MIN(shadow.sp_lstchg, INT32_MAX)) * DAY_MS,
			.fingerprint = slice_hash(slice_of(shadow.sp_pwdp)),
		};
}

/* Tells an outage from a module that fails for only one user. */
static bool fails_for_anyone(const struct directory_query *query)
{
	struct status failure = {0};

	admits(&query->settings, TEST_USER, query->password ? TEST_PASSWORD : NULL, &failure);
	return failure.code;
}

static void answer(struct directory_query *query)
{
	struct passwd *found = NULL;
	struct passwd account;

	if (!admits(&query->settings, query->name, query->password, &query->failure)) {
		query->is_outage = query->failure.code && fails_for_anyone(query);
		return;
	}
	char *room = memory_allocate(ENTRY_BYTES);

	getpwnam_r(query->name, &account, room, ENTRY_BYTES, &found);
	query->known_as = slice_to_string(slice_of(found ? account.pw_name : query->name));
	read_password_version(query, room);
	if (found && !query->skips_groups)
		find_membership(query, account.pw_gid);
	explicit_bzero(room, ENTRY_BYTES);
	free(room);
}

static bool test(const struct settings *settings, struct status *status)
{
	struct status failure = {0};

	if (admits(settings, TEST_USER, TEST_PASSWORD, &failure))
		status_set(&failure, STATUS_INVALID,
			   "The PAM service in %s lets in a user that does not exist; correct it.",
			   service_file(settings).text);
	*status = failure;
	return !failure.code;
}

const struct directory_driver pam_directory = {.test = test, .answer = answer};
