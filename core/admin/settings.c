#include "admin/settings.h"

#include "admin/accounts.h"
#include "admin/call.h"
#include "admin/shared_settings.h"
#include "base/timestamp.h"
#include "broker/session_state.h"

struct amendment {
	struct admin *admin;
	struct list asker; /* its request, until that is abandoned */
	struct login test;
	struct settings wanted;
	struct certificates *certificates; /* NULL keeps those in force */
	bool is_reload;
	bool is_shared; /* it is for all nodes of the cluster */
	struct reload_report *report;
};

void admin_drop_amendment(struct admin *admin)
{
	struct amendment *amendment = admin->amendment;

	if (!amendment)
		return;
	login_abandon(&amendment->test);
	settings_free(&amendment->wanted);
	certificates_free(amendment->certificates);
	free(amendment);
	admin->amendment = NULL;
}

static void add_key(struct buffer *list, const struct setting *setting)
{
	buffer_printf(list, "%s%s", list->length ? ", " : "", setting->key);
}

/* Adds what it changes, in words. */
static void take_settings(struct amendment *amendment, struct reload_report *report,
			  struct buffer *words)
{
	struct settings *settings = amendment->admin->settings;

	for (const struct setting *setting = setting_table; setting < setting_table + setting_count;
	     setting++) {
		if (!setting_differs(setting, &amendment->wanted, settings))
			continue;
		add_key(setting->live ? &report->changed : &report->needs_restart, setting);
		if (setting->live)
			setting_copy(setting, settings, &amendment->wanted);
		else if (!amendment->is_shared)
			continue;
		buffer_printf(words, "%s%s = ", words->length ? ", " : ": ", setting->key);
		setting_add_value(setting, &amendment->wanted, words);
	}
}

static void apply(struct amendment *amendment, const struct admin_call *call)
{
	struct admin *admin = amendment->admin;
	bool logins_change = settings_differ_in_logins(&amendment->wanted, admin->settings);
	struct reload_report own_report = {0};
	struct reload_report *report = amendment->report ? amendment->report : &own_report;
	struct buffer words = {0};

	take_settings(amendment, report, &words);
	if (amendment->is_shared)
		shared_settings_save(admin, &amendment->wanted);
	if (amendment->certificates) {
		certificates_free(admin->certificates);
		admin->certificates = amendment->certificates;
		amendment->certificates = NULL;
		auth_follow_revocations(admin->auth, &admin->certificates->revocations);
		sessions_review(admin->broker);
	}
	if (words.length || amendment->is_reload)
		call_record(call, amendment->is_reload ? "reload" : "configure",
			    (struct subject){.kind = "broker"}, "The broker was %s%s",
			    amendment->is_reload ? "reloaded" : "configured",
			    buffer_string(&words));
	if (report->needs_restart.length)
		log_event(admin->log, LOG_WARNING, "These settings change only at a restart: %s.",
			  buffer_string(&report->needs_restart));
	if (logins_change)
		auth_follow_settings(admin->auth);
	admin->follow_settings(admin);
	buffer_free(&words);
	buffer_free(&own_report.changed);
	buffer_free(&own_report.needs_restart);
}

/* Whoever comes by the Unix socket needs no login, and may be on the way to repairing them. */
static bool leaves_way_in(const struct amendment *amendment, const struct admin_call *call,
			  struct status *status)
{
	const struct admin *admin = amendment->admin;

	return slice_is(slice_of(call->principal->name), admin->local->name) ||
	       admin_check_admin_remains(admin, &amendment->wanted, status);
}

static void conclude(struct login *test, const struct status *fault)
{
	struct amendment *amendment = CONTAINER_OF(test, struct amendment, test);
	struct admin_call *call = list_take(&amendment->asker, struct admin_call, request.link);
	struct admin *admin = amendment->admin;
	struct status refusal = {0};

	if (fault)
		status_set(&refusal, STATUS_INVALID, "%s Nothing was changed.", fault->detail);
	else if (!admin_is_serving(admin))
		status_set(&refusal, STATUS_UNAVAILABLE,
			   "The broker is stopping; try again once it is back.");
	else if (call && leaves_way_in(amendment, call, &refusal))
		apply(amendment, call);
	admin_drop_amendment(admin);
	if (call)
		call_finish(call, !refusal.code, &refusal);
}

/* One that is in force stays when it expires, since having none would be no better. */
static bool check_dates(const struct admin *admin, const struct certificates *fresh,
			struct status *status)
{
	const X509 *own = fresh->own.certificates.items[0];
	int64_t end_ms = certificate_end_ms(certificates_first_to_end(fresh));
	int64_t start_ms = certificate_start_ms(own);
	int64_t now_ms = admin_now_ms(admin);

