#include "admin/settings.h"

#include "admin/accounts.h"
#include "admin/call.h"
#include "admin/stored_settings.h"
#include "base/text.h"
#include "broker/session/session_state.h"
#include "format/timestamp.h"

struct amendment {
	struct admin *admin;
	struct list asker; /* its request, until that is abandoned */
	struct login test;
	/* For a reload, the configured settings as read anew; else the stored values to come. */
	struct settings layer;
	bool is_named[MAX_SETTINGS]; /* by the request, for each row of the table */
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
	settings_free(&amendment->layer);
	settings_free(&amendment->wanted);
	certificates_free(amendment->certificates);
	free(amendment);
	admin->amendment = NULL;
}

static void add_key(struct buffer *list, const struct setting *setting)
{
	buffer_printf(list, "%s%s", list->length ? ", " : "", setting->key);
}

/* Another node's change can arrive while a directory is tried, so this runs again afterwards. */
static void resolve(struct amendment *amendment, struct setting_layers *layers)
{
	const struct setting_layers *present = &amendment->admin->stored->layers;

	settings_copy(&layers->configured,
		      amendment->is_reload ? &amendment->layer : &present->configured);
	settings_copy(&layers->stored, &present->stored);
	each_setting(setting)
		if (amendment->is_named[setting - setting_table])
			setting_copy(setting, &layers->stored, &amendment->layer);
	settings_free(&amendment->wanted);
	stored_settings_resolve(amendment->admin, layers, &amendment->wanted);
}

static void free_layers(struct setting_layers *layers)
{
	settings_free(&layers->configured);
	settings_free(&layers->stored);
}

static void add_assignment(struct buffer *list, const struct setting *setting,
			   const struct settings *settings)
{
	/* An entry has a limit, and one long value must not push the other keys out of it. */
	enum {
		SHOWN_BYTES = 200
	};
	struct buffer value = {0};

	setting_add_value(setting, settings, &value);
	add_key(list, setting);
	buffer_printf(list, " = %.*s%s", SLICE_ARGS(text_prefix(buffer_slice(&value), SHOWN_BYTES)),
		      value.length > SHOWN_BYTES ? "..." : "");
	buffer_free(&value);
}

/* Lists of KEY = VALUE, for the audit trail. */
struct assignments {
	struct buffer set;
	struct buffer reset;
};

static void describe_change(const struct amendment *amendment, const struct settings *stored,
			    struct assignments *assignments)
{
	const struct settings *before = &amendment->admin->stored->layers.stored;

	each_setting(setting) {
		enum setting_source source = setting_source(setting, stored);

		if (source != setting_source(setting, before) ||
		    setting_differs(setting, stored, before))
			add_assignment(source == FROM_STORED ? &assignments->set
							     : &assignments->reset,
				       setting, &amendment->wanted);
	}
}

static void take_settings(struct amendment *amendment, struct reload_report *report,
			  struct assignments *assignments)
{
	struct admin *admin = amendment->admin;

	each_setting(setting) {
		if (setting_is_overridden(setting, &admin->stored->layers.configured,
					  &amendment->wanted))
			add_key(&report->overridden, setting);
		if (!setting_differs(setting, &amendment->wanted, admin->settings))
			continue;
		add_key(setting->live ? &report->changed : &report->needs_restart, setting);
		if (!setting->live)
			continue;
		setting_copy(setting, admin->settings, &amendment->wanted);
		if (amendment->is_reload)
			add_assignment(&assignments->set, setting, &amendment->wanted);
	}
}

static void record(const struct amendment *amendment, const struct admin_call *call,
		   struct assignments *assignments)
{
	struct subject broker = {.kind = "broker"};

	if (amendment->is_reload && assignments->set.length)
		call_record(call, "reload", broker, "The broker was reloaded: %s",
			    buffer_string(&assignments->set));
	else if (amendment->is_reload)
		call_record(call, "reload", broker, "The broker was reloaded");
	else if (assignments->set.length)
		call_record(call, "configure", broker, "The broker was configured: %s",
			    buffer_string(&assignments->set));
	if (assignments->reset.length)
		call_record(call, "configure", broker, "Settings were reset: %s",
			    buffer_string(&assignments->reset));
}

static void put_in_force(struct amendment *amendment, struct assignments *assignments)
{
	struct admin *admin = amendment->admin;
	bool logins_change = settings_differ_in_logins(&amendment->wanted, admin->settings);
	struct reload_report own_report = {0};
	struct reload_report *report = amendment->report ? amendment->report : &own_report;

	take_settings(amendment, report, assignments);
	if (amendment->certificates) {
		certificates_free(admin->certificates);
		admin->certificates = amendment->certificates;
		amendment->certificates = NULL;
		auth_follow_revocations(admin->auth, &admin->certificates->revocations);
	}
	if (report->needs_restart.length)
		log_event(admin->log, LOG_WARNING, "These settings change only at a restart: %s.",
			  buffer_string(&report->needs_restart));
	if (logins_change)
		auth_follow_settings(admin->auth);
	sessions_recheck_rights(admin->broker);
	admin->follow_settings(admin);
	reload_report_free(&own_report);
}

void reload_report_free(struct reload_report *report)
{
	buffer_free(&report->changed);
	buffer_free(&report->needs_restart);
	buffer_free(&report->overridden);
}

static void apply(struct amendment *amendment, const struct admin_call *call,
		  struct status *refusal)
{
	struct admin *admin = amendment->admin;
	struct settings *configured = &admin->stored->layers.configured;
	struct assignments assignments = {0};
	struct setting_layers layers;

	resolve(amendment, &layers);
	describe_change(amendment, &layers.stored, &assignments);
	if (stored_settings_save(admin, &layers.stored, refusal)) {
		settings_free(configured);
		settings_copy(configured, &layers.configured);
		put_in_force(amendment, &assignments);
		record(amendment, call, &assignments);
		if (amendment->is_reload)
			settings_warn_of_overrides(configured, &amendment->wanted, admin->log);
	}
	free_layers(&layers);
	buffer_free(&assignments.set);
	buffer_free(&assignments.reset);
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
		apply(amendment, call, &refusal);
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
	struct setting_layers layers;

	resolve(amendment, &layers);
	free_layers(&layers);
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
	if (!setting_can_be_stored(setting))
		return status_fail(status, STATUS_INVALID,
				   "%s cannot change while the broker runs; change it in the "
				   "configuration file, and restart.",
				   setting->key);

	bool is_reset = property.value.type == VALUE_NULL;

	if (is_reset)
		buffer_add_string(&text, setting->default_text);
	value_add_text(&text, property.value);
	amendment->is_named[setting - setting_table] = true;
	setting_note_source(setting, &amendment->layer, is_reset ? FROM_DEFAULT : FROM_STORED);

	bool changed = setting_set(setting, &amendment->layer, buffer_slice(&text), status);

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
	settings_init(&amendment->layer);
	amendment->is_shared = admin_shares_settings(call->admin, changes);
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
	test(amendment, settings_load(&amendment->layer, call->admin->origin, &status), &status);
}
