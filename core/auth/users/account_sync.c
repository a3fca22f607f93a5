#include "auth/users/account_sync.h"

#include "os/clock.h"

enum {
	SCAN_MS = 50
};

static void end_logins(struct account_sync *sync, struct user *user)
{
	user_end_logins(sync->users, user);
	sync->logins_ended = true;
}

/* Updates the user's password version, and returns whether the password has changed. */
static bool update_password_version(struct user *user, const struct directory_query *query)
{
	struct directory_link *link = &user->link;
	struct password_version known = {.changed_ms = link->password_changed_ms,
					 .fingerprint = user->password_fingerprint};
	bool is_same_account = link->source == query->source;

	if (!is_same_account)
		known = (struct password_version){0};

	bool changed = password_version_advance(&known, query->password_version) && is_same_account;

	/*
	 * Only the time is stored, so it must advance when only the fingerprint shows the change.
	 */
	if (changed && known.changed_ms == link->password_changed_ms)
		known.changed_ms = MAX(known.changed_ms + 1, clock_wall_ms());
	link->password_changed_ms = known.changed_ms;
	user->password_fingerprint = known.fingerprint;
	return changed;
}

static void apply_result(struct account_sync *sync, struct user *user,
			 const struct directory_query *query)
{
	bool was_suspended = user->link.is_suspended;
	bool has_new_password = query->known_as && update_password_version(user, query);

	user->link.source = query->source;
	user->link.is_suspended = !query->known_as || query->disabled;
	if (has_new_password || user->link.is_suspended != was_suspended)
		end_logins(sync, user);
	sync->users->has_unsaved_links |= user_link_is_unsaved(user);
}

void account_sync_note_login(struct account_sync *sync, struct user *user,
			     const struct directory_query *query, int64_t now_ms)
{
	apply_result(sync, user, query);
	user->checked_ms = now_ms;
}

/*
 * The directory that follows `after` in `auth.source`, or the first one if `after` is SOURCE_LOCAL.
 * Returns SOURCE_LOCAL if there is none.
 */
static enum auth_source next_directory(const struct settings *settings, enum auth_source after)
{
	struct slice list = slice_of(settings->auth_source);
	unsigned passed = 1U << SOURCE_LOCAL;

	for (enum auth_source source; auth_source_next(&list, &source); passed |= 1U << source)
		if (passed & 1U << after && !(passed & 1U << source))
			return source;
	return SOURCE_LOCAL;
}

static void on_query_done(struct directory_query *query);

static void submit_query(struct account_sync *sync, const struct user *user,
			 enum auth_source source)
{
	struct directory_query *query = directory_query_create(DIRECTORY_QUERY_LOOK_UP,
							       sync->settings, on_query_done, sync);

	query->source = source;
	query->name = slice_to_string(user->named.name);
	query->skips_groups = true;
	directory_worker_submit(sync->directory_worker, query);
	sync->query_pending = true;
}

/* A failed query changes nothing, so users keep their access while the directory is down. */
static void on_query_done(struct directory_query *query)
{
	struct account_sync *sync = query->context;
	struct user *user = users_find(sync->users, slice_of(query->name));
	enum auth_source next = next_directory(sync->settings, query->source);

	sync->query_pending = false;
	sync->scan_at_ms = 0;
	if (!user || user_has_password(user) || query->failure.code ||
	    settings_differ_in_logins(&query->settings, sync->settings))
		return;
	/* An account with another spelling of the name does not log in as this user. */
	if (query->known_as && !slice_is(user->named.name, query->known_as)) {
		free(query->known_as);
		query->known_as = NULL;
	}
	if (user->link.source == query->source || (query->known_as && !user_is_linked(user)))
		apply_result(sync, user, query);
	else if (!user_is_linked(user) && next != SOURCE_LOCAL)
		submit_query(sync, user, next);
}

/*
 * A login by certificate does not wait for the directory, so with `tls.client_ca` set, even idle
 * linked users are rechecked.
 */
static bool needs_checks(const struct account_sync *sync, const struct user *user)
{
	bool is_in_use = user->principal->references > 1; /* by a connection, session or token */

	if (user_has_password(user))
		return false;
	if (!user_is_linked(user))
		return is_in_use || !user->checked_ms;
	return settings_use_source(sync->settings, user->link.source) &&
	       (is_in_use || !user->checked_ms || user->link.is_suspended ||
		*sync->settings->tls_client_ca);
}

void account_sync_invalidate(struct account_sync *sync)
{
	array_each(each, &sync->users->all) {
		struct user *user = *each;

		if (user->checked_ms && user_is_linked(user) &&
		    !settings_use_source(sync->settings, user->link.source))
			end_logins(sync, user);
		user->checked_ms = 0;
	}
}

/* Only one recheck is pending at a time, so that logins never queue behind many. */
void account_sync_run(struct account_sync *sync, int64_t now_ms)
{
	const struct settings *settings = sync->settings;
	struct user *oldest = NULL;

	if (sync->query_pending || now_ms < sync->scan_at_ms)
		return;
	sync->scan_at_ms = now_ms + SCAN_MS;
	if (!settings_use_directory(settings))
		return;
	array_each(user, &sync->users->all)
		if ((!oldest || (*user)->checked_ms < oldest->checked_ms) &&
		    needs_checks(sync, *user))
			oldest = *user;
	if (!oldest ||
	    (oldest->checked_ms && now_ms - oldest->checked_ms < settings->directory_recheck_ms))
		return;
	oldest->checked_ms = now_ms;
	submit_query(sync, oldest,
		     user_is_linked(oldest) ? oldest->link.source
					    : next_directory(settings, SOURCE_LOCAL));
}