	return (start_ms <= now_ms && now_ms < end_ms) ||
	       (admin->certificates &&
		X509_cmp(own, admin->certificates->own.certificates.items[0]) == 0) ||
	       status_fail(status, STATUS_INVALID,
			   "The certificate in %s is valid only from %s to %s; give a current one.",
			   fresh->path.text, timestamp_format(start_ms).text,
			   timestamp_format(end_ms).text);
}

static bool load_certificates(struct amendment *amendment, struct status *status)
{
	const struct admin *admin = amendment->admin;
	const struct settings *wanted = &amendment->wanted;

	if (!settings_differ("tls.", wanted, admin->settings) &&
	    !(admin->certificates &&
	      (amendment->is_reload || settings_differ("node.", wanted, admin->settings))))
		return true;

	struct certificates *fresh =
		certificates_load(wanted, admin->certificates ? admin->directory : NULL, status);

	if (!admin->certificates) {
		bool sound = fresh;

		certificates_free(fresh);
		return sound;
	}
	amendment->certificates = fresh;
	return fresh && check_dates(admin, fresh, status);
}

/* NULL, once the call has been refused, while another is being tested. */
static struct amendment *begin(struct admin_call *call)
{
	struct admin *admin = call->admin;
	struct status refusal;

	if (admin->amendment) {
		status_set(
			&refusal, STATUS_BUSY,
			"Another change of settings is being tested; try again in a few seconds.");
		call_finish(call, false, &refusal);
		return NULL;
	}
	struct amendment *amendment = admin->amendment = NEW(struct amendment);

	amendment->admin = admin;
	amendment->test.done = conclude;
	list_init(&amendment->asker);
	list_append(&amendment->asker, &call->request.link);
	return amendment;
}

/* With `local` alone nothing is asked, so that way out is open even while a directory hangs. */
static void test(struct amendment *amendment, bool valid, struct status *status)
{
	const struct settings *wanted = &amendment->wanted;
	struct admin *admin = amendment->admin;

	if (!valid || !load_certificates(amendment, status))
		conclude(&amendment->test, status);
	else if (settings_differ_in_logins(wanted, admin->settings) &&
		 settings_use_directory(wanted))
		auth_test(admin->auth, wanted, &amendment->test);
	else
		conclude(&amendment->test, NULL);
}

static bool change(struct amendment *amendment, struct property property, struct status *status)
{
	const struct setting *setting = setting_find(property.name, status);
	struct buffer text = {0};

	if (!setting)
		return false;
	if (amendment->is_shared && !setting_is_shared(setting))
		return status_fail(status, STATUS_INVALID,
				   "%s is for one node, and the others are for all; change it in a "
				   "request of its own.",
				   setting->key);
	if (!setting->live && !amendment->is_shared)
		return status_fail(status, STATUS_INVALID,
				   "%s cannot change while the broker runs; change it in the "
				   "configuration file, and restart.",
				   setting->key);
	if (property.value.type == VALUE_NULL)
		buffer_add_string(&text, setting->default_text);
	value_add_text(&text, property.value);

	bool changed = setting_set(setting, &amendment->wanted, buffer_slice(&text), status);

	buffer_free(&text);
	return changed;
}

bool admin_shares_settings(const struct admin *admin, struct slice changes)
{
	struct reader reader = reader_of(changes);
	struct status unused;

	for (struct property property; admin->cluster && properties_next(&reader, &property);) {
		const struct setting *setting = setting_find(property.name, &unused);

		if (setting && setting_is_shared(setting))
			return true;
	}
	return false;
}

void admin_change_settings(struct admin_call *call, struct slice changes)
{
	struct amendment *amendment = begin(call);
	struct reader reader = reader_of(changes);
	struct status status;
	bool valid = true;

	if (!amendment)
		return;
	settings_copy(&amendment->wanted, call->admin->settings);
	amendment->is_shared = admin_shares_settings(call->admin, changes);
	if (amendment->is_shared)
		shared_settings_overlay(call->admin, &amendment->wanted);
	for (struct property property; valid && properties_next(&reader, &property);)
		valid = change(amendment, property, &status);
	test(amendment, valid, &status);
}

void admin_reload(struct admin_call *call, struct reload_report *report)
{
	struct amendment *amendment = begin(call);
	struct status status;

	if (!amendment)
		return;
	amendment->is_reload = true;
	amendment->report = report;

	bool valid = settings_load(&amendment->wanted, call->admin->origin, &status);

	shared_settings_overlay(call->admin, &amendment->wanted);
	test(amendment, valid, &status);
}
